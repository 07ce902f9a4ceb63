"""Bitsliced C is one circuit only if it treats every lane of its words alike."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from aesgen.circuit.formats.tokens import Tokens
from aesgen.circuit.netlist import Malformed, Netlist, quoted
from aesgen.errors import AesgenNote, AesgenWarning

WORD_LEVEL = "write it as a word-level function, with aesgen.trace"

_ASSUMED_BITS = 32  # a shorter run of ones may be a mask
_ACROSS_LANES = {
    **dict.fromkeys(("<<", ">>", "<<=", ">>="), "shift"),
    **dict.fromkeys(("+", "-", "/", "%", "+=", "-=", "*=", "/="), "arithmetic"),
}


class LaneTokens(Tokens):
    def unexpected(self, wanted: str) -> Malformed:
        if self.ahead(2) in (["+", "+"], ["-", "-"]):
            return Malformed(self.line, f"'{self.next * 2}' is not read: for a pointer, write p[0], p[1]...")
        if kind := _ACROSS_LANES.get(self.next):
            return Malformed(
                self.line, f"the {kind} {quoted(self.next)} moves bits between lanes: {WORD_LEVEL}"
            )
        return super().unexpected(wanted)


@dataclass
class Lanes:
    """What the code says of the width of its words. Each table has the first line for each width."""

    types: dict[int | None, int] = field(default_factory=dict)
    casts: dict[int | None, int] = field(default_factory=dict)
    runs_of_ones: dict[int, int] = field(default_factory=dict)
    values_on: dict[int, set[int]] = field(default_factory=dict)
    """The constants on each line."""
    truth_value_on: int = 0
    """The first line that takes a whole word as true or false."""
    complement_on: int = 0
    """The first line with a ~."""

    def add_type(self, bits: int | None, line: int) -> None:
        self.types.setdefault(bits, line)

    def add_truth_value(self, line: int) -> None:
        self.truth_value_on = self.truth_value_on or line

    def constant(self, value: int, word: str, line: int) -> str:
        """The gate that it stands for."""
        if value == 1:
            self.add_truth_value(line)
        elif value & (value + 1) or value.bit_length() % 8:
            raise Malformed(line, f"the constant {quoted(word)} is not the same in every lane: {WORD_LEVEL}")
        elif value:
            self.runs_of_ones.setdefault(value.bit_length(), line)
        self.values_on.setdefault(line, set()).add(value)
        return "one" if value else "zero"

    def check(self, input_widths: set[int | None], netlist: Netlist) -> list[AesgenWarning]:
        known = {bits for bits in input_widths if bits}
        for bits, line in self.casts.items():
            if bits and 1 < bits < max(known, default=0):  # which is a mask by another name
                cause = f"a type of {bits} bits drops lanes of the inputs, which have {max(known)}"
                raise Malformed(line, f"{cause}: give all words one type")
        is_unknown = not known and (None in self.types or not self.types)
        assumed = [_ASSUMED_BITS] if is_unknown and self.runs_of_ones and self._may_mask(netlist) else []
        width = max(known or [*filter(None, self.types), *assumed, *self.runs_of_ones], default=0)
        for bits, line in self.runs_of_ones.items():
            if bits < width:
                cause = f"a constant of {bits} ones is not the same in every lane of {width}"
                raise Malformed(line, f"{cause}: write ~0 for all ones, or {WORD_LEVEL}")
        remarks = list(self._remarks(max(known, default=0)))
        if is_unknown and width < _ASSUMED_BITS and width in self.runs_of_ones:
            cause = f"the file does not define its type of word, and line {self.runs_of_ones[width]}"
            remarks.append(AesgenWarning(f"{cause} has {width} ones, so words are read as {width} bits"))
        return remarks

    def _remarks(self, width: int) -> Iterator[AesgenWarning]:
        if 1 in self.types and self.complement_on:
            cause = f"the ~ on line {self.complement_on} is read as NOT"
            yield AesgenWarning(f"{cause}, but in C a bool that is given ~x is true for any x; write !x")
        if (line := self.truth_value_on or self.types.get(1)) and width > 1:
            cause = f"line {line} takes words as true or false"
            yield AesgenNote(f"{cause}, so each variable is read as one bit, and 1 as true")
        elif (bits := min(filter(None, self.types), default=width)) < width:
            cause = f"line {self.types[bits]} has a type of {bits} bits, and the inputs have {width}"
            yield AesgenWarning(f"{cause}, so the circuit is that of the lowest {bits} lanes")

    def _may_mask(self, netlist: Netlist) -> bool:
        """Whether a constant made from ones reaches an AND or an OR, where all ones would be pointless."""
        constants, from_ones = set[str](), set[str]()
        for gate in netlist.gates.values():
            if constants.issuperset(gate.inputs):
                constants.add(gate.output)
                # The parser makes a zero of ~0xff too.
                is_0 = gate.op == "zero" and self.values_on.get(netlist.driven_on[gate.output]) == {0}
                if not from_ones.isdisjoint(gate.inputs) or not (gate.inputs or is_0):
                    from_ones.add(gate.output)
            elif gate.op in ("and", "nand", "or", "nor") and not from_ones.isdisjoint(gate.inputs):
                return True
        return False
