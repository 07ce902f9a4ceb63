"""Hands a stretch to anneal.c, and a draft to revise.c."""

import ctypes
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path

from aesgen.backends.assembly.machine import Instruction, Slot
from aesgen.backends.assembly.revise import Draft, written
from aesgen.backends.assembly.rules import BUS, LOADS, OPERAND_A, OPERAND_B, RESULT, STORES, Passage
from aesgen.backends.assembly.spill import SPARE_REGISTERS
from aesgen.backends.assembly.stretch import Stretch
from aesgen.backends.ordering import on_demand
from aesgen.ir.stage import Stage
from aesgen.masking.exposure import ANYONE, unknown
from aesgen.target import Cost

NONE = -1
Integers, Masks = ctypes.POINTER(ctypes.c_int), ctypes.POINTER(ctypes.c_int64)
Ask = ctypes.CFUNCTYPE(ctypes.c_int, Integers, ctypes.c_int)
RULES = ("joint-operands", "store-operand", "memory-operands", "flags", "read-ports")


def fields(kind, names):
    return tuple((name, kind) for name in names.split())


class Oracle(ctypes.Structure):
    _fields_ = (("ask", Ask), ("owners", Masks))


class Ordering(ctypes.Structure):
    _fields_ = (
        *fields(
            ctypes.c_int, "count variables registers spare ends_block loops load pipelined_load store joint"
        ),
        *fields(Integers, "code before becomes"),
        ("flags", ctypes.c_char_p),
        ("oracle", Oracle),
    )


class Revising(ctypes.Structure):
    _fields_ = (
        *fields(ctypes.c_int, "count registers slot_count rules two_operands load pipelined_load store"),
        *fields(ctypes.c_int, "loads stores bus a b result"),
        *fields(Integers, "lines slots names before"),
        ("needs", Masks),
        ("oracle", Oracle),
    )


@cache
def compiled(name):
    with tempfile.TemporaryDirectory() as scratch:
        library, source = Path(scratch) / f"{name}.so", Path(__file__).with_name(f"{name}.c")
        command = [sys.executable, "-m", "ziglang", "cc", "-O2", "-ffp-contract=off", "-shared"]
        subprocess.run([*command, "-o", library, source], check=True)
        return getattr(ctypes.CDLL(str(library)), name)


def integers(numbers, kind=ctypes.c_int):
    return (kind * len(numbers))(*numbers)


def bits(*conditions):
    return sum(bool(condition) << bit for bit, condition in enumerate(conditions))


def oracle(exposures, safe):
    """On words by their place in `exposures`."""
    owners = integers([each.owners if each else ANYONE for each in exposures], ctypes.c_int64)
    return Oracle(Ask(lambda words, count: safe(words[:count])), owners)


def prices(cost: Cost):
    return cost.load, cost.pipelined_load, cost.store


def is_whole_round(stretch: Stretch) -> bool:
    """Whether it is all of a loop in a function on words."""
    return bool(stretch.becomes) and {each.stage for each in stretch.code} == {Stage.FUNCTION}


def gate_of(instruction: Instruction) -> str:
    return (instruction.result or instruction.sources[-1]).origin.label


def limbs_of(stretch: Stretch) -> dict[Instruction, int]:
    """Numbers the parts that have no secret in common, up to the rotations that mix them."""
    parts: list[set] = []
    moving = {gate_of(each) for each in stretch.code if each.shift or each.op in ("shl", "shr", "ror")}
    mixed = set()
    for each in stretch.code:
        if gate_of(each) in moving or mixed.intersection(each.sources):
            mixed.add(each.result)
            continue
        if not (each.result and each.result.exposure):
            continue
        own = {each, each.result, *(v for v in each.sources if v.exposure)}
        touched = [part for part in parts if part & own]
        parts = [*(part for part in parts if not part & own), own.union(*touched)]
    return {each: k for k, part in enumerate(parts) for each in stretch.code if each in part}


def anneal_order(stretch: Stretch, start: list[Instruction], cost: Cost, steps, heat, seed, joint=False):
    """A better order than `start`, and its price. With `joint`, an operand meets both of those before it."""
    used = [variable for each in stretch.code for variable in (*each.sources, each.result) if variable]
    listed = list(dict.fromkeys([*used, *stretch.live_in, *stretch.wanted]))
    variables = {v: k for k, v in enumerate(listed)}
    made = {each.result for each in stretch.code}
    position = {each: k for k, each in enumerate(stretch.code)}
    gates, code, before = {}, [], []
    loops, limbs, becomes = is_whole_round(stretch), {}, {}
    if loops:  # one limb after another is a start that the search would not find
        limbs, becomes = limbs_of(stretch), stretch.becomes
        start = on_demand((*limbs, *start), stretch.predecessors(), ())
    for each, earlier in stretch.predecessors().items():
        kind = 1 if each.is_load else 0 if each.result else 2
        sources = [*(variables[v] for v in each.sources), NONE, NONE][:2]
        gate = gates.setdefault((gate_of(each), limbs.get(each)), len(gates))
        code += [kind, variables.get(each.result, NONE), *sources, each.commutes, each.tied, gate]
        code += [len(before), len(earlier)]
        before += [position[other] for other in earlier]

    def flags(v):
        arrives = (v in stretch.live_in, v in stretch.arriving)
        is_constant = v.remat and not v.remat.is_load
        is_stored = not (is_constant or v in made or any(arrives))
        return bits(*arrives, v in stretch.wanted, v in stretch.live_out, is_stored, is_constant)

    until = joint and bits("joint-operands" in stretch.resources, "read-ports" in stretch.resources)
    problem = Ordering(
        *(len(stretch.code), len(variables), stretch.registers, SPARE_REGISTERS, stretch.ends_block),
        *(loops, *prices(cost), until, integers(code), integers(before)),
        integers([variables.get(becomes.get(v), NONE) for v in listed]),
        bytes(map(flags, variables)),
        oracle(
            [None, *(v.exposure for v in listed)], lambda words: stretch.safe(*(listed[k - 1] for k in words))
        ),
    )
    order, anneal = integers([position[each] for each in start]), compiled("anneal")
    anneal.restype = ctypes.c_double
    price = anneal(
        ctypes.byref(problem), order, ctypes.c_double(steps), ctypes.c_double(heat), ctypes.c_uint64(seed)
    )
    return list(order), price


class DraftInC:
    """The lines of a draft, followed by one for what each register holds at the start."""

    FIELDS, REGISTER, SWAPPED = 14, 2, 5

    def __init__(self, draft: Draft):
        self.draft, self.frame = draft, draft.frame
        self.registers = {name: k for k, name in enumerate(self.frame.registers)}
        self.slots = list(dict.fromkeys([*draft.slots, *(line.slot for line in draft.lines if line.slot)]))
        self.words, self.values, self.before, self.lines = {None: 0}, {}, [], []
        self._slot_accesses = defaultdict(list)
        self._live_out = {
            maker
            for place, maker in zip(draft.live_out, draft.makers[-1], strict=True)
            if place in self.registers
        }
        for number in range(len(draft.lines)):
            self._add_line(number)
        self.start = [self._held(place) for place in (LOADS, STORES, BUS, OPERAND_A, OPERAND_B, RESULT)]
        for name, register in self.registers.items():
            word = self._held(name)
            self.lines += [0, bits(0, 0, 0, 0, True, name in self._live_out), register, NONE, NONE, 0]
            self.lines += [self._value(name), word, 0, NONE, NONE, NONE, 0, 0]

    def _word(self, exposure):
        return self.words.setdefault(exposure, len(self.words))

    def _held(self, place):
        return self._word(next(iter(self.draft.guard.held[place]), None))

    def _value(self, maker):
        return self.values.setdefault(self.draft.originals.get(maker, maker), len(self.values))

    def _maker(self, maker):
        if isinstance(maker, int):
            return maker
        return len(self.draft.lines) + self.registers[maker] if maker in self.registers else NONE

    def _ports(self, line):
        return [self.registers.get(name, NONE) for name in ("", "", *self.frame.ports(line))[-2:]]

    def _add_line(self, number):
        draft = self.draft
        line, earlier = draft.lines[number], list(draft.earlier[number])
        if line.slot:
            accesses = self._slot_accesses[line.slot]
            earlier += [k for k in accesses if "store" in (line.op, draft.lines[k].op)]
            accesses.append(number)
        made, is_last = line.instruction, number in self._live_out
        is_sure = Passage(line, {}, (), lambda register: ()).surely_latches
        flags = bits(
            made and made.commutes,
            made and made.tied,
            is_sure,
            line.op in ("shl", "shr", "ror"),
            is_last,
            is_last,
        )
        sources = [*map(self._maker, draft.makers[number][: len(line.sources)]), NONE, NONE][:2]
        overwrites = (
            unknown(line.slot.owners) if line.slot and line.slot.owners != ANYONE else line.overwrites
        )
        if line.slot and line.slot.private:  # the generator knows its old word, which is seldom in the way
            overwrites = None
        self.lines += [
            {"move": 1, "load": 2, "store": 3}.get(line.op, 0),
            flags,
            self.registers.get(line.result, NONE),
        ]
        self.lines += [*sources, 0, self._value(number), self._word(line.value), self._word(overwrites)]
        self.lines += [self.slots.index(line.slot) if line.slot else NONE, *self._ports(line)]
        self.lines += [len(self.before), len(earlier)]
        self.before += earlier

    def describe_slots(self):
        draft, kinds, described = self.draft, {}, []
        read_first = {maker for makers in draft.makers for maker in makers if isinstance(maker, Slot)}
        for slot in self.slots:
            load = next(line for line in draft.lines if line.slot is slot)
            is_local = slot not in read_first and slot not in draft.live_out
            port = self.frame.ports(type(load)("load", "", (self.frame.isa.stack,), load.imm))[-1:]
            described += [
                self.registers.get("".join(port), NONE),
                is_local and kinds.setdefault(slot.owners, len(kinds) + 1),
            ]
        return described

    def revision(self, order, lines, names):
        def word(number):
            fields = lines[number * self.FIELDS : (number + 1) * self.FIELDS]
            place = written(self.draft.lines[number]) or ""
            if isinstance(place, Slot):
                place = names[self.slots.index(place)]
            elif place:
                place = self.frame.registers[fields[self.REGISTER]]
            return f"{number}:{place}{'~' * fields[self.SWAPPED]}"

        return " ".join(map(word, order))


def anneal_draft(draft: Draft, cost: Cost, moves, heat, seed):
    """A revision, and its price."""
    frame, described = draft.frame, DraftInC(draft)
    lines, names, exposures = (
        integers(described.lines),
        integers(range(len(described.slots))),
        list(described.words),
    )
    problem = Revising(
        *(len(draft.lines), len(frame.registers), len(described.slots)),
        bits(*(rule in frame.resources and not (rule == "flags" and frame.spares_flags) for rule in RULES)),
        *(frame.isa.two_operands, *prices(cost), *described.start),
        *(lines, integers(described.describe_slots()), names, integers(described.before)),
        integers([draft.needs.get(register, ANYONE) for register in frame.registers], ctypes.c_int64),
        oracle(exposures, lambda words: draft.guard.safe([exposures[k] for k in words])),
    )
    order, heats = integers(range(len(draft.lines))), map(ctypes.c_double, (heat, heat / 4))
    price = compiled("revise")(
        ctypes.byref(problem), order, ctypes.c_long(int(moves)), *heats, ctypes.c_uint64(seed)
    )
    return described.revision(order, lines, names), price
