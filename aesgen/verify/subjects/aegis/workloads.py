"""AEGIS, with a 16-byte tag and no associated data."""

from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.api import Rng, succeed
from aesgen.verify.emulate.workload import Call, Workload
from aesgen.verify.subjects.aegis.reference import is_aegis
from aesgen.verify.subjects.keyed.api import keyed

_TAG_BYTES = 16


def _encrypt(machine: Machine, rng: Rng, length: int) -> Call:
    context, nonce = (
        keyed(machine, bytes(machine.constants["key_bytes"]), rng),
        machine.constants["nonce_bytes"],
    )
    out, tag = machine.buffer(length), machine.buffer(_TAG_BYTES)
    return "aegis_encrypt", (
        context,
        out,
        tag,
        _TAG_BYTES,
        bytes(length),
        length,
        None,
        0,
        bytes(nonce),
        nonce,
    )


def _decrypt(machine: Machine, rng: Rng, length: int) -> Call:
    function, arguments = _encrypt(machine, rng, length)
    succeed(machine, function, *arguments)
    context, sealed, tag, tag_bytes, _, *rest = arguments
    return "aegis_decrypt", (context, machine.buffer(length), tag, tag_bytes, sealed, *rest)


WORKLOADS = (
    Workload("aegis encrypt", is_aegis, _encrypt, "byte", is_headline=True),
    Workload("aegis decrypt", is_aegis, _decrypt, "byte"),
    Workload("aegis, 64 bytes", is_aegis, _encrypt, "byte", length=64),
    Workload("aegis, 16 KiB", is_aegis, _encrypt, "byte", length=16 * 1024),
)
