"""`refresh_shares` changes every share and not the secret."""

from random import Random

from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.api import ERR_ARGUMENT, ERR_LENGTH, share, succeed, unshare
from aesgen.verify.emulate.suite import (
    Suite,
    always,
    expect_bytes,
    expect_fresh,
    expect_refusal,
    failing_calls,
)


def refresh_shares(machine: Machine, random: Random) -> str:
    shares, sizes = machine.constants["shares"], (16, 24, 33, 80)
    for offset, size in enumerate(sizes):
        secret = random.randbytes(size)
        before = share(secret, shares, random)
        stored = machine.buffer(before, offset)
        succeed(machine, "refresh_shares", stored, len(stored), *machine.rng)
        expect_bytes(unshare(stored.read(), shares), secret, f"the secret after a refresh of {size} bytes")
        expect_fresh(before, stored.read(), shares, "refresh_shares")
    expect_refusal(
        machine, ERR_ARGUMENT, "for a null pointer", "refresh_shares", None, len(stored), *machine.rng
    )
    if shares > 1:
        expect_refusal(
            machine, ERR_LENGTH, "for unequal shares", "refresh_shares", stored, len(stored) - 1, *machine.rng
        )
        expect_refusal(
            machine, ERR_ARGUMENT, "for no source", "refresh_shares", stored, len(stored), None, None
        )
        for when in failing_calls(machine, "refresh_shares", stored, len(stored), *machine.rng):
            expect_bytes(unshare(stored.read(), shares), secret, f"the secret {when}")
    return f"secrets of {', '.join(map(str, sizes))} bytes"


SUITES = (Suite("refresh_shares", always, refresh_shares, needs="refresh_shares"),)
