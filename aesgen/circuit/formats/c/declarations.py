"""C's types and declarations, as far as they say which wires there are."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from aesgen.circuit.formats.tokens import Tokens
from aesgen.circuit.netlist import Malformed, check_count, quoted

_QUALIFIERS = ("const", "volatile", "restrict", "__restrict", "__restrict__", "static")
_BITS = {
    **dict.fromkeys(("bool", "_Bool"), 1),
    **dict.fromkeys(("char", "uchar", "u_char", "byte", "BYTE"), 8),
    **dict.fromkeys(("short", "ushort", "u_short"), 16),
    **dict.fromkeys(("int", "unsigned", "signed"), 32),
}
_PRODUCTS = {"*": operator.mul, "/": operator.floordiv, "%": operator.mod}
_SIZED = re.compile(r"(?:u?int|[us]|word|__m)(8|16|32|64|128|256|512)(?:_t|i)?", re.I)
_INTEGER = re.compile(r"(0x[0-9a-f]{1,128}|0b[01]{1,512}|0[0-7]{0,128}|[1-9][0-9]{0,128})([ul]{0,3})", re.I)


@dataclass(frozen=True)
class Type:
    bits: int | None = None
    """Of one word, where the name tells."""
    const: bool = False
    static: bool = False
    sizes: tuple[int | None, ...] = ()
    """One for each dimension of an array, and None for one that is not given, or for a pointer."""
    pointer: bool = False
    reference: bool = False
    members: Mapping[str, "Type"] = field(default_factory=dict)
    place: int = 0
    """Among the members of its struct."""
    overlapping: bool = False
    """A union, or a struct with a nameless one."""


def is_type_name(word: str, known: Mapping[str, Type]) -> bool:
    return word in known or word in (*_BITS, "long", "void", "const") or bool(_SIZED.fullmatch(word))


def type_named(words: list[str], known: Mapping[str, Type]) -> Type:
    named = next((known[word] for word in words if word in known), None)
    if named is None:
        widths = [_BITS[word] for word in words if word in _BITS]
        widths += [int(found[1]) for word in words if (found := _SIZED.fullmatch(word))]
        named = Type({0: min(widths, default=None), 2: 64}.get(words.count("long")))
    const = named.const or "const" in words or "constexpr" in words
    return replace(named, const=const, static="static" in words)


def starts_declaration(words: list[str]) -> bool:
    """Going by two tokens, as nothing here multiplies."""
    return len(words) > 1 and words[0].isidentifier() and (words[1].isidentifier() or words[1] in ("*", "&"))


def read_type(tokens: Tokens, known: Mapping[str, Type]) -> Type:
    words = []
    while starts_declaration(tokens.ahead(2)):
        words.append(tokens.take())
    return type_named(words, known)


def read_declarator(tokens: Tokens, base: Type) -> tuple[str, Type]:
    """Such as `*restrict y` or `x[4]`."""
    marks = []
    while tokens.next in ("*", "&", *_QUALIFIERS):
        marks.append(tokens.take())
    if not tokens.next.isidentifier():
        raise tokens.unexpected("a name")
    name, sizes = tokens.take(), list[int | None]()
    if not marks and tokens.next != "[":
        return name, base
    while tokens.accept("["):
        while tokens.next in _QUALIFIERS:
            tokens.take()
        sizes.append(_size(tokens))
        tokens.expect("]")
    sizes += [None] * marks.count("*")
    pointer = base.pointer or "*" in marks
    return name, replace(base, sizes=(*sizes, *base.sizes), pointer=pointer, reference="&" in marks)


def _size(tokens: Tokens) -> int | None:
    if tokens.next.isidentifier() and tokens.ahead(2)[1] == "]":  # from another file
        tokens.take()
    return None if tokens.next == "]" else read_index(tokens)


def integer(word: str) -> tuple[int, str] | None:
    """A constant's value and suffix."""
    if not (found := _INTEGER.fullmatch(word)):
        return None
    return int(found[1], 8 if found[1].isdigit() and found[1][0] == "0" else 0), found[2].lower()


def read_index(tokens: Tokens) -> int:
    if (index := _sum(tokens)) < 0:
        raise Malformed(tokens.line, f"the index {index} is below 0")
    return index


def _sum(tokens: Tokens) -> int:
    total, sign = 0, "+"
    while True:
        product = _factor(tokens)
        while tokens.next in _PRODUCTS:
            mark, factor = tokens.take(), _factor(tokens)
            if mark != "*" and (product < 0 or factor <= 0):
                raise Malformed(tokens.line, f"{product} {mark} {factor} is no index: write its value")
            check_count(abs(product := _PRODUCTS[mark](product, factor)), tokens.line)
        check_count(abs(total := total + product if sign == "+" else total - product), tokens.line)
        if tokens.next not in ("+", "-"):
            return total
        sign = tokens.take()


def _factor(tokens: Tokens) -> int:
    if tokens.accept("("):
        value = _sum(tokens)
        tokens.expect(")")
        return value
    line, word = tokens.line, tokens.take()
    if not (number := integer(word[1] if word in ("08", "09") else word)):  # padded, as no octal has them
        cause = f"an index or a size is made of numbers, not {quoted(word)}"
        raise Malformed(line, f"{cause}; for a look-up table, use Circuit.from_table")
    return number[0]
