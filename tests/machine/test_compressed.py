"""RISC-V's short encodings: the checkers read them, and no flag puts one into a kernel."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import aesgen
from aesgen.manifest import Manifest
from aesgen.verify.build.toolchain import build_image
from aesgen.verify.isa.microcode import UnknownInstruction
from aesgen.verify.isa.riscv import riscv
from tests.machine.snippets import CORES, assemble
from tests.verify.folders import edit, require_compiler

GCC, CLANG, ZIG = "riscv64-unknown-elf-gcc", "clang --target=riscv32", None
OLD = Path(__file__).with_name("rv32e-0.1.0")  # the S-box, as that release compiled it


def powers(low, high):
    return [1 << bit for bit in range(low, high)]


# Every bit of every immediate, alone.
BOTH = [
    *(f"{name} a1, a1, {n}" for name in ("addi", "andi") for n in (*powers(0, 5), -32)),
    *(f"{name} s1, s1, {n}" for name in ("slli", "srli", "srai") for n in powers(0, 5)),
    *(f"{name} a2, a2, a5" for name in ("add", "sub", "and", "or", "xor", "mul")),
    *(f"addi sp, sp, {n}" for n in (*powers(5, 9), 48, -512)),
    *(f"addi a3, sp, {n}" for n in powers(2, 10)),
    *(f"lui t3, {n}" for n in (*powers(0, 5), 0xFFFE0)),
    *(f"{name} a4, {n}(s1)" for name in ("lw", "sw") for n in powers(2, 7)),
    *(f"{name} t4, {n}(sp)" for name in ("lw", "sw") for n in powers(2, 8)),
    *(f"{name} a0, zero, {n}" for name in ("beq", "bne") for n in (*powers(1, 8), -256)),
    *(f"jal zero, {n}" for n in (*powers(1, 11), -2048)),
    *(f"{name} a0, {n}(a1)" for name in ("lbu", "sb") for n in (1, 2)),
    *(f"{name} a0, 2(a1)" for name in ("lhu", "lh", "sh")),
    *("addi t1, zero, -7", "add t1, zero, s7", "jalr zero, 0(t2)", "andi a0, a0, 255", "xori a0, a0, -1"),
]
WIDE = [
    *(f"{name} a4, {n}(s1)" for name in ("ld", "sd") for n in powers(3, 8)),
    *(f"{name} t4, {n}(sp)" for name in ("ld", "sd") for n in powers(3, 9)),
    *("addiw a0, a0, -3", "addw a0, a0, a1", "subw a0, a0, a1", "srai a0, a0, 32"),
]


@pytest.mark.parametrize(("bits", "texts"), [(32, BOTH), (64, BOTH + WIDE)], ids=["rv32", "rv64"])
def test_a_compressed_instruction_is_its_expansion(bits, texts):
    core = CORES[f"rv{bits}i"]
    shorts, longs = assemble(replace(core, cpu=f"{core.cpu}+c+zcb"), texts), assemble(core, texts)
    for text, short, long in zip(texts, shorts, longs, strict=True):
        for read in (core.isa.decode, core.isa.classify):
            assert read(short, 0x1000)[0] == replace(read(long, 0x1000)[0], size=2), text


@pytest.mark.parametrize("half", ["0000", "0290", "0061", "0240", "0280", "0020", "0615", "2d9d"])
def test_reserved_and_foreign_encodings_are_refused(half):
    """Zero, ebreak, flw, lwsp to zero, jr zero, fld, a shift by 33, and addw."""
    with pytest.raises(UnknownInstruction):
        riscv(32).decode(bytes.fromhex(half), 0)


def kernel_bytes(folder, cc=None, flags=()):
    image = build_image(folder, Manifest.read(folder), cc, flags)
    return image.read(image.assembly.start, len(image.assembly))


@pytest.fixture(scope="module")
def sbox(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sbox")
    aesgen.compile("boyar-peralta", target="rv32e").write(folder)
    return folder, kernel_bytes(folder)


@pytest.mark.parametrize(
    ("cc", "flags"),
    [
        (GCC, "-march=rv32ec"),
        (GCC, "-march=rv32imac -mabi=ilp32 -mrelax -Os -Wl,--relax -Wl,--gc-sections"),
        (CLANG, "-march=rv32imac -mabi=ilp32 -mrelax"),
        (ZIG, "-mcpu=generic_rv32+m+a+c+zcb+relax -mabi=ilp32"),
        pytest.param(ZIG, "-mcpu=generic_rv32+m+zca+zcb+zcmp+relax -mabi=ilp32", marks=pytest.mark.slow),
    ],
)
def test_no_flag_changes_a_kernel(sbox, cc, flags):
    require_compiler(cc)
    folder, plain = sbox
    assert kernel_bytes(folder, cc, flags.split()) == plain


def test_without_its_directives_a_kernel_is_compressed(sbox, tmp_path):
    require_compiler(GCC)
    kernels = shutil.copytree(sbox[0], tmp_path / "out") / "aesgen_kernels.S"
    kernels.write_text(re.sub(r"\.option .*", "", kernels.read_text()))
    assert len(kernel_bytes(kernels.parent, f"{GCC} -march=rv32ec")) < len(sbox[1])


def test_compression_breaks_a_released_folder_and_the_directives_mend_it(tmp_path):
    require_compiler(GCC)
    folder, cc = shutil.copytree(OLD, tmp_path / "out"), f"{GCC} -march=rv32ec"
    assert aesgen.prove(folder, cc=cc).verdict == "leaks"
    edit(folder / "aesgen_kernels.S", "    .text", ".option norvc\n.option norelax\n.text")
    report = aesgen.prove(folder, cc=cc)
    assert report
    assert any("too few for a real core" in limit for limit in report.limits)
