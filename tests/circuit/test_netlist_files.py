"""What synthesis tools write: AIGER, .bench, BLIF with several models, and wires that lead nowhere."""

import json
from pathlib import Path

import pytest

import aesgen
from aesgen.circuit import Circuit
from aesgen.errors import AesgenError, AesgenNote, AesgenWarning
from tests.circuit.circuits import table
from tests.circuit.test_circuit_command import circuit as command
from tests.circuit.test_formats import ADDER, SAVED_AS, truth, yosys

FAULTS = Path(__file__).parent / "faults"
AND, NAND, XOR = [0, 0, 0, 1], [1, 1, 1, 0], [0, 1, 1, 0]

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("equal.slp", [0, 3, 1, 2]),
        ("and.aag", AND),
        ("and.bench", AND),
        ("dead-alias.v", AND),
        ("dont-care.blif", AND),
        ("timing.blif", AND),
        ("dead-wire.blif", truth(lambda a, b, c: [a & b ^ c])),
        ("wire-named-reg.v", XOR),
        ("one-gate.v", AND),
    ],
)
def test_small_files(name, values):
    assert table(Circuit.load(FAULTS / name)) == values


ADDERS = {
    "aiger": "aag 10 3 0 2 7\n2\n4\n6\n18\n21\n8 4 2\n10 5 3\n12 11 9\n14 12 6\n16 13 7\n18 17 15\n20 15 9\n"
    "i0 a\ni1 b\ni2 carry in\no0 s[0]\no1 s[1]\nc\n.model déjà\n",
    "bench": "# déjà vu\nINPUT(1)\nINPUT(G2)\nINPUT(c)\nOUTPUT(s)\nOUTPUT(k)\ns = XOR(1, G2, c)\n"
    "k = BUFF(m) # out of order\none = vdd\nm = LUT 0xe800 ( 1, G2, c, one )\n",
}
BINARY_ADDER = b"aig 10 3 0 2 7\n18\n21\n" + bytes([4, 2, 5, 2, 1, 2, 2, 6, 3, 6, 1, 2, 5, 6])


@pytest.mark.parametrize("saving", SAVED_AS)
def test_files_as_people_have_them(saving, tmp_path):
    for name, text in ADDERS.items():
        (tmp_path / "adder").write_bytes(SAVED_AS[saving](text))
        assert table(Circuit.load(tmp_path / "adder")) == ADDER, name


def test_binary_aiger(tmp_path):
    path = tmp_path / "adder.aig"
    path.write_bytes(BINARY_ADDER + b"i2 carry in\no1 s[1]\nc\n\0\xff\r")
    adder = Circuit.load(path)
    assert (table(adder), adder.inputs, adder.outputs) == (ADDER, ("i0", "i1", "carry_in"), ("o0", "s_1"))
    for length in range(len(BINARY_ADDER)):
        path.write_bytes(BINARY_ADDER[:length])
        with pytest.raises(AesgenError):
            Circuit.load(path)


def test_binary_aiger_whose_numbers_look_like_line_ends(tmp_path):
    (tmp_path / "wide.aig").write_bytes(b"aig 102 100 0 2 2\n202\n204\n\r\n\x82\x01\x00")
    wide = Circuit.load(tmp_path / "wide.aig", "lsb0")  # literals 189 & 179, and 74 & 74
    assert wide.evaluate_all([0, 1 << 93, 1 << 88, 1 << 36]) == [1, 0, 0, 3]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("aag 1 1 0 4 0\n2\n0\n1\n2\n3\ni0 a\no2 a\n", [0b1010, 0b0110]),
        ("INPUT(a)\nINPUT(b)\nOUTPUT(y)\ny = LUT 0x2 (a, b)", [0, 1, 0, 0]),
        ("input(a)\ninput(b)\noutput(y)\noutput(a)\ny = nor(a, b, z)\nz = gnd", [1, 2, 0, 2]),
        (".inputs a b\n.outputs y\n.subckt $_ANDNOT_ B=b A=a Y=y\n.end", [0, 1, 0, 0]),
        (yosys([("$_NOT_", {"A": 2, "Y": 9}), ("$_AND_", {"A": 8, "B": "x", "Y": 7})], [2]), [1, 0]),
        ("aesgen-circuit 1\ninputs a\noutputs y\nt = not u\nu = and a w\ny = not a\nend", [1, 0]),
    ],
)
def test_corners(text, values):
    assert table(Circuit.parse(text)) == values


HALF = (
    ".model half\n.inputs a b\n.outputs s k\n.names a b t\n10 1\n01 1\n.conn t s\n.names a b k\n11 1\n.end\n"
)
FULL = (
    ".model full\n.inputs a b c\n.outputs s k\n.subckt half b=c a=t s=s k=h\n.subckt half a=a b=b s=t k=g\n"
    ".names g h k\n00 0\n.end\n"
)
WRAP = ".model wrap\n.inputs x y z\n.outputs s\n.subckt full a=x b=y c=z s=s\n.end\n"


def test_the_top_model_is_the_one_that_nothing_uses():
    assert table(Circuit.parse(FULL + HALF)) == table(Circuit.parse(HALF + FULL)) == ADDER
    assert table(Circuit.parse(HALF + WRAP + FULL)) == [value & 1 for value in ADDER]
    assert table(Circuit.parse(HALF + WRAP + FULL, top="half")) == [0, 1, 1, 2]


def test_of_several_top_models_the_first_is_read_with_a_warning():
    path = FAULTS / "two-models.blif"
    with pytest.warns(AesgenWarning, match="first model, 'and2'; for 'top', give --top"):
        assert table(Circuit.load(path)) == AND
    assert table(Circuit.load(path, top="top")) == NAND
    assert command("show", str(path)).stderr.startswith(f"warning: {path}: read its first model")
    assert table(Circuit.parse(command("convert", str(path), "--top", "top").stdout)) == NAND


def test_the_command_in_a_header_names_the_top(tmp_path):
    library = aesgen.compile(FAULTS / "two-models.blif", top="top")
    assert "--top=top" in library.files["aesgen.h"]
    library.write(tmp_path)
    assert aesgen.generate(from_=tmp_path).files == library.files


def test_a_model_that_is_not_needed_may_hold_anything():
    assert table(Circuit.parse(HALF + "Notes\n.model r\n.latch d q\n.end", top="half")) == [0, 1, 1, 2]


def test_the_x_of_yosys_in_blif_is_not_silent():
    with pytest.warns(AesgenWarning, match="output 'y' depends on an x"):
        Circuit.parse(".inputs a\n.outputs y\n.names $undef\n.names a $undef y\n11 1\n.end")


def test_json_has_the_names_of_its_ports_and_needs_a_top():
    document = json.loads(yosys([("$_NOT_", {"A": 2, "Y": 9})], [2, 3], [9, 3, 9, "1"]))
    document["modules"]["top"]["ports"]["x"]["offset"] = 4
    document["modules"]["other"] = {"ports": {}}
    with pytest.raises(AesgenError, match="Name one of 'top', 'other' with --top"):
        Circuit.parse(json.dumps(document))
    circuit = Circuit.parse(json.dumps(document), top="top")
    assert (circuit.inputs, circuit.outputs) == (("x_4", "x_5"), ("y_0", "y_1", "y_2", "y_3"))
    assert table(circuit) == [13, 8, 15, 10]


def test_an_ascending_range_keeps_its_order_with_a_note():
    with pytest.warns(AesgenNote, match="indices of 'a' ascend"):
        circuit = Circuit.load(FAULTS / "ascending-range.v")
    assert table(circuit) == truth(lambda a, b, c, d: (d, c & d, b, a), 4)
    assert command("show", str(FAULTS / "ascending-range.v")).stderr.startswith("note: ")


@pytest.mark.parametrize("name", ["endmodule-label.sv", "two-modules.v", "adder.v", "case-sbox.v"])
def test_without_the_extra_the_message_names_it(name):
    with pytest.raises(AesgenError, match=r'line \d+: .*the extra hdl: run pip install "\.\[hdl\]"'):
        Circuit.load(FAULTS / name)


def doubling(levels):
    model = ".model m{0}\n.inputs a\n.subckt m{1} a=a\n.subckt m{1} a=a\n.end\n"
    return "".join(model.format(k, k + 1) for k in range(levels)) + f".model m{levels}\n.inputs a\n.end"


@pytest.mark.parametrize(
    ("text", "top", "cause"),
    [
        ("aag 1 0 1 1 0\n2 3\n2\n", None, "line 1: a latch"),
        ("aag 1 1 0 0 0 1\n2\n2\n", None, "properties"),
        ("aag 3 2 0 1 1\n2\n4\n6\n", None, "is it cut off?"),
        ("aag 3 2 0 1 1\n2\n4\n6\n6 2 8\n", None, "line 5: expected 3 literal"),
        ("aag 3 2 0 1 1\n2\n4\n6\n7 2 4\n", None, "even literal"),
        ("aag 3 2 0 1 1\n2\n2\n6\n6 2 2\n", None, "listed twice"),
        ("aag 4 2 0 1 1\n2\n4\n6\n6 2 8\n", None, "'literal 8' is used but never driven"),
        ("aag 3 2 0 1 1\n2\n4\n6\n6 2 7\n", None, "a cycle"),
        ("aag 4 2 0 1 1\n2\n4\n6\n6 2 4\n8 2 4\n", None, "line 6: the header counts no more gates"),
        ("aag 999999999 999999999 0 1 0\n", None, "past the limit"),
        ("INPUT(a)\nOUTPUT(y)\ny = DFF(a)", None, "line 3: a latch"),
        ("INPUT(a)\nOUTPUT(y)\ny = MUX(a, a, a)", None, "unknown gate 'MUX'"),
        ("INPUT(a)\nOUTPUT(y)\ny = LUT 0x8 (a)", None, "one bit for each value"),
        ("INPUT(a)\nOUTPUT(y)\ny = AND(a, a", None, "expected a gate"),
        (FULL, None, "line 4: the file has no model 'half'"),
        (FULL + ".model half\n.inputs a b\n.outputs s k\n.blackbox\n.end", None, "a black box"),
        (FULL.replace("b=c", "q=c") + HALF, None, "line 4: 'half' has no port 'q'"),
        (FULL.replace("b=c", "a=c") + HALF, None, "once for each port"),
        (FULL.replace("b=c", "") + HALF, None, "never driven"),
        (FULL.replace("k=h", "k=g") + HALF, None, "driven twice"),
        (FULL + HALF + HALF.replace("11 1", "00 1"), None, "line 28: there are two models named 'half'"),
        (FULL + HALF.removesuffix(".end\n"), None, "the file ends before '.end'"),
        (".model m\n.inputs a\n.subckt m a=a\n.end", None, "'m' contains itself"),
        (".model m\n.subckt $_DFF_P_ C=c D=d Q=q\n.end", None, "a latch"),
        (doubling(60), None, "past the limit of 1,000,000 gates"),
        (FULL + HALF, "ful", "no model 'ful': choose from 'full', 'half'"),
        ("module m(input a, output y); assign y = a; endmodule", "n", "no module 'n': choose from 'm'"),
        ("y = a + b", "y", "leave out --top"),
        (json.dumps({"modules": {"$abstract\\m": {}}}), None, "run 'hierarchy -top"),
    ],
    ids=lambda _: "",
)
def test_refusals(text, top, cause):
    with pytest.raises(AesgenError) as refusal:
        Circuit.parse(text, top=top)
    assert cause in str(refusal.value)


@pytest.mark.parametrize("arguments", [("--to", "aiger"), ("-o", "out.bench")])
def test_formats_that_are_only_read(arguments):
    with pytest.raises(AesgenError, match="but does not write"):
        command("convert", "affine", *arguments)


def test_prose_below_a_module_is_no_second_one():
    text = (FAULTS / "one-gate.v").read_text() + "This module has one gate, and its\nmodule name is plain.\n"
    assert table(Circuit.parse(text)) == AND


@pytest.mark.parametrize(
    "rest",
    [
        ".model other\n.inputs a\n.outputs y\n.names a y\n1 1\n",
        ".model register\n.inputs d\n.latch d q\n",
        ".model o\n.inputs a\n.end\n.model o\n.inputs b\n.end\n",
        HALF.replace("11 1", "00 1"),
    ],
    ids=["no end", "a latch and no end", "one name twice", "its own name"],
)
def test_a_fault_below_the_first_model_does_not_stop_it(rest):
    with pytest.warns(AesgenWarning, match="read its first model"):
        assert table(Circuit.parse(HALF + rest)) == [0, 1, 1, 2]


def test_an_open_pin_is_named():
    text = ".model m\n.outputs y\n.subckt g r=y\n.end\n.model g\n.inputs p\n.outputs r\n.conn p r\n.end"
    with pytest.raises(AesgenError, match="line 3: wire 'p, an open pin of g'"):
        Circuit.parse(text)


def test_a_library_may_come_twice_and_a_black_box_lack_its_end():
    assert table(Circuit.parse(HALF + FULL + HALF + ".model ram\n.inputs a\n.blackbox")) == ADDER


@pytest.mark.parametrize(
    "title",
    [
        "AND-depth = 1",
        "AND-depth = 1 (minimal)",
        "XOR/XNOR=1, AND=1",
        "|C|=2",
        "AND-depth = 6, gates = 2",
        "INPUT(x0)",
        "/*\nInput (a)\n*/",
    ],
)
def test_a_title_that_looks_like_another_format(title):
    assert table(Circuit.parse(f"{title}\nt = x0 + x1\ny = t x x0\n")) == [0, 1, 0, 0]


@pytest.mark.parametrize(
    "title",
    [
        "wire s = x0 + x1",
        "1: s = AND(x0, x1)",
        "The box S = A(1/x)",
        "S-box = AES forward",
        "S(x) = the S-box",
        "GF(2^8) = GF(2)[x]/(x^8+x^4+x^3+x+1)",
        "y' = a + b + c",
        "t <- a + b + c",
        "S(x) = x^254",
        "S-box = AES",
    ],
)
def test_a_title_that_may_be_a_gate_has_a_warning(title):
    with pytest.warns(AesgenWarning, match="line 1 is read as a title"):
        assert table(Circuit.parse(f"{title}\ny = x0 + x1\n")) == XOR


@pytest.mark.parametrize(
    "gate",
    [
        "y' = a + b",
        "y' = a",
        "y' = AND(a, b)",
        "y.0 = a * b",
        "y' = 1",
        "y' = ~a",
        "y := a x b",
        "y <- a x b",
    ],
)
def test_a_gate_with_an_odd_name_is_no_title(gate):
    with pytest.raises(AesgenError, match="line 1: expected a gate"):
        Circuit.parse(f"{gate}\nz = a x b\n")
