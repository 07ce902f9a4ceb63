"""The file of a word-level function."""

import pytest

import aesgen
from aesgen.errors import AesgenNote
from aesgen.words.reading import parse
from tests.words.test_tracing import mix

TEXT = """\
aesgen-words 1
function mix
bits 32
secret state 2
public tweak 1

repeat 3 times with v1, v2 = state[0], state[1]
    v3 = each of 0x3, 0x5, 0x7
    v4 = v1 <<< 1
    v5 = v1 <<< 8
    v6 = v4 & v5
    v7 = v2 ^ v6
    v8 = v7 ^ v3
    v9 = v8 ^ tweak[0]
end with v10, v11 = v9, v1
return v10, v11
end
"""


def test_format_1():
    assert aesgen.trace(mix, state=aesgen.Secret(2), tweak=aesgen.Public(1)).to_text() == TEXT


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", " \r\n").encode("utf-16"),
        TEXT.replace("\n", "\r").rstrip().encode(),
        TEXT.replace("    ", "\t").replace(" ^ ", "^").replace(" 1", "\xa01").encode(),
        f"```text\n# A title, café\n\n{TEXT}```\n\x1a".encode(),
        TEXT.replace("0x3,", "3,").replace("\n", "  # a remark\n").encode(),
    ],
    ids=["mark", "utf-16", "returns", "spaces", "pasted", "remarks"],
)
def test_a_file_as_people_save_it(tmp_path, content):
    (path := tmp_path / "any name.txt").write_bytes(content)
    assert aesgen.compile(path, order=0).manifest.sources == {"circuit": TEXT}


@pytest.mark.parametrize("first", ["", "aesgen_words 1\n", "# aesgen-words 1\n"])
@pytest.mark.parametrize("ending", ["\n", "\r", " # a remark\r\n"])
def test_a_file_without_its_first_line_is_not_taken_for_a_circuit(tmp_path, first, ending):
    (path := tmp_path / "mix").write_bytes(
        TEXT.replace("aesgen-words 1\n", first).replace("\n", ending).encode()
    )
    with pytest.raises(aesgen.AesgenError, match=r"line [12]: expected `aesgen-words 1`"):
        aesgen.compile(path)


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("v9", "last", "last"),
        ("v4", "v40", "v40"),
        ("v5", "end", "end"),
        ("return", "idle = ~v10\nreturn", "idle"),
    ],
)
def test_edited_names_give_the_same_function_and_a_note(tmp_path, old, new, name):
    (path := tmp_path / "mix.words").write_text(TEXT.replace(old, new))
    with pytest.warns(AesgenNote, match=f"from '{name}' on, the words are numbered again") as notes:
        assert aesgen.compile(path, order=0).manifest.sources == {"circuit": TEXT}
    assert notes[0].filename == __file__


def test_the_note_names_a_dropped_word_whose_number_another_takes(tmp_path):
    text = "aesgen-words 1\nfunction f\nbits 32\nsecret x 2\nv1 = ~x[0]\nv2 = ~x[1]\nreturn v2\nend\n"
    (path := tmp_path / "f.words").write_text(text)
    with pytest.warns(AesgenNote, match="from 'v1' on"):
        aesgen.compile(path, order=0)


@pytest.mark.parametrize("text", [TEXT, aesgen.Circuit.load("canright").to_text()], ids=["words", "circuit"])
def test_a_text_is_no_path(text):
    with pytest.raises(aesgen.AesgenError, match=r"^this is a text of several lines[^\n]*$"):
        aesgen.compile(text)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("words 1", "words 2", "line 1: format 2 is not 1; upgrade"),
        ("function mix", "function a-b", "line 2: .* no C identifier"),
        ("bits 32", "bits 48", "line 3: bits must be"),
        ("bits 32\n", "", "line 3: expected `bits"),
        ("tweak 1", "state 1", "line 5: there are two"),
        (", 0x7", "", "line 8: 3 passes have 2 constants"),
        ("<<< 8", "<<< v4", "line 10: .* by a word"),
        ("v4 & v5", "v4 & v5 ^ v1", "line 11: a step has one operation"),
        ("v4 & v5", "v4 * v5", r"line 11: .* the operations are ~ \^"),
        ("0x5, ", "0x5,\n", "line 8: .* on one line"),
        ("v7 = ", "v6 = ", "line 12: 'v6' is defined twice"),
        ("tweak[0]", "tweak[1]", r"line 14: no word 'tweak\[1\]'"),
        ("= v9, v1", "= v9", "line 15: .* changes shape"),
        ("return v10", "return v9", "line 16: a word from inside a loop"),
        ("end with v10, v11 = v9, v1\nreturn v10, v11", "return v9", "line 15: a loop has not ended"),
        ("\nend\n", "\nend\nend\n", "line 18: only `end`"),
    ],
)
def test_a_fault_is_named_with_its_line(old, new, message):
    with pytest.raises(aesgen.AesgenError, match=f"^mix.words, {message}"):
        parse(TEXT.replace(old, new), "mix.words")


def test_no_part_of_a_file_passes_for_the_whole():
    for length in range(len(TEXT) - 1):
        with pytest.raises(aesgen.AesgenError):
            parse(TEXT[:length], "mix.words")
