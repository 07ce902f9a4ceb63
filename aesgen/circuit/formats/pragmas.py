"""The comments and attributes of Verilog: which are only remarks, and which change the circuit."""

import re
from collections.abc import Iterator

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_ATTRIBUTE = rf'\(\*(?!\s*+\))(?:[^*"/]++|{_STRING}|{_COMMENT}|(?!\*\)).)*+(?:\*\)|\Z)'
# One pass finds them all, as each may hold what looks like the start of another.
_ANY = rf"(?P<comment>{_COMMENT})|(?P<attribute>{_ATTRIBUTE})|(?P<string>{_STRING})|\\\S++"
_PIECE = re.compile(rf'(?=[/("\\])(?:{_ANY})', re.S)
_HINT = re.compile(rf"{_ANY}|(?P<word>(?<![\w$`])(?:unique0?|priority)(?![\w$]))", re.S)
_DIRECTIVE = re.compile(
    rf'(?=[/("\\`])(?:{_ANY}|`(?P<keyword>(?P<define>define)|(?P<bare>else|endif|undefineall)'
    rf"|ifn?def|elsif|undef|include)(?![\w$])(?(bare)|\s*+(?P<operand>`?[\w$]++|{_STRING})?)"
    rf"(?(define)(?P<body>(?:\\\n|{_STRING}|/\*.*?\*/|//[^\n]*\\\n|(?!//)[^\n])*+)))",
    re.S,
)
_MEMORY_STYLE = re.compile(r"\b(?:syn_)?r[ao]m_?(?:style|block)\b")
_REMARKS = ("comment", "attribute")
_OPENING = r"/[/*][/*\s]*+"
_TOOL = r"(?:(?:synopsys|synthesis|pragma|cadence|ambit|exemplar|altera|xilinx|synplify)\s++)"
_SWITCH = re.compile(
    rf"{_OPENING}(?:{_TOOL}{{1,2}}(?:translate|synthesis|rtl_synthesis)[_\s]++"
    r"|(?=\w++(?: o\w++)?\s*+(?:\*/)?$)(?:translate|rtl_synthesis)[_ ])(off|on)\b",
    re.I,
)
_CODE_IN_COMMENTS = re.compile(rf"{_OPENING}{_TOOL}read_comments_as_hdl\s++on\b", re.I)


def without_remarks(text: str) -> str:
    """Neither comments nor attributes. Line numbers stay as they were."""
    return _PIECE.sub(lambda found: blank(found[0]) if found.lastgroup in _REMARKS else found[0], text)


def strings(text: str) -> list[str]:
    return [found[0][1:-1] for found in _PIECE.finditer(text) if found.lastgroup == "string"]


def comments_and_directives(text: str) -> Iterator[re.Match[str]]:
    """A directive has a `keyword`, and may have an `operand`. That of a macro has a `body`."""
    return (found for found in _DIRECTIVE.finditer(text) if found["comment"] or found["keyword"])


def switch(comment: str) -> str | None:
    """The "off" of translate_off, or the "on". Each front end of Yosys knows only some spellings."""
    return found[1].lower() if (found := _SWITCH.match(comment)) else None


def makes_code_of_comments(comment: str) -> bool:
    return bool(_CODE_IN_COMMENTS.match(comment))


def without_hints(text: str, is_system_verilog: bool, keeps_full: bool) -> str:
    """Without the promises that just one item of a case matches: where one fails, Yosys is no simulator.

    `keeps_full` keeps the promise that at least one does. Requests for a kind of memory go too.
    """

    def weakened(found: re.Match[str]) -> str:
        if found["word"] and is_system_verilog:  # an attribute is a fault wherever the word was one
            return "priority" if keeps_full and found[0] != "unique0" else "(* no_hint *)"
        if found.lastgroup not in _REMARKS:
            return found[0]
        ordered = _MEMORY_STYLE.sub("no_hint", found[0]).replace("parallel_case", "ordered_case")
        return ordered if keeps_full else ordered.replace("full_case", "open_case")

    return _HINT.sub(weakened, text)


def blank(text: str) -> str:
    return " " + "\n" * text.count("\n")
