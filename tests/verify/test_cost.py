"""The cost model, on snippets that are counted by hand in their comments."""

import pytest

from aesgen.verify.bench.cost import CostModel
from aesgen.verify.bench.stages import by_stage
from aesgen.verify.emulate import load
from tests.verify.folders import handwritten

M0_COST = """[cost]
load = 2
pipelined_load = 2
store = 2
indexed_store = 2
per_word = 1
taken_branch = 1
call = 1
"""
CALL_BACK = "push {r3, lr}; mov r3, r1; mov r0, r2; mov r1, sp; movs r2, #4; blx r3; pop {r3, pc}"

# The body, then its cycles on the M4 and on the M0+. `bx lr` is 2 on both. r0 points at itself.
THUMB = [
    ("movs r1, #1; eors r1, r0; bx lr", 4, 4),
    ("ldr r1, [r0]; ldr r2, [r0, #4]; ldrb r3, [r0]; bx lr", 2 + 1 + 1 + 2, 8),
    ("ldr r1, [r0]; ldr r2, [r1]; bx lr", 2 + 2 + 2, 6),  # the first supplies the base
    ("ldr r1, [r0, #4]; ldr r2, [r0, r1]; bx lr", 2 + 2 + 2, 6),  # or the offset
    ("ldr r1, [r0]; nop; ldr r2, [r0]; bx lr", 2 + 1 + 2 + 2, 7),
    ("str r0, [r0]; ldr r2, [r0]; bx lr", 1 + 2 + 2, 6),
    ("movs r1, #8; str r1, [r0, r1]; bx lr", 1 + 2 + 2, 5),
    ("movs r1, #8; ldr r2, [r0]; str r1, [r0, r1]; bx lr", 1 + 2 + 1 + 2, 7),
    ("ldm r0!, {r1-r3}; ldr r1, [r0]; bx lr", 4 + 2 + 2, 8),
    ("push {r4, r5, lr}; pop {r4, r5, pc}", 4 + 4 + 1, 4 + 4 + 2),
    ("movs r1, #3; 1: subs r1, #1; bne 1b; bx lr", 1 + 3 + 2 + 2 + 1 + 2, 11),
    ("b 1f; 1: bx lr", 4, 4),  # a jump to the next instruction is still taken
    ("push {r4, lr}; bl 1f; pop {r4, pc}; 1: bx lr", 3 + 2 + 2 + 4, 3 + 3 + 2 + 5),
    (CALL_BACK, 3 + 4 + 2 + 4, 3 + 4 + 2 + 5),  # nothing inside the callback counts
    (".rept 3000; ldr r1, [r0]; .endr; bx lr", 3001 + 2, 6002),  # over pages
]
THUMB_2 = [
    ("ldrd r1, r2, [r0]; strd r1, r2, [r0]; bx lr", 3 + 3 + 2),
    ("push {r4, lr}; ldr r4, [sp], #4; ldr pc, [sp], #4", 3 + 2 + 2 + 1),  # the write-back supplies sp
    ("eor r1, r1, r0, ror #8; movw r2, #1; cmp r2, #1; it eq; addeq r1, #1; bx lr", 7),
]


def costs(folder, machine_name, bodies, tables=""):
    assembly = {f"f{index}": body for index, body in enumerate(bodies)}
    machine = load(handwritten(folder, machine_name, assembly=assembly, tables=tables))
    model, data = CostModel(machine.manifest.target, machine.image), machine.new("ctx")
    found = []
    for function in assembly:
        data.write(data.address.to_bytes(4, "little") + bytes(4))
        machine.call(function, data, *machine.rng)  # tracing must also see code that has run before
        with machine.tracing() as trace:
            machine.call(function, data, *machine.rng)
        found.append(model.by_address(trace))
    return machine, found


@pytest.mark.parametrize(
    ("machine", "tables", "cases"),
    [
        ("cortex-m4", "", {body: m4 for body, m4, _ in THUMB} | dict(THUMB_2)),
        ("m0", M0_COST, {body: m0 for body, _, m0 in THUMB}),
        ("thumb", "", {CALL_BACK: 7, "ldm r0, {r1-r3}; ldr r1, [r0]; bx lr": 3}),  # no figures: instructions
        ("rv32i", "", {"lw a1, 0(a0); li a2, 3; 1: addi a2, a2, -1; bnez a2, 1b; sw a1, 0(a0); ret": 10}),
        ("zbkb", "", {"rori a1, a1, 3; addi a1, a1, 1; andn a1, a1, a0; xnor a1, a1, a0; ret": 5}),
        ("aarch64", "", {"ldr w1, [x0]; b 1f; nop; 1: ret": 3}),
    ],
)
def test_costs(tmp_path, machine, tables, cases):
    _, found = costs(tmp_path, machine, cases, tables)
    assert {body: cost.total() for body, cost in zip(cases, found, strict=True)} == cases


def test_stages(tmp_path):
    body = "nop; // stage: pack; ldr r1, [r0] // t1; // stage: sbox; nop; nop; // stage: pack; bx lr"
    machine, (cost,) = costs(tmp_path, "cortex-m4", [body])
    assert list(by_stage(tmp_path, machine.image, cost).items()) == [
        ("pack", 4),
        ("sbox", 2),
        ("aesgen_kernels.S", 1),
    ]
