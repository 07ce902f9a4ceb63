"""The conventions of the generated C API: result codes, random sources and sharings."""

from collections.abc import Sequence
from functools import reduce
from operator import xor
from random import Random

from aesgen.verify.emulate.machine import Argument, Machine
from aesgen.verify.emulate.memory import Fault

ERR_ARGUMENT, ERR_LENGTH, ERR_RNG, ERR_TAG, ERR_SELFTEST = -1, -2, -3, -4, -5

Rng = Sequence[Argument]
"""A random callback and its state."""


def expect_result(
    machine: Machine, expected: int, function: str, *arguments: Argument, when: str = ""
) -> None:
    if (result := machine.call(function, *arguments)) != expected:
        raise Fault(f"{function} returned {result}, not {expected}" + (f", {when}" if when else ""))


def succeed(machine: Machine, function: str, *arguments: Argument) -> None:
    expect_result(machine, 0, function, *arguments)


def share(secret: bytes, shares: int, random: Random) -> bytes:
    """A uniform sharing, one share after another."""
    masks = [random.randbytes(len(secret)) for _ in range(shares - 1)]
    return b"".join([xor_bytes(secret, *masks), *masks])


def split(data: bytes, parts: int) -> list[bytes]:
    size = len(data) // parts
    return [data[index * size : (index + 1) * size] for index in range(parts)]


def unshare(sharing: bytes, shares: int) -> bytes:
    return xor_bytes(*split(sharing, shares))


def xor_bytes(*parts: bytes) -> bytes:
    return bytes(reduce(xor, column) for column in zip(*parts, strict=True))
