"""The value of what follows `#if`, once its macros are expanded."""

import operator
from collections.abc import Callable

from aesgen.circuit.formats.c.declarations import integer
from aesgen.circuit.formats.tokens import Tokens

_LARGEST = (1 << 63) - 1
_LEVELS: tuple[dict[str, Callable[[int, int], int]], ...] = (  # from the loosest
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    {"<<": lambda a, b: a << b if b < 64 else -1, ">>": lambda a, b: a >> b if b < 64 else -1},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": lambda a, b: a // b if b else -1, "%": lambda a, b: a % b if b else -1},
)


def value_of(tokens: Tokens, level: int = 0) -> int | None:
    """None if it depends on a name from elsewhere, or on a number for which C's signs and widths matter."""
    if level == len(_LEVELS):
        return _operand(tokens)
    value = value_of(tokens, level + 1)
    while tokens.next in _LEVELS[level]:
        sign = tokens.take()
        value = _applied(sign, _LEVELS[level][sign], value, value_of(tokens, level + 1))
    return value


def _applied(sign: str, function: Callable[[int, int], int], a: int | None, b: int | None) -> int | None:
    if a is not None and b is not None:
        return _in_range(int(function(a, b)))
    if sign == "||" and (a or b):
        return 1
    return 0 if sign == "&&" and 0 in (a, b) else None


def _operand(tokens: Tokens) -> int | None:
    if tokens.accept("!"):
        return None if (value := _operand(tokens)) is None else int(not value)
    if tokens.accept("("):
        value = value_of(tokens)
        tokens.expect(")")
        return value
    if number := integer(tokens.next):
        tokens.take()
        return _in_range(number[0])
    if not tokens.next.isidentifier():
        raise tokens.unexpected("a number or a name")
    tokens.take()
    return None


def _in_range(value: int) -> int | None:
    return value if 0 <= value <= _LARGEST else None
