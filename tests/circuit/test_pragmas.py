"""Verilog's comments and attributes, some of which change the circuit."""

import pytest

from aesgen.circuit import Circuit
from aesgen.circuit.formats import memory_files
from aesgen.errors import AesgenError, AesgenNote, AesgenWarning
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


@pytest.mark.parametrize(
    "middle",
    [
        f"`ifdef ASIC\n{OFF}`endif\n& a[1]\n`ifdef ASIC\n{ON}`endif",
        f"`ifndef SYNTHESIS\n{OFF}`elsif YOSYS & a[1] `elsif SYNTHESIS & 1'b0 `else\n{OFF}`endif",
        '`ifdef A `ifndef B `include "none.vh" `else & 0 `endif `else & a[1] `endif',
    ],
)
def test_a_dead_branch_switches_nothing_off(middle):
    assert table(Circuit.parse(module(f"assign y = a[0]\n{middle};"))) == AND


@pytest.mark.parametrize(
    "middle",
    [
        f"`ifdef SYNTHESIS\n{OFF}`endif\n& 1'b0\n`ifdef SYNTHESIS\n{ON}`endif & a[1]",
        f"{OFF}`define BENCH\n{ON}`ifndef BENCH & a[1] `endif",
    ],
)
def test_a_region_may_cross_a_branch_and_defines_nothing(middle):
    with pytest.warns(AesgenNote, match="translate_off"):
        assert table(Circuit.parse(module(f"assign y = a[0]\n{middle};"))) == AND


def test_code_may_follow_a_directive_on_its_line():
    assert table(Circuit.parse("`timescale 1 ns / 10ps " + module("assign y = a[0] & a[1];"))) == AND


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (f"{OFF}{ON}\n{OFF}assign y = a[0];", "line 5: this translate_off has no translate_on"),
        ("`ifdef A\nassign y = a[0];", "line 2: this has no `endif"),
        ("`else", "line 2: this `else has no `ifdef"),
        ("`define OFF /* pragma translate_off */", "line 2: .* is not followed inside a macro"),
        ("`include `NAME(x)", "line 2: cannot tell which file"),
        ('`include "none.vh"', "line 2: there is no 'none.vh'"),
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
    "head",
    [
        "casez (a) // synopsys parallel_case",
        "(* parallel_case *) casez (a)",
        "unique // one-hot\ncasez (a)",
        "\n`define U unique\n`U casez (a)",
    ],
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


@pytest.mark.hdl
def test_a_case_without_an_item_keeps_the_value_or_else_gives_x():
    steps = "y = 1; unique if (a[0]) y = 0; (* full_case *) case (a) 3: y = 1; endcase"
    assert table(Circuit.parse(module(f"always @* begin {steps} end"))) == [1, 0, 1, 1]
    with pytest.warns(AesgenWarning, match="depends on an x|taken at its word") as remarks:
        assert table(Circuit.parse(module("always @* unique case (a) 1: y = 1; 2: y = 0; endcase")))[1:3] == [
            1,
            0,
        ]
    assert len(remarks) == 2


@pytest.mark.hdl
def test_included_and_memory_files_as_people_save_them(tmp_path):
    (tmp_path / "step.vh").write_bytes("// next\ry =\xa0y & rom[a];\r".encode())
    (tmp_path / "rom.hex").write_bytes(b"// ROM\r0// 0\r1// 1\r1// 2\r0/* 3 */")
    body = 'reg rom [0:3]; initial $readmemh("rom.hex", rom);\n`define STEP "step.vh" // a name\n'
    (tmp_path / "m.v").write_text(module(f"{body}always @* begin y = a[0];\n`include `STEP\nend"))
    assert table(Circuit.load(tmp_path / "m.v")) == BUT_NOT
    (tmp_path / "rom.hex").write_text("\n0,1,1,0")
    with pytest.raises(AesgenError, match=r"rom\.hex, line 2: .* not '0,1,1,0'"):
        Circuit.load(tmp_path / "m.v")


@pytest.mark.hdl
def test_a_computed_name_finds_its_file_and_lines_keep_their_numbers(tmp_path):
    (tmp_path / "head.vh").write_text("// déjà vu\n\n\nreg rom [0:3];\n", "cp1252")
    (tmp_path / "rom.hex").write_text("0 1 1 0\n")
    body = '`include "head.vh"\ninitial $readmemh({"rom", ".hex"}, rom);\n'
    (tmp_path / "m.v").write_text(module(body + "assign y = rom[a];"))
    assert table(Circuit.load(tmp_path / "m.v")) == XOR
    (tmp_path / "m.v").write_text(module(body + "always @(posedge a[0]) y <= a[1];"))
    with pytest.raises(AesgenError, match=r"m\.v, line 4: .* latch"):
        Circuit.load(tmp_path / "m.v")


@pytest.mark.hdl
@pytest.mark.parametrize("extra", ["", "localparam bit ONLY_FOR_SLANG [1] = '{0};"])
def test_a_memory_file_is_checked_if_it_is_read_however_it_is_named(extra, tmp_path, monkeypatch):
    (tmp_path / "rom.hex").write_text("0 1 0 1\n")
    (tmp_path / "rom2.hex").write_text("0// 1\n0 1 1\n", "utf-16")
    (tmp_path / "notes.txt").write_text("no numbers\n")
    body = f'{extra} localparam F = {{"rom", "2.hex"}}, NOTES = "notes.txt"; reg p [0:3], q [0:3];\n'
    body += 'initial begin $readmemh("rom.hex", p); $readmemh(F, q); end assign y = p[a] ^ q[a];'
    (tmp_path / "m.v").write_text(module(body))
    assert table(Circuit.load(tmp_path / "m.v")) == XOR
    monkeypatch.setattr(memory_files, "MAX_COMPUTED", 0)
    with pytest.raises(AesgenError, match="limit of 0 memory files"):
        Circuit.load(tmp_path / "m.v")
    (tmp_path / "rom2.hex").write_text("0,0,1,1")
    with pytest.raises(AesgenError, match=r"rom2\.hex, line 1"):
        Circuit.load(tmp_path / "m.v")


@pytest.mark.hdl
def test_an_included_file_names_a_memory_file_in_the_folder_above(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "rom.vh").write_text('reg rom [0:3]; initial $readmemh("../rom.hex", rom);\n')
    (tmp_path / "rom.hex").write_text("0 1 1 0\n")
    (tmp_path / "m.v").write_text(module('`include "parts/rom.vh"\nassign y = rom[a];'))
    assert table(Circuit.load(tmp_path / "m.v")) == XOR


@pytest.mark.hdl
@pytest.mark.parametrize("name", ["../rom.hex", "{outside}", "link.hex"])
def test_a_memory_file_outside_the_folder_is_not_read(name, tmp_path):
    (outside := tmp_path / "rom.hex").write_text("0 1 1 0\n")
    (folder := tmp_path / "design").mkdir()
    (folder / "link.hex").symlink_to(outside)
    call = f'$readmemh("{name.format(outside=outside.as_posix())}", rom)'
    (folder / "m.v").write_text(module(f"reg rom [0:3]; initial {call}; assign y = rom[a];"))
    with pytest.raises(AesgenError, match="open file"):
        Circuit.load(folder / "m.v")


@pytest.mark.parametrize("first", ["wire t = a ^\nb;", "xor g(t, a, b);", "XOR (t, a, b);"])
def test_an_excerpt_may_start_with_another_statement_than_assign(first):
    assert table(Circuit.parse(f"And a title (ours)\n{first}\nassign y = t & a;")) == BUT_NOT


@pytest.mark.parametrize("title", ['This needs no `include "box.vh"', "# Without `ifdef A or `endif`"])
@pytest.mark.parametrize("code", [module("assign y = a[0] ^ a[1];"), "assign y = a0 ^ a1;"])
def test_a_title_may_quote_a_directive(title, code):
    assert table(Circuit.parse(f"{title}\n{code}")) == XOR


@pytest.mark.hdl
def test_a_file_that_only_includes_others(tmp_path):
    (tmp_path / "part.v").write_text(module("assign y = ^a;"))
    (tmp_path / "all.v").write_text('`include "part.v"\n')
    assert table(Circuit.load(tmp_path / "all.v")) == XOR


def test_a_file_that_includes_itself(tmp_path):
    (tmp_path / "m.v").write_text(module('`include "m.v"'))
    with pytest.raises(AesgenError, match="includes itself"):
        Circuit.load(tmp_path / "m.v")
