"""Plays the program that uses a library: it lays out buffers and calls the C functions."""

from collections.abc import Callable, Iterable, Iterator

from aesgen.verify.symbolic.binary import Binary
from aesgen.verify.symbolic.domain import Value
from aesgen.verify.symbolic.executor import RANDOM, Callback, Executor
from aesgen.verify.symbolic.memory import Crash

RNG = (Callback(RANDOM), 0)  # the arguments rng and rng_state
# The good draws before each failure, and what the source then returns. The first draw finds a fresh frame,
# and the second one full of shares. The least `int` fails a test of the sign, or of the low bits alone.
_FAILURES = ((0, 1), (0, -(2**31)), (1, 1))


class Caller:
    """Functions and types are named without their prefix."""

    def __init__(self, binary: Binary, executor: Executor) -> None:
        self.binary, self.executor = binary, executor
        self.constants = binary.manifest.constants
        self.shares = self.constants["shares"]
        self.has_unmasked = False  # whether any call was allowed to
        self.disclosed: list[Value] = []  # what code has marked as public on the way of a key
        self.is_format_1 = binary.manifest.format == 1  # its claim is about the calls of release 0.1.0
        self._failures: tuple[tuple[int, int], ...] = ()
        self._free = executor.memory.ram.start
        self._contents: dict[int, list[tuple[int, int, Value]]] = {}  # buffer -> the writes that filled it

    def expect_the_worst(self) -> None:
        """Registers and RAM hold anything, and each call is made again after its random source fails."""
        self.executor.start_dirty()
        self._failures = _FAILURES

    def has(self, function: str) -> bool:
        return function in self.binary.image.header.functions

    # Buffers.

    def allocate(self, size: int, skew: int = 0) -> int:
        """`skew` bytes past an address that is aligned for any word."""
        address = self._free + skew
        self._free += (skew + size + 127) // 64 * 64
        word = self.executor.isa.word_bytes
        self.executor.memory.gaps.update(range(-(-(address + size) // word) * word, self._free, word))
        return address

    def new(self, type_name: str) -> int:
        return self.allocate(self.binary.image.size_of(type_name))

    def duplicate(self, type_name: str, original: int) -> int:
        """A copy that no probe sees being made."""
        address, size = self.new(type_name), self.binary.image.size_of(type_name)
        self.executor.memory.copy(address, original, size)
        return address

    def public(self, content: bytes | int, skew: int = 0) -> int:
        """A buffer of these bytes, or of this many that the domain chooses."""
        size = content if isinstance(content, int) else len(content)
        address = self.allocate(size, skew)
        for offset, length in self._words(size):
            if isinstance(content, int):
                value = self.executor.domain.public()
            else:
                value = int.from_bytes(content[offset : offset + length], "little")
            self._fill(address, offset, length, value)
        return address

    def fixed(self, size: int) -> int:
        """Public bytes from which a secret is derived. Every trace has the same, or it would seem random."""
        address = self.allocate(size)
        for offset, length in self._words(size):
            self._fill(address, offset, length, self.executor.domain.fixed())
        return address

    def shared(self, secret: str, size: int, count: int = 1, skew: int = 0, bytewise: bool = False) -> int:
        """A buffer of `count` secrets of `size` bytes, each as its shares one after another.

        The domain shares each word of them, or each byte.
        """
        pieces = [(at, 1) for at in range(size)] if bytewise else list(self._words(size))
        return self._sharings(secret, pieces, count, self.shares, skew)

    def bare(self, secret: str, size: int) -> int:
        """A secret that is not masked, for a scenario without probes."""
        return self._sharings(secret, list(self._words(size)), count=1, shares=1, skew=0)

    def read(self, address: int, size: int) -> list[Value]:
        return [self.executor.memory.read(address + offset, length) for offset, length in self._words(size)]

    def _sharings(
        self, secret: str, pieces: list[tuple[int, int]], count: int, shares: int, skew: int
    ) -> int:
        size = sum(length for _, length in pieces)
        address = self.allocate(count * shares * size, skew)
        places = [(item * shares * size + at, length) for item in range(count) for at, length in pieces]
        for number, (offset, length) in enumerate(places):
            for index, share in enumerate(self.executor.domain.sharing(f"{secret}[{number}]", shares)):
                self._fill(address, offset + index * size, length, share)
        return address

    def _fill(self, buffer: int, offset: int, length: int, value: Value) -> None:
        self._contents.setdefault(buffer, []).append((buffer + offset, length, value))
        self.executor.memory.write(buffer + offset, length, value)

    def _restore(self, buffers: Iterable[int]) -> None:
        """A failure zeroes the output, so a caller who works in place fills that buffer again."""
        memory = self.executor.memory
        for buffer in buffers:
            if buffer in self._contents and memory.read(buffer, 1) == 0:
                for write in self._contents[buffer]:
                    memory.write(*write)

    def _words(self, size: int) -> Iterator[tuple[int, int]]:
        word = self.executor.memory.word_bytes
        return ((offset, min(word, size - offset)) for offset in range(0, size, word))

    # Calls.

    def call(self, function: str, *arguments: int, expect: int | None = 0) -> None:
        """It may unmask nothing. Idle code leaks nothing, so the result must be `expect`, if it has one."""
        name = f"{self.binary.manifest.options.prefix}_{function}"
        if name not in self.binary.image.symbols:
            raise Crash(f"the folder does not define {name}; generate it again")
        for failure in (*self._failures, (None, 0)):
            self.executor.good_draws, self.executor.failure = failure
            self._attempt(name, arguments, expect)
            if not self.executor.has_failed:
                break
            self._restore(arguments)

    def _attempt(self, name: str, arguments: tuple[int, ...], expect: int | None) -> None:
        self.executor.observer.call(name)
        result = self.executor.call(self.binary.image.symbols[name].address, *arguments)
        if self.executor.has_failed:
            expect = self.binary.image.header.macros["err_rng"]
        if expect is not None and (type(result) is not int or (result - expect) % 2**32):
            found = (result + 2**31) % 2**32 - 2**31 if type(result) is int else "a secret"
            raise Crash(f"{name} returned {found} instead of {expect}; see what `aesgen check` says")

    def call_keying(self, function: str, *arguments: int) -> None:
        """For a function that sets a key up. No later call may give out a linear function of its results."""
        self.executor.domain.is_keying = True
        self.call(function, *arguments)
        self.executor.domain.is_keying = False

    def call_concealing(self, function: str, *arguments: int) -> None:
        """For a function that leaves a key in shares. To reach a mark at all is a fault there."""
        self.executor.unmasked = self._disclose
        self.call(function, *arguments)
        self.executor.unmasked = None

    def _disclose(self, value: Value) -> Value:
        self.disclosed.append(value)
        return value

    def call_unmasking(self, function: str, *arguments: int, expect: int | None = 0) -> None:
        """For a function that gives out results: each word that its code marks becomes a fresh public one."""
        self._trusting_marks(lambda _: self.executor.domain.public(), function, arguments, expect)

    def call_verifying(
        self, function: str, *arguments: int, genuine: bool = True, verdict_alone: bool = False
    ) -> None:
        """For a function that checks a tag. C branches on the verdict, so that one bit becomes a number.

        Any other marked word is a result. With `verdict_alone` there is none, unless nothing is masked.
        """
        expect = 0 if genuine else self.binary.image.header.macros["err_tag"]
        domain = self.executor.domain
        in_place_of = domain.verdict(self.shares, genuine, verdict_alone)

        def verdict(value: Value) -> Value:
            if (trusted := in_place_of(value)) is not None:
                return trusted
            return self._disclose(value) if verdict_alone and self.shares > 1 else domain.public()

        self._trusting_marks(verdict, function, arguments, expect)

    def _trusting_marks(
        self,
        unmasked: Callable[[Value], Value],
        function: str,
        arguments: tuple[int, ...],
        expect: int | None,
    ) -> None:
        domain = self.executor.domain
        self.has_unmasked = True
        self.executor.unmasked = lambda value: value if domain.is_key_material(value) else unmasked(value)
        self.call(function, *arguments, expect=expect)
        self.executor.unmasked = None
