"""What a Verilog module's text says of its ports, and Yosys's netlist of it does not."""

import re
from collections.abc import Collection, Iterator
from itertools import groupby

from aesgen.circuit.netlist import NO_LINE, Malformed, quoted

_DECLARATION = re.compile(r"\b(?:input|output)\b((?:(?!\b(?:input|output)\b)[^;])*+)")
_WORD = re.compile(r"\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]|[\w$]++|,")
_DOWN_TO_0 = re.compile(r":\s*+0\s*+\]$")


def in_header_order(ports: Collection[str], code: str) -> list[str]:
    words = re.findall(r"[\w$]+", code.partition(";")[0])
    places = {word: place for place, word in reversed(list(enumerate(words)))}
    if hidden := [port for port in ports if port not in places]:
        raise Malformed(NO_LINE, f"cannot tell where port {quoted(hidden[0])} stands: write it in the header")
    return sorted(ports, key=places.__getitem__)


def renumbered_arrays(ports: Collection[str], code: str) -> dict[str, str]:
    """A new name for each array that Yosys numbers otherwise: its bit 0 of `y[2]` is y[1]."""
    shapes = dict(reversed(list(_shapes(ports, code))))  # a function's inputs come later
    names = {}
    for port in ports:
        packed, unpacked = shapes.get(port, ([], []))
        if (unpacked or packed[1:]) and not all(map(_DOWN_TO_0.search, packed + unpacked)):
            names[port] = f"{port}_flat"
            while names[port] in ports:
                names[port] += "_"
    return names


def _shapes(ports: Collection[str], code: str) -> Iterator[tuple[str, tuple[list[str], list[str]]]]:
    """Each port with its dimensions: those before its name, and those after it."""
    for declaration in _DECLARATION.findall(code):
        packed: list[str] = []
        for _, item in groupby(_WORD.findall(declaration), ",".__eq__):
            words = list(item)
            if (at := next((at for at, word in enumerate(words) if word in ports), None)) is not None:
                packed = _dimensions(words[:at]) if at else packed
                yield words[at], (packed, _dimensions(words[at:]))


def _dimensions(words: list[str]) -> list[str]:
    return [word for word in words if word.startswith("[")]
