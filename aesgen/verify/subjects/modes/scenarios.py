"""Calls that between them run every kernel of CMAC, CCM and GCM, with as few passes of the cipher as will do.

The key is given in shares, and messages are public. What a mode unmasks on purpose (keystream, a tag or the
verdict on one) is taken to be public from that instruction on.
"""

from aesgen.verify.symbolic.caller import Caller

_TAG_BYTES = 12  # short, so that a part of the tag must stay secret
_STATE_BYTES = 256  # for each share: more than any state needs


def cmac(caller: Caller, context: int) -> None:
    state = caller.allocate(caller.shares * _STATE_BYTES)
    caller.call("cmac_start", context, state)
    for length in (18, 2):
        caller.call("cmac_update", context, state, caller.public(length), length)
    _expect_match(caller)
    caller.call("cmac_finish_verify", context, state, caller.public(_TAG_BYTES), _TAG_BYTES)


def ccm(caller: Caller, context: int) -> None:
    caller.allow_unmasking()
    _whole(caller, "ccm_encrypt", context, nonce_bytes=13)


def gcm(caller: Caller, context: int) -> None:
    """With no text: the keystream for this nonce would come from the plain `encrypt`."""
    state = caller.allocate(caller.shares * _STATE_BYTES)
    caller.call("gcm_start", context, state, caller.public(20), 20, caller.public(12), 12)
    caller.allow_unmasking()
    caller.call("gcm_finish", context, state, caller.allocate(_TAG_BYTES), _TAG_BYTES)


def gcm_hashed_nonce(caller: Caller, context: int) -> None:
    _expect_match(caller)
    _whole(caller, "gcm_decrypt", context, nonce_bytes=8)


def _expect_match(caller: Caller) -> None:
    """C branches on the verdict, so it needs a value."""
    caller.allow_unmasking(lambda _: 1)


def _whole(caller: Caller, function: str, context: int, nonce_bytes: int) -> None:
    out, tag, text = caller.allocate(16), caller.public(_TAG_BYTES), caller.public(16)
    nonce = caller.public(bytes(range(nonce_bytes)))  # CCM counts beside it, so it must be known
    caller.call(function, context, out, tag, _TAG_BYTES, text, 16, 0, 0, nonce, nonce_bytes)
