"""RISC-V: an instruction reads the two registers that its raw bits name, and every unit computes on both."""

from collections import deque
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations, product

from aesgen.errors import AesgenError, CannotRun
from aesgen.verify.isa.microcode import Instruction, Isa, Jump, Load, Store
from aesgen.verify.symbolic.domain import OUTSIDE, Held, Observer, Resource, Value
from aesgen.verify.symbolic.model.shadows import BRANCH_SHADOW, JUMP_SHADOW, Shadows, is_branch, is_jump
from aesgen.verify.symbolic.model.watcher import Code, Content, Watcher, tell_together

_STALE_READS = {f"stale-reads-{depth}": depth for depth in range(1, 9)}
RESOURCES = ("read-ports", *_STALE_READS, "held-port", "bus-port", "load-shifter", BRANCH_SHADOW, JUMP_SHADOW)
_PORTS, _HELD, _BUS, _SHIFTER = (
    Resource(kind, "") for kind in ("read-ports", "held-port", "bus-port", "load-shifter")
)

Reads = tuple[Value, ...]
"""What ports A and B give, in one of the ways that an instruction may turn out."""


class ReadPorts(Watcher):
    def __init__(self, isa: Isa, resources: Collection[str], observer: Observer) -> None:
        if _PORTS.kind not in resources:
            raise AesgenError(f"the resources {', '.join(RESOURCES[-5:])} and stale reads need {_PORTS.kind}")
        self.observer, self._resources = observer, resources
        depth = max((_STALE_READS.get(resource, 0) for resource in resources), default=0)
        self._overwritten: deque[list[tuple[int, Value, int]]] = deque(maxlen=depth)  # by recent instructions
        self._writes: list[
            tuple[int, Value, int]
        ] = []  # by this one: the register, its old value, the address
        self._a: list[Value] = []  # what each port may give for this one
        self._b: list[Value] = []
        self._everything: Reads = ()  # what either may give, if a linker decides
        self._just_loaded: Value = 0
        self._loaded: Content = (0, OUTSIDE)
        self._previous: tuple[list[Reads], int] = ([()], OUTSIDE)
        self._before_loads: tuple[list[Value], int] = ([], OUTSIDE)  # B of the last that was no load
        self._follows_load = False
        self._on_bus: tuple[list[Value], int] = ([], OUTSIDE)  # B of the last load or store
        self._shadow = next(
            (Resource(kind, "") for kind in (JUMP_SHADOW, BRANCH_SHADOW) if kind in resources), None
        )
        self._shadows: Shadows | None = None
        self._registers: Sequence[Value] = ()
        self._cancelled: dict[bool, Reads] = {}  # if the last one was a jump: by whether it is taken
        self._after_branch: int | None = None  # where it goes if it is not

    def attach(self, code: Code) -> None:
        self._shadows = Shadows(code, self._resources)

    def start(self, instruction: Instruction, registers: Sequence[Value], is_relocated: bool) -> None:
        if instruction.ports is None:
            raise CannotRun(f"the resource {_PORTS.kind} is RISC-V's, and `{instruction.text}` is not")
        a, b = instruction.ports
        self._registers = registers
        self._a, self._b = self._choices(a, registers), self._choices(b, registers)
        self._everything = ()
        if is_relocated:
            values = (value for number in range(32) for value in self._choices(number, registers))
            self._everything = tuple(_distinct(values))
            self._b = list(self._everything)

    def write(self, address: int, register: int, old: Value, new: Value) -> None:
        if address != OUTSIDE:
            self._writes.append((register, old, address))

    def load(self, address: int, value: Value, replaced: Value) -> None:
        self._just_loaded = value

    def finish(self, instruction: Instruction) -> None:
        address, step = instruction.address, instruction.steps[0]
        is_load = isinstance(step, Load)
        assert instruction.ports
        if isinstance(step, Load) and step.target and step.target.index == instruction.ports[1]:
            self._b = _distinct([*self._b, self._just_loaded])
        ways: list[Reads] = [self._everything] if self._everything else list(product(self._a, self._b))
        self._meet_previous(address, ways)
        if self._cancelled:
            self._meet_cancelled(address, ways, self._just_loaded if is_load else 0)
        if _HELD.kind in self._resources:
            self._meet_held(address, ways, is_load)
        if _BUS.kind in self._resources:
            self._meet_bus(address, is_load or isinstance(step, Store))
        if is_load and _SHIFTER.kind in self._resources:
            self._loaded = self._just_loaded, address
        self._previous = ways, address
        self._overwritten.append(self._writes)
        self._writes = []
        if self._shadow and is_jump(instruction):
            self._cancel(instruction)

    def held(self) -> Iterable[Held]:
        ways, origin = self._previous
        yield from (Held(_PORTS, value, origin) for reads in ways for value in reads)
        yield from (Held(_PORTS, old, origin) for writes in self._overwritten for _, old, origin in writes)
        for resource, (values, origin) in ((_HELD, self._before_loads), (_BUS, self._on_bus)):
            yield from (Held(resource, value, origin) for value in values)
        yield Held(_SHIFTER, *self._loaded)

    def _choices(self, number: int, registers: Sequence[Value]) -> list[Value]:
        stale = [old for writes in self._overwritten for register, old, _ in writes if register == number]
        return _distinct([registers[number], *stale]) if stale else [registers[number]]

    def _meet_previous(self, address: int, ways: list[Reads]) -> None:
        (previous, origin), (loaded, _) = self._previous, self._loaded
        shifter = () if type(loaded) is int else (loaded,)
        for old, new in product(previous, ways):
            tell_together(self.observer, address, _PORTS, old, origin, (*new, *shifter))
        for old, new in combinations(ways, 2):  # a stalled instruction reads again
            tell_together(self.observer, address, _PORTS, old, address, (*new, *shifter))

    def _cancel(self, jump: Instruction) -> None:
        if self._shadows is None:
            raise CannotRun(f"this executor cannot look past a jump, so it can say nothing of {self._shadow}")
        self._after_branch = jump.address + jump.size if is_branch(jump) else None
        for is_taken in (True, False):
            numbers = sorted(self._shadows.registers(jump, is_taken))
            values = (value for number in numbers for value in self._choices(number, self._registers))
            self._cancelled[is_taken] = tuple(_distinct(values)) if numbers else ()
        if any(isinstance(step, Jump) and step.target == self._after_branch for step in jump.steps):
            self._cancelled[False] += self._cancelled[True]  # the next address does not tell the two apart

    def _meet_cancelled(self, address: int, ways: list[Reads], loaded: Value) -> None:
        """They forward their results to one another, so one probe sees all their reads."""
        reads, self._cancelled = self._cancelled[address != self._after_branch], {}
        if all(type(value) is int for value in reads):
            return
        assert self._shadow
        (previous, origin), (on_bus, _) = self._previous, self._on_bus
        reads = (*reads, self._loaded[0])
        for old in (*previous, *((value,) for value in on_bus)):
            tell_together(self.observer, address, self._shadow, old, origin, reads)
        for new in ways:
            tell_together(self.observer, address, self._shadow, reads, origin, (*new, loaded))

    def _meet_held(self, address: int, ways: list[Reads], is_load: bool) -> None:
        if not is_load:
            held, origin = self._before_loads
            for b, new in product(held if self._follows_load else (), ways):
                tell_together(self.observer, address, _HELD, (0, b), origin, new)
            self._before_loads = self._b, address
        self._follows_load = is_load

    def _meet_bus(self, address: int, is_access: bool) -> None:
        on_bus, origin = self._on_bus
        for old, new in product(on_bus, self._b):
            tell_together(self.observer, address, _BUS, (old,), origin, (new,))
        if is_access:
            self._on_bus = self._b, address


def _distinct(values: Iterable[Value]) -> list[Value]:
    """A number is a choice only if there is no other, as it shows a probe less than any."""
    return list({id(value): value for value in values if type(value) is not int}.values()) or [0]
