"""Plays the program that uses a library: it lays out buffers and calls the C functions."""

from collections.abc import Callable, Iterator

from aesgen.verify.symbolic.binary import Binary
from aesgen.verify.symbolic.domain import Value
from aesgen.verify.symbolic.executor import RANDOM, Executor
from aesgen.verify.symbolic.memory import RAM, Crash

RNG = (RANDOM, 0)  # the arguments rng and rng_state


class Caller:
    """Functions and types are named without their prefix."""

    def __init__(self, binary: Binary, executor: Executor) -> None:
        self.binary, self.executor = binary, executor
        self.constants = binary.manifest.constants
        self.shares = self.constants["shares"]
        self.has_unmasked = False  # whether any call was allowed to
        self._free = RAM.start

    def has(self, function: str) -> bool:
        return function in self.binary.image.header.functions

    # Buffers.

    def allocate(self, size: int) -> int:
        address = self._free
        self._free += (size + 127) // 64 * 64
        return address

    def new(self, type_name: str) -> int:
        return self.allocate(self.binary.image.size_of(type_name))

    def duplicate(self, type_name: str, original: int) -> int:
        """A copy that no probe sees being made."""
        address, size = self.new(type_name), self.binary.image.size_of(type_name)
        self.executor.memory.copy(address, original, size)
        return address

    def public(self, content: bytes | int) -> int:
        """A buffer of these bytes, or of this many that the domain chooses."""
        size = content if isinstance(content, int) else len(content)
        address = self.allocate(size)
        for offset, length in self._words(size):
            if isinstance(content, int):
                value = self.executor.domain.public()
            else:
                value = int.from_bytes(content[offset : offset + length], "little")
            self.executor.memory.write(address + offset, length, value)
        return address

    def shared(self, secret: str, size: int, count: int = 1) -> int:
        """A buffer of `count` secrets of `size` bytes, each as its shares one after another."""
        return self._sharings(secret, size, count, self.shares)

    def bare(self, secret: str, size: int) -> int:
        """A secret that is not masked, for a scenario without probes."""
        return self._sharings(secret, size, count=1, shares=1)

    def read(self, address: int, size: int) -> list[Value]:
        return [self.executor.memory.read(address + offset, length) for offset, length in self._words(size)]

    def _sharings(self, secret: str, size: int, count: int, shares: int) -> int:
        address = self.allocate(count * shares * size)
        pieces = [
            (item * shares * size + at, length) for item in range(count) for at, length in self._words(size)
        ]
        for number, (offset, length) in enumerate(pieces):
            for index, share in enumerate(self.executor.domain.sharing(f"{secret}[{number}]", shares)):
                self.executor.memory.write(address + offset + index * size, length, share)
        return address

    def _words(self, size: int) -> Iterator[tuple[int, int]]:
        word = self.executor.memory.word_bytes
        return ((offset, min(word, size - offset)) for offset in range(0, size, word))

    # Calls.

    def call(self, function: str, *arguments: int, expect: int | None = 0) -> None:
        """It may unmask nothing. Idle code leaks nothing, so the result must be `expect`, if it has one."""
        name = f"{self.binary.manifest.options.prefix}_{function}"
        if name not in self.binary.image.symbols:
            raise Crash(f"the folder does not define {name}; generate it again")
        self.executor.observer.call(name)
        result = self.executor.call(self.binary.image.symbols[name].address, *arguments)
        if expect is not None and (type(result) is not int or (result - expect) % 2**32):
            found = (result + 2**31) % 2**32 - 2**31 if type(result) is int else "a secret"
            raise Crash(f"{name} returned {found} instead of {expect}; see what `aesgen check` says")

    def call_keying(self, function: str, *arguments: int) -> None:
        """For a function that sets a key up. No later call may give out a linear function of its results."""
        self.executor.domain.is_keying = True
        self.call(function, *arguments)
        self.executor.domain.is_keying = False

    def call_unmasking(self, function: str, *arguments: int) -> None:
        """For a function that gives out results: each word that its code marks becomes a fresh public one."""
        self._trusting_marks(self.executor.domain.public, function, arguments, 0)

    def call_verifying(self, function: str, *arguments: int, genuine: bool = True) -> None:
        """For a function that checks a tag. C branches on the verdict, so each marked word is a number."""
        expect = 0 if genuine else self.binary.image.header.macros["err_tag"]
        self._trusting_marks(lambda: int(genuine), function, arguments, expect)

    def _trusting_marks(
        self, unmasked: Callable[[], Value], function: str, arguments: tuple[int, ...], expect: int
    ) -> None:
        domain = self.executor.domain
        self.has_unmasked = True
        self.executor.unmasked = lambda value: value if domain.is_key_material(value) else unmasked()
        self.call(function, *arguments, expect=expect)
        self.executor.unmasked = None
