"""Verilog's comments and attributes, some of which change the circuit."""

import pytest

from aesgen.circuit import Circuit
from aesgen.errors import AesgenError, AesgenNote
from tests.circuit.circuits import table
from tests.circuit.test_netlist_files import AND, XOR

pytestmark = pytest.mark.filterwarnings("error")

OFF, ON = "// pragma translate_off\n", "// pragma translate_on\n"
BUT_NOT = [0, 1, 0, 0]


def module(body):
    return f"module m(input [1:0] a, output logic y);\n{body}\nendmodule\n"


@pytest.mark.parametrize(
    "form",
    [
        "// synopsys translate_{}\n",
        "//synthesis translate_{}\n",
        "/* pragma translate_{} */",
        "// Cadence TRANSLATE_{} as it is for the bench\n",
        "// synthesis translate {}\n",
        "// pragma synthesis_{}\n",
        "// ambit synthesis {}\n",
        "// rtl_synthesis {}\n",
        "// translate_{}\n",
    ],
)
def test_what_synthesis_leaves_out_is_left_out(form):
    text = module(f"assign y = a[0] {form.format('off')} & 1'b0 {form.format('on')} ^ a[1];")
    with pytest.warns(AesgenNote, match="left out the translate_off region on line 2,"):
        assert table(Circuit.parse(text)) == XOR


def test_a_bench_that_synthesis_leaves_out_needs_no_yosys():
    check = f"{OFF}always @* if (y) $display(a);\n{ON}"
    with pytest.warns(AesgenNote, match="on line 2, and 1 more"):
        text = module(f"{check}assign y = a[0] & a[1];") + f"{OFF}module bench; m u(); endmodule"
        assert table(Circuit.parse(text)) == AND


@pytest.mark.parametrize(
    "remark",
    [
        "// translate_off is not needed here",
        "/* as in\n// synopsys translate_off\n*/",
        '(* src = "a//b.v" *) wire t;',
        '(* src = "rtl/*.v", note = "*) // synopsys translate_off" *) wire t;',
        "wire \\t//synopsys , \\u(* ;",
        "`default_nettype none",
    ],
)
def test_a_remark_hides_no_code(remark):
    assert table(Circuit.parse(module(f"{remark}\nassign y = a[0] & a[1]; (* keep *) wire w; /**/"))) == AND


def test_code_may_follow_a_directive_on_its_line():
    assert table(Circuit.parse("`timescale 1 ns / 10ps " + module("assign y = a[0] & a[1];"))) == AND


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (f"{OFF}{ON}\n{OFF}assign y = a[0];", "line 5: this translate_off has no translate_on"),
        ("// synthesis read_comments_as_HDL on\n// assign y = a[0];", "line 2: read_comments_as_HDL"),
    ],
)
def test_refusals(body, cause):
    with pytest.raises(AesgenError, match=cause):
        Circuit.parse(module(body))


@pytest.mark.hdl
def test_yosys_sees_no_region_either():
    with pytest.warns(AesgenNote, match="translate_off"):
        assert table(Circuit.parse(module(f"always @* begin y = ^a;\n{OFF}y = 0;\n{ON}end"))) == XOR


@pytest.mark.hdl
@pytest.mark.parametrize(
    "head", ["casez (a) // synopsys parallel_case", "(* parallel_case *) casez (a)", "unique casez (a)"]
)
def test_the_first_item_that_matches_wins_whatever_the_hint(head):
    case = f"always @* {head}\n2'b1?: y = 0; 2'b?1: y = 1; default: y = 0; endcase"
    assert table(Circuit.parse(module(case))) == BUT_NOT


@pytest.mark.hdl
def test_an_included_file_is_read_like_the_first(tmp_path):
    (tmp_path / "parts").mkdir()
    gate = f'// déjà vu\n`include "not.vh"\nassign y = a[0] & t & mask[0] {OFF} & 0 {ON};\n'
    (tmp_path / "parts" / "gate.vh").write_text(gate, "utf-16", newline="\r\n")
    (tmp_path / "parts" / "not.vh").write_text("wire t = ~a[1];\n", "utf-8-sig")
    (tmp_path / "mask.hex").write_text("1\n", "utf-16")
    body = 'reg mask [0:0]; initial $readmemh("mask.hex", mask);\n`include "parts/gate.vh"'
    (tmp_path / "m.v").write_text(module(body))
    assert table(Circuit.load(tmp_path / "m.v")) == BUT_NOT
