"""A target file gives right code, or is refused. Its flags stay text, and run nothing."""

import json
from random import Random

import pytest

import aesgen
from aesgen import AesgenError
from aesgen.data import data_folder
from aesgen.target import bundled_targets
from aesgen.verify.build.command import vetted, with_defaults
from aesgen.verify.emulate.native import host_features
from tests.extras.tools import require, run


def edited(folder, name, old, new):
    text = (data_folder("targets") / f"{name}.toml").read_text()
    assert text.count(old) == 1
    (folder / "mine.toml").write_text(text.replace(old, new))
    return folder / "mine.toml"


@pytest.mark.parametrize("name", ["ssse3", "avx2", "avx512", "neon", "wasm128"])
def test_a_vector_shuffles_whatever_its_file_says(tmp_path, name):
    options = {"order": 0, "layout": "packed", "encrypt_only": True, "modes": "none"}
    targets = name, edited(tmp_path, name, '"shuffle", ', "")
    usual, mine = (aesgen.generate(target=each, **options).files["aesgen_kernels.c"] for each in targets)
    assert mine.partition("*/")[2] == usual.partition("*/")[2]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("cortex-m0", "\ncall = 1", "\ncall = -1", "cost.call is -1"),
        ("cortex-m4", '"thumb"', '"riscv32"', "cannot run 32-bit thumb2 code; set build.machine to thumb"),
        ("rv64i", '"riscv64"', '"riscv32"', "set build.machine to riscv64"),
        ("neon", '"aarch64"', '"wasm32"', "set build.machine to aarch64"),
        ("cortex-m4", '"-mthumb"', r'"-DA=\n"', "line break"),
    ],
)
def test_a_contradiction_is_refused(tmp_path, name, old, new, message):
    with pytest.raises(AesgenError, match=f"mine.toml: .*{message}"):
        aesgen.compile("affine", target=edited(tmp_path, name, old, new))


def test_flags_for_a_processor_an_abi_or_a_macro_need_no_word():
    more = ("-mfpu=fpv4-sp-d16", "-mno-unaligned-access", "-DA", '-DB(x)="y z"', "-D", "C=1", "-UD")
    for build in (target.build for target in bundled_targets().values()):
        flags = [*build.flags, *build.zig, *more]
        assert vetted(flags, None) == flags


@pytest.mark.parametrize(
    "flags",
    ["-MD -MF x", "-wrapper sh,-c,x", "@x", "-fplugin=x", "-Wl,-Map=x", "-mllvm", "-D -MD", "-target ../x"],
)
def test_any_other_flag_comes_from_the_command_line_alone(flags):
    stored = ["-mthumb", *flags.split()]
    for cc in (None, "gcc -Os"):
        with pytest.raises(AesgenError, match="give them in --cc"):
            vetted(stored, cc)
    assert vetted(stored, f"gcc {flags}") == ["-mthumb"]


@pytest.mark.parametrize(("key", "cc"), [("zig", None), ("flags", "arm-none-eabi-gcc")])
@pytest.mark.parametrize("checker", [aesgen.check, aesgen.bench, aesgen.prove, aesgen.leak])
def test_no_checker_lets_a_stored_flag_write_a_file(tmp_path, checker, key, cc):
    victim = tmp_path / "victim"
    target = edited(tmp_path, "cortex-m4", f"\n{key} = [", f'\n{key} = ["-MD", "-MF", "{victim}", ')
    aesgen.compile("affine", target=target).write(tmp_path / "out")
    with pytest.raises(AesgenError, match="-MD -MF"):
        checker(tmp_path / "out", cc=cc)
    assert not victim.exists()


def test_flags_reach_the_compiler_through_cmake_as_they_are(tmp_path):
    require("cmake", "make", "gcc")
    text = "a b;${c}$(d)$e`f`'#\\\""
    target, out, build = tmp_path / "mine.toml", tmp_path / "out", tmp_path / "build"
    plain = (data_folder("targets") / "c32.toml").read_text().partition("[build]")[0]
    target.write_text(f"{plain}\n[build]\nflags = {json.dumps([f'-DTEXT={json.dumps(text)}'])}\n")
    aesgen.compile("affine", target=target, order=0, with_="cmake").write(out)
    (out / "example" / "main.c").write_text("#include <stdio.h>\nint main(void) { puts(TEXT); }\n")
    run("cmake", "-S", out, "-B", build)
    run("cmake", "--build", build)
    assert run(build / "example" / "aesgen_example") == f"{text}\n"


def test_a_windows_path_keeps_its_backslashes():
    assert with_defaults(r"/my\ tools/gcc", []) == ["/my tools/gcc"]
    found = with_defaults(r'"C:\Program Files\arm\gcc.exe" -IC:\new', ["-O2"])
    assert found == [r"C:\Program Files\arm\gcc.exe", "-O2", r"-IC:\new"]


def test_the_features_of_the_host_need_no_proc(monkeypatch):
    monkeypatch.setattr("cpuinfo.get_cpu_info", lambda: {"flags": ["ssse3", "made-up"]})
    assert host_features.__wrapped__() == {"ssse3", "made-up"}


@pytest.mark.slow
def test_kernels_beyond_the_reach_of_jal_link(tmp_path):
    """At the true size, as the quick tests of far jumps set the reach themselves."""
    require("riscv64-unknown-elf-gcc")

    def long(inputs):
        wires, rng = list(inputs), Random(1)
        for at in range(45_000):
            a, b = wires[-1], rng.choice(wires[-16:-1])
            wires.append(a & b if at % 8 == 7 else a ^ b)
        return wires[-8:]

    circuit = aesgen.Circuit.from_function(long, 16)
    aesgen.compile(circuit, target="rv32i", order=8).write(tmp_path)
    flags = ["-march=rv32i", "-mabi=ilp32", "-nostdlib", "-Wl,-e,0"]
    run("riscv64-unknown-elf-gcc", *flags, tmp_path / "aesgen_kernels.S", "-o", tmp_path / "image")
    assert (tmp_path / "image").stat().st_size > 1 << 20
