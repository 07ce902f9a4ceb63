"""Draws the t-trace, with its threshold and the calls and rounds."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from aesgen.errors import AesgenError
from aesgen.verify.leak.report import LeakReport
from aesgen.verify.leak.timeline import Timeline
from aesgen.verify.symbolic import Binary

_COLUMNS = 2000  # each shows the lowest and the highest t of its points, so no peak is lost
_TRACE, _ALARM, _MARK = "#2b6cb0", "#c53030", "#4a5568"


def rounds(binary: Binary, addresses: Sequence[int], points: range) -> list[int]:
    """The first point of each round of one call: of its first S-box, and of each that follows MixColumns."""
    stages = {address: binary.hints(address)[1] for address in set(addresses[points.start : points.stop])}
    marks = (point for point in points if stages[addresses[point]] in ("sbox", "mix-columns"))
    starts = [next(run) for stage, run in groupby(marks, lambda at: stages[addresses[at]]) if stage == "sbox"]
    return starts if len(starts) > 1 else []


def draw(path: Path, binary: Binary, report: LeakReport, timeline: Timeline) -> None:
    t, addresses, calls = timeline
    figure = Figure(figsize=(11, 3.8), dpi=130, layout="constrained")
    axes = figure.add_subplot()
    start, stop = report.window
    edges = np.arange(0, len(t), -(-len(t) // _COLUMNS))
    low, high = np.minimum.reduceat(t, edges), np.maximum.reduceat(t, edges)
    colours = np.where(np.maximum(-low, high) > report.threshold, _ALARM, _TRACE)
    axes.vlines(start + edges, np.minimum(low, 0), np.maximum(high, 0), colors=list(colours), linewidth=0.6)
    for sign in (1, -1):
        legend = f"threshold {report.threshold}" if sign == 1 else None
        axes.axhline(sign * report.threshold, color="black", linestyle="--", linewidth=0.9, label=legend)
    height = 1.35 * max(report.largest_t, report.threshold)
    if height > 5 * report.threshold:  # a linear scale would flatten the threshold
        axes.set_yscale("symlog", linthresh=10)
        axes.yaxis.set_major_formatter("{x:.0f}")
        height *= 2.5
    axes.set(xlim=(start, stop), ylim=(-height if report.test_order == 1 else 0, height))
    label = "the t of greatest size" if report.core else "t"
    axes.set(
        xlabel="cycle" if report.core else "point",
        ylabel=label if report.test_order == 1 else "largest |t| with any other point",
    )
    axes.ticklabel_format(axis="x", style="plain", useOffset=False)

    across, span, marked = axes.get_xaxis_transform(), stop - start, False
    for (begin, function), (end, _) in pairwise([*calls, (len(addresses), "")]):
        if begin > start:
            axes.axvline(begin, color=_MARK, linewidth=1)
        if min(end, stop) - max(begin, start) > span / 12:  # there is room for its name
            name = function.removeprefix(f"{binary.manifest.options.prefix}_")
            axes.text(max(begin, start) + span / 250, 0.98, name, transform=across, va="top", size=9)
        for number, point in enumerate(rounds(binary, addresses, range(begin, end)), 1):
            if start <= point < stop:
                marked = True
                axes.axvline(point, color=_MARK, linewidth=0.5, linestyle=":", ymax=0.91, zorder=0)
                axes.text(point + span / 500, 0.015, str(number), transform=across, size=7, color=_MARK)

    options, where = binary.manifest.options, report.core or f"{report.leakage} model"
    axes.set_title(
        f"{options.target}, order {options.order}, generated for {binary.manifest.claim.leakage} leakage: "
        f"{report.verdict}\n{report.traces:,} simulated traces, {where}, "
        f"test of order {report.test_order}{'; dotted lines start rounds' if marked else ''}",
        loc="left",
        size=10,
    )
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    try:
        figure.savefig(path)
    except OSError as error:
        raise AesgenError(f"cannot write {path}: {error.strerror}") from None
