"""Records each run and proves it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from aesgen.collector import collector_paused
from aesgen.progress import Progress
from aesgen.verify.claim import Model
from aesgen.verify.extra import require
from aesgen.verify.prove.report import Proof
from aesgen.verify.prove.trace import Trace


@dataclass(frozen=True)
class Run:
    """No run depends on another."""

    name: str
    record: Callable[[Progress], Trace]


@dataclass(frozen=True)
class Outcome:
    proof: Proof
    word_bits: int
    unmasks: bool  # whether results were declared public


def prove_runs(
    runs: Sequence[Run], model: Model, flat: bool, large: bool, progress: Progress
) -> list[Outcome]:
    """One for each run, in their order."""
    require("numpy")
    from aesgen.verify.prove.strategy import prove_trace

    outcomes = []
    with collector_paused():
        for run in runs:
            trace = run.record(progress)
            proof = prove_trace(trace, model.order, flat, model.probe_bits, progress)
            outcomes.append(Outcome(proof, trace.graph.width, trace.unmasks))
    return outcomes
