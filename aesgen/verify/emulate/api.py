"""The conventions of the generated C API: result codes, keys and sharings."""

from collections.abc import Sequence
from functools import reduce
from operator import xor
from random import Random

from aesgen.options import Options
from aesgen.verify.emulate.machine import Argument, Machine
from aesgen.verify.emulate.memory import Buffer, Fault

ERR_ARGUMENT, ERR_LENGTH, ERR_RNG, ERR_TAG, ERR_SELFTEST = -1, -2, -3, -4, -5

Rng = Sequence[Argument]
"""A random callback and its state."""


def is_aes(options: Options) -> bool:
    return (options.cipher or "").startswith("aes")


def is_cipher(options: Options) -> bool:
    return options.cipher is not None


def is_circuit(options: Options) -> bool:
    return options.circuit is not None


def expect_result(
    machine: Machine, expected: int, function: str, *arguments: Argument, when: str = ""
) -> None:
    if (result := machine.call(function, *arguments)) != expected:
        raise Fault(f"{function} returned {result}, not {expected}" + (f", {when}" if when else ""))


def succeed(machine: Machine, function: str, *arguments: Argument) -> None:
    expect_result(machine, 0, function, *arguments)


def keyed(machine: Machine, key: bytes, rng: Rng | None = None) -> Buffer:
    """A context for `key`."""
    context = machine.new("ctx")
    succeed(machine, "init", context, key, len(key), *(rng or machine.rng))
    return context


def drbg(machine: Machine) -> Rng:
    """The generator of `--with drbg`, seeded from the machine's source. Keep it while a context uses it."""
    state = machine.new("drbg")
    succeed(machine, "drbg_init", state, *machine.rng)
    return machine.address("drbg_random"), state


def transform(machine: Machine, function: str, context: Buffer, data: bytes) -> bytes:
    """The output of a function with the shape of `encrypt`."""
    out = machine.buffer(len(data))
    succeed(machine, function, context, out, data, len(data))
    return out.read()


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
