"""The calls that every cipher has."""

from aesgen.verify.symbolic import RNG, Caller, Scenario


def keyed_context(caller: Caller, skew: int = 0) -> int:
    """With a key that is given in shares."""
    context, size = caller.new("ctx"), caller.constants["key_bytes"]
    key = caller.shared("key", size, skew=skew)
    caller.call_keying("init_shared", context, key, caller.shares * size, *RNG)
    return context


def wipe_copy(caller: Caller, function: str, type_name: str, original: int) -> None:
    """A wipe is run on live secrets, and the scenario goes on with the original."""
    caller.call(function, caller.duplicate(type_name, original), expect=None)


def sees_memory_words(caller: Caller) -> bool:
    """Whether a store of one byte shows a probe the whole word around it."""
    return not {"memory", "memory-operands"}.isdisjoint(caller.binary.manifest.claim.resources)


def skew_of_shares(caller: Caller) -> int:
    """In an unaligned buffer one word has parts of two shares. Above order 1 the claim then leaves it out."""
    return 0 if sees_memory_words(caller) and caller.shares > 2 else 1


def _refresh(caller: Caller) -> None:
    size = caller.constants["key_bytes"]
    caller.call("refresh_shares", caller.shared("key", size), caller.shares * size, *RNG)


def _refresh_any_length(caller: Caller) -> None:
    """Shares of a word, aligned and not, and of an odd length. In shorter ones, a byte's shares may meet."""
    word = caller.binary.isa.word_bytes
    layouts = [(word, 0), (word, 1), (word + 1, 0)] + ([] if sees_memory_words(caller) else [(1, 0), (3, 1)])
    for size, skew in layouts:
        shares = caller.shared("key", size, skew=skew, bytewise=True)
        caller.call("refresh_shares", shares, caller.shares * size, *RNG)


SCENARIOS = (
    Scenario("refresh", "refresh_shares", _refresh, in_format_1=True),
    Scenario("refresh any length", "refresh_shares", _refresh_any_length),
)
