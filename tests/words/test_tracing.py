"""What `trace` takes, and what it refuses with the user's own line."""

import inspect
from functools import reduce
from itertools import count

import numpy as np
import pytest

import aesgen
from aesgen import Public, Secret, repeat, trace
from aesgen.words import recorder

TABLE = list(range(16))
COUNTER = count()
WIDE = []
trace(lambda x: WIDE.extend(x) or x, bits=64, name="wide", x=Secret(1))


def mix(state, tweak):
    def step(state, constant):
        a, b = state
        return [b ^ (a.rotl(1) & a.rotl(8)) ^ constant ^ tweak[0], a]

    return repeat(step, state, [3, 5, 7])


def test_the_function_of_the_manual():
    a, b = 1, 2
    for constant in (3, 5, 7):
        a, b = b ^ (a << 1 & a << 8) ^ constant ^ 9, a
    function = trace(mix, bits=32, tweak=Public(1), state=Secret(2))
    assert [each.name for each in function.parameters] == ["state", "tweak"]
    assert function.evaluate(state=[1, 2], tweak=[9]) == [a, b]
    assert function.to_text().count("<<<") == 2


def escaping(x):
    kept = []
    repeat(lambda state, c: kept.append(state[0] ^ c) or state, x, [1, 2])
    return kept


def counting_inside(state, constant):
    return repeat(lambda s, c: [s[0] ^ c, s[1]], state, [next(COUNTER), 7])


MISUSES = {
    "branch": (lambda x: [x[0] if x[1] else x[1]], "a branch"),
    "comparison": (lambda x: [x[0] == 0], "a branch"),
    "max": (lambda x: [max(x)], "a branch"),
    "list index": (lambda x: [TABLE[x[0] & 15]], "as an index"),
    "dict index": (lambda x: [{0: 1}[x[0]]], "as an index"),
    "round key": (lambda x: repeat(lambda s, c: [x[c + 1], s[0]], x, [0, 1]), "constant of a loop is a word"),
    "round number": (lambda x: repeat(lambda s, c: [s[0] << c, 0], x, [0, 1]), "constant of a loop"),
    "index in a loop": (lambda x: repeat(lambda s, c: [x[c ^ s[0]], 0], x, [0, 1]), "as an index"),
    "bit index": (lambda x: [x[0][3]], "not a list"),
    "product": (lambda x: [x[0] * 3], "words have only"),
    "shift by a word": (lambda x: [1 << x[1]], "by a word"),
    "rotation by a word": (lambda x: [reduce(type(x[0]).rotl, x)], "by a word"),
    "negative shift": (lambda x: [x[0] >> -1], "the other way"),
    "wide constant": (lambda x: [x[0] ^ 1 << 32], "mixed widths"),
    "wide word": (lambda x: [x[0] ^ WIDE[0]], "mixed widths"),
    "wide row": (lambda x: repeat(lambda s, c: s, x, [1, 1 << 40]), "mixed widths"),
    "float": (lambda x: [x[0] ^ 1.5], "not a float"),
    "state grows": (lambda x: repeat(lambda s, c: [*s, c], x, [1, 2]), "takes 2 words and gives 3"),
    "state nests": (lambda x: repeat(lambda s, c: [s, s], x, [1, 2]), "changes shape"),
    "no state": (lambda x: repeat(lambda s, c: None, x, [1, 2]), "not nothing"),
    "ragged rows": (lambda x: repeat(lambda s, c: s, x, [(1, 2), (3,)]), "differ in length"),
    "words as constants": (lambda x: repeat(lambda s, c: s, x, x), "must be ints"),
    "a count": (lambda x: repeat(lambda s, c: s, x, 12), "range(12)"),
    "passes": (lambda x: repeat(lambda s, c: s, x, range(10**12)), "4096 passes"),
    "steps": (lambda x: [reduce(lambda a, _: ~a, range(10**12), x[0])], "8,192 steps"),
    "products": (lambda x: [sum(x * 60)], "1,024 products"),
    "circuit": (lambda x: aesgen.Circuit.load("canright").apply([*x, *x, *x, 0.5, 1]), "not a float"),
    "too few": (lambda x: aesgen.Circuit.load("canright").apply(x), "8 inputs, not 2"),
    "no list": (lambda x: aesgen.Circuit.load("canright").apply(x[0]), "8 inputs, not a word"),
    "evaluated": (lambda x: [aesgen.Circuit.load("canright").evaluate(x[0])], "use apply(words)"),
    "pops": (lambda x: repeat(lambda s, c: [s[0] ^ x.pop()], [1], [0, 1]), "runs again"),
    "runs out": (lambda x: repeat(lambda s, c: [x.pop(), x.pop()], [1, 2], [0, 1]), "runs again"),
    "outer state": (lambda x: repeat(lambda s, c: x.__setitem__(0, x[0] ^ c) or x, x, [1, 2]), "runs again"),
    "counter": (lambda x: repeat(lambda s, c: [s[0] ^ next(COUNTER)], [1], [0, 1]), "runs again"),
    "inner counter": (lambda x: repeat(counting_inside, x, [0, 1]), "runs again"),
    "nested": (lambda x: aesgen.Circuit.load("canright").apply([x] * 8), "not a list"),
}


@pytest.mark.parametrize("name", MISUSES)
def test_a_misuse_names_the_line(name):
    function, reason = MISUSES[name]
    with pytest.raises(aesgen.AesgenError) as caught:
        trace(function, name="f", x=Secret(2))
    where, _, code = str(caught.value).partition("\n")
    assert where.startswith(f"{__file__}, line {function.__code__.co_firstlineno}: ") and reason in where
    assert name in code


@pytest.mark.parametrize(
    ("function", "keywords", "reason"),
    [
        (lambda x: x, {"x": Secret(1)}, "'<lambda>' is no C identifier"),
        (lambda x: x, {"name": "größe", "x": Secret(1)}, "no C identifier"),
        (lambda x: x, {"name": "share", "x": Secret(1)}, "needs the name"),
        (lambda x: x, {"name": "kernel_function", "x": Secret(1)}, "needs the name"),
        (lambda größe: größe, {"name": "f", "größe": Secret(1)}, "no C identifier"),
        (lambda register: register, {"name": "f", "register": Secret(1)}, "no C identifier"),
        (lambda x: x[0], {"name": "f", "x": Secret(1)}, "must return a list of words, not a word"),
        (lambda x: [], {"name": "f", "x": Secret(1)}, "from 1 to 256 words"),
        (lambda x: x, {"name": "f", "x": Secret(0)}, "from 1 to 256 words"),
        (lambda x: x, {"name": "f", "x": Secret(10**9)}, "from 1 to 256 words"),
        (lambda x: x, {"name": "f", "x": 4}, "aesgen.Secret"),
        (lambda x: x, {"name": "f", "y": Secret(1)}, "unexpected .* 'y'"),
        (lambda x, y: x, {"name": "f", "y": Secret(1)}, "missing .* 'x'"),
        (lambda x: x, {"name": "f", "bits": 16, "x": Secret(1)}, "32 or 64"),
        (escaping, {"x": Secret(1)}, "from inside a loop"),
    ],
)
def test_a_bad_call_of_trace_names_its_line(function, keywords, reason):
    with pytest.raises(aesgen.AesgenError, match=reason) as caught:
        line = inspect.currentframe().f_lineno + 1
        trace(function, **keywords)
    assert str(caught.value).startswith(f"{__file__}, line {line}: ")


@pytest.mark.parametrize("unnamed", [1, 2, 3])
def test_parameters_must_be_named(unnamed):
    with pytest.raises(aesgen.AesgenError, match="name each parameter"):
        trace(mix, *[Secret(2)] * unnamed)


def test_a_step_may_change_its_own_list_and_keep_what_does_not_change():
    def function(x):
        kept = []

        def step(state, constant):
            kept[:] = kept or [x[0].rotl(4)]
            state[0] ^= kept[0] ^ constant
            state.reverse()
            return state

        return repeat(step, x, [1, 2, 4])

    assert trace(function, x=Secret(2)).evaluate([1, 0]) == [16 ^ 2, 1 ^ 1 ^ 4]


def test_the_second_run_of_a_step_counts_against_no_limit():
    def function(x):
        return repeat(lambda s, c: [sum(s * 50)], x, [0, 1])

    assert trace(function, x=Secret(1)).evaluate([1]) == [2500]


def test_the_limits_of_loops():
    def nested(depth, passes):
        def step(state, constant):
            return nested(depth - 1, passes)(state) if depth > 1 else [~state[0]]

        return lambda x: repeat(step, x, range(passes))

    assert trace(nested(recorder.MAX_DEPTH, 3), name="f", x=Secret(1)).evaluate([0]) == [2**32 - 1]
    for function, reason in ((nested(4, 2), "nest at most"), (nested(2, 1001), "1,000,000 steps")):
        with pytest.raises(aesgen.AesgenError, match=reason):
            trace(function, name="f", x=Secret(1))


def test_what_words_mix_with():
    def function(name, rounds=2):
        rows = repeat(lambda s, c: [s[0] ^ c[0], s[1] + c[1]], [name[0], 0], np.array([[1, 2]] * rounds))
        return [*rows, np.uint32(6) & name[0], 5 - name[0], -name[0], name[0] & ~1, name[0] << 32, 7]

    expected = [3, 4, 2, 2, 2**32 - 3, 2, 0, 7]
    assert trace(function, name=Secret(1)).evaluate(name=[3]) == expected


def test_a_circuit_is_applied_to_each_lane():
    sbox = aesgen.Circuit.load("boyar-peralta").with_bit_order("lsb0")
    function = trace(lambda x: sbox.apply(x), name="sub", x=Secret(8))
    inputs = range(7, 256, 8)
    planes = function.evaluate([sum((v >> k & 1) << lane for lane, v in enumerate(inputs)) for k in range(8)])
    outputs = [sum((plane >> lane & 1) << k for k, plane in enumerate(planes)) for lane in range(32)]
    assert outputs == sbox.evaluate_all(inputs)


@pytest.mark.parametrize("given", [{"state": [1]}, {"state": [1, 2**32]}, {"state": [1, -1]}, {}])
def test_evaluate_refuses_other_numbers(given):
    with pytest.raises(aesgen.AesgenError, match="state"):
        trace(mix, state=Secret(2), tweak=Public(1)).evaluate(tweak=[1], **given)
