"""The one call that a claim on a circuit is about."""

from aesgen.verify.symbolic import RNG, Caller, Scenario


def _circuit(caller: Caller) -> None:
    size = caller.constants["word_bits"] // 8
    out = caller.allocate(caller.constants["outputs"] * caller.shares * size)
    caller.call("circuit", out, caller.shared("input", size, caller.constants["inputs"]), *RNG)


SCENARIOS = (Scenario("circuit", "circuit", _circuit, in_format_1=True),)
