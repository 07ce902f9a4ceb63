"""What a generated header declares, so that calls need no second description of the C API."""

import re
from dataclasses import dataclass
from pathlib import Path

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
_PARAMETERS = r"((?:[^()]|\([^()]*\))*)"


@dataclass(frozen=True)
class Header:
    """Names are without the prefix, and in lower case."""

    functions: dict[str, tuple[str, ...]]  # name -> the declarations of its parameters
    types: tuple[str, ...]
    macros: dict[str, int]  # those that are plain numbers

    @staticmethod
    def read(folder: Path, prefix: str) -> "Header":
        path = folder / f"{prefix}.h"
        text = _COMMENT.sub(" ", path.read_text("utf-8", "replace")) if path.is_file() else ""
        code = _DIRECTIVE.sub("", text)
        name = rf"{re.escape(prefix)}_(\w+)"
        # Whatever a function returns or takes, it must be listed: `check` holds each one to a test.
        functions = re.findall(rf"\b(?!return\b)\w+[\s*]+{name}\s*\({_PARAMETERS}\)[^;{{]*;", code)
        types = re.findall(rf"(?:\}}\s*|\btypedef\s[^;{{(]*\s){name}\s*;", code)
        macros = re.findall(rf"#\s*define\s+{name}\s+\(?(-?\d+)u?\)?\s*$", text, re.I | re.M)
        return Header(
            {function: tuple(map(str.strip, parameters.split(","))) for function, parameters in functions},
            tuple(dict.fromkeys(types)),
            {macro.lower(): int(value) for macro, value in macros},
        )
