"""The files of $readmemh and $readmemb. Yosys takes any word in one for a number, even a comment's."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from aesgen.circuit.formats import pragmas
from aesgen.circuit.formats.directives import LINE_MARK, file_in, text_in
from aesgen.circuit.formats.text import line_at, without_c_comments
from aesgen.circuit.netlist import NO_LINE, Unreadable, quoted
from aesgen.errors import AesgenWarning

_CALL = re.compile(r"\$readmem[hb]\s*+\(\s*+(.)")
_NO_NUMBER = re.compile(r"(?<!\S)(?!@?[0-9a-fxz?_]++(?!\S))\S++", re.I)


class MemoryFiles:
    def __init__(self, text: str, folder: Path | None) -> None:
        self._folder = folder
        starts = set(_CALL.findall(pragmas.without_remarks(text)))
        self._words = _named_files(text, folder) if folder and starts else {}
        self._are_hidden = bool(starts) and not (self._words and starts.isdisjoint("{$"))

    @property
    def remarks(self) -> list[AesgenWarning]:
        cause = "the name of a $readmem file is computed, so Yosys reads it unchecked"
        return [AesgenWarning(f"{cause}: write the name as one string")] if self._are_hidden else []

    @contextmanager
    def visible(self) -> Iterator[Path]:
        """The folder for Yosys: one of copies that hold only the numbers, if the files are known."""
        if self._folder and self._are_hidden:
            yield self._folder
            return
        with TemporaryDirectory(prefix="aesgen-") as copies:
            for name, words in self._words.items():
                Path(copies, name).parent.mkdir(parents=True, exist_ok=True)
                Path(copies, name).write_bytes(words.encode())
            yield Path(copies)


def _named_files(text: str, folder: Path) -> dict[Path, str]:
    """Any string may name one, as it can reach the call through a macro or a parameter."""
    included = dict.fromkeys(map(Path, LINE_MARK.findall(text)))
    bases = dict.fromkeys([Path(), *(name.parent for name in included)])
    names = (
        file_in(folder, base / string) for string in dict.fromkeys(pragmas.strings(text)) for base in bases
    )
    return {name: _numbers(folder, name) for name in names if name and name not in included}


def _numbers(folder: Path, name: Path) -> str:
    words = without_c_comments(text_in(folder, name))
    if found := _NO_NUMBER.search(words):
        cause = f"$readmem takes numbers with white space between them, not {quoted(found[0])}"
        raise Unreadable(NO_LINE, f"{name}, line {line_at(words, found.start())}: {cause}")
    return words + "\n"
