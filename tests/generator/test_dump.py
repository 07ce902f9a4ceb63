import re
import shlex
from pathlib import Path

import pytest

import aesgen
from aesgen.ir.printer import format_program
from aesgen.pipeline import PASSES
from tests.verify.commands import run


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: run(monkeypatch, capsys, *arguments)


def test_each_pass_prints_its_own_result_and_writes_nothing(command, tmp_path):
    square = tmp_path / "square"
    square.write_text(
        aesgen.Circuit.from_function(lambda a, b: [a & b, a & (a ^ b), b & (a ^ b)], 2).to_text()
    )
    results = [command("compile", square, "--order", 2, "--dump", name) for name in PASSES]
    assert {(status, error) for status, _, error in results} == {(0, "")}
    texts = [text for _, text, _ in results]
    assert len(set(texts)) == len(PASSES)
    assert "random" not in texts[0]
    assert texts[-1] == format_program(aesgen.compile(square, order=2).program)
    assert list(tmp_path.iterdir()) == [square]


def test_only_o_names_a_folder_to_write(command, tmp_path):
    assert command("compile", "affine", "--dump", "masking", "-o", "out")[1].startswith("function circuit")
    (tmp_path / "out" / "aesgen.h").unlink()
    assert command("generate", "--from", "out", "--dump", "masking")[1].startswith("function circuit")
    assert not (tmp_path / "out" / "aesgen.h").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--dump maskin", "unknown pass 'maskin': did you mean 'masking'?"),
        ("--dump masking --json", "cannot be combined with --json"),
        ("--dump masking --check", "name the folder to write"),
        ("", "name the folder to write"),
    ],
)
def test_misuse(command, arguments, message):
    status, out, error = command("generate", *arguments.split())
    assert (status, out) == (2, "")
    assert message in error


def test_the_manual(command):
    page = (Path(__file__).parents[2] / "docs" / "targets.md").read_text("utf-8")
    assert [name for name in PASSES if f"| `{name}` |" not in page] == []
    (example,) = re.findall(r"^    aesgen (.* --dump .*)$", page, re.MULTILINE)
    status, out, _ = command(*shlex.split(example))
    assert (status, out.split("(")[0]) == (0, "function circuit")
