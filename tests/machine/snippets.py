"""Random pieces of assembly that can follow one another in any order.

They leave alone the link register and one small index register, and move their base register and the
stack pointer only by a few words.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from elftools.elf.elffile import ELFFile

from aesgen.verify.isa.riscv import riscv
from aesgen.verify.isa.thumb import THUMB
from aesgen.verify.symbolic import Isa

# <a|b> is a choice, <3..9> a number, and <name> one of the choices in a core's `words`.
THUMB1 = """
<ands|eors|orrs|bics|adcs|sbcs|lsls|lsrs|asrs|rors|mvns|tst|cmp|cmn|movs> <lo>, <lo>
<adds|subs> <lo>, <lo>, <<lo>|#<0..7>>
<adds|subs|movs|cmp> <lo>, #<0..255>
<lsls|lsrs|asrs> <lo>, <lo>, #<1..31>
<lsrs|asrs> <lo>, <lo>, #32
<lsls|lsrs|asrs|rors> <lo>, r6
<uxtb|uxth|sxtb|sxth|rev|rev16|revsh> <lo>, <lo>
<mov|add|cmp> <r>, <r>
muls r1, <lo>, r1
rsbs <lo>, <lo>, #0
<ldr|str> <lo>, [<r7|sp>, #4*<0..31>]
<ldrb|strb> <lo>, [r7, #<0..31>]
<ldrh|strh> <lo>, [r7, #2*<0..31>]
<ldr|str|ldrb|strb|ldrh|strh|ldrsb|ldrsh> <lo>, [r7, r6]
<ldm|stm> r7!, {<r0|r0, r2|r1, r3, r4>}
<push|pop> {<r0|r0, r2|r1, r3, r4>}
<add|sub> sp, #4*<1..9>
add <lo>, sp, #4*<0..9>
<nop|>; <ldr|adr> <lo>, 1f; b 2f; .p2align 2; 1: .word <0..4294967295>; 2:
push {r0, lr}; bl 1f; b 2f; 1: push {r1, lr}; pop {r2, pc}; 2: pop {r3, r4}; mov lr, r4
cmp <lo>, <lo>; b<cc> 1f; adds r0, #1; 1:
b<cc> 1f; adds r0, #1; 1:
"""
THUMB2 = """
<and|eor|orr|bic|orn|add|sub|rsb|adc|sbc><s|> <r>, <r>, <operand>
<and|eor|orr|bic|orn|add|sub|rsb|adc|sbc><s|> <r>, <r>, <operand>
<mov|movs|mvn|mvns|cmp|cmn|tst|teq> <r>, <operand>
<lsl|lsr|asr|ror><s|> <r>, <r>, <<r>|r6|#<1..31>>
<addw|subw> <r>, <r>, #<0..4095>
<movw|movt> <r>, #<0..65535>
<uxtb|uxth|sxtb|sxth|uxtb16> <r>, <r><|, ror #8|, ror #16|, ror #24>
<uxtab|uxtah|sxtab|sxtah> <r>, <r>, <r><|, ror #8>
<ubfx|sbfx|bfi> <r>, <r>, #<0..15>, #<1..16>
bfc <r>, #<0..15>, #<1..16>
<rev|rev16|rbit|clz> <r>, <r>
<mul|udiv> <r>, <r>, <r>
<mla|mls> <r>, <r>, <r>, <r>
<umull|smull|umlal> r0, r9, <r>, <r>
smmla r0, <r>, <r>, <r>
uadd8 <r>, <r>, <r>; sel <r>, <r>, <r>
pkhbt <r>, <r>, <r><|, lsl #<1..31>>
pkhtb <r>, <r>, <r>, asr #<1..31>
<ldr|str|ldrb|strb|ldrh|strh|ldrsb|ldrsh> <r>, <[r7, #<-99..299>]|[r7, r6, lsl #<0..3>]|<back>>
<ldrd|strd> <r0, r9|r3, r2>, <[r7, #4*<-9..9>]|<back>>
<ldm|stm|ldmdb|stmdb> r7<!|>, {<r0, r9|r1, r2, r8, r12>}
mov r1, r7; ldm r1, {r0, r1, r2}
<push|pop> {<r8|r0, r9|r1, r2, r8, r12>}
<nop|>; 1: nop; <ldr.w|adr.w|ldrsh> <r>, <1b|2f>; 2: nop; nop
<cbz|cbnz> <lo>, 1f; adds r0, #1; nop; 1:
ite <eq; addeq r0, r1; eorne r2, r3|hi; movhi r0, #1; movls r0, #0|lt; lsllt r1, r2, #3; ldrge r1, [r7]>
cmp <r>, <r>; itete cs; addcs r0, #1; strcc r1, [r7, #4]!; cmpcs r2, r3; subscc r9, r0, r1
it <ne; bne|mi; bmi> 1f; adds r0, #1; 1:
and r0, r6, #1; tbb [pc, r0]; .byte 1, 2; adds r1, #1; adds r2, #1
"""
RV32 = """
<add|sub|and|or|xor|sll|srl|sra|slt|sltu> <r>, <r>, <r>
<add|sub|and|or|xor|sll|srl|sra|slt|sltu> <r>, <r>, <r>
<addi|andi|ori|xori|slti|sltiu> <r>, <r>, <0|-1|<-2048..2047>>
<slli|srli|srai> <r>, <r>, <0..31>
<lui|auipc> <r>, <0..1048575>
<lw|lh|lhu|lb|lbu|sw|sh|sb> <r>, <<-99..99>|4*<-9..9>>(s0)
<beq|bne|blt|bge|bltu|bgeu> <r>, <r>, 1f; addi a0, a0, 1; 1:
jal t0, 1f; j 2f; 1: jalr t0, 0(t0); 2:
<mul|mulh|mulhu|mulhsu> <r>, <r>, <r>
<div|divu|rem|remu> <r>, <r>, <r>
"""
RV64 = """
<addw|subw|sllw|srlw|sraw|mulw> <r>, <r>, <r>
<divw|divuw|remw|remuw> <r>, <r>, <r>
<slliw|srliw|sraiw|addiw> <r>, <r>, <0..31>
<slli|srli|srai> <r>, <r>, <32..63>
<ld|sd|lwu> <r>, <<-99..99>|8*<-9..9>>(s0)
"""
# Each has a compressed form.
RVC = """
c.<add|mv|sub|and|or|xor> <c>, <c>
c.<addi|li|andi> <c>, <-32|<-|><1..31>>
c.<slli|srli|srai> <c>, <1..31>
c.lui <c>, <<1..31>|<1048544..1048575>>
c.addi16sp sp, 16*<-32|<-|><1..31>>; mv a0, sp; mv sp, s0
c.addi4spn <c>, sp, 4*<1..255>
c.<lw|sw> <c>, 4*<0..31>(s0)
c.<lwsp|swsp> <c>, 4*<0..63>(sp)
c.<beqz|bnez> <c>, 1f; c.addi a0, 1; 1:
mv t1, ra; jal t0, 1f; c.j 2f; 1: c.jalr t0; 2: mv a1, ra; mv ra, t1
"""
RV32C = "mv t1, ra; c.jal 1f; c.j 2f; 1: mv a0, ra; c.jr ra; 2: mv ra, t1\n"
RV64C = """
c.<addw|subw> <c>, <c>
c.addiw <c>, <-32..31>
c.<slli|srli|srai> <c>, <32..63>
c.<ld|sd> <c>, 8*<0..31>(s0)
c.<ldsp|sdsp> <c>, 8*<0..63>(sp)
"""
_ARM_WORDS = {
    "lo": "r0|r1|r2|r3|r4|r5",
    "r": "r0|r1|r2|r3|r8|r9|r10|r11|r12",
    "cc": "eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le",
    "operand": "<r>|<r>, <lsl|lsr|asr|ror> #<1..31>|#<0..255>*<1|0x10001|0x1000100|0x1010101|16|0x1000000>",
    "back": "[r7, #4*<-9..9>]!|[r7], #4*<-9..9>",
}
_RISCV_WORDS = {"r": "zero|t0|t1|a0|a1|a2|a5", "c": "a0|a1|a2|a5"}


@dataclass(frozen=True, eq=False, repr=False)
class Core:
    isa: Isa
    triple: str
    cpu: str
    templates: str
    words: dict
    base: int  # the numbers of the base and the index register
    index: int
    ending: str = "ret"

    @property
    def is_arm(self):
        return self.isa is THUMB


CORES = {
    "armv6-m": Core(THUMB, "thumb-freestanding-eabi", "cortex_m0", THUMB1, _ARM_WORDS, 7, 6, "bx lr"),
    "thumb-2": Core(
        THUMB, "thumb-freestanding-eabi", "cortex_m4", THUMB1 + THUMB2, _ARM_WORDS, 7, 6, "bx lr"
    ),
    "rv32i": Core(riscv(32), "riscv32-freestanding-none", "generic_rv32+m+zbkb", RV32, _RISCV_WORDS, 8, 9),
    "rv64i": Core(
        riscv(64), "riscv64-freestanding-none", "generic_rv64+m+zbkb", RV32 + RV64, _RISCV_WORDS, 8, 9
    ),
    "rv32c": Core(riscv(32), "riscv32-freestanding-none", "generic_rv32+c", RVC + RV32C, _RISCV_WORDS, 8, 9),
    "rv64c": Core(riscv(64), "riscv64-freestanding-none", "generic_rv64+c", RVC + RV64C, _RISCV_WORDS, 8, 9),
}


def assemble(core, texts):
    """The bytes of each text, padded to whole words."""
    source = [".syntax unified" if core.is_arm else ".option norelax"]
    for number, text in enumerate([*texts, ""]):
        source += [".p2align 2", f"piece{number}:", *text.split(";")]
    with TemporaryDirectory() as scratch:
        Path(scratch, "a.s").write_text("\n".join(source) + "\n")
        command = ["cc", "-target", core.triple, f"-mcpu={core.cpu}", "-c", "a.s", "-o", "a.o"]
        subprocess.run([sys.executable, "-m", "ziglang", *command], cwd=scratch, check=True)
        with Path(scratch, "a.o").open("rb") as file:
            elf = ELFFile(file)
            code = elf.get_section_by_name(".text").data()
            at = {
                symbol.name: symbol["st_value"]
                for symbol in elf.get_section_by_name(".symtab").iter_symbols()
            }
    return [code[at[f"piece{number}"] : at[f"piece{number + 1}"]] for number in range(len(texts))]


@cache
def pool(core):
    """Pairs of text and bytes, 20 from each template; and the bytes that return."""
    rng = Random(1)

    def choose(match):
        if bounds := re.fullmatch(r"(-?\d+)\.\.(\d+)", match[1]):
            return str(rng.randint(int(bounds[1]), int(bounds[2])))
        return f"<{core.words[match[1]]}>" if match[1] in core.words else rng.choice(match[1].split("|"))

    def expand(text):
        return expand(re.sub("<([^<>]*)>", choose, text)) if "<" in text else text

    texts = [expand(template) for template in core.templates.split("\n") if template for _ in range(20)]
    *codes, ending = assemble(core, [*texts, core.ending])
    return list(zip(texts, codes, strict=True)), ending
