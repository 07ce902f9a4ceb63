"""The masked program behind a folder of C. Only here does the prover ask the generator for anything."""

import re
from dataclasses import dataclass
from pathlib import Path

from aesgen.ir.program import Program
from aesgen.manifest import Manifest, digest
from aesgen.pipeline import regenerate
from aesgen.verify.build.toolchain import sources
from aesgen.version import __version__

# A comment with no backslash or trigraph in it, and so one that every compiler ends where this does.
_COMMENT = re.compile(r"/\*(?:(?!\*/|\?\?)[^\\])*\*/")
_AFTER_A_FUNCTION = re.compile(r"(?<=\n}\n)")


@dataclass(frozen=True)
class Regenerated:
    program: Program
    files: dict[str, str]  # the folder's C files and header, but for those that changed
    changed: list[str]  # the program stands for the folder's kernels only if there is none

    @staticmethod
    def of(folder: Path, manifest: Manifest) -> "Regenerated":
        library = regenerate(manifest)
        names = [*manifest.files, *(library.files if manifest.version == __version__ else ())]
        expected = [name for name in names if "/" not in name and name.endswith((".c", ".h"))]
        found = {path.name: _text(path) for path in (*sources(folder), *(folder / name for name in expected))}
        files = {
            name: text
            for name, text in found.items()
            if name in library.files and _is_as_written(name, text, library.files[name], manifest)
        }
        return Regenerated(library.program, files, sorted(found.keys() - files.keys()))


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8")
    except (OSError, UnicodeError):
        return ""


def _is_as_written(name: str, text: str, today: str, manifest: Manifest) -> bool:
    """Another release may have written other C around the kernels, which is executed as it stands.

    The kernels are not executed, so each must be one that the program prints as.
    """
    if _statements(text) == _statements(today):
        return True
    if manifest.version == __version__ or digest(text.encode()) != manifest.files.get(name):
        return False
    prefix = manifest.options.prefix
    if name in (f"{prefix}_{extra}.c" for extra in manifest.options.extras):
        return True  # it is outside the claim
    # A directive could change the kernels, or hide C from the processor that stands in for the user's.
    if not _directives(text) <= _directives(today):
        return False
    return name != f"{prefix}_kernels.c" or _functions(text) <= _functions(today)


def _directives(text: str) -> set[str]:
    return {line for line in _statements(text) if line.startswith("#")}


def _functions(text: str) -> set[tuple[str, ...]]:
    """Each with the declarations before it."""
    parts = (_statements(part) for part in _AFTER_A_FUNCTION.split(text))
    return {tuple(line for line in lines if not line.startswith("#")) for lines in parts}


def _statements(text: str) -> list[str]:
    lines = (line.strip(" \t") for line in _COMMENT.sub(" ", text).split("\n"))
    return [line for line in lines if line]
