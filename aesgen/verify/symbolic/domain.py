"""What plugs into the executor: a domain of values, and an observer of what a probe could see.

A public word (an address, a counter, a constant) is a plain `int`, and the executor computes with it
itself. Any other object belongs to the domain: a symbolic word for the prover, an array of traces for the
simulator.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from aesgen.verify.symbolic.timing import Unit

Value = Any  # an int, or an object of the domain


def exact_operations(bits: int) -> dict[str, Callable[[int, int], int]]:
    """Every operation that a domain may be asked for, defined on unsigned words of `bits` bits."""
    ones, sign = (1 << bits) - 1, 1 << (bits - 1)
    return {
        "xor": lambda a, b: a ^ b,
        "and": lambda a, b: a & b,
        "or": lambda a, b: a | b,
        "shl": lambda a, b: (a << min(b, bits)) & ones,
        "shr": lambda a, b: a >> b,
        "sar": lambda a, b: (((a ^ sign) - sign) >> b) & ones,
        "ror": lambda a, b: (a >> b % bits | a << -b % bits) & ones,
        "add": lambda a, b: (a + b) & ones,
        "sub": lambda a, b: (a - b) & ones,
        "mul": lambda a, b: (a * b) & ones,
        "mulhu": lambda a, b: (a * b) >> bits,
        "divu": lambda a, b: a // b if b else 0,
        "ltu": lambda a, b: int(a < b),
        "clz": lambda a, _: bits - a.bit_length(),
    }


class Domain(Protocol):
    """Values as wide as the machine's registers. Any method may return an `int`."""

    is_keying: bool  # a key is being set up

    def apply(self, operation: str, a: Value, b: Value) -> Value:
        """One of `exact_operations`. At least one operand is not an `int`."""

    def random(self) -> Value:
        """A fresh uniform word, as the random callback gives."""

    def sharing(self, secret: str, shares: int) -> Sequence[Value]:
        """A uniform sharing of one secret word, which has a name such as "key[0]"."""

    def public(self) -> Value:
        """A fresh word that may be anything, and that the attacker knows."""

    def fixed(self) -> Value:
        """As `public`, but it is the same in every trace."""

    def verdict(self, shares: int, genuine: bool, alone: bool) -> Callable[[Value], Value | None]:
        """Gives what takes the place of each marked word of a call, or None if it is no part of a verdict.

        Unless that comes `alone`, the call also marks results.
        """

    def is_key_material(self, value: Value) -> bool:
        """Whether no product of secrets went into it, but for those of a key's set-up."""


class Resource(NamedTuple):
    kind: str  # one of aesgen.target.RESOURCES
    place: str  # "r4", "0x7ffeff80", "A", "B", "load to load", ...; empty where there is only one

    def __str__(self) -> str:
        return f"{self.kind} {self.place}".strip()


class Held(NamedTuple):
    """A value that sits in a resource, and the address of the instruction that put it there."""

    resource: Resource
    value: Value
    origin: int


OUTSIDE = (
    1  # the origin of what the caller or the random callback wrote; no instruction lies at an odd address
)


class Observer:
    """Hears all that involves a domain value, and nothing that is wholly public. This one ignores it."""

    def value(self, address: int, value: Value) -> None:
        """The instruction at `address` computes, loads or stores `value`."""

    def transition(self, address: int, resource: Resource, old: Value, origin: int, new: Value) -> None:
        """It puts `new` where the instruction at `origin` left `old`. One of the two may be an `int`."""

    def together(
        self, address: int, resource: Resource, old: tuple[Value, ...], origin: int, new: tuple[Value, ...]
    ) -> None:
        """One probe sees all these words, as units compute on both operands. Some may be `int`s."""

    def timed(self, address: int, unit: Unit, operand: Value) -> None:
        """It gives `operand` to a unit whose time may depend on it."""

    def boundary(self, address: int, event: str, held: Sequence[Held]) -> None:
        """It leaves the library, for "random" or by "return", with `held` in registers, latches and bus."""

    def interruptible(self, address: int, held: Sequence[Held]) -> None:
        """An interrupt may follow it, and find `held`."""

    def wrong_mask(self, address: int, event: str) -> None:
        """It leaves interrupts other than the caller had them: for "random", by "return", or by a "write"."""

    def call(self, function: str) -> None:
        """A scenario is about to call this function of the library."""
