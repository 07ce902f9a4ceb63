import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from aesgen.circuit import Circuit
from aesgen.circuit.formats import FORMATS
from aesgen.cli import app
from aesgen.errors import AesgenError


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def circuit(*arguments):
    return CliRunner().invoke(app, ["circuit", *arguments], catch_exceptions=False)


def test_show():
    facts = json.loads(circuit("show", "boyar-peralta-2010", "--json").stdout)
    figures = [facts[key] for key in ("gates", "products", "depth", "product_depth", "refreshes", "computes")]
    assert figures == [115, 32, 28, 6, 0, "the AES S-box"]
    assert facts["random_words"] == {"1": 32, "2": 96, "3": 192}
    assert "computes       MixColumns\n" in circuit("show", "mix-columns").stdout


def test_show_names_the_ports(tmp_path):
    (tmp_path / "wide.v").write_text("module m(input k, input [99:0] x, output y); assign y = k; endmodule")
    shown = circuit("show", "wide.v").stdout
    assert "input names    k x_0 x_1 " in shown
    assert " x_62 ... x_99 (--json lists all)\noutput names   y\n" in shown
    facts = json.loads(circuit("show", "wide.v", "--json").stdout)
    assert (facts["inputs"], facts["input_names"]) == (101, ["k", *(f"x_{bit}" for bit in range(100))])


def test_show_counts_refreshes(tmp_path):
    (tmp_path / "square.c").write_text("y = a & a;")
    facts = json.loads(circuit("show", "square.c", "--json").stdout)
    assert (facts["refreshes"], facts["random_words"]["3"], facts["bit_order"]) == (1, 12, None)


def test_drawings_have_every_wire(tmp_path):
    circuit("show", "affine", "--draw", "graph.svg")
    circuit("show", "affine", "--draw", "graph.dot")
    gates = Circuit.load("affine").gates
    assert len(ElementTree.parse(tmp_path / "graph.svg").findall("{*}g")) == 8 + len(gates)
    assert (tmp_path / "graph.dot").read_text().count("->") == sum(len(gate.inputs) for gate in gates)


@pytest.mark.parametrize("format", FORMATS)
def test_convert_goes_by_the_suffix(format, tmp_path):
    path = tmp_path / f"my sbox{FORMATS[format].SUFFIX}"
    result = circuit("convert", "canright", "-o", str(path))
    assert Circuit.load(path, "lsb0", format).evaluate(0x53) == 0xED
    assert path.read_text("utf-8") == circuit("convert", "canright", "--to", format).stdout
    assert ("--bit-order lsb0" in result.stderr) == (format == "bristol")


def test_no_file_is_replaced_unasked(tmp_path):
    (tmp_path / "mine").write_text("precious")
    for command in ("convert", "optimize"):
        with pytest.raises(AesgenError, match="--force"):
            circuit(command, "affine", "-o", "mine")
    assert (tmp_path / "mine").read_text() == "precious"
    circuit("convert", "affine", "-o", "mine", "--force")
    assert Circuit.load("mine") == Circuit.load("affine")
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


def test_optimize_records_a_command_that_repeats_it():
    arguments = ["optimize", "canright", "--invert", "--basis", "9", "--seconds", "0.2", "--json", "-o", "a"]
    facts = json.loads(circuit(*arguments).stdout)
    best = Circuit.load("a")
    assert (best.evaluate(0xED), best.size, facts["proved_equal"]) == (
        0x53,
        facts["after"]["gates"],
        "on all 256 inputs",
    )
    assert (
        circuit(*best.credit.partition("Optimised by: aesgen circuit ")[2].split()).stdout == facts["circuit"]
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("optimize affine --basis 1", "not the AES S-box"),
        ("optimize canright --basis 2040", "from 0 to 2039"),
        ("optimize affine --seconds nan", "--seconds"),
        ("optimize affine -o no/folder", "cannot write"),
        ("convert affine -o .", "not a regular file"),
        ("convert affine --to vhdl", "unknown circuit format"),
        ("show affine --draw graph.png", "Choose from .svg"),
    ],
)
def test_bad_usage(arguments, cause):
    with pytest.raises(AesgenError, match=cause):
        circuit(*arguments.split())


def test_a_bad_file_exits_2_with_one_line(tmp_path):
    (tmp_path / "a b.blif").write_text(".model m\n.latch d q\n")
    command = [sys.executable, "-m", "aesgen", "circuit", "show", "a b.blif"]
    result = subprocess.run(command, capture_output=True, text=True)
    expected = "aesgen: a b.blif, line 2: a latch: only combinational circuits can be masked\n"
    assert (result.returncode, result.stdout, result.stderr) == (2, "", expected)


def test_a_function_on_words_is_sent_to_compile(tmp_path):
    (tmp_path / "my f.words").write_text(
        "aesgen-words 1\nfunction f\nbits 32\nsecret x 1\nreturn x[0]\nend\n"
    )
    with pytest.raises(AesgenError, match=r"function on words.*aesgen compile 'my f\.words'"):
        circuit("show", "my f.words")
