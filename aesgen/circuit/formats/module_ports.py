"""What a netlist of Yosys does not tell of a module's ports. Its front end slang does, in a syntax tree."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_DECLARATION = re.compile(r"\b(?:input|output)\b((?:(?!\b(?:input|output)\b)[^;()]|\([^;()]*+\))*+)")
_RANGE = re.compile(r"\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]")
_ARRAY = re.compile(r"@\s*+@|[\w$]\s*+@\s*+(?:,|$)")  # where @ stands for a range
_OWN_TYPE = re.compile(r"\b(?:typedef|struct|union|enum|type)\b")
_SCOPES = ("Root", "CompilationUnit", "Package", "Instance")
_BOUNDS = re.compile(r"\[(-?[0-9]++):(-?[0-9]++)\]")
_MEMBERS = re.compile(r"\{.*\}")
_ALIAS = re.compile(r"([0-9]++) ([^\[]*?)\$?(?:\[|$)")


class Numbering(NamedTuple):
    """Of a port's bits, as Yosys's JSON states it."""

    upto: bool = False
    offset: int = 0


def may_have_array_port(code: str) -> bool:
    return any(_ARRAY.search(declaration) for declaration in _declarations(code))


def may_hide_shapes(code: str) -> bool:
    """Behind a type of its own, or a macro."""
    return bool(_OWN_TYPE.search(code)) or any("`" in declaration for declaration in _declarations(code))


def _declarations(code: str) -> list[str]:
    return _DECLARATION.findall(_RANGE.sub("@", code))


def ports_in_tree(tree: Any, module: str) -> dict[str, Numbering | None]:
    """In the header's order. None if Yosys numbers an array otherwise: its bit 0 of `y[2]` is y[1]."""
    (top,) = (each for each in tree["members"] if (each["kind"], each["name"]) == ("Instance", module))
    members = top["body"]["members"]
    types = {str(each["addr"]): each["target"] for each in _aliases(tree)}
    types |= {f"{module}.{each['name']}": each["type"] for each in members if each["kind"] == "TypeParameter"}
    return {each["name"]: _numbering(each["type"], types) for each in members if each["kind"] == "Port"}


def _aliases(node: Any) -> Iterator[Any]:
    if node["kind"] == "TypeAlias":
        yield node
    for member in node.get("body", node).get("members", ()) if node["kind"] in _SCOPES else ():
        yield from _aliases(member)


def _numbering(kind: str, types: dict[str, str]) -> Numbering | None:
    """A type reads like `logic[1:0]$[0:3]`, or like `7316 pair[1:0]` with the address of a named one."""
    ranges, is_compound = [], False
    while True:
        is_compound |= "$[" in kind or "{" in kind
        ranges += [(int(left), int(right)) for left, right in _BOUNDS.findall(_MEMBERS.sub("", kind))]
        if not (alias := _ALIAS.match(kind)):
            break
        if not (kind := types.get(alias[1]) or types.get(alias[2], "")):
            return None
    if len(ranges) == 1 and not is_compound:
        ((left, right),) = ranges
        return Numbering(upto=left < right, offset=min(left, right))
    return Numbering() if all(left >= right == 0 for left, right in ranges) else None
