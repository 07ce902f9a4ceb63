"""One run of the machine code, recorded as straight-line operations and the points that leak them.

No branch or address depends on the data, so every trace takes the same path. The executor therefore runs
once, and replay.py repeats the tape on arrays with one element per trace.
"""

from array import array
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from itertools import count, repeat
from random import Random

from aesgen.errors import CannotRun
from aesgen.verify.subjects import scenarios_for
from aesgen.verify.symbolic import Binary, Caller, Observer, Resource, Value

LARGE_POINTS = 12_000_000
_POINT_BYTES = 250
VALUE = Resource("value", "")
ZERO = 0  # the node of the constant 0


@dataclass(frozen=True, eq=False, slots=True)
class Recorded:
    node: int
    is_enciphered: bool = False  # it is made from a product, other than in a key's set-up


class _WindowPassed(Exception):
    pass


class _TooLong(Exception):
    pass


class Tape(Observer):
    """Both the domain and the observer of a machine.

    A node is an operation on two earlier nodes, or an input: "secret", "mask", "public" or "constant". A
    point is one moment in one resource. Its sample is the Hamming distance between two nodes, which make
    up a probe; many points have the same probe.
    """

    def __init__(self, bits: int, stop: int | None = None, most: int | None = None) -> None:
        """Recording ends once there are `stop` points, and is refused past `most`."""
        self._most = most
        self.bits, self._stop, self.is_keying = bits, stop, False
        self.nodes: list[tuple[str, int, int]] = [("constant", 0, 0)]
        self.probes: dict[tuple[int, int], int] = {}  # -> its number
        self.calls: list[tuple[int, str]] = []  # the first point of each, and the function
        self.names: dict[int, str] = {}  # of the inputs that a scenario chooses, or the random source gives
        self._scenario, self._randoms = "", count()
        self._constants, self._fixed = {0: ZERO}, Random(0)
        self._combine = lru_cache(64)(lambda name, words: reduce(partial(self.apply, name), words))
        # By point:
        self.probe, self.address, self.origin = array("I"), array("I"), array("I")
        self.resource: list[Resource] = []

    def __len__(self) -> int:
        return len(self.probe)

    @staticmethod
    def record(
        binary: Binary, resources: Collection[str], stop: int | None = None, large: bool = False
    ) -> "Tape":
        tape = Tape(binary.isa.bits, stop, None if large else LARGE_POINTS)
        scenarios = [scenario for scenario in scenarios_for(binary) if scenario.has_probes]
        with suppress(_WindowPassed):
            for begun, scenario in enumerate(scenarios, 1):
                tape._scenario, tape._randoms = scenario.name, count()
                try:
                    scenario.run(_NamingCaller(binary, tape, resources))
                except _TooLong:
                    size = len(tape) * len(scenarios) // begun * _POINT_BYTES
                    raise CannotRun(
                        f"a trace passes {len(tape):,} points in scenario {begun} of {len(scenarios)}, so "
                        f"the test would take about {size / 1e9:.1f} GB or more; give --large to go on, or "
                        "test its start with --window 0:1000000"
                    ) from None
        return tape

    def function(self, point: int) -> str:
        return next(name for start, name in reversed(self.calls) if start <= point)

    def apply(self, operation: str, a: Value, b: Value) -> Value:
        if operation == "and" and 0 in (a, b):
            return 0
        if operation in ("xor", "sub") and a is b:
            return 0
        if operation in ("xor", "or", "add") and 0 in (a, b):
            return a or b
        words = [value for value in (a, b) if isinstance(value, Recorded)]
        is_product = operation in ("and", "or") and len(words) == 2 and not self.is_keying
        is_enciphered = is_product or any(word.is_enciphered for word in words)
        return self._add(operation, self.node(a), self.node(b), is_enciphered)

    def is_key_material(self, value: Recorded) -> bool:
        return not value.is_enciphered

    def random(self) -> Recorded:
        return self.named(self._add("mask"), f"random[{next(self._randoms)}]")

    def public(self) -> Recorded:
        return self._add("public")

    def fixed(self) -> int:
        return self._fixed.getrandbits(self.bits)

    def verdict(self, shares: int, genuine: bool, alone: bool) -> Callable[[Recorded], int | None]:
        """A tape does not follow lanes, so it only counts the marks, and cannot tell results apart."""
        trusted = repeat(int(genuine), shares) if alone and shares > 1 else repeat(int(genuine))
        return lambda _: next(trusted, None)

    def secret(self) -> Recorded:
        return self._add("secret")

    def sharing(self, secret: str, shares: int) -> Sequence[Value]:
        first = self.named(self.secret(), secret)
        masks = [self.named(self.random(), f"{secret}, share {index}") for index in range(1, shares)]
        for mask in masks:
            first = self.apply("xor", first, mask)
        return [first, *masks]

    def named(self, word: Recorded, name: str) -> Recorded:
        self.names[self.node(word)] = f"{self._scenario}: {name}"
        return word

    def value(self, address: int, value: Value) -> None:
        self.transition(address, VALUE, 0, address, value)

    def transition(self, address: int, resource: Resource, old: Value, origin: int, new: Value) -> None:
        if len(self.probe) == self._stop:
            raise _WindowPassed
        if len(self.probe) == self._most:
            raise _TooLong
        a, b = self.node(old), self.node(new)
        self.probe.append(self.probes.setdefault((a, b) if a < b else (b, a), len(self.probes)))
        self.address.append(address)
        self.origin.append(origin)
        self.resource.append(resource)

    def together(
        self, address: int, resource: Resource, old: tuple[Value, ...], origin: int, new: tuple[Value, ...]
    ) -> None:
        """A point for each wire that goes from an old word to a new one, and for the output of two units."""
        wires = list(zip(reversed(old), reversed(new), strict=False))
        if max(len(old), len(new)) > 1:
            wires += [(self._unit(name, old), self._unit(name, new)) for name in ("and", "xor")]
        for before, after in wires:
            if before is not after and not (isinstance(before, int) and isinstance(after, int)):
                self.transition(address, resource, before, origin, after)

    def _unit(self, operation: str, operands: tuple[Value, ...]) -> Value:
        """Each instruction's operands come again as the old ones of the next, so the last few are kept."""
        words = tuple(value for value in operands if isinstance(value, Recorded))
        return self._combine(operation, words) if words else 0

    def call(self, function: str) -> None:
        self.calls.append((len(self), function))

    def _add(self, operation: str, a: int = ZERO, b: int = ZERO, is_enciphered: bool = False) -> Recorded:
        self.nodes.append((operation, a, b))
        return Recorded(len(self.nodes) - 1, is_enciphered)

    def node(self, value: Recorded | int) -> int:
        if isinstance(value, Recorded):
            return value.node
        if value not in self._constants:
            self._constants[value] = self._add("constant", value).node
        return self._constants[value]


class _NamingCaller(Caller):
    """Tells the words of messages, nonces and tags from the unknown ones that fill registers and RAM."""

    def __init__(self, binary: Binary, tape: Tape, resources: Collection[str]) -> None:
        super().__init__(binary, binary.executor(tape, tape, resources))
        self._tape, self._buffers = tape, count()

    def public(self, content: bytes | int, skew: int = 0) -> int:
        first = len(self._tape.nodes)
        address = super().public(content, skew)
        if isinstance(content, int):
            added = range(first, len(self._tape.nodes))
            words = [node for node in added if self._tape.nodes[node][0] == "public"]
            buffer = next(self._buffers)
            for index, node in enumerate(words):
                self._tape.named(Recorded(node), f"buffer {buffer}[{index}]")
        return address
