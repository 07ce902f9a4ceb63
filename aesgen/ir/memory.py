"""How secrets lie in memory, and loops that visit them one share at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from aesgen.ir.builder import Builder
from aesgen.ir.program import SECRET, SOME_SHARE, Access, Share, Value


@dataclass(frozen=True)
class Sharings:
    """Arrays of secret words, in which share s of word w is at index w * shares + s."""

    shares: int
    word_bytes: int

    def size(self, words: int) -> int:
        return words * self.shares * self.word_bytes

    def access(self, word: int) -> Access:
        return Access(self.size(word), self.word_bytes, stride=self.word_bytes)

    def load(self, b: Builder, pointer: Value, words: int, first: int = 0) -> list[Value]:
        return [b.load(pointer, self.access(first + k), SECRET) for k in range(words)]

    def store(self, b: Builder, pointer: Value, words: Sequence[Value], first: int = 0) -> None:
        for k, word in enumerate(words):
            b.store(pointer, self.access(first + k), word)

    def each_share(
        self, b: Builder, arrays: Sequence[tuple[Value, int | Value]], body: Callable[..., None]
    ) -> None:
        """Run body(b, *pointers) once a share. Each array is a pointer and the distance between shares."""

        def step(b: Builder, pointers: list[Value]) -> list[Value]:
            body(b, *pointers)
            return [b.advance(pointer, by) for pointer, (_, by) in zip(pointers, arrays, strict=True)]

        b.loop(self.shares, [pointer for pointer, _ in arrays], step, over_shares=True)

    def load_share(self, b: Builder, pointer: Value, word: int, label: str = "") -> Value:
        """For use in `each_share`."""
        return b.load(pointer, Access(self.size(word), self.word_bytes), SOME_SHARE, label)

    def store_share(self, b: Builder, pointer: Value, word: int, share: Value) -> None:
        b.store(pointer, Access(self.size(word), self.word_bytes), share)

    def load_shares(
        self, b: Builder, pointer: Value, words: int, step: int = 1, share: Share = SOME_SHARE
    ) -> list[Value]:
        """One share of several words. With `share` None, public words that were stored in their place."""
        return [b.load(pointer, Access(self.size(k * step), self.word_bytes), share) for k in range(words)]

    def store_shares(self, b: Builder, pointer: Value, shares: Sequence[Value], step: int = 1) -> None:
        for k, share in enumerate(shares):
            self.store_share(b, pointer, k * step, share)
