"""Resources in which a probe sees one word give way to the next."""

from collections.abc import Collection, Iterable, Sequence

from aesgen.verify.isa.microcode import GE, C, Isa, N, Reg, Store, V
from aesgen.verify.symbolic.domain import OUTSIDE, Held, Observer, Resource, Value
from aesgen.verify.symbolic.memory import Change
from aesgen.verify.symbolic.model.watcher import Holder, Watcher, tell_together


class Registers(Watcher):
    def __init__(self, isa: Isa, resources: Collection[str], observer: Observer) -> None:
        self._holders = [Holder(Resource("register", name), observer) for name in isa.registers]

    def write(self, address: int, register: int, old: Value, new: Value) -> None:
        if address == OUTSIDE:
            self._holders[register].contents = [(new, OUTSIDE)]
        else:
            self._holders[register].put(address, new)

    def held(self) -> Iterable[Held]:
        return [held for holder in self._holders for held in holder.held()]


class MemoryWords(Watcher):
    def store(self, address: int, step: Store, value: Value, whole: Value, changes: list[Change]) -> None:
        for base, old, origin, new in changes:
            if old is not new and not (type(old) is int and type(new) is int):
                self.observer.transition(address, Resource("memory", hex(base)), old, origin, new)


class OperandLatches(Watcher):
    def __init__(self, isa: Isa, resources: Collection[str], observer: Observer) -> None:
        self._a, self._b = (Holder(Resource("operand-latch", name), observer) for name in "AB")

    def latch(self, address: int, first: Value | None, second: Value | None, loose: Sequence[Value]) -> None:
        if first is not None:
            self._a.put(address, first)
        if second is not None:
            self._b.put(address, second)
        for value in loose:
            self._a.put(address, value, clears=False)
            self._b.put(address, value, clears=False)

    def held(self) -> Iterable[Held]:
        return [*self._a.held(), *self._b.held()]


class ResultLatch(Watcher):
    def __init__(self, isa: Isa, resources: Collection[str], observer: Observer) -> None:
        self._latch = Holder(Resource("result-latch", ""), observer)

    def result(self, address: int, value: Value, clears: bool) -> None:
        self._latch.put(address, value, clears)

    def held(self) -> Iterable[Held]:
        return self._latch.held()


class Bus(Watcher):
    """A core may have one data bus, or one for each direction."""

    def __init__(self, isa: Isa, resources: Collection[str], observer: Observer) -> None:
        places = ("", "load to load", "store to store")
        self._both, self._loads, self._stores = (Holder(Resource("bus", at), observer) for at in places)
        self._last_path: Holder | None = None

    def load(self, address: int, value: Value, replaced: Value) -> None:
        self._cross(address, self._loads, value)

    def store(self, address: int, step: Store, value: Value, whole: Value, changes: list[Change]) -> None:
        self._cross(address, self._stores, value)

    def held(self) -> Iterable[Held]:
        return [*self._both.held(), *self._loads.held(), *self._stores.held()]

    def _cross(self, address: int, path: Holder, value: Value) -> None:
        if path is self._last_path:  # the same pair need not be told twice
            path.contents = [(value, address)]
        else:
            path.put(address, value)
        self._both.put(address, value)
        self._last_path = path


class WritePort(Watcher):
    """Every write to a register, a load's too, passes the same wires."""

    def __init__(self, isa: Isa, resources: Collection[str], observer: Observer) -> None:
        self._port = Holder(Resource("write-port", ""), observer)

    def write(self, address: int, register: int, old: Value, new: Value) -> None:
        if address != OUTSIDE:
            self._port.put(address, new)

    def held(self) -> Iterable[Held]:
        return self._port.held()


class Flags(Watcher):
    """Each flag is a register of its own. A probe on it sees all the words that it was computed from."""

    _NAMES = ((N, "N and Z"), (C, "C"), (V, "V"), (GE, "GE"))  # Z is only ever set with N

    def __init__(self, isa: Isa, resources: Collection[str], observer: Observer) -> None:
        self.observer = observer
        self._resources = {flag: Resource("flags", name) for flag, name in self._NAMES}
        self._contents: dict[Reg, tuple[tuple[Value, ...], int]] = dict.fromkeys(
            self._resources, ((), OUTSIDE)
        )

    def flag(self, address: int, flag: Reg, sources: tuple[Value, ...]) -> None:
        if flag in self._resources:
            old, origin = self._contents[flag]
            tell_together(self.observer, address, self._resources[flag], old, origin, sources)
            self._contents[flag] = sources, address

    def held(self) -> Iterable[Held]:
        for flag, (sources, origin) in self._contents.items():
            yield from (Held(self._resources[flag], value, origin) for value in sources)
