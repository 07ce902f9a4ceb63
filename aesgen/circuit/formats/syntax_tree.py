"""What a netlist of Yosys does not tell of a design, and the syntax tree of its front end slang does."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from aesgen.circuit.netlist import NO_LINE, Unreadable

_BOUNDS = re.compile(r"\[(-?[0-9]++):(-?[0-9]++)\]")
_MEMBERS = re.compile(r"\{.*\}")
_ALIAS = re.compile(r"([0-9]++) ([^\[]*?)\$?(?:\[|$)")


class Numbering(NamedTuple):
    """Of a port's bits, as Yosys's JSON states it."""

    upto: bool = False
    offset: int = 0


class SyntaxTree:
    """A type reads like `logic[1:0]$[0:3]`, or like `7316 pair[1:0]` with the address of a named one."""

    def __init__(self, root: Any, module: str) -> None:
        (top,) = (each for each in root["members"] if (each["kind"], each["name"]) == ("Instance", module))
        self._members = top["body"]["members"]
        self._types: dict[str, str] = {}
        self._loaded: list[str] = []  # the types of what $readmem fills
        for node in _nodes(root):
            if node.get("kind") in ("TypeAlias", "EnumType"):
                self._types[str(node["addr"])] = node.get("target", "enum{}")
            elif node.get("subroutine") in ("$readmemh", "$readmemb"):
                self._loaded += [argument["type"] for argument in node["arguments"][1:2]]
        for member in self._members:
            if member["kind"] == "TypeParameter":
                self._types[f"{module}.{member['name']}"] = member["type"]

    def ports(self) -> dict[str, Numbering | None]:
        """In the header's order. None if Yosys numbers an array otherwise: its bit 0 of `y[2]` is y[1]."""
        return {
            each["name"]: self._numbering(each["type"]) for each in self._members if each["kind"] == "Port"
        }

    def check_tables(self) -> None:
        for kind in self._loaded:
            parts = self._spelt_out(kind)
            if not parts or sum(part.partition("$[")[2].count("]") for part in parts) != 1:
                cause = "Yosys misreads $readmem into a table of several dimensions"
                raise Unreadable(NO_LINE, f"{cause}: give it one, or load each row from a file of its own")

    def _numbering(self, kind: str) -> Numbering | None:
        if not (spelt := "".join(self._spelt_out(kind))):
            return None
        ranges = [(int(left), int(right)) for left, right in _BOUNDS.findall(spelt)]
        if len(ranges) == 1 and "$[" not in spelt and "{" not in spelt:
            ((left, right),) = ranges
            return Numbering(upto=left < right, offset=min(left, right))
        return Numbering() if all(left >= right == 0 for left, right in ranges) else None

    def _spelt_out(self, kind: str) -> list[str]:
        """The type and each that it names, without a struct's members. Empty if one is not in the tree."""
        parts = [_MEMBERS.sub("{}", kind)]
        while alias := _ALIAS.match(parts[-1]):
            if not (named := self._types.get(alias[1]) or self._types.get(alias[2])):
                return []
            parts.append(_MEMBERS.sub("{}", named))
        return parts


def _nodes(root: Any) -> Iterator[dict[str, Any]]:
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            yield node
            pending += node.values()
        elif isinstance(node, list):
            pending += node
