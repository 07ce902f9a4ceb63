"""aesgen bench"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aesgen.cli.check import Compiler, Folders, finish, refuse_bad_folders
from aesgen.cli.output import JsonFlag, print_table, progress_display

if TYPE_CHECKING:
    from aesgen.verify.bench import BenchReport


def bench(
    folders: Folders,
    profile: Annotated[bool, typer.Option("--profile", help="Also give the cost of each stage.")] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw cost against order, as .png, .svg or .pdf.")
    ] = None,
    stacks: Annotated[
        bool, typer.Option(help="Run the suites of check, for each function's stack and an interrupt's wait.")
    ] = True,
    cc: Compiler = None,
    json: JsonFlag = False,
) -> None:
    """Measure speed, randomness, flash and RAM."""
    import aesgen
    from aesgen.verify.bench import plot as plotting

    refuse_bad_folders(folders)
    if plot:
        plotting.check_destination(plot)
    with progress_display() as progress:
        reports = [aesgen.bench(folder, cc, profile, progress, stacks=stacks) for folder in folders]
    if not json:
        _print_columns("", reports, _rows(reports))
        if stacked := [report for report in reports if report.stacks]:
            _print_columns("deepest stack, in bytes", stacked, _stacks(stacked))
        if profiled := [report for report in reports if report.profile]:
            _print_columns("stage", profiled, _stages(profiled))
        print()
        for report in reports:
            print(f"{report.folder}: compiled by {report.command}")
    for report in reports:
        for reason in report.not_run:
            print(f"aesgen: {report.folder}: could not run: {reason}", file=sys.stderr)
        if report.failure:
            print(f"aesgen: {report.folder}: {report.failure}", file=sys.stderr)
    if plot:
        plotting.plot(reports, plot)
    finish(reports, json)


Rows = dict[str, dict[int, object]]  # label -> the index of a report -> its cell


def _print_columns(corner: str, reports: Sequence["BenchReport"], rows: Rows) -> None:
    """A column for each folder: the modes make far more figures than a terminal has columns."""
    cells = ([label, *(row.get(index, "-") for index in range(len(reports)))] for label, row in rows.items())
    print_table([corner, *(report.folder for report in reports)], cells)


def _rows(reports: Sequence["BenchReport"]) -> Rows:
    sections: list[Rows] = [{}, {}, {}, {}, {}]
    about, true_costs, costs, randomness, memory = sections
    for index, report in enumerate(reports):

        def put(section: Rows, label: str, value: object, index: int = index) -> None:
            if value is not None:
                section.setdefault(label, {})[index] = value if isinstance(value, str) else _number(value)

        for name in ("target", "cipher", "circuit", "layout", "order", "gadget", "leakage", "optimize"):
            put(about, name, getattr(report.options, name))
        put(about, "unit of cost", report.unit)

        def label_of(name: str, per: str) -> str:
            return name if per == "call" and name not in about else f"{name}, per {per}"

        for name, true in report.true_costs.items():
            label = label_of(name, true.per)
            put(true_costs, f"true cost: {label}", true.cost)
            if true.cost is None:
                put(true_costs, f"true cost: {label}, nanoseconds", true.nanoseconds)
            if name not in report.figures:
                put(randomness, f"random bytes: {label}", true.random_bytes)
        for name, figure in report.figures.items():
            label = label_of(name, figure.per)
            put(costs, label, figure.cost)
            if figure.cost is None or (figure is report.headline and figure.cost != figure.nanoseconds):
                put(costs, f"{label}, nanoseconds", figure.nanoseconds)
            if figure.per != "call" or figure is report.headline:
                for generator, cost in figure.with_generator.items():
                    put(costs, f"{label}, with {generator}", cost)
            put(randomness, f"random bytes: {label}", figure.random_bytes)
        put(costs, "longest wait of an interrupt", report.longest_wait)
        put(memory, "flash bytes", report.flash_bytes)
        put(memory, "RAM bytes: context", report.context_bytes or None)
        put(memory, "RAM bytes: stack", report.stack_bytes)
        put(memory, "RAM bytes: generator", report.generator_bytes or None)
        for name, true in report.true_costs.items():
            put(memory, f"RAM bytes: stack at true cost, {name}", true.stack_bytes)
        put(memory, "RAM bytes: static", report.static_bytes or None)
    return {label: row for section in sections for label, row in section.items()}


def _stacks(reports: Sequence["BenchReport"]) -> Rows:
    rows: Rows = {}
    for index, report in enumerate(reports):
        for function, stack in report.stacks.items():
            more = f" ({_number(stack.with_generator)} with drbg)" if stack.with_generator else ""
            rows.setdefault(function, {})[index] = _number(stack.bytes) + more
    return rows


def _stages(reports: Sequence["BenchReport"]) -> Rows:
    rows: Rows = {}
    for index, report in enumerate(reports):
        total = sum(report.profile.values())
        for stage, cost in report.profile.items():
            rows.setdefault(stage, {})[index] = f"{_number(cost)} ({cost / total:.1%})"
    return rows


def _number(value: object) -> str:
    assert isinstance(value, int | float)
    return f"{value:,.0f}" if value == round(value) else f"{value:,.{2 if value < 100 else 1}f}"
