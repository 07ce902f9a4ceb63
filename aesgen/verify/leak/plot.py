"""Draws the t-trace, with its threshold and the calls and rounds."""

from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from aesgen.errors import AesgenError
from aesgen.verify.leak.report import LeakReport
from aesgen.verify.leak.statistics import Floats
from aesgen.verify.leak.tape import Tape
from aesgen.verify.symbolic import Binary

_COLUMNS = 2000  # each shows the lowest and the highest t of its points, so no peak is lost
_TRACE, _ALARM, _MARK = "#2b6cb0", "#c53030", "#4a5568"


def rounds(binary: Binary, tape: Tape, points: range) -> list[int]:
    """The first point of each round of one call: of its first S-box, and of each that follows MixColumns."""
    stages = {address: binary.hints(address)[1] for address in set(tape.address[points.start : points.stop])}
    marks = (point for point in points if stages[tape.address[point]] in ("sbox", "mix-columns"))
    starts = [
        next(run) for stage, run in groupby(marks, lambda at: stages[tape.address[at]]) if stage == "sbox"
    ]
    return starts if len(starts) > 1 else []


def draw(path: Path, binary: Binary, tape: Tape, report: LeakReport, t: Floats) -> None:
    figure = Figure(figsize=(11, 3.8), dpi=130, layout="constrained")
    axes = figure.add_subplot()
    start, stop = report.window
    edges = np.arange(0, len(t), -(-len(t) // _COLUMNS))
    low, high = np.minimum.reduceat(t, edges), np.maximum.reduceat(t, edges)
    colours = np.where(np.maximum(-low, high) > report.threshold, _ALARM, _TRACE)
    axes.vlines(start + edges, np.minimum(low, 0), np.maximum(high, 0), colors=list(colours), linewidth=0.6)
    for sign in (1, -1):
        label = f"threshold {report.threshold}" if sign == 1 else None
        axes.axhline(sign * report.threshold, color="black", linestyle="--", linewidth=0.9, label=label)
    height = 1.35 * max(report.largest_t, report.threshold)
    if height > 5 * report.threshold:  # a linear scale would flatten the threshold
        axes.set_yscale("symlog", linthresh=10)
        axes.yaxis.set_major_formatter("{x:.0f}")
        height *= 2.5
    axes.set(xlim=(start, stop), ylim=(-height if report.test_order == 1 else 0, height))
    axes.set(xlabel="point", ylabel="t" if report.test_order == 1 else "largest |t| with any other point")
    axes.ticklabel_format(axis="x", style="plain", useOffset=False)

    across, span, marked = axes.get_xaxis_transform(), stop - start, False
    for (begin, function), (end, _) in pairwise([*tape.calls, (len(tape), "")]):
        if begin > start:
            axes.axvline(begin, color=_MARK, linewidth=1)
        if min(end, stop) - max(begin, start) > span / 12:  # there is room for its name
            name = function.removeprefix(f"{binary.manifest.options.prefix}_")
            axes.text(max(begin, start) + span / 250, 0.98, name, transform=across, va="top", size=9)
        for number, point in enumerate(rounds(binary, tape, range(begin, end)), 1):
            if start <= point < stop:
                marked = True
                axes.axvline(point, color=_MARK, linewidth=0.5, linestyle=":", ymax=0.91, zorder=0)
                axes.text(point + span / 500, 0.015, str(number), transform=across, size=7, color=_MARK)

    options = binary.manifest.options
    axes.set_title(
        f"{options.target}, order {options.order}, generated for {binary.manifest.claim.leakage} leakage: "
        f"{report.verdict}\n{report.traces:,} simulated traces, {report.leakage} model, "
        f"test of order {report.test_order}{'; dotted lines start rounds' if marked else ''}",
        loc="left",
        size=10,
    )
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    try:
        figure.savefig(path)
    except OSError as error:
        raise AesgenError(f"cannot write {path}: {error.strerror}") from None
