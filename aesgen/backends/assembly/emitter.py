"""Writes instructions, each after whatever clearing keeps it from showing two shares at once."""

from collections.abc import Sequence

from aesgen.backends.assembly.frame import Frame
from aesgen.backends.assembly.guard import BUS, LATCHES, LOADS, OPERAND_A, OPERAND_B, RESULT, STORES, Guard
from aesgen.backends.assembly.machine import Immediate, Instruction, Line, Slot, Variable
from aesgen.backends.comments import describe, marked, plain_label
from aesgen.ir.program import Role
from aesgen.ir.stage import Stage
from aesgen.masking.exposure import Exposure

Passage = list[tuple[str, Exposure | None, bool]]
"""Each latch that a value may enter, and whether it surely does."""


class Emitter:
    def __init__(self, frame: Frame, guard: Guard) -> None:
        self._frame, self.guard = frame, guard
        self.lines: list[Line] = []
        self.stage = Stage.FRAME

    def plain(
        self, op: str, result: str = "", *sources: str, imm: Immediate | None = None, **more: str
    ) -> None:
        """An instruction on public values, which can only make things cleaner."""
        size = self._frame.isa.word_bytes
        comment, label = more.get("comment", ""), more.get("label", "")
        self.lines.append(Line(op, result, sources, imm, None, size, label, self.stage, comment))
        self.guard.write(result, None)

    def passage(self, instruction: Instruction, sources: Sequence[Variable]) -> Passage:
        assert instruction.result
        result = instruction.result.exposure
        if not sources:
            return []
        a, b = sources[0].exposure, sources[-1].exposure
        if len(sources) == 2:
            return [(OPERAND_A, a, True), (OPERAND_B, b, True), (RESULT, result, True)]
        if instruction.op in ("and", "xor", "add"):
            return [(OPERAND_A, a, True), (RESULT, result, True)]
        # Moves and shifts take another path through some cores, so they are not trusted to clear anything.
        return [(OPERAND_A, a, False), (OPERAND_B, a, False), (RESULT, result, False)]

    def blocked(self, passage: Passage) -> bool:
        return any(self.guard.clashes(place, value) for place, value, _ in passage)

    def compute(
        self, instruction: Instruction, passage: Passage, result: str, sources: tuple[str, ...]
    ) -> None:
        """A result never conflicts with its own operands, so it may always overwrite one."""
        variable = instruction.result
        assert variable
        dirty = []
        if result not in sources and self.guard.clashes(result, variable.exposure):
            dirty.append(result)
        if self.blocked(passage):
            dirty += LATCHES
        self.clear(dirty)
        for place, value, surely in [*passage, (result, variable.exposure, True)]:
            self.guard.write(place, value, surely)
        comment = marked(variable.origin, _describe(variable))
        self.lines.append(
            Line(
                instruction.op,
                result,
                sources,
                instruction.imm,
                instruction.shift,
                0,
                "",
                self.stage,
                comment,
            )
        )

    def move(self, variable: Variable, to: str, source: str) -> None:
        instruction = Instruction("move", variable, (variable,), self.stage)
        self.compute(instruction, self.passage(instruction, [variable]), to, (source,))

    def load_blocked(self, variable: Variable) -> bool:
        return any(self.guard.clashes(place, variable.exposure) for place in (BUS, LOADS))

    def load(self, variable: Variable, to: str, base: str, offset: Immediate | None, size: int) -> None:
        if self.load_blocked(variable) or self.guard.clashes(to, variable.exposure):
            self._dummy_load(to)
        for place in (BUS, LOADS, to):
            self.guard.write(place, variable.exposure)
        self.lines.append(Line("load", to, (base,), offset, None, size, "", self.stage, _describe(variable)))

    def store(self, variable: Variable, source: str, base: str, offset: Immediate | None, size: int) -> None:
        if any(self.guard.clashes(place, variable.exposure) for place in (BUS, STORES)):
            self.blank(self._frame.blank)
        for place in (BUS, STORES):
            self.guard.write(place, variable.exposure)
        self.lines.append(
            Line("store", "", (base, source), offset, None, size, "", self.stage, _describe(variable))
        )

    def blank(self, slot: Slot) -> None:
        frame = self._frame
        self.plain("store", "", frame.isa.stack, frame.pool, imm=frame.address(slot), comment="clear")
        for place in (BUS, STORES):
            self.guard.write(place, None)

    def _dummy_load(self, to: str) -> None:
        self.plain(
            "load", to, self._frame.isa.stack, imm=self._frame.address(self._frame.blank), comment="clear"
        )
        for place in (BUS, LOADS):
            self.guard.write(place, None)

    def clear(self, places: Sequence[str], spare: str = "") -> None:
        """Put public values there. Clearing the loads takes a register that holds nothing, `spare`."""
        pool, two_operands = self._frame.pool, self._frame.isa.two_operands
        registers = [place for place in places if place in self._frame.registers]
        if LOADS in places:
            self._dummy_load(registers.pop() if registers else spare)
        if STORES in places or (BUS in places and LOADS not in places):
            self.blank(self._frame.blank)
        clears_latches = any(place in LATCHES for place in places)
        if registers and not two_operands:
            self.plain("xor", registers.pop(), pool, pool, comment="clear")
            clears_latches = True
        elif clears_latches:
            self.plain("and", pool, pool, pool, comment="clear")
        if clears_latches:
            for place in LATCHES:
                self.guard.write(place, None)
        for register in registers:
            self.plain("move", register, pool, comment="clear")


def _describe(variable: Variable) -> str:
    value = variable.origin
    if value.part and value.part.role in (Role.RANDOM, Role.REFRESH):
        return f"{plain_label(value)} random"
    return describe(value)
