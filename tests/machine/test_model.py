"""What the executor tells its observer: each rule of the leakage model, on a few instructions."""

from functools import cache

import pytest

from aesgen.target import FIRST_RESOURCES
from aesgen.verify.build.image import Segment
from aesgen.verify.isa.riscv import riscv
from aesgen.verify.symbolic import Crash, Executor, Observer, SecretDependence, UnknownInstruction
from aesgen.verify.symbolic.executor import RANDOM
from aesgen.verify.symbolic.memory import RAM
from tests.machine.snippets import CORES, assemble

CODE = 0x10000
A, B, RESULT, BUS = "operand-latch A", "operand-latch B", "result-latch", "bus"

# The secrets x and y start in r1 and r2 (a1 and a2), and in the first two words of the buffer at r0 (a0).
# Each case names the resources in which something made of x alone meets something made of y alone.
MEETINGS = {
    "thumb-2": {
        "mov r1, r2": {"register r1"},
        "movs r1, #0; mov r1, r2": set(),
        "eor r3, r1, r5; eor r4, r2, r5": {A, RESULT},
        "eor r3, r5, r1; eor r4, r5, r2, ror #8": {B, RESULT},
        "eor r3, r1, r5; eor r4, r5, r2": {RESULT},
        "eor r3, r1, r1; eor r6, r5, r5; eor r4, r2, r2": set(),
        "eor r3, r1, r1; eor r6, r5, #1; eor r4, r2, r2": {B},
        "eor r3, r1, r1; cmp r5, r5; eor r4, r2, r2": {RESULT},
        "eor r3, r1, r1; nop; mov r6, r5; movs r6, #0; lsls r6, r5, #1; eor r4, r2, r2": {A, B, RESULT},
        "eor r3, r1, r1; ldr r6, [r0, #8]; str r6, [r0, #12]; eor r4, r2, r2": {A, B, RESULT},
        "ror r3, r1, #8; eor r4, r2, r5": {A, RESULT},
        "uxtb r3, r1; eor r4, r5, r2": {B, RESULT},
        "eor r3, r1, r5; mvn r6, r5; mvn r4, r2": {A, RESULT},
        "ldr r3, [r0]; ldr r4, [r0, #4]": {BUS},
        "ldm r0, {r3, r4}": {BUS},
        "push {r1, r2}; add sp, #8": {BUS},
        "ldr r3, [r0]; ldr r5, [r0, #8]; ldr r4, [r0, #4]": set(),
        "ldr r3, [r0]; str r5, [r0, #8]; ldr r4, [r0, #4]": {"bus load to load"},
        "str r1, [r0, #8]; ldr r5, [r0, #16]; str r2, [r0, #12]": {"bus store to store"},
        "ldr r3, [r0]; str r2, [r0, #8]": {BUS},
        "str r2, [r0]": {f"memory {RAM.start:#x}"},
        "str r5, [r0]; str r2, [r0]": set(),
        "strb r5, [r0]; str r2, [r0]": {f"memory {RAM.start:#x}"},
        "cmp r0, r0; it ne; movne r1, r2": set(),
    },
    "rv32i": {
        "xor t0, a1, a1; xor t1, a2, a2": {A, B, RESULT},
        "xor t0, a1, a1; xor t2, zero, zero; xor t1, a2, a2": set(),
        "xor t0, a1, a1; xor zero, zero, zero; xor t1, a2, a2": {RESULT},
        "xor t0, a1, a1; xori t2, t2, 1; xor t1, a2, a2": {B},
        "xor t0, a1, a1; nop; li t2, 5; mv t2, a0; slli t2, a0, 1; lui t2, 1; xor t1, a2, a2": {A, B, RESULT},
        "lw zero, 0(a0); lw t1, 4(a0)": {BUS},
        "lw t0, 0(a0); lw zero, 8(a0); lw t0, 4(a0)": {"register t0"},
    },
}
CALLBACK = "push {r4, lr}; mov r4, r1; eor r5, r2, r6; mov r1, r0; movs r2, #6; blx r3; pop {r4, pc}"
REFUSALS = {
    "cmp r1, #0; beq 1f; 1:": "condition of `beq",
    "eors r1, r2; it eq; moveq r0, #1": "condition of `moveq",
    "cbz r1, 1f; nop; 1:": "condition of `cbz",
    "ldrb r0, [r0, r1]": "address of `ldrb",
    "str r0, [r1]": "address of `str",
    "bx r1": "destination of `bx",
}
OTHERS = (
    CALLBACK,
    "eors r1, r2; cmp r0, r0; beq 1f; 1:",
    "strb r5, [r0, #1]; ldrb r0, [r0, #1]",
    "wfi",
    "ldr r0, [r5]",
    "adr r1, 1f; 1: str r0, [r1]",
    "ldr r0, [sp, #4]",
)


class Taints(Observer):
    """A value is the names of the secrets that went into it."""

    def __init__(self):
        self.meetings, self.values, self.boundaries = {}, [], []

    def apply(self, operation, a, b):
        return {name for value in (a, b) if not isinstance(value, int) for name in value}

    def random(self):
        return {"random"}

    def value(self, address, value):
        self.values.append((address - CODE, "".join(sorted(value))))

    def transition(self, address, resource, old, origin, new):
        if (old, new) == ({"x"}, {"y"}):
            self.meetings[str(resource)] = (origin - CODE, address - CODE)

    def boundary(self, address, event, held):
        self.boundaries.append((event, {(str(resource), *value) for resource, value, _ in held}))


@cache
def assembled(name):
    texts = [*MEETINGS[name], *(*REFUSALS, *OTHERS) * (name == "thumb-2")]
    return dict(
        zip(texts, assemble(CORES[name], [f"{text}; {CORES[name].ending}" for text in texts]), strict=True)
    )


def machine_for(isa, code, resources=FIRST_RESOURCES):
    taints = Taints()
    return Executor(isa, [Segment(".text", CODE, code, False, True, True)], taints, taints, resources)


def run(text, name="thumb-2", resources=FIRST_RESOURCES, more=()):
    machine = machine_for(CORES[name].isa, assembled(name)[text], resources)
    machine.memory.write(RAM.start, 4, {"x"})
    machine.memory.write(RAM.start + 4, 4, {"y"})
    machine.call(CODE, RAM.start, {"x"}, {"y"}, RANDOM, *more)
    return machine


@pytest.mark.parametrize(("name", "text"), [(name, text) for name in MEETINGS for text in MEETINGS[name]])
def test_where_two_values_meet(name, text):
    assert run(text, name).observer.meetings.keys() == MEETINGS[name][text]


def test_only_the_named_resources_are_watched():
    text = "eor r3, r1, r5; eor r4, r2, r5"
    assert run(text, resources=["result-latch"]).observer.meetings == {RESULT: (0, 4)}
    values_only = run(text, resources=[]).observer
    assert (values_only.meetings, values_only.values) == ({}, [(0, "x"), (4, "y")])


def test_loaded_and_stored_values_are_told():
    assert run("ldr r3, [r0]; str r2, [r0, #8]").observer.values == [(0, "x"), (2, "y")]


@pytest.mark.parametrize("text", REFUSALS)
def test_a_secret_steers_nothing(text):
    with pytest.raises(SecretDependence, match=REFUSALS[text]):
        run(text)


def test_flags_of_secrets_are_harmless_until_used():
    assert run("eors r1, r2; cmp r0, r0; beq 1f; 1:").registers[1] == {"x", "y"}


def test_a_public_byte_among_secret_ones_stays_public():
    assert run("strb r5, [r0, #1]; ldrb r0, [r0, #1]").registers[0] == 0


def test_arguments_beyond_the_registers_go_on_the_stack():
    assert run("ldr r0, [sp, #4]", more=(11, 12)).registers[0] == 12


def test_the_random_callback():
    machine = run(CALLBACK)
    assert [machine.memory.read(RAM.start + at, 4) for at in (0, 4, 8)] == [{"random"}, {"random", "y"}, 0]
    assert machine.registers[0] == 0 and machine.registers[2] != 6
    latches = {(A, "y"), (RESULT, "y")}
    assert machine.observer.boundaries == [
        ("random", {("register r4", "x"), ("register r5", "y")} | latches),
        ("return", {("register r5", "y")} | latches),
    ]


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("wfi", UnknownInstruction, "the instruction `wfi` at 0x10000 is not in aesgen's model"),
        ("ldr r0, [r5]", Crash, r"crashes at `ldr r0, \[r5\]` \(0x10000\): there is no memory at 0x0"),
        ("adr r1, 1f; 1: str r0, [r1]", Crash, "0x10004 is not writable"),
    ],
)
def test_what_cannot_run_is_a_clear_error(text, error, message):
    with pytest.raises(error, match=message):
        run(text)


def test_rv32e_has_sixteen_registers():
    (code,) = assemble(CORES["rv32i"], ["xor a5, a6, a0; ret"])
    with pytest.raises(UnknownInstruction, match="xor a5, a6, a0"):
        machine_for(riscv(32, embedded=True), code).call(CODE)


def test_an_endless_loop_ends(monkeypatch):
    monkeypatch.setattr("aesgen.verify.symbolic.executor.MOST_INSTRUCTIONS", 1000)
    with pytest.raises(Crash, match="has not returned after 1,000 instructions"):
        machine_for(riscv(32), bytes.fromhex("6f000000")).call(CODE)
