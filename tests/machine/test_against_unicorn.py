"""The decoders and the executor give the registers and memory that Unicorn gives."""

from contextlib import suppress
from functools import cache
from random import Random

import numpy as np
import pytest
import unicorn
from hypothesis import given
from hypothesis import strategies as st
from unicorn import arm_const, riscv_const

from aesgen.verify.build.image import Segment
from aesgen.verify.leak.replay import Replay, array_operations
from aesgen.verify.leak.tape import ZERO, Tape
from aesgen.verify.symbolic import (
    Crash,
    Executor,
    Observer,
    SecretDependence,
    UnknownInstruction,
    exact_operations,
)
from aesgen.verify.symbolic.executor import RETURN
from aesgen.verify.symbolic.memory import RAM
from tests.machine.snippets import CORES, assemble, pool

CODE, DATA, DATA_BYTES = 0x10000, RAM.stop - 0x400, 0x400
MIDDLE = DATA + DATA_BYTES // 2
every_core = pytest.mark.parametrize("core", CORES.values(), ids=CORES)


def awkward_word(rng, bits):
    edges = (0, 1, 31, 32, 33, 255, 256, 2**31 - 1, 2**31, 2 ** (bits - 1), 2**bits - 1)
    return rng.choice(edges) if rng.random() < 0.35 else rng.getrandbits(bits)


def starting_state(core, rng):
    isa, first = core.isa, 0 if core.is_arm else 1  # RISC-V's x0 is always zero
    registers = {number: awkward_word(rng, isa.bits) for number in range(first, len(isa.registers))}
    registers |= {
        core.base: MIDDLE,
        core.index: 4 * rng.randrange(10) + (0 if core.cpu == "cortex_m0" else rng.randrange(2)),
    }
    return registers | {isa.stack_pointer: MIDDLE, isa.link: RETURN | core.is_arm}, rng.randbytes(DATA_BYTES)


def emulator(core):
    if core.is_arm:
        engine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        engine.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
        names = [getattr(arm_const, f"UC_ARM_REG_{name.upper()}") for name in core.isa.registers]
    else:
        engine = unicorn.Uc(unicorn.UC_ARCH_RISCV, getattr(unicorn, f"UC_MODE_RISCV{core.isa.bits}"))
        names = [riscv_const.UC_RISCV_REG_X0 + number for number in range(32)]
    for address in (CODE, RETURN, RAM.stop - 0x1000):
        engine.mem_map(address, 0x1000)
    return engine, names


def theirs(core, code, registers, data):
    engine, names = emulator(core)
    engine.mem_write(CODE, code)
    engine.mem_write(DATA, data)
    for number, value in registers.items():
        engine.reg_write(names[number], value)
    if core.is_arm:
        engine.reg_write(arm_const.UC_ARM_REG_APSR_NZCV, 0)
    engine.emu_start(CODE | core.is_arm, RETURN, count=1000)
    words = np.frombuffer(engine.mem_read(DATA, DATA_BYTES), f"<u{core.isa.bits // 8}")
    return [engine.reg_read(names[number]) for number in registers] + words.tolist()


def ours(core, code, registers, data, domain=None, hide=lambda value: value):
    """`hide` turns each word of data into a value of the domain."""
    size = core.isa.bits // 8
    segment = Segment(".text", CODE, code, writable=False, executable=True, stored=True)
    machine = Executor(core.isa, [segment], Tape(core.isa.bits) if domain is None else domain, Observer())
    for offset in range(0, DATA_BYTES, size):
        machine.memory.write(
            DATA + offset, size, hide(int.from_bytes(data[offset : offset + size], "little"))
        )
    public = (core.base, core.index, core.isa.stack_pointer, core.isa.link)
    for number, value in registers.items():
        machine.set_register(number, value if number in public else hide(value))
    machine.run(CODE)
    words = [machine.memory.read(DATA + offset, size) for offset in range(0, DATA_BYTES, size)]
    return [machine.registers[number] for number in registers] + words


def ours_on_arrays(core, *arguments):
    tape, inputs = Tape(core.isa.bits), {}

    def hide(value):
        word = tape.secret()
        inputs[word.node] = np.array([value], f"u{core.isa.bits // 8}")
        return word

    results = ours(core, *arguments, tape, hide)
    nodes = [*inputs, *map(tape.node, results)]
    feed = iter(inputs.values())
    makers = {"secret": lambda _: next(feed), "constant": np.dtype(f"u{core.isa.bits // 8}").type}
    pairs = Replay(tape, [(ZERO, node) for node in nodes]).pairs(makers)
    return [word.item() for _, word in pairs][len(inputs) :]


@cache
def flags_to_registers(core):
    """Code that shows N, Z, C and V in four registers, and returns."""
    tests = zip(("mi", "eq", "cs", "vs"), ("r4", "r5", "r10", "r11"), strict=True)
    text = "".join(f"b{condition} 1f; add {register}, r7; 1:;" for condition, register in tests)
    return assemble(core, [text * core.is_arm + core.ending])[0]


@every_core
def test_each_snippet(core):
    rng, (snippets, ending) = Random(2), pool(core)
    for number, (text, code) in enumerate(snippets):
        state = starting_state(core, rng)
        shown = code + flags_to_registers(core)
        assert ours(core, shown, *state) == theirs(core, shown, *state), text
        if number % 5 == 0:
            with suppress(SecretDependence):  # it branches on data
                assert ours_on_arrays(core, code + ending, *state) == theirs(core, code + ending, *state), (
                    text
                )


@every_core
@given(choices=st.lists(st.integers(0, 10**6), min_size=2, max_size=16), seed=st.integers(0, 2**32))
def test_sequences(core, choices, seed):
    snippets, _ = pool(core)
    texts, codes = zip(*(snippets[choice % len(snippets)] for choice in choices), strict=True)
    code, state = b"".join(codes) + flags_to_registers(core), starting_state(core, Random(seed))
    assert ours(core, code, *state) == theirs(core, code, *state), texts


def is_zcb(half):
    """Unicorn steps over these as if they did nothing."""
    return half & 0xE003 == 0x8000 or half & 0xFC43 == 0x9C41


@pytest.mark.parametrize("name", ["thumb-2", "rv32i", "rv64i", "rv32c", "rv64c"])
def test_whatever_is_decoded_is_decoded_rightly(name, monkeypatch):
    """Flips bits of real instructions, to find encodings that look like others but mean something else."""
    monkeypatch.setattr("aesgen.verify.symbolic.executor.MOST_INSTRUCTIONS", 500)  # some loop for ever
    core, rng, compared = CORES[name], Random(3), 0
    singles = [code for text, code in pool(core)[0] if ";" not in text]
    for _ in range(600):
        word = int.from_bytes(rng.choice(singles), "little") ^ 1 << rng.randrange(32) ^ 1 << rng.randrange(32)
        code, state = word.to_bytes(4, "little") + flags_to_registers(core), starting_state(core, rng)
        if not core.is_arm and word & 3 != 3 and (is_zcb(word) or is_zcb(word >> 16)):
            continue
        with suppress(UnknownInstruction, Crash, unicorn.UcError):  # Unicorn refuses unpredictable ones
            expected = theirs(core, code, *state)
            assert ours(core, code, *state) == expected, core.isa.decode(code, CODE)[0].text
            compared += 1
    assert compared > 200


@pytest.mark.parametrize("bits", [32, 64])
def test_arrays_compute_as_integers_do(bits):
    rng = Random(4)
    pairs = [(awkward_word(rng, bits), awkward_word(rng, bits)) for _ in range(500)]
    a, b = np.array(pairs, f"u{bits // 8}").T.copy()
    assert array_operations(bits).keys() == exact_operations(bits).keys()
    for name, exact in exact_operations(bits).items():
        assert array_operations(bits)[name](a, b).tolist() == [exact(*pair) for pair in pairs], name


# Unicorn has no Zbkb, so these are worked out from the ratified specification's definitions.
@pytest.mark.parametrize(
    ("name", "a", "b", "cases"),
    [
        (
            "rv32i",
            0x12345687,
            0xF0F0AB04,
            {
                **{
                    "andn a0, a0, a1": 0x02045483,
                    "orn a0, a0, a1": 0x1F3F56FF,
                    "xnor a0, a0, a1": 0x1D3B027C,
                },
                **{"ror a0, a0, a1": 0x71234568, "rol a0, a0, a1": 0x23456871, "rori a0, a0, 8": 0x87123456},
                **{"pack a0, a0, a1": 0xAB045687, "packh a0, a0, a1": 0x0487},
                **{"rev8 a0, a0": 0x87563412, "brev8 a0, a0": 0x482C6AE1},
            },
        ),
        (
            "rv64i",
            0x01234567_89ABCDEF,
            0x11112222_3333F024,
            {
                **{"ror a0, a0, a1": 0x789ABCDE_F0123456, "rori a0, a0, 40": 0x6789ABCD_EF012345},
                **{"rorw a0, a0, a1": 0xFFFFFFFF_F89ABCDE, "rolw a0, a0, a1": 0xFFFFFFFF_9ABCDEF8},
                **{"roriw a0, a0, 28": 0xFFFFFFFF_9ABCDEF8, "rev8 a0, a0": 0xEFCDAB89_67452301},
                **{"pack a0, a0, a1": 0x3333F024_89ABCDEF, "packw a0, a0, a1": 0xFFFFFFFF_F024CDEF},
            },
        ),
    ],
)
def test_zbkb(name, a, b, cases):
    core = CORES[name]
    codes = assemble(core, [f"{text}; ret" for text in cases])
    found = [ours(core, code, {10: a, 11: b, 1: RETURN}, bytes(DATA_BYTES))[0] for code in codes]
    assert dict(zip(cases, found, strict=True)) == cases
