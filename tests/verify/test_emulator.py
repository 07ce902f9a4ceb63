"""The emulator holds assembly to the ABI, to alignment and to its stack bound."""

import pytest

from aesgen.verify.check.assembly import reserved_registers, stack_bound
from aesgen.verify.emulate import Fault, load, start
from tests.verify.folders import handwritten

CALL_BACK = "mov r3, r0; mov r0, r1; mov r1, sp; movs r2, #4; blx r3"
THUMB = {
    "loses_r5": "movs r5, #0; bx lr",
    "loses_sp": "sub sp, #8; bx lr",
    "skewed": f"push {{r3, r4, lr}}; {CALL_BACK}; pop {{r3, r4, pc}}",
    "trusts_r2": f"push {{r3, lr}}; {CALL_BACK}; mov r0, r2; pop {{r3, pc}}",
    "literal": "ldr r0, 1f; bx lr; .balign 4; 1: .word 5",
    "word": "ldr r0, [r0]; bx lr",
    "words": "ldm r0!, {r1, r2}; bx lr",
    "deep": "sub sp, #200; str r0, [sp]; add sp, #200; bx lr",
    "shallow": "push {r4, lr}; pop {r4, pc}",
}
RISCV = {
    "loses_s1": "li s1, 0; ret",
    "skewed": "addi sp, sp, -8; sw ra, 4(sp); mv t1, a0; mv a0, a1; mv a1, sp; li a2, 4; jalr t1; "
    "lw ra, 4(sp); addi sp, sp, 8; ret",
    "word": "lw a0, 0(a0); ret",
}
WRAPPERS = """
int aesgen_loses_r5(void), aesgen_deep(int), aesgen_shallow(void);
int aesgen_hides(void) { int result = aesgen_loses_r5(); __asm__ volatile("" ::: "r5"); return result; }
int aesgen_both(int secret) { return aesgen_deep(secret) + aesgen_shallow(); }
"""


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    folders = {
        name: handwritten(tmp_path_factory.mktemp(name), name, c, assembly)
        for name, c, assembly in (
            ("thumb", WRAPPERS, THUMB),
            ("m0", WRAPPERS, THUMB),
            ("riscv32", "", RISCV),
            ("rv32e", "", RISCV),
        )
    }
    loaded = {name: load(folder) for name, folder in folders.items()}
    return lambda name: start(loaded[name].image, loaded[name].manifest)


@pytest.mark.parametrize(
    ("name", "function", "complaint"),
    [
        ("thumb", "loses_r5", "did not keep r5"),
        ("thumb", "hides", "aesgen_loses_r5 did not keep r5"),
        ("thumb", "loses_sp", "did not keep sp"),
        ("thumb", "skewed", "not aligned to 8"),
        ("thumb", "literal", "read data from its own code at aesgen_kernels.S"),
        ("riscv32", "loses_s1", "did not keep s1"),
        ("riscv32", "skewed", "not aligned to 16"),
    ],
)
def test_abi_faults(machines, name, function, complaint):
    machine = machines(name)
    with pytest.raises(Fault, match=complaint):
        machine.call(function, *machine.rng)


def test_rv32e_has_a_looser_stack(machines):
    machine = machines("rv32e")
    assert machine.call("skewed", *machine.rng) == 0


def test_the_callback_clobbers_registers(machines):
    machine = machines("thumb")
    assert machine.call("trusts_r2", *machine.rng) != 4


@pytest.mark.parametrize(
    ("name", "function", "allowed"),
    [("thumb", "word", True), ("thumb", "words", False), ("m0", "word", False), ("riscv32", "word", False)],
)
def test_misaligned_access(machines, name, function, allowed):
    machine = machines(name)
    machine.call(function, machine.buffer(8, offset=4))
    skewed = machine.buffer(b"\1\2\3\4\5\6\7\0", offset=2)
    if allowed:
        assert machine.call(function, skewed) == 0x04030201
    else:
        with pytest.raises(Fault, match="misaligned"):
            machine.call(function, skewed)


def test_a_watched_access_inside_an_it_block(tmp_path):
    body = "cmp r1, #0; itt ne; ldrbne r1, [r0]; addne r1, #1; b 1f; nop; "
    body += "1: cmp r0, r0; adds r0, r1, #2; adds r0, #4; bx lr"
    machine = load(handwritten(tmp_path, "thumb", assembly={"f": body}))
    assert [machine.call("f", b"\x10", taken) for taken in (1, 0, 1)] == [0x17, 6, 0x17]


def test_stack_depth_and_leftovers(machines):
    machine = machines("thumb")
    machine.call("both", 0x12345678)
    assert machine.kernel_stack_used == 200
    assert 200 < machine.stack_used <= 232
    assert machine.stack_content.startswith(bytes.fromhex("78563412"))  # the second kernel did not hide it
    machine.call("shallow")
    assert machine.stack_used == len(machine.stack_content) == 8


def test_stack_bound(tmp_path):
    machine = load(handwritten(tmp_path, "thumb", declarations="#define AESGEN_STACK_BYTES 200\n"))
    assert "200 bytes used" in stack_bound(machine.image, machine.manifest, [8, 200])
    with pytest.raises(Fault, match="204 bytes"):
        stack_bound(machine.image, machine.manifest, [204, 8])


@pytest.mark.parametrize(
    ("name", "body", "used", "unused"),
    [
        ("thumb", "push {r4-r10, lr}; pop {r4-r10, pc}", "r9", "r11"),
        ("riscv32", "sw s11, 6(a0); ret", "s11", "t1"),
    ],
)
def test_reserved_registers(tmp_path, name, body, used, unused):
    machine = load(handwritten(tmp_path, name, assembly={"f": body}, reserve=(unused,)))
    assert unused in reserved_registers(machine.image, machine.manifest)
    machine = load(handwritten(tmp_path, name, assembly={"f": body}, reserve=(unused, used)))
    with pytest.raises(Fault, match=rf"aesgen_kernels.S:\d+ uses {used}"):
        reserved_registers(machine.image, machine.manifest)


ZBKB = {
    "andn a0, a0, a1": 0x12340670,
    "orn a0, a0, a1": 0xFFFFFFFF ^ 0x8000,
    "xnor a0, a0, a1": 0xEDCB798F,
    "rol a0, a0, a1": 0x34567812,
    "ror a0, a0, a1": 0x78123456,
    "rori a0, a0, 4": 0x81234567,
    "pack a0, a0, a1": 0xD0085678,
    "packh a0, a0, a1": 0x0878,
    "rev8 a0, a0": 0x78563412,
    "brev8 a0, a0": 0x482C6A1E,
    "zip a0, a1": 0x51000040,
    "zip a0, a0; unzip a0, a0": 0x12345678,
}
ZBKB_64 = {
    "rori a0, a0, 36": 0x80000000,
    "rori a0, a0, 4; srli a0, a0, 32": 0x80000000,
    "roriw a0, a0, 4; srli a0, a0, 16": 0xFFFF8123,
    "rev8 a0, a0; srli a0, a0, 32": 0x78563412,
    "packw a0, a0, a1; srli a0, a0, 8": 0xFFD00856,
    "pack a0, a0, a1; srli a0, a0, 24": 0x00D00812,
}


@pytest.mark.parametrize(("name", "cases"), [("zbkb", ZBKB), ("zbkb64", ZBKB_64)])
def test_zbkb(tmp_path, name, cases):
    assembly = {f"f{index}": f"{body}; ret" for index, body in enumerate(cases)}
    machine = load(handwritten(tmp_path, name, assembly=assembly))
    found = [machine.call(function, 0x12345678, 0xD008) % 2**32 for function in assembly]
    assert dict(zip(cases, found, strict=True)) == cases
