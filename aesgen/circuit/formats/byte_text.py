"""The text of a circuit on bytes. It has the lines of our own format, with steps in place of gates."""

import re
from pathlib import Path

from aesgen.circuit.byte_graph import SHAPES, ByteGraph, Step, byte_graph
from aesgen.circuit.formats.native import name_and_credit
from aesgen.circuit.formats.text import cut_off, numbered_lines, start_of, unknown_gate
from aesgen.circuit.netlist import Malformed, quoted

MAX_STEPS = 1000

_FIRST_LINE = "aesgen-byte-circuit 1"
_START = re.compile(r"^ *+aesgen-byte-circuit\b", re.M)
_BYTE = re.compile(r"[0-9a-fA-F]{1,2}")


def recognises(text: str) -> bool:
    return bool(_START.search(text))


def read(text: str, where: str) -> ByteGraph:
    lines = numbered_lines(text, start_of(_START, text, f"line {_FIRST_LINE!r}"))
    number, line = next(lines)
    if line.partition("#")[0].split() != _FIRST_LINE.split():
        raise Malformed(number, f"this aesgen reads {_FIRST_LINE!r}, not {quoted(line)}")
    notes = {"name": "", "credit": ""}
    source = result = ""
    steps: dict[str, Step] = {}
    for number, line in lines:
        match line.partition("#")[0].replace("=", " = ").split():
            case []:
                pass
            case [output, "=", op, *operands]:
                steps[output] = _step(output, op, operands, {source, *steps}, number)
            case [keyword, *_] if keyword in notes:
                notes[keyword] += " " + line.strip().removeprefix(keyword).strip().removeprefix("\\")
            case ["inputs", wire] if not source:
                source = _new_wire(wire, set(), number)
            case ["outputs", wire] if not result:
                result = wire
            case ["inputs" | "outputs", *_]:
                raise Malformed(number, "a circuit on bytes has one input and one output")
            case ["end"]:
                break
            case _:
                raise Malformed(number, f"expected a step such as 't = xor a b', not {quoted(line.strip())}")
    else:
        raise cut_off(text, "'end'")
    if not source or result not in (source, *steps):
        raise Malformed(number, "the lines 'inputs' and 'outputs' must each name a wire of the circuit")
    for number, line in lines:
        if "=" in line.partition("#")[0]:
            raise Malformed(number, "a step after 'end'; a file holds one circuit")
    name = notes["name"].strip() or Path(where).name.partition(".")[0]
    return byte_graph(name, notes["credit"], source, result, list(steps.values()))


def _step(output: str, op: str, operands: list[str], known: set[str], line: int) -> Step:
    if op not in SHAPES:
        raise unknown_gate(op, SHAPES, line)
    if len(known) > MAX_STEPS:
        raise Malformed(line, f"past the limit of {MAX_STEPS:,} steps")
    wires, numbers = SHAPES[op]
    if len(operands) != wires + numbers or not all(map(_BYTE.fullmatch, operands[wires:])):
        raise Malformed(line, f"{op} takes {wires} wire(s), and then {numbers} byte(s) in hex, such as 1b")
    for wire in operands[:wires]:
        if wire not in known:
            raise Malformed(line, f"wire {quoted(wire)} is used before it is driven")
    values = tuple(int(word, 16) for word in operands[wires:])
    return Step(_new_wire(output, known, line), op, tuple(operands[:wires]), values)


def _new_wire(wire: str, known: set[str], line: int) -> str:
    if not (wire.isascii() and wire.isidentifier()):
        raise Malformed(line, f"the name {quoted(wire)} is no C identifier")
    if wire in known:
        raise Malformed(line, f"wire {quoted(wire)} is driven twice")
    return wire


def write(circuit: ByteGraph) -> str:
    lines = [_FIRST_LINE, *name_and_credit(circuit)]
    lines += [f"inputs {circuit.source}", f"outputs {circuit.result}", ""]
    for step in circuit.steps:
        lines.append(" ".join((step.output, "=", step.op, *step.inputs, *(f"{n:02x}" for n in step.numbers))))
    return "\n".join([*lines, "end", ""])
