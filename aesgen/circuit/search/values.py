"""Between a circuit and the form in which the walk sees it: rules over values, with few negations."""

from dataclasses import dataclass

from aesgen.circuit.equivalence import linear_forms
from aesgen.circuit.gates import GATE_KINDS, SUMS
from aesgen.circuit.graph import GateGraph, counting_words
from aesgen.circuit.netlist import Netlist, fresh_names
from aesgen.circuit.search.walk import SOURCE, Rule
from aesgen.circuit.tidy import tidied

NARROW = 10
"""With up to this many inputs, values can be truth tables."""


@dataclass(frozen=True)
class Values:
    circuit: GateGraph
    lanes: int
    """The length of the truth tables, or 0 if each input and product is just a bit of its own."""
    ones: int
    rules: dict[int, Rule]
    sources: list[tuple[int, bool]]
    outputs: list[tuple[int, bool]]
    """For each input and output, a value and whether the wire is its negation."""

    @staticmethod
    def of(circuit: GateGraph, keep_products: bool = False) -> "Values":
        """Negations pass through XORs for nothing, so one becomes a gate only where a product needs it."""
        width = len(circuit.inputs)
        narrow = width <= NARROW and circuit.rows == 1
        lanes = 1 << width if narrow and not keep_products else 0
        words = counting_words(width) if lanes else [2 << index for index in range(width)]
        ones = (1 << lanes) - 1 if lanes else 1
        negated = _best_negations(circuit) if narrow else 0
        sources = [(word, bool(negated >> index & 1)) for index, word in enumerate(words)]
        wires = dict(zip(circuit.inputs, sources, strict=True))
        rules = dict.fromkeys([*words, 0, ones], SOURCE)
        products: dict[Rule, int] = {}

        def xor(a: int, b: int) -> int:
            rules.setdefault(a ^ b, ("xor", (a, b)))
            return a ^ b

        def value_of(wire: str) -> int:
            value, is_negated = wires[wire]
            return xor(value, ones if is_negated else 0)

        for gate in circuit.gates:
            op = GATE_KINDS[gate.op].negation_of or gate.op
            value, flipped = 0, op != gate.op
            if op not in SUMS:
                operands = tuple(value_of(wire) for wire in gate.inputs)
                own_bit = products.setdefault((op, operands), 2 << width + len(products))
                value = GATE_KINDS[op].compute(*operands) & ones if lanes else own_bit
                rules.setdefault(value, (op, operands))
            else:
                for wire in gate.inputs:
                    value, flipped = xor(value, wires[wire][0]), flipped ^ wires[wire][1]
            wires[gate.output] = value, flipped
        outputs = [wires[wire] for wire in circuit.outputs]
        needed = {value for _, operands in rules.values() for value in operands}
        needed.update(value for value, _ in outputs)
        rules = {value: rule for value, rule in rules.items() if value in needed or value not in (0, ones)}
        return Values(circuit, lanes, ones, rules, sources, outputs)

    def circuit_from(self, rules: dict[int, Rule]) -> GateGraph:
        """The circuit with the same inputs and outputs whose gates are `rules`."""
        old = self.circuit
        netlist = Netlist(old.name, old.credit, old.bit_order)
        fresh = fresh_names("t", (*old.inputs, *old.outputs))
        names = {value: next(fresh) for value in (*rules, 0, self.ones)}
        for wire, (value, negated) in zip(old.inputs, self.sources, strict=True):
            netlist.add_input(wire)
            netlist.add_gate(names[value], "not" if negated else "copy", [wire])
        netlist.add_gate(names[0], "zero", ())
        netlist.add_gate(names[self.ones], "one", ())
        for value, (op, operands) in rules.items():
            if op == "xor" and self.ones in operands:
                netlist.add_gate(names[value], "not", [names[value ^ self.ones]])
            elif operands:
                netlist.add_gate(names[value], op, [names[operand] for operand in operands])
        for wire, (value, negated) in zip(old.outputs, self.outputs, strict=True):
            if wire not in netlist.driven_on:
                netlist.add_gate(wire, "not" if negated else "copy", [names[value]])
            netlist.add_output(wire)
        return tidied(netlist.circuit())


def _best_negations(circuit: GateGraph) -> int:
    """The inputs to negate so that the products need the fewest NOTs: 0x63 for the inverse S-box."""
    forms = linear_forms(circuit, {})
    operands = {forms[wire] for gate in circuit.gates if GATE_KINDS[gate.op].products for wire in gate.inputs}

    def nots(mask: int) -> tuple[int, int]:
        return sum((form & (mask << 1 | 1)).bit_count() & 1 for form in operands), mask.bit_count()

    return min(range(1 << len(circuit.inputs)), key=nots)
