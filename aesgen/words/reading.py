"""Reads what `WordFunction.to_text` writes. Nothing in the text is run."""

import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

from aesgen.errors import AesgenError, AesgenNote
from aesgen.misuse import Misuse
from aesgen.text import decoded, plain
from aesgen.toml_files import text_of
from aesgen.words.function import FORMAT, MAGIC, WordFunction
from aesgen.words.names import check_function_name
from aesgen.words.recorder import Recorder
from aesgen.words.steps import EACH, NOT, OPERATIONS, Operand, Parameter

MAX_FILE_BYTES = 32 << 20

_START = re.compile(rf"(?:\s|#[^\r\n]*+|```\w*+)*+{MAGIC}")
_HEADING = re.compile(r"^[ \t]*bits\s+\d+\s(?:\s|#.*+)*+(?:secret|public)\s+\w+\s+\d", re.MULTILINE)
_SCRIPT = re.compile(r"^(import|from) aesgen\b", re.MULTILINE)
_START_BYTES = 1 << 16
_NUMBER = re.compile(r"0[xX][0-9a-fA-F]{1,64}|[0-9]{1,64}")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_WORD = re.compile(r"\w+(\[\w+\])?")
_OPERATOR = re.compile("|".join(map(re.escape, sorted(OPERATIONS, key=len, reverse=True))))


def holds_function(path: str) -> bool:
    """Whether it is a file that starts as a word-level function does, even with its first line lost."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        content = file.read(_START_BYTES)
    try:
        start = plain(decoded(content))
    except ValueError:  # binary AIGER, perhaps
        return False
    if _SCRIPT.search(start) and not _START.match(start):
        raise AesgenError(
            f"{path} is Python, which compile never runs: save what to_text() gives, and name that"
        )
    return bool(_START.match(start) or _HEADING.search(start.replace("\r", "\n")))


def load(path: str) -> WordFunction:
    if os.path.getsize(path) > MAX_FILE_BYTES:
        raise AesgenError(f"{path} is past the limit of {MAX_FILE_BYTES >> 20} MiB for a word-level function")
    function, names = _read(text_of(Path(path)), path)
    numbered = function.names_in_text()
    if changed := next((name for name, word in names.items() if numbered.get(word) != name), None):
        note = (
            f"{path}: from {_quoted(changed)} on, the words are numbered again and unused ones are dropped. "
            "Generated code and reports use the names in aesgen.json"
        )
        warnings.warn(note, AesgenNote, stacklevel=4)  # the caller of aesgen.compile
    return function


def parse(text: str, where: str) -> WordFunction:
    """`where` names the text in errors."""
    return _read(text, where)[0]


def _read(text: str, where: str) -> tuple[WordFunction, dict[str, Operand]]:
    """The function, and its words by their names in the text."""
    reader, number = _Reader(), 1
    for number, raw in enumerate(plain(text).rstrip().split("\n"), 1):
        line = " ".join(raw.partition("#")[0].split())
        try:
            if line and not line.startswith("```"):
                reader.read(line)
        except Misuse as misuse:
            raise AesgenError(f"{where}, line {number}: {misuse.reason}") from None
    if not (reader.function and reader.has_ended):
        raise AesgenError(f"{where}, line {number}: the file ends before `return` and `end`; is it cut off?")
    return reader.function, reader.words


class _Reader:
    def __init__(self) -> None:
        self.function: WordFunction | None = None
        self.has_ended = False
        self._heading: list[str] = []
        self.words: dict[str, Operand] = {}  # by their names in the text

    def read(self, line: str) -> None:
        if len(self._heading) < 3:
            self._read_heading(line)
        elif not self.function:
            self._read_statement(line)
        elif line == "end" and not self.has_ended:
            self.has_ended = True
        else:
            raise Misuse(f"only `end` may follow `return`, not {_quoted(line)}: keep one function a file")

    def _read_heading(self, line: str) -> None:
        wanted = (f"{MAGIC} {FORMAT}", "function NAME", "bits 32|64")[len(self._heading)]
        keyword, _, value = line.partition(" ")
        if keyword != wanted.split()[0]:
            raise Misuse(f"expected `{wanted}`, not {_quoted(line)}: add or mend that line")
        if keyword == MAGIC and _number(value) != FORMAT:
            advice = "upgrade aesgen" if _number(value) > FORMAT else "the file is damaged"
            raise Misuse(f"format {value} is not {FORMAT}; {advice}")
        self._heading.append(value)
        if keyword == "function":
            check_function_name(value)
        elif keyword == "bits":
            self._recorder = Recorder(self._heading[1], _number(value))

    def _read_statement(self, line: str) -> None:
        recorder = self._recorder
        if found := re.fullmatch(r"repeat (\w+) times with ([^=]+)=([^=]+)", line):
            self._define(found[2], recorder.open_loop(_number(found[1]), self._operands(found[3])))
        elif found := re.fullmatch(r"end with ([^=]+)=([^=]+)", line):
            if not recorder.depth:
                raise Misuse("`end with` has no `repeat` before it")
            self._define(found[1], recorder.close_loop(self._operands(found[2])))
        elif found := re.fullmatch(r"([^=]+)=([^=]+)", line):
            self._define(found[1], [self._step(found[2].strip())])
        elif found := re.fullmatch(r"(secret|public) (\S+) (\S+)", line):
            names = recorder.parameter(Parameter(found[2], _number(found[3]), found[1] == "secret"))
            self.words.update(zip(names, names, strict=True))
        elif line.startswith("return "):
            self.function = recorder.finish(self._operands(line.removeprefix("return ")))
        else:
            raise Misuse(
                f"expected a parameter, a step, `repeat`, `end with` or `return`, not {_quoted(line)}"
            )

    def _step(self, expression: str) -> Operand:
        if expression.endswith(","):
            raise Misuse("the line ends in a comma: keep a step on one line, however long")
        if expression.startswith(f"{EACH} "):
            return self._recorder.step(EACH, *map(_number, expression.removeprefix(EACH).split(",")))
        match _OPERATOR.findall(expression), _OPERATOR.split(expression):
            case [], [x]:
                return self._operand(x)
            case [op], ["", x] if op == NOT:
                return self._recorder.step(op, self._operand(x))
            case [op], [x, y] if op != NOT:
                return self._recorder.step(op, self._operand(x), self._operand(y))
        raise Misuse(f"a step has one operation, unlike {_quoted(expression)}: give each a line")

    def _define(self, listed: str, words: Sequence[Operand]) -> None:
        names = [name.strip() for name in listed.split(",")]
        if len(names) != len(words):
            raise Misuse(f"{len(names)} names stand for {len(words)} words: give as many on each side")
        for name, word in zip(names, words, strict=True):
            if not _NAME.fullmatch(name):
                raise Misuse(f"{_quoted(name)} cannot name a word: use letters, digits and _")
            if name in self.words:
                raise Misuse(f"{_quoted(name)} is defined twice: give each word a name of its own")
            self.words[name] = word

    def _operands(self, listed: str) -> list[Operand]:
        return [self._operand(each) for each in listed.split(",")]

    def _operand(self, text: str) -> Operand:
        text = text.strip()
        if text[:1].isdigit():
            return _number(text)
        if not _WORD.fullmatch(text):
            raise Misuse(f"{_quoted(text)} is no word or number; the operations are {' '.join(OPERATIONS)}")
        if text not in self.words:
            raise Misuse(f"no word {_quoted(text)} is defined above this line")
        return self.words[text]


def _number(text: str) -> int:
    text = text.strip()
    if not _NUMBER.fullmatch(text):
        raise Misuse(f"expected a number, in decimal or with 0x, not {_quoted(text)}")
    return int(text, 16 if "x" in text.lower() else 10)


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "...")
