"""The calls that a claim on AEGIS is about: whole short messages, under a key that is given in shares.

Nonces, associated data, messages and tags are public words that the domain chooses. A message is two whole
chunks and a part of one, which between them take every path through the kernels.
"""

from aesgen.verify.subjects.keyed.scenarios import keyed_context, wipe_copy
from aesgen.verify.symbolic import RNG, Caller, Scenario

_PART = 5  # bytes


def _message(caller: Caller) -> tuple[int, int]:
    length = (1 if caller.is_format_1 else 2) * caller.constants["batch_bytes"] + _PART
    return caller.public(length), length


def _out(caller: Caller, message: tuple[int, int]) -> int:
    return caller.allocate(message[1]) if caller.is_format_1 else message[0]


def _nonce(caller: Caller) -> tuple[int, int]:
    size = caller.constants["nonce_bytes"]
    return caller.public(size), size


def _started(caller: Caller, context: int) -> int:
    state = caller.new("aegis_state")
    caller.call("aegis_start", context, state, 0, 0, *_nonce(caller))
    return state


def _encrypt(caller: Caller) -> None:
    context, message = keyed_context(caller), _message(caller)
    ad = (caller.public(_PART), _PART) if caller.is_format_1 else _message(caller)
    out, tag = _out(caller, message), caller.allocate(32)
    caller.call_unmasking("aegis_encrypt", context, out, tag, 32, *message, *ad, *_nonce(caller))


def _decrypt(caller: Caller) -> None:
    """Each pass starts from the stored key, so this also covers what links one message to the next."""
    context, message = keyed_context(caller), _message(caller)
    out, tag = _out(caller, message), caller.public(16)
    caller.call_verifying("aegis_decrypt", context, out, tag, 16, *message, 0, 0, *_nonce(caller))


def _stream(caller: Caller) -> None:
    context, out = keyed_context(caller), caller.allocate(16)
    state, size = _started(caller, context), caller.constants["batch_bytes"]
    for skew in () if caller.is_format_1 else (0, 1):
        text = caller.allocate(size, skew), caller.public(size, skew), size
        caller.call_unmasking("aegis_encrypt_update", context, state, *text)
    caller.call_unmasking("aegis_encrypt_update", context, state, out, caller.public(_PART), _PART)
    caller.call_unmasking("aegis_finish", context, state, out, 16)


def _forgery(caller: Caller) -> None:
    context = keyed_context(caller, skew=1)
    state = _started(caller, context)
    wipe_copy(caller, "aegis_wipe", "aegis_state", state)
    caller.call_verifying("aegis_verify", context, state, caller.public(16), 16, genuine=False)
    caller.call("wipe", context, expect=None)


def _bare_secrets(caller: Caller) -> None:
    """These functions are left out of the claim about probes, but must be constant-time all the same."""
    context, size = caller.new("ctx"), caller.constants["key_bytes"]
    caller.call("init", context, caller.bare("key", size), size, *RNG)
    state, message = _started(caller, context), _message(caller)
    caller.call("aegis_decrypt_update_unverified", context, state, caller.allocate(message[1]), *message)


SCENARIOS = (
    Scenario("aegis encrypt", "aegis_encrypt", _encrypt, in_format_1=True),
    Scenario("aegis decrypt", "aegis_decrypt", _decrypt, in_format_1=True),
    Scenario("aegis stream", "aegis_start", _stream, in_format_1=True),
    Scenario("aegis forgery", "aegis_verify", _forgery),
    Scenario("aegis bare key", "aegis_start", _bare_secrets, has_probes=False),
)
