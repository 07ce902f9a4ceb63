"""Which folders have the block functions of AES, and how to call them."""

from collections.abc import Callable

from aesgen.options import Options
from aesgen.verify.emulate import Buffer, Machine
from aesgen.verify.emulate.api import succeed
from aesgen.verify.subjects.aes import reference


def is_aes(options: Options) -> bool:
    return options.cipher in ("aes128", "aes192", "aes256")


def directions(machine: Machine) -> dict[str, Callable[[bytes, bytes], bytes]]:
    """The block functions that the folder must have, each with its reference."""
    inverse = {} if machine.manifest.options.encrypt_only else {"decrypt": reference.decrypt}
    return {"encrypt": reference.encrypt, **inverse}


def transform(machine: Machine, function: str, context: Buffer, data: bytes) -> bytes:
    """The output of a function with the shape of `encrypt`."""
    out = machine.buffer(len(data))
    succeed(machine, function, context, out, data, len(data))
    return out.read()
