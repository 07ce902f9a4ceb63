"""Bitwise expressions, which C and Verilog write alike."""

import re
from collections.abc import Callable, Sequence

from aesgen.circuit.formats.tokens import MAX_NESTING, TOO_DEEP, Tokens
from aesgen.circuit.gates import OPPOSITE
from aesgen.circuit.netlist import Malformed, Netlist, Unreadable

FORMS = {
    "xor": "{0} ^ {1}",
    "xnor": "~({0} ^ {1})",
    "and": "{0} & {1}",
    "nand": "~({0} & {1})",
    "or": "{0} | {1}",
    "nor": "~({0} | {1})",
    "not": "~{0}",
    "copy": "{0}",
}
OPERATOR = re.compile(r"[\^&|?]")

Term = tuple[str, tuple[str, ...]]
"""One bit, as a gate not yet in the netlist: a NOT can still merge with it, and a statement name it."""

_BINARY = {  # sign -> precedence and gate
    "||": (1, "or"),
    "&&": (2, "and"),
    "|": (3, "or"),
    "^": (4, "xor"),
    "~^": (4, "xnor"),
    "^~": (4, "xnor"),
    "&": (5, "and"),
}
_ON_ONE_BIT = ("||", "&&", "!", "?")


class Unsized(list[Term]):
    """The lowest bit of a value that a Verilog constant without a size makes 32 bits wide."""


def take_plain_gate(tokens: Tokens, is_wire: Callable[[str], bool]) -> tuple[str, str, str, str] | None:
    """`t = a ^ b`, up to its semicolon. Large files hold little else, and this way is twice as quick."""
    match tokens.ahead(6):
        case [output, "=", a, "^" | "&" | "|" as sign, b, ";"] if (
            is_wire(output) and is_wire(a) and is_wire(b)
        ):
            tokens.go_to(tokens.position + 5)
            return output, _BINARY[sign][1], a, b
    return None


class Expressions:
    """Parses into lists of bits, lowest first.

    `operand` reads a name or a constant in the language's way. `opens_operand` says whether a bracket is its.
    """

    def __init__(
        self,
        tokens: Tokens,
        netlist: Netlist,
        operand: Callable[[], list[Term]],
        opens_operand: Callable[[], bool] = lambda: False,
    ) -> None:
        self._tokens, self._netlist = tokens, netlist
        self._operand, self._opens_operand = operand, opens_operand
        self._depth = 0
        self._has_complement = False  # in this statement; only that can set an Unsized value's other bits

    def parse(self) -> list[Term]:
        tokens = self._tokens
        self._has_complement &= self._depth > 0
        self._depth += 1
        if self._depth > MAX_NESTING + 1:
            raise Unreadable(tokens.line, TOO_DEEP)
        values, signs = [self.unary()], list[str]()
        while signs or tokens.next in _BINARY:
            if signs and _BINARY[signs[-1]][0] >= _BINARY.get(tokens.next, (0,))[0]:
                sign = signs.pop()
                values[-2:] = [
                    self.combine(_BINARY[sign][1], [self._checked(sign, each) for each in values[-2:]])
                ]
            else:
                self._has_complement |= "~" in tokens.next
                signs.append(tokens.take())
                values.append(self.unary())
        (value,) = values
        if tokens.accept("?"):
            select = ("copy", (self.wire(self._checked("?", value)[0]),))
            if_one = self.parse()
            tokens.expect(":")
            value = self.combine("mux", [[select] * len(if_one), self.parse(), if_one])
        self._depth -= 1
        return value

    def combine(self, op: str, operands: Sequence[list[Term]]) -> list[Term]:
        if len(widths := sorted({len(bits) for bits in operands})) > 1:
            raise Malformed(
                self._tokens.line, f"operands of {widths[0]} and {widths[-1]} bits: make them equal"
            )
        bits = [(op, tuple([self.wire(term) for term in terms])) for terms in zip(*operands, strict=True)]
        return Unsized(bits) if Unsized in map(type, operands) else bits

    def wire(self, term: Term) -> str:
        op, inputs = term
        return inputs[0] if op == "copy" else self._netlist.add_inner_gate(op, inputs, self._tokens.line)

    def unary(self) -> list[Term]:
        tokens, signs = self._tokens, []
        while tokens.next in ("~", "!"):
            signs.append(tokens.take())
        if tokens.next == "(" and not self._opens_operand():
            tokens.take()
            value = self.parse()
            tokens.expect(")")
        else:
            value = self._operand()
        self._has_complement |= "~" in signs
        if "!" in signs:
            value = self._checked("!", value)
        if len(signs) % 2:
            return type(value)(
                (OPPOSITE[t[0]], t[1]) if t[0] in OPPOSITE else ("not", (self.wire(t),)) for t in value
            )
        return value

    def _checked(self, sign: str, value: list[Term]) -> list[Term]:
        if sign not in _ON_ONE_BIT:
            return value
        if len(value) != 1:
            raise Malformed(self._tokens.line, f"{sign} takes one bit here, not {len(value)}")
        if isinstance(value, Unsized) and self._has_complement:
            raise Malformed(self._tokens.line, f"{sign} takes one bit here, but 0 and 1 have 32: write 1'b0")
        return list(value)
