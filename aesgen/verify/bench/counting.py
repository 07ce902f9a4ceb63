"""Measures by counting what a call executes, so that figures repeat exactly."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from aesgen.verify.bench.cost import CostModel
from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.api import Rng, succeed
from aesgen.verify.emulate.workload import Workload, signed_calls


@dataclass(frozen=True)
class Count:
    """For one unit of a workload."""

    by_address: dict[int, float]  # empty on a host
    random_bytes: float
    stack_bytes: int | None

    @property
    def cost(self) -> float:
        return round(sum(self.by_address.values()), 6)


class Counting:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine

    def measure(self, workload: Workload, rng: Rng) -> Count:
        machine = self._machine
        calls, units = signed_calls(machine, workload)
        costs: dict[int, float] = defaultdict(float)
        random_bytes = 0
        for length, sign in calls:
            function, arguments = workload.prepare(machine, rng, length)
            drawn = machine.random.bytes_drawn
            with machine.tracing() as trace:
                succeed(machine, function, *arguments)
            random_bytes += sign * (machine.random.bytes_drawn - drawn)
            for address, cost in self._costs(trace).items():
                costs[address] += sign * cost / units
        return Count(dict(costs), random_bytes / units, machine.stack_used)

    def _costs(self, trace: list[tuple[int, int]]) -> Mapping[int, int]:
        if (fuel := self._machine.fuel_used) is not None:
            return {0: fuel}
        return self._model.by_address(trace) if trace else {}

    @cached_property
    def _model(self) -> CostModel:
        """Only for a machine that gives a trace."""
        return CostModel(self._machine.manifest.target, self._machine.image)
