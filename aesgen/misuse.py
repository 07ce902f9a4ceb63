"""The error for what a word-level function cannot do, which names the user's own line."""

import sysconfig
import traceback
from pathlib import Path

from aesgen.errors import AesgenError

_PACKAGE = Path(__file__).parent
_LIBRARIES = (Path(__file__), _PACKAGE / "words", _PACKAGE / "circuit")
_STANDARD = Path(sysconfig.get_path("stdlib"))


class Misuse(AesgenError):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
        frames = (frame for frame in reversed(traceback.extract_stack()) if _is_users(Path(frame.filename)))
        self._frame = next(frames, None)

    def __str__(self) -> str:
        if self._frame is None:
            return self.reason
        code = f"\n    {self._frame.line}" if self._frame.line else ""
        return f"{self._frame.filename}, line {self._frame.lineno}: {self.reason}{code}"


def _is_users(file: Path) -> bool:
    is_standard = file.is_relative_to(_STANDARD) and "site-packages" not in file.parts
    return not (is_standard or str(file).startswith("<frozen") or any(map(file.is_relative_to, _LIBRARIES)))
