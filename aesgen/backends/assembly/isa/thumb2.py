"""Thumb-2, as on ARMv7-M and ARMv8-M Mainline, with the AAPCS."""

from collections.abc import Sequence

from aesgen.backends.assembly.isa.base import Isa
from aesgen.backends.assembly.machine import Line
from aesgen.ir.ops import ones
from aesgen.ir.program import Table
from aesgen.target import THUMB_RESOURCES

LOW = tuple(f"r{number}" for number in range(8))
MNEMONICS = {
    "xor": "eor",
    "and": "and",
    "andn": "bic",
    "add": "add",
    "sub": "sub",
    "shl": "lsl",
    "shr": "lsr",
    "ror": "ror",
}
SIZE_SUFFIXES = {1: "b", 2: "h", 4: ""}


def is_modified_immediate(number: int) -> bool:
    """A byte at any position, or repeated in one of three patterns."""
    patterns = ((number & 0xFF) * 0x00010001, (number & 0xFF00) * 0x00010001, (number & 0xFF) * 0x01010101)
    return number in patterns or any(number == number & 0xFF << at for at in range(25))


def flags_suffix(narrow: bool) -> str:
    """The 16-bit forms set the flags. Those are only live just before a branch."""
    return "s" if narrow else ""


class Thumb2(Isa):
    family = "thumb"
    registers = (*(f"r{number}" for number in range(13)), "lr")
    working = registers
    arguments: tuple[str, ...] = LOW[:4]
    callee_saved = registers[4:12]
    pool_registers = (*LOW[:3:-1], *registers[8:12])  # low ones have 16-bit loads
    possible_features: tuple[str, ...] = ("and-not", "rotate", "unaligned", "multiply", "dsp")
    link = "lr"
    stack_alignment = 8
    stack_reach = 4095
    directives = (".syntax unified", ".thumb")
    conditional_reach = (1 << 20) // 8
    jump_reach = call_reach = (16 << 20) // 16
    code_alignment = 1
    landing = "landing"  # a macro in templates/routines.S.jinja
    shifted_operands = True
    scaled_index = True
    has_flags = True
    can_keep_flags = True
    possible_resources = THUMB_RESOURCES
    usual_resources: tuple[str, ...] = ("joint-operands", "store-operand", "flags")

    def takes_immediate(self, op: str, number: int) -> bool:
        if op == "add":
            return abs(number) <= 4095
        return is_modified_immediate(number) or (op == "and" and is_modified_immediate(number ^ ones(32)))

    def reaches(self, offset: int, size: int) -> bool:
        return -255 <= offset <= 4095

    def constant(self, register: str, number: int) -> list[str]:
        number &= ones(32)
        if is_modified_immediate(number):
            return [f"mov{flags_suffix(number < 256 and register in LOW)} {register}, #{number:#x}"]
        if is_modified_immediate(number ^ ones(32)):
            return [f"mvn {register}, #{number ^ ones(32):#x}"]
        top = [f"movt {register}, #{number >> 16:#x}"] if number >> 16 else []
        return [f"movw {register}, #{number & 0xFFFF:#x}", *top]

    def symbol(self, register: str, name: str) -> list[str]:
        return [f"movw {register}, #:lower16:{name}", f"movt {register}, #:upper16:{name}"]

    def render(self, line: Line, imm: int) -> list[str]:
        d, sources = line.result, line.sources
        low = all(register in LOW for register in (d, *sources)) and not line.keeps_flags
        match line.op, sources:
            case "load", (base,):
                return self._access("ldr", d, base, imm, line.size, d)
            case "store", (base, value):
                return self._access("str", value, base, imm, line.size, self.scratch)
            case "lookup", (base, index):
                scale = f", lsl #{line.shift[1]}" if line.shift else ""
                return [f"ldr{SIZE_SUFFIXES[imm]} {d}, [{base}, {index}{scale}]"]
            case "byte", (a,):
                return [f"ubfx {d}, {a}, #{8 * imm}, #8" if imm else f"uxtb {d}, {a}"]
            case "add-bytes", (a,):
                return [f"uadd8 {d}, {a}, {a}"]
            case "select", (a, b):
                return [f"sel {d}, {a}, {b}"]
            case "compare", (a, b):
                return [f"cmp {a}, {b}"]
            case "mul", (a, b):
                return [f"mul{flags_suffix(low and d == a)} {d}, {b}, {a}"]
            case "add-high-product", (a, b, addend):
                return [f"smmla {d}, {a}, {b}, {addend}"]
            case "const", () if isinstance(line.imm, Table):
                return self.symbol(d, line.imm.name)
            case "const", ():
                return self.constant(d, imm)
            case "address", ():
                return self._add(d, self.stack, imm)
            case "move", (a,):
                return [f"mov {d}, {a}"]
            case "not", (a,):
                return [f"mvn{flags_suffix(low)} {d}, {a}"]
            case "shl" | "shr" | "ror", (a,):
                return [f"{MNEMONICS[line.op]}{flags_suffix(low and line.op != 'ror')} {d}, {a}, #{imm}"]
            case "add", (a,):
                return self._add(d, a, imm)
            case "and", (a,) if not is_modified_immediate(imm):
                return [f"bic {d}, {a}, #{imm ^ ones(32):#x}"]
            case "and" | "xor", (a,):
                return [f"{MNEMONICS[line.op]} {d}, {a}, #{imm:#x}"]
            case _, (a, b) if line.shift:
                return [f"{MNEMONICS[line.op]} {d}, {a}, {b}, {MNEMONICS[line.shift[0]]} #{line.shift[1]}"]
            case _, (a, b):
                operands = f"s {d}, {b}" if low and d == a else f" {d}, {a}, {b}"
                return [MNEMONICS[line.op] + operands]
        return self._control(line, imm)

    def _control(self, line: Line, imm: int) -> list[str]:
        match line.op, line.sources:
            case "call" | "call-far", ():
                return [f"bl {line.label}"]
            case "call-long", ():
                return [*self.symbol(line.spare, line.label), f"blx {line.spare}"]
            case "call-register", (a,):
                return [f"blx {a}"]
            case "return", ():
                return ["bx lr"]
            case "return-from", ():
                return self._access("ldr", "pc", self.stack, imm, 4, line.result)
            case "branch-nonzero", (a,):
                return [f"cmp {a}, #0", *self._unless_zero(line, imm)]
            case "count-down", (a,):
                return [f"subs {a}, {a}, #1", *self._unless_zero(line, imm)]
            case "take-mask", ():
                return [f"mrs {line.result}, primask", "cpsid i"]
            case "mask", ():
                return ["cpsid i"]
            case "restore-mask", (a,):
                return [f"msr primask, {a}"]
            case "take-pending", ():
                return ["isb"]
        raise ValueError(f"Thumb-2 has no {line.op}")

    def _unless_zero(self, line: Line, distance: int) -> list[str]:
        if distance < self.conditional_reach:
            return [f"bne {line.label}"]
        if distance < self.call_reach:
            return ["beq 1f", f"{'b' if distance < self.jump_reach else 'bl'} {line.label}", "1:"]
        return ["beq 1f", *self.symbol(line.spare, line.label), f"mov pc, {line.spare}", "1:"]

    def _access(
        self, mnemonic: str, register: str, base: str, offset: int, size: int, spare: str
    ) -> list[str]:
        mnemonic += SIZE_SUFFIXES[size]
        if self.reaches(offset, size):
            return [f"{mnemonic} {register}, [{base}, #{offset}]"]
        return [*self._add(spare, base, offset), f"{mnemonic} {register}, [{spare}]"]

    def _add(self, d: str, a: str, number: int) -> list[str]:
        mnemonic, rest = ("sub", -number) if number < 0 else ("add", number)
        lines = []
        while rest > 4095:
            top = rest & 0xFF << rest.bit_length() - 8
            lines.append(f"{mnemonic} {d}, {a}, #{top}")
            rest, a = rest - top, d
        if rest > 0 or not lines:
            narrow = d in LOW and a in LOW and rest < (256 if d == a else 8)
            lines.append(f"{mnemonic}{flags_suffix(narrow)} {d}, {a}, #{rest}")
        return lines

    def enter(self, saved: Sequence[str], frame_bytes: int) -> list[str]:
        return [
            f"push {{{', '.join(saved)}}}",
            *self.unwinding(saved, 4 * len(saved)),
            *self.move_stack(-self._below(saved, frame_bytes)),
        ]

    def leave(self, saved: Sequence[str], frame_bytes: int) -> list[str]:
        restored = ", ".join((*saved[:-1], "pc"))
        return [*self.move_stack(self._below(saved, frame_bytes)), f"pop {{{restored}}}"]

    def saved_offset(self, saved: Sequence[str]) -> int:
        return -4 * len(saved)

    def wipe(self, defers: bool) -> list[str]:
        def zero(size: int) -> list[str]:
            store = [f"str{SIZE_SUFFIXES[size]} r2, [r0]", "ands r2, r2"]
            if defers:
                store = ["mrs r3, primask", "cpsid i", *store, "msr primask, r3"]
            return [*store, f"adds r0, #{size}", f"subs r1, #{size}"]

        words = ["1:", *zero(4), "2:", "cmp r1, #4", "bcs 1b"]
        last_bytes = ["cmp r1, #0", "bne 3f", "bx lr"]
        one_byte = ["3:", *zero(1), "4:", "lsls r3, r0, #30", "beq 2b", "cmp r1, #0", "bne 3b", "bx lr"]
        return ["movs r2, #0", "b 4f", *words, *last_bytes, *one_byte]

    def _below(self, saved: Sequence[str], frame_bytes: int) -> int:
        return frame_bytes + self.saved_bytes(saved) - 4 * len(saved)

    def function_directives(self, name: str) -> list[str]:
        return [".thumb_func", *super().function_directives(name)]


ISA = Thumb2
