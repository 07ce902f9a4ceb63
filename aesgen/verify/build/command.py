"""The user's compiler command, with aesgen's own flags put where they override none of the user's."""

import re
import shlex
from collections.abc import Sequence

from aesgen.errors import AesgenError

_COMPILER = re.compile(r"(?!-).*(cc|clang|\+\+)[-.\d]*(\.exe)?")
_PROCESSOR = ("-mcpu=", "-march=")  # the later does not win between these: they clash


def with_defaults(cc: str, defaults: Sequence[str]) -> list[str]:
    """`cc` may start with a launcher, as in `ccache gcc -Os` or `python -m ziglang cc`."""
    try:
        words = shlex.split(cc)
    except ValueError:
        words = []
    if not words or words[0].startswith("-"):
        raise AesgenError(f"--cc {cc!r} is not a command; give one such as 'arm-none-eabi-gcc'")
    compiler = next((at for at, word in enumerate(words) if _COMPILER.fullmatch(word)), 0)
    flags = next((at for at in range(compiler, len(words)) if words[at].startswith(("-", "@"))), len(words))
    if any(word.startswith(_PROCESSOR) for word in words[flags:]):
        defaults = [flag for flag in defaults if not flag.startswith(_PROCESSOR)]
    return [*words[:flags], *defaults, *words[flags:]]
