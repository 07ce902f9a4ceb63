"""The files of $readmemh and $readmemb. Yosys takes any word in one for a number, even a comment's.

So it sees only copies that hold the numbers. A name may be computed, and is known once Yosys misses its file.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from aesgen.circuit.formats import pragmas
from aesgen.circuit.formats.directives import LINE_MARK, file_in, text_in
from aesgen.circuit.formats.text import line_at, without_c_comments
from aesgen.circuit.netlist import NO_LINE, Unreadable, quoted

MAX_COMPUTED = 64

_MISSED = re.compile(r"ERROR: ?(?:Can not open file `(.*)` for \\\$readmem|failed to open file '(.*)')")
_NO_NUMBER = re.compile(r"(?<!\S)(?!@?[0-9a-fxz?_]++(?!\S))\S++", re.I)


class MemoryFiles:
    def __init__(self, text: str, folder: Path | None) -> None:
        self._folder = folder
        self._bases = dict.fromkeys([Path(), *(Path(name).parent for name in LINE_MARK.findall(text))])
        self._numbers: dict[Path, str] = {}
        self._computed = 0
        for string in dict.fromkeys(pragmas.strings(text) if "$readmem" in text else ()):
            with suppress(Unreadable):  # it may name a file of another kind
                self._add(string)

    @property
    def have_addresses(self) -> bool:
        return any("@" in numbers for numbers in self._numbers.values())

    @contextmanager
    def visible(self) -> Iterator[Path]:
        """The folder for Yosys."""
        with TemporaryDirectory(prefix="aesgen-") as copies:
            for name, numbers in self._numbers.items():
                Path(copies, name).parent.mkdir(parents=True, exist_ok=True)
                Path(copies, name).write_bytes(numbers.encode())
            yield Path(copies)

    def add_missed(self, log: str) -> bool:
        """Whether Yosys missed a file that it will find on another run."""
        if not ((missed := _MISSED.search(log)) and self._add(missed[1] or missed[2] or "")):
            return False
        self._computed += 1
        if self._computed > MAX_COMPUTED:
            cause = f"past the limit of {MAX_COMPUTED} memory files with computed names"
            raise Unreadable(NO_LINE, f"{cause}: write each name as one string")
        return True

    def _add(self, wanted: str) -> bool:
        """Yosys looks in the design's folder, and then beside the included file that has the call."""
        if not (folder := self._folder):
            return False
        known = len(self._numbers)
        for path in (base / wanted for base in self._bases):  # with any detour, as Yosys takes that too
            if (
                path not in self._numbers
                and os.path.isfile(folder / path)
                and (name := file_in(folder, path))
            ):
                self._numbers[path] = _numbers_in(folder, name)
        return len(self._numbers) > known


def _numbers_in(folder: Path, name: Path) -> str:
    words = without_c_comments(text_in(folder, name))
    if found := _NO_NUMBER.search(words):
        cause = f"$readmem takes numbers with white space between them, not {quoted(found[0])}"
        raise Unreadable(NO_LINE, f"{name}, line {line_at(words, found.start())}: {cause}")
    return "\n".join([*words.replace("_", "").split(), ""])  # slang misses an address within a line
