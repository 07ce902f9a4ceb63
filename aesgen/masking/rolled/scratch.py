"""Where the secrets of one function lie in memory."""

from collections.abc import Collection, Iterable
from heapq import heappop, heappush

from aesgen.ir.program import Value, ValueType

Cell = tuple[Value, int]
"""A pointer, and the index of a secret word from there."""


class Scratch:
    """An array of secret words that grows on demand, and the home of each live secret, there or elsewhere."""

    def __init__(self) -> None:
        self.pointer = Value(ValueType.POINTER, None, "secrets")
        self.words = 0
        self.homes: dict[Value, Cell] = {}
        self._free: list[int] = []  # a heap

    def take_one(self) -> Cell:
        return self.take(1)[0]

    def take(self, words: int) -> list[Cell]:
        """Adjacent cells, the lowest that are free."""
        if words == 1 and self._free:
            return [(self.pointer, heappop(self._free))]
        for start in self._free:
            if words and {*range(start, start + words)} <= {*self._free}:
                cells = [(self.pointer, start + k) for k in range(words)]
                self.reserve(cells)
                return cells
        self.words += words
        return [(self.pointer, at) for at in range(self.words - words, self.words)]

    def reserve(self, cells: Iterable[Cell]) -> None:
        self._free = sorted(set(self._free) - {at for base, at in cells if base is self.pointer})

    def release(self, dead: Iterable[Value], keep: Collection[Cell]) -> None:
        """Free their homes, but for the cells in `keep`."""
        for value in dead:
            cell = self.homes.pop(value, None)
            if cell and cell[0] is self.pointer and cell not in keep:
                heappush(self._free, cell[1])
