"""A circuit of steps on bytes, and the gates on bits that those steps mean."""

from collections.abc import Sequence
from dataclasses import dataclass

from aesgen.circuit.aes import MODULUS
from aesgen.circuit.graph import GateGraph, transpose
from aesgen.circuit.linear import add_constant, add_linear_map
from aesgen.circuit.netlist import Netlist

FIELDS = {"mul16": 0x13, "mul256": MODULUS}
"""The products, and the polynomial of each one's field. `mul16` ignores the high nibbles."""

SHAPES = {
    "xor": (2, 0),
    "add": (1, 1),  # a constant
    "linear": (1, 8),  # the images of bits 0 to 7
    "rol": (1, 1),  # rotates the byte left
    **dict.fromkeys(FIELDS, (2, 0)),
    **dict.fromkeys(("rot1", "rot2", "rot3"), (1, 0)),  # the rows of a column, as in any circuit
}
"""How many wires each kind of step takes, and then how many bytes."""


@dataclass(frozen=True)
class Step:
    output: str
    op: str
    inputs: tuple[str, ...]
    numbers: tuple[int, ...] = ()


@dataclass(frozen=True)
class ByteGraph(GateGraph):
    """From the byte `source` to the byte `result`. Its gates spell out its steps, bit by bit."""

    source: str = "x"
    result: str = "y"
    steps: tuple[Step, ...] = ()

    @property
    def field_products(self) -> int:
        return sum(step.op in FIELDS for step in self.steps)


def byte_graph(name: str, credit: str, source: str, result: str, steps: Sequence[Step]) -> ByteGraph:
    netlist = Netlist(name, credit, "lsb0")
    bits = {source: [netlist.add_input(f"x{bit}") for bit in range(8)]}
    for step in steps:
        bits[step.output] = _bit_blast(netlist, step, *(bits[wire] for wire in step.inputs))
    c = netlist.circuit_of(bits[result])
    return ByteGraph(c.name, c.inputs, c.outputs, c.gates, c.bit_order, c.credit, source, result, (*steps,))


def _bit_blast(netlist: Netlist, step: Step, x: list[str], y: Sequence[str] = ()) -> list[str]:
    match step.op:
        case "xor":
            return [netlist.add_inner_gate("xor", pair) for pair in zip(x, y, strict=True)]
        case "add":
            return add_constant(netlist, step.numbers[0], x)
        case "linear":
            return add_linear_map(netlist, transpose(step.numbers, 8), x)
        case "rol":
            return [x[(bit - step.numbers[0]) % 8] for bit in range(8)]
        case op if op in FIELDS:
            return _schoolbook(netlist, FIELDS[op], x, y)
    return [netlist.add_inner_gate(step.op, [wire]) for wire in x]


def _schoolbook(netlist: Netlist, modulus: int, x: Sequence[str], y: Sequence[str]) -> list[str]:
    degree = modulus.bit_length() - 1
    coefficients, powers, power = [], [], 1
    for k in range(2 * degree - 1):
        pairs = [(x[i], y[k - i]) for i in range(degree) if 0 <= k - i < degree]
        coefficients.append(netlist.add_chain("xor", [netlist.add_inner_gate("and", pair) for pair in pairs]))
        powers.append(power)
        power = min(power << 1, power << 1 ^ modulus)
    return add_linear_map(netlist, transpose(powers, 8), coefficients)
