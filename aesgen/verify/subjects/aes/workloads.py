"""The block functions of AES."""

from functools import partial

from aesgen.options import Options
from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.api import Rng
from aesgen.verify.emulate.workload import Call, Workload
from aesgen.verify.subjects.aes.api import is_aes
from aesgen.verify.subjects.aes.reference import BLOCK
from aesgen.verify.subjects.keyed.api import keyed


def _blocks(function: str, machine: Machine, rng: Rng, length: int) -> Call:
    context = keyed(machine, bytes(machine.constants["key_bytes"]), rng)
    return function, (context, machine.buffer(length), bytes(length), length)


def _key_set_up(machine: Machine, rng: Rng, length: int) -> Call:
    size = machine.constants["key_bytes"]
    return "init", (machine.new("ctx"), bytes(size), size, *rng)


def _decrypts(options: Options) -> bool:
    return is_aes(options) and not options.encrypt_only


WORKLOADS = (
    Workload("encrypt", is_aes, partial(_blocks, "encrypt"), "block", is_headline=True),
    Workload("decrypt", _decrypts, partial(_blocks, "decrypt"), "block"),
    Workload("one block", is_aes, partial(_blocks, "encrypt"), "call", length=BLOCK),
    Workload("key set-up", is_aes, _key_set_up, "call", length=0),
)
