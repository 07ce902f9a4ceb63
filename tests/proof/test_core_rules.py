"""The rules for real cores, on sequences whose verdict is known from RTL or from a published simulator."""

import re
from functools import cache

import pytest

from aesgen.errors import AesgenError
from aesgen.progress import silent
from aesgen.target import FIRST_RESOURCES
from aesgen.verify.build.image import Segment
from aesgen.verify.prove.machine_code import MachineSymbols, Recorder
from aesgen.verify.prove.strategy import prove_trace
from aesgen.verify.prove.trace import Trace
from aesgen.verify.symbolic import Executor
from aesgen.verify.symbolic.memory import RAM
from tests.machine.snippets import CORES, assemble

CODE = 0x10000
PORTS = ("read-ports", "write-port", "held-port")
MODELS = {
    "read ports alone": ("rv32i", ("read-ports",)),
    "riscv": ("rv32i", (*PORTS, "stale-reads-1")),
    "vexriscv": ("rv32i", (*PORTS, "stale-reads-4", "bus-port", "load-shifter")),
    "branch shadow": ("rv32i", ("read-ports", "stale-reads-1", "branch-shadow")),
    "jump shadow": ("rv32i", ("read-ports", "stale-reads-4", "jump-shadow")),
    "m4": ("thumb-2", ("joint-operands", "store-operand", "flags")),
    "m0": ("armv6-m", ("joint-operands", "store-operand", "flags", "memory-operands")),
}

# a0 and a1 share a, and b0 and b1 share b. c and r are independent, and d, e and f start as zeros.
# P points to zeros, but for a0 and a1 in its words 12 and 13. On RISC-V, `held` starts as a1.
REGISTERS = {
    "rv32i": {
        "a0": 18,
        "a1": 20,
        "b0": 19,
        "b1": 21,
        "c": 22,
        "r": 23,
        "d": 5,
        "e": 6,
        "f": 7,
        "held": 28,
        "P": 9,
    },
    "thumb-2": {"a0": 1, "a1": 2, "b0": 3, "b1": 4, "c": 5, "r": 6, "d": 7, "e": 8, "f": 9, "P": 0},
    "armv6-m": {"a0": 1, "a1": 2, "b0": 3, "c": 4, "r": 5, "d": 6, "e": 7, "P": 0},
}
N = "and zero, zero, zero"
BOTH = "xor zero, a0, a1"
TAKEN, BACK = "beqz zero, 1f", "bnez zero, 1b"

# For each sequence, the resource in which it leaks, or None if it is safe.
ANSWERS = {
    "riscv": {
        "xor d, a0, r; xor e, c, a1": "read-ports",
        f"xor d, a0, r; {N}; xor e, c, a1": None,
        # This one was clean on RTL, but the write port is not trusted to be cleared by a write to `zero`.
        f"and d, a0, b1; {N}; and e, b0, a1": "write-port",
        f"xor d, a0, r; {N}; xor e, b0, a1": None,
        "xor d, a0, r; nop; xor e, b0, a1": None,
        "and d, a0, b1; xor f, c, r; and e, b0, a1": None,
        "xor d, a0, r; lw f, 0(P); xor e, b0, a1": None,
        "xor d, a0, r; sw zero, 0(P); xor e, b0, a1": None,
        "and d, a0, b1; xor e, r, d": None,
        "and d, a0, b1; xor e, r, d; and f, b0, a1": "read-ports",
        "xor d, r, a0; lw e, 20(P)": "read-ports",
        "xor d, r, a0; xori e, c, 20": "read-ports",
        "xor d, r, a0; sw a1, 0(P)": "read-ports",
        "xor d, r, a0; lw e, 32(P)": None,
        "xor d, a0, r; lui e, 0xa0": "read-ports",
        "xor d, a0, r; lui e, 0x1": None,
        "lw e, 52(P); xor d, a0, zero": "write-port",
        "xor held, c, r; xor e, held, r; xor f, a0, r": "read-ports",
        f"xor held, c, r; {N}; {N}; xor f, a0, r; xor e, held, r": None,
        f"sw a0, 0(P); {N}; {N}; xor d, r, a1": None,
        "xor d, r, a0; lw e, 0(P); lw f, 32(P); xor d, a1, c": "held-port",
        "xor d, a0, r; lw x16, 48(P)": None,
        "xor d, a1, r; lw x16, 48(P)": "read-ports",  # its offset names its own destination
        f"{N}; jal zero, 1f; 1: {N}": "read-ports",  # a linker may make it name both shares
    },
    "read ports alone": {
        "and d, a0, b1; and e, b0, a1": "read-ports",
        **{
            f"and d, a0, b1; {between}; and e, b0, a1": None
            for between in (N, "nop", "xor f, c, r", "lw f, 0(P)", "sw zero, 0(P)")
        },
        "xor held, c, r; xor e, held, r; xor f, a0, r": None,
    },
    "vexriscv": {
        f"xor held, c, r; {N}; {N}; xor f, a0, r; xor e, held, r": "read-ports",
        f"xor held, c, r; {N}; {N}; {N}; xor f, a0, r; xor e, held, r": None,
        f"sw a0, 0(P); {N}; {N}; xor d, r, a1": "bus-port",
        f"sw a0, 0(P); {N}; sw zero, 0(P); xor d, r, a1": None,
        f"lw e, 48(P); xor f, c, c; {N}; xor d, r, a1": "read-ports",
        f"lw e, 48(P); lw f, 0(P); {N}; xor d, r, a1": None,
    },
    "branch shadow": {
        f"{TAKEN}; {BOTH}; 1: {N}": "branch-shadow",
        f"{TAKEN}; {N}; {BOTH}; 1: {N}": None,
        f"{TAKEN}; xor d, a0, r; 1: xor e, c, a1": "branch-shadow",
        f"{TAKEN}; xor d, a0, r; 1: {N}; xor e, c, a1": None,
        f"{TAKEN}; lw d, 20(P); 1: xor e, r, a0": "branch-shadow",
        f"xor held, c, r; {TAKEN}; xor d, held, r; 1: xor e, a0, r": None,
        f"{TAKEN}; jal zero, 1f; 1: {N}": "branch-shadow",
        f"{TAKEN}; .word 0; 1: {N}": "branch-shadow",
        f"bnez zero, 1f; xor d, a0, r; {N}; 1: xor e, c, a1": None,
    },
    "jump shadow": {
        f"{TAKEN}; {N}; {N}; {BOTH}; 1: {N}": "jump-shadow",
        f"{TAKEN}; {N}; {N}; {N}; {BOTH}; 1: {N}": None,
        f"{TAKEN}; xor d, a0, r; {N}; xor e, c, a1; 1: {N}": "jump-shadow",
        f"{TAKEN}; {N}; {N}; xor d, a0, r; 1: lw e, 52(P)": "jump-shadow",
        f"xor held, c, r; {TAKEN}; xor d, held, r; {N}; {N}; 1: xor e, a0, r": "jump-shadow",
        f"beqz zero, 2f; {N}; {N}; {N}; 1: {N}; {BOTH}; 2: {N}; {BACK}; {N}": "jump-shadow",
        f"beqz zero, 2f; {N}; {N}; {N}; 1: {N}; {N}; {BOTH}; 2: {N}; {BACK}; {N}": None,
        f"{TAKEN}; 1: xor d, a0, zero; and f, P, P; xor e, a1, zero; and f, P, P": "jump-shadow",
        f"bnez zero, 1f; {N}; beqz zero, 2f; {N}; {N}; {N}; 1: {BOTH}; 2: {N}": None,
    },
    "m4": {
        "eor d, a0, r; eor e, c, a1": "joint-operands",
        "eor d, a0, r; ldr f, [P]; str f, [P]; eor e, c, a1": "joint-operands",
        "eor d, a0, r; and P, P, P; eor e, c, a1": None,
        "eor d, r, a0; eor f, c, #1; eor e, a1, c": "joint-operands",
        "eor d, a0, r; mov f, P; eor e, c, a1": "joint-operands",
        "eor d, a0, r; str a1, [P]": "store-operand",
        "str a1, [P]; ldr f, [P, #4]; eor d, a0, r": "store-operand",
        "str a1, [P]; str P, [P, #4]; eor d, a0, r": None,
        "str a1, [P]; and P, P, P; eor d, a0, r": None,
        "str a1, [P]; stm P, {d, e}; eor d, a0, r": "store-operand",
        "movs d, a0; and P, P, P; movs e, a1": "flags N and Z",
        "mov d, a0; and P, P, P; mov e, a1": None,
        "lsls d, a0, #1; ands P, P; lsls e, a1, #1": "flags C",
        "lsls d, a0, #1; ands P, P; cmp P, P; lsls e, a1, #1": None,
        "str d, [P, #48]; str d, [P, #52]": None,
    },
    "m0": {
        "str d, [P, #48]; str d, [P, #52]": "memory-operands",  # a wipe of neighbouring words
        "str d, [P, #48]; ands P, P; str d, [P, #52]": None,
        "ldr a0, [P]; ldr a1, [P]": "memory-operands",
        "eors r, a0; ldr d, [P, #52]": "memory-operands",
        "eors r, a0; ldr e, [P]; ldr d, [P, #52]": None,
    },
}


@cache
def assembled(model):
    name = MODELS[model][0]
    core, registers = CORES[name], REGISTERS[name]

    def spelt(text):
        letter = "r" if core.is_arm else "x"
        return re.sub(
            r"\w+", lambda word: f"{letter}{registers[word[0]]}" if word[0] in registers else word[0], text
        )

    texts = [f"{spelt(text)}; {core.ending}" for text in ANSWERS[model]]
    return dict(zip(ANSWERS[model], assemble(core, texts), strict=True))


def leaking_resource(model, text, resources):
    name, trace = MODELS[model][0], Trace(32)
    symbols, code = (
        MachineSymbols(trace.graph),
        Segment(".text", CODE, assembled(model)[text], False, True, True),
    )
    recorder = Recorder(trace, silent)
    recorder.boundary = lambda *_: None  # a sequence does not clear up after itself
    executor = Executor(CORES[name].isa, [code], symbols, recorder, resources)
    executor.relocated = lambda instruction: instruction.is_relative
    (a0, a1), (b0, b1) = symbols.sharing("a", 2), symbols.sharing("b", 2)
    values = {"a0": a0, "a1": a1, "b0": b0, "b1": b1, "c": symbols.random(), "r": symbols.random()}
    values |= {"held": a1, "P": RAM.start}
    for register, number in REGISTERS[name].items():
        executor.set_register(number, values.get(register, 0))
    executor.memory.write(RAM.start + 48, 4, a0)
    executor.memory.write(RAM.start + 52, 4, a1)
    executor.call(CODE)
    proof = prove_trace(trace, 1)
    assert proof.verdict != "unknown"
    return proof.findings[0].probes[0].resource if proof.findings else None


@pytest.mark.parametrize(("model", "text"), [(model, text) for model in ANSWERS for text in ANSWERS[model]])
def test_known_answer(model, text):
    assert leaking_resource(model, text, MODELS[model][1]) == ANSWERS[model][text]


def test_the_first_five_resources_miss_these():
    for model, text in (("riscv", "xor d, a0, r; xor e, c, a1"), ("m4", "eor d, a0, r; str a1, [P]")):
        assert leaking_resource(model, text, FIRST_RESOURCES) is None


@pytest.mark.parametrize(
    ("model", "resources", "message"),
    [("m4", ["read-ports"], "is RISC-V's"), ("riscv", ["stale-reads-1"], "need read-ports")],
)
def test_a_resource_that_cannot_apply_is_an_error(model, resources, message):
    with pytest.raises(AesgenError, match=message):
        leaking_resource(model, next(iter(ANSWERS[model])), resources)
