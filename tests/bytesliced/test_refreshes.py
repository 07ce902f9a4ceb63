"""The circuits have no refresh. Without those that the composition test adds, two shares leak."""

from random import Random

import numpy as np
import pytest

import aesgen
from aesgen.circuit import Circuit
from aesgen.ir.builder import SECRET, Builder
from aesgen.ir.interpreter import Interpreter
from aesgen.ir.memory import Sharings
from aesgen.ir.ops import KINDS, repeat
from aesgen.ir.program import Op, Program, ValueType
from aesgen.layouts import LAYOUTS
from aesgen.masking import mask_program
from aesgen.masking.composition import place_refreshes
from aesgen.target import bundled_target
from aesgen.verify.prove.strategy import RANK, compose
from tests.proof.kernels import record

# The products whose operands are linear in each other.
FLAWED = {"addition-chain": ["x3", "x15"], "normal-basis": ["x3", "x15"], "tower": ["d3"]}
NAMES = [name + suffix for name in FLAWED for suffix in ("", "-inverse")]
TRIALS = 1 << 16


def sbox(name):
    b, layout = Builder(128), LAYOUTS["bytesliced"].build(bundled_target("ssse3"))
    results = layout.substitute(b, [b.param("x", ValueType.WORD, SECRET)], Circuit.load(name), 0, 0)
    return b.function("sbox", results, independent=True)


@pytest.mark.parametrize("name", NAMES)
def test_the_composition_test_finds_the_products(name):
    statements = place_refreshes(sbox(name), 128).body.statements
    fresh = [each.results[0] for each in statements if each.kind == "refresh"]
    takers = [each.results[0].label for value in fresh for each in statements if value in each.args]
    assert takers == FLAWED[name.removesuffix("-inverse")]


class Trials:
    """Words so wide that each byte is a trial of its own. Counts the values of every intermediate."""

    def __init__(self, seed):
        self.source, self.counts = Random(seed), {}

    def apply(self, op, args):
        if op.kind == "const":
            return repeat(op.imm, 128, 8 * TRIALS)
        return KINDS[op.kind].evaluate(op, 8 * TRIALS, *args)

    def random(self):
        return self.source.getrandbits(8 * TRIALS)

    def observe(self, statement: Op, word):
        values = np.frombuffer(word.to_bytes(TRIALS, "little"), np.uint8)
        self.counts[statement] = np.bincount(values, minlength=256)


def leaking_gates(name):
    """Those with an intermediate that tells the secret 0 from the secret 0x53."""
    b = Builder(128)
    b.call(sbox(name), Sharings(2, 16).load(b, b.source("x"), 1))
    program, counts = mask_program(Program(128, (b.function("entry"),)), order=1), []
    for secret in (0, 0x53):
        trials = Trials(seed=secret)
        mask, machine = trials.random(), Interpreter(program, trials)
        shares = machine.allocate(32)
        machine.write(shares, mask ^ repeat(secret, 8, 8 * TRIALS), 16)
        machine.write(shares + 16, mask, 16)
        machine.run("entry", shares)
        counts.append(trials.counts)
    scores = {op: abs(x - (y := counts[1][op])) / np.sqrt(x + y + 1) for op, x in counts[0].items()}
    return list(dict.fromkeys(op.results[0].label for op, score in scores.items() if score.max() > 6))


@pytest.mark.parametrize("name", FLAWED)
def test_the_first_order_leak_of_the_thesis(name, monkeypatch):
    assert leaking_gates(name) == []
    monkeypatch.setattr("aesgen.masking.place_refreshes", lambda function, word_bits: function)
    assert leaking_gates(name) == FLAWED[name]


def objections(**options):
    """The prover's own rank test. It lets a probe in a product see both operands, and so covers every step
    that C takes to compute one."""
    library = aesgen.generate(layout="bytesliced", modes=(), **{"target": "ssse3", **options})
    answers = [compose(trace) for trace in record(library.program, library.manifest.constants, "aesgen")]
    assert answers[0][0] == RANK
    return [objection[0] for _, objection in answers if objection]


@pytest.mark.parametrize(
    ("name", "order"),
    [
        ("tower", 1),
        *(pytest.param(name, order, marks=pytest.mark.slow) for name in FLAWED for order in (1, 2, 3)),
    ],
)
def test_the_whole_cipher_is_proved_only_with_them(name, order, monkeypatch):
    options = {"sbox": name, "inverse_sbox": f"{name}-inverse", "order": order}
    assert objections(**options) == []
    monkeypatch.setattr("aesgen.masking.place_refreshes", lambda function, word_bits: function)
    assert "needs a refresh" in objections(**options)[0]
