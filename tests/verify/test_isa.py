"""An image's instruction set is found from its ELF header, and any bytes at all can be classified."""

import struct
from random import Random

import pytest

from aesgen.errors import CannotRun
from aesgen.verify.build.header import Header
from aesgen.verify.build.image import Image
from aesgen.verify.isa import isa_of
from aesgen.verify.isa.aarch64 import AARCH64
from aesgen.verify.isa.microcode import UnknownInstruction
from aesgen.verify.isa.riscv import riscv
from aesgen.verify.isa.thumb import THUMB
from aesgen.verify.isa.usage import CostClass

ARM, X86_64, XTENSA, ARM_64, RISCV = 40, 62, 94, 183, 243
ISAS = [THUMB, AARCH64, riscv(32), riscv(32, embedded=True), riscv(64)]


def image(machine, bits=32, flags=0, order="<"):
    """An ELF header and nothing else."""
    identity = b"\x7fELF" + bytes([bits // 32, 1 if order == "<" else 2, 1]) + bytes(9)
    layout = f"{order}HHI3{'I' if bits == 32 else 'Q'}I6H"
    fields = struct.pack(layout, 2, machine, 1, 0, 0, 0, flags, *[0] * 6)
    return Image(identity + fields + bytes(64), Header({}, (), {}))


@pytest.mark.parametrize(
    ("given", "name"),
    [
        (image(ARM), "thumb"),
        (image(ARM_64, 64), "aarch64"),
        (image(RISCV), "rv32i"),
        (image(RISCV, flags=8), "rv32e"),
        (image(RISCV, 64), "rv64i"),
    ],
)
def test_the_isa_comes_from_the_elf_header(given, name):
    assert isa_of(given).name == name


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        (image(X86_64, 64), "EM_X86_64"),
        (image(XTENSA), "EM_XTENSA"),
        (image(0x7FF0), "32752"),
        (image(ARM, order=">"), "big-endian"),
        (image(ARM_64), "32-bit pointers"),
        (Image(b"\0asm\1\0\0\0", Header({}, (), {})), "not an ELF file"),
    ],
)
def test_any_other_image_is_refused(given, complaint):
    with pytest.raises(CannotRun, match=complaint):
        isa_of(given)


@pytest.mark.parametrize("isa", ISAS, ids=lambda isa: isa.name)
def test_any_bytes_are_classified(isa):
    usages = isa.classify(Random(0).randbytes(4000) + bytes(4), 0x100)
    ends = [usage.address + usage.size for usage in usages]
    assert [usage.address for usage in usages] == [0x100, *ends[:-1]]
    assert ends[-1] == 0x100 + 4004


@pytest.mark.parametrize("isa", ISAS, ids=lambda isa: isa.name)
def test_each_register_has_one_role(isa):
    roles = [*isa.caller_saved, *isa.callee_saved, isa.stack_pointer, isa.link]
    assert len(roles) == len(set(roles))
    assert {name for number, name in enumerate(isa.registers) if number not in roles} <= {"zero", "x18"}
    assert set(isa.arguments) < set(isa.caller_saved)


@pytest.mark.parametrize(
    ("isa", "code", "cost_class", "registers"),
    [
        (THUMB, "51e8000f", CostClass.LOAD, {"r0", "r1"}),  # ldrex r0, [r1]
        (riscv(32), "33a5c520", CostClass.OTHER, {"a0", "a1", "a2"}),  # sh1add a0, a1, a2
        (AARCH64, "010040b9", CostClass.OTHER, set()),  # ldr w1, [x0]
    ],
)
def test_an_instruction_with_no_microcode_is_classified_but_not_decoded(isa, code, cost_class, registers):
    (usage,) = isa.classify(bytes.fromhex(code), 0)
    assert (usage.cost_class, usage.registers) == (cost_class, set(map(isa.number, registers)))
    with pytest.raises(UnknownInstruction):
        isa.decode(bytes.fromhex(code), 0)


def test_an_unfinished_it_block_does_not_change_what_is_decoded_next():
    THUMB.classify(bytes.fromhex("04bf"), 0)  # itt eq
    assert THUMB.decode(bytes.fromhex("4840"), 0)[0].text == "eors r0, r1"
