"""What a Verilog module's text says of its ports, and Yosys's netlist of it does not."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from aesgen.circuit.netlist import NO_LINE, Malformed, quoted

_DECLARATION = re.compile(r"\b(?:input|output)\b((?:(?!\b(?:input|output)\b)[^;])*+)")
_WORD = re.compile(r"\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]|[\w$]++|,")
_DOWN_TO_0 = re.compile(r":\s*+0\s*+\]$")
_DEFINITION = re.compile(r"\btypedef\s++(\w[^;{]*+);|`define\s++(\w++)([^\n]*+)")


class Shape(NamedTuple):
    """The dimensions before a name, and those after it."""

    packed: list[str]
    unpacked: list[str]


def in_header_order(ports: Collection[str], code: str) -> list[str]:
    words = re.findall(r"[\w$]+", code.partition(";")[0])
    places = {word: place for place, word in reversed(list(enumerate(words)))}
    if hidden := [port for port in ports if port not in places]:
        raise Malformed(NO_LINE, f"cannot tell where port {quoted(hidden[0])} stands: write it in the header")
    return sorted(ports, key=places.__getitem__)


def named_shapes(code: str) -> dict[str, Shape]:
    """The dimensions that each typedef and macro of the whole file stands for."""
    shapes: dict[str, Shape] = {}
    for typedef, macro, replacement in _DEFINITION.findall(code):
        words = _WORD.findall(typedef) if typedef else [*_WORD.findall(replacement), macro]
        at = max((at for at, word in enumerate(words) if not word.startswith("[")), default=0)
        shapes[words[at]] = _shape(words[:at], words[at + 1 :], shapes)
    return shapes


def has_port_of_unpacked_type(code: str, named: Mapping[str, Shape]) -> bool:
    """Yosys's own front end takes such a port for a memory, and drops it without a word."""
    words = (word for declaration in _DECLARATION.findall(code) for word in _WORD.findall(declaration))
    return any(named[word].unpacked for word in words if word in named)


def renumbered_arrays(ports: Collection[str], code: str, named: Mapping[str, Shape]) -> dict[str, str]:
    """A new name for each array that Yosys numbers otherwise: its bit 0 of `y[2]` is y[1]."""
    shapes = dict(reversed(list(_shapes(ports, code, named))))  # a function's inputs come later
    names = {}
    for port in ports:
        packed, unpacked = shapes.get(port, Shape([], []))
        if (unpacked or packed[1:]) and not all(map(_DOWN_TO_0.search, packed + unpacked)):
            names[port] = f"{port}_flat"
            while names[port] in ports:
                names[port] += "_"
    return names


def _shapes(ports: Collection[str], code: str, named: Mapping[str, Shape]) -> Iterator[tuple[str, Shape]]:
    for declaration in _DECLARATION.findall(code):
        kind: list[str] = []
        for _, item in groupby(_WORD.findall(declaration), ",".__eq__):
            words = list(item)
            if (at := next((at for at, word in enumerate(words) if word in ports), None)) is not None:
                kind = words[:at] or kind
                yield words[at], _shape(kind, words[at + 1 :], named)


def _shape(before: list[str], after: list[str], named: Mapping[str, Shape]) -> Shape:
    """Of a name between these words."""
    shape = Shape([], [])
    for dimensions, words in zip(shape, (before, after), strict=True):
        for word in words:
            packed, unpacked = named.get(word, Shape([word] if word.startswith("[") else [], []))
            dimensions += packed
            shape.unpacked.extend(unpacked)
    return shape
