"""The calls that a claim on AEGIS is about: whole short messages, under a key that is given in shares.

Nonces, associated data, messages and tags are public words that the domain chooses. A message is a whole
chunk and a part of one, which between them take every path through the kernels.
"""

from aesgen.verify.symbolic.caller import Caller

_PART = 5  # bytes
_STATE_BYTES = 2048  # for each share: more than any streaming state needs


def _message(caller: Caller) -> tuple[int, int]:
    length = caller.constants["batch_bytes"] + _PART
    return caller.public(length), length


def _nonce(caller: Caller) -> tuple[int, int]:
    size = caller.constants["nonce_bytes"]
    return caller.public(size), size


def encrypt(caller: Caller, context: int) -> None:
    message, ad = _message(caller), (caller.public(_PART), _PART)
    out, tag = caller.allocate(message[1]), caller.allocate(32)
    caller.allow_unmasking()
    caller.call("aegis_encrypt", context, out, tag, 32, *message, *ad, *_nonce(caller))


def decrypt(caller: Caller, context: int) -> None:
    """Each pass starts from the stored key, so this also covers what links one message to the next."""
    message = _message(caller)
    out, tag = caller.allocate(message[1]), caller.public(16)
    # C branches on the verdict, so it must be a number. The plaintext stays free, as the ciphertext is.
    caller.allow_unmasking(lambda _: 1)
    caller.call("aegis_decrypt", context, out, tag, 16, *message, 0, 0, *_nonce(caller))


def stream(caller: Caller, context: int) -> None:
    state, out = caller.allocate(caller.shares * _STATE_BYTES), caller.allocate(16)
    caller.allow_unmasking()
    caller.call("aegis_start", context, state, 0, 0, *_nonce(caller))
    caller.call("aegis_encrypt_update", context, state, out, caller.public(_PART), _PART)
    caller.call("aegis_finish", context, state, out, 16)
