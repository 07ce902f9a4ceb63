"""Tables that an `initial` block fills. Each front end of Yosys gets some of them wrong by default."""

import pytest

from aesgen.circuit import Circuit
from aesgen.errors import AesgenError, AesgenWarning
from tests.circuit.circuits import table
from tests.circuit.test_through_yosys import FOR_SLANG

pytestmark = [pytest.mark.hdl, pytest.mark.filterwarnings("error")]

READ = '$readmemh("t.hex", t);'
INVERT = '$readmemh("t.hex", s); for (i = 0; i < 4; i = i + 1) t[s[i]] = i;'


@pytest.fixture(params=["", FOR_SLANG], ids=["own front end", "slang"])
def load(request, tmp_path):
    def load(steps, words, arrays="reg [3:0] s [0:3], t [0:3];"):
        (tmp_path / "t.hex").write_text(words)
        body = f"{arrays} integer i; initial begin {steps} end assign y = t[x];"
        (tmp_path / "m.v").write_text(
            f"{request.param}module m(input [1:0] x, output [3:0] y); {body} endmodule"
        )
        return table(Circuit.load(tmp_path / "m.v"))

    return load


@pytest.mark.parametrize("style", ["", '(* rom_style = "block" *)'])
def test_an_inverse(load, style):
    assert load(INVERT, "2 0 3 1", f"{style} reg [1:0] s [0:3]; reg [3:0] t [0:3];") == [1, 3, 0, 2]


@pytest.mark.parametrize("words", ["1 9 3 4 @1 2", "@3 4 @2 3 @1 2 @0 1", "@2 3 4 @0 1 2"])
def test_addresses_may_go_back(load, words):
    assert load(READ, words) == [1, 2, 3, 4]


@pytest.mark.parametrize("before", ["t[0] = 0;", "for (i = 0; i < 4; i = i + 1) t[i] = 0;"])
def test_the_later_of_a_write_and_a_file_wins(load, before):
    assert load(f"{before} {READ} t[3] = 9;", "1 2 3 4") == [1, 2, 3, 9]


@pytest.mark.parametrize("shape", ["[0:1][0:1]", "[1:0][1:0]"])
def test_a_file_fills_one_row_and_no_more(load, shape):
    copy = "for (i = 0; i < 4; i = i + 1) t[i] = s[1][i % 2];"
    arrays = f"reg [3:0] s {shape}, t [0:3];"
    assert load(f'$readmemh("t.hex", s[1]); {copy}', "1 2", arrays) == [1, 2, 1, 2]
    with pytest.raises(AesgenError, match="a table of several dimensions"):
        load(f'$readmemh("t.hex", s); {copy}', "1 2 3 4", arrays)


@pytest.mark.parametrize("last", [2, 3])
def test_a_word_that_is_missing_is_0_with_a_warning(load, last):
    with pytest.warns(AesgenWarning, match="which is read as 0"):
        assert load(READ, "5 7", f"reg [3:0] t [0:{last}];") == [5, 7, 0, 0]
