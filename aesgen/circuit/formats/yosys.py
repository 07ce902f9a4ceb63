"""The JSON netlists of Yosys, once flattened and mapped to its simple gates."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeVar

from aesgen.circuit.formats.lowering import lowered, notes
from aesgen.circuit.formats.text import line_at, start_of
from aesgen.circuit.graph import GateGraph
from aesgen.circuit.netlist import Malformed, Netlist, quoted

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
_STATE = re.compile("ff|latch|mem|_sr_|\\$sr", re.I)
_FLATTEN = "run 'proc; flatten; techmap; opt_clean' in Yosys first"


def recognises(text: str) -> bool:
    return bool(_START.search(text))


def read(text: str) -> Netlist:
    start = start_of(_START, text, "JSON object")
    try:
        document = json.JSONDecoder().raw_decode(text, text.index("{", start))[0]
    except json.JSONDecodeError as error:
        raise Malformed(error.lineno, f"not valid JSON ({error.msg}); is the file cut off?") from None
    except (RecursionError, ValueError):
        raise Malformed(
            line_at(text, start), "JSON nested past the limit, or with an endless number"
        ) from None
    first = line_at(text, start)
    modules = _member(document, "modules", dict, first)
    name = _top(modules, first)
    netlist = Netlist(name)
    for op, constant in (("zero", "0"), ("one", "1")):
        netlist.add_gate(f"constant {constant}", op, (), first)
    for port in _member(modules[name], "ports", dict, first).values():
        direction = _member(port, "direction", str, first)
        if direction not in ("input", "output"):
            raise Malformed(first, f"a port is an input or an output, not {quoted(direction)}")
        # As in Verilog files, the wire with the lowest index comes first.
        for bit in _member(port, "bits", list, first)[:: -1 if port.get("upto") else 1]:
            (netlist.add_input if direction == "input" else netlist.add_output)(_wire(bit, first), first)
    cells = {each: _member(module, "cells", dict, first, {}) for each, module in modules.items()}
    earlier = sum(len(cells[each]) for each in islice(cells, list(cells).index(name)))
    lines = islice(_cell_lines(text), earlier, None)
    for cell in cells[name].values():
        _add_cell(netlist, cell, next(lines, first))
    return netlist


def _top(modules: dict[str, Any], line: int) -> str:
    attributes = {name: _member(module, "attributes", dict, line, {}) for name, module in modules.items()}
    tops = [name for name in modules if "top" in attributes[name]]
    candidates = tops or [name for name in modules if "blackbox" not in attributes[name]]
    if len(candidates) != 1:
        raise Malformed(
            line, f"expected one module, not {len(candidates)}: choose with 'hierarchy -top' in Yosys"
        )
    return candidates[0]


def _add_cell(netlist: Netlist, cell: object, line: int) -> None:
    kind = _member(cell, "type", str, line)
    if kind == "$scopeinfo":  # a mere note that flattening leaves
        return
    if not (known := _CELLS.get(kind.upper()) or _WITH_NOT.get(kind.upper())):
        if kind.startswith("$") and _STATE.search(kind):
            raise Malformed(line, f"{quoted(kind)} is a latch: only combinational circuits can be masked")
        raise Malformed(line, f"unknown gate {quoted(kind)}: {_FLATTEN}")
    op, pins = known
    connections = _member(cell, "connections", dict, line)

    def wire_on(pin: str) -> str:
        bits = _member(connections, pin.upper(), list, line)
        if len(bits) != 1:
            raise Malformed(line, f"pin {pin.upper()} of {kind} takes one bit, not {len(bits)}")
        wire = _wire(bits[0], line)
        return wire if pin.isupper() else netlist.add_inner_gate("not", [wire], line)

    netlist.add_gate(wire_on("Y"), op, [wire_on(pin) for pin in pins], line)


def _wire(bit: object, line: int) -> str:
    if type(bit) is int:
        return f"n{bit}"
    if bit in ("0", "1"):
        return f"constant {bit}"
    raise Malformed(line, f'a bit is a net\'s number, "0" or "1", not {quoted(bit)}; is a wire undriven?')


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
