"""What docs/optimizing.md tells a user to do, and the note of `compile` that leads there."""

import json
import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from aesgen.api import compile
from aesgen.circuit import Circuit
from aesgen.cli import app
from aesgen.errors import AesgenError
from aesgen.pipeline.advice import needless_products
from tests.circuit.circuits import in_ands, ripple_adder, table

PAGE = (Path(__file__).parents[2] / "docs" / "optimizing.md").read_text("utf-8")
COMMANDS = re.findall(r"^aesgen (.*)", PAGE, re.MULTILINE)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("adder.blif").write_text(ripple_adder(48).to_text("blif"))
    Path("sbox.slp").write_text(Circuit.load("boyar-peralta-2010").to_text("nist"))


def aesgen(command):
    result = CliRunner().invoke(app, shlex.split(command, comments=True), catch_exceptions=False)
    assert result.exit_code == 0
    return result


@pytest.mark.parametrize(
    "command",
    [pytest.param(each, marks=() if "--steps 0" in each else pytest.mark.slow) for each in COMMANDS],
)
def test_its_commands(command):
    report = aesgen(command).stdout
    assert ("336 -> 48 products" if "adder" in command else "32 -> 32 products") in report
    assert "proved equal" in report


@pytest.mark.parametrize(("flag", "products"), [("", 48), ("--no-rewrite", 336)])
def test_the_recorded_command_repeats_the_result(flag, products):
    facts = json.loads(aesgen(f"circuit optimize adder.blif --steps 200 --seed 3 --json {flag}").stdout)
    assert facts["after"]["products"] == products
    recorded = Circuit.parse(facts["circuit"]).credit.partition("Optimised by: aesgen ")[2]
    assert aesgen(recorded).stdout == facts["circuit"]


def test_from_python():
    start = in_ands(Circuit.from_table([12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2]))
    best = start.optimize(steps=100)
    assert type(best) is Circuit and table(best) == table(start)
    assert best.products <= 8 < start.products
    with pytest.raises(AesgenError, match="seconds"):
        start.optimize(seconds=float("inf"))


def test_a_circuit_on_bytes_is_optimised_as_its_gates():
    best = Circuit.parse("aesgen-byte-circuit 1\ninputs x\noutputs y\ny = add x 63\nend\n").optimize(steps=0)
    assert type(best) is Circuit and best.evaluate(0x53) == 0x30


@pytest.mark.parametrize(
    ("arguments", "note"),
    [
        ("adder.blif", "saved 288 of its 336"),
        ("long.circuit", "of a sample of"),
        ("adder.blif --order 0", None),
        ("sbox.slp", None),
        ("affine", None),
    ],
)
def test_compile_says_when_optimising_would_save_much(arguments, note):
    Path("long.circuit").write_text(ripple_adder(64).to_text())
    said = aesgen(f"compile {arguments} --target c32 -o out").stderr
    assert ("aesgen circuit optimize" in said) == bool(note)
    assert (note or "") in said


def test_a_word_level_function_gets_no_such_note():
    assert needless_products(compile("adder.blif"))
    Path("add.words").write_text(
        "aesgen-words 1\nfunction add\nbits 32\nsecret x 2\nt = x[0] + x[1]\nreturn t\nend\n"
    )
    assert not needless_products(compile("add.words"))
