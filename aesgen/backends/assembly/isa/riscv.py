"""RISC-V: the 32-bit and 64-bit base sets and RV32E, with rotations and and-not where Zbkb is present."""

from collections.abc import Sequence
from dataclasses import replace

from aesgen.backends.assembly.isa.base import Isa
from aesgen.backends.assembly.machine import Line
from aesgen.ir.ops import ones
from aesgen.ir.program import Table
from aesgen.target import Target

_WITH_IMMEDIATE = {"xor": "xori", "and": "andi", "shl": "slli", "shr": "srli", "ror": "rori"}
_SIZES = {1: "b", 2: "h", 4: "w", 8: "d"}
_BRANCH_REACH = 510  # 4 KiB in instructions, of which `call` takes eight bytes


def _signed(number: int, bits: int) -> int:
    return (number + (1 << bits - 1) & ones(bits)) - (1 << bits - 1)


def _fits(number: int) -> bool:
    return -2048 <= number < 2048


class RiscV(Isa):
    family = "riscv"
    word_sizes = (32, 64)
    arguments = tuple(f"a{number}" for number in range(8))
    callee_saved = tuple(f"s{number}" for number in range(12))
    registers = (*arguments, *(f"t{number}" for number in range(7)), *callee_saved, "ra")
    working = registers
    pool_registers = callee_saved[::-1]
    possible_features = ("and-not", "rotate", "unaligned", "multiply", "16-registers")
    link = "ra"
    # Compression would swap operands between the read ports, and relaxation would replace instructions.
    directives = (".option norvc", ".option norelax")
    stack_alignment = 16
    stack_reach = 2047

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        if "16-registers" in target.features:
            self.arguments = self.arguments[:6]
            self.working = (*self.arguments, "t0", "t1", "t2", "s0", "s1", "ra")

    def takes_immediate(self, op: str, number: int) -> bool:
        return _fits(_signed(number, self.word_bits))

    def reaches(self, offset: int, size: int) -> bool:
        return _fits(offset)

    def constant(self, register: str, number: int) -> list[str]:
        # Spelt out, because assemblers differ in what they make of `li`.
        number = _signed(number, self.word_bits)
        low = _signed(number, 12)
        if _fits(number):
            return [f"addi {register}, zero, {number}"]
        if number == _signed(number, 32):
            add = "addiw" if self.word_bits == 64 else "addi"
            lines = [f"lui {register}, {(number - low) >> 12 & ones(20):#x}"]
        else:
            high = number - low
            zeros = (high & -high).bit_length() - 1
            add = "addi"
            lines = [*self.constant(register, high >> zeros), f"slli {register}, {register}, {zeros}"]
        if low:
            lines.append(f"{add} {register}, {register}, {low}")
        return lines

    def symbol(self, register: str, name: str) -> list[str]:
        return [f"lui {register}, %hi({name})", f"addi {register}, {register}, %lo({name})"]

    def render(self, line: Line, imm: int) -> list[str]:
        d = line.result
        match line.op, line.sources:
            case "load", (base,):
                unsigned = "u" if line.size < self.word_bytes else ""
                return self._access(f"l{_SIZES[line.size]}{unsigned}", d, base, imm, d)
            case "store", (base, value):
                return self._access(f"s{_SIZES[line.size]}", value, base, imm, self.scratch)
            case "lookup", (base, index):
                load = replace(line, op="load", sources=(d,), size=imm)
                return [f"add {d}, {base}, {index}", *self.render(load, 0)]
            case "const", () if isinstance(line.imm, Table):
                return self.symbol(d, line.imm.name)
            case "const", ():
                return self.constant(d, imm)
            case "address", ():
                return self._add(d, self.stack, imm, d)
            case "add", (a,):
                return self._add(d, a, imm, d if d != a else self.scratch)
            case "move", (a,):
                return [f"mv {d}, {a}"]
            case "not", (a,):
                return [f"xori {d}, {a}, -1"]
            case op, (a,) if op in _WITH_IMMEDIATE:
                return [f"{_WITH_IMMEDIATE[op]} {d}, {a}, {_signed(imm, self.word_bits)}"]
            case "xor" | "and" | "andn" | "add" | "sub" | "mul", (a, b):
                return [f"{line.op} {d}, {a}, {b}"]
        return self._control(line, imm)

    def _control(self, line: Line, imm: int) -> list[str]:
        match line.op, line.sources:
            case "call", ():
                return [f"jal {line.label}"]
            case "call-far", ():
                return [f"call {line.label}"]
            case "call-register", (a,):
                return [f"jalr {a}"]
            case "return", ():
                return ["ret"]
            case "return-from", ():
                return [*self._access(f"l{_SIZES[self.word_bytes]}", "ra", self.stack, imm, "ra"), "ret"]
            case "branch-nonzero", (a,) if imm < _BRANCH_REACH:
                return [f"bnez {a}, {line.label}"]
            case "branch-nonzero", (a,):
                return [f"beqz {a}, 1f", f"j {line.label}", "1:"]
            case "count-down", (a,):
                return [f"addi {a}, {a}, -1", *self._control(replace(line, op="branch-nonzero"), imm)]
        raise ValueError(f"RISC-V has no {line.op}")

    def _access(self, mnemonic: str, register: str, base: str, offset: int, spare: str) -> list[str]:
        if _fits(offset):
            return [f"{mnemonic} {register}, {offset}({base})"]
        low = _signed(offset, 12)
        return [*self._add(spare, base, offset - low, spare), f"{mnemonic} {register}, {low}({spare})"]

    def _add(self, d: str, a: str, number: int, spare: str) -> list[str]:
        if _fits(number):
            return [f"addi {d}, {a}, {number}"]
        if spare:
            return [*self.constant(spare, number), f"add {d}, {a}, {spare}"]
        step = 2032 if number > 0 else -2048
        return [f"addi {d}, {a}, {step}", *self._add(d, d, number - step, spare)]

    def enter(self, saved: Sequence[str], frame_bytes: int) -> list[str]:
        return [
            f"addi sp, sp, {-self.saved_bytes(saved)}",
            *self._transfer("s", saved),
            *self._add("sp", "sp", -frame_bytes, "ra"),
        ]

    def leave(self, saved: Sequence[str], frame_bytes: int) -> list[str]:
        return [
            *self._add("sp", "sp", frame_bytes, "ra"),
            *self._transfer("l", saved),
            f"addi sp, sp, {self.saved_bytes(saved)}",
            "ret",
        ]

    def _transfer(self, direction: str, saved: Sequence[str]) -> list[str]:
        mnemonic = direction + _SIZES[self.word_bytes]
        return [f"{mnemonic} {register}, {k * self.word_bytes}(sp)" for k, register in enumerate(saved)]


ISA = RiscV
