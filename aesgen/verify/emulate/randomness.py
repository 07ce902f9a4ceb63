"""The random source behind the callback: seeded, counted, and able to misbehave."""

from random import Random


class RandomSource:
    """Not for real masks: every run repeats."""

    def __init__(self, seed: int = 0) -> None:
        self.calls = 0
        self.bytes_drawn = 0
        self.constant: int | None = None  # set it to get only this byte
        self._generator = Random(seed)
        self._failure: tuple[int, int] | None = None

    def fail_at(self, call: int, result: int = -1) -> None:
        """Make one call return `result`: the next if `call` is 1, and so on."""
        self._failure = (self.calls + call, result)

    def mend(self) -> None:
        """Cancel a failure that has not happened yet."""
        self._failure = None

    def draw(self, length: int) -> tuple[int, bytes]:
        """The callback's result, and what it writes."""
        self.calls += 1
        if self._failure and self._failure[0] == self.calls:
            return self._failure[1], b""
        self.bytes_drawn += length
        if self.constant is not None:
            return 0, bytes([self.constant]) * length
        return 0, self._generator.randbytes(length)
