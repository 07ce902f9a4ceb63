"""The combinational part of the Berkeley Logic Interchange Format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache, reduce
from operator import and_

from aesgen.circuit.formats.lowering import lowered, notes
from aesgen.circuit.formats.text import cut_off, numbered_lines, start_of
from aesgen.circuit.gates import GATE_KINDS
from aesgen.circuit.graph import GateGraph, counting_words
from aesgen.circuit.netlist import Malformed, Netlist, quoted
from aesgen.circuit.synthesis import MAX_TABLE_INPUTS, circuit_of_tables

SUFFIX = ".blif"
GATE = re.compile(r"\.names", re.I)

_START = re.compile(r"^ *+\.(?:model|inputs|outputs)\b", re.M | re.I)
_ANNOTATIONS = (".attr", ".cname", ".param", ".area", ".delay", ".wire_load_slope", ".default_input_arrival")
_FLATTEN = "flatten it to .names first, with 'flatten; techmap; write_blif' in Yosys"
_REFUSALS = {
    **dict.fromkeys((".latch", ".mlatch", ".clock"), "a latch: only combinational circuits can be masked"),
    **dict.fromkeys((".subckt", ".gate", ".search"), f"a sub-circuit or library gate: {_FLATTEN}"),
}


@dataclass
class _Node:
    line: int
    output: str
    inputs: list[str]
    cubes: list[str] = field(default_factory=list)
    value: str = "1"
    """What the output is where a cube matches."""


def recognises(text: str) -> bool:
    return bool(_START.search(text))


def read(text: str) -> Netlist:
    netlist = Netlist()
    node = None
    for number, words in _statements(text):
        keyword = words[0].lower()
        if node and not keyword.startswith("."):
            _add_row(node, words, number)
            continue
        if node:
            _add_node(netlist, node)
            node = None
        match keyword, words[1:]:
            case ".names", [*inputs, output]:
                node = _Node(number, output, inputs)
            case ".conn", [source, output]:
                netlist.add_gate(output, "copy", [source], number)
            case ".model", name if not netlist.name:
                netlist.name = " ".join(name)
            case ".inputs", wires:
                for wire in wires:
                    netlist.add_input(wire, number)
            case ".outputs", wires:
                for wire in wires:
                    netlist.add_output(wire, number)
            case ".end", []:
                return netlist
            case _ if keyword not in _ANNOTATIONS:
                raise Malformed(number, _REFUSALS.get(keyword, f"cannot read {quoted(' '.join(words))} here"))
    raise cut_off(text, "'.end'")


def _statements(text: str) -> Iterator[tuple[int, list[str]]]:
    words: list[str] = []
    for number, line in numbered_lines(text, start_of(_START, text, "line .model or .inputs")):
        code = line.partition("#")[0].strip()
        words += code.removesuffix("\\").split()
        if code and words and not code.endswith("\\"):
            yield number, words
            words = []


def _add_row(node: _Node, words: list[str], line: int) -> None:
    cube, value = "".join(words[:-1]), words[-1]
    if len(cube) != len(node.inputs) or cube.strip("01-") or value not in ("0", "1"):
        expected = f"{len(node.inputs)} of 0, 1 and -, then 0 or 1"
        raise Malformed(line, f"expected a row of {expected}, not {quoted(' '.join(words))}")
    if node.cubes and value != node.value:
        raise Malformed(line, f"the rows of {quoted(node.output)} must all end in 0 or all in 1")
    node.cubes.append(cube)
    node.value = value


@lru_cache(maxsize=1024)
def _by_truth_table(width: int, cubes: tuple[str, ...], value: str) -> GateGraph | None:
    """Gates for a node, unless its cover has fewer products. An XOR's cover has some, but it needs none."""
    if width > MAX_TABLE_INPUTS:
        return None
    words, ones = counting_words(width), (1 << (1 << width)) - 1
    table = 0
    for cube in cubes:
        literals = (
            word if sign == "1" else ~word for word, sign in zip(words, cube, strict=True) if sign != "-"
        )
        table |= reduce(and_, literals, ones)
    gates = circuit_of_tables((table if value == "1" else table ^ ones,), width)
    cover_products = sum(width - cube.count("-") for cube in cubes) - 1
    return gates if gates.products <= max(0, cover_products) else None


def _add_node(netlist: Netlist, node: _Node) -> None:
    line = node.line
    if gates := _by_truth_table(len(node.inputs), tuple(node.cubes), node.value):
        netlist.add_node(node.output, gates, node.inputs, line)
        return

    @cache
    def literal(wire: str, sign: str) -> str:
        return wire if sign == "1" else netlist.add_inner_gate("not", [wire], line)

    terms = [
        netlist.add_chain(
            "and", [literal(w, c) for w, c in zip(node.inputs, each, strict=True) if c != "-"], line
        )
        for each in node.cubes
    ]
    netlist.add_gate(
        node.output, "copy" if node.value == "1" else "not", [netlist.add_chain("or", terms, line)], line
    )


def write(circuit: GateGraph) -> str:
    circuit = lowered(circuit, GATE_KINDS)
    lines = [*notes(circuit, "#"), f".model {circuit.name}"]
    lines += [" ".join((".inputs", *circuit.inputs)), " ".join((".outputs", *circuit.outputs))]
    for gate in circuit.gates:
        wires = list(dict.fromkeys(gate.inputs))
        words = dict(zip(wires, counting_words(len(wires)), strict=True))
        table = GATE_KINDS[gate.op].compute(*map(words.__getitem__, gate.inputs))
        lines.append(" ".join((".names", *wires, gate.output)))
        for row in range(1 << len(wires)):
            if table >> row & 1:
                lines.append(f"{''.join(str(row >> bit & 1) for bit in range(len(wires)))} 1".lstrip())
    return "\n".join([*lines, ".end", ""])
