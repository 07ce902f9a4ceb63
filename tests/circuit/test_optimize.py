import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aesgen.circuit import Circuit, Gate
from aesgen.circuit.aes import as_mixcolumns, as_sbox, mix_column
from aesgen.circuit.equivalence import proof_of_equality
from aesgen.circuit.search import optimize as search
from aesgen.circuit.search.bases import in_basis, promising_basis
from aesgen.circuit.search.optimize import optimize
from aesgen.circuit.search.ordering import reordered, spills
from tests.circuit.circuits import chain, circuits, run, table


def bare_mixcolumns():
    return Circuit.from_matrix([[mix_column(1 << j) >> i & 1 for j in range(32)] for i in range(32)])


@given(circuit=circuits(most_gates=30), seed=st.integers(0, 99), keep_products=st.booleans())
def test_the_function_stays_and_nothing_grows(circuit, seed, keep_products):
    best = optimize(circuit, seed, steps=300, moves=20, keep_products=keep_products).circuit
    assert table(best) == table(circuit)
    assert (best.inputs, best.bit_order) == (circuit.inputs, circuit.bit_order)
    assert (best.products, best.size) <= (circuit.products, circuit.size)


@given(circuit=circuits(most_inputs=20, most_gates=40))
def test_wide_circuits_and_windows(circuit):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "_WINDOW", 6)
        patch.setattr(search, "_STEPS_PER_VISIT", 30)
        best = optimize(circuit, steps=300).circuit
    rng = random.Random(0)
    for bits in ([rng.getrandbits(1) for _ in circuit.inputs] for _ in range(20)):
        assert run(best, bits) == run(circuit, bits)
    assert (best.products, best.size) <= (circuit.products, circuit.size)


def test_xors_cancel():
    """Boyar and Peralta's example: without cancellation, these four sums take five gates."""
    start = Circuit.from_matrix([[1, 1, 0, 0], [1, 1, 1, 0], [1, 1, 1, 1], [0, 1, 1, 1]])
    assert (start.size, optimize(start, steps=200).circuit.size) == (5, 4)


def test_mixcolumns_from_the_bare_matrix():
    best = optimize(bare_mixcolumns(), steps=40_000, moves=0).circuit
    assert as_mixcolumns(best).size <= 97


def test_a_timed_search_can_be_repeated_from_its_steps():
    start = Circuit.load("boyar-peralta-2010")
    timed = optimize(start, seed=5, seconds=0.2)
    assert optimize(start, seed=5, steps=timed.steps) == timed
    assert optimize(start, seed=5, steps=500) != optimize(start, seed=6, steps=500)


@pytest.mark.parametrize("rewrite", [False, True])
def test_a_result_with_too_many_refreshes_is_passed_over(rewrite):
    start = Circuit.from_function(lambda a, b: (a & ~b) | (~a & b))
    assert optimize(start, steps=100, rewrite=rewrite).circuit.size == 1
    best = optimize(start, steps=100, rewrite=rewrite, refreshes=lambda each: 4 * (each != start))
    assert best.circuit == start


def test_rotations_are_kept():
    best = optimize(Circuit.load("mix-columns-inverse"), steps=1000).circuit
    assert as_mixcolumns(best, inverse=True).rows == 4


@pytest.mark.parametrize("name", ["boyar-peralta-2010", "canright-inverse"])
@pytest.mark.parametrize("invert", [False, True])
def test_any_basis_gives_the_sbox(name, invert):
    for basis in (0, 7, 8, 1001, 2039):
        as_sbox(in_basis(Circuit.load(name), basis, invert), name.endswith("inverse") != invert)


@pytest.mark.slow
def test_a_searched_basis_gives_a_small_inverse():
    start = Circuit.load("boyar-peralta-2010")
    best = optimize(in_basis(start, promising_basis(start, invert=True), invert=True), steps=200_000).circuit
    assert as_sbox(best, inverse=True).size <= 117


def test_reordering_saves_loads_and_stores():
    start = Circuit.load("boyar-peralta-2010")
    better = reordered(start, 300, random.Random(1))
    assert table(better) == table(start)
    assert spills(better) < spills(start)
    assert spills(Circuit.load("boyar-peralta")) == 25


@pytest.mark.parametrize("circuit", [Circuit.load("canright"), chain(200)], ids=["narrow", "wide"])
def test_the_proof_fails_for_a_changed_gate(circuit):
    assert proof_of_equality(circuit, circuit)
    for at in range(0, len(circuit.gates), 7):
        gate = circuit.gates[at]
        changed = Gate(gate.output, {"xor": "xnor", "and": "or"}.get(gate.op, "xor"), gate.inputs)
        gates = (*circuit.gates[:at], changed, *circuit.gates[at + 1 :])
        assert proof_of_equality(circuit, replace(circuit, gates=gates)) is None


def test_an_output_that_is_an_input_keeps_its_name():
    swap = Circuit.parse("void f(T s[2]) { T t = XOR(s[0], 0); s[0] = s[1]; s[1] &= t; }")
    assert optimize(swap, steps=10).circuit.outputs == ("s_0_out", "s_1_out")
