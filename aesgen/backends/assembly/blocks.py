"""Compiles blocks, inner first. Each chooses where its parameters and results lie; callers comply."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from aesgen.backends.assembly.allocate import Allocator, Wants
from aesgen.backends.assembly.emitter import Emitter
from aesgen.backends.assembly.frame import Frame
from aesgen.backends.assembly.guard import Footprint, Guard
from aesgen.backends.assembly.interrupts import Waits, Windows, budget_of, refill_waits, take_over
from aesgen.backends.assembly.jumps import Jumps
from aesgen.backends.assembly.machine import (
    Element,
    Instruction,
    Line,
    Location,
    Slot,
    StackArgument,
    Variable,
)
from aesgen.backends.assembly.revise import Draft, Reviser, write_out
from aesgen.backends.assembly.select import Selector
from aesgen.backends.assembly.spill import plan_spills
from aesgen.backends.assembly.stretch import Stretch
from aesgen.ir.program import Block, Call, Function, Loop, Program, Refill, Statement, Value, ValueType, uses
from aesgen.ir.stage import Stage
from aesgen.masking.exposure import ExposuresOf

REFILL, LEAVE = "refill", "leave"

Scheduler = Callable[[Stretch], list[Instruction]]


@dataclass(frozen=True)
class Compiled:
    lines: list[Line]
    # A loop's parameters are followed by what it captures and by its count.
    params: list[Location] = field(default_factory=list)
    results: list[Location] = field(default_factory=list)
    footprint: Footprint = field(default_factory=Footprint)
    clobbers: set[Slot] = field(default_factory=set)
    waits: Waits = field(default_factory=Waits)  # where interrupts are deferred


@dataclass
class _Step:
    """A straight stretch and the call, loop or refill that ends it; or the last stretch of a block."""

    code: list[Instruction]
    randoms: int
    args: list[Variable]
    statement: Statement | None = None
    inner: Compiled | None = None
    results: list[Variable] = field(default_factory=list)
    live_across: list[Variable] = field(default_factory=list)


class Compiler:
    def __init__(
        self,
        frame: Frame,
        exposures: ExposuresOf | None,
        scheduler: Scheduler,
        reviser: Reviser,
        addresses: Mapping[Value, Element],
    ) -> None:
        self.frame, self.exposures = frame, exposures
        self.scheduler, self.reviser = scheduler, reviser
        self.routines: dict[Function, Compiled] = {}
        self.fixed: dict[Value, int | Element] = dict(addresses)
        self.labels = (f".Lloop{number}" for number in count(1))
        self.wait_budget = budget_of(frame) if frame.defers else 0

    def entry(self, function: Function) -> list[Line]:
        """Its first argument is the random source."""
        isa = self.frame.isa
        abi: list[Location] = [*isa.arguments[1:]]
        abi += map(StackArgument, range(len(function.body.params)))
        block = self._start(function, inherits=False)
        if self.frame.defers:
            take_over(block.emit, self.frame)
        if self.frame.pool:
            for slot in (self.frame.source, self.frame.blank):
                block.emit.plain("store", "", isa.stack, isa.arguments[0], imm=self.frame.address(slot))
        block.compile(given=abi)
        block.emit.stage = Stage.FRAME
        block.emit.plain("const", isa.arguments[0], imm=0)
        block.jumps.call(Line("call-far", label=LEAVE), Footprint())
        return [*self._locate(function, block.emit.lines), *block.emit.lines]

    def _locate(self, entry: Function, lines: list[Line]) -> list[Line]:
        """Note in the frame where each jump goes, while no register holds a share.

        An entry names only what it reaches, so that a linker can drop the rest.
        """
        frame, isa = self.frame, self.frame.isa
        called = Program(isa.word_bits, (entry,)).functions[:-1]
        labels = {line.label for some in (lines, *(self.routines[f].lines for f in called)) for line in some}
        located = []
        for label, slot in frame.destinations.items():
            if label in labels:
                located.append(Line("code-address", frame.pool, label=label))
                store = Line("store", "", (isa.stack, frame.pool), frame.address(slot), size=isa.word_bytes)
                located.append(store)
        return located

    def routine(self, function: Function, private_slots: bool = True) -> list[Line]:
        block = self._start(function, inherits=True)
        block.emit.guard.hold(self.frame.isa.link, None)
        compiled = block.compile(private_slots=private_slots)
        while unfit := block.emit.guard.unfit_for_next_run():
            if unfit[0] in compiled.results:  # which cannot be cleared
                return self.routine(function, private_slots=False)
            block.emit.blank(unfit[0])
        waits = block.windows.close_routine() if block.windows else Waits()
        block.jumps.go_back(compiled.params)
        self.routines[function] = replace(compiled, footprint=block.emit.guard.footprint(), waits=waits)
        return block.emit.lines

    def _start(self, function: Function, inherits: bool) -> "_BlockCompiler":
        return _BlockCompiler(self, function.body, function.independent, inherits)


class _BlockCompiler:
    def __init__(self, compiler: Compiler, block: Block, independent: bool, inherits: bool) -> None:
        self._compiler, self._frame, self._block = compiler, compiler.frame, block
        self._exposures = compiler.exposures(block, independent) if compiler.exposures else None
        self._selector = Selector(self._frame.isa, self._exposures, compiler.fixed)
        self.emit = Emitter(self._frame, Guard(self._frame, self._exposures, inherits))
        self.allocator = Allocator(self._frame, self.emit)
        self.jumps = Jumps(self._frame, self.emit, self.allocator)
        self.windows = Windows(self._frame, self.emit, compiler.wait_budget) if self._frame.defers else None

    def compile(
        self, given: Sequence[Location] = (), loop: Loop | None = None, private_slots: bool = False
    ) -> Compiled:
        """`given` fixes where the parameters are. A routine may have `private_slots`, if it recurs."""
        block, allocator = self._block, self.allocator
        kept = [*self._captured(block), Value(ValueType.COUNT, None, "count")] if loop else []
        taken = [value for value in block.params if not value.steady]
        params = [self._selector.define(value) for value in (*taken, *kept)]
        steps = self._select([*block.results, *kept])
        for variable, location in zip(params, given, strict=False):
            allocator.bind(variable, location)
        # Results that go back where the parameters came from suit the next run, or the next call.
        alike = [(v.type, v.share) for v in taken] == [(v.type, v.share) for v in block.results]
        returns_home = bool(loop) or (alike and len(steps) > 1)
        homes = list(given)

        def wants_of(step: _Step) -> Wants:
            if step.inner:
                return list(zip(step.inner.params, step.args, strict=False))
            return list(zip(homes, step.args, strict=False)) if returns_home else []

        for number, step in enumerate(steps):
            receives = number == 0 and not given
            arriving = params[: len(taken)] if receives else []
            stretch = self._stretch(step, arriving, wants_of(step))
            if loop and len(steps) == 1:
                stretch = replace(stretch, becomes=dict(zip(step.args, params, strict=True)))
            code = self._compiler.scheduler(stretch)
            if stretch.becomes:
                stretch = self._keep_in_registers(code, stretch, params, step.args)
            plan = plan_spills(code, stretch)
            allocator.foresee(code)
            # A refill moves nothing in memory, so what goes there now may as well go where it is wanted next.
            after = next(each for each in steps[number:] if not isinstance(each.statement, Refill))
            if receives:
                allocator.expect(wants_of(step), wants_of(after))
                allocator.receive(params, plan)
                homes += [allocator.register_of.get(v) or allocator.slot_of[v] for v in params]
                allocator.spills_privately = bool(
                    private_slots and self._exposures and self._exposures.recurs
                )
            allocator.expect(wants_of(step), wants_of(after))
            before, length = self.emit.guard.fork(), len(self.emit.lines)
            self.emit.asked = []
            allocator.run(code, plan, stretch.live_out)
            wants = wants_of(step) if step.inner or returns_home else self._where_they_are(step.args)
            allocator.place(wants, step.live_across, step.inner.clobbers if step.inner else ())
            self._revise(step, wants, before, length)
            if self.windows:
                ahead = step.inner.waits.head if step.inner else 0
                self.windows.spread(length, (location for location, _ in wants), ahead)
            self._finish(step)
        results = [location for location, _ in wants]
        over_shares = bool(loop and loop.over_shares)
        waits = self._go_round(loop, results) if loop else Waits()
        footprint = self.emit.guard.footprint(over_shares)
        return Compiled(self.emit.lines, homes, results, footprint, allocator.written, waits)

    def _go_round(self, loop: Loop, results: list[Location]) -> Waits:
        label, waits = next(self._compiler.labels), Waits()
        if self.windows:
            most = self._frame.shares if loop.over_shares else None
            most = loop.count if isinstance(loop.count, int) else most
            waits = self.windows.close_loop(most, results, f"{label}_on")
        self.jumps.go_round(results[-1], label, loop.over_shares)
        return waits

    def _captured(self, block: Block) -> list[Value]:
        return [value for value in block.captured if value not in self._compiler.fixed]

    def _select(self, results: list[Value]) -> list[_Step]:
        statements = self._block.statements
        ends = [at for at, each in enumerate(statements) if isinstance(each, Call | Loop | Refill)]
        last_use = {value: at for at, each in enumerate(statements) for value in uses(each)}
        last_use |= dict.fromkeys(results, len(statements))
        steps = []
        for start, end in zip([-1, *ends], [*ends, len(statements)], strict=True):
            straight = statements[start + 1 : end]
            later = {value for each in straight for value in each.results if last_use.get(value, -1) >= end}
            code, _ = self._selector.stretch(straight, (), later)
            statement = statements[end] if end < len(statements) else None
            inner, args = self._inner(statement) if statement else (None, results)
            step = _Step(
                code, self._selector.randoms, [self._selector.variable(v) for v in args], statement, inner
            )
            step.results = [self._selector.define(value) for value in statement.results] if statement else []
            steps.append(step)
        live: dict[Variable, None] = {}
        for step in reversed(steps):
            step.live_across = [variable for variable in live if variable not in step.results]
            for variable in step.live_across:
                self.allocator.unsafe_slots[variable] |= step.inner.clobbers if step.inner else set()
            live = dict.fromkeys([*step.live_across, *step.args])
            needed: list[Instruction] = []
            for each in reversed(step.code):
                if each.result is None or each.result in live:
                    if each.result:
                        del live[each.result]
                    live |= dict.fromkeys(each.sources)
                    needed.append(each)
            step.code = needed[::-1]
        return steps

    def _inner(self, statement: Statement) -> tuple[Compiled, list[Value]]:
        """The code of a call, loop or refill, and the values that it takes."""
        compiler, isa = self._compiler, self._frame.isa
        if isinstance(statement, Call):
            call = Line("call", label=statement.function.name, stage=statement.stage)
            tables = [
                Line("address", self._frame.pool, imm=compiler.fixed[arg], stage=statement.stage)
                for arg, param in zip(statement.args, statement.function.body.params, strict=True)
                if param.steady and param not in compiler.fixed
            ]
            args = [arg for arg in statement.args if not arg.steady]
            return replace(compiler.routines[statement.function], lines=[*tables, call]), args
        if isinstance(statement, Refill):
            size = Line("const", isa.arguments[2], imm=statement.words * isa.word_bytes, stage=Stage.RANDOM)
            call = Line("call-far", label=REFILL, stage=Stage.RANDOM)
            return Compiled([size, call], waits=refill_waits(self._frame)), []
        assert isinstance(statement, Loop)
        times = statement.count
        if not isinstance(times, Value):
            number, times = times, Value(ValueType.COUNT, None, "count")
            compiler.fixed[times] = number
        captured = self._captured(statement.body)
        body = _BlockCompiler(compiler, statement.body, statement.independent, True).compile(loop=statement)
        return body, [*statement.args, *captured, times]

    def _stretch(self, step: _Step, arriving: list[Variable], wants: Wants) -> Stretch:
        def safe(*variables: Variable) -> bool:
            return self.emit.guard.safe([each.exposure for each in variables if each.exposure])

        wanted = [variable for location, variable in wants if isinstance(location, str)]
        stored = (
            [variable for location, variable in wants if not isinstance(location, str)]
            if wants
            else step.args
        )
        return Stretch(
            step.code,
            list(self.allocator.register_of),
            arriving,
            wanted,
            {*step.live_across, *stored},
            not step.inner and not wants,
            len(self._frame.registers),
            self._frame.groups_loads,
            safe if self._exposures else None,
            self._frame.resources,
        )

    def _keep_in_registers(
        self, code: list[Instruction], stretch: Stretch, params: list[Variable], results: list[Variable]
    ) -> Stretch:
        """In a loop of one stretch, a result belongs in a register if its parameter arrives in one.

        What the loop only keeps stays in memory, unless it can have a register all the way round.
        """
        kept = [variable for variable in params if variable in results]
        trial = plan_spills(code, replace(stretch, arriving=params, wanted=kept[-stretch.registers // 2 :]))
        entering = {
            live.variable for live in trial.entering if live.variable not in kept or live.end == len(code)
        }
        pairs = [(param, result) for param, result in zip(params, results, strict=True) if param in entering]
        return replace(
            stretch,
            arriving=[param for param, _ in pairs],
            wanted=[result for _, result in pairs],
            live_out={result for param, result in zip(params, results, strict=True) if param not in entering},
            ends_block=False,
        )

    def _where_they_are(self, results: list[Variable]) -> Wants:
        """A routine leaves its results where they are, but never in the link register or two in one."""
        allocator = self.allocator
        wants: dict[Location, Variable] = {}
        room = len(self._frame.registers) - 2
        for variable in results:
            register = allocator.register_of.get(variable, self._frame.isa.link)
            fits = register != self._frame.isa.link and sum(isinstance(at, str) for at in wants) < room
            location = register if fits else allocator.slot_of.get(variable)
            if location is None or location in wants:
                location = allocator.pick_slot(variable)
            wants[location] = variable
            allocator.expect(list(wants.items()))
        return list(wants.items())

    def _revise(self, step: _Step, wants: Wants, before: Guard, length: int) -> None:
        """Write the stretch again if there is a better version. It began with this guard, at this line."""
        emit, needs = self.emit, step.inner.footprint.needs if step.inner else {}
        live_out = [*(location for location, _ in wants), *self.allocator.slot_of.values()]
        draft = Draft(emit.asked, live_out, self._frame, before, needs)
        if self._frame.rules and (lines := self._compiler.reviser(draft)):
            emit.guard, emit.lines = before, emit.lines[:length]
            write_out(emit, lines, live_out)

    def _finish(self, step: _Step) -> None:
        allocator, emit, inner = self.allocator, self.emit, step.inner
        if step.randoms and not isinstance(step.statement, Refill):
            emit.plain(
                "add", self._frame.pool, self._frame.pool, imm=step.randoms * self._frame.isa.word_bytes
            )
        if inner and step.statement:
            if isinstance(step.statement, Loop):
                emit.clear(lambda: emit.guard.unfit(inner.footprint.needs), allocator.spare_register())
                emit.lines += inner.lines
            else:
                for line in inner.lines[:-1]:
                    emit.emit(line)
                self.jumps.call(inner.lines[-1], inner.footprint)
            if self.windows:
                self.windows.run(inner.waits, len(inner.lines) if isinstance(step.statement, Loop) else 0)
            emit.guard.run(inner.footprint, step.statement, inner.clobbers)
            allocator.written |= inner.clobbers
            for variable, location in zip(step.results, inner.results, strict=False):
                allocator.bind(variable, location)
                if isinstance(location, str):
                    emit.guard.hold(location, variable.exposure)
