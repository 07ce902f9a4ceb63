"""The modes of AES."""

from functools import partial

from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.api import Rng, succeed
from aesgen.verify.emulate.workload import Call, Workload
from aesgen.verify.subjects.aes.reference import BLOCK
from aesgen.verify.subjects.keyed.api import keyed
from aesgen.verify.subjects.modes.calls import has_mode


def _ctr(machine: Machine, rng: Rng, length: int) -> Call:
    context, state = keyed(machine, bytes(machine.constants["key_bytes"]), rng), machine.new("ctr_state")
    succeed(machine, "ctr_init", state, bytes(BLOCK))
    return "ctr", (context, state, machine.buffer(length), bytes(length), length)


def _seal(mode: str, machine: Machine, rng: Rng, length: int) -> Call:
    context = keyed(machine, bytes(machine.constants["key_bytes"]), rng)
    out, tag, nonce = machine.buffer(length), machine.buffer(BLOCK), bytes(12)
    return f"{mode}_encrypt", (context, out, tag, BLOCK, bytes(length), length, None, 0, nonce, len(nonce))


WORKLOADS = (
    Workload("ctr", partial(has_mode, "ctr"), _ctr, "block"),
    *(
        Workload(f"{mode}, {name}", partial(has_mode, mode), partial(_seal, mode), "byte", length)
        for mode in ("ccm", "gcm")
        for name, length in (("64 bytes", 64), ("16 KiB", 16 * 1024))
    ),
)
