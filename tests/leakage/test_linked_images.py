"""`leak --elf` tests the bytes of the user's image."""

import shutil

import pytest

import aesgen
from aesgen.verify.symbolic import Binary
from tests.cores.snippets import OLD_SBOX
from tests.extras.tools import require
from tests.firmware.programs import BARE, RISCV, SMALL, link
from tests.verify.commands import run
from tests.verify.folders import edit

FOLDER = OLD_SBOX.with_name("rv32i-circuit")
COMMAND = f"{RISCV.replace('imac', 'i')} {BARE} {SMALL}"


@pytest.fixture(autouse=True)
def compiler():
    require(RISCV.split()[0])


def test_the_image_is_tested_and_not_the_folder(tmp_path, monkeypatch, capsys):
    status, out, _ = run(monkeypatch, capsys, "leak", FOLDER, "--elf", link(FOLDER, tmp_path, COMMAND))
    assert status == 0 and "functions  aesgen_circuit\n" in out
    copy = shutil.copytree(FOLDER, tmp_path / "copy")
    start = "{rng, rng_state};\n    if (out == NULL"
    edit(copy / "aesgen.c", start, start.replace("\n", "*(volatile aesgen_word *)out = in[0] ^ in[1];\n"))
    assert aesgen.leak(FOLDER, 200, elf=link(copy, tmp_path, COMMAND)).verdict == "leaks"


def test_what_the_image_lacks_is_not_called_tested(monkeypatch, capsys):
    monkeypatch.setattr(Binary, "absent", {"aesgen_circuit": "it was inlined"})
    status, out, _ = run(monkeypatch, capsys, "leak", FOLDER, "--traces", 200)
    assert status == 3 and "functions  \n" in out and "absent     aesgen_circuit: it was inlined" in out


def test_a_doubt_is_no_pass(monkeypatch):
    monkeypatch.setattr(Binary, "doubts", ("a kernel is elsewhere",))
    report = aesgen.leak(FOLDER, 200)
    assert (report.verdict, report.doubts) == ("undecided", ("a kernel is elsewhere",))
    assert "-O2" in report.command
