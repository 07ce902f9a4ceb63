"""Swaps one output for another, so that a folder ends as the old one or the new one.

The new files are staged in the folder, and the old ones moved aside. The manifest is replaced last and in one
step, so it is never missing. While the new one is still staged, the swap can be undone from the disk alone.
"""

import os
import shutil
import signal
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from aesgen.errors import AesgenError, AesgenWarning
from aesgen.manifest import NAME, STAGING, Manifest, digest

_LOCK = ".aesgen-lock"
_SECONDS_A_TRY = 0.1
_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Waits for any other, and mends what one that was killed has left."""
    with _locked(folder):
        if os.path.lexists(folder / STAGING):
            _settle(folder)
            message = f"an earlier write to {folder} was cut short, and the folder is now mended"
            warnings.warn(message, AesgenWarning, stacklevel=4)
        yield


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Signals wait from before the lock's file is made until it is gone, and get through between tries."""
    while True:
        with _signals_deferred(), _made(folder), ExitStack() as held:
            try:
                held.enter_context(FileLock(folder / _LOCK, timeout=_SECONDS_A_TRY))
            except Timeout:
                continue
            try:
                yield
                return
            finally:
                with suppress(OSError):  # on Windows it is in use, and goes when it is released
                    (folder / _LOCK).unlink()


@contextmanager
def _made(folder: Path) -> Iterator[None]:
    """A first write that fails leaves no empty folder."""
    missing = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        with suppress(OSError):  # another writer has filled it
            for path in missing:
                path.rmdir()
        raise


def swap(folder: Path, files: dict[str, str], old: Iterable[str]) -> None:
    """`files` has the manifest, and `old` names the files that make way."""
    new, aside = folder / STAGING / "new", folder / STAGING / "old"
    names = [name for name in files if name != NAME]
    leaving = [name for name in old if name != NAME]
    new.mkdir(parents=True)
    try:
        for name in (*names, NAME):
            (folder / STAGING / "part").write_bytes(files[name].encode())
            _move(folder, folder / STAGING / "part", new / name)
        for name in leaving:
            _move(folder, folder / name, aside / name)
        for name in names:
            _move(folder, new / name, folder / name)
        os.replace(new / NAME, folder / NAME)
    finally:
        _settle(folder)
        for parent in {(folder / name).parent for name in (*names, *leaving)} - {folder}:
            if is_inside(folder, parent):
                with suppress(OSError):  # unless it is empty
                    parent.rmdir()


def is_inside(folder: Path, path: Path) -> bool:
    """Not if a symbolic link on the way leads out. A link at the end is moved, and never followed."""
    return Path(os.path.realpath(path.parent)).is_relative_to(os.path.realpath(folder))


def _settle(folder: Path) -> None:
    """Undoes a swap that has not replaced the manifest. It may itself be cut short, and run again."""
    new, aside = folder / STAGING / "new", folder / STAGING / "old"
    if (new / NAME).exists() and is_inside(folder, new / NAME):
        for name, staged in Manifest.read(new).files.items():
            placed = folder / name
            if not (new / name).exists() and placed.is_file() and digest(placed.read_bytes()) == staged:
                _move(folder, placed, new / name)
        for path in sorted(aside.rglob("*")):
            if path.is_symlink() or path.is_file():
                _move(folder, path, folder / path.relative_to(aside))
        (new / NAME).unlink()
    shutil.rmtree(folder / STAGING)


def _move(folder: Path, source: Path, to: Path) -> None:
    for path in (source, to):
        if not is_inside(folder, path):
            raise AesgenError(f"a symbolic link leads {path} out of {folder}: remove the link")
    if os.path.lexists(to):
        raise AesgenError(f"{to} is in the way of {source}: move it away")
    to.parent.mkdir(parents=True, exist_ok=True)
    os.replace(source, to)


@contextmanager
def _signals_deferred() -> Iterator[None]:
    caught: list[int] = []
    try:
        with ExitStack() as handlers:
            with suppress(ValueError):  # only the main thread has handlers
                for number in filter(lambda number: signal.getsignal(number) is not None, _SIGNALS):
                    before = signal.signal(number, lambda number, _: caught.append(number))
                    handlers.callback(signal.signal, number, before)
            yield
    finally:
        for each in caught:
            signal.raise_signal(each)
