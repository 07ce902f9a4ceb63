"""The user's compiler command, with aesgen's own flags put where they override none of the user's."""

import os
import re
import shlex
from collections.abc import Sequence

from aesgen.errors import AesgenError

_COMPILER = re.compile(r"(?!-).*(cc|clang|\+\+)[-.\d]*(\.exe)?")
_PROCESSOR = ("-mcpu=", "-march=")  # the later does not win between these: they clash
# Those that choose a processor, an ABI or a macro. Clang has other options that start with -m.
_HARMLESS = re.compile(r"(-m(?!llvm|mlir|odule)|-+target[ =])[\w.+-]+(=[\w.+,-]+)?|-[DU] ?\w+([=(].*)?")
_WITH_ARGUMENT = ("-target", "-D", "-U")
_DRIVE = re.compile(r"\b[A-Za-z]:\\")


def vetted(stored: Sequence[str], cc: str | None) -> list[str]:
    """Those of a folder's stored flags that go to the compiler. Any other must be in the user's command.

    A folder may come from anyone, and a flag such as -MF or -wrapper writes a file or runs a program.
    """
    kept, others, rest = [], [], iter(stored)
    for flag in rest:
        words = [flag, next(rest, "")] if flag in _WITH_ARGUMENT else [flag]
        if _HARMLESS.fullmatch(" ".join(words)):
            kept += words
        else:
            others += words
    if not set(others) <= set(_words(cc or "")):
        raise AesgenError(
            f"the folder stores flags that choose no processor, ABI or macro: {shlex.join(others)}. If you "
            "trust them, give them in --cc; or remove them from the target file, and generate again"
        )
    return kept


def with_defaults(cc: str, defaults: Sequence[str]) -> list[str]:
    """`cc` may start with a launcher, as in `ccache gcc -Os` or `python -m ziglang cc`."""
    words = _words(cc)
    if not words or words[0].startswith("-"):
        raise AesgenError(f"--cc {cc!r} is not a command; give one such as 'arm-none-eabi-gcc'")
    compiler = next((at for at, word in enumerate(words) if _COMPILER.fullmatch(word)), 0)
    flags = next((at for at in range(compiler, len(words)) if words[at].startswith(("-", "@"))), len(words))
    if any(word.startswith(_PROCESSOR) for word in words[flags:]):
        defaults = [flag for flag in defaults if not flag.startswith(_PROCESSOR)]
    return [*words[:flags], *defaults, *words[flags:]]


def _words(command: str) -> list[str]:
    """There are none if a quotation is left open."""
    is_windows = os.name == "nt" or _DRIVE.search(command)  # Cygwin's Python is not "nt"
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", "" if is_windows else "\\"
    try:
        return list(lexer)
    except ValueError:
        return []
