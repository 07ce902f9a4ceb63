"""The leakage resources as the generator sees them: which words an instruction brings together, and where.

docs/cores.md has the rules. Where one of several words may be in a place, all are taken to be there at once.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from aesgen.backends.assembly.machine import Line, Slot
from aesgen.errors import AesgenError
from aesgen.masking.exposure import Exposure
from aesgen.target import STALE_READS

Place = str | Slot  # a register, a slot, or one of the names below
Words = tuple[Exposure, ...]  # the public ones are left out

OPERAND_A, OPERAND_B, RESULT, STORED = "operand A", "operand B", "result", "store data"
MEMORY_A, MEMORY_B, SIGN, CARRY = "memory operand A", "memory operand B", "flags N and Z", "flags C and V"
READS, STALE, HELD_B, WRITTEN = "read ports", "stale values", "held port", "write port"
BUS, LOADS, STORES, BUS_B, SHIFTER = "bus", "last load", "last store", "bus port", "load shifter"

# One ALU instruction on two public registers clears all of these.
LATCHES = (OPERAND_A, OPERAND_B, RESULT, STORED, MEMORY_A, MEMORY_B, SIGN, READS, STALE, HELD_B, WRITTEN)

_ARITHMETIC = ("add", "sub", "compare")
_SHIFTS = ("shl", "shr", "ror")
_ALU = (*_ARITHMETIC, *_SHIFTS, "xor", "and", "andn", "not", "mul", "move", "byte")


class Meeting(NamedTuple):
    """One probe sees an instruction's `own` words with the `others`, which clearing `place` takes away."""

    place: Place
    own: Words
    others: Words


@dataclass(slots=True)
class Passage:
    """One instruction on its way through the core."""

    line: Line
    held: Mapping[Place, Words]  # what each place holds beforehand
    ports: tuple[str, ...]  # the registers that its bits name, the one for port B last
    stale: Callable[[str], Words]  # what a read of a register may still give
    meetings: list[Meeting] = field(default_factory=list)
    leaves: dict[Place, Words] = field(default_factory=dict)

    def words(self, *places: Place) -> Words:
        return tuple(word for place in places for word in self.held[place])

    @property
    def operands(self) -> Words:
        return self.words(*self.line.sources)

    @property
    def result(self) -> Words:
        return (self.line.value,) if self.line.value else ()

    @property
    def data(self) -> Words:
        """Of a load or a store."""
        return self.held[self.line.sources[-1]] if self.line.op == "store" else self.result

    @property
    def surely_latches(self) -> bool:
        """Moves and shifts take another path through some cores, so they are not trusted to clear."""
        line = self.line
        return len(line.sources) == 2 or line.op in ("and", "xor") or (line.op == "add" and line.imm != 0)

    def reads(self, *registers: str) -> Words:
        """A load whose bits name its own destination may read the word that it loads."""
        found = self.words(*registers) + tuple(word for each in registers for word in self.stale(each))
        return found + self.result if self.line.op == "load" and self.line.result in registers else found

    def meet(self, place: Place, own: Words, others: Words) -> None:
        if own and others:
            self.meetings.append(Meeting(place, own, others))

    def put(self, place: Place, words: Words, surely: bool = True) -> None:
        self.leaves[place] = words if surely else tuple(dict.fromkeys(self.held[place] + words))

    def replace(self, place: Place, words: Words, surely: bool = True) -> None:
        self.meet(place, words, self.held[place])
        self.put(place, words, surely)

    def latch(self, a: str, b: str) -> list[tuple[str, Words]]:
        """Fills a pair of operand latches, and gives what went into each."""
        sources = self.line.sources
        entering = [(a, self.held[sources[0]]), (b, self.held[sources[-1]])]
        if self.surely_latches:
            del entering[len(sources) :]
        for place, words in entering:
            self.put(place, words, self.surely_latches)
        return entering


def _register(p: Passage) -> None:
    """A result may always overwrite one of its own operands."""
    if p.line.result not in p.line.sources:
        p.meet(p.line.result, p.result, p.held[p.line.result])


def _memory(p: Passage) -> None:
    """Behind a pointer, the layout of the data keeps each word to one share."""
    if p.line.op == "store" and p.line.slot:
        p.replace(p.line.slot, p.data)


def _operand_latch(p: Passage) -> None:
    if p.line.op in _ALU:
        for place, words in p.latch(OPERAND_A, OPERAND_B):
            p.meet(place, words, p.held[place])


def _result_latch(p: Passage) -> None:
    if p.line.op in _ALU:
        p.replace(RESULT, p.result, p.surely_latches and p.line.op != "compare")


def _bus(p: Passage) -> None:
    if p.line.op in ("load", "store"):
        path = LOADS if p.line.op == "load" else STORES
        p.replace(path, p.data)
        p.meet(path, p.data, p.held[BUS])
        p.put(BUS, p.data)


def _joint_operands(p: Passage) -> None:
    if p.line.op in _ALU:
        p.meet(OPERAND_A, p.operands, p.words(OPERAND_A, OPERAND_B))
        p.latch(OPERAND_A, OPERAND_B)


def _store_operand(p: Passage) -> None:
    if p.line.op == "store":
        p.meet(OPERAND_A, p.data, p.words(OPERAND_A, OPERAND_B))
        p.put(STORED, p.data)
    elif p.line.op in _ALU:
        p.meet(STORED, p.operands, p.held[STORED])
        p.put(STORED, (), len(p.line.sources) == 2)
        p.latch(OPERAND_A, OPERAND_B)


def _memory_operands(p: Passage) -> None:
    line = p.line
    if line.op in _ALU:
        p.meet(MEMORY_A, p.operands, p.words(MEMORY_A, MEMORY_B))
        p.latch(MEMORY_A, MEMORY_B)
    elif line.op in ("load", "store", "return-from"):
        target = line.slot if line.op == "store" else line.result
        overwritten = p.held[target] if target else (line.overwrites,) if line.overwrites else ()
        if target:
            p.meet(target, p.data, overwritten)
        p.meet(MEMORY_A, overwritten + p.data, p.words(MEMORY_A, MEMORY_B))
        p.put(MEMORY_A, overwritten)
        p.put(MEMORY_B, p.data)
        if line.slot and line.op == "store":
            p.put(line.slot, p.data)


def _flags(p: Passage) -> None:
    line = p.line
    if line.op in _ALU and line.op != "move" and not line.keeps_flags:
        p.replace(SIGN, p.result, line.op != "add")  # not every form of it sets them
        if line.op in (*_ARITHMETIC, *_SHIFTS):  # a rotation by zero would keep the carry
            p.replace(CARRY, p.operands, line.op == "compare")


def _read_ports(p: Passage) -> None:
    # Clearing cannot part an instruction from the registers that it names by accident, so these come first.
    named = p.operands
    for register in p.ports:
        if register not in p.line.sources:
            p.meet(register, named, p.held[register])
            named += p.held[register]
    reads = p.reads(*p.ports)
    if p.line.op == "load" and p.line.result in p.ports:
        p.meet(p.line.result, p.result, named)
        named += p.result
    p.meet(STALE, named or reads[:1], reads)
    p.replace(READS, reads)


def _write_port(p: Passage) -> None:
    if p.line.result and p.line.result != "zero":
        p.replace(WRITTEN, p.result)


def _held_port(p: Passage) -> None:
    if p.line.op != "load":
        p.meet(HELD_B, p.reads(*p.ports), p.held[HELD_B])
        p.put(HELD_B, p.reads(p.ports[-1]))


def _bus_port(p: Passage) -> None:
    p.meet(BUS_B, p.reads(p.ports[-1]), p.held[BUS_B])
    if p.line.op in ("load", "store"):
        p.put(BUS_B, p.reads(p.ports[-1]))


def _load_shifter(p: Passage) -> None:
    reads = p.reads(*p.ports)
    p.meet(SHIFTER, reads, p.held[SHIFTER] and p.words(READS, SHIFTER))
    if p.line.op == "load":  # whatever comes next, the word meets this load's own reads
        for register in p.ports:
            p.meet(register, p.result, p.held[register])
        p.meet(STALE, p.result, reads)
        p.put(SHIFTER, p.result)


def _shadow(p: Passage) -> None:
    """Nothing meets there, as the ISA fills whatever a jump cancels with words that name no register."""


class Rule(NamedTuple):
    apply: Callable[[Passage], None]
    places: tuple[str, ...] = ()  # that it fills


_RULES = {
    "register": Rule(_register),
    "memory": Rule(_memory),
    "operand-latch": Rule(_operand_latch, (OPERAND_A, OPERAND_B)),
    "result-latch": Rule(_result_latch, (RESULT,)),
    "bus": Rule(_bus, (BUS, LOADS, STORES)),
    "joint-operands": Rule(_joint_operands, (OPERAND_A, OPERAND_B)),
    "store-operand": Rule(_store_operand, (OPERAND_A, OPERAND_B, STORED)),
    "memory-operands": Rule(_memory_operands, (MEMORY_A, MEMORY_B)),
    "flags": Rule(_flags, (SIGN, CARRY)),
    **dict.fromkeys(("read-ports", *STALE_READS), Rule(_read_ports, (READS,))),
    "write-port": Rule(_write_port, (WRITTEN,)),
    "held-port": Rule(_held_port, (HELD_B,)),
    "bus-port": Rule(_bus_port, (BUS_B,)),
    "load-shifter": Rule(_load_shifter, (SHIFTER,)),
    **dict.fromkeys(("branch-shadow", "jump-shadow"), Rule(_shadow)),
}


def rules_of(resources: Collection[str]) -> tuple[Rule, ...]:
    for resource in resources:
        if resource not in _RULES:
            raise AesgenError(
                f"the register allocator cannot keep shares apart in the leakage resource {resource!r}; "
                f"it knows {', '.join(_RULES)}"
            )
    return tuple(dict.fromkeys(rule for resource, rule in _RULES.items() if resource in resources))
