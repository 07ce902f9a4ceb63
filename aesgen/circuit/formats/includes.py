"""The other files of a Verilog design, for `include and $readmemh, which Yosys reads by itself."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from aesgen.circuit.formats import pragmas
from aesgen.circuit.netlist import NO_LINE, Malformed, Unreadable
from aesgen.text import decoded

_LARGEST = 256 << 20


@contextmanager
def visible_folder(text: str, folder: Path | None) -> Iterator[Path]:
    """The folder itself if Yosys reads its files rightly, or else one with copies that it does."""
    files = _named_files(text, folder) if folder else {}
    if folder and all(content == (folder / name).read_bytes() for name, content in files.items()):
        yield folder
        return
    with TemporaryDirectory(prefix="aesgen-") as copies:
        for name, content in files.items():
            Path(copies, name).parent.mkdir(parents=True, exist_ok=True)
            Path(copies, name).write_bytes(content)
        yield Path(copies)


def _named_files(text: str, folder: Path) -> dict[Path, bytes]:
    """Any string may name one, as it can reach the directive through a macro or a parameter."""
    files: dict[Path, bytes] = {}
    waiting = [(Path(), text)]
    while waiting:
        beside, text = waiting.pop()
        for string in dict.fromkeys(pragmas.strings(text)):
            for name in (Path(os.path.normpath(base / string)) for base in (Path(), beside)):
                if name not in files and _is_in(folder, name) and (code := _code(folder, name)) is not None:
                    files[name] = code.encode()
                    waiting.append((name.parent, code))
    return files


def _is_in(folder: Path, name: Path) -> bool:
    path = folder / name
    if name.anchor or ".." in name.parts or not os.path.isfile(path):
        return False
    return path.resolve().is_relative_to(folder.resolve()) and path.stat().st_size <= _LARGEST


def _code(folder: Path, name: Path) -> str | None:
    try:
        return pragmas.synthesised(decoded((folder / name).read_bytes()))[0]
    except Malformed as fault:
        raise Unreadable(NO_LINE, f"{name}, line {fault.line}: {fault}") from None
    except (OSError, ValueError):  # if Yosys needs it, it says so
        return None
