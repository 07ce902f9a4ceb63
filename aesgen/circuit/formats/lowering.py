"""Brings a circuit into a shape that another format can hold."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace

from aesgen.circuit.graph import GateGraph
from aesgen.circuit.netlist import Netlist, fresh_names, identifiers, one_line
from aesgen.circuit.tidy import renamed
from aesgen.errors import AesgenError

_ANY = -1  # stands for some input
_REWRITES: dict[str, object] = {  # in terms of simpler gates, with a number for each operand
    "xnor": ("not", ("xor", 0, 1)),
    "nand": ("not", ("and", 0, 1)),
    "nor": ("and", ("not", 0), ("not", 1)),
    "or": ("not", ("nor", 0, 1)),
    "mux": ("xor", 1, ("and", 0, ("xor", 1, 2))),
    "copy": ("not", ("not", 0)),
    "one": ("not", ("zero",)),
    "zero": ("xor", _ANY, _ANY),
}


def lowered(circuit: GateGraph, ops: Container[str]) -> GateGraph:
    """The same function of single bits, with only `ops` and no more products.

    The inputs are x0.., the outputs y0.., each from a gate of its own, and the other wires t1...
    """
    circuit = circuit.flattened
    netlist = Netlist()
    wires = {wire: netlist.add_input(f"x{index}") for index, wire in enumerate(circuit.inputs)}

    def add(op: str, operands: Sequence[str]) -> str:
        return netlist.add_inner_gate(op, operands) if op in ops else expand(_REWRITES[op], operands)

    def expand(formula: object, operands: Sequence[str]) -> str:
        if isinstance(formula, tuple):
            return add(formula[0], [expand(part, operands) for part in formula[1:]])
        if formula == _ANY and not netlist.inputs:
            raise AesgenError(f"{circuit.name} has constants and no inputs, which this format cannot express")
        assert isinstance(formula, int)
        return netlist.inputs[0] if formula == _ANY else operands[formula]

    for gate in circuit.gates:
        wires[gate.output] = add(gate.op, [wires[wire] for wire in gate.inputs])
    names: dict[str, str] = {}
    for index, wire in enumerate(map(wires.__getitem__, circuit.outputs)):
        own = wire if wire in netlist.gates and wire not in names else add("copy", [wire])
        names[own] = f"y{index}"
        netlist.add_output(own)
    names |= zip(
        [wire for wire in netlist.gates if wire not in names], fresh_names("t", ["t0"]), strict=False
    )
    outputs = tuple(wire for wire, _ in netlist.outputs)
    name = re.sub(r"[^\w+=.-]", "_", circuit.name, flags=re.ASCII)
    gates = tuple(netlist.gates.values())
    return renamed(
        replace(circuit, name=name, inputs=tuple(netlist.inputs), outputs=outputs, gates=gates), names
    )


def identifier_for(circuit: GateGraph) -> str:
    """A name for a function or a module. The suffix keeps it from being a keyword."""
    name = circuit.name.removesuffix("_circuit") + "_circuit"
    return identifiers([name]).get(name, name)


def notes(circuit: GateGraph, comment: str) -> list[str]:
    """Comment lines with the bit order and the credit, which cannot run on into the next line."""
    credit = one_line(circuit.credit).replace("bit-order:", "bit order:").rstrip("\\/? ")
    values = {"bit-order": circuit.bit_order, "credit": credit}
    return [f"{comment} {key}: {value}" for key, value in values.items() if value]
