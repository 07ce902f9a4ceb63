"""Measures a host target by the clock, against a baseline in the same run."""

import struct
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from aesgen.progress import Progress
from aesgen.verify.bench.true_cost import TrueCost, whole_call
from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.api import Rng, succeed
from aesgen.verify.emulate.workload import BLOCK, Baseline, Call, Figure, Generator, Task, Workload

SECONDS = 2.0  # for all workloads together, unless the fewest rounds take longer
LONG = 16 * 1024  # bytes, for the baseline and for a workload with no length of its own
NANOSECONDS = "nanoseconds"  # the unit where a ratio would mean nothing

_BURST_NANOSECONDS = 1_000_000  # within one time slice, so that some bursts escape other load
_FEWEST_ROUNDS = 3
_ARGUMENTS = 12
_CALL = struct.Struct(f"{1 + _ARGUMENTS}P")
_POOL, _TRUE = "pool", "true cost"  # beside the names of generators
_POOL_BYTES = 8192  # as in timing.c


def harness(baseline: Baseline, generators: Sequence[Generator]) -> dict[str, str]:
    paths = [Path(__file__).with_name("timing.c"), baseline.source]
    paths += [generator.host_source for generator in generators if generator.host_source]
    return {path.stem: path.read_text("utf-8") for path in paths}


class Timing:
    """Times workloads with each source of masks, and tasks with the real one, all in one run."""

    def __init__(
        self,
        machine: Machine,
        workloads: Sequence[Workload],
        generators: Mapping[str, Rng],
        tasks: Sequence[tuple[Task, Rng]],
        baseline: Call | None,
        unit: str,
        progress: Progress,
    ) -> None:
        pool = (machine.address("harness_pool"), machine.buffer(bytes(_POOL_BYTES)))
        timed = {
            (workload.name, source): (whole_call(workload, LONG), rng)
            for workload in workloads
            for source, rng in {_POOL: pool, **generators}.items()
        }
        timed |= {(task.name, _TRUE): (task, rng) for task, rng in tasks}
        calls = {key: task.prepare(machine, rng) for key, (task, rng) in timed.items()}
        times, baseline_time = _best_times(machine, calls, baseline, progress)
        self._generators, self._unit = tuple(generators), unit
        self._nanoseconds = {key: times[key] / task.units for key, (task, _) in timed.items()}
        self._byte_time = baseline_time / LONG if baseline else None

    def figure(self, name: str, counted: Figure) -> Figure:
        costs = {source: self._cost(name, source, counted.per) for source in self._generators}
        return replace(
            counted,
            cost=self._cost(name, _POOL, counted.per),
            with_generator={source: cost for source, cost in costs.items() if cost is not None},
            nanoseconds=self._nanoseconds[name, _POOL],
        )

    def true_cost(self, name: str, counted: TrueCost) -> TrueCost:
        cost = self._cost(name, _TRUE, counted.per)
        return replace(counted, cost=cost, nanoseconds=self._nanoseconds[name, _TRUE])

    def _cost(self, name: str, source: str, per: str) -> float | None:
        """A ratio is to the baseline's time for a byte if the figure is per byte, and else for a block."""
        if self._unit == NANOSECONDS:
            return self._nanoseconds[name, source]
        if self._byte_time is None:
            return None
        return self._nanoseconds[name, source] / (self._byte_time * (1 if per == "byte" else BLOCK))


def _best_times(
    machine: Machine, calls: Mapping[tuple[str, str], list[Call]], baseline: Call | None, progress: Progress
) -> tuple[dict[tuple[str, str], float], float]:
    """Bursts take turns, with the baseline between any two, so that all meet the same conditions."""
    times, baseline_time = dict.fromkeys(calls, float("inf")), float("inf")
    start, rounds = time.monotonic(), 0
    while rounds < _FEWEST_ROUNDS or time.monotonic() < start + SECONDS:
        for index, (key, call) in enumerate(calls.items()):
            if rounds < _FEWEST_ROUNDS:  # any more are quick
                progress("timing", rounds * len(calls) + index, _FEWEST_ROUNDS * len(calls))
            times[key] = min(times[key], _burst(machine, call))
            if baseline:
                baseline_time = min(baseline_time, _burst(machine, [baseline]))
        rounds += 1
    return times, baseline_time


def _burst(machine: Machine, calls: Sequence[Call]) -> float:
    placed = [(machine.address(function), machine.place(arguments)) for function, arguments in calls]
    packed = b"".join(
        _CALL.pack(address, *map(int, arguments), *[0] * (_ARGUMENTS - len(arguments)))
        for address, arguments in placed
    )
    best = machine.buffer(8)
    succeed(machine, "harness_time", best, _BURST_NANOSECONDS, packed, len(calls))
    return float(struct.unpack("d", best.read())[0])
