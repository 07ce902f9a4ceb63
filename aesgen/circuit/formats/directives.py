"""The Verilog that synthesis sees: what `ifdef and translate_off leave, with each `include in its place.

These are followed in one pass, as each can switch the others off. Yosys expands the macros.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from aesgen.circuit.formats import pragmas
from aesgen.circuit.formats.text import readable
from aesgen.circuit.netlist import NO_LINE, Malformed, Unreadable, quoted
from aesgen.text import decoded

LINE_MARK = re.compile(r'^`line \d++ "(.*)" 0$', re.M)

_LARGEST = 256 << 20
_MOST_INCLUDES = 10_000
_MAIN = Path("<main>")
_AFTER_A_MODULE = re.compile(r"\bendmodule(?:\s*+:\s*+\S++)?\s*+\Z")
_ACTS_LATER = re.compile(r"`(?:define|undef|undefineall|include)\b|/\*.*?\*/", re.S)


@dataclass
class _Condition:
    line: int
    holds: bool = False
    is_settled: bool = False
    """Whether this branch or an earlier one holds."""


class LiveCode:
    """`text` keeps its line numbers. `regions` has the line of each translate_off of the main file."""

    def __init__(self, text: str, folder: Path | None) -> None:
        self._folder = folder
        self._macros = {"SYNTHESIS": "1", "YOSYS": "1"}
        self._includes = self._size = 0
        self.text, self.regions = self._live(text, _MAIN)

    def _live(self, text: str, name: Path) -> tuple[str, list[int]]:
        kept, regions, conditions = list[str](), list[int](), list[_Condition]()
        position, line, is_off, holds = 0, 1, False, True
        for found in pragmas.comments_and_directives(text):
            code, piece, keyword = text[position : found.start()], found[0], found["keyword"]
            position, line = found.end(), line + code.count("\n")
            is_live = holds and not is_off
            kept.append(code if is_live else pragmas.blank(code))
            if keyword in ("ifdef", "ifndef", "elsif", "else", "endif"):
                self._branch(conditions, keyword, found["operand"], line)
                holds, is_live = all(each.holds for each in conditions), False
            elif holds and (switch := pragmas.switch(piece)):
                regions += [line] * (switch == "off" and not is_off)
                is_off, is_live = switch == "off", False
            kept.append(self._obeyed(found, name, line) if is_live else pragmas.blank(piece))
            line += piece.count("\n")
        if conditions:
            raise Unreadable(conditions[-1].line, "this has no `endif; is the file cut off?")
        if not is_off:
            kept.append(text[position:])
        elif not _AFTER_A_MODULE.search(pragmas.without_remarks("".join(kept))):  # else it hides a test bench
            raise Unreadable(regions[-1], "this translate_off has no translate_on; is the file cut off?")
        return "".join(kept), regions

    def _branch(self, conditions: list[_Condition], keyword: str, macro: str | None, line: int) -> None:
        if keyword in ("ifdef", "ifndef"):
            conditions.append(_Condition(line))
        if not conditions:
            raise Unreadable(line, f"this `{keyword} has no `ifdef")
        if keyword == "endif":
            conditions.pop()
            return
        if keyword != "else" and not (macro and macro[0] not in '`"'):
            raise Unreadable(line, f"`{keyword} takes the name of one macro")
        last = conditions[-1]
        is_true = keyword == "else" or (macro in self._macros) != (keyword == "ifndef")
        last.holds = is_true and not last.is_settled
        last.is_settled |= is_true

    def _obeyed(self, found: re.Match[str], name: Path, line: int) -> str:
        """What stands for a comment or a directive in live code."""
        keyword, operand = found["keyword"], found["operand"] or ""
        if pragmas.makes_code_of_comments(found[0]):
            cause = "read_comments_as_HDL makes code of comments, in Quartus alone: uncomment that code"
            raise Unreadable(line, cause)
        if keyword == "include":
            return self._included(operand, name, line) + _mark(name, line + found[0].count("\n"))
        if keyword == "define":
            for part in _ACTS_LATER.findall(found["body"]):
                if part[0] == "`" or pragmas.switch(part):
                    raise Unreadable(line, f"{quoted(part)} is not followed inside a macro: move it out")
            self._macros[operand] = pragmas.without_remarks(found["body"]).strip()
        elif keyword == "undef":
            self._macros.pop(operand, None)
        elif keyword == "undefineall":
            self._macros.clear()
        return found[0]

    def _included(self, operand: str, beside: Path, line: int) -> str:
        macros = dict(self._macros) if operand.startswith("`") else {}
        while operand.startswith("`") and operand[1:] in macros:
            operand = macros.pop(operand[1:])
        if not re.fullmatch(r'"[^"]*"', operand):
            raise Unreadable(line, "cannot tell which file this includes: write its name as one string")
        folder, wanted = self._folder, operand[1:-1]
        if not (
            folder and (name := file_in(folder, Path(wanted)) or file_in(folder, beside.parent / wanted))
        ):
            raise Unreadable(line, f"there is no {quoted(wanted)} in the design's folder or below it")
        text = text_in(folder, name)
        self._includes, self._size = self._includes + 1, self._size + len(text)
        if self._includes > _MOST_INCLUDES or self._size > _LARGEST:
            raise Unreadable(line, f"past the limit of {_MOST_INCLUDES:,} included files, or 256 MiB of them")
        try:
            return _mark(name, 1) + self._live(text, name)[0]
        except RecursionError:
            raise Unreadable(line, f"{quoted(wanted)} includes itself") from None
        except Malformed as fault:
            raise _within(name, fault) from None


def file_in(folder: Path, name: Path) -> Path | None:
    """The name without any detour, if it is that of a file in the folder or below it."""
    name = Path(os.path.normpath(name))
    path = folder / name
    if name.anchor or ".." in name.parts or not os.path.isfile(path):
        return None
    is_inside = path.resolve().is_relative_to(folder.resolve())
    return name if is_inside and path.stat().st_size <= _LARGEST else None


def text_in(folder: Path, name: Path) -> str:
    try:
        return readable(decoded((folder / name).read_bytes()))
    except Malformed as fault:
        raise _within(name, fault) from None
    except (OSError, ValueError) as error:
        raise Unreadable(NO_LINE, f"cannot read {name}: {getattr(error, 'strerror', error)}") from None


def _mark(name: Path, line: int) -> str:
    """Tells Yosys where the next line comes from. It takes no space in the name."""
    shown = name.as_posix().replace(" ", "_")
    return f'\n`line {line} "{shown}" 0\n'


def _within(name: Path, fault: Malformed) -> Malformed:
    return fault if fault.line == NO_LINE else Unreadable(NO_LINE, f"{name}, line {fault.line}: {fault}")
