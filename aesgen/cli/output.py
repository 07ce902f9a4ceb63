"""Printing that every command shares: results on stdout, progress on stderr."""

import json
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

from aesgen.errors import AesgenNote, AesgenWarning
from aesgen.progress import Progress

JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_QUIET_SECONDS = 2.0  # a job that ends sooner shows no progress
_LOG_SECONDS = 5.0  # between lines of progress in a log


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, title=title or None, title_justify="left", box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(str, row))
    # A pipe has no width, and wrapped cells would break grep.
    Console(markup=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)


@contextmanager
def warnings_shown() -> Iterator[None]:
    """Afterwards, so that none breaks into a progress bar; before an error too, which one may explain."""
    with warnings.catch_warnings(record=True, action="always", category=AesgenWarning) as caught:
        try:
            yield
        finally:
            for warning in caught or ():
                label = "note" if warning.category is AesgenNote else "warning"
                print(f"{label}: {warning.message}", file=sys.stderr)


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A bar on a terminal, or an occasional line in a log."""
    from rich.console import Console
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    bar = Bar(console=console, transient=True)
    task = bar.add_task("")
    due = time.monotonic() + _QUIET_SECONDS

    def show(step: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        if console.is_terminal:
            bar.start()
            bar.update(task, description=step, completed=done, total=total)
        else:
            print(f"{step}: {done}/{total}", file=sys.stderr)
            due = time.monotonic() + _LOG_SECONDS

    try:
        yield show
    finally:
        if console.is_terminal:
            bar.stop()
