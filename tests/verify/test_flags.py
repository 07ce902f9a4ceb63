"""The flags in --cc win over aesgen's own, and every report gives the command that ran."""

import json
import shlex

import pytest

import aesgen
from aesgen.manifest import Manifest
from aesgen.verify.build.command import with_defaults
from aesgen.verify.build.toolchain import BuildError, build_image
from tests.verify.commands import run
from tests.verify.folders import handwritten, require_compiler

ARM = "arm-none-eabi-gcc"


@pytest.mark.parametrize(
    ("cc", "command"),
    [
        ("gcc", "gcc -mcpu=a -mabi=b -O2"),
        ("ccache /opt/gcc-12 -Os -I /opt/gcc", "ccache /opt/gcc-12 -mcpu=a -mabi=b -O2 -Os -I /opt/gcc"),
        ("distcc gcc @flags", "distcc gcc -mcpu=a -mabi=b -O2 @flags"),
        ("python -m ziglang cc -Os", "python -m ziglang cc -mcpu=a -mabi=b -O2 -Os"),
        ("wrapper -march=c", "wrapper -mabi=b -O2 -march=c"),
    ],
)
def test_the_defaults_come_first(cc, command):
    assert with_defaults(cc, ["-mcpu=a", "-mabi=b", "-O2"]) == command.split()


@pytest.mark.parametrize(
    ("target", "cc", "macros"),
    [
        ("cortex-m4", f"{ARM} -Os -mcpu=cortex-m33", "__OPTIMIZE_SIZE__ && __ARM_ARCH == 8"),
        ("cortex-m0", f"{ARM} -march=armv7e-m -O0", "!__OPTIMIZE__ && __ARM_FEATURE_DSP"),
        ("cortex-m4", "clang --target=arm-none-eabi -Os", "__OPTIMIZE_SIZE__ && __ARM_FEATURE_DSP"),
        ("rv32i", "riscv64-unknown-elf-gcc -march=rv32imac", "__riscv_compressed && __riscv_xlen == 32"),
        ("rv32i", "riscv64-unknown-elf-gcc -include mine.h -Wl,--gc-sections", "MINE"),
    ],
)
def test_the_compiler_sees_the_users_choice(tmp_path, monkeypatch, target, cc, macros):
    require_compiler(cc)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.h").write_text("#define MINE 1\n")
    folder = handwritten(tmp_path / "out", target, f"#if !({macros})\n#error\n#endif\n")
    assert build_image(folder, Manifest.read(folder), cc).context_size == 44


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    require_compiler(ARM)
    folder = tmp_path_factory.mktemp("sbox")
    aesgen.compile("boyar-peralta", target="cortex-m4").write(folder)
    return folder


@pytest.mark.parametrize("command", ["check", "bench", "prove", "leak --traces 2000"])
def test_reports_give_the_command(folder, monkeypatch, capsys, command):
    status, out, _ = run(monkeypatch, capsys, *command.split(), folder, "--cc", f"{ARM} -Os -g0", "--json")
    report = json.loads(out)
    words = shlex.split(report.get("folders", [report])[0]["command"])
    assert (status, words[0]) == (0, ARM)
    assert words.index("-mcpu=cortex-m4") < words.index("-O2") < words.index("-Os")


def test_code_for_another_core_does_not_build(folder):
    cc = f"{ARM} -mcpu=cortex-m0"
    assert aesgen.check(folder, cc).exit_status == 1
    for command in (aesgen.bench, aesgen.prove, aesgen.leak):
        with pytest.raises(BuildError, match=r"aesgen_kernels\.S does not compile"):
            command(folder, cc=cc)
