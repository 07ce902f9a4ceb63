import pytest

from aesgen.errors import AesgenError, CannotRun
from aesgen.manifest import Manifest
from aesgen.verify import extra
from aesgen.verify.bench.sizes import flash_and_static_ram
from aesgen.verify.build.header import Header
from aesgen.verify.build.toolchain import BuildError, build_image
from aesgen.verify.emulate import load
from tests.verify.folders import handwritten, require_compiler

COPY = """
void *memcpy(void *, const void *, size_t), *memset(void *, int, size_t);
int aesgen_copy(uint8_t *out, const uint8_t *in, size_t len)
{ memset(out, 9, len + 2); memcpy(out, in, len); return 0; }
"""


def build(folder, **arguments):
    return build_image(folder, Manifest.read(folder), **arguments)


@pytest.mark.parametrize(
    ("target", "cc"),
    [
        ("cortex-m4", None),
        ("cortex-m4", "arm-none-eabi-gcc"),
        ("cortex-m4", "clang --target=arm-none-eabi"),
        ("rv32i", None),
        ("rv32i", "riscv64-unknown-elf-gcc"),
        ("rv32i", "clang --target=riscv32"),
    ],
)
def test_image(tmp_path, target, cc):
    require_compiler(cc)
    assembly = {"f": "nop; " + ("ret" if target == "rv32i" else "bx lr")}
    machine = load(handwritten(tmp_path / "a folder", target, COPY, assembly), cc)
    image, lines = machine.image, (tmp_path / "a folder/aesgen_kernels.S").read_text().splitlines()
    assert image.context_size == 44
    assert image.symbols["aesgen_f"].address == image.assembly.start
    assert image.source_line(image.assembly.start) == ("aesgen_kernels.S", lines.index("nop") + 1)
    assert image.source_line(image.symbols["aesgen_copy"].address)[0] == "aesgen.c"
    for offset in (0, 1):
        out = machine.buffer(11, offset)
        machine.call("copy", out, b"123456789", 9)
        assert out.read() == b"123456789\t\t"


def test_sizes_are_those_of_the_library_alone(tmp_path):
    data = "const uint8_t aesgen_a[100] = {1}; uint8_t aesgen_b[20] = {1}, aesgen_c[8];"
    folder = handwritten(tmp_path, "rv32i", data, {"f": "nop; ret"})
    image = build(folder, harness={"more": "int harness_x = 1; int harness_f(void) { return harness_x; }"})
    assert flash_and_static_ram(image) == (8 + 100 + 20, 20 + 8)


@pytest.mark.parametrize(
    ("c", "message"),
    [
        ("int aesgen_f(int unused) { return 0; }", r"(?s)aesgen.c does not compile.*aesgen.c:2.*unused"),
        ("int strange(void); int aesgen_f(void) { return strange(); }", r"(?s)does not link.*strange"),
    ],
)
def test_a_broken_folder_gives_the_tools_message(tmp_path, c, message):
    with pytest.raises(BuildError, match=message):
        build(handwritten(tmp_path, "rv32i", c))


def test_missing_and_unfit_tools(tmp_path, monkeypatch):
    folder = handwritten(tmp_path, "rv32i")
    with pytest.raises(CannotRun, match="cannot run no-such-compiler"):
        build(folder, cc="no-such-compiler")
    with pytest.raises(CannotRun, match="cannot build for the target"):
        build(folder, cc="false")
    with pytest.raises(AesgenError, match="not a command"):
        build(folder, cc="'gcc")
    monkeypatch.setattr(extra, "find_spec", lambda name: None)
    with pytest.raises(CannotRun, match=r'pip install "\.\[verify\]"'):
        build(folder)


def test_header(tmp_path):
    (tmp_path / "My.h").write_text(
        """
        #define MY_ORDER 2 /* int My_commented(void); */
        #define MY_ERR_RNG (-3)
        #define MY_MUST_USE __attribute__((warn_unused_result))
        typedef int (*My_rng)(void *state);
        typedef uint32_t My_word;
        typedef struct { My_word keys[4]; My_rng rng; } My_ctx;
        MY_MUST_USE int My_init(My_ctx *ctx,
                                uint8_t iv[16]);
        void My_wipe(My_ctx *ctx) MY_MUST_USE;
        """
    )
    functions = {"init": ("My_ctx *ctx", "uint8_t iv[16]"), "wipe": ("My_ctx *ctx",)}
    assert Header.read(tmp_path, "My") == Header(functions, ("word", "ctx"), {"order": 2, "err_rng": -3})
