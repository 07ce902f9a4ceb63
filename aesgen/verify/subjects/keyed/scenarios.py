"""The calls that every cipher has."""

from aesgen.verify.symbolic import RNG, Caller, Scenario


def keyed_context(caller: Caller) -> int:
    """With a key that is given in shares."""
    context, size = caller.new("ctx"), caller.constants["key_bytes"]
    caller.call_keying("init_shared", context, caller.shared("key", size), caller.shares * size, *RNG)
    return context


def wipe_copy(caller: Caller, function: str, type_name: str, original: int) -> None:
    """A wipe is run on live secrets, and the scenario goes on with the original."""
    caller.call(function, caller.duplicate(type_name, original), expect=None)


def _refresh(caller: Caller) -> None:
    size = caller.constants["key_bytes"]
    caller.call("refresh_shares", caller.shared("key", size), caller.shares * size, *RNG)


SCENARIOS = (Scenario("refresh", "refresh_shares", _refresh, in_format_1=True),)
