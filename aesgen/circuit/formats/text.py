"""What the readers share about text: lines, titles, comments and numbers."""

import re
from collections.abc import Iterable, Iterator

from aesgen.circuit.netlist import Malformed, check_count, quoted
from aesgen.text import plain

LINE = re.compile(r"^ *+[^\s#%]", re.M)
"""A line that is neither blank nor a comment."""

_C_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.S)
_BIT_ORDER = re.compile(r"bit-order: (msb0|lsb0)\b")


def readable(text: str) -> str:
    """As the readers expect it: with newlines and spaces as its only white space."""
    text = plain(text).replace("\t", " ").replace("\f", " ")
    if "\0" in text:
        raise Malformed(line_at(text, text.index("\0")), "this is not a text file; unpack it first")
    return text


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def last_line(text: str) -> int:
    return line_at(text, len(text.rstrip()))


def cut_off(text: str, missing: str) -> Malformed:
    return Malformed(last_line(text), f"the file ends before {missing}; is it cut off?")


def start_of(pattern: re.Pattern[str], text: str, what: str) -> int:
    """Where the circuit begins. Whatever stands above that, such as a title, is not read."""
    if not (found := pattern.search(text)):
        raise Malformed(1, f"found no {what}; is this the right format?")
    return found.start()


def numbered_lines(text: str, start: int) -> Iterator[tuple[int, str]]:
    return enumerate(text[start:].split("\n"), line_at(text, start))


def without_c_comments(text: str) -> str:
    """Line numbers stay as they were."""
    return _C_COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text)


def count_in(word: str, line: int) -> int:
    """A count or an index, which is within the limits."""
    if not (word.isascii() and word.isdigit()):
        raise Malformed(line, f"expected a number, not {quoted(word)}")
    number = int(word.lstrip("0")[:18] or "0")
    check_count(number, line)
    return number


def unknown_gate(word: str, known: Iterable[str], line: int) -> Malformed:
    return Malformed(line, f"unknown gate {quoted(word)}: choose from {', '.join(known)}")


def declared_bit_order(text: str) -> str | None:
    """No other format has a place for the bit order, so our writers leave it in a comment."""
    found = _BIT_ORDER.search(text)
    return found[1] if found else None
