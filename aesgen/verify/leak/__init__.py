"""A fixed-against-random t-test on simulated traces of a folder's machine code."""

from dataclasses import replace
from pathlib import Path

from aesgen.errors import AesgenError, CannotRun
from aesgen.progress import Progress, silent
from aesgen.verify.claim import check_header, claimed, left_out, model_of
from aesgen.verify.extra import require
from aesgen.verify.leak.report import LeakReport
from aesgen.verify.leak.tape import Tape
from aesgen.verify.symbolic import Binary, SecretDependence

FEWEST_TRACES = 100  # below this, t is too far from normal for the threshold to mean anything

__all__ = ["LeakReport", "leak"]


def leak(
    folder: str | Path,
    traces: int = 10_000,
    *,
    leakage: str | None = None,
    second_order: bool = False,
    window: tuple[int, int] | None = None,
    plot: str | Path | None = None,
    export: str | Path | None = None,
    seed: int = 0,
    cc: str | None = None,
    progress: Progress = silent,
) -> LeakReport:
    """Test `folder` in the model `leakage`, by default that of its claim.

    Key and data are zero in half of the traces and random in the rest. `window` is the first point to
    test and one past the last. Finding no leak is evidence, not proof.
    """
    if not isinstance(traces, int) or traces < FEWEST_TRACES:
        raise AesgenError(f"--traces {traces!r} will not do; give a whole number, at least {FEWEST_TRACES}")
    if not isinstance(seed, int) or seed < 0:
        raise AesgenError(f"--seed {seed!r} will not do; give a whole number, 0 or more")
    if window and not 0 <= window[0] < window[1]:
        raise AesgenError(f"--window {window[0]}:{window[1]} holds no point; give START:END, as in 0:2000")
    picture = _destination("--plot", plot, (".png", ".svg", ".pdf"))
    samples = _destination("--export", export, (".npy",))
    require("numpy")
    if picture:
        require("matplotlib")
    from aesgen.verify.leak.assessment import Assessment

    progress("building", 0, 1)
    binary = Binary.build(folder, cc)
    manifest, header = binary.manifest, binary.image.header
    model = model_of(manifest, leakage=leakage)
    check_header(manifest, header)
    setup = LeakReport(model.leakage, model.resources, 2 if second_order else 1)
    progress("recording", 0, 1)
    try:
        tape = Tape.record(binary, setup.resources, window[1] if window else None)
    except SecretDependence as error:
        site = binary.site(error.instruction.address)
        return replace(setup, secret_dependence=f"the {error.use} of {site} depends on a secret or a mask")
    if not tape.calls:
        raise CannotRun(f"no scenario calls a function that the header in {folder} declares")
    start = window[0] if window else 0
    if start >= len(tape):
        raise AesgenError(
            f"there is no point {start} to test: a trace has {len(tape)}; choose a --window within them"
        )
    called = [function for _, function in tape.calls]
    setup = replace(
        setup,
        traces=traces + traces % 2,
        seed=seed,
        window=(start, len(tape)),
        left_out={} if window else left_out(manifest, header, called),
        functions=tuple(dict.fromkeys(called[called.index(tape.function(start)) :])),
        untested=() if window else tuple(name for name in claimed(manifest, header) if name not in called),
    )
    report, t = Assessment(binary, tape, setup, progress).run(samples)
    if picture:
        from aesgen.verify.leak.plot import draw

        draw(picture, binary, tape, report, t)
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
