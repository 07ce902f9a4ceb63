"""The .bench files of the ISCAS benchmarks, with the constants and look-up tables that ABC adds."""

import re

from aesgen.circuit.formats.text import numbered_lines, start_of, unknown_gate
from aesgen.circuit.netlist import LATCH, Malformed, Netlist, quoted
from aesgen.circuit.synthesis import MAX_TABLE_INPUTS, circuit_of_tables

SUFFIXES = (".bench",)
GATE = re.compile("=")

_WIRE = r"[^\s(),=#]++"
_SIGN = re.compile(rf"^ *+(?:INPUT|OUTPUT) *+\( *+{_WIRE} *+\) *+(?:#|$)", re.M | re.I)
_START = re.compile(rf"^ *+(?:(?:INPUT|OUTPUT) *+\(|{_WIRE} *+=)", re.M | re.I)
_GATE_SIGN = re.compile(rf"^ *+{_WIRE} *+= *+(?:gnd|vdd|\w++(?: ++0x\w++)? *+\()[^;#\n]*+(?!;)", re.M | re.I)
_EQUATION = re.compile(r"^[^#=\n]*+=", re.M)
_PORT = re.compile(rf"(INPUT|OUTPUT) *+\( *+({_WIRE}) *+\)", re.I)
_GATE = re.compile(rf"({_WIRE}) *+= *+(\w++)(?: ++0x([0-9a-f]{{1,64}}))? *+(?:\(([^()=]*+)\))?", re.I)
_OPS = {op.upper(): op for op in ("and", "nand", "or", "nor", "xor", "xnor", "not")}
_OPS |= {"BUF": "copy", "BUFF": "copy", "GND": "zero", "VDD": "one"}


def recognises(text: str) -> bool:
    """A line such as 'Input (a)' may also be a title or a comment above code in another format."""
    return bool(_SIGN.search(text) and (_GATE_SIGN.search(text) or not _EQUATION.search(text)))


def read(text: str, top: str | None) -> Netlist:
    netlist = Netlist()
    for number, line in numbered_lines(text, start_of(_START, text, "line such as 'INPUT(a)'")):
        code = line.partition("#")[0].strip()
        if port := _PORT.fullmatch(code):
            (netlist.add_input if port[1].upper() == "INPUT" else netlist.add_output)(port[2], number)
        elif gate := _GATE.fullmatch(code):
            _add_gate(netlist, gate, number)
        elif code:
            raise Malformed(number, f"expected a gate such as 't = AND(a, b)', not {quoted(code)}")
    return netlist


def _add_gate(netlist: Netlist, gate: re.Match[str], line: int) -> None:
    output, word, table = gate[1], gate[2].upper(), gate[3]
    operands = (gate[4] or "").replace(",", " ").split()
    if word == "LUT" and table:
        if len(operands) > MAX_TABLE_INPUTS or int(table, 16) >> (1 << len(operands)):
            raise Malformed(line, f"a LUT has up to {MAX_TABLE_INPUTS} inputs, and one bit for each value")
        netlist.add_node(output, circuit_of_tables((int(table, 16),), len(operands)), operands, line)
    elif word in _OPS and not table:
        netlist.add_gate(output, _OPS[word], netlist.narrowed(_OPS[word], operands, line), line)
    elif "DFF" in word:
        raise Malformed(line, LATCH)
    else:
        raise unknown_gate(gate[2], [*_OPS, "LUT"], line)
