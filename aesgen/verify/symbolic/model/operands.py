"""Cortex-M: the ALU's units compute on both latches at once, and loads and stores pass through them too."""

from collections.abc import Collection, Iterable, Sequence
from itertools import product

from aesgen.verify.isa.microcode import Isa, Store
from aesgen.verify.symbolic.domain import OUTSIDE, Held, Observer, Resource, Value
from aesgen.verify.symbolic.memory import Change
from aesgen.verify.symbolic.model.watcher import Content, Watcher, joined, tell_together


class _Latches(Watcher):
    """What A and B may hold. A subclass says what meets them."""

    resource: Resource

    def __init__(self, isa: Isa, resources: Collection[str], observer: Observer) -> None:
        self.observer = observer
        self._a: list[Content] = [(0, OUTSIDE)]
        self._b: list[Content] = [(0, OUTSIDE)]

    def latch(self, address: int, first: Value | None, second: Value | None, loose: Sequence[Value]) -> None:
        if first is not None:
            self._a = [(first, address)]
        if second is not None:
            self._b = [(second, address)]
        for value in loose:
            self._a, self._b = joined(self._a, value, address), joined(self._b, value, address)

    def held(self) -> Iterable[Held]:
        return [Held(self.resource, *content) for content in (*self._a, *self._b)]

    def _meet(self, address: int, new: tuple[Value, ...]) -> None:
        for (a, a_origin), (b, b_origin) in product(self._a, self._b):
            origin = b_origin if type(a) is int else a_origin
            tell_together(self.observer, address, self.resource, (a, b), origin, new)


class JointOperands(_Latches):
    """The operands of two ALU instructions in a row are seen together, even across loads and stores."""

    resource = Resource("joint-operands", "")

    def latch(self, address: int, first: Value | None, second: Value | None, loose: Sequence[Value]) -> None:
        self._meet(address, _operands(first, second, loose))
        super().latch(address, first, second, loose)


class MemoryOperands(JointOperands):
    """The same where a load or a store takes the latches too: for what it overwrites, and for its data."""

    resource = Resource("memory-operands", "")

    def load(self, address: int, value: Value, replaced: Value) -> None:
        self.latch(address, replaced, value, ())

    def store(self, address: int, step: Store, value: Value, whole: Value, changes: list[Change]) -> None:
        for _, old, _, _ in changes:
            self.latch(address, old, whole, ())


class StoreOperand(_Latches):
    """A store's data meets the operands of the ALU instruction before it, and of the one after."""

    resource = Resource("store-operand", "")

    def __init__(self, isa: Isa, resources: Collection[str], observer: Observer) -> None:
        super().__init__(isa, resources, observer)
        self._stored: dict[bool, Content] = {}  # a multiple store uses latch A, and any other latch B

    def store(self, address: int, step: Store, value: Value, whole: Value, changes: list[Change]) -> None:
        self._meet(address, (whole,))
        if not step.is_multiple:  # its base takes latch A
            self._stored.clear()
        self._stored[step.is_multiple] = whole, address

    def latch(self, address: int, first: Value | None, second: Value | None, loose: Sequence[Value]) -> None:
        for stored, origin in self._stored.values():
            new = _operands(first, second, loose)
            tell_together(self.observer, address, self.resource, (stored,), origin, new)
        if first is not None and second is not None:
            self._stored.clear()
        super().latch(address, first, second, loose)

    def held(self) -> Iterable[Held]:
        return [*super().held(), *(Held(self.resource, *content) for content in self._stored.values())]


def _operands(first: Value | None, second: Value | None, loose: Sequence[Value]) -> tuple[Value, ...]:
    return tuple(value for value in (first, second, *loose) if value is not None)
