"""The comments and attributes of Verilog: which are only remarks, and which change the circuit."""

import re

from aesgen.circuit.formats.text import line_at
from aesgen.circuit.netlist import Unreadable

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
# One pass finds them all, as each may hold what looks like the start of another.
_PIECE = re.compile(
    rf'(?=[/("\\u])(?:(?P<comment>{_COMMENT})'
    rf'|(?P<attribute>\(\*(?!\s*+\))(?:[^*"/]++|{_STRING}|{_COMMENT}|(?!\*\)).)*+(?:\*\)|\Z))'
    rf"|(?P<string>{_STRING})|(?P<unique>\bunique0?(?=\s++(?:case[xz]?|if)\b))|\\\S++)",
    re.S,
)
_REMARKS = ("comment", "attribute")
_OPENING = r"/[/*][/*\s]*+"
_TOOL = r"(?:(?:synopsys|synthesis|pragma|cadence|ambit|exemplar|altera|xilinx|synplify)\s++)"
_SWITCH = re.compile(
    rf"{_OPENING}(?:{_TOOL}{{1,2}}(?:translate|synthesis|rtl_synthesis)[_\s]++"
    r"|(?=\w++(?: o\w++)?\s*+(?:\*/)?$)(?:translate|rtl_synthesis)[_ ])(off|on)\b",
    re.I,
)
_CODE_IN_COMMENTS = re.compile(rf"{_OPENING}{_TOOL}read_comments_as_hdl\s++on\b", re.I)
_AFTER_A_MODULE = re.compile(r"\bendmodule(?:\s*+:\s*+\S++)?\s*+\Z")


def without_remarks(text: str) -> str:
    """Neither comments nor attributes. Line numbers stay as they were."""
    return _PIECE.sub(lambda found: _blank(found[0]) if found.lastgroup in _REMARKS else found[0], text)


def strings(text: str) -> list[str]:
    return [found[0][1:-1] for found in _PIECE.finditer(text) if found.lastgroup == "string"]


def synthesised(text: str) -> tuple[str, list[int]]:
    """Without what stands between translate_off and translate_on; and the line of each such region.

    Each front end of Yosys knows some of the spellings, so none is shown any.
    """
    kept, lines = list[str](), list[int]()
    position, is_off = 0, False
    for found in _PIECE.finditer(text):
        if found.lastgroup != "comment":
            continue
        if not is_off and _CODE_IN_COMMENTS.match(found[0]):
            cause = "read_comments_as_HDL makes code of comments, in Quartus alone: uncomment that code"
            raise Unreadable(line_at(text, found.start()), cause)
        if (switch := _SWITCH.match(found[0])) and is_off != (switch[1].lower() == "off"):
            is_off = not is_off
            end = found.start() if is_off else found.end()
            kept.append(text[position:end] if is_off else _blank(text[position:end]))
            position = end
            if is_off:
                lines.append((lines[-1] if lines else 1) + "".join(kept[-2:]).count("\n"))
    if not is_off:
        kept.append(text[position:])
    elif not _AFTER_A_MODULE.search(without_remarks("".join(kept))):  # else it hides a test bench
        raise Unreadable(lines[-1], "this translate_off has no translate_on; is the file cut off?")
    return _PIECE.sub(_with_priority, "".join(kept)), lines


def _with_priority(found: re.Match[str]) -> str:
    """Told that no two items of a case match at once, Yosys would mix those that do, unlike a simulator."""
    if found.lastgroup == "unique":
        return "priority" if found[0] == "unique" else ""
    return found[0].replace("parallel_case", "ordered_case") if found.lastgroup in _REMARKS else found[0]


def _blank(text: str) -> str:
    return " " + "\n" * text.count("\n")
