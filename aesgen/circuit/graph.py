"""The bare gate graph: named wires, and gates in an order in which they can be computed."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

from aesgen.circuit.gates import GATE_KINDS, ROWS, Gate
from aesgen.errors import AesgenError, unknown
from aesgen.misuse import Misuse

BIT_ORDERS = ("msb0", "lsb0")


def transpose(rows: Sequence[int], width: int) -> list[int]:
    """The `width` columns of a bit matrix: bit j of row i becomes bit i of column j."""
    return [sum((row >> bit & 1) << index for index, row in enumerate(rows)) for bit in range(width)]


def counting_words(width: int) -> list[int]:
    """Bitsliced inputs on which lane k holds the number k: the truth tables of `width` variables."""
    words: list[int] = []
    for lanes in (1 << bit for bit in range(width)):
        words = [word | word << lanes for word in words] + [(1 << lanes) - 1 << lanes]
    return words


@dataclass(frozen=True)
class GateGraph:
    """The fields of a `Circuit`, which describes them, and what follows from them alone."""

    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    gates: tuple[Gate, ...]
    bit_order: str | None = None
    credit: str = ""

    def __post_init__(self) -> None:
        if self.bit_order not in (None, *BIT_ORDERS):
            raise unknown("bit order", self.bit_order, BIT_ORDERS)

    @property
    def size(self) -> int:
        """The number of gates, not counting copies, constants and rotations."""
        return sum(GATE_KINDS[gate.op].cost for gate in self.gates)

    @property
    def products(self) -> int:
        """The number of non-linear gates."""
        return sum(GATE_KINDS[gate.op].products for gate in self.gates)

    @cached_property
    def rows(self) -> int:
        """How many bits a wire holds: a column of four if any gate rotates, otherwise one."""
        return ROWS if any(GATE_KINDS[gate.op].rotation for gate in self.gates) else 1

    def with_bit_order(self, bit_order: str) -> Self:
        """The same function of numbers, with its inputs and outputs listed in `bit_order`."""
        step = 1 if self._known_bit_order() == bit_order else -1
        return replace(self, inputs=self.inputs[::step], outputs=self.outputs[::step], bit_order=bit_order)

    @cached_property
    def flattened(self) -> Self:
        """The same function with one bit on each wire: every gate once for each row, and no rotation."""
        if self.rows == 1:
            return self
        rows = range(ROWS)[:: -1 if self.bit_order == "msb0" else 1]
        bits = {wire: [f"{wire}_{row}" for row in range(ROWS)] for wire in self.inputs}
        gates = []
        for gate in self.gates:
            if turn := GATE_KINDS[gate.op].rotation:
                column = bits[gate.inputs[0]]
                bits[gate.output] = column[turn:] + column[:turn]
                continue
            bits[gate.output] = [f"{gate.output}_{row}" for row in range(ROWS)]
            for row in rows:
                gates.append(Gate(bits[gate.output][row], gate.op, tuple(bits[w][row] for w in gate.inputs)))
        return replace(
            self,
            inputs=tuple(bits[wire][row] for row in rows for wire in self.inputs),
            outputs=tuple(bits[wire][row] for row in rows for wire in self.outputs),
            gates=tuple(gates),
        )

    def simulate(self, words: Sequence[int], lanes: int) -> list[int]:
        """Run `lanes` instances at once: one word for each input of `flattened`, and bit k for instance k."""
        return [word & ((1 << lanes) - 1) for word in self.apply(words)]

    def apply(self, words: Sequence[Any]) -> list[Any]:
        """The same on the words of a traced function: one for each input, and then one for each output."""
        flat = self.flattened
        wanted = f"{self.name} takes a list with a word for each of {len(flat.inputs)} inputs"
        if not isinstance(words, Sized):
            raise Misuse(f"{wanted}, not a {type(words).__name__.lower()}")
        if len(words) != len(flat.inputs):
            raise Misuse(f"{wanted}, not {len(words)}")
        if others := [each for each in words if not hasattr(each, "__invert__")]:
            raise Misuse(f"{wanted}: give a word or an int, not a {type(others[0]).__name__}")
        values = dict(zip(flat.inputs, words, strict=True))
        for gate in flat.gates:
            values[gate.output] = GATE_KINDS[gate.op].compute(*[values[wire] for wire in gate.inputs])
        return [values[wire] for wire in flat.outputs]

    def evaluate(self, value: int) -> int:
        """The output for the input `value`. With rotations both are whole columns, row 0 lowest."""
        return self.evaluate_all([value])[0]

    def evaluate_all(self, values: Sequence[int]) -> list[int]:
        """`evaluate` on each of `values`, in one pass over the gates."""
        circuit = self.flattened.with_bit_order("lsb0")
        width = len(circuit.inputs)
        wanted = f"{self.name} takes a whole number from 0 to 2^{width} - 1"
        if not all(isinstance(value, int) for value in values):
            raise Misuse(f"{wanted}. In a traced function, use apply(words), with a word for each input")
        if any(value < 0 or value.bit_length() > width for value in values):
            raise AesgenError(wanted)
        return transpose(circuit.simulate(transpose(values, width), len(values)), len(values))

    def _known_bit_order(self) -> str:
        if self.bit_order is None:
            raise AesgenError(
                f"{self.name} declares no bit order: give --bit-order msb0 or lsb0 (bit_order= in Python)"
            )
        return self.bit_order


Graph = TypeVar("Graph", bound=GateGraph)
"""For a function that gives back the class that it was given, so that a `Circuit` stays one."""
