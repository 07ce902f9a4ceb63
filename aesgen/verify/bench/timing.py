"""Measures a host target by the clock, against a baseline in the same run."""

import struct
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from aesgen.progress import Progress
from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.api import Rng, succeed
from aesgen.verify.emulate.workload import BLOCK, Baseline, Call, Figure, Generator, Workload

SECONDS = 2.0  # for all workloads together, unless the fewest rounds take longer
LONG = 16 * 1024  # bytes, for the baseline and for a workload with no length of its own

_BURST_NANOSECONDS = 1_000_000  # within one time slice, so that some bursts escape other load
_FEWEST_ROUNDS = 3
_ARGUMENTS = 12
_POOL_BYTES = 8192  # as in timing.c


def harness(baseline: Baseline, generators: Sequence[Generator]) -> dict[str, str]:
    paths = [Path(__file__).with_name("timing.c"), baseline.source]
    paths += [generator.host_source for generator in generators if generator.host_source]
    return {path.stem: path.read_text("utf-8") for path in paths}


def timed(
    machine: Machine,
    workloads: Sequence[Workload],
    figures: Mapping[str, Figure],
    generators: Mapping[str, Rng],
    baseline: Call | None,
    progress: Progress,
) -> dict[str, Figure]:
    """`figures` with times, over the baseline's for a byte if they are per byte, and else for a block."""
    pool = (machine.address("harness_pool"), machine.buffer(bytes(_POOL_BYTES)))
    lengths = {workload.name: LONG if workload.length is None else workload.length for workload in workloads}
    calls = {
        (workload.name, source): workload.prepare(machine, rng, lengths[workload.name])
        for workload in workloads
        for source, rng in {"pool": pool, **generators}.items()
    }
    times, baseline_time = _best_times(machine, calls, baseline, progress)

    results = {}
    for workload in workloads:
        name, units = workload.name, workload.units(lengths[workload.name])
        results[name] = replace(figures[name], cost=None, nanoseconds=times[name, "pool"] / units)
        if baseline:
            scale = units * baseline_time / LONG * (1 if workload.per == "byte" else BLOCK)
            ratios = {source: times[name, source] / scale for source in generators}
            results[name] = replace(results[name], cost=times[name, "pool"] / scale, with_generator=ratios)
    return results


def _best_times(
    machine: Machine, calls: Mapping[tuple[str, str], Call], baseline: Call | None, progress: Progress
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
                baseline_time = min(baseline_time, _burst(machine, baseline))
        rounds += 1
    return times, baseline_time


def _burst(machine: Machine, call: Call) -> float:
    function, arguments = call
    placed = machine.place(arguments)
    packed = struct.pack(f"{_ARGUMENTS}P", *map(int, placed), *[0] * (_ARGUMENTS - len(placed)))
    best = machine.buffer(8)
    succeed(machine, "harness_time", best, _BURST_NANOSECONDS, machine.address(function), packed)
    return float(struct.unpack("d", best.read())[0])
