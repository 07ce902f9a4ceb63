"""An emulated stack, painted so that what a call wrote to it can be seen."""

import numpy as np
from numpy.typing import NDArray

_PAINT = 0xC5ACCE55


class Stack:
    def __init__(self, top: int, size: int) -> None:
        self.addresses = range(top - size, top)
        self.words = np.full(size // 4, _PAINT, dtype="<u4")

    def paint(self) -> None:
        self.words.fill(_PAINT)

    def read(self, start: int, stop: int) -> bytes:
        return self._below(stop)[self._index(start) :].tobytes()

    def lowest_written(self, pointer: int) -> int:
        """The lowest address below `pointer` that has lost its paint, or else `pointer`."""
        written = self._below(pointer) != _PAINT
        return self.addresses[4 * int(written.argmax())] if written.any() else pointer

    def cover(self, pointer: int) -> NDArray[np.uint32]:
        """Paint all below `pointer` for one function, and return what was there."""
        covered = self._below(pointer).copy()
        self._below(pointer).fill(_PAINT)
        return covered

    def uncover(self, covered: NDArray[np.uint32]) -> None:
        """Bring back what the function did not overwrite: the paint must hide no leftovers."""
        words = self.words[: len(covered)]
        np.copyto(words, covered, where=words == _PAINT)

    def _index(self, address: int) -> int:
        return max(0, address - self.addresses.start) // 4

    def _below(self, pointer: int) -> NDArray[np.uint32]:
        return self.words[: self._index(pointer)]
