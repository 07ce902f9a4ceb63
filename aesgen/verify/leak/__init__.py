"""A fixed-against-random t-test on simulated traces of a folder's machine code."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from aesgen.errors import AesgenError
from aesgen.manifest import folder_path
from aesgen.progress import Progress, silent
from aesgen.verify.claim import check_header, claimed, model_of
from aesgen.verify.extra import require
from aesgen.verify.leak.report import LeakReport, TimingDependence
from aesgen.verify.limits import limits_of
from aesgen.verify.symbolic import Binary, SecretDependence

TRACES, CORE_TRACES = 10_000, 2_000  # by default
FEWEST_TRACES = 100  # below this, t is too far from normal for the threshold to mean anything

__all__ = ["LeakReport", "leak"]


def leak(
    folder: str | Path,
    traces: int | None = None,
    *,
    leakage: str | None = None,
    second_order: bool = False,
    window: tuple[int, int] | None = None,
    plot: str | Path | None = None,
    export: str | Path | None = None,
    seed: int = 0,
    cc: str | None = None,
    elf: str | Path | None = None,
    core: str | Path | None = None,
    functions: str | Iterable[str] | None = None,
    large: bool = False,
    progress: Progress = silent,
) -> LeakReport:
    """Test `folder` in the model `leakage`, by default that of its claim, or else on the RTL of `core`.

    Key and data are zero in half of the traces and random in the rest. `window` is the first point to
    test and one past the last. On a core, `functions` are those to run. Finding no leak is evidence,
    not proof.
    """
    traces = (TRACES if core is None else CORE_TRACES) if traces is None else traces
    if not isinstance(traces, int) or traces < FEWEST_TRACES:
        raise AesgenError(f"--traces {traces!r} will not do; give a whole number, at least {FEWEST_TRACES}")
    if not isinstance(seed, int) or seed < 0:
        raise AesgenError(f"--seed {seed!r} will not do; give a whole number, 0 or more")
    if window and not 0 <= window[0] < window[1]:
        raise AesgenError(f"--window {window[0]}:{window[1]} holds no point; give START:END, as in 0:2000")
    of_the_model = {
        "--leakage": leakage,
        "--second-order": second_order,
        "--window": window,
        "--export": export,
    }
    if core is not None and (option := next(filter(of_the_model.get, of_the_model), None)):
        raise AesgenError(f"{option} is for aesgen's own model; leave it out, or leave out --core")
    if core is None and functions is not None:
        raise AesgenError("--functions needs --core; without one, choose points with --window")
    picture = _destination("--plot", plot, (".png", ".svg", ".pdf"))
    samples = _destination("--export", export, (".npy", ".npz"))
    require("numpy")
    if picture:
        require("matplotlib")
    from aesgen.verify.leak import on_core, on_model

    processor = None if core is None else on_core.available(core)
    progress("building", 0, 1)
    binary = Binary.build(folder_path(folder), cc, elf)
    model = model_of(binary.manifest, leakage=leakage)
    check_header(binary.manifest, binary.image.header)
    setup = LeakReport(model.leakage, model.resources, 2 if second_order else 1)
    names = claimed(binary.manifest, binary.image.header)
    absent = {name: why for name, why in binary.absent.items() if name in names}
    setup = replace(setup, command=binary.image.command, absent=absent, doubts=binary.doubts)
    setup = replace(setup, limits=tuple(limits_of(binary.manifest.target, model)))
    if processor:
        setup = replace(setup, leakage="rtl", resources=(), core=processor.description)
    run = replace(setup, traces=traces + traces % 2, seed=seed)
    progress("recording", 0, 1)
    try:
        if processor:
            report, timeline = on_core.assess(binary, processor, run, functions, large, progress)
        else:
            report, timeline = on_model.assess(binary, run, window, samples, large, progress)
    except SecretDependence as error:
        site = binary.site(error.instruction.address)
        return replace(setup, secret_dependence=f"the {error.use} of {site} depends on a secret or a mask")
    except TimingDependence as error:
        return replace(setup, secret_dependence=str(error))
    report = replace(report, t_trace=timeline.t)
    if not report.functions:
        report = replace(report, doubts=(*report.doubts, "the image has none of the functions that ran"))
    if picture:
        from aesgen.verify.leak.plot import draw

        draw(picture, binary, report, timeline)
    return report


def _destination(option: str, name: str | Path | None, suffixes: tuple[str, ...]) -> Path | None:
    """Refuses a bad name before the long work rather than after it."""
    if name is None:
        return None
    path = Path(name)
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise AesgenError(f"{option} {name}: name a file that ends in {' or '.join(suffixes)}")
    if not path.parent.is_dir():
        raise AesgenError(f"{option} {name}: there is no folder {path.parent}; create it first")
    return path
