"""Generated files, and which files on disk they may replace: never the user's own work."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from aesgen.circuit import Circuit
from aesgen.errors import AesgenError
from aesgen.ir.program import Program
from aesgen.manifest import NAME, Manifest, digest
from aesgen.pipeline.swap import is_inside, sole_writer, swap


@dataclass(frozen=True)
class Library:
    files: dict[str, str] = field(repr=False)  # name -> text
    manifest: Manifest
    program: Program = field(repr=False)  # masked
    circuit: Circuit | None = field(default=None, repr=False)  # the one given to `compile`

    def write(self, folder: str | os.PathLike[str], force: bool = False) -> None:
        """All or nothing. Files of an earlier output that this one lacks go too. `force` gives up edits."""
        folder = Path(folder)
        try:
            with sole_writer(folder):
                recorded = _recorded(folder, force)
                swap(folder, self.files, self._replaceable(folder, recorded, force))
                with suppress(OSError):
                    _keep_line_endings(folder / ".gitattributes", recorded, self.manifest.files)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise AesgenError(f"cannot write to {folder}: {reason}. Nothing was changed") from None

    def _replaceable(self, folder: Path, recorded: dict[str, str], force: bool) -> list[str]:
        """The files on disk that must make way."""
        paths = {name: folder / name for name in {**recorded, **self.files}}
        present = [name for name, path in paths.items() if os.path.lexists(path) and is_inside(folder, path)]
        for name in present:
            path = paths[name]
            if path.is_dir():
                raise AesgenError(f"{path} is a folder, and a file of that name is needed")
            ours = (recorded.get(name), digest(self.files[name].encode()) if name in self.files else None)
            if not force and name != NAME and _digest_of(path) not in ours:
                why = "was edited since aesgen wrote it" if name in recorded else "was not written by aesgen"
                raise AesgenError(f"{path} {why}: move it away, or give --force to lose it")
        return present


def _recorded(folder: Path, force: bool) -> dict[str, str]:
    try:
        return Manifest.read(folder).files if (folder / NAME).exists() else {}
    except AesgenError as error:
        if not force:
            raise AesgenError(f"{error}; --force replaces it") from None
        return {}


def _keep_line_endings(path: Path, old: Iterable[str], new: Iterable[str]) -> None:
    """The user may have such a file already, so it is no part of the output, and is never in the way."""

    def attributes(names: Iterable[str]) -> bytes:
        lines = ("# aesgen compares these byte for byte.", *(f"/{name} -text" for name in (NAME, *names)))
        return "".join(f"{line}\n" for line in lines).encode()

    if _digest_of(path) == digest(attributes(old)):
        path.unlink()
    with open(path, "xb") as file:
        file.write(attributes(new))


def _digest_of(path: Path) -> str:
    """A checkout that turned LF into CRLF edited nothing."""
    return digest(path.read_bytes().replace(b"\r\n", b"\n")) if path.exists() else ""
