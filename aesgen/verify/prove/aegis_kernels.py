"""The kernels of AEGIS in a masked program, in the order in which its C calls them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aesgen.verify.prove.masked_program import Caller

_ROOM = 1 << 20  # more than any state or tags need
_PART = 5  # bytes in a last chunk


def _start(caller: "Caller", keys: int) -> int:
    state = caller.interpreter.allocate(_ROOM)
    caller.call("start", keys, state, caller.public(caller.constants["nonce_bytes"]))
    return state


def _tag(caller: "Caller", state: int) -> tuple[int, int]:
    """The shares of the short tag, and the pieces that kernels take it in."""
    tags = caller.interpreter.allocate(_ROOM)
    caller.call("finalize", state, tags, caller.public(16))
    return tags, 128 // min(caller.program.word_bits, 64)


def _chunk(caller: "Caller") -> int:
    return caller.public(caller.constants["batch_bytes"])


def encrypt(caller: "Caller") -> None:
    state = _start(caller, caller.round_keys())
    caller.allow_unmasking()
    caller.call("encrypt", state, _chunk(caller), _chunk(caller), 1)
    if caller.program.shares > 1:
        caller.call("copy", draft := caller.interpreter.allocate(_ROOM), state)
        state = draft
    caller.call("keystream", state, _chunk(caller))
    caller.call("absorb", state, _chunk(caller), 1)
    caller.call("reveal", caller.public(16), *_tag(caller, state))
    caller.stands_for("aegis_encrypt", "aegis_start", "aegis_encrypt_update", "aegis_finish")


def decrypt(caller: "Caller") -> None:
    keys, size = caller.round_keys(), caller.constants["batch_bytes"]
    state = _start(caller, keys)
    if caller.program.shares > 1:
        for present in (size, _PART):
            caller.call(
                "authenticate", state, _chunk(caller), caller.public(b"\xff" * present + bytes(size)), 1
            )
    tag, pieces = _tag(caller, state)
    caller.allow_unmasking()
    caller.call("compare", caller.public(1), tag, caller.public(16), pieces)
    caller.call("decrypt", _start(caller, keys), _chunk(caller), _chunk(caller), 1)
    caller.stands_for("aegis_decrypt")


SCENARIOS = {"absorb": encrypt, "finalize": decrypt}
"""By a kernel that each needs."""
