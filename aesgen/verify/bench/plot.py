"""Draws cost against masking order."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from aesgen.errors import AesgenError, CannotRun
from aesgen.verify.bench import BenchReport
from aesgen.verify.extra import require

_FORMATS = (".png", ".svg", ".pdf")
# The options that tell one curve from another. Order 0 has no gadget and no leakage model of its own.
_LABELS = ("cipher", "circuit", "layout", "sbox", "optimize")
_MASKING_LABELS = ("gadget", "leakage")


def check_destination(path: Path) -> None:
    """Refuse a plot before the measuring, not after it."""
    require("matplotlib")
    if path.suffix.lower() not in _FORMATS:
        raise AesgenError(f"cannot plot to {path}: its name must end in {', '.join(_FORMATS)}")
    if not path.parent.is_dir():
        raise AesgenError(f"cannot plot to {path}: there is no folder {path.parent}")


def curves(reports: Sequence[BenchReport]) -> dict[str, dict[str, list[tuple[int, float]]]]:
    """The points of each curve, by the axis that it belongs on and by its label."""
    masked = [report for report in reports if report.options.order]
    varying = [name for name in _LABELS if len({getattr(report.options, name) for report in reports}) > 1]
    varying += [
        name for name in _MASKING_LABELS if len({getattr(report.options, name) for report in masked}) > 1
    ]
    axes: dict[str, dict[str, list[tuple[int, float]]]] = defaultdict(lambda: defaultdict(list))
    for report in sorted(reports, key=lambda report: report.options.order):
        if (cost := report.headline.cost) is not None:
            values = (getattr(report.options, name) for name in ("target", *varying))
            axis = f"{report.unit} per {report.headline.per}"
            axes[axis][", ".join(filter(None, values))].append((report.options.order, cost))
    return axes


def plot(reports: Sequence[BenchReport], path: Path) -> None:
    check_destination(path)
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    if not (panels := curves(reports)):
        raise CannotRun("no cost could be measured, so there is nothing to plot")
    figure = Figure(figsize=(5.5 * len(panels), 4), layout="constrained")
    for axes, (unit, lines) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for label, points in lines.items():
            axes.plot(*zip(*points, strict=True), marker="o", label=label.replace("$", r"\$"))
        axes.set(xlabel="masking order", ylabel=unit, ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
        axes.legend()
    try:
        figure.savefig(path, dpi=150)
    except OSError as error:
        raise AesgenError(f"cannot plot to {path}: {error.strerror}") from None
