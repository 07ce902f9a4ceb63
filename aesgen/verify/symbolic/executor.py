"""Runs machine code over a domain of values, and tells an observer what each probe would see.

The leakage model is in model/, and in the decoders' choice of `Latch` and `Compute.clears`.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from operator import itemgetter
from typing import Any

from aesgen.errors import AesgenError
from aesgen.verify.build.image import Segment
from aesgen.verify.isa.microcode import (
    GE,
    LONGEST_FETCH,
    REGISTER_SLOTS,
    STATUS,
    TEMP,
    Assign,
    C,
    Compute,
    Expr,
    Instruction,
    Isa,
    Jump,
    Latch,
    Load,
    N,
    Op,
    Reg,
    Step,
    Store,
    V,
    Z,
    signed_field,
)
from aesgen.verify.symbolic.domain import OUTSIDE, Domain, Held, Observer, Value, exact_operations
from aesgen.verify.symbolic.interrupts import Interrupts
from aesgen.verify.symbolic.memory import Crash, Memory, clear_of
from aesgen.verify.symbolic.model import Watcher, watchers
from aesgen.verify.symbolic.timing import Unit, timed_operands
from aesgen.verify.symbolic.unmasking import Unmasking

# Fake addresses of the caller and of the random callback. They move if the image lies there.
RETURN, RANDOM = 0x3000_0000, 0x3000_0100
MOST_INSTRUCTIONS = 100_000_000  # in one call; more than any cipher takes at order 31
_MOST_COMPILED = 1 << 15  # instructions that are kept ready to run; a large circuit runs each only once

Evaluate = Callable[[Any], Value]  # of the registers, or of a copy of some
Action = Callable[[], None]


class SecretDependence(AesgenError):
    """A branch, an address or an argument of the random callback is not public."""

    exit_status = 1

    def __init__(self, instruction: Instruction, use: str, value: Value) -> None:
        super().__init__(f"the {use} of `{instruction.text}` at {instruction.address:#x} depends on a secret")
        self.instruction, self.use, self.value = instruction, use, value


class Endless(Crash):
    """A call has run past the executor's `most_instructions`."""


class Uint64(int):
    """An argument of that C type, which takes two words on a 32-bit processor."""


class Callback(int):
    """An argument that stands for the address of the random callback."""


class Executor:
    def __init__(
        self,
        isa: Isa,
        segments: Sequence[Segment],
        domain: Domain,
        observer: Observer,
        resources: Collection[str] = (),
        decoded: dict[int, Instruction] | None = None,
    ) -> None:
        """Transitions are reported in `resources` alone. Executors for one image may share `decoded`."""
        self.isa, self.domain, self.observer = isa, domain, observer
        self.registers: list[Any] = [0] * REGISTER_SLOTS
        self.memory = Memory(isa.bits, segments, self.operate)
        self.registers[isa.stack_pointer] = self.memory.ram.stop
        outside = clear_of(segments, range(RETURN, RANDOM), self.memory.ram)
        self.return_address, self.random_address = outside.start, outside.stop
        self.good_draws: int | None = None  # the random source fails after so many more
        self.failure = 1  # what it then returns
        self.has_failed = False  # whether it did in the last call
        self.most_instructions = MOST_INSTRUCTIONS
        self.executed = 0  # instructions, over all calls
        self.before: dict[int, Action] = {}  # called each time that the code reaches an address
        self.marked: Collection[int] = ()  # the instructions that claim to compute a public word
        self.unmasked: Callable[[Value], Value] | None = None  # replaces it, while they are trusted
        self.relocated: Callable[[Instruction], bool] = lambda _: False  # whether a linker fills its fields
        self.kernels: Collection[int] = ()  # the addresses of code that must leave no share behind for C
        self.ends: Collection[int] = ()  # of its routines, where a linker chooses what follows
        self._unmasking = Unmasking(observer)
        self._watchers = watchers(isa, resources, self._unmasking)
        self._resources = resources
        self._interrupts: Interrupts | None = None
        self._hooks_of: dict[str, list[Callable[..., None]]] = {}
        self._exact, self._ones = exact_operations(isa.bits), (1 << isa.bits) - 1
        self._decoded = {} if decoded is None else decoded
        self._steps: dict[
            tuple[Step, ...], tuple[Step, ...]
        ] = {}  # long code repeats them, so each is kept once
        self._compiled: dict[int, tuple[int, list[Action]]] = {}
        self._next = self.return_address
        self._is_dirty = False
        for attach in self._hooks("attach"):
            attach(self)

    def start_dirty(self) -> None:
        """From now on, what no code has a right to count on is a word that may be anything."""
        self._is_dirty, self.memory.unwritten = True, self.domain.public

    def watch_interrupts(self, within: Collection[int] | None = None) -> None:
        """Before any code runs. Shares are looked for only at the addresses `within`, if any are given."""
        masked = self._evaluator(self.isa.masked_status)
        self._interrupts = Interrupts(self, self._resources, masked, within)
        self._hooks_of.clear()

    def draw(self) -> bool:
        """Whether the random source succeeds this time."""
        self.has_failed = self.good_draws == 0
        if self.good_draws:
            self.good_draws -= 1
        return not self.has_failed

    def operate(self, operation: str, a: Value, b: Value) -> Value:
        if type(a) is int and type(b) is int:
            return self._exact[operation](a, b)
        return self.domain.apply(operation, a, b)

    def instruction(self, address: int) -> Instruction:
        if address not in self._decoded:
            for found in self.isa.decode(self.memory.code(address, LONGEST_FETCH), address):
                steps = self._steps.setdefault(found.steps, found.steps)
                self._decoded[found.address] = replace(found, steps=steps)
        return self._decoded[address]

    def held(self) -> list[Held]:
        """The domain values that may be in the watched resources, memory aside."""
        found = (held for watcher in self._watchers for held in watcher.held())
        return [held for held in found if type(held.value) is not int]

    def call(self, entry: int, *arguments: int) -> Value:
        """Run a function under the platform's calling convention, and give its result."""
        isa, size = self.isa, self.isa.bits // 8
        words = self._argument_words(arguments)
        stacked = words[len(isa.arguments) :]
        stack = self.memory.ram.stop - 16 * len(stacked)  # aligned enough for any ABI
        self.has_failed = False
        self._unmasking.pairs.clear()
        if self._is_dirty:
            self.memory.forget_stack()
            # A share that is left stays. So does a pointer that the platform has set, such as gp.
            numbers = [number for number in isa.caller_saved if type(self.registers[number]) is int]
            self._soil([*numbers, *(number for number in isa.callee_saved if self.registers[number] == 0)])
            self.registers[STATUS.index] = partial(cache(self._any_status))  # as lazily as a flag
        for position, argument in enumerate(stacked):
            self.memory.write(stack + size * position, size, argument)
        for number, argument in (*zip(isa.arguments, words, strict=False), (isa.link, self.return_address)):
            self.set_register(number, argument)
        self.registers[isa.stack_pointer] = stack
        if self._interrupts:
            self._interrupts.enter()
        last = self.run(entry)
        if self._interrupts:
            self._interrupts.leave(last, "return")
        self.observer.boundary(last, "return", self.held())
        return self.registers[isa.arguments[0]]

    def arguments(self, count: int) -> list[Value]:
        """The first so many words that were passed to a function which is about to start."""
        isa, size = self.isa, self.isa.bits // 8
        stack = self.registers[isa.stack_pointer]
        stacked = [self.memory.read(stack + size * k, size) for k in range(count - len(isa.arguments))]
        return [*(self.registers[number] for number in isa.arguments[:count]), *stacked]

    def _argument_words(self, arguments: Sequence[int]) -> list[int]:
        words: list[int] = []
        for argument in arguments:
            if not isinstance(argument, Uint64):
                words.append(self.random_address if isinstance(argument, Callback) else argument)
                continue
            parts = [argument >> low & self._ones for low in range(0, 64, self.isa.bits)]
            if len(words) % len(parts) and (self.isa.even_pairs or len(words) > len(self.isa.arguments)):
                words.append(0)
            words += parts
        return words

    def set_register(self, number: int, value: Value) -> None:
        """Write from outside the code, which no probe sees."""
        for hook in self._hooks("write"):
            hook(OUTSIDE, number, self.registers[number], value)
        self.registers[number] = value

    def _soil(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self.set_register(number, self.domain.public())
        for flag, mask in ((N, 1), (Z, 1), (C, 1), (V, 1), (GE, self._ones)):
            self.registers[flag.index] = self.operate("and", self.domain.public(), mask)

    def _any_status(self) -> Value:
        return self.operate("and", self.domain.public(), self.isa.status_bits)

    def run(self, entry: int) -> int:
        """Run until the code jumps to the return address, and give the address of that jump."""
        compiled, before = self._compiled, self.before
        address = last = entry
        try:
            for count in range(self.most_instructions):
                if address not in compiled:
                    if address == self.random_address:
                        address = self._random_callback(self.instruction(last))
                    if address == self.return_address:
                        self.executed += count
                        return last
                    if len(compiled) == _MOST_COMPILED:
                        compiled.clear()
                    compiled[address] = self._compile(self.instruction(address))
                if address in before:
                    before[address]()
                last = address
                self._next, actions = compiled[address]
                for action in actions:
                    action()
                address = self._next
        except Crash as crash:
            text = self._decoded[last].text if last in self._decoded else "?"
            raise Crash(f"the code crashes at `{text}` ({last:#x}): {crash}") from None
        raise Endless(f"the code has not returned after {self.most_instructions:,} instructions")

    def _random_callback(self, caller: Instruction) -> int:
        """The callback's own code is outside the claim, and is not trusted to clear a latch or the bus."""
        isa, size = self.isa, self.isa.bits // 8
        out, length, back = (
            _public(caller, "argument", self.registers[number]) for number in (*isa.arguments[1:3], isa.link)
        )
        self.observer.boundary(caller.address, "random", self.held())
        if self._interrupts:
            self._interrupts.leave(caller.address, "random")
        succeeds = self.draw()
        fill = self.domain.random if succeeds else self.domain.public
        for offset in range(0, length, size):
            self.memory.write(out + offset, min(size, length - offset), fill())
        if self._is_dirty:
            self._soil([*isa.caller_saved, isa.link])
        else:
            for number in (*isa.caller_saved, isa.link):
                self.set_register(number, 0xDEAD_0000 + number)
        self.set_register(isa.arguments[0], 0 if succeeds else self.failure & self._ones)
        return back & ~1

    def _hooks(self, event: str) -> list[Callable[..., None]]:
        """The methods of this name, of the watchers that have one of their own."""
        if event not in self._hooks_of:
            everyone = [*self._watchers, *(self._interrupts.watchers if self._interrupts else ())]
            own = (each for each in everyone if getattr(type(each), event) is not getattr(Watcher, event))
            self._hooks_of[event] = [getattr(each, event) for each in own]
        return self._hooks_of[event]

    def _compile(self, instruction: Instruction) -> tuple[int, list[Action]]:
        is_relocated = self.relocated(instruction)
        actions: list[Action] = [
            *(partial(hook, instruction, self.registers, is_relocated) for hook in self._hooks("start")),
            *(self._action(instruction, step) for step in instruction.steps),
            *(partial(hook, instruction) for hook in self._hooks("finish")),
        ]
        if timed := timed_operands(self.isa, instruction):
            actions.insert(0, partial(self._before_timed, instruction.address, *timed))
        if self._watchers and instruction.address in self.marked:
            actions.insert(0, partial(self._before_mark, instruction))
        if instruction.address in self.kernels and any(isinstance(step, Jump) for step in instruction.steps):
            actions.append(partial(self._after_kernel_jump, instruction.address))
        if instruction.condition == 1:
            return instruction.address + instruction.size, actions
        holds = self._evaluator(instruction.condition)

        def conditional() -> None:
            if _public(instruction, "condition", holds(self.registers)):
                for action in actions:
                    action()

        return instruction.address + instruction.size, [conditional]

    def _before_timed(self, address: int, unit: Unit, operands: list[Reg]) -> None:
        for value in (self.registers[operand.index] for operand in operands):
            if type(value) is not int:
                self.observer.timed(address, unit, value)

    def _before_mark(self, instruction: Instruction) -> None:
        for step in instruction.steps:
            match step:
                case Compute(value=Op("xor", Reg(first), Reg(second))) if self.unmasked:
                    pair = self.registers[first], self.registers[second]
                    if int not in map(type, pair) and not all(map(self.domain.is_key_material, pair)):
                        self._unmasking.pairs.append(pair)

    def _after_kernel_jump(self, address: int) -> None:
        """The C that follows may be compiled in any way, so it must find nothing."""
        if self._next not in self.kernels and self._next not in (self.random_address, self.return_address):
            self.observer.boundary(address, "return", self.held())

    def _evaluator(self, expr: Expr) -> Evaluate:
        if isinstance(expr, int):
            constant = expr & self._ones
            return lambda _: constant
        if isinstance(expr, Reg):
            return partial(_flag, expr.index) if expr.index > TEMP.index else itemgetter(expr.index)
        left, right = self._evaluator(expr.a), self._evaluator(expr.b)
        name, exact, apply = expr.name, self._exact[expr.name], self.domain.apply

        def evaluate(registers: Any) -> Value:
            a, b = left(registers), right(registers)
            return exact(a, b) if type(a) is int and type(b) is int else apply(name, a, b)

        return evaluate

    def _action(self, instruction: Instruction, step: Step) -> Action:
        match step:
            case Latch():
                return self._latch(instruction.address, step)
            case Compute():
                return self._compute(instruction.address, step)
            case Assign(target) if target == STATUS:
                return self._set_status(instruction, step)
            case Assign():
                value, write = self._evaluator(step.value), self._writer(instruction.address, step.target)
                return lambda: write(value(self.registers))
            case Load():
                return self._load(instruction, step)
            case Store():
                return self._store(instruction, step)
            case Jump():
                return self._jump(instruction, step)

    def _set_status(self, instruction: Instruction, step: Assign) -> Action:
        evaluate = self._evaluator(step.value)

        def set_status() -> None:
            status = evaluate(self.registers)
            if self._interrupts:
                self._interrupts.change(instruction.address, status)
                return
            self.registers[STATUS.index] = status
            if type(status) is not int:
                self.observer.timed(instruction.address, Unit.INTERRUPTS, status)

        return set_status

    def _writer(self, address: int, target: Reg | None) -> Callable[[Value], None]:
        if target is None:
            return lambda _: None
        registers, number = self.registers, target.index
        if target == TEMP:
            return partial(registers.__setitem__, number)
        hooks = self._hooks("write")

        def write(value: Value) -> None:
            for hook in hooks:
                hook(address, number, registers[number], value)
            registers[number] = value

        return write

    def _latch(self, address: int, step: Latch) -> Action:
        registers, hooks = self.registers, self._hooks("latch")
        first, second = (
            None if read is None else self._evaluator(read) for read in (step.first, step.second)
        )
        loose = [self._evaluator(read) for read in step.loose]

        def latch() -> None:
            a, b = first and first(registers), second and second(registers)
            others = [read(registers) for read in loose]
            for hook in hooks:
                hook(address, a, b, others)

        return latch if hooks else lambda: None

    def _compute(self, address: int, step: Compute) -> Action:
        evaluate, write = self._evaluator(step.value), self._writer(address, step.target)
        set_flags = self._flag_setter(address, step) if step.flags else None
        registers, tell, hooks = self.registers, self.observer.value, self._hooks("result")
        is_marked = address in self.marked

        def compute() -> None:
            value = evaluate(registers)
            if is_marked and self.unmasked and type(value) is not int:
                value = self.unmasked(value)
            if set_flags:
                set_flags(value)
            if type(value) is not int:
                tell(address, value)
            for hook in hooks:
                hook(address, value, step.clears)
            write(value)

        return compute

    def _flag_setter(self, address: int, step: Compute) -> Callable[[Value], None]:
        """Flags are worked out only when they are used, as those of secrets seldom are."""
        registers, hooks = self.registers, self._hooks("flag")
        flags = [
            (flag, self._evaluator(expr), [*dict.fromkeys(read.index for read in _reads(expr))])
            for flag, expr in step.flags
        ]
        inputs = {number: self._evaluator(Reg(number)) for _, _, reads in flags for number in reads}

        def set_flags(result: Value) -> None:
            copy = {number: read(registers) for number, read in inputs.items()}
            for flag, evaluate, reads in flags:
                registers[flag.index] = partial(evaluate, copy)
                for hook in hooks:
                    hook(address, flag, (result,) if flag in (N, Z) else tuple(copy[n] for n in reads))

        return set_flags

    def _load(self, instruction: Instruction, step: Load) -> Action:
        address, registers, hooks = instruction.address, self.registers, self._hooks("load")
        where, write = self._evaluator(step.address), self._writer(address, step.target)
        replaced = self._evaluator(step.target if step.target and step.target != TEMP else 0)
        extend = self._evaluator(signed_field(Reg(0), 0, 8 * step.size, self.isa.bits))

        def load() -> None:
            value = self.memory.read(_public(instruction, "address", where(registers)), step.size)
            if type(value) is not int:
                self.observer.value(address, value)
            for hook in hooks:
                hook(address, value, replaced(registers))
            write(extend([value]) if step.signed and 8 * step.size < self.isa.bits else value)

        return load

    def _store(self, instruction: Instruction, step: Store) -> Action:
        address, registers, hooks = instruction.address, self.registers, self._hooks("store")
        narrow = 8 * step.size < self.isa.bits
        what = self._evaluator(Op("and", step.value, (1 << 8 * step.size) - 1) if narrow else step.value)
        where, whole = self._evaluator(step.address), self._evaluator(step.value)

        def store() -> None:
            value, place = what(registers), _public(instruction, "address", where(registers))
            if type(value) is not int:
                self.observer.value(address, value)
            changes = self.memory.write(place, step.size, value, address)
            for hook in hooks:
                hook(address, step, value, whole(registers), changes)

        return store

    def _jump(self, instruction: Instruction, step: Jump) -> Action:
        target, holds = self._evaluator(step.target), self._evaluator(step.condition)

        def jump() -> None:
            if _public(instruction, "condition", holds(self.registers)):
                self._next = _public(instruction, "destination", target(self.registers))

        return jump


def _public(instruction: Instruction, use: str, value: Value) -> int:
    if type(value) is not int:
        raise SecretDependence(instruction, use, value)
    return value


def _flag(number: int, registers: Any) -> Value:
    flag = registers[number]
    return flag() if type(flag) is partial else flag


def _reads(expr: Expr) -> Iterator[Reg]:
    if isinstance(expr, Reg):
        yield expr
    elif isinstance(expr, Op):
        yield from _reads(expr.a)
        yield from _reads(expr.b)
