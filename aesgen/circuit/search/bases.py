"""The 2,040 ways to put one inversion circuit to work as the AES S-box, or as its inverse.

For any non-zero c, the map x -> c * x^(2^k) is linear, and the reciprocal of its result is a linear function
of 1/x. So each (c, k) gives the same non-linear middle other linear layers, some of them cheaper. Maximov and
Ekdahl search this family in "New circuit minimization techniques for smaller and faster AES SBoxes" (2019).
"""

from aesgen.circuit.aes import SBOX_CONSTANT, affine_linear_part, as_either_sbox, multiply
from aesgen.circuit.equivalence import linear_forms
from aesgen.circuit.gates import GATE_KINDS
from aesgen.circuit.graph import GateGraph, Graph
from aesgen.circuit.linear import add_constant, add_linear_map, greedy_size, product, rows_of
from aesgen.circuit.netlist import Netlist
from aesgen.circuit.tidy import with_gates_of
from aesgen.errors import AesgenError
from aesgen.progress import Progress, silent

BASES = 255 * 8
"""Basis number 8 * (c - 1) + k stands for (c, k), so 0 changes nothing."""

_AFFINE = [affine_linear_part(byte) for byte in range(256)]


def in_basis(sbox: Graph, basis: int, invert: bool = False) -> Graph:
    """The same S-box, or the opposite one if `invert`, as `sbox` between two linear maps."""
    if not 0 <= basis < BASES:
        raise AesgenError(f"there is no basis {basis}: choose from 0 to {BASES - 1}")
    sbox, is_inverse = as_either_sbox(sbox)
    want_inverse = is_inverse != invert
    before, after = _maps(basis, is_inverse, want_inverse)
    netlist = Netlist(sbox.name, sbox.credit, "lsb0")
    wires = [netlist.add_input(f"x{bit}") for bit in range(8)]
    wires = add_constant(netlist, SBOX_CONSTANT if want_inverse else 0, wires)
    wires = add_linear_map(netlist, before, wires)
    wires = add_constant(netlist, SBOX_CONSTANT if is_inverse else 0, wires)
    wires = netlist.add_circuit(sbox, wires)
    wires = add_constant(netlist, 0 if is_inverse else SBOX_CONSTANT, wires)
    wires = add_linear_map(netlist, after, wires)
    wires = add_constant(netlist, 0 if want_inverse else SBOX_CONSTANT, wires)
    for bit, wire in enumerate(wires):
        netlist.add_output(netlist.add_gate(f"s{bit}", "copy", [wire]))
    return with_gates_of(sbox, netlist.circuit())


def promising_basis(sbox: GateGraph, invert: bool = False, progress: Progress = silent) -> int:
    """The basis whose first and last linear layers come out smallest by the greedy method."""
    sbox, is_inverse = as_either_sbox(sbox)
    forms = linear_forms(sbox, {})
    operands = (wire for gate in sbox.gates if GATE_KINDS[gate.op].products for wire in gate.inputs)
    first = sorted({forms[wire] >> 1 & 0xFF for wire in operands})
    last = [forms[wire] >> 1 for wire in sbox.outputs]

    def cost(basis: int) -> int:
        progress("trying bases", basis, BASES)
        before, after = _maps(basis, is_inverse, is_inverse != invert)
        return greedy_size(product(first, before)) + greedy_size(product(after, last))

    return min(range(BASES), key=cost)


def _maps(basis: int, is_inverse: bool, want_inverse: bool) -> tuple[list[int], list[int]]:
    scale, squarings = basis // 8 + 1, basis % 8

    def before(byte: int) -> int:
        byte = multiply(scale, _squared(_AFFINE.index(byte) if want_inverse else byte, squarings))
        return _AFFINE[byte] if is_inverse else byte

    def after(byte: int) -> int:
        byte = _squared(multiply(scale, byte if is_inverse else _AFFINE.index(byte)), 8 - squarings)
        return byte if want_inverse else _AFFINE[byte]

    return rows_of(before), rows_of(after)


def _squared(byte: int, times: int) -> int:
    for _ in range(times):
        byte = multiply(byte, byte)
    return byte
