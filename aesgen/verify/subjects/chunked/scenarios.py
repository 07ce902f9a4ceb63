"""The calls that the claim is about: whole short messages, under a key that is given in shares.

Nonces, associated data, messages and tags are public words that the domain chooses. A message is two whole
chunks and a part of one, which between them take every path through the kernels.
"""

from functools import partial

from aesgen.verify.subjects.chunked.cipher import ChunkedCipher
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


def _started(cipher: ChunkedCipher, caller: Caller, context: int) -> int:
    state = caller.new(f"{cipher.mode}_state")
    caller.call(f"{cipher.mode}_start", context, state, 0, 0, *_nonce(caller))
    return state


def _verify(cipher: ChunkedCipher, caller: Caller, function: str, *arguments: int, genuine: bool) -> None:
    """For a call that gives out its verdict alone. No other mark is trusted."""
    caller.call_verifying(f"{cipher.mode}_{function}", *arguments, genuine=genuine, verdict_alone=True)


def _encrypt(cipher: ChunkedCipher, caller: Caller) -> None:
    context, message = keyed_context(caller), _message(caller)
    ad = (caller.public(_PART), _PART) if caller.is_format_1 else _message(caller)
    out, tag = _out(caller, message), (caller.allocate(cipher.other_tag), cipher.other_tag)
    caller.call_unmasking(f"{cipher.mode}_encrypt", context, out, *tag, *message, *ad, *_nonce(caller))


def _decrypt(cipher: ChunkedCipher, caller: Caller) -> None:
    """Each pass starts from the stored key, so this also covers what links one message to the next."""
    context, message = keyed_context(caller), _message(caller)
    out, tag = _out(caller, message), caller.public(16)
    caller.call_verifying(f"{cipher.mode}_decrypt", context, out, tag, 16, *message, 0, 0, *_nonce(caller))


def _stream(cipher: ChunkedCipher, caller: Caller) -> None:
    context, out = keyed_context(caller), caller.allocate(16)
    state, size = _started(cipher, caller, context), caller.constants["batch_bytes"]
    for skew in () if caller.is_format_1 else (0, 1):
        text = caller.allocate(size, skew), caller.public(size, skew), size
        caller.call_unmasking(f"{cipher.mode}_encrypt_update", context, state, *text)
    caller.call_unmasking(f"{cipher.mode}_encrypt_update", context, state, out, caller.public(_PART), _PART)
    caller.call_unmasking(f"{cipher.mode}_finish", context, state, out, 16)


def _ad_in_pieces(cipher: ChunkedCipher, caller: Caller) -> None:
    """One waits, one needs no kernel, and one fills a chunk and brings another. None may unmask anything."""
    context = keyed_context(caller)
    state, size = _started(cipher, caller, context), caller.constants["batch_bytes"]
    for length in (_PART, 1, 2 * size):
        caller.call(f"{cipher.mode}_ad_update", context, state, caller.public(length), length)
    tag = caller.public(cipher.other_tag), cipher.other_tag
    _verify(cipher, caller, "verify", context, state, *tag, genuine=True)


def _forgery(cipher: ChunkedCipher, caller: Caller) -> None:
    context = keyed_context(caller, skew=1)
    state = _started(cipher, caller, context)
    wipe_copy(caller, f"{cipher.mode}_wipe", f"{cipher.mode}_state", state)
    _verify(cipher, caller, "verify", context, state, caller.public(16), 16, genuine=False)
    caller.call("wipe", context, expect=None)


def _forged_message(cipher: ChunkedCipher, caller: Caller) -> None:
    """A good tag lets every mark be trusted. This is the first pass alone, which may give out one bit."""
    context, length = keyed_context(caller), caller.constants["batch_bytes"] + _PART
    out, tag, message = caller.allocate(length), (caller.public(16), 16), (caller.public(length), length)
    arguments = context, out, *tag, *message, 0, 0, *_nonce(caller)
    _verify(cipher, caller, "decrypt", *arguments, genuine=False)


def _bare_secrets(cipher: ChunkedCipher, caller: Caller) -> None:
    """These functions are left out of the claim about probes, but must be constant-time all the same."""
    context, size = caller.new("ctx"), caller.constants["key_bytes"]
    caller.call("init", context, caller.bare("key", size), size, *RNG)
    state, message = _started(cipher, caller, context), _message(caller)
    caller.call(
        f"{cipher.mode}_decrypt_update_unverified", context, state, caller.allocate(message[1]), *message
    )


def scenarios_of(cipher: ChunkedCipher) -> tuple[Scenario, ...]:
    mode = cipher.mode
    return (
        Scenario(f"{mode} encrypt", f"{mode}_encrypt", partial(_encrypt, cipher), in_format_1=True),
        Scenario(f"{mode} decrypt", f"{mode}_decrypt", partial(_decrypt, cipher), in_format_1=True),
        Scenario(f"{mode} stream", f"{mode}_start", partial(_stream, cipher), in_format_1=True),
        Scenario(f"{mode} associated data", f"{mode}_ad_update", partial(_ad_in_pieces, cipher)),
        Scenario(f"{mode} forgery", f"{mode}_verify", partial(_forgery, cipher)),
        Scenario(f"{mode} forged message", f"{mode}_decrypt", partial(_forged_message, cipher)),
        Scenario(f"{mode} bare key", f"{mode}_start", partial(_bare_secrets, cipher), has_probes=False),
    )
