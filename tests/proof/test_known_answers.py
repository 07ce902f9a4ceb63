"""Verdicts from the literature, each from the prover and from brute force."""

import pytest

from aesgen.ir.program import Op
from aesgen.verify.prove.elimination import Eliminator
from aesgen.verify.prove.graph import Kind
from aesgen.verify.prove.masked_program import ProgramSymbols
from aesgen.verify.prove.strategy import PINI, RANK, compose, prove_trace
from tests.proof.gadgets import (
    Exhaustive,
    Symbolic,
    add,
    attacks,
    both,
    collecting_refresh,
    is_ni,
    is_pini,
    is_sni,
    isw,
    pini,
    refresh,
)


def holds_by_brute_force(gadget, inputs, n, notion):
    m = Exhaustive(inputs * n + n * (n - 1) // 2)
    outputs = [[word] for word in gadget(m, *(m.sharing(n) for _ in range(inputs)))]
    return all(notion(m.needs(words), *sizes) for words, *sizes in attacks(m.probes, outputs))


def holds_by_elimination(gadget, inputs, n, notion):
    """Every input share is a secret of its own, so what elimination leaves is what a simulator needs."""
    m = Symbolic()
    shares = {(k, i): m.graph.atom(Kind.SECRET) for k in range(inputs) for i in range(n)}
    outputs = [[word] for word in gadget(m, *([shares[k, i] for i in range(n)] for k in range(inputs)))]
    eliminator = Eliminator(m.graph)

    def simulated(words, *sizes):
        def harmless(mask):
            return notion({name for name, word in shares.items() if mask & eliminator.bit[word]}, *sizes)

        return eliminator.residue([{word: m.graph.identity} for word in words], harmless) is None

    return all(simulated(*attack) for attack in attacks(list(m.trace.observations), outputs))


@pytest.mark.parametrize("holds", [holds_by_brute_force, holds_by_elimination])
@pytest.mark.parametrize(
    ("gadget", "inputs", "n", "notion", "expected"),
    [
        *((isw, 2, n, is_sni, True) for n in (2, 3)),
        *((isw, 2, n, is_pini, False) for n in (2, 3)),
        *((pini, 2, n, is_pini, True) for n in (2, 3)),
        (refresh, 1, 3, is_sni, True),
        (collecting_refresh, 1, 3, is_ni, True),
        (collecting_refresh, 1, 3, is_sni, False),
    ],
)
def test_gadget(holds, gadget, inputs, n, notion, expected):
    assert holds(gadget, inputs, n, notion) is expected


def three_products(m, x1, x2, x3, repaired=False):
    left = add(m, x1, x2)
    isw(m, x1, refresh(m, x2) if repaired else x2)
    isw(m, left, add(m, x2, x3))
    isw(m, left, x3)


def from_diagonal_to_cross(m, a, b):
    isw(m, a, b)
    m.transition(m.and_(a[0], b[0]), m.and_(a[0], b[1]))


PROGRAMS = {  # name -> inputs, program
    "isw": (2, isw),
    "pini on (a, a)": (1, lambda m, a: pini(m, a, a)),
    "cross terms first": (2, lambda m, a, b: isw(m, a, b, brackets=False)),
    "isw on (a, a)": (1, lambda m, a: isw(m, a, a)),
    "collecting refresh": (1, lambda m, a: isw(m, a, collecting_refresh(m, a))),
    "pairwise refresh": (1, lambda m, a: isw(m, a, refresh(m, a))),
    "a(a^b)": (2, lambda m, a, b: isw(m, a, add(m, a, b))),
    "ab and a(a^b)": (2, lambda m, a, b: (isw(m, a, b), isw(m, a, add(m, a, b)))),
    "three products": (3, three_products),
    "three products, refreshed": (3, lambda m, *inputs: three_products(m, *inputs, repaired=True)),
    "a0b0 to a0b1": (2, from_diagonal_to_cross),
    "c0 to c1": (2, lambda m, a, b: m.transition(*isw(m, a, b))),
}


def run(m, name, n):
    inputs, program = PROGRAMS[name]
    program(m, *(m.sharing(n) for _ in range(inputs)))
    return m


@pytest.mark.parametrize(
    ("name", "n", "order", "secure"),
    [
        ("isw", 2, 1, True),
        ("isw", 2, 2, False),
        ("isw", 3, 2, True),
        ("pini on (a, a)", 2, 1, True),
        ("pini on (a, a)", 3, 2, True),
        ("cross terms first", 2, 1, False),
        ("isw on (a, a)", 2, 1, False),
        ("collecting refresh", 3, 1, True),
        ("collecting refresh", 3, 2, False),
        ("pairwise refresh", 3, 2, True),
        ("a(a^b)", 2, 1, True),
        ("a(a^b)", 3, 2, True),
        ("ab and a(a^b)", 2, 1, True),
        ("ab and a(a^b)", 3, 2, False),
        ("a0b0 to a0b1", 2, 1, False),
        ("c0 to c1", 2, 1, False),
    ],
)
def test_probing_security(name, n, order, secure):
    _, exhaustive = both(lambda m: run(m, name, n))
    assert exhaustive.is_secure(order) is secure
    for width, flat in ((1, True), (32, True), (32, False)):
        proof = prove_trace(run(Symbolic(width), name, n).trace, order, flat)
        assert proof.verdict == ("proved" if secure else "leaks")


def test_a_witness_names_the_cross_product():
    m = Symbolic()
    a = m.sharing(2)
    isw(m, a, a)
    (probe,) = prove_trace(m.trace, 1).findings[0].probes
    assert probe == m.trace.sighting((m.graph.and_(*a),))


@pytest.mark.parametrize("n", [5, 8])
@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("a(a^b)", True),
        ("pairwise refresh", True),
        ("three products, refreshed", True),
        ("three products", False),
        ("ab and a(a^b)", False),
        ("collecting refresh", False),
        ("isw on (a, a)", False),
        ("cross terms first", False),
    ],
)
def test_the_rank_test_at_high_order(name, safe, n):
    method, objection = compose(run(Symbolic(8), name, n).trace)
    assert (method, objection is None) == (RANK, safe)


def test_pini_composes_at_high_order():
    proof = prove_trace(run(Symbolic(8), "pini on (a, a)", 8).trace, 7)
    assert (proof.verdict, proof.method) == ("proved", PINI)


def times_its_own_rotation(n):
    m = Symbolic(32)
    x = m.sharing(n)
    isw(m, x, [m.map(lambda v: (v >> 5 | v << 27) & 0xFFFFFFFF, share) for share in x])
    return m.trace


def test_a_word_times_its_own_rotation_is_safe_bit_by_bit_only():
    assert prove_trace(times_its_own_rotation(2), 1, probe_bits=1).verdict == "proved"
    assert prove_trace(times_its_own_rotation(2), 1).verdict == "leaks"
    assert "rank test" in compose(times_its_own_rotation(4))[1][0]


class Field(Symbolic):
    """Products in GF(2^4), one to a byte."""

    def __init__(self):
        super().__init__(8)
        self._symbols = ProgramSymbols(self.trace)

    def and_(self, x, y):
        return self._seen(self._symbols.apply(Op((), (), "", "multiply", 0x13), [x, y]))

    def square(self, x):
        return self.map(lambda value: self._symbols.apply(Op((), (), "", "multiply", 0x13), [value] * 2), x)


@pytest.mark.parametrize("n", [2, 4])
@pytest.mark.parametrize("refreshed", [False, True])
def test_a_field_element_times_its_square_needs_a_refresh(refreshed, n):
    m = Field()
    x = m.sharing(n)
    square = [m.square(share) for share in x]
    isw(m, x, refresh(m, square) if refreshed else square)
    assert (compose(m.trace)[1] is None) is refreshed
    if n == 2:
        assert prove_trace(m.trace, 1).verdict == ("proved" if refreshed else "leaks")
