"""The library of a word-level function, as C and the checkers see it."""

import os
import subprocess
import sys
from random import Random

import pytest

import aesgen
from aesgen import Public, Secret, trace
from aesgen.errors import AesgenWarning
from aesgen.verify.build.toolchain import C_FOLDER, sources
from tests.portability.test_builds import _START, _SYSTEM_CALLS
from tests.verify.folders import edit, require_compiler
from tests.words.test_tracing import mix

MIX = trace(mix, state=Secret(2), tweak=Public(1))


def encrypt(word, out, rng, new, NULL, uint32_t, in_new_words, aesgen_rng):
    return [word[0] & out[0] ^ rng[0], new[0] ^ NULL[0], uint32_t[0] ^ in_new_words[0] ^ aesgen_rng[0]]


@pytest.mark.parametrize("target", ["c32", pytest.param("cortex-m0", marks=pytest.mark.slow)])
def test_a_users_names_collide_with_nothing(tmp_path, target):
    names = encrypt.__code__.co_varnames
    function = trace(
        encrypt, bits=64, **{name: (Secret, Public)[k % 3 == 2](1) for k, name in enumerate(names)}
    )
    aesgen.compile(function, target=target).write(tmp_path)
    assert aesgen.check(tmp_path).ok and aesgen.prove(tmp_path).ok
    require_compiler("c++")
    subprocess.run(["c++", "-fsyntax-only", "-Wall", "-Werror", "-xc++", tmp_path / "aesgen.h"], check=True)


def test_the_manifest_is_enough_and_check_can_fail(tmp_path):
    library = aesgen.compile(MIX)
    library.write(tmp_path)
    assert aesgen.generate(from_=tmp_path).files == library.files
    edit(tmp_path / "aesgen.c", "0x00000005", "0x00000004")
    assert "of the result is" in str(aesgen.check(tmp_path).to_json())


def test_out_may_equal_any_secret_parameter(tmp_path):
    """With its shares swapped the result is still right, and leaks only where it replaces `b`."""
    function = trace(lambda a, b: b, name="second", a=Secret(1), b=Secret(1))
    aesgen.compile(function, target="cortex-m4").write(tmp_path)
    kernels = tmp_path / "aesgen_kernels.S"
    edit(
        kernels,
        "ldr r0, [r3, #0]",
        "ldr r0, [r3, #0]\n    ldr r2, [sp, #0]\n    ldr r4, [r3, #4]\n    ldr r2, [sp, #0]",
    )
    edit(kernels, "str r0, [r1, #0]", "str r0, [r1, #4]")
    edit(kernels, "ldr r2, [r3, #4]", "")
    edit(kernels, "str r2, [r1, #4]", "str r4, [r1, #0]")
    (proof,) = aesgen.prove(tmp_path).proofs
    assert proof.findings and all(each.probes[0].resource.startswith("memory") for each in proof.findings)


def test_a_hosts_cost_is_a_time_and_needs_no_openssl(tmp_path, monkeypatch):
    monkeypatch.setattr("aesgen.verify.bench.timing.SECONDS", 0)
    monkeypatch.setattr("aesgen.verify.subjects.aes.baseline.LIBCRYPTO_NAMES", ())
    aesgen.compile(MIX).write(tmp_path)
    report = aesgen.bench(tmp_path)
    assert report.ok and report.unit == "nanoseconds"
    assert report.headline.cost == report.headline.nanoseconds > 0
    assert report.true_cost.cost == report.true_cost.nanoseconds > 0


def test_mask_is_for_circuits():
    with pytest.raises(aesgen.AesgenError, match=r"aesgen\.compile"):
        aesgen.mask(MIX)


@pytest.mark.slow
@pytest.mark.parametrize(("leakage", "is_clean"), [("transition", True), ("value", False)])
def test_leak_needs_no_code(tmp_path, leakage, is_clean):
    aesgen.compile(MIX, target="cortex-m4", leakage=leakage).write(tmp_path)
    assert aesgen.leak(tmp_path, leakage="transition").ok == is_clean


def test_narrow_words_on_rv64i_are_claimed_for_values_only():
    with pytest.warns(AesgenWarning, match="values only"):
        assert aesgen.compile(MIX, target="rv64i").manifest.claim.leakage == "value"
    with pytest.raises(aesgen.AesgenError, match="--leakage value"):
        aesgen.compile(MIX, target="rv64i", leakage="transition")


@pytest.mark.parametrize(
    ("source", "options", "reason"),
    [
        (MIX, {"target": "avx2"}, "scalar target"),
        (MIX, {"bit_order": "msb0"}, "for circuits"),
        (mix, {}, "aesgen.trace"),
        (__file__, {}, "never runs"),
    ],
    ids=["vectors", "bit order", "untraced", "script"],
)
def test_refusals(source, options, reason):
    with pytest.raises(aesgen.AesgenError, match=reason):
        aesgen.compile(source, **options)


_DRIVER = """
#include "aesgen.h"
static int counter(void *state, unsigned char *out, size_t len)
{
    while (len--) *out++ = (unsigned char)(*(unsigned *)state += 157);
    return 0;
}
static int drive(void)
{
    static const aesgen_word plain[] = {%sull, %sull}, tweak[] = {%sull};
    aesgen_word state[2 * AESGEN_SHARES], out[2];
    unsigned count = 0;
    return aesgen_share(state, plain, 2, counter, &count) || aesgen_mix(state, state, tweak, counter, &count)
        || aesgen_unshare(out, state, 2) || out[0] != %sull || out[1] != %sull;
}
#define DRIVEN drive()
"""


@pytest.mark.slow
@pytest.mark.parametrize(("target", "bits"), [("c32", 64), ("c16", 64), ("c64", 32)])
def test_on_a_big_endian_machine(tmp_path, target, bits):
    name, registers, *call = _SYSTEM_CALLS["powerpc"]
    require_compiler(f"qemu-{name}")
    function = trace(mix, bits=bits, state=Secret(2), tweak=Public(1))
    aesgen.compile(function, target=target).write(tmp_path / "out")
    words = [Random(k).getrandbits(bits) for k in range(3)]
    driver = _DRIVER % (*words, *function.evaluate(words[:2], words[2:]))
    (tmp_path / "main.c").write_text(driver + _START.format(*registers.split(), *call))
    zig = [sys.executable, "-m", "ziglang", "cc", "-target", "powerpc-freestanding", "-O1", "-nostdlib"]
    files = ["main.c", *sources(tmp_path / "out"), C_FOLDER / "runtime.c"]
    caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(tmp_path / "zig"))
    command = [*zig, "-fno-sanitize=undefined", "-Iout", *files, "-o", "driver"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | caches, check=True)
    assert subprocess.check_output([f"qemu-{name}", tmp_path / "driver"]) == bytes(4)


@pytest.mark.slow
def test_the_example_for_cmake(tmp_path):
    require_compiler("cmake")
    aesgen.compile(MIX, with_="cmake").write(tmp_path)
    subprocess.run("cmake -S example -B build && cmake --build build", shell=True, cwd=tmp_path, check=True)
    (program,) = (
        path for path in (tmp_path / "build").iterdir() if path.is_file() and os.access(path, os.X_OK)
    )
    printed = subprocess.check_output([program], text=True)
    for word in MIX.evaluate([0, 1], [0]):
        assert f"output: {word.to_bytes(4, sys.byteorder).hex()}" in printed


@pytest.mark.parametrize("name", ["check", "bench", "prove", "leak", "generate"])
def test_a_library_is_no_folder(name):
    keyword = "from_" if name == "generate" else "folder"
    with pytest.raises(aesgen.AesgenError, match=r"not a Library: call library\.write"):
        getattr(aesgen, name)(**{keyword: aesgen.compile(MIX, order=0)})
