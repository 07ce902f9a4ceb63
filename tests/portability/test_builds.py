"""Every function gives its known answer, whatever the compiler, flags, language and machine."""

import os
import re
import sys

import pytest

from aesgen.manifest import Manifest
from aesgen.verify.build.header import Header
from aesgen.verify.build.toolchain import C_FOLDER, sources
from aesgen.verify.emulate import Fault, load
from tests.extras.tools import attempt, require, require_build, require_processor, run
from tests.portability.driver import driver, whole_library
from tests.verify.folders import edit

ARM, RISCV = "arm-none-eabi-gcc", "riscv64-unknown-elf-gcc"
STRICT = ("-pedantic", "-Wall", "-Wextra", "-Werror")
SANITIZE = "-fsanitize=address,undefined -fno-sanitize-recover=all"
AEGIS, ASCON = {"cipher": "aegis128l"}, {"cipher": "ascon-aead128"}


def case(*values, slow=True):
    words = [word for value in values for word in (value.values() if isinstance(value, dict) else [value])]
    return pytest.param(*values, marks=[pytest.mark.slow] * slow, id=" ".join(map(str, words)))


def quick(*values):
    return case(*values, slow=False)


def program(folder, main):
    """A source file with the driver, and then `main`, in which DRIVEN runs it."""
    text, room = driver(folder)
    memory = f"static uint8_t memory[{room}] __attribute__((aligned(16)));"
    (path := folder.with_suffix(".c")).write_text(f"{text}\n{memory}\n#define DRIVEN DRIVE(memory)\n{main}\n")
    return path


@pytest.mark.parametrize(
    ("options", "cc", "flags"),
    [
        quick({"target": "c32"}, "gcc", f"-O0 {SANITIZE}"),
        quick({"target": "c32"}, "gcc", "-O3 -flto"),
        quick(AEGIS, "gcc", f"-O0 {SANITIZE}"),
        case(ASCON, "gcc", f"-O0 {SANITIZE}"),
        *(case({"target": "c64"}, cc, flags) for cc in ("gcc", "clang") for flags in ("-O0", "-Os", "-O3")),
        *(case({"target": name}, "gcc", f"-O1 {SANITIZE}") for name in ("c16", "c64", "ssse3", "avx2")),
        case({"target": "ssse3"}, "gcc", "-O3 -flto"),
        case({"target": "ssse3", "layout": "bytesliced"}, "gcc", f"-O1 {SANITIZE}"),
        case({"cipher": "aes256", "order": 2, "optimize": "size"}, "gcc", f"-Os {SANITIZE}"),
        case({"cipher": "aes192", "order": 0, "layout": "t-table"}, "gcc", f"-O2 {SANITIZE}"),
        case({"cipher": "aegis128x2", "target": "avx2"}, "gcc", f"-O1 {SANITIZE}"),
        case({"cipher": "aegis256", "target": "c64"}, "gcc", "-O3 -flto"),
    ],
)
def test_on_the_host(tmp_path, options, cc, flags):
    require_build("int main(void) { return 0; }", f"what {flags} needs", cc, *flags.split(), "-o", os.devnull)
    require_processor(options.get("target", "c32"))
    folder = whole_library(tmp_path / "out", **options)
    main = program(folder, '#include <stdio.h>\nint main(void) { return printf("%d", DRIVEN) < 0; }')
    flags = ["-std=c99", *STRICT, *flags.split(), *Manifest.read(folder).target.build.flags]
    run(cc, *flags, f"-I{folder}", main, *sources(folder), "-o", tmp_path / "driver")
    assert run(tmp_path / "driver", env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}) == "0"


def drive(folder, cc, flags):
    text, room = driver(folder)
    with load(folder, cc, flags.split(), {"driver": text}) as machine:
        machine.instruction_limit *= 100
        return machine.call("harness_drive", machine.buffer(room))


@pytest.mark.parametrize(
    ("options", "cc", "flags"),
    [
        quick({"target": "cortex-m0"}, ARM, "-Os"),
        *(case({"target": "cortex-m0"}, ARM, flags) for flags in ("-O0", "-O3 -flto")),
        *(case({"target": "cortex-m4"}, ARM, flags) for flags in ("-O0", "-Os", "-O3 -flto")),
        *(case({"target": name}, RISCV, "-O3 -flto") for name in ("rv32i", "rv32e", "rv64i")),
        *(case({"target": name}, None, "-O2") for name in ("cortex-m0", "neon", "wasm128")),
        case({"target": "cortex-m0", "order": 0, "layout": "sbox-table"}, ARM, "-O2"),
        case({"target": "cortex-m0", **AEGIS}, ARM, "-O2"),
    ],
)
def test_in_the_emulator(tmp_path, options, cc, flags):
    require(*filter(None, [cc]))
    assert drive(whole_library(tmp_path, **options), cc, flags) == 0


@pytest.mark.slow
def test_a_misaligned_access_would_be_noticed(tmp_path):
    require(ARM)
    folder = whole_library(tmp_path, target="cortex-m0")
    edit(folder / "aesgen_drbg.c", "((uintptr_t)(bytes) % 4 == 0)", "1")
    with pytest.raises(Fault, match=r"misaligned|exception"):
        drive(folder, ARM, "-Os")


# With no C library: write the result to stdout, and exit.
_SYSTEM_CALLS = {
    "powerpc": ("ppc", "r0 r3 r4 r5", "sc", 4, 1),
    "aarch64_be": ("aarch64_be", "x8 x0 x1 x2", "svc 0", 64, 93),
}
_START = """
static void system_call(long number, long first, const void *second, long third)
{{
    register long a __asm__("{0}") = number, b __asm__("{1}") = first, d __asm__("{3}") = third;
    register const void *c __asm__("{2}") = second;
    __asm__ __volatile__("{4}" : "+r"(a), "+r"(b), "+r"(c), "+r"(d) : : "memory");
}}
static int line;
void _start(void) {{ line = DRIVEN; system_call({5}, 1, &line, 4); system_call({6}, 0, 0, 0); }}
_Static_assert(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, "");
"""


@pytest.mark.parametrize(
    ("options", "processor"),
    [
        quick({"target": "c32"}, "powerpc"),
        case({"target": "c64"}, "aarch64_be"),
        case({"target": "c16"}, "powerpc"),
        case({"target": "c64", "order": 2, "optimize": "size"}, "powerpc"),
        case({"order": 0, "layout": "t-table"}, "powerpc"),
        case({"order": 0, "layout": "sbox-table"}, "powerpc"),
        case(AEGIS, "powerpc"),
        case(ASCON, "powerpc"),
    ],
)
def test_on_a_big_endian_machine(tmp_path, options, processor):
    name, registers, *call = _SYSTEM_CALLS[processor]
    require(f"qemu-{name}")
    folder = whole_library(tmp_path / "out", **options)
    main = program(folder, _START.format(*registers.split(), *call))
    zig = [sys.executable, "-m", "ziglang", "cc", "-target", f"{processor}-freestanding", "-O1"]
    files = [main, *sources(folder), C_FOLDER / "runtime.c"]
    caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(tmp_path / "zig"))
    run(*zig, "-fno-sanitize=undefined", f"-I{folder}", "-nostdlib", *files, "-o", tmp_path / "driver",
        env=os.environ | caches)  # fmt: skip
    result = attempt(f"qemu-{name}", tmp_path / "driver")
    assert (result.returncode, result.stdout) == (0, bytes(4))


_AVR_MAIN = """
#include <avr/io.h>
int main(void)
{
    const char *text = DRIVEN == 0 ? "passed\\n" : "failed\\n";
    UCSR0B = 1 << TXEN0;
    for (; *text; text++) { loop_until_bit_is_set(UCSR0A, UDRE0); UDR0 = *text; }
    __asm__ __volatile__("cli\\n\\tsleep"); /* ends the simulation */
    return 0;
}
"""


@pytest.mark.parametrize("options", [case({}), case(AEGIS)])
def test_where_int_has_16_bits(tmp_path, options):
    require("simavr")
    avr = ["avr-gcc", "-mmcu=atmega1284p"]
    require_build("#include <avr/io.h>", "avr-libc", *avr, "-fsyntax-only")
    folder = whole_library(tmp_path / "out", target="c16", optimize="size", **options)
    files = [program(folder, _AVR_MAIN), *sources(folder)]
    run(*avr, "-std=c99", "-Os", *STRICT, f"-I{folder}", *files, "-o", tmp_path / "driver.elf")
    assert "passed" in run("simavr", "-m", "atmega1284p", "-f", "16000000", tmp_path / "driver.elf")


def test_two_prefixes_in_one_cpp_program(tmp_path):
    """Both headers are in both translation units, so neither macros nor types may clash either."""
    require("gcc", "g++")
    folders = [
        whole_library(tmp_path / "aesgen", target="c32"),
        whole_library(tmp_path / "other", target="c64", order=0, cipher="aes256", prefix="other"),
    ]
    for folder in folders:
        run("gcc", "-c", *sources(folder), cwd=tmp_path)
        text, _ = driver(folder, f"drive_{folder.name}", offsets=2)
        folder.with_suffix(".cpp").write_text(f'#include "aesgen.h"\n#include "other.h"\n{text}')
    (tmp_path / "main.cpp").write_text(
        "int drive_aesgen(unsigned char *), drive_other(unsigned char *);\n"
        "alignas(16) static unsigned char memory[8192];\n"
        "int main() { return drive_aesgen(memory) || drive_other(memory); }\n"
    )
    files = [*tmp_path.glob("*.cpp"), *tmp_path.glob("*.o")]
    run("g++", "-std=c++11", *STRICT, *(f"-I{each}" for each in folders), *files, "-o", tmp_path / "both")
    run(tmp_path / "both")


@pytest.mark.parametrize(
    ("options", "cc", "level"),
    [
        quick({"target": "cortex-m0"}, ARM, "-Os"),
        *(case({"target": "cortex-m0"}, ARM, level) for level in ("-O0", "-O3")),
        *(case({"target": "rv32i"}, RISCV, level) for level in ("-O0", "-Os", "-O3")),
        *(case({"target": "cortex-m0", **AEGIS}, ARM, level) for level in ("-O0", "-Os", "-O3")),
        *(case({"target": "rv32i", "order": 2, **AEGIS}, RISCV, level) for level in ("-O0", "-Os")),
        case({"target": "rv32i", "order": 2, "cipher": "aes192"}, RISCV, "-Os"),
        case({"target": "c32"}, f"{ARM} -mcpu=cortex-m0", "-Os"),
        case({"target": "c64"}, "gcc -fno-stack-protector -fno-pic", "-O2"),
    ],
)
def test_only_memcpy_and_memset_come_from_outside(tmp_path, options, cc, level):
    """And every global symbol has the prefix, and none is in writable memory."""
    require(cc.split()[0], "nm")
    folder = whole_library(tmp_path / "out", **options)
    flags = [level, "-std=c99", *STRICT, "-ffreestanding", *Manifest.read(folder).target.build.flags]
    run(*cc.split(), *flags, "-nostdlib", "-r", *sources(folder), "-o", tmp_path / "all.o")
    symbols = [line.split()[:2] for line in run("nm", "-P", tmp_path / "all.o").splitlines()]
    assert {name for name, kind in symbols if kind == "U"} == {"memcpy", "memset"}
    exported = [name for name, kind in symbols if kind.isupper() and kind not in "UN"]  # N is for debuggers
    assert all(name.startswith("aesgen_") for name in exported)
    assert not [name for name, kind in symbols if kind in "bBdDsSgGC" and not name.startswith(("$", "."))]


@pytest.mark.parametrize("options", [quick({"target": "c32"}), quick(AEGIS)])
@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_ignoring_any_result_draws_a_warning(tmp_path, cc, options):
    folder = whole_library(tmp_path, **options)
    names = re.findall(r"^int aesgen_(\w+)\(", (folder / "aesgen.h").read_text(), re.M)
    parameters = Header.read(folder, "aesgen").functions
    calls = "".join(f"aesgen_{name}({', '.join('0' * len(parameters[name]))});\n" for name in names)
    source = f'#include "aesgen.h"\nvoid careless(void) {{\n{calls}}}'
    result = attempt(cc, f"-I{folder}", "-x", "c", "-c", "-o", os.devnull, "-", input=source.encode())
    assert result.stderr.count(b"[-Wunused-result]") == len(names) > 10
