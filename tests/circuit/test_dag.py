"""Order, cones and depth, against their recursive definitions."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

from hypothesis import given
from hypothesis import strategies as st

from aesgen.circuit import Circuit
from aesgen.circuit.dag import levels
from aesgen.circuit.summary import summary
from aesgen.circuit.tidy import without_unused_gates
from tests.circuit.circuits import circuits


def needed_first(gates, wires):
    """The gates behind `wires`, each after those behind its operands."""
    by_output, order = {gate.output: gate for gate in gates}, []

    def visit(wire):
        if (gate := by_output.get(wire)) and gate not in order:
            for operand in gate.inputs:
                visit(operand)
            order.append(gate)

    for wire in wires:
        visit(wire)
    return tuple(order)


@given(circuit=circuits(), data=st.data())
def test_a_gate_moves_only_to_precede_the_first_that_needs_it(circuit, data):
    gates = tuple(data.draw(st.permutations(circuit.gates)))
    loaded = Circuit.parse(replace(circuit, gates=gates).to_text())
    assert loaded.gates == needed_first(gates, [gate.output for gate in gates])


@given(circuit=circuits())
def test_the_cone_of_the_outputs(circuit):
    assert set(without_unused_gates(circuit).gates) == set(needed_first(circuit.gates, circuit.outputs))


@given(circuit=circuits())
def test_depths_and_levels(circuit):
    gates = {gate.output: gate for gate in circuit.gates}
    products = ("and", "nand", "or", "nor", "mux")
    logic = (*products, "xor", "xnor", "not")

    @cache
    def depth(wire, counted):
        if wire not in gates or not gates[wire].inputs:
            return 0
        deepest = max(depth(operand, counted) for operand in gates[wire].inputs)
        return deepest + 1 if gates[wire].op in counted else deepest

    facts = summary(circuit)
    assert facts["depth"] == max(depth(wire, logic) for wire in circuit.outputs)
    assert facts["product_depth"] == max(depth(wire, products) for wire in circuit.outputs)
    found = {wire: number for number, level in enumerate(levels(circuit)) for wire in level}
    assert found == {wire: depth(wire, (*logic, "copy")) for wire in (*circuit.inputs, *gates)}


def test_a_file_in_order_loads_without_networkx():
    code = "import sys, aesgen; aesgen.Circuit.load('boyar-peralta'); print('networkx' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
