"""The calls that a claim on a circuit is about: one with separate arrays, and then one in place."""

from aesgen.verify.symbolic import RNG, Caller, Scenario


def _circuit(caller: Caller) -> None:
    size = caller.constants["word_bits"] // 8
    inputs, outputs = caller.constants["inputs"], caller.constants["outputs"]
    out = caller.allocate(outputs * caller.shares * size)
    caller.call("circuit", out, caller.shared("input", size, inputs), *RNG)
    if not caller.is_format_1:
        wires = caller.shared("more input", size, max(inputs, outputs))
        caller.call("circuit", wires, wires, *RNG)


SCENARIOS = (Scenario("circuit", "circuit", _circuit, in_format_1=True),)
