"""The file formats. Each is a module that recognises, reads and writes one."""

import re
from pathlib import Path
from typing import Protocol

from aesgen.circuit.formats import blif, bristol, clike, cmt, native, nist, verilog, yosys
from aesgen.circuit.graph import GateGraph
from aesgen.circuit.netlist import Malformed, Netlist
from aesgen.errors import unknown


class Format(Protocol):
    SUFFIX: str
    GATE: re.Pattern[str]
    """Matches about once for each gate, to count them without reading them."""

    def recognises(self, text: str) -> bool: ...

    def read(self, text: str) -> Netlist: ...

    def write(self, circuit: GateGraph) -> str: ...


FORMATS: dict[str, Format] = {  # those with the clearest signs first
    "aesgen": native,
    "nist": nist,
    "yosys": yosys,
    "blif": blif,
    "verilog": verilog,
    "bristol": bristol,
    "cmt": cmt,
    "c": clike,
}

_SAMPLE = 1 << 14  # characters; a file is searched to its end only if its head tells nothing


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise unknown("circuit format", name, FORMATS)
    return FORMATS[name]


def format_for(name: str | None, destination: Path | None) -> str:
    """The format to write: the one asked for, or else the one that the file's suffix suggests."""
    if name is not None:
        format_named(name)
        return name
    suffix = destination.suffix.lower() if destination else ""
    return next((name for name, format in FORMATS.items() if suffix == format.SUFFIX), "aesgen")


def detected_format(text: str) -> Format:
    if not text or text.isspace():
        raise Malformed(1, "the file is empty")
    for sample in (text[:_SAMPLE], text):
        for format in FORMATS.values():
            if format.recognises(sample):
                return format
    raise Malformed(1, f"this looks like no circuit format; name one with --format ({', '.join(FORMATS)})")
