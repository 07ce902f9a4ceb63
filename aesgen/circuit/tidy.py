"""Clean-ups for circuits that a program has built."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from aesgen.circuit.gates import GATE_KINDS, OPPOSITE, Gate
from aesgen.circuit.graph import GateGraph, Graph
from aesgen.circuit.netlist import fresh_names


def tidied(circuit: GateGraph) -> GateGraph:
    """Without copies, unused gates, or NOTs that another gate can absorb. Inner wires are numbered anew."""
    tidy = _without_copies(_nots_absorbed(without_unused_gates(_without_copies(circuit))))
    return with_port_names(tidy, circuit.inputs, circuit.outputs)


def with_port_names(circuit: GateGraph, inputs: tuple[str, ...], outputs: tuple[str, ...]) -> GateGraph:
    """Inputs and outputs take these names, a wire that has several the first, and the rest t0, t1..."""
    names = dict(zip(circuit.inputs, inputs, strict=True))
    for wire, name in zip(circuit.outputs, outputs, strict=True):
        names.setdefault(wire, name)
    fresh = fresh_names("t", (*inputs, *outputs))
    names |= {gate.output: next(fresh) for gate in circuit.gates if gate.output not in names}
    return renamed(circuit, names)


def with_named_outputs(circuit: GateGraph, outputs: tuple[str, ...]) -> GateGraph:
    """After `with_port_names`: an output that is an input or another output gets its own name by a copy."""
    sources = {name: wire for name, wire in zip(outputs, circuit.outputs, strict=True) if name != wire}
    copies = [Gate(name, "copy", (wire,)) for name, wire in sources.items()]
    return replace(circuit, outputs=outputs, gates=(*circuit.gates, *copies))


def renamed(circuit: GateGraph, names: Mapping[str, str]) -> GateGraph:
    def named(wires: tuple[str, ...]) -> tuple[str, ...]:
        return tuple([names.get(wire, wire) for wire in wires])

    gates = [Gate(names.get(gate.output, gate.output), gate.op, named(gate.inputs)) for gate in circuit.gates]
    return replace(circuit, inputs=named(circuit.inputs), outputs=named(circuit.outputs), gates=tuple(gates))


def with_gates_of(circuit: Graph, other: GateGraph) -> Graph:
    """The ports and gates of `other`, with the class, name, credit and bit order of `circuit`."""
    return replace(circuit, inputs=other.inputs, outputs=other.outputs, gates=other.gates)


def without_unused_gates(circuit: GateGraph) -> GateGraph:
    # Not by NetworkX: this runs for each table of a BLIF file, which would then load a quarter slower.
    used = set(circuit.outputs)
    for gate in reversed(circuit.gates):
        if gate.output in used:
            used.update(gate.inputs)
    return replace(circuit, gates=tuple(gate for gate in circuit.gates if gate.output in used))


def constants_folded(circuit: GateGraph) -> GateGraph:
    """A gate that constants leave with one operand or none becomes a copy, a NOT or a constant."""
    known: dict[str, int] = {}
    gates = []
    for gate in circuit.gates:
        kind = GATE_KINDS[gate.op]
        if not kind.rotation and (not gate.inputs or not known.keys().isdisjoint(gate.inputs)):
            unknown = list(dict.fromkeys(wire for wire in gate.inputs if wire not in known))
            words = dict(zip(unknown, (0b1010, 0b1100), strict=False))
            table = kind.compute(*(known.get(wire, words.get(wire)) for wire in gate.inputs)) & 0b1111
            if table in (0, 0b1111):
                known[gate.output] = -1 if table else 0
                gate = Gate(gate.output, "one" if table else "zero", ())
            for wire, word in words.items():
                if table in (word, word ^ 0b1111):
                    gate = Gate(gate.output, "copy" if table == word else "not", (wire,))
        gates.append(gate)
    if not known:
        return circuit
    used = {*circuit.outputs, *(wire for gate in gates for wire in gate.inputs)}
    return replace(circuit, gates=tuple(gate for gate in gates if gate.inputs or gate.output in used))


def _without_copies(circuit: GateGraph) -> GateGraph:
    original: dict[str, str] = {}
    for gate in circuit.gates:
        if gate.op == "copy":
            original[gate.output] = original.get(gate.inputs[0], gate.inputs[0])
    gates = tuple(gate for gate in circuit.gates if gate.op != "copy")
    return renamed(replace(circuit, gates=gates), original)


def _nots_absorbed(circuit: GateGraph) -> GateGraph:
    """A gate may yield the opposite value if all that read it can make up for that: XORs and NOTs can."""
    ops = {gate.output: gate.op for gate in circuit.gates}
    readers = defaultdict(list)
    for gate in circuit.gates:
        for wire in gate.inputs:
            readers[wire].append(gate.output)
    outputs = set(circuit.outputs)
    for wire in ops:
        kinds = {ops[reader] for reader in readers[wire]}
        may_flip = ops[wire] in OPPOSITE and ops[wire] != "copy" and wire not in outputs
        if may_flip and "not" in {ops[wire], *kinds} and kinds <= {"not", "xor", "xnor"}:
            for flipped in (wire, *readers[wire]):
                ops[flipped] = OPPOSITE[ops[flipped]]
    return replace(circuit, gates=tuple(replace(gate, op=ops[gate.output]) for gate in circuit.gates))
