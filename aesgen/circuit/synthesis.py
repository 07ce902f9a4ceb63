"""Gates for functions that are given as truth tables, with few products."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import permutations

from aesgen.circuit.gates import GATE_KINDS, Gate
from aesgen.circuit.graph import GateGraph, counting_words
from aesgen.circuit.linear import set_bits
from aesgen.circuit.netlist import Netlist
from aesgen.circuit.tidy import tidied

MAX_TABLE_INPUTS = 8


@lru_cache(maxsize=4096)
def circuit_of_tables(tables: tuple[int, ...], width: int) -> GateGraph:
    """Bit k of table j is output j on input k. One output of up to three inputs gets the fewest products."""
    inputs = tuple(f"x{bit}" for bit in range(width))
    if len(tables) == 1 and (gate := _single_gate(tables[0], inputs)):
        return GateGraph("table", inputs, (gate.output,), (gate,), "lsb0")
    netlist = Netlist("table", bit_order="lsb0")
    builder = _Builder(netlist, [netlist.add_input(wire) for wire in inputs])
    return tidied(netlist.circuit_of([builder.wire_for(table) for table in tables]))


def _single_gate(table: int, inputs: tuple[str, ...]) -> Gate | None:
    words = dict(zip(inputs, counting_words(len(inputs)), strict=True))
    ones = (1 << (1 << len(inputs))) - 1
    for op, kind in sorted(GATE_KINDS.items(), key=lambda item: item[1].arity):
        for operands in () if kind.rotation else permutations(inputs, kind.arity):
            if kind.compute(*map(words.__getitem__, operands)) & ones == table:
                return Gate("y0", op, operands)
    return None


class _Builder:
    """Splits a function into a product and a simpler rest, until it is a sum of wires that exist."""

    def __init__(self, netlist: Netlist, inputs: Sequence[str]) -> None:
        self._netlist = netlist
        self._variables = counting_words(len(inputs))
        self._ones = (1 << (1 << len(inputs))) - 1
        self._terms: list[str] = []
        # The span of the terms in echelon form: leading bit -> a table, and the mask of terms that give it.
        self._span = {self._ones.bit_length(): (self._ones, 1)}
        self._wires: dict[int, str] = {}
        for table, wire in zip(self._variables, inputs, strict=True):
            self._add_term(table, wire)

    def wire_for(self, table: int) -> str:
        if table not in self._wires:
            self._include(table)
            terms = self._reduced(table)[1]
            wire = self._netlist.add_chain("xor", [self._terms[at] for at in set_bits(terms >> 1)])
            self._wires[table] = self._netlist.add_inner_gate("not", [wire]) if terms & 1 else wire
        return self._wires[table]

    def _include(self, table: int) -> None:
        if self._reduced(table)[0]:
            a, b = self._factors(table)
            self._include(table ^ (a & b))
            operands = [self.wire_for(a), self.wire_for(b)] if self._reduced(a & b)[0] else []
            if self._reduced(a & b)[0]:  # making the operands may have brought their product along
                self._add_term(a & b, self._netlist.add_inner_gate("and", operands))

    def _factors(self, table: int) -> tuple[int, int]:
        """A product that, taken from the function, leaves one of fewer variables."""
        monomials = self._nonlinear_monomials(table)
        last = max(monomials)
        x = last.bit_length() - 1
        derivative = self._derivative(table, x)
        if all(monomial.bit_count() == 2 for monomial in monomials):
            # Dickson: xy + xA + yB = (x + B)(y + A) + AB, which is the best there is for a quadratic.
            return derivative, self._derivative(table, (last ^ 1 << x).bit_length() - 1)
        # Davio: the rest is the function at x = 0 or at x = 1, whichever is simpler.
        literals = (self._variables[x], self._variables[x] ^ self._ones)
        return derivative, min(
            literals, key=lambda at: len(self._nonlinear_monomials(table ^ (at & derivative)))
        )

    def _derivative(self, table: int, x: int) -> int:
        change = (table ^ table << (1 << x)) & self._variables[x]
        return change | change >> (1 << x)

    def _nonlinear_monomials(self, table: int) -> list[int]:
        """Of the algebraic normal form, each as a mask of its variables."""
        for x, variable in enumerate(self._variables):
            table ^= table << (1 << x) & variable
        return [monomial for monomial in set_bits(table) if monomial.bit_count() > 1]

    def _add_term(self, table: int, wire: str) -> None:
        self._terms.append(wire)
        rest, terms = self._reduced(table)
        self._span[rest.bit_length()] = rest, terms | 1 << len(self._terms)

    def _reduced(self, table: int) -> tuple[int, int]:
        """What is left of `table` outside the span, and the terms taken off; bit 0 is the constant."""
        terms = 0
        while row := self._span.get(table.bit_length()):
            table, terms = table ^ row[0], terms ^ row[1]
        return table, terms
