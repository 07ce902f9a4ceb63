"""Circuits from Python: a function, a matrix or a table."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from operator import index
from typing import Any, NoReturn, SupportsIndex

from aesgen.circuit.graph import GateGraph, transpose
from aesgen.circuit.linear import add_linear_map
from aesgen.circuit.netlist import Netlist, one_line, quoted
from aesgen.circuit.synthesis import MAX_TABLE_INPUTS, circuit_of_tables
from aesgen.circuit.tidy import constants_folded, tidied
from aesgen.errors import AesgenError

MAX_MATRIX_SIDE = 256


@dataclass(frozen=True, eq=False)
class Bit:
    """Stands in for one bit while a function is traced, and records the gates that it goes through."""

    netlist: Netlist
    wire: str

    def _gate(self, op: str, *others: object) -> "Bit":
        wires = [self.wire, *(_wire_of(other, self.netlist) for other in others)]
        return Bit(self.netlist, self.netlist.add_inner_gate(op, wires))

    def __xor__(self, other: object) -> "Bit":
        return self._gate("xor", other)

    def __and__(self, other: object) -> "Bit":
        return self._gate("and", other)

    def __or__(self, other: object) -> "Bit":
        return self._gate("or", other)

    def __invert__(self) -> "Bit":
        return self._gate("not")

    __rxor__, __rand__, __ror__ = __xor__, __and__, __or__

    def _refuse(self, *_: object) -> NoReturn:
        raise AesgenError(
            "a circuit cannot branch on, compare or do arithmetic with a bit: use ^, &, | and ~"
        )

    def __getitem__(self, _: object) -> NoReturn:
        raise AesgenError("a parameter is one bit; for a list of bits, give their number as inputs=")

    __bool__ = __eq__ = __index__ = __add__ = __radd__ = __mul__ = __rmul__ = _refuse
    __lshift__ = __rshift__ = _refuse


def from_function(
    function: Callable[..., Any], inputs: int | None, name: str, bit_order: str | None
) -> GateGraph:
    signature = inspect.signature(function)
    required = [
        each.name
        for each in signature.parameters.values()
        if each.default is each.empty and each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
    ]
    if not (inputs or required) or (inputs is not None and inputs < 1):
        raise AesgenError(f"say how many bits {name} takes, with inputs=1 or more")
    as_list = inputs is not None and len(required) == 1
    names = required if inputs is None else [f"x{bit}" for bit in range(inputs)]
    netlist = Netlist(name, bit_order=bit_order)
    bits = [Bit(netlist, netlist.add_input(wire)) for wire in names]
    arguments = [bits] if as_list else bits
    try:
        signature.bind(*arguments)
    except TypeError as error:
        raise AesgenError(f"{name} cannot be called with {len(bits)} bits: {error}") from None
    results = function(*arguments)
    wires = [_wire_of(bit, netlist) for bit in (results if isinstance(results, Iterable) else [results])]
    return tidied(constants_folded(netlist.circuit_of(wires)))


def from_matrix(matrix: Iterable[Iterable[SupportsIndex]], name: str) -> GateGraph:
    try:
        rows = [[index(entry) for entry in row] for row in getattr(matrix, "tolist", lambda: matrix)()]
    except TypeError:
        raise AesgenError("a matrix is a list of rows, each a list of 0s and 1s") from None
    width = len(rows[0]) if rows else 0
    if not 0 < width <= MAX_MATRIX_SIDE >= len(rows):
        raise AesgenError(f"a matrix has 1 to {MAX_MATRIX_SIDE} rows and columns, not {len(rows)} by {width}")
    for number, row in enumerate(rows):
        if len(row) != width or not set(row) <= {0, 1}:
            raise AesgenError(
                f"row {number} of the matrix must be {width} entries of 0 or 1, not {quoted(row)}"
            )
    netlist = Netlist(name, bit_order="lsb0")
    masks = [sum(entry << column for column, entry in enumerate(row)) for row in rows]
    wires = add_linear_map(netlist, masks, [netlist.add_input(f"x{bit}") for bit in range(width)])
    return tidied(netlist.circuit_of(wires))


def from_table(table: Iterable[SupportsIndex], outputs: int | None, name: str) -> GateGraph:
    try:
        values = [index(value) for value in table]
    except TypeError:
        raise AesgenError("a table is a list of whole numbers") from None
    width = len(values).bit_length() - 1
    if not 1 <= width <= MAX_TABLE_INPUTS or len(values) != 1 << width:
        raise AesgenError(f"a table has 2, 4, 8... up to {1 << MAX_TABLE_INPUTS} entries, not {len(values)}")
    outputs = max(*values, 1).bit_length() if outputs is None else outputs
    if outputs < 1:
        raise AesgenError(f"a table needs at least one output, not {outputs}")
    for position, value in enumerate(values):
        if value < 0 or value.bit_length() > outputs:
            raise AesgenError(f"entry {position} of the table, {value}, does not fit {outputs} unsigned bits")
    return replace(circuit_of_tables(tuple(transpose(values, outputs)), width), name=one_line(name))


def _wire_of(bit: object, netlist: Netlist) -> str:
    if isinstance(bit, Bit) and bit.netlist is netlist:
        return bit.wire
    if isinstance(bit, int) and bit in (0, 1, ~0):
        return netlist.add_inner_gate("one" if bit else "zero", ())
    raise AesgenError(f"{quoted(bit)} is not a bit of this circuit, 0 or 1")
