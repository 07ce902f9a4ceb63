"""Faults planted in generated code, which the checkers must catch.

Each mutant starts from a small compiled circuit at order 1, and finds its place by running the code, so it
follows the generator's output as that changes. `Enumeration` shows that it leaks, without statistics and
without the prover: it follows one lane through every value of the secrets and the masks.
"""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import count, product

import aesgen
from aesgen.circuit import Circuit
from aesgen.data import data_folder
from aesgen.target import FIRST_RESOURCES
from aesgen.verify.isa.microcode import Compute, Op, Reg
from aesgen.verify.symbolic import RNG, Binary, Caller, Observer, SecretDependence

VARIABLES = 12
ALL = (1 << 2**VARIABLES) - 1


class Table:
    """A truth table. A variable gets its number when it is first used, as randoms may come in bulk."""

    def __init__(self, bits=None, numbers=None):
        self._numbers = numbers
        if bits is not None:
            self.bits = bits

    @cached_property
    def bits(self):
        number = next(self._numbers)
        assert number < VARIABLES
        return ALL // ((1 << 2**number) + 1)


def bits(value):
    return ALL * (value & 1) if isinstance(value, int) else value.bits


@dataclass(frozen=True)
class Xor:
    """An exclusive or of two registers, as it ran."""

    address: int
    target: int
    operands: dict  # truth table -> register
    result: int
    stack: int


class Enumeration(Observer):
    """Runs the aesgen_circuit of a folder, which must work lane by lane."""

    def __init__(self, folder):
        self.binary, self._numbers = Binary.build(folder), count()
        self.secrets, self.sharings, self.randoms = [], [], []
        self.leaks = set()  # "value", "branch", and the kinds of resource in which a transition leaks
        self.states = []  # before each instruction of assembly: its address and the registers
        self.callback = (
            None  # of the last one: the call's address, and the buffer's offset from the stack pointer
        )
        self.machine = machine = self.binary.executor(self, self, FIRST_RESOURCES)
        for address in self.binary.image.assembly[::2]:
            machine.before[address] = lambda at=address: self.states.append((at, machine.registers[:]))
        caller = Caller(self.binary, machine)
        self.size = size = caller.constants["word_bits"] // 8
        self.input, out = caller.shared("input", size, caller.constants["inputs"]), caller.allocate(2 * size)
        try:
            caller.call("circuit", out, self.input, *RNG)
            self.output = bits(machine.operate("xor", *caller.read(out, 2 * size)))
        except SecretDependence as stop:
            self._observe("branch", stop.value)

    def apply(self, operation, a, b):
        x, y = bits(a), bits(b)
        # The last two are what a comparison makes of a word that is one lane wide.
        return Table({"xor": x ^ y, "and": x & y, "or": x | y, "sub": x ^ y, "ltu": ~x & y}[operation])

    def random(self):
        self.randoms.append(Table(numbers=self._numbers))
        return self.randoms[-1]

    def sharing(self, secret, shares):
        secret, mask = (Table(numbers=self._numbers).bits for _ in range(2))
        self.secrets.append(secret)
        self.sharings.append((secret ^ mask, mask))
        return [Table(share) for share in self.sharings[-1]]

    def value(self, address, value):
        self._observe("value", value)

    def transition(self, address, resource, old, origin, new):
        if not isinstance(old, int) and not isinstance(new, int):
            self._observe(resource.kind, old, new)

    def boundary(self, address, event, held):
        if event == "random":
            registers, isa = self.machine.registers, self.binary.isa
            self.callback = address, registers[isa.arguments[1]] - registers[isa.stack_pointer]

    def _observe(self, kind, *values):
        def cases(tables):
            """The rows in which the tables take each combination of values."""
            return (
                [ALL]
                if not tables
                else [rows & side for rows in cases(tables[1:]) for side in (tables[0], ~tables[0])]
            )

        for seen in cases(list(map(bits, values))):
            if len({(seen & secret).bit_count() for secret in cases(self.secrets)}) > 1:
                self.leaks.add(kind)

    @cached_property
    def xors(self):
        found = []
        for address, registers in self.states:
            for step in self.machine.instruction(address).steps:
                match step:
                    case Compute(Reg(target), Op("xor", Reg(a), Reg(b))):
                        x, y, stack = bits(registers[a]), bits(registers[b]), self.binary.isa.stack_pointer
                        found.append(Xor(address, target, {x: a, y: b}, x ^ y, registers[stack]))
        return found


class Editor:
    """Changes the assembly of a folder."""

    def __init__(self, run):
        self.run, self._edits = run, {}
        self.isa, self.is_arm = run.binary.isa, run.binary.isa.name == "thumb"
        self.spare = ("r4", "r5", "r6", "r7") if self.is_arm else ("t0", "t1", "t2", "a5")

    def load(self, register, offset, base="sp"):
        return self._access("ldr" if self.is_arm else "l", register, offset, base)

    def store(self, register, offset):
        return self._access("str" if self.is_arm else "s", register, offset, "sp")

    def _access(self, name, register, offset, base):
        if self.is_arm:
            return f"{name} {register}, [{base}, #{offset}]"
        return f"{name}{'wd'[self.isa.bits // 64]} {register}, {offset}({base})"

    def xor(self, target, source):
        return f"eors {target}, {source}" if self.is_arm else f"xor {target}, {target}, {source}"

    def add(self, register, number):
        if not self.is_arm:
            return f"addi {register}, {register}, {number}"
        return f"{'add' if number > 0 else 'sub'}{'s' * (register != 'sp')} {register}, #{abs(number)}"

    def compare(self, register):
        return f"cmp {register}, {register}" if self.is_arm else f"xor zero, {register}, {register}"

    def branch_on(self, register):
        return f"cmp {register}, #0; beq 99f; nop; 99:" if self.is_arm else f"beqz {register}, 99f; nop; 99:"

    def borrowing(self, registers, *lines):
        """The registers are saved in a frame of 64 bytes, whose upper half is free for the lines."""
        saves = [self.store(register, 8 * k) for k, register in enumerate(registers)]
        restores = [self.load(register, 8 * k) for k, register in enumerate(registers)]
        return [self.add("sp", -64), *saves, *lines, *restores, self.add("sp", 64)]

    def skip_operand(self, xor, table):
        (kept,) = (register for other, register in xor.operands.items() if other != table)
        move = (
            f"{'mov' if self.is_arm else 'mv'} {self.isa.registers[xor.target]}, {self.isa.registers[kept]}"
        )
        self.replace(xor.address, move)

    def replace(self, address, *lines):
        """`...` stands for the instruction that was there."""
        self._edits[self.run.binary.image.source_line(address)] = lines

    def save(self, folder):
        for (name, number), lines in self._edits.items():
            path = folder / name
            text = path.read_text().split("\n")
            old, slashes, comment = text[number - 1].partition("//")
            text[number - 1] = (
                "; ".join(old if line is ... else line for line in lines) + f" {slashes}{comment}"
            )
            path.write_text("\n".join(text))


def drop_refresh(e):
    """The refresh is the random that is added straight to both shares of the input."""
    randoms, shares = [random.bits for random in e.run.randoms[:2]], e.run.sharings[0]
    sums = [
        (xor, r)
        for xor in e.run.xors
        for r, share in product(randoms, shares)
        if xor.operands.keys() == {r, share}
    ]
    assert len(sums) == 2
    for xor, random in sums:
        e.skip_operand(xor, random)


def repeat_random(e):
    """Both products get the same random, which cancels when they are added."""
    address, buffer = e.run.callback
    dead = e.isa.registers[e.isa.arguments[3]]
    e.replace(address, ..., e.load(dead, buffer), e.store(dead, buffer + e.run.size))


def swap_brackets(e):
    """(r ^ a0 b1) ^ a1 b0 becomes (a0 b1 ^ a1 b0) ^ r."""
    ((a0, a1), (b0, b1)), random = e.run.sharings, e.run.randoms[0].bits
    inner = next(xor for xor in e.run.xors if xor.result ^ random in (a0 & b1, a1 & b0))
    outer = next(xor for xor in e.run.xors if xor.result == random ^ a0 & b1 ^ a1 & b0)
    target = e.isa.registers[outer.target]
    spare = next(register for register in e.spare if register != target)
    e.skip_operand(inner, random)
    e.replace(
        outer.address, ..., *e.borrowing([spare], e.load(spare, 64 + e.run.callback[1]), e.xor(target, spare))
    )


def at_entry(fault):
    """Plants lines that see both shares of the first input, in t and u, and cleans up after them.

    `load` brings the shares in safely, p and q hold public values, and the frame has a public word at 32.
    """

    def plant(e):
        address, registers = e.run.states[0]
        pointer, (t, u, p, q) = e.isa.registers[registers.index(e.run.input)], e.spare
        first, second = e.load(t, 0, pointer), e.load(u, e.run.size, pointer)
        idle_load, idle_store = e.load(q, 32), e.store(q, 32)
        load = [first, idle_load, second, idle_load]
        lines = {
            "register": [first, idle_load, e.load(t, e.run.size, pointer)],
            "bus": [first, second],
            "memory": [*load, e.store(t, 40), idle_store, e.store(u, 40)],
            "operand-latch": [*load, e.xor(p, t), e.add(q, 1), e.xor(q, u)],
            "result-latch": [*load, e.xor(t, p), e.compare(p), e.xor(u, p)],
            "branch": [*load, e.xor(t, u), e.branch_on(t)],
        }[fault]
        clean = [idle_load, e.xor(q, q), e.store(q, 40)]
        e.replace(address, *e.borrowing(e.spare, idle_store, *lines, *clean), ...)

    return plant


@dataclass(frozen=True)
class Mutant:
    circuit: tuple[str, ...]  # its inputs, then its gates
    plant: Callable[[Editor], None]
    leak: str  # the member of `Enumeration.leaks` that it causes

    def mutate(self, original, folder):
        """Writes a faulty copy of the folder that `original` ran, and gives the copy's run."""
        editor = Editor(original)
        self.plant(editor)
        editor.save(shutil.copytree(original.binary.folder, folder))
        return Enumeration(folder)


def with_first_resources(target, folder):
    """A target file with only the resources that the mutants are about."""
    text = (data_folder("targets") / f"{target}.toml").read_text()
    path = folder / f"{target}.toml"
    path.write_text(re.sub(r"resources = \[[^]]*]", f"resources = {list(FIRST_RESOURCES)}", text))
    return path


def small_library(circuit, target, order=1):
    inputs, *gates = circuit
    lines = (
        "aesgen-circuit 1",
        "name small",
        "bit-order lsb0",
        f"inputs {inputs}",
        "outputs y",
        *gates,
        "end",
    )
    return aesgen.compile(Circuit.parse("\n".join(lines)), target=target, order=order)


_PRODUCT = ("a b", "y = and a b")
MUTANTS = {
    "refresh dropped": Mutant(("a", "y = and a a"), drop_refresh, "value"),
    "random cancels": Mutant(
        ("a b c d", "p = and a b", "q = and c d", "y = xor p q"), repeat_random, "value"
    ),
    "brackets swapped": Mutant(_PRODUCT, swap_brackets, "value"),
    **{
        f"shares meet in {kind}": Mutant(_PRODUCT, at_entry(kind), kind)
        for kind in ("register", "operand-latch", "result-latch", "memory", "bus")
    },
    "secret branch": Mutant(_PRODUCT, at_entry("branch"), "branch"),
}
