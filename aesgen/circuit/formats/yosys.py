"""The JSON netlists of Yosys, once flattened and mapped to its simple gates."""

import json
import random
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, TypeVar

from aesgen.circuit.formats.hierarchy import chosen_top, unused
from aesgen.circuit.formats.lowering import lowered, notes
from aesgen.circuit.formats.syntax_tree import Numbering, SyntaxTree
from aesgen.circuit.formats.text import line_at, start_of
from aesgen.circuit.gates import Gate
from aesgen.circuit.graph import GateGraph, counting_words
from aesgen.circuit.netlist import LATCH, NO_LINE, Malformed, Netlist, check_count, quoted
from aesgen.errors import AesgenWarning

T = TypeVar("T")

SUFFIX = ".json"
GATE = re.compile('"connections"')

_START = re.compile(r'^ *+\{\s*+"', re.M)
_CELLS = {  # type -> the gate, and the pin of each operand
    **{f"$_{op.upper()}_": (op, "AB") for op in ("xor", "xnor", "and", "nand", "or", "nor")},
    "$_MUX_": ("mux", "SAB"),
    "$_NOT_": ("not", "A"),
    "$_BUF_": ("copy", "A"),
}
_WITH_NOT = {  # type -> the same, where the pin in lower case is negated
    "$_ANDNOT_": ("and", "Ab"),
    "$_ORNOT_": ("or", "Ab"),
    "$_NMUX_": ("mux", "Sab"),
}
_NOT_LOGIC = re.compile(r"\$(?:scopeinfo|print|check|assert|assume|cover|specify[23]|specrule)")
_STATE = re.compile(r"\$.*(?:ff|latch|memwr|_sr_)|\$sr", re.I)
_SOURCE_LINE = re.compile(r"<[^:|]*:([0-9]{1,9})")  # of a text that Yosys was given inside its script
_FLATTEN = "run 'hierarchy -top NAME; proc; flatten; memory; techmap; opt_clean' in Yosys first"
_CONSTANTS = {"0": "constant 0", "1": "constant 1", "x": "constant x"}
_MOST_INPUTS_TRIED = 14


def recognises(text: str) -> bool:
    return bool(_START.search(text))


def read(text: str, top: str | None) -> Netlist:
    modules, first = _modules(text)
    name = _top(modules, top, first)
    cells = {each: _member(module, "cells", dict, first, {}) for each, module in modules.items()}
    earlier = sum(len(cells[each]) for each in islice(cells, list(cells).index(name)))
    lines = islice(_cell_lines(text), earlier, None)
    netlist, reads_x = _netlist(name, modules[name], first, lambda cell: next(lines, first))
    if reads_x is not None and (output := undefined_output(netlist, _CONSTANTS["x"])):
        raise Malformed(
            reads_x,
            f"output {quoted(output)} can be x; is a wire undriven? If not, run 'setundef -zero' in Yosys",
        )
    return netlist


def read_design(text: str, top: str | None, has_tree: bool) -> Netlist:
    """What Yosys made of a user's Verilog, to whose lines the errors then refer.

    With `has_tree`, slang's syntax tree comes before the netlist.
    """
    root, end = json.JSONDecoder().raw_decode(text, text.index("{")) if has_tree else (None, 0)
    modules, _ = _modules(text[end:])
    name = _top(modules, top, NO_LINE)
    module = modules[name]
    arrays = {}
    if root:
        tree = SyntaxTree(root, name)
        tree.check_tables()
        arrays = _restore_ports(module, tree.ports())

    def line_of(cell: Any) -> int:
        found = _SOURCE_LINE.search(cell["attributes"].get("src", ""))
        return int(found[1]) if found else NO_LINE

    for cell in module["cells"].values():
        if not cell["type"].startswith("$"):  # flattening has taken all that have gates
            raise Malformed(line_of(cell), f"{quoted(cell['type'])} is empty, or marked as a black box")
    netlist, reads_x = _netlist(name, module, NO_LINE, line_of)
    if not netlist.outputs:
        raise Malformed(line_of(module), f"{quoted(name)} has no outputs: name another module with --top")
    if reads_x is not None and (output := undefined_output(netlist, _CONSTANTS["x"])):
        netlist.remarks.append(read_as_zero(output))
    for port, flat in arrays.items():
        cause = f"the array {quoted(port)} is read as one number, {quoted(flat)}"
        netlist.remarks.append(AesgenWarning(f"{cause}, whose lowest bits are its last element as declared"))
    return netlist


def _restore_ports(module: Any, declared: dict[str, Numbering | None]) -> dict[str, str]:
    """Their order and their indices. Gives a new name for each array whose indices cannot be kept."""
    vectors, arrays = module["ports"], {}
    if odd := sorted(vectors.keys() ^ declared.keys()):
        raise Malformed(NO_LINE, f"cannot tell where port {quoted(odd[0])} stands: make it a plain port")
    for port, numbering in declared.items():
        vectors[port] |= (numbering or Numbering())._asdict()
        if numbering is None:
            arrays[port] = f"{port}_flat"
            while arrays[port] in vectors:
                arrays[port] += "_"
    module["ports"] = {arrays.get(port, port): vectors[port] for port in declared}
    return arrays


def _modules(text: str) -> tuple[dict[str, Any], int]:
    """And the line on which the JSON begins."""
    start = start_of(_START, text, "JSON object")
    first = line_at(text, start)
    try:
        document = json.JSONDecoder().raw_decode(text, text.index("{", start))[0]
    except json.JSONDecodeError as error:
        raise Malformed(error.lineno, f"not valid JSON ({error.msg}); is the file cut off?") from None
    except (RecursionError, ValueError):
        raise Malformed(first, "JSON nested past the limit, or with an endless number") from None
    return _member(document, "modules", dict, first), first


def _top(modules: dict[str, Any], top: str | None, line: int) -> str:
    attributes = {name: _member(module, "attributes", dict, line, {}) for name, module in modules.items()}
    if modules and all(name.startswith("$abstract") for name in modules):
        raise Malformed(line, f"the modules are still empty: {_FLATTEN}")
    uses = {
        name: [_member(cell, "type", str, line) for cell in _member(module, "cells", dict, line, {}).values()]
        for name, module in modules.items()
        if "blackbox" not in attributes[name] and not name.startswith("$abstract")
    }
    marked = [name for name in uses if "top" in attributes[name]]
    return chosen_top("module", uses, marked or unused(uses), top, line)


def _netlist(
    name: str, module: object, first: int, line_of: Callable[[object], int]
) -> tuple[Netlist, int | None]:
    """With x as 0, and the first line that reads an x, if any does."""
    netlist, nets = Netlist(name), _Nets()
    for constant, wire in _CONSTANTS.items():
        netlist.add_gate(wire, "one" if constant == "1" else "zero", (), first)
    outputs = []
    for port, vector in _member(module, "ports", dict, first).items():
        direction = _member(vector, "direction", str, first)
        if direction not in ("input", "output"):
            raise Malformed(first, f"a port is an input or an output, not {quoted(direction)}")
        bits = _named_bits(port, vector, first)
        if vector.get("upto") and len(bits) > 1:
            netlist.ascending.append(port)
        if direction == "output":
            outputs += bits
            continue
        for wire, bit in bits:
            if not nets.claim(bit, wire):
                nets.wire(bit, first)  # which may be no net at all
                raise Malformed(first, f"input {quoted(wire)} is driven twice")
            netlist.add_input(wire, first)
    aliases = [(wire, bit) for wire, bit in outputs if not nets.claim(bit, wire)]
    nets.taken.update(wire for wire, _ in aliases)
    for label, vector in _member(module, "netnames", dict, first, {}).items():
        for wire, bit in () if label.startswith("$") else _named_bits(label, vector, first):
            nets.claim(bit, wire)

    for cell in _member(module, "cells", dict, first, {}).values():
        line, kind = line_of(cell), _member(cell, "type", str, first)
        if is_gate(kind):
            add_cell(netlist, kind, nets.on_pins(cell, line), line)
        elif not _NOT_LOGIC.fullmatch(kind):
            raise Malformed(line, _refusal(kind))
    for wire, bit in aliases:
        netlist.add_gate(wire, "copy", [nets.wire(bit, first)], first)
    for wire, _ in outputs:
        netlist.add_output(wire, first)
    return netlist, nets.first_x


def _named_bits(name: str, vector: Any, line: int) -> list[tuple[str, object]]:
    """As in Verilog files, the wire with the lowest index comes first."""
    bits = _member(vector, "bits", list, line)[:: -1 if vector.get("upto") else 1]
    check_count(len(bits), line)
    name, offset = name.replace(" ", "_"), _member(vector, "offset", int, line, 0)
    if len(bits) == 1 and not offset:
        return [(name, bits[0])]
    return [(f"{name}[{index}]", bit) for index, bit in enumerate(bits, offset)]


class _Nets:
    """Gives each of Yosys's numbered nets the first name that claims it."""

    def __init__(self) -> None:
        self._names: dict[int, str] = {}
        self.taken: set[str] = set()
        self.first_x: int | None = None

    def claim(self, bit: object, name: str) -> bool:
        if type(bit) is not int or bit in self._names or name in self.taken:
            return False
        self._names[bit] = name
        self.taken.add(name)
        return True

    def wire(self, bit: object, line: int) -> str:
        if type(bit) is int:
            if bit not in self._names and not self.claim(bit, f"n{bit}"):
                self._names[bit] = f"net {bit}"
            return self._names[bit]
        if not isinstance(bit, str) or bit not in _CONSTANTS:
            cause = f'a bit is a net\'s number, "0", "1" or "x", not {quoted(bit)}'
            raise Malformed(line, _refusal("$tribuf") if bit == "z" else cause)
        if bit == "x":
            self.first_x = self.first_x or line
        return _CONSTANTS[bit]

    def on_pins(self, cell: object, line: int) -> dict[str, str]:
        connections, pins = _member(cell, "connections", dict, line), {}
        for pin in connections:
            if len(bits := _member(connections, pin, list, line)) != 1:
                raise Malformed(line, f"pin {quoted(pin)} takes one bit, not {len(bits)}")
            pins[pin] = self.wire(bits[0], line)
        return pins


def is_gate(kind: str) -> bool:
    return kind.upper() in _CELLS or kind.upper() in _WITH_NOT


def holds_state(kind: str) -> bool:
    return bool(_STATE.match(kind))


def _refusal(kind: str) -> str:
    if holds_state(kind):
        return f"{quoted(kind)} is {LATCH}"
    if kind in ("$tribuf", "$_TBUF_"):
        return "a wire can be z, which is no bit: drive it with 0 or 1 instead"
    if kind == "$pow":
        return "Yosys has no gates for ** on a variable: write it as a product"
    return f"unknown gate {quoted(kind)}: {_FLATTEN}"


def add_cell(netlist: Netlist, kind: str, wires: Mapping[str, str], line: int) -> None:
    """One of Yosys's simple gates, given the wire on each of its pins."""
    op, pins = _CELLS.get(kind.upper()) or _WITH_NOT[kind.upper()]
    if set(wires) != {*pins.upper(), "Y"}:
        raise Malformed(line, f"{kind} has the pins {', '.join(pins.upper())} and Y")
    operands = [
        wires[pin] if pin.isupper() else netlist.add_inner_gate("not", [wires[pin.upper()]], line)
        for pin in pins
    ]
    netlist.add_gate(wires["Y"], op, operands, line)


def undefined_output(netlist: Netlist, x: str) -> str | None:
    """An output that shows the constant `x`: tried on all inputs if they are few, and else on random ones.

    Yosys puts an x on the last branch of every full `case`, so that one is no fault merely by being there.
    """
    if len(netlist.inputs) <= _MOST_INPUTS_TRIED:
        lanes, words = 1 << len(netlist.inputs), counting_words(len(netlist.inputs))
    else:
        lanes, rng = 1024, random.Random(0)
        words = [rng.getrandbits(lanes) for _ in netlist.inputs]
    low, high = (
        replace(netlist, gates=netlist.gates | {x: Gate(x, op, ())}).circuit().simulate(words, lanes)
        for op in ("zero", "one")
    )
    return next((wire for (wire, _), a, b in zip(netlist.outputs, low, high, strict=True) if a != b), None)


def read_as_zero(output: str) -> AesgenWarning:
    return AesgenWarning(f"output {quoted(output)} depends on an x or an unset variable, which is read as 0")


def _member(table: object, key: str, kind: type[T], line: int, default: T | None = None) -> T:
    value = table.get(key, default) if isinstance(table, dict) else None
    if not isinstance(value, kind):
        raise Malformed(line, f"not a Yosys netlist: {key!r} is missing or of the wrong type")
    return value


def _cell_lines(text: str) -> Iterator[int]:
    """The JSON parser keeps no positions, but every cell has this one key."""
    line, position = 1, 0
    for found in GATE.finditer(text):
        line, position = line + text.count("\n", position, found.start()), found.start()
        yield line


def write(circuit: GateGraph) -> str:
    types = {op: (kind, pins) for kind, (op, pins) in _CELLS.items()}
    circuit = lowered(circuit, (*types, "zero", "one"))
    wires = (*circuit.inputs, *(gate.output for gate in circuit.gates))
    bit: dict[str, int | str] = {wire: net for net, wire in enumerate(wires, 2)}
    cells = {}
    for gate in circuit.gates:
        if not gate.inputs:
            bit[gate.output] = "1" if gate.op == "one" else "0"
            continue
        kind, pins = types[gate.op]
        cells[f"g_{gate.output}"] = {
            "type": kind,
            "port_directions": dict.fromkeys(pins, "input") | {"Y": "output"},
            "connections": {
                pin: [bit[w]] for pin, w in zip(pins + "Y", (*gate.inputs, gate.output), strict=True)
            },
        }
    upto = circuit.bit_order == "msb0"
    ports = {
        name: {
            "direction": direction,
            "upto": int(upto),
            "bits": [bit[w] for w in port[:: -1 if upto else 1]],
        }
        for name, direction, port in (("x", "input", circuit.inputs), ("y", "output", circuit.outputs))
        if port
    }
    creator = ";".join(["aesgen", *notes(circuit, "")])
    document = {"creator": creator, "modules": {circuit.name: {"ports": ports, "cells": cells}}}
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"  # Yosys cannot read \u escapes
