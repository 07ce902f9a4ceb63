"""Measures a host target by the clock, against OpenSSL's SSSE3 AES-128-CTR in the same run."""

import struct
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from aesgen.errors import CannotRun
from aesgen.progress import Progress
from aesgen.verify.build.toolchain import C_FOLDER
from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.api import Rng, succeed
from aesgen.verify.emulate.native import host_features
from aesgen.verify.emulate.workload import BLOCK, Call, Figure, Workload

UNIT = "times OpenSSL"
LIBCRYPTO_NAMES = ("libcrypto.so.4", "libcrypto.so.3", "libcrypto.so.1.1", "libcrypto.so")
SECONDS = 2.0  # for all workloads together, unless the fewest rounds take longer

_LONG = 16 * 1024
_BURST_NANOSECONDS = 1_000_000  # within one time slice, so that some bursts escape other load
_FEWEST_ROUNDS = 3
_ARGUMENTS = 12
_STATE_BYTES = 8192  # enough for the pool, and for ChaCha


def harness() -> dict[str, str]:
    return {"timing": (C_FOLDER / "timing.c").read_text("utf-8")}


def load_baseline(machine: Machine) -> None:
    if "ssse3" not in host_features():
        raise CannotRun("the ratio to OpenSSL's SSSE3 code needs Linux on an x86 processor")
    if all(machine.call("harness_openssl_load", name.encode() + b"\0") for name in LIBCRYPTO_NAMES):
        raise CannotRun("the ratio to OpenSSL needs libcrypto; install OpenSSL 3")


def timed(
    machine: Machine,
    workloads: Sequence[Workload],
    figures: Mapping[str, Figure],
    generators: Mapping[str, Rng],
    has_baseline: bool,
    progress: Progress,
) -> dict[str, Figure]:
    """`figures` with times: over OpenSSL's time for a byte if they are per byte, and else for a block."""
    pool, chacha = (
        (machine.address(f"harness_{name}"), machine.buffer(bytes(_STATE_BYTES)))
        for name in ("pool", "chacha8")
    )
    generators = {"ChaCha8": chacha, **generators} if machine.constants["order"] else {}
    lengths = {workload.name: _LONG if workload.length is None else workload.length for workload in workloads}
    calls = {
        (workload.name, source): workload.prepare(machine, rng, lengths[workload.name])
        for workload in workloads
        for source, rng in {"pool": pool, **generators}.items()
    }
    baseline = ("harness_openssl_ctr", (machine.buffer(_LONG), bytes(_LONG), _LONG)) if has_baseline else None
    times, baseline_time = _best_times(machine, calls, baseline, progress)

    results = {}
    for workload in workloads:
        name, units = workload.name, workload.units(lengths[workload.name])
        results[name] = replace(figures[name], cost=None, nanoseconds=times[name, "pool"] / units)
        if baseline:
            scale = units * baseline_time / _LONG * (1 if workload.per == "byte" else BLOCK)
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
