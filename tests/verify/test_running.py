"""Every machine calls C in the same way, and notices the same faults."""

import re
from pathlib import Path

import pytest

from aesgen.errors import CannotRun
from aesgen.manifest import Manifest
from aesgen.verify.build.toolchain import build_image
from aesgen.verify.emulate import Fault, RandomSource, load, start
from tests.verify.folders import generated, handwritten

DECLARATIONS = """
int aesgen_sum(int a, int b, int c, int d, int e, int f, int g, int h, int i, const uint8_t *j);
int aesgen_wide(int a, uint64_t b, int c, int d, int e, int f, uint64_t g, uint64_t h);
int aesgen_fill(uint8_t *out, size_t len, aesgen_rng rng, void *state);
void aesgen_poke(uint8_t *out, int index);
int aesgen_crash(void);
int aesgen_spin(void);
"""
C = """
int aesgen_sum(int a, int b, int c, int d, int e, int f, int g, int h, int i, const uint8_t *j)
{ return a + 2 * b + 4 * c + 8 * d + 16 * e + 32 * f + 64 * g + 128 * h - i - *j; }
int aesgen_wide(int a, uint64_t b, int c, int d, int e, int f, uint64_t g, uint64_t h)
{ return a + c + d + e + f + (int)(b >> 32) + (int)(g >> 32) + (int)(h >> 32) + (int)(b + g + h); }
int aesgen_fill(uint8_t *out, size_t len, aesgen_rng rng, void *state)
{ int result = rng(state, out, len / 2); return result ? result : rng(state, out + len / 2, len - len / 2); }
void aesgen_poke(uint8_t *out, int index) { out[index] = 7; }
int aesgen_crash(void) { __builtin_trap(); }
int aesgen_spin(void) { for (volatile unsigned i = 0;; i++) {} }
"""


@pytest.fixture(
    scope="module", params=["native", "thumb", "m0", "riscv32", "rv32e", "riscv64", "aarch64", "wasm32"]
)
def built(request, tmp_path_factory):
    folder = handwritten(tmp_path_factory.mktemp("calls"), request.param, C, declarations=DECLARATIONS)
    manifest = Manifest.read(folder)
    return build_image(folder, manifest), manifest


@pytest.fixture
def machine(built):
    with start(*built) as machine:
        yield machine


def test_arguments_and_results(machine):
    assert machine.call("sum", 1, 0, 1, 0, 1, 0, 1, 1, 1000, b"\x05") == 213 - 1005
    assert machine.call("wide", 1, 2 << 32 | 4, 8, 16, 32, 64, 128 << 32 | 256, 512 << 32 | 1024) == 2047
    assert len(machine.new("ctx", 2)) == 88
    with pytest.raises(Fault, match="not 1 arguments"):
        machine.call("poke", None)
    with pytest.raises(Fault, match="no function aesgen_absent"):
        machine.call("absent")


def test_random_source(machine):
    out, same = machine.buffer(41, offset=3), RandomSource()
    assert out.address % 64 == 3
    assert machine.call("fill", out, 41, *machine.rng) == 0
    assert out.read() == same.draw(20)[1] + same.draw(21)[1]
    assert (machine.random.calls, machine.random.bytes_drawn) == (2, 41)
    machine.random.fail_at(2, -9)
    assert machine.call("fill", out, 41, *machine.rng) == -9
    machine.random.constant = 0
    assert machine.call("fill", out[1:], 40, *machine.rng) == 0
    assert out[1:].read() == bytes(40)
    with pytest.raises(Fault, match="wrong state"):
        machine.call("fill", out, 41, machine.rng[0], None)


def test_stray_writes(machine):
    out = machine.buffer(5, offset=1)
    for index, complaint in ((5, "past a buffer"), (-1, "before a buffer")):
        with pytest.raises(Fault, match=complaint):
            machine.call("poke", out, index)
    with pytest.raises(Fault, match="constant input"):
        machine.call("poke", b"12345", 2)
    machine.call("poke", out, 4)
    assert out.read()[4] == 7


def test_a_crash_is_a_fault(machine):
    with pytest.raises(Fault, match="aesgen_crash: it crashed"):
        machine.call("crash")


def test_a_hang_is_a_fault(machine):
    machine.instruction_limit = 200_000
    with pytest.raises(Fault, match="did not return"):
        machine.call("spin")


def test_freed_memory_is_used_again_and_live_memory_is_not(machine):
    kept = [machine.buffer(bytes([size]) * size, size % 7) for size in range(1, 60)][::3]
    for size in range(200):
        machine.buffer(1 << 20 if size % 4 else size, size % 5)
    machine.call("poke", machine.buffer(1), 0)
    assert all(buffer.read() == bytes([len(buffer)]) * len(buffer) for buffer in kept)


@pytest.mark.parametrize("module", ["emulate", "running"])  # the docs of 0.1.0 named the second
def test_the_example_of_the_docs(tmp_path, monkeypatch, module):
    page = (Path(__file__).parents[2] / "docs" / "checking.md").read_text()
    (example,) = re.findall(r"```python\n(from aesgen\.verify\.emulate .*?)```", page, re.DOTALL)
    generated(tmp_path / "out", target="cortex-m4", order=1, encrypt_only=True)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(example.replace("verify.emulate", f"verify.{module}"), names)
    assert names["machine"].called == {"init", "encrypt"}


def test_a_missing_processor_feature_cannot_run(tmp_path):
    folder = handwritten(tmp_path, "native", tables='cpu_features = ["avx9000"]')
    with pytest.raises(CannotRun, match="avx9000"):
        load(folder)


def test_an_undefined_symbol_on_the_host_is_a_fault(tmp_path):
    with pytest.raises(Fault, match="nowhere"):
        load(handwritten(tmp_path, "native", "int nowhere(void); int aesgen_f(void) { return nowhere(); }"))
