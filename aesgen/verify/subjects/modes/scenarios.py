"""Calls that between them run every function of each mode, with as few passes of the cipher as will do.

The key is given in shares, and messages are public. What a mode unmasks on purpose (keystream, a tag or the
verdict on one) is taken to be public from that instruction on.
"""

import re

from aesgen.verify.build.toolchain import sources
from aesgen.verify.subjects.keyed.scenarios import keyed_context, wipe_copy
from aesgen.verify.symbolic import Caller, Scenario, Uint64

_BLOCK = 16
_PART = 5  # bytes
_TAG_BYTES = 12  # short, so that a part of the tag must stay secret
_CHUNK_BYTES = re.compile(r"#define CHUNK_BYTES (\d+)")


def _text(caller: Caller, length: int) -> tuple[int, int, int]:
    """The arguments out, in and len."""
    return caller.allocate(length), caller.public(length), length


def _in_place(caller: Caller, length: int) -> tuple[int, int, int]:
    """The same for one buffer, which is unaligned."""
    text = caller.public(length, skew=1)
    return text, text, length


def _tag(caller: Caller) -> tuple[int, int]:
    return caller.public(_TAG_BYTES), _TAG_BYTES


def _nonce(caller: Caller, length: int) -> tuple[int, int]:
    """C counts beside it, and branches on the carries, so it must be known."""
    return caller.public(bytes(range(length))), length


def _one_shot(caller: Caller, text: tuple[int, int, int], nonce_bytes: int) -> tuple[int, ...]:
    """The arguments of a one-shot function, after the context."""
    return text[0], *_tag(caller), *text[1:], 0, 0, *_nonce(caller, nonce_bytes)


def _forge(caller: Caller, function: str, *arguments: int) -> None:
    """A call with a wrong tag, which may give out its verdict and nothing else."""
    caller.call_verifying(function, *arguments, genuine=False, verdict_alone=True)


def _chunk_bytes(caller: Caller) -> int:
    """How much CTR hands its kernel at once. The header does not say."""
    texts = (path.read_text("utf-8", "replace") for path in sources(caller.binary.folder))
    sizes = [int(size) for text in texts for size in _CHUNK_BYTES.findall(text)]
    return max(sizes, default=caller.constants["batch_bytes"])


def _ctr(caller: Caller) -> None:
    """The first call goes into a second chunk, and the next takes keystream that it has left."""
    context, state = keyed_context(caller), caller.new("ctr_state")
    caller.call("ctr_init", state, _nonce(caller, _BLOCK)[0])
    caller.call_unmasking("ctr", context, state, *_in_place(caller, _chunk_bytes(caller) + _PART))
    caller.call_unmasking("ctr", context, state, *_text(caller, _PART))
    caller.call("ctr_wipe", state, expect=None)


def _cbc(caller: Caller) -> None:
    context, iv = keyed_context(caller), caller.public(_BLOCK)
    for function in filter(caller.has, ("cbc_encrypt", "cbc_decrypt")):
        caller.call_unmasking(function, context, iv, *_in_place(caller, 2 * _BLOCK))


def _cmac_stream(caller: Caller) -> None:
    context, state = keyed_context(caller), caller.new("cmac_state")
    caller.call("cmac_start", context, state)
    for length in (18, 2):
        caller.call("cmac_update", context, state, caller.public(length), length)
    caller.call_verifying("cmac_finish_verify", context, state, *_tag(caller), verdict_alone=True)


def _cmac_whole(caller: Caller) -> None:
    """A whole block takes the first subkey, and a part of one the second."""
    context = keyed_context(caller)
    caller.call_unmasking("cmac", context, caller.allocate(_BLOCK), caller.public(_BLOCK), _BLOCK)
    _forge(caller, "cmac_verify", context, *_tag(caller), caller.public(_PART, skew=1), _PART)


def _cmac_finish(caller: Caller) -> None:
    context, state = keyed_context(caller), caller.new("cmac_state")
    caller.call("cmac_start", context, state)
    caller.call("cmac_update", context, state, caller.public(_BLOCK + 1), _BLOCK + 1)
    wipe_copy(caller, "cmac_wipe", "cmac_state", state)
    caller.call_unmasking("cmac_finish", context, state, *_tag(caller))


def _cmac_other_verdicts(caller: Caller) -> None:
    context, state = keyed_context(caller), caller.new("cmac_state")
    caller.call_verifying("cmac_verify", context, *_tag(caller), 0, 0, verdict_alone=True)
    caller.call("cmac_start", context, state)
    _forge(caller, "cmac_finish_verify", context, state, *_tag(caller))


def _updates(caller: Caller, mode: str, context: int, state: int) -> None:
    for function in ("encrypt_update", "decrypt_update_unverified"):
        caller.call_unmasking(f"{mode}_{function}", context, state, *_in_place(caller, _PART))
    wipe_copy(caller, f"{mode}_wipe", f"{mode}_state", state)


def _ccm_encrypt(caller: Caller) -> None:
    context, text = keyed_context(caller), _text(caller, _BLOCK)
    caller.call_unmasking("ccm_encrypt", context, *_one_shot(caller, text, nonce_bytes=13))


def _ccm_decrypt(caller: Caller) -> None:
    context, text = keyed_context(caller), _in_place(caller, _BLOCK + _PART)
    caller.call_verifying("ccm_decrypt", context, *_one_shot(caller, text, nonce_bytes=7))


def _ccm_stream(caller: Caller) -> None:
    context, state = keyed_context(caller), caller.new("ccm_state")

    def start(length: int) -> None:
        caller.call("ccm_start", context, state, 0, 0, *_nonce(caller, 13), Uint64(length), _TAG_BYTES)

    start(2 * _PART)
    _updates(caller, "ccm", context, state)
    caller.call_unmasking("ccm_finish", context, state, *_tag(caller))
    if caller.has("ccm_start_split"):
        lengths = Uint64(_BLOCK), *_nonce(caller, 13), Uint64(0), _TAG_BYTES
        caller.call("ccm_start_split", context, state, *lengths)
        caller.call("ccm_ad_update", context, state, caller.public(_BLOCK, skew=1), _BLOCK)
    else:
        start(0)
    _forge(caller, "ccm_verify", context, state, *_tag(caller))


def _ccm_other_verdicts(caller: Caller) -> None:
    """The tag is that of the plaintext, so a forgery too gets keystream unmasked."""
    context, state = keyed_context(caller), caller.new("ccm_state")
    arguments = _one_shot(caller, _text(caller, _PART), nonce_bytes=13)
    caller.call_verifying("ccm_decrypt", context, *arguments, genuine=False)
    caller.call("ccm_start", context, state, 0, 0, *_nonce(caller, 13), Uint64(0), _TAG_BYTES)
    caller.call_verifying("ccm_verify", context, state, *_tag(caller), verdict_alone=True)


def _gcm_tag(caller: Caller) -> None:
    context, state = keyed_context(caller), caller.new("gcm_state")
    caller.call("gcm_start", context, state, caller.public(20), 20, caller.public(12), 12)
    caller.call_unmasking("gcm_finish", context, state, *_tag(caller))


def _gcm_hashed_nonce(caller: Caller) -> None:
    context, text = keyed_context(caller), _text(caller, _BLOCK)
    caller.call_verifying("gcm_decrypt", context, *_one_shot(caller, text, nonce_bytes=8))


def _gcm_other_verdicts(caller: Caller) -> None:
    context, state = keyed_context(caller), caller.new("gcm_state")
    _forge(caller, "gcm_decrypt", context, *_one_shot(caller, _text(caller, _PART), nonce_bytes=12))
    caller.call("gcm_start", context, state, 0, 0, *_nonce(caller, 12))
    caller.call_verifying("gcm_verify", context, state, *_tag(caller), verdict_alone=True)


def _gcm_encrypt(caller: Caller) -> None:
    context, text = keyed_context(caller), _in_place(caller, 2 * _BLOCK + _PART)
    caller.call_unmasking("gcm_encrypt", context, *_one_shot(caller, text, nonce_bytes=12))


def _gcm_stream(caller: Caller) -> None:
    context, state = keyed_context(caller), caller.new("gcm_state")
    caller.call("gcm_start", context, state, 0, 0, *_nonce(caller, 12))
    if caller.has("gcm_ad_update"):
        length = 17 * _BLOCK + 1  # two groups for the powers of the hash key, a lone block, and a byte
        caller.call("gcm_ad_update", context, state, caller.public(length, skew=1), length)
    _updates(caller, "gcm", context, state)
    _forge(caller, "gcm_verify", context, state, *_tag(caller))


SCENARIOS = (
    Scenario("ctr", "ctr", _ctr),
    Scenario("cbc", ("cbc_encrypt", "cbc_decrypt"), _cbc),
    Scenario("cmac stream", "cmac", _cmac_stream, in_format_1=True),
    Scenario("cmac whole", "cmac", _cmac_whole),
    Scenario("cmac finish", "cmac", _cmac_finish),
    Scenario("cmac other verdicts", "cmac_verify", _cmac_other_verdicts),
    Scenario("ccm encrypt", "ccm_encrypt", _ccm_encrypt, in_format_1=True),
    Scenario("ccm decrypt", "ccm_decrypt", _ccm_decrypt),
    Scenario("ccm stream", "ccm_start", _ccm_stream),
    Scenario("ccm other verdicts", "ccm_decrypt", _ccm_other_verdicts),
    Scenario("gcm tag", "gcm_start", _gcm_tag, in_format_1=True),
    Scenario("gcm hashed nonce", "gcm_decrypt", _gcm_hashed_nonce, in_format_1=True),
    Scenario("gcm other verdicts", "gcm_decrypt", _gcm_other_verdicts),
    Scenario("gcm encrypt", "gcm_encrypt", _gcm_encrypt),
    Scenario("gcm stream", "gcm_start", _gcm_stream),
)
