"""Linear work on numbers of several limbs, for one share at a time."""

from dataclasses import dataclass

from aesgen.ciphers.aes.modes.blocks import BLOCK
from aesgen.ir.builder import Builder
from aesgen.ir.program import SOME_SHARE, Access, Share, Value

Number = list[Value]
"""Limbs, the least significant first."""


@dataclass(frozen=True)
class Numbers:
    b: Builder
    limb_bytes: int
    size: int = BLOCK  # of one in memory, in bytes

    def load(self, block: Value, share: Share = SOME_SHARE) -> Number:
        """One share of a block, or a public block, read as a big-endian number."""
        b = self.b
        return [
            b.xor(*(b.shift(b.load(block, byte, share), left) for byte, left in limb)) for limb in self._bytes
        ]

    def store(self, share: Value, number: Number) -> None:
        for limb, word in zip(self._bytes, number, strict=True):
            for byte, left in limb:
                self.b.store(share, byte, self.b.shift(word, -left))

    def add(self, *terms: Number) -> Number:
        return [self.b.xor(*limbs) for limbs in zip(*terms, strict=True)]

    def shift(self, number: Number, left: int) -> Number:
        """Left, or right by a negative amount. The length stays."""
        bits = 8 * self.limb_bytes

        def limb(to: int) -> Value:
            distances = ((word, left + bits * (at - to)) for at, word in enumerate(number))
            return self.b.xor(*(self.b.shift(word, by) for word, by in distances if abs(by) < bits))

        return [limb(to) for to in range(len(number))]

    @property
    def _bytes(self) -> list[list[tuple[Access, int]]]:
        """For each limb, where its bytes lie in the block, and how far up the limb they go."""
        return [
            [(Access(last - k, 1, aligned=False), 8 * k) for k in range(self.limb_bytes)]
            for last in range(self.size - 1, 0, -self.limb_bytes)
        ]
