"""The two random bits, each copied to every lane, and the gadgets that use them.

The order of every sum here is part of its security, and no later pass changes it.
"""

from dataclasses import dataclass

from aesgen.ir.builder import Builder
from aesgen.ir.ops import SHIFT_BITS, SHUFFLE_BYTES, repeat
from aesgen.ir.program import SECRET, Op, Value, ValueType
from aesgen.ir.stage import Stage
from aesgen.masking.two_bit.colouring import M0, M1


def random_word(b: Builder) -> Value:
    word = Value(ValueType.WORD, SECRET, "random")
    b.statements.append(Op((), (word,), b.current_stage, "random"))
    return word


def draw(b: Builder) -> tuple[Value, Value]:
    """m0 and m1, from the lowest bits of one random word. No op crosses 128 lanes, so each 128 has a pair."""
    with b.stage(Stage.MASKS):
        word, span = random_word(b), b.word_bits
        if span > SHIFT_BITS:
            word, span = b.op("shuffle", word, table=(0,) * SHUFFLE_BYTES), 8

        def spread(bit: int) -> Value:
            mask = b.and_(b.shift(word, -bit), b.const(repeat(1, span, b.word_bits)), f"m{bit}")
            for step in range(span.bit_length() - 1):
                mask = b.xor(mask, b.shift(mask, 1 << step))
            return mask

        return spread(0), spread(1)


@dataclass(frozen=True)
class Masks:
    b: Builder
    m0: Value
    m1: Value

    def of(self, colour: int) -> Value:
        return {M0: self.m0, M1: self.m1}.get(colour) or self.b.xor(self.m0, self.m1, label="m2")

    def add(self, word: Value, colour: int, lanes: int) -> Value:
        if not colour or not lanes:
            return word
        return self.b.xor(word, self.b.keep(self.of(colour), lanes), label=word.label)

    def select(self, word: Value, colour: int, wanted: Value) -> Value:
        """AND with a public word. The lanes that it clears get their mask back."""
        b = self.b
        return b.xor(b.and_(word, wanted), b.and_(self.of(colour), b.op("not", wanted)))

    def product(self, x: Value, y: Value, colours: tuple[int, ...], label: str) -> Value:
        """From a ^ p and b ^ q to ab ^ p, for masks p and q that differ.

        The halves are (a ^ p) b ^ q and p ~b ^ q, so q hides each. No product takes a word and its own mask.
        """
        b, (p, q) = self.b, map(self.of, colours)
        either = b.xor(self.m0, b.and_(self.m1, b.op("not", self.m0)), label="m0|m1")  # also p | q
        first = b.xor(b.and_(q, b.op("not", x), label), b.and_(x, y, label), label=label)
        second = b.xor(b.and_(y, p, label), either, label=label)
        return b.xor(first, second, label=label)
