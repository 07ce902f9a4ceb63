"""The modes of AES."""

from functools import partial

from aesgen.options import Options
from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.api import Rng, succeed
from aesgen.verify.emulate.workload import Call, Task, Workload
from aesgen.verify.subjects.aes.reference import BLOCK
from aesgen.verify.subjects.keyed.api import keyed
from aesgen.verify.subjects.modes.calls import has_mode

_PACKET_BYTES = 1024


def _ctr(machine: Machine, rng: Rng, length: int) -> Call:
    context, state = keyed(machine, bytes(machine.constants["key_bytes"]), rng), machine.new("ctr_state")
    succeed(machine, "ctr_init", state, bytes(BLOCK))
    return "ctr", (context, state, machine.buffer(length), bytes(length), length)


def _seal(mode: str, machine: Machine, rng: Rng, length: int) -> Call:
    context = keyed(machine, bytes(machine.constants["key_bytes"]), rng)
    out, tag, nonce = machine.buffer(length), machine.buffer(BLOCK), bytes(12)
    return f"{mode}_encrypt", (context, out, tag, BLOCK, bytes(length), length, None, 0, nonce, len(nonce))


def _uplink(machine: Machine, rng: Rng) -> list[Call]:
    """A radio packet: its payload is encrypted under one key, and the whole authenticated under another."""
    context, state, key = machine.new("ctx"), machine.new("ctr_state"), bytes(machine.constants["key_bytes"])
    set_up: Call = ("init", (context, key, len(key), *rng))
    payload, packet = bytes(12), bytes(37)
    return [
        set_up,
        ("ctr_init", (state, bytes(BLOCK))),
        ("ctr", (context, state, machine.buffer(len(payload)), payload, len(payload))),
        set_up,
        ("cmac", (context, machine.buffer(BLOCK), packet, len(packet))),
    ]


def _can_uplink(options: Options) -> bool:
    return has_mode("ctr", options) and has_mode("cmac", options)


def _packet(mode: str, machine: Machine, rng: Rng) -> list[Call]:
    return [_seal(mode, machine, rng, _PACKET_BYTES)]


TASKS = (
    Task("uplink", _can_uplink, _uplink),
    *(
        Task(f"{mode}, 1 KiB", partial(has_mode, mode), partial(_packet, mode), "byte", _PACKET_BYTES)
        for mode in ("ccm", "gcm")
    ),
)
WORKLOADS = (
    Workload("ctr", partial(has_mode, "ctr"), _ctr, "block"),
    *(
        Workload(f"{mode}, {name}", partial(has_mode, mode), partial(_seal, mode), "byte", length)
        for mode in ("ccm", "gcm")
        for name, length in (("64 bytes", 64), ("16 KiB", 16 * 1024))
    ),
)
