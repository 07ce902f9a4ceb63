import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from hypothesis import given
from hypothesis import strategies as st

import aesgen
from aesgen.ciphers.chacha import chacha_program
from aesgen.ir.validate import validate
from aesgen.options import GOALS
from aesgen.verify.bench.counting import Counting
from aesgen.verify.check.assembly import reserved_registers
from aesgen.verify.emulate import load
from aesgen.verify.emulate.api import succeed
from aesgen.verify.emulate.suite import always
from aesgen.verify.emulate.workload import Task
from aesgen.verify.subjects.drbg.api import drbg
from aesgen.verify.subjects.drbg.reference import MaskGenerator, block
from aesgen.verify.subjects.drbg.suites import next_seed
from tests.extras.tools import require, require_processor
from tests.generator.programs import Bytes
from tests.verify.folders import edit, generated

ARM, RISCV = "arm-none-eabi-gcc", "riscv64-unknown-elf-gcc"
AND = "module both(input x, input y, output z); assign z = x & y; endmodule"
KEEP_KEY = "memcpy(stock + 100, key, KEY_BYTES);"


def with_drbg(folder, target, **options):
    """The smallest library that has the generator."""
    (folder / "both.v").write_text(AND)
    aesgen.compile(folder / "both.v", target=target, with_="drbg", **options).write(folder / "out")
    return folder / "out"


def expect_stream(machine, lengths, rounds=8):
    model = MaskGenerator.like(machine.constants | {"drbg_rounds": rounds}, next_seed(machine))
    _, state = drbg(machine)
    for offset, length in enumerate(lengths):
        out = machine.buffer(length, offset)
        succeed(machine, "drbg_random", state, out, length)
        assert out.read() == model.random(length, offset)


def test_the_reference_gives_the_blocks_of_rfc_8439():
    # Section 2.3.2, then the first of appendix A.1.
    assert block(bytes(range(32)), 1, bytes.fromhex("000000090000004a00000000")).hex() == (
        "10f1e7e4d13b5915500fdd1fa32071c4c7d1f4c733c068030422aa9ac3d46c4e"
        "d2826446079faa0914c2d705d98b02a2b5129cd1de164eb9cbd083e8a2503c4e"
    )
    assert block(bytes(32), 0).hex() == (
        "76b8e0ada0f13d90405d6ae55386bd28bdd219b8a08ded1aa836efcc8b770dc7"
        "da41597c5157488d7724e03fb8d84a376a43b8f41518a11cc387b669b2ee6586"
    )


@given(st.binary(min_size=32, max_size=32), st.integers(0, 2**32 - 2), st.binary(min_size=12, max_size=12))
def test_the_reference_agrees_with_cryptography(key, counter, nonce):
    other = Cipher(algorithms.ChaCha20(key, counter.to_bytes(4, "little") + nonce), None).encryptor()
    assert block(key, counter, nonce) == other.update(bytes(64))


@pytest.mark.parametrize(
    ("target", "cc"),
    [
        ("c16", "gcc"),
        ("c64", "gcc"),
        ("ssse3", "gcc"),
        ("cortex-m0", ARM),
        ("cortex-m4", ARM),
        ("cortex-m4", None),
        ("rv32i", RISCV),
        *(
            pytest.param(target, cc, marks=pytest.mark.slow)
            for target, cc in [("avx2", "gcc"), ("avx512", "gcc"), ("avx2", None), ("neon", None)]
        ),
        *(pytest.param(target, None, marks=pytest.mark.slow) for target in ("wasm128", "rv32e", "rv64i")),
    ],
)
@pytest.mark.sampled(4)
def test_check_passes(tmp_path, target, cc):
    require(*filter(None, [cc]))
    require_processor(target)
    report = aesgen.check(with_drbg(tmp_path, target), cc=cc)
    assert report.ok, str(report)
    assert {"drbg", "drbg failures"} <= {step.name for step in report.steps}


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("MIX(c, d, 8, b, 12, 7)", "MIX(c, d, 8, b, 12, 9)", "a request for 256 bytes"),
        ("memset(from, 0, WHOLE_WORDS(len));", "", "kept old output after a request"),
        ("at[k] = 0, ", "", "kept old output after a request"),
        ("memset(OUTPUT(drbg), 0, drbg->left);", "", "kept old output after a reseed"),
        ("    drbg->left = 0;", "", "a request for"),
        ("memcpy(key, stock, KEY_BYTES);", "memcpy(key, stock, KEY_BYTES); " + KEEP_KEY, "kept a used key"),
        ("drbg->until_reseed -= (uint32_t)len;", "", "fails in mid-request"),
        ("memset(out, 0, len);", "", "not zeroed"),
        ("failed ? 0 : AESGEN_DRBG", "failed ? 64 : AESGEN_DRBG", "fails again"),
    ],
)
@pytest.mark.sampled(3)
def test_check_notices_a_broken_generator(tmp_path, old, new, complaint):
    require("gcc")
    folder = with_drbg(tmp_path, "c32")
    edit(folder / "aesgen_drbg.c", old, new)
    steps = aesgen.check(folder, cc="gcc").steps
    assert any(step.status == "failed" and complaint in step.detail for step in steps)


@pytest.mark.parametrize(
    ("flags", "rounds"),
    [(["-DAESGEN_DRBG_ROUNDS=20"], 20), (["-U__GNUC__", "-U__BYTE_ORDER__", "-ffreestanding"], 8)],
    ids=["twenty rounds", "plain C99"],
)
def test_other_builds_give_their_stream(tmp_path, flags, rounds):
    require("gcc")
    with load(with_drbg(tmp_path, "c64"), "gcc", flags) as machine:
        expect_stream(machine, [700, 5, 16384 + 300], rounds)


@pytest.mark.parametrize(("target", "cc"), [("cortex-m4", ARM), ("rv32i", RISCV)])
@pytest.mark.sampled(2)
def test_more_rounds_on_an_assembly_target(tmp_path, target, cc):
    require(cc)
    with load(with_drbg(tmp_path, target), cc, ["-DAESGEN_DRBG_ROUNDS=12"]) as machine:
        assert "aesgen_kernel_chacha" not in machine.image.symbols
        expect_stream(machine, [700, 5, 300], rounds=12)


@pytest.mark.parametrize(("compact", "registers"), [(False, 14), (True, 14), (True, 8)])
@pytest.mark.parametrize("word_bits", [32, 64])
def test_the_program_is_valid_and_gives_chacha8(word_bits, compact, registers):
    validate(program := chacha_program(word_bits, compact, registers))
    key, memory = bytes(range(32)), Bytes(program)
    stock, rest = memory.put(key + bytes(32)), memory.put(bytes(128))
    memory.run("chacha", stock, rest, 3)
    assert memory.get(stock, 64) + memory.get(rest, 128) == b"".join(
        block(key, k, rounds=8) for k in range(3)
    )


@pytest.mark.parametrize("optimize", GOALS)
@pytest.mark.parametrize(
    ("target", "reserve"),
    [("cortex-m4", "r7,r9"), ("cortex-m0", "r6,r7"), ("rv32e", "s1"), ("rv32-zbkb", "s0"), ("rv64i", "t1")],
)
@pytest.mark.sampled(7)
def test_the_kernel_gives_chacha8_and_spares_reserved_registers(tmp_path, target, reserve, optimize):
    require(cc := ARM if "cortex" in target else RISCV)
    with load(with_drbg(tmp_path, target, reserve=reserve, optimize=optimize), cc) as machine:
        expect_stream(machine, [700, 5])
        assert 0 < machine.kernel_stack_used <= machine.constants["stack_bytes"]
        reserved_registers(machine.image, machine.manifest)


@pytest.mark.parametrize(
    ("target", "cc", "level"),
    [
        ("cortex-m4", ARM, "-O0"),
        ("cortex-m4", ARM, "-O3"),
        ("cortex-m0", None, "-O2"),
        ("rv64i", RISCV, "-Os"),
        *(
            pytest.param(target, None, level, marks=pytest.mark.slow)
            for target in ("neon", "cortex-m4", "rv32e", "rv64i")
            for level in ("-O0", "-O2")
        ),
    ],
)
def test_the_stack_keeps_nothing_that_depends_on_the_key(tmp_path, target, cc, level):
    require(*filter(None, [cc]))
    with load(with_drbg(tmp_path, target), cc, [level]) as machine:
        state, out, left = machine.new("drbg"), machine.buffer(1000), []
        requests = [("drbg_random", state, out[at:], length) for at, length in ((0, 996), (1, 333), (0, 700))]
        for machine.random.constant in (0x11, 0xEE):
            for call in (("drbg_init", state, *machine.rng), *requests, ("drbg_reseed", state)):
                machine._junk.seed(0)  # what callers leave in registers gets saved on the stack
                succeed(machine, *call)
                left.append(machine.stack_content)
    assert left[:5] == left[5:]


@pytest.mark.parametrize(
    ("target", "cc", "length", "most"),
    [
        ("cortex-m4", ARM, 1024, 6.1),
        ("cortex-m4", ARM, 88, 8.7),
        pytest.param("cortex-m0", ARM, 1024, 14.5, marks=pytest.mark.slow),
        pytest.param("rv32i", RISCV, 1024, 11, marks=pytest.mark.slow),
    ],
)
def test_the_modelled_cost_of_a_byte(tmp_path, target, cc, length, most):
    require(cc)
    with load(with_drbg(tmp_path, target), cc) as machine:
        calls = [("drbg_random", (drbg(machine)[1], machine.new("drbg", 2), length))] * 60
        task = Task("requests", always, lambda *given: calls, "byte", 60 * length)
        assert 4 < Counting(machine).measure_task(task, machine.rng).cost <= most  # the arithmetic takes 4


@pytest.mark.slow
@pytest.mark.parametrize(("order", "goal"), [(1, 10_800), (2, 32_500), (3, 62_000)])
def test_the_true_cost_on_a_cortex_m4(tmp_path, order, goal):
    require(ARM)
    report = aesgen.bench(generated(tmp_path, target="cortex-m4", order=order), ARM)
    assert report.headline.cost + 4 * report.headline.random_bytes < report.true_cost.cost <= goal


@pytest.mark.slow
@pytest.mark.parametrize(("target", "goal"), [("cortex-m4", 75_000), ("cortex-m0", 140_000)])
def test_the_modelled_cost_of_an_uplink(tmp_path, target, goal):
    require(ARM)
    options = {"gadget": "precomputed", "optimize": "latency", "modes": "ctr,cmac", "encrypt_only": True}
    report = aesgen.bench(generated(tmp_path, target=target, with_="drbg", **options), ARM)
    assert 2 * report.figures["key set-up"].cost < report.true_costs["uplink"].cost <= goal
    assert target != "cortex-m0" or report.flash_bytes <= 16 * 1024
