"""Little-endian memory that holds whole words, public or not."""

from collections.abc import Callable, Iterator, Sequence

from aesgen.errors import CannotRun
from aesgen.verify.build.image import Segment
from aesgen.verify.symbolic.domain import OUTSIDE, Value

RAM = range(0x7000_0000, 0x7800_0000)  # buffers grow up from its start, and the stack down from its end

Change = tuple[int, Value, int, Value]  # a word's address, its old content, the origin of that, its new one


class Crash(CannotRun):
    """The code did what no run of a sound library does."""


def clear_of(segments: Sequence[Segment], wanted: range, taken: range = range(0)) -> range:
    """Those addresses, or as many elsewhere if the image has any. The place within 256 MiB is kept."""
    used = [taken, *(segment.addresses for segment in segments)]
    for step in range(16):
        start = (wanted.start + (step << 28)) % 2**32
        stop = start + len(wanted)
        if not any(part.start <= stop and start < part.stop for part in used):
            return range(start, stop)
    raise CannotRun("the image leaves no room for the caller's buffers and stack")


class Memory:
    def __init__(
        self, bits: int, segments: Sequence[Segment], operate: Callable[[str, Value, Value], Value]
    ) -> None:
        self.words: dict[int, tuple[Value, int]] = {}  # address -> content and origin, once touched
        self.ram = clear_of(segments, RAM)
        self.stack = self.ram[len(self.ram) // 2 :]
        self.gaps: set[int] = set()  # words between buffers, which no code may touch
        self.unwritten: Callable[[], Value] | None = None  # what RAM holds at first; or else zeros and data
        self.word_bytes = bits // 8  # of the words in which a caller lays out its buffers
        self._size, self._ones = bits // 8, (1 << bits) - 1
        self._segments, self._operate = segments, operate
        # C keeps a public byte next to secret ones, and then branches on it: address -> mask and bits.
        self._public: dict[int, tuple[int, int]] = {}

    def code(self, address: int, length: int) -> bytes:
        for segment in self._segments:
            if segment.executable and address in segment.addresses:
                start = address - segment.address
                return segment.data[start : start + length]
        raise Crash(f"there is no code at {address:#x}")

    def read(self, address: int, size: int) -> Value:
        """`size` bytes, at most a word's worth, with zeros above them."""
        if size == self._size and address % size == 0:
            return self._word(address)[0]
        operate, value = self._operate, 0
        for base, mask, offset in self._pieces(address, size):
            known, bits = self._public.get(base, (0, 0))
            word = bits if known & mask == mask else self._word(base)[0]
            value = operate("xor", value, self._shift(operate("and", word, mask), -offset))
        return value

    def write(self, address: int, size: int, value: Value, origin: int = OUTSIDE) -> list[Change]:
        if size == self._size and address % size == 0:
            self._public.pop(address, None)
            return [self._replace(address, value, origin)]
        operate, changes = self._operate, []
        for base, mask, offset in self._pieces(address, size):
            old, part = self._word(base)[0], operate("and", self._shift(value, offset), mask)
            new = operate("xor", operate("and", old, self._ones ^ mask), part)
            known, bits = (self._ones, old) if type(old) is int else self._public.get(base, (0, 0))
            known, bits = (
                (known | mask, bits & ~mask | part) if type(part) is int else (known & ~mask, bits & ~mask)
            )
            self._public[base] = known, bits
            changes.append(self._replace(base, bits if known == self._ones else new, origin))
        return changes

    def copy(self, to: int, source: int, size: int) -> None:
        """Between aligned buffers, from outside the code."""
        for offset in range(0, size, self._size):
            self.write(to + offset, self._size, self._word(source + offset)[0])

    def forget_stack(self) -> None:
        """Its numbers, such as the zeros of a wipe, are as if never written. Any share stays."""
        stack = self.stack
        for base in [base for base, (word, _) in self.words.items() if base in stack and type(word) is int]:
            del self.words[base]
        self._public = {base: known for base, known in self._public.items() if base not in stack}

    def _is_writable(self, base: int) -> bool:
        return base in self.ram or any(part.writable and base in part.addresses for part in self._segments)

    def _replace(self, base: int, new: Value, origin: int) -> Change:
        if not self._is_writable(base):
            raise Crash(f"{base:#x} is not writable")
        old, old_origin = self._word(base)
        self.words[base] = new, origin
        return base, old, old_origin, new

    def _word(self, base: int) -> tuple[Value, int]:
        if base not in self.words:
            if base in self.gaps:
                raise Crash(f"{base:#x} lies outside every buffer")
            if self.unwritten and self._is_writable(base):
                self.words[base] = self.unwritten(), OUTSIDE
            else:
                self.words[base] = 0 if base in self.ram else self._loaded(base), OUTSIDE
        return self.words[base]

    def _loaded(self, base: int) -> int:
        found = [
            segment.data[base + i - segment.address] << 8 * i
            for segment in self._segments
            for i in range(self._size)
            if base + i in segment.addresses
        ]
        if not found:
            raise Crash(f"there is no memory at {base:#x}")
        return sum(found)

    def _pieces(self, address: int, size: int) -> Iterator[tuple[int, int, int]]:
        """For each word touched: its address, the bits used, and how far left the data lies in it."""
        for base in range(address - address % self._size, address + size, self._size):
            offset = 8 * (address - base)
            yield base, self._shift((1 << 8 * size) - 1, offset), offset

    def _shift(self, value: Value, left: int) -> Value:
        return self._operate("shl" if left > 0 else "shr", value, abs(left)) if left else value
