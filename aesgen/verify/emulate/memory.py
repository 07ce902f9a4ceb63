"""Buffers in a machine's memory, each between guard bytes."""

from dataclasses import dataclass
from weakref import WeakValueDictionary

from aesgen.errors import AesgenError

ALIGNMENT = 64  # enough for any vector
UNWRITTEN = b"\xcd"  # fills a new buffer, so that neither zeros nor an old result pass for output

_GUARD = bytes(range(0x80, 0x80 + ALIGNMENT))


class Fault(AesgenError):
    """The code under test crashed, ran on, broke the ABI or wrote where it must not."""

    exit_status = 1


@dataclass(frozen=True, eq=False)
class Buffer:
    """Its memory is freed with the Python object, so keep that for as long as C holds the address."""

    address: int
    _view: memoryview
    _whole: "Buffer | None" = None  # kept alive by its slices

    def __len__(self) -> int:
        return len(self._view)

    def __int__(self) -> int:
        return self.address

    def __getitem__(self, part: slice) -> "Buffer":
        start, stop, _ = part.indices(len(self))
        return Buffer(self.address + start, self._view[start:stop], self)

    def read(self) -> bytes:
        return bytes(self._view)

    def write(self, content: bytes) -> None:
        self._view[: len(content)] = content


class Arena:
    """Hands out the bytes of `memory`, which the machine sees at `base`."""

    def __init__(self, memory: memoryview, base: int) -> None:
        self.addresses = range(base, base + len(memory))
        self._memory = memory
        self._live: WeakValueDictionary[int, Buffer] = WeakValueDictionary()  # by position in `memory`

    def allocate(self, content: bytes, offset: int) -> Buffer:
        start = len(_GUARD) + offset
        for position, other in sorted(self._live.items()):
            if start + len(content) + 2 * len(_GUARD) <= position:
                break
            end = position + len(other) + 2 * len(_GUARD)
            start = end + -end % ALIGNMENT + offset
        stop = start + len(content)
        if stop + len(_GUARD) > len(self._memory):
            raise MemoryError(f"the machine has no room for {len(content)} more bytes")
        self._memory[start - len(_GUARD) : stop + len(_GUARD)] = _GUARD + content + _GUARD
        buffer = self._live[start] = Buffer(self.addresses[start], self._memory[start:stop])
        return buffer

    def check_guards(self) -> None:
        for start, buffer in list(self._live.items()):
            for side, guard in (("before", start - len(_GUARD)), ("past", start + len(buffer))):
                if self._memory[guard : guard + len(_GUARD)] != _GUARD:
                    self._memory[guard : guard + len(_GUARD)] = _GUARD  # so the next call is not blamed
                    raise Fault(f"it wrote {side} a buffer of {len(buffer)} bytes")
