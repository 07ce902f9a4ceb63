"""The derived circuits are derived again, and compared with their files."""

from dataclasses import replace

import pytest

from aesgen.circuit import Circuit
from aesgen.circuit.aes import as_sbox, multiply, sbox_table
from aesgen.circuit.derive.catalogue import TOWERS, as_bundled, best_tower, derived_circuits
from aesgen.circuit.derive.field import towers
from aesgen.circuit.derive.sboxes import sbox
from aesgen.circuit.facade import as_circuit
from aesgen.circuit.graph import counting_words
from tests.circuit.circuits import table

DERIVED = derived_circuits()


def operands(circuit):
    """The truth tables of the two operands of each product."""
    pairs = (gate.inputs for gate in circuit.gates if gate.op in ("and", "nand"))
    return {frozenset(replace(circuit, outputs=pair).simulate(counting_words(8), 256)) for pair in pairs}


@pytest.mark.parametrize("name", DERIVED)
def test_the_file_has_the_function_and_the_products_of_the_derivation(name):
    derived, bundled = DERIVED[name], Circuit.load(name)
    assert table(bundled) == table(derived)
    assert operands(bundled) == operands(derived)
    assert len(operands(bundled)) == bundled.products


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.slow] if c.products else []) for name, c in DERIVED.items()],
)
def test_the_file_is_found_again_gate_for_gate(name):
    assert as_circuit(as_bundled(DERIVED[name])) == Circuit.load(name)


@pytest.mark.slow
@pytest.mark.parametrize("name", TOWERS)
def test_the_search_picks_the_recorded_tower(name):
    assert best_tower(TOWERS[name].normal) == TOWERS[name]


@pytest.mark.parametrize("normal", [False, True])
def test_other_towers_give_the_sbox_too(normal):
    assert len(towers(normal)) == 128
    for tower in towers(normal)[::29]:
        for inverse in (False, True):
            assert as_sbox(sbox(tower, inverse), inverse).products == 36


@pytest.mark.parametrize("name", TOWERS)
def test_the_conversions_undo_each_other_and_reach_the_stated_basis(name):
    there, back = table(Circuit.load(f"to-{name}")), table(Circuit.load(f"from-{name}"))
    assert [back[coordinates] for coordinates in there] == list(range(256))
    assert tuple(back[1 << bit] for bit in range(8)) == TOWERS[name].basis()


def test_in_the_normal_basis_the_sixteenth_power_swaps_the_nibbles():
    there = table(Circuit.load("to-canright"))
    for byte in range(256):
        power = byte
        for _ in range(4):
            power = multiply(power, power)
        assert there[power] == there[byte] * 0x101 >> 4 & 0xFF


def test_the_affine_map_completes_the_sbox():
    forward, backward = table(Circuit.load("affine")), table(Circuit.load("affine-inverse"))
    assert [backward[value] for value in forward] == list(range(256))
    assert all(multiply(byte, backward[sbox_table()[byte]]) == 1 for byte in range(1, 256))
