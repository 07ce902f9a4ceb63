import json
import subprocess
import sys

import pytest

import aesgen
from aesgen.data import data_folder
from aesgen.masking import SCHEMES
from aesgen.target import bundled_target
from tests.verify.commands import run

QUICK = ("--order", "0", "--encrypt-only", "--modes", "none")


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "aesgen.cli.output._QUIET_SECONDS", float("inf")
    )  # a busy machine would show progress
    return lambda *arguments: run(monkeypatch, capsys, *arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--target cortex-m5", "unknown target 'cortex-m5': did you mean 'cortex-m"),
        ("--target missing.toml", "cannot read the target file missing.toml"),
        ("--order 32", "from 0 to 31, not 32"),
        ("--order -1", "from 0 to 31, not -1"),
        ("--prefix 9lives", "the prefix '9lives' is not a C identifier"),
        ("--prefix stdint", "would hide <stdint.h>"),
        ("--target ssse3 --prefix emmintrin", "would hide <emmintrin.h>"),
        ("--prefix ../up", "is not a C identifier"),
        ("--cipher aes129", "did you mean 'aes1"),
        ("--layout barel", "did you mean 'barrel'"),
        (
            "--layout bytesliced",
            "no bytesliced layout for aes128 on c32 at order 1: use --layout fixsliced or",
        ),
        ("--sbox missing.slp", "missing.slp"),
        (
            "--sbox boyar-peralta-inverse",
            "is not the AES S-box: read as lsb0, input 0x00 gives 0x52 instead of 0x63",
        ),
        ("--inverse-sbox boyar-peralta", "is not the inverse AES S-box"),
        ("--mixcolumns mix-columns-32", "needs --layout barrel"),
        ("--leakage transition", "use --leakage value, or an assembly target"),
        ("--leakage glitch", "unknown leakage model 'glitch'"),
        ("--target rv32i --order 2 --gadget isw", "use --gadget pini, or --leakage value"),
        ("--gadget dom", "unknown gadget 'dom'"),
        ("--optimize fast", "Choose from speed, size"),
        ("--modes ecb", "unknown mode of aes128 'ecb'"),
        ("--cipher AES-128-GCM", "ask for it with --modes gcm"),
        ("--modes none,ctr", "'none' cannot be combined"),
        ("--with make", "unknown extra 'make'"),
        ("--reserve r9", "--reserve needs an assembly target"),
        ("--target cortex-m4 --reserve r1", "r1 carries arguments"),
        ("--target cortex-m4 --reserve x9", "unknown register to reserve 'x9'"),
        ("--target cortex-m0 --reserve r4,r5,r6", "too few"),
        ("--from nowhere", "cannot read nowhere"),
        ("--from nowhere --order 1", "--from takes every option from the folder"),
    ],
)
def test_bad_options(command, tmp_path, arguments, message):
    status, out, error = command("generate", "-o", "out", *arguments.split())
    assert (status, out) == (2, "")
    assert message in error
    assert error.count("\n") == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("registers =", "regsters =", "unknown key 'regsters': did you mean 'registers'?"),
        ("pipelined_load", "piplined_load", "did you mean 'cost.pipelined_load'?"),
        ("word_bits = 32", 'word_bits = "32"', "word_bits must be a whole number"),
        ("word_bits = 32", "word_bits = 64", "has words of 32 bits, not 64"),
        ("word_bits = 32", "", "the key 'word_bits' is missing"),
        ("word_bits = 32", "word_bits =", "line 5"),
        ('"thumb2"', '"thumb3"', "unknown backend 'thumb3'"),
        ('"fixsliced"', '"fixed"', "unknown layout 'fixed'"),
        ('"r12"', '"r13"', "unknown register 'r13'"),
        ('"r2", ', "", "r2 carries arguments, so add it to the registers of cortex-m4"),
        ('"bus"', '"buss"', "did you mean 'bus'?"),
        ('"rotate"', '"shuffle"', "the thumb2 backend has no feature 'shuffle'"),
        ("format = 1", "format = 2", "upgrade aesgen"),
    ],
)
def test_bad_target_files(command, tmp_path, old, new, message):
    (tmp_path / "core.toml").write_text(
        (data_folder("targets") / "cortex-m4.toml").read_text().replace(old, new)
    )
    status, _, error = command("generate", "--target", "core.toml", "-o", "out")
    assert status == 2
    assert message in error


def test_a_target_file_may_still_name_ternary(tmp_path):
    text = (data_folder("targets") / "avx512.toml").read_text()
    (tmp_path / "old.toml").write_text(text.replace('"shuffle"', '"shuffle", "ternary"'))
    manifest = aesgen.compile("affine", target=tmp_path / "old.toml").manifest
    assert "ternary" in manifest.sources["target"]
    assert manifest.target == bundled_target("avx512")


def test_firmware_follows_the_backend_where_a_target_names_no_machine(tmp_path):
    text = (data_folder("targets") / "cortex-m4.toml").read_text()
    (tmp_path / "core.toml").write_text(text.partition("[build]")[0])
    files = aesgen.compile("affine", target=tmp_path / "core.toml", with_="cmake").files
    assert "arm-none-eabi-gcc" in files["example/toolchain.cmake"]
    assert "bkpt" in files["example/board.c"]


@pytest.mark.parametrize("gadget", [name for name, scheme in SCHEMES.items() if not scheme.stores_masks])
def test_mask_knows_every_scheme_that_needs_no_stored_key(gadget):
    masked = aesgen.mask("boyar-peralta", gadget=gadget)
    shares = masked.evaluate([[0xACE * bit, 0xACE * bit ^ 0x53 >> bit & 1] for bit in range(8)])
    assert sum(((x ^ y) & 1) << bit for bit, (x, y) in enumerate(shares)) == 0xED
    compiled = aesgen.compile("boyar-peralta", gadget=gadget, leakage="value")
    assert (masked.products, 4 * masked.random_words) == (32, compiled.manifest.randomness["circuit"])


def test_mask_refuses_an_order_that_the_scheme_lacks():
    with pytest.raises(aesgen.AesgenError, match="two-bit does not exist at order 2: use isw or pini"):
        aesgen.mask("boyar-peralta", order=2, gadget="two-bit")


def test_a_malformed_circuit_is_named_with_its_line(command, tmp_path):
    (tmp_path / "box").write_text("aesgen-circuit 1\nname box\ninputs a\noutputs b\n\nb = xor a c\n")
    status, _, error = command("generate", "--sbox", "box", "-o", "out")
    assert status == 2
    assert "box, line 6" in error


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:100],
        lambda text: "[]",
        lambda text: text.replace('"order": 0', '"order": "0"'),
        lambda text: text.replace('"order": 0', '"order": 99'),
        lambda text: text.replace('"layout"', '"lay"'),
        lambda text: text.replace('"c32"', '"c33"'),
        lambda text: text.replace('"circuit": null', '"circuit": "gone"'),
        lambda text: text.replace('"circuit": null', '"circuit": "affine"'),
        lambda text: text.replace('"sources": {}', '"sources": {"sbox": "junk"}'),
    ],
)
def test_a_damaged_manifest(command, tmp_path, damage):
    assert command("generate", "-o", "out", *QUICK)[0] == 0
    path = tmp_path / "out" / "aesgen.json"
    path.write_text(damaged := damage(path.read_text()))
    status, _, error = command("generate", "--from", "out")
    assert (status, error.count("\n"), path.read_text()) == (2, 1, damaged)


def test_from_restores_a_folder(command, tmp_path):
    status, out, _ = command("generate", "-o", "out", "--prefix", "box", "--json", *QUICK)
    assert (status, json.loads(out)["options"]["layout"]) == (0, "fixsliced")
    text = (tmp_path / "out" / "box.c").read_text()
    (tmp_path / "out" / "box.c").unlink()
    assert command("generate", "--from", "out")[0] == 0
    assert (tmp_path / "out" / "box.c").read_text() == text


def test_the_command_in_a_files_first_lines_writes_that_file(command, tmp_path):
    library = aesgen.generate(
        target="cortex-m0plus", order=0, layout="packed", reserve="r7", encrypt_only=True
    )
    words = (
        library.files["aesgen.h"]
        .split("the command was:")[1]
        .split("Generated code")[0]
        .replace("*", "")
        .split()
    )
    assert command(*words[1:], "-o", "out")[0] == 0
    assert (tmp_path / "out" / "aesgen.json").read_text() == library.files["aesgen.json"]


def test_compile_and_check(command):
    status, out, _ = command("compile", "canright", "--target", "rv32i", "-o", "out", "--check", "--json")
    assert (status, json.loads(out)["check"]["ok"]) == (0, True)


def test_list(command):
    status, out, _ = command("list", "--json")
    targets = {target["name"]: target for target in json.loads(out)["targets"]}
    assert (status, targets["c32"]["leakage"]) == (0, ["value"])
    assert "bytesliced" in targets["ssse3"]["layouts"]["aes128"]
    assert "bytesliced" not in targets["rv32i"]["layouts"]["aes128"]
    assert all(word in command("list")[1] for word in ("cortex-m0plus", "default", "boyar-peralta", "pini"))


def test_help_and_generation_import_nothing_heavy():
    script = """
import sys, aesgen.cli
assert not {"jinja2", "networkx", "sympy", "numpy"} & set(sys.modules)
aesgen.generate(target="cortex-m4", order=0, encrypt_only=True)
assert not {"sympy", "numpy", "unicorn", "capstone", "elftools"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_public_api():
    assert all(hasattr(aesgen, name) for name in aesgen.__all__)
    for call in (
        lambda: aesgen.generate(order=True),
        lambda: aesgen.generate(prefix=3),
        lambda: aesgen.compile(3),
    ):
        with pytest.raises(aesgen.AesgenError):
            call()


@pytest.mark.parametrize(
    ("arguments", "is_advised"),
    [
        ("--layout barrel --modes ctr,cmac", True),
        ("--layout barrel --modes ctr", False),
        ("--modes cmac", False),
    ],
)
def test_a_serial_mode_in_a_wide_batch_gets_advice(command, arguments, is_advised):
    status, _, err = command("generate", "--order", "0", "--encrypt-only", *arguments.split(), "-o", "out")
    advice = "of 8 blocks idle. For it, and for short messages, use --optimize latency"
    assert (status, advice in err, "note:" in err) == (0, is_advised, is_advised)
