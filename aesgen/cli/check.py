"""aesgen check"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aesgen.cli.output import JsonFlag, print_json, progress_display

if TYPE_CHECKING:
    from aesgen.verify.report import Report

Folders = Annotated[list[Path], typer.Argument(metavar="DIR...", help="Folders that aesgen wrote.")]
Compiler = Annotated[
    str | None,
    typer.Option(
        "--cc", metavar="COMMAND", help="A compiler to use instead of Zig, such as arm-none-eabi-gcc."
    ),
]


def check(folders: Folders, cc: Compiler = None, json: JsonFlag = False) -> None:
    """Generate again and compare, build, and run the test vectors."""
    import aesgen

    refuse_bad_folders(folders)
    reports = []
    for folder in folders:
        with progress_display() as progress:
            reports.append(aesgen.check(folder, cc, progress))
        if not json:
            print(reports[-1], flush=True)
    finish(reports, json)


def refuse_bad_folders(folders: Sequence[Path]) -> None:
    """Before the work on any of them."""
    from aesgen.manifest import Manifest

    for folder in folders:
        Manifest.read(folder)


def finish(reports: Sequence["Report"], json: bool) -> None:
    """A failure in one folder outweighs another that could not run."""
    if json:
        print_json({"ok": all(reports), "folders": [report.to_json() for report in reports]})
    raise typer.Exit(min((report.exit_status for report in reports if not report), default=0))
