"""Whatever gives a user a circuit gives a `Circuit`, and never the bare graph below it."""

import pickle
from dataclasses import FrozenInstanceError

import pytest

from aesgen import Circuit, mask
from aesgen.circuit.aes import as_sbox
from aesgen.circuit.bytewise import ByteCircuit
from aesgen.circuit.search.bases import in_basis
from aesgen.circuit.search.optimize import optimize

SOURCES = {
    "load": lambda: Circuit.load("affine"),
    "parse": lambda: Circuit.parse("y = a ^ b;"),
    "from_function": lambda: Circuit.from_function(lambda a, b: a & b),
    "from_matrix": lambda: Circuit.from_matrix([[1, 1], [0, 1]]),
    "from_table": lambda: Circuit.from_table([0, 1, 3, 2]),
    "flattened": lambda: Circuit.load("mix-columns").flattened,
    "flattened bytes": lambda: Circuit.load("tower").flattened,
    "with_bit_order": lambda: Circuit.load("affine").with_bit_order("msb0"),
    "mask": lambda: mask("affine", order=1).circuit,
    "as_sbox": lambda: as_sbox(Circuit.load("canright")),
    "in_basis": lambda: in_basis(Circuit.load("canright"), 1),
    "optimize": lambda: optimize(Circuit.load("affine"), steps=10).circuit,
}


@pytest.mark.parametrize("source", SOURCES)
def test_it_equals_the_circuit_built_from_its_fields(source):
    c = SOURCES[source]()
    rebuilt = Circuit(c.name, c.inputs, c.outputs, c.gates, c.bit_order, c.credit)
    assert type(c) is Circuit
    assert c == rebuilt == pickle.loads(pickle.dumps(c))
    assert hash(c) == hash(rebuilt)


def test_a_circuit_on_bytes_is_a_circuit_that_keeps_its_steps():
    tower = Circuit.load("tower")
    assert type(tower) is ByteCircuit and isinstance(tower, Circuit)
    assert Circuit.parse(tower.to_text()) == tower != tower.on_bits
    assert repr(tower) == f"<Circuit tower: 8 inputs, 8 outputs, {tower.size} gates>"


def test_a_circuit_is_frozen():
    circuit = Circuit.load("affine")
    assert repr(circuit) == "<Circuit affine: 8 inputs, 8 outputs, 14 gates>"
    for attribute in ("name", "colour"):
        with pytest.raises(FrozenInstanceError):
            setattr(circuit, attribute, "red")
