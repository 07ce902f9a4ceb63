"""`bench` follows its method. No test here depends on how fast anything is."""

import json
import struct
from dataclasses import replace

import pytest

import aesgen
from aesgen import bench
from aesgen.manifest import NAME, Manifest
from aesgen.verify.bench import plot, timing
from aesgen.verify.bench.true_cost import TrueCost
from aesgen.verify.build.header import Header
from aesgen.verify.claim import declared
from aesgen.verify.emulate import load
from aesgen.verify.emulate.native import host_features
from aesgen.verify.subjects.aes import baseline
from aesgen.verify.subjects.drbg.api import drbg
from aesgen.verify.subjects.drbg.generators import GENERATORS
from tests.verify.commands import run
from tests.verify.folders import edit, generated, handwritten

DRAW = "mv a0, s2; mv a1, sp; li a2, 12; jalr s1"
SAVED = ("ra", "s0", "s1", "s2")
ENTER = "addi sp, sp, -32; " + "; ".join(f"sw {name}, {16 + 4 * i}(sp)" for i, name in enumerate(SAVED))
LEAVE = "; ".join(f"lw {name}, {16 + 4 * i}(sp)" for i, name in enumerate(SAVED)) + "; addi sp, sp, 32; ret"

# Not AES, but with its API and a known cost: 14 instructions a call, and 6 and 12 random bytes a block.
COUNTED = {
    "init": "sw a3, 0(a0); sw a4, 4(a0); li a0, 0; ret",
    "encrypt": f"{ENTER}; mv s0, a3; lw s1, 0(a0); lw s2, 4(a0); 1:; // stage: random; {DRAW}; "
    f"// stage: loop; addi s0, s0, -16; bnez s0, 1b; {LEAVE}",
    "drbg_init": "li a0, 0; ret",
    "drbg_reseed": "li a0, -3; ret",
    "drbg_random": "nop; li a0, 0; ret",
}
OWN_GENERATOR = "typedef struct { int unused; } aesgen_drbg;"
# What the real generator needs of a header.
FOR_THE_GENERATOR = """
#define AESGEN_ERR_ARGUMENT (-1)
#define AESGEN_ERR_RNG (-3)
#define AESGEN_MUST_CHECK
typedef struct { aesgen_rng rng; void *state; } aesgen_source;
"""


def counted(folder, target="rv32i", c="", assembly=COUNTED, order=1, **options):
    options["extras"], declarations = (("drbg",), OWN_GENERATOR) if assembly else ((), FOR_THE_GENERATOR)
    handwritten(folder, target, c, assembly, declarations, cipher="aes128", encrypt_only=True, **options)
    manifest = Manifest.read(folder)
    constants = {"order": order, "shares": order + 1, "key_bytes": 16, "batch_bytes": 16}
    manifest = replace(manifest, constants=constants, options=replace(manifest.options, order=order))
    (folder / NAME).write_text(manifest.to_text())
    return folder


def test_figures_of_a_library_with_known_costs(tmp_path):
    report = bench(counted(tmp_path), profile=True)
    assert (report.ok, report.unit) == (True, "instructions")
    figures = {name: (figure.cost, figure.random_bytes) for name, figure in report.figures.items()}
    assert figures == {"encrypt": (6, 12), "one block": (14 + 6, 12), "key set-up": (4, 0)}
    assert report.headline.with_generator == {"drbg": 6 + 3}
    assert report.true_costs == {"encrypt": TrueCost("block", 6 + 3 + 14 / 64, 12, stack_bytes=32)}
    assert report.generator_bytes == 4
    assert report.profile == {"random": 4, "loop": 2}
    assert (report.flash_bytes, report.context_bytes, report.stack_bytes) == (
        4 * (4 + 20 + 2 + 2 + 3),
        44,
        32,
    )


def test_a_suite_that_fails_is_in_the_exit_status(tmp_path, monkeypatch, capsys):
    status, out, error = run(monkeypatch, capsys, "bench", counted(tmp_path))  # which is no cipher
    assert (status, "flash bytes" in out, "deepest stack" in out) == (1, True, False)
    assert "`check` fails at" in error


def test_a_generated_library(tmp_path):
    folder = generated(tmp_path, target="cortex-m4", cipher="aes128", order=1)
    report = bench(folder, profile=True, stacks=True)
    assert report.unit == "modelled cycles"
    assert sum(report.profile.values()) == pytest.approx(report.headline.cost)
    assert next(iter(report.profile)) == "sbox"
    assert report.figures["one block"].cost > 2 * report.headline.cost  # a batch is two blocks
    assert report.figures["decrypt"].random_bytes >= 10 * 16 * 28 / 8  # a bit for each product, at least
    assert report.ok
    assert list(report.stacks) == declared(Manifest.read(folder), Header.read(folder, "aesgen"))
    with load(generated(tmp_path / "drbg", target="cortex-m4", with_="drbg")) as machine:
        stack = report.stacks["aesgen_selftest"]
        assert (machine.call("selftest", *machine.rng), machine.stack_used) == (0, stack.bytes)
        assert machine.call("selftest", *drbg(machine)) == 0
        assert stack.bytes < machine.stack_used <= stack.with_generator


def test_an_uplink_is_the_sum_of_its_calls(tmp_path):
    """Each call has a cost of its own, and CTR and CMAC also one for each byte."""
    by_the_byte = "1:; addi {0}, {0}, -1; bnez {0}, 1b; li a0, 0; ret"
    code = {
        **COUNTED,
        "ctr_init": "nop; li a0, 0; ret",
        "ctr": by_the_byte.format("a4"),
        "cmac": "nop; nop; nop; " + by_the_byte.format("a3"),
    }
    folder = counted(tmp_path, assembly=code, modes=("ctr", "cmac"))
    edit(folder / "aesgen.h", OWN_GENERATOR, OWN_GENERATOR + "typedef struct { int a; } aesgen_ctr_state;")
    assert bench(folder).true_costs["uplink"].cost == 2 * 4 + 3 + (2 * 12 + 2) + (2 * 37 + 5)


def test_the_stack_at_true_cost_has_room_for_a_reseed(tmp_path):
    aesgen.compile("canright", target="cortex-m0", with_="drbg").write(tmp_path)
    report = bench(tmp_path, stacks=True)
    assert report.true_cost.stack_bytes == report.stacks["aesgen_circuit"].with_generator


def test_a_compiled_circuit(tmp_path):
    reports = []
    for extras in ("", "drbg"):
        aesgen.compile("boyar-peralta", target="rv32i", with_=extras, prefix="box").write(tmp_path)
        reports.append(bench(tmp_path))
    report, with_generator = reports
    assert report.true_costs == with_generator.true_costs
    assert report.true_cost.cost > report.headline.cost + 4 * report.headline.random_bytes
    assert report.flash_bytes < with_generator.flash_bytes
    assert (list(report.figures), report.headline.per, report.context_bytes) == (["circuit"], "call", 0)
    assert report.headline.random_bytes >= 32 * 4


PORTABLE = """
int aesgen_init(aesgen_rng *ctx, const uint8_t *key, size_t len, aesgen_rng rng, void *state)
{ ctx[0] = rng; *(void **)(ctx + 1) = state; return !key || !len; }
int aesgen_encrypt(aesgen_rng *ctx, uint8_t *out, const uint8_t *in, size_t len)
{
    int result = ctx[0](*(void **)(ctx + 1), out, len);
    while (len--) out[len] ^= in[len];
    return result;
}
"""


@pytest.mark.parametrize(("machine", "unit"), [("wasm32", "wasm instructions"), ("aarch64", "instructions")])
def test_machines_with_no_cost_model_are_counted(tmp_path, machine, unit):
    report = bench(counted(tmp_path, machine, PORTABLE, None), profile=True)
    assert (report.unit, report.headline.random_bytes) == (unit, 16)
    assert report.headline.cost > 0
    assert 0 < report.flash_bytes < 2000
    assert report.ok == bool(report.profile) == (machine == "aarch64")


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setattr(timing, "SECONDS", 0)
    return counted(tmp_path, "native", PORTABLE, None)


def test_a_host_is_timed_against_openssl(host):
    report = bench(host)
    if not report:
        pytest.skip(report.not_run[0])
    assert (report.unit, report.headline.random_bytes, report.stack_bytes) == ("times OpenSSL", 16, None)
    assert (
        min(report.headline.cost, report.headline.nanoseconds, report.headline.with_generator["ChaCha8"]) > 0
    )
    assert min(report.true_cost.cost, report.true_cost.nanoseconds) > 0


def test_without_libcrypto_there_is_no_ratio(host, monkeypatch, capsys):
    monkeypatch.setattr(baseline, "LIBCRYPTO_NAMES", ("no-such-library.so",))
    status, out, error = run(monkeypatch, capsys, "bench", host, "--json")
    assert (status, json.loads(out)["folders"][0]["figures"]["encrypt"]["cost"]) == (3, None)
    assert json.loads(out)["folders"][0]["true_costs"]["encrypt"]["nanoseconds"] > 0
    assert ("libcrypto" if "ssse3" in host_features() else "x86") in error


def chacha8_block(counter):
    """With a key and nonce of zeros."""
    start = [*struct.unpack("<4I", b"expand 32-byte k"), *[0] * 8, counter, 0, 0, 0]
    x = list(start)
    for slant in (0, 1) * 4:
        for column in range(4):
            a, b, c, d = (4 * row + (column + slant * row) % 4 for row in range(4))
            for i, j, k, bits in ((a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)):
                x[i] = (x[i] + x[j]) % 2**32
                x[k] = ((x[k] ^ x[i]) * (2**32 + 1) >> 32 - bits) % 2**32
    return [(mixed + word) % 2**32 for mixed, word in zip(x, start, strict=True)]


def test_the_real_generator_is_chacha8(host):
    assert struct.pack("<2I", *chacha8_block(0)[:2]).hex() == "3e00ef2f895f40d6"  # its published first bytes
    with load(host, harness=timing.harness(baseline.OPENSSL, GENERATORS)) as machine:
        state, out = machine.buffer(bytes(1024)), machine.buffer(768)
        for start, stop in ((0, 5), (5, 600), (600, 768)):
            machine.call("harness_chacha8", state, out[start:stop], stop - start)
        words = struct.unpack("<192I", out.read())
    for block in range(12):  # four at a time, interleaved
        assert list(words[64 * (block // 4) + block % 4 :: 4][:16]) == chacha8_block(block)


def test_one_table_and_one_plot_for_several_folders(tmp_path, monkeypatch, capsys):
    folders = [counted(tmp_path / f"order-{order}", order=order) for order in (2, 1)]
    options = "--no-stacks", "--profile", "--plot", tmp_path / "cost.svg"
    status, out, _ = run(monkeypatch, capsys, "bench", *folders, *options)
    lines = [line.split() for line in out.splitlines()]
    assert status == 0
    first = lines.index(["true", "cost:", "encrypt,", "per", "block", "9.22", "9.22"])
    assert lines[first - 1][:3] == ["unit", "of", "cost"]
    assert lines[first + 1] == ["encrypt,", "per", "block", "6", "6"]
    assert ["random", "4", "(66.7%)", "4", "(66.7%)"] in lines
    assert "masking order" in (tmp_path / "cost.svg").read_text()
    assert plot.curves([bench(folder) for folder in folders]) == {
        "instructions per block": {"rv32i": [(1, 6), (2, 6)]}
    }


@pytest.mark.parametrize("name", ["cost.doc", "absent/cost.png"])
def test_a_bad_plot_name_is_refused_at_once(tmp_path, monkeypatch, capsys, name):
    status, out, error = run(monkeypatch, capsys, "bench", counted(tmp_path), "--plot", tmp_path / name)
    assert (status, out) == (2, "")
    assert "cannot plot" in error
