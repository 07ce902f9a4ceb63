"""Contexts that hold a key, for the ciphers whose API has them."""

from aesgen.verify.emulate import Buffer, Machine
from aesgen.verify.emulate.api import Rng, succeed


def keyed(machine: Machine, key: bytes, rng: Rng | None = None) -> Buffer:
    """A context for `key`."""
    context = machine.new("ctx")
    succeed(machine, "init", context, key, len(key), *(rng or machine.rng))
    return context
