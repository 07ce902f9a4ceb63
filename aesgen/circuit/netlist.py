"""Gates as a reader finds them, in any order and under any names, on their way to a checked GateGraph."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from aesgen.circuit.gates import GATE_KINDS, Gate
from aesgen.circuit.graph import GateGraph
from aesgen.errors import AesgenError, AesgenWarning

MAX_GATES = 1_000_000
NO_LINE = 0
"""In place of a line's number, for a fault whose place Yosys does not tell."""
LATCH = "a latch: only combinational circuits can be masked"

_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_]+")


class Malformed(AesgenError):
    """A fault in a circuit's text. Whoever knows the file's name adds it."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


class Unreadable(Malformed):
    """A fault that is none of syntax, so that a reader of more syntax would not help."""


def check_count(wires: int, line: int) -> None:
    if wires > MAX_GATES:
        raise Unreadable(line, f"past the limit of {MAX_GATES:,} gates or wires: split the circuit")


def _check_arity(op: str, operands: int, line: int) -> None:
    if operands != (arity := GATE_KINDS[op].arity):
        raise Malformed(line, f"{op} takes {arity} operand(s), not {operands}")


def quoted(text: object) -> str:
    """Text from a file, made short and printable for a message."""
    text = str(text)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def one_line(text: str) -> str:
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def identifiers(names: Iterable[str], reserved: Iterable[str] = ()) -> dict[str, str]:
    """New names for those of `names` that are reserved or no C identifier, distinct from all the others."""
    reserved = set(reserved)
    taken = dict.fromkeys(names, 0)
    unfit = [name for name in taken if not (name.isascii() and name.isidentifier()) or name in reserved]
    taken |= dict.fromkeys(reserved, 0)
    renamed = {}
    for name in unfit:
        stem = _NOT_IN_NAMES.sub("_", name).strip("_")
        new = stem = stem if stem[:1].isalpha() else "w" + stem
        while new in taken:
            taken[stem] += 1
            new = f"{stem}_{taken[stem]}"
        taken[new] = 0
        renamed[name] = new
    return renamed


def fresh_names(stem: str, taken: Iterable[str]) -> Iterator[str]:
    taken = set(taken)
    return (name for number in count() if (name := f"{stem}{number}") not in taken)


@dataclass
class Netlist:
    name: str = ""
    credit: str = ""
    bit_order: str | None = None
    inputs: list[str] = field(default_factory=list)
    outputs: list[tuple[str, int]] = field(default_factory=list)
    """Each with the line that declares it."""
    gates: dict[str, Gate] = field(default_factory=dict)
    driven_on: dict[str, int] = field(default_factory=dict)
    remarks: list[AesgenWarning] = field(default_factory=list)
    """What the user is told once the file has loaded."""
    ascending: list[str] = field(default_factory=list)
    """The ports that start with their most significant bit, which surprises unless the file says so."""

    def add_input(self, wire: str, line: int = 0) -> str:
        self._drive(wire, line)
        self.inputs.append(wire)
        return wire

    def add_output(self, wire: str, line: int = 0) -> None:
        check_count(len(self.outputs) + 1, line)
        self.outputs.append((wire, line))

    def add_gate(self, output: str, op: str, inputs: Iterable[str], line: int = 0) -> str:
        gate = Gate(output, op, tuple(inputs))
        _check_arity(op, len(gate.inputs), line)
        self._drive(output, line)
        self.gates[output] = gate
        return output

    def add_inner_gate(self, op: str, inputs: Iterable[str], line: int = 0) -> str:
        """A gate whose wire has no name in the file."""
        return self.add_gate(self._inner_name(), op, inputs, line)

    def add_chain(self, op: str, wires: Sequence[str], line: int = 0) -> str:
        """The XOR, AND or OR of any number of wires."""
        if not wires:
            return self.add_inner_gate("one" if op == "and" else "zero", (), line)
        result = wires[0]
        for wire in wires[1:]:
            result = self.add_inner_gate(op, (result, wire), line)
        return result

    def narrowed(self, op: str, wires: Sequence[str], line: int) -> tuple[str, ...]:
        """The operands for one gate, where AND, OR, XOR and their negations may be given more than two."""
        if GATE_KINDS[op].arity == 2 < len(wires):
            return self.add_chain(GATE_KINDS[op].negation_of or op, wires[:-1], line), wires[-1]
        _check_arity(op, len(wires), line)
        return tuple(wires)

    def add_circuit(self, circuit: GateGraph, wires: Sequence[str]) -> list[str]:
        """A copy of `circuit` that reads `wires`. Returns its outputs."""
        here = dict(zip(circuit.inputs, wires, strict=True))
        for gate in circuit.gates:
            here[gate.output] = self.add_inner_gate(gate.op, [here[wire] for wire in gate.inputs])
        return [here[wire] for wire in circuit.outputs]

    def add_node(self, output: str, node: GateGraph, wires: Sequence[str], line: int) -> None:
        """Drive `output` with a copy of `node`, a circuit whose one output comes from a gate."""
        here = dict(zip(node.inputs, wires, strict=True))
        for gate in node.gates:
            name = output if gate.output == node.outputs[0] else self._inner_name()
            here[gate.output] = self.add_gate(name, gate.op, [here[wire] for wire in gate.inputs], line)

    def _inner_name(self) -> str:
        """The space keeps it apart from the names in a file."""
        return f"n {len(self.gates)}"

    def _drive(self, wire: str, line: int) -> None:
        if wire in self.driven_on:
            raise Unreadable(
                line, f"wire {quoted(wire)} is driven twice, first on line {self.driven_on[wire]}"
            )
        check_count(len(self.driven_on) + 1, line)
        self.driven_on[wire] = line

    def circuit_of(self, results: Iterable[str]) -> GateGraph:
        """The circuit whose outputs, y0, y1 and so on, are `results`."""
        for wire, name in zip(results, fresh_names("y", self.driven_on), strict=False):
            self.add_output(self.add_gate(name, "copy", [wire]))
        return self.circuit()

    def circuit(self) -> GateGraph:
        gates = self._in_order()
        if not self.outputs:
            raise Malformed(max(self.driven_on.values(), default=1), "the circuit has no outputs")
        for wire, line in self.outputs:
            if wire not in self.driven_on:
                raise Malformed(line, f"output {quoted(wire)} is never driven; is the file cut off?")
        renamed = identifiers(self.driven_on)

        def named(wires: Iterable[str]) -> tuple[str, ...]:
            return tuple([renamed.get(wire, wire) for wire in wires])

        if renamed:
            gates = [
                Gate(renamed.get(gate.output, gate.output), gate.op, named(gate.inputs)) for gate in gates
            ]
        return GateGraph(
            one_line(self.name) or "circuit",
            named(self.inputs),
            named(wire for wire, _ in self.outputs),
            tuple(gates),
            self.bit_order,
            one_line(self.credit),
        )

    def _in_order(self) -> list[Gate]:
        """The gates in the file's order, except that each is preceded by whatever it needs."""
        gates = list(self.gates.values())
        if self._first_early_read(gates):  # most files are in order, and load without NetworkX
            from aesgen.circuit.dag import depth_first_order

            gates = self._without_floating(depth_first_order(self.gates))
        if early_read := self._first_early_read(gates):
            wire, line = early_read
            raise Malformed(line, f"a cycle: wire {quoted(wire)} depends on itself")
        return gates

    def _without_floating(self, gates: list[Gate]) -> list[Gate]:
        """Tools leave gates behind that read an undriven wire. They matter only if they reach an output."""
        floating: dict[str, tuple[str, int]] = {}  # wire -> the undriven one behind it, and who reads that
        for gate in gates:
            for wire in gate.inputs:
                if wire not in self.driven_on:
                    floating.setdefault(gate.output, (wire, self.driven_on[gate.output]))
                elif wire in floating:
                    floating.setdefault(gate.output, floating[wire])
        for output, _ in self.outputs:
            if output in floating:
                wire, line = floating[output]
                raise Malformed(line, f"wire {quoted(wire)} is used but never driven")
        return [gate for gate in gates if gate.output not in floating]

    def _first_early_read(self, gates: Iterable[Gate]) -> tuple[str, int] | None:
        """The first wire that is read before it is driven, and the line that reads it."""
        driven = set(self.inputs)
        for gate in gates:
            for wire in gate.inputs:
                if wire not in driven:
                    return wire, self.driven_on[gate.output]
            driven.add(gate.output)
        return None
