"""Every reader of a user's text takes the same encodings."""

import io
import shutil

import pytest

import aesgen
from aesgen.backends.assembly import stored
from aesgen.data import data_folder
from aesgen.keys import read_key
from aesgen.manifest import Manifest
from aesgen.target import Target
from aesgen.text import decoded

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    "text",
    [
        "y=a^b;",
        "y = a +AGE- b ~{ab~}\n",  # as in UTF-7 and HZ
        "\x1b[1my\x1b[0m = a ^ b;\n",
        "// \x0f\x01\ny = a ^ b;\n",
        "y=a^b;//é",
        "// Größe, 5 €\ny = a ^ b;\n",
        "y = a ^ b;\n" * 20_000 + "// déjà vu\n",
    ],
    ids=["short", "escapes", "colours", "controls", "one accent", "accents", "late accents"],
)
def test_text_comes_back_as_it_was(text, encoding):
    assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("text", ["y=a^b;", "// Käsper\r\ny = a ^ b;\r\n"], ids=["plain", "accent"])
def test_the_end_mark_of_dos_is_no_part_of_the_text(text, encoding):
    assert decoded(f"{text}\x1a".encode(encoding)) == text


@pytest.mark.parametrize("kind", ["zip", "gztar", "tar"])
def test_an_archive_is_no_circuit(kind, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "box.c").write_text("y = a ^ b;\n")
    with pytest.raises(aesgen.AesgenError, match="not a text file; unpack it first"):
        aesgen.Circuit.load(shutil.make_archive(tmp_path / "box", kind, tmp_path / "in"))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_targets_manifests_and_keys(encoding, tmp_path):
    target = "# Größe\n" + (data_folder("targets") / "c32.toml").read_text("utf-8")
    (tmp_path / "mine.toml").write_text(target, encoding, newline="\r\n")
    library = aesgen.compile("affine", target=tmp_path / "mine.toml", order=0)
    assert library.manifest.sources["target"] == target
    (tmp_path / "aesgen.json").write_text(library.manifest.to_text(), encoding)
    assert Manifest.read(tmp_path).sources == library.manifest.sources
    key = bytes(range(0xA0, 0xB0))
    assert read_key(io.BytesIO(f"{key.hex()}\r\n".encode(encoding)), "key") == key


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_another_script_without_a_mark(encoding):
    text = "// Это схема “замены”\ny = a ^ b; // Конец\n"
    assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_letters_beyond_16_bits(encoding):
    text = "// over \U0001d53d\ny = a ^ b;\n"
    assert decoded(text.encode(encoding)) == text


def test_a_mark_of_utf_8_above_a_line_in_another_encoding(tmp_path):
    (tmp_path / "box.c").write_bytes(b"\xef\xbb\xbfy = a ^ b; // caf\xe9\n")
    assert len(aesgen.Circuit.load(tmp_path / "box.c").outputs) == 1


@pytest.mark.parametrize("format", [0, -1])
def test_a_format_below_1_is_damage(format, tmp_path):
    (tmp_path / "aesgen.json").write_text(f'{{"format": {format}}}')
    for read in (lambda: Manifest.read(tmp_path), lambda: Target.parse(f"format = {format}", "mine")):
        with pytest.raises(aesgen.AesgenError, match="is damaged"):
            read()


@pytest.mark.parametrize(
    "pasted",
    [
        "```toml\n{}```\n".format,
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace("\n", "\r"),
    ],
    ids=["fence", "no-break spaces", "carriage returns"],
)
def test_toml_that_was_pasted(pasted):
    text = (data_folder("targets") / "cortex-m4.toml").read_text("utf-8")
    assert Target.parse(pasted(text), "mine") == Target.parse(text, "mine")


@pytest.mark.parametrize("content", ["", '{"format": "2"}', '{"format": null}'])
def test_damage_is_not_taken_for_a_later_format(content, tmp_path, monkeypatch):
    (tmp_path / "aesgen.json").write_text(content)
    monkeypatch.setattr(stored, "data_folder", lambda _: tmp_path)
    for read in (lambda: Manifest.read(tmp_path), stored.stored_orders.__wrapped__):
        with pytest.raises(aesgen.AesgenError, match=r"aesgen\.json is damaged"):
            read()
