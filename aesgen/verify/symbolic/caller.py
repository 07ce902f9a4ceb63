"""Plays the program that uses a library: it lays out buffers and calls the C functions."""

from collections.abc import Callable, Iterator

from aesgen.verify.symbolic.binary import Binary
from aesgen.verify.symbolic.domain import Value
from aesgen.verify.symbolic.executor import RANDOM, Machine
from aesgen.verify.symbolic.memory import RAM, Fault

RNG = (RANDOM, 0)  # the arguments rng and rng_state


class Caller:
    def __init__(self, binary: Binary, machine: Machine) -> None:
        self.binary, self.machine = binary, machine
        self.constants = binary.manifest.constants
        self.shares = self.constants["shares"]
        self._word = machine.isa.bits // 8
        self._free = RAM.start

    def allocate(self, size: int) -> int:
        address = self._free
        self._free += (size + 127) // 64 * 64
        return address

    def public(self, content: bytes | int) -> int:
        """A buffer of these bytes, or of this many that the domain chooses."""
        size = content if isinstance(content, int) else len(content)
        address = self.allocate(size)
        for offset, length in self._words(size):
            if isinstance(content, int):
                value = self.machine.domain.public()
            else:
                value = int.from_bytes(content[offset : offset + length], "little")
            self.machine.memory.write(address + offset, length, value)
        return address

    def shared(self, secret: str, size: int, count: int = 1) -> int:
        """A buffer of `count` secrets of `size` bytes, each as its shares one after another."""
        address = self.allocate(count * self.shares * size)
        pieces = [
            (item * self.shares * size + at, length)
            for item in range(count)
            for at, length in self._words(size)
        ]
        for number, (offset, length) in enumerate(pieces):
            for index, share in enumerate(self.machine.domain.sharing(f"{secret}[{number}]", self.shares)):
                self.machine.memory.write(address + offset + index * size, length, share)
        return address

    def read(self, address: int, size: int) -> list[Value]:
        return [self.machine.memory.read(address + offset, length) for offset, length in self._words(size)]

    def has(self, function: str) -> bool:
        return function in self.binary.image.header.functions

    def call(self, function: str, *arguments: int, expect: int = 0) -> None:
        """`function` is named without its prefix. An error code is a fault: idle code leaks nothing."""
        name = f"{self.binary.manifest.options.prefix}_{function}"
        if name not in self.binary.image.symbols:
            raise Fault(f"the folder does not define {name}; generate it again")
        self.machine.observer.call(name)
        result = self.machine.call(self.binary.image.symbols[name].address, *arguments)
        if type(result) is not int or (result - expect) % 2**32:
            found = (result + 2**31) % 2**32 - 2**31 if type(result) is int else "a secret"
            raise Fault(f"{name} returned {found} instead of {expect}; see what `aesgen check` says")

    def allow_unmasking(self, reveal: Callable[[Value], Value] | None = None) -> None:
        """From now on, what an instruction marked `// unmask` computes is public.

        It is replaced by `reveal` of it, or else by a fresh public word. A verdict that the code goes on
        to branch on needs a `reveal` that gives an `int`. The marks are trusted, so only a scenario whose
        functions have public results may call this.
        """
        domain = self.machine.domain
        self.machine.unmasked.update(
            dict.fromkeys(self.binary.unmasking, reveal or (lambda _: domain.public()))
        )

    def _words(self, size: int) -> Iterator[tuple[int, int]]:
        return ((offset, min(self._word, size - offset)) for offset in range(0, size, self._word))
