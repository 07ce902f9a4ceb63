"""Decides when each variable is in a register. Which register is left to the allocator.

When registers run out, the variable whose next use is farthest goes (Belady's rule). Loads are then
hoisted next to earlier loads wherever a register is to spare.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from aesgen.backends.assembly.machine import Instruction, Variable
from aesgen.backends.assembly.stretch import Stretch

SPARE_REGISTERS = 3  # of those at a call, how many are kept free of arguments, for the caller's own work
_NEVER = 1 << 30


@dataclass(eq=False)
class LiveRange:
    """A variable in one register, from its definition or reload to its last use there."""

    variable: Variable
    start: int
    end: int
    saved: bool = False  # it must go to memory, as it is needed again afterwards
    load: Instruction | None = None  # the instruction that makes it, if that is a load, which may be hoisted


@dataclass
class Plan:
    """Positions count instructions; the position after the last is the end of the stretch."""

    entering: list[LiveRange] = field(default_factory=list)  # in registers from the start
    # Those that are loaded or rematerialised just before each position.
    fetches: dict[int, list[LiveRange]] = field(default_factory=lambda: defaultdict(list))
    made: dict[Instruction, LiveRange] = field(default_factory=dict)


def plan_spills(code: list[Instruction], stretch: Stretch) -> Plan:
    spiller = _Spiller(code, stretch)
    for at, instruction in enumerate(code):
        spiller.read(at, instruction.sources)
        spiller.write(at, instruction)
    spiller.read(len(code), tuple(stretch.wanted))
    spiller.finish()
    _hoist_loads(code, stretch, spiller.plan, spiller.ranges, spiller.fetched)
    return spiller.plan


class _Spiller:
    """Walks the code, and splits the life of each variable into live ranges that fit the registers."""

    def __init__(self, code: list[Instruction], stretch: Stretch) -> None:
        self._stretch, self._end = stretch, len(code)
        self._uses: dict[Variable, list[int]] = defaultdict(list)  # those still to come, the next one last
        readers = [*(each.sources for each in code), tuple(stretch.wanted)]
        for at in reversed(range(len(readers))):
            for variable in dict.fromkeys(readers[at]):
                self._uses[variable].append(at)
        self._resident = {variable: LiveRange(variable, -1, -1) for variable in stretch.live_in}
        self._in_memory: set[Variable] = set()
        self.plan = Plan(entering=list(self._resident.values()))
        self.ranges = list(self._resident.values())
        self.fetched: list[LiveRange] = []

    def read(self, at: int, sources: tuple[Variable, ...]) -> None:
        sources = tuple(dict.fromkeys(sources))
        for variable in sources:
            if variable not in self._resident:
                self._in_memory.add(variable)
                self.fetched.append(self._admit(variable, at, sources))
        for variable in sources:
            self._resident[variable].end = self._uses[variable].pop()
            is_result = self._stretch.ends_block and variable in self._stretch.live_out
            if at < self._end and not self._uses[variable] and not is_result:
                self._evict(variable)

    def write(self, at: int, instruction: Instruction) -> None:
        if not (result := instruction.result):
            return
        live = self._admit(result, at, instruction.sources if instruction.tied else ())
        self.plan.made[instruction] = live
        if instruction.is_load:
            live.load = instruction
            self.fetched.append(live)
        if not self._uses[result] and not self._stretch.ends_block:
            self._evict(result)

    def finish(self) -> None:
        stretch = self._stretch
        for variable, live in self._resident.items():
            if stretch.ends_block and variable in stretch.live_out:
                live.end = self._end
            live.saved = variable in stretch.live_out and not stretch.ends_block

    def _admit(self, variable: Variable, at: int, keep: tuple[Variable, ...]) -> LiveRange:
        if len(self._resident) >= self._stretch.registers:
            others = (other for other in self._resident if other not in keep)
            self._evict(max(others, key=lambda other: self._distance(other, at)))
        self.ranges.append(self._resident.setdefault(variable, LiveRange(variable, at, at)))
        return self.ranges[-1]

    def _evict(self, variable: Variable) -> None:
        live = self._resident.pop(variable)
        live.saved = bool(self._uses[variable]) or variable in self._stretch.live_out
        self._in_memory.add(variable)

    def _distance(self, variable: Variable, at: int) -> int:
        ahead = self._uses[variable][-1] - at if self._uses[variable] else _NEVER
        needs_no_store = variable.remat or variable in self._in_memory
        return ahead * (3 if needs_no_store else 2)


def _hoist_loads(
    code: list[Instruction], stretch: Stretch, plan: Plan, ranges: list[LiveRange], fetched: list[LiveRange]
) -> None:
    # Time 2k is just before instruction k, and time 2k + 1 just after it.
    pressure = [0] * (2 * len(code) + 2)
    made = set(plan.made.values())
    ranges_of: dict[Variable, list[LiveRange]] = defaultdict(list)
    for live in ranges:
        ranges_of[live.variable].append(live)
        first = max(0, 2 * live.start + (live in made))
        for time in range(first, max(first, 2 * live.end) + 1):
            pressure[time] += 1
    position = {each: at for at, each in enumerate(code)}

    def extend(live: LiveRange, to: int) -> bool:
        times = range(2 * to, 2 * live.start + (live in made))
        if any(pressure[time] >= stretch.registers for time in times):
            return False
        for time in times:
            pressure[time] += 1
        live.start = to
        return True

    def can_move(live: LiveRange, to: int) -> bool:
        if not live.load:
            return all(other.end < to for other in ranges_of[live.variable] if other.start < live.start)
        pointers = [
            other
            for v in live.load.sources
            for other in ranges_of[v]
            if other.start <= live.start <= other.end
        ]
        ready = all(other.start < to + (other not in made) for other in pointers)
        return ready and all(position[earlier] < to for earlier in live.load.after)

    arriving = set(stretch.arriving)
    group = -1
    for live in fetched:
        variable = live.variable
        has_room = len(plan.entering) < stretch.registers - SPARE_REGISTERS
        if variable in arriving and live is ranges_of[variable][0] and has_room and extend(live, 0):
            live.start = -1
            plan.entering.append(live)
            continue
        if not variable.remat or variable.remat.is_load:
            joins = stretch.groups_loads and group >= 0 and can_move(live, group) and extend(live, group)
            group = group if joins else live.start
        plan.fetches[live.start].append(live)
