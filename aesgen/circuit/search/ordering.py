"""Puts gates in an order that needs few registers. The back ends' scheduler starts from that order."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from aesgen.circuit.gates import Gate
from aesgen.circuit.graph import GateGraph, Graph
from aesgen.progress import Progress, silent

REGISTERS = 13  # what a Cortex-M has to spare

_SPILL = 100  # against 1 for each gate that a value outlives, which gives the plateaus a slope
_START_THRESHOLD = 120
_REACH = 30  # how far one step moves a gate


def reordered(circuit: Graph, steps: int, rng: Random, progress: Progress = silent) -> Graph:
    """Threshold accepting: take any move that is not much worse, and grow stricter."""
    best = order = list(circuit.gates)
    least = cost = _cost(circuit, order)
    for step in range(steps if len(order) > 1 else 0):
        progress("ordering gates", step, steps)
        direction = 1 if rng.random() < 0.5 else -1
        start, distance = int(rng.random() * len(order)), 1 + int(rng.random() * _REACH)
        trial = _delayed(order[::direction], start, distance)[::direction]
        trial_cost = _cost(circuit, trial)
        if trial_cost <= cost + rng.random() * _START_THRESHOLD * (steps - step) / steps:
            order, cost = trial, trial_cost
            if cost < least:
                best, least = order, cost
    return replace(circuit, gates=tuple(best))


def spills(circuit: GateGraph) -> int:
    """The loads and stores that the circuit needs in its present order."""
    return _simulate_allocation(circuit, circuit.gates)[0]


def _delayed(order: list[Gate], start: int, distance: int) -> list[Gate]:
    """Move one gate on, dragging along those that must stay behind it. Works on a reversed order too."""
    moved, stayed = [order[start]], []
    made, read = {order[start].output}, set(order[start].inputs)
    end = start + 1 + distance
    for gate in order[start + 1 : end]:
        if gate.output in read or not made.isdisjoint(gate.inputs):
            moved.append(gate)
            made.add(gate.output)
            read.update(gate.inputs)
        else:
            stayed.append(gate)
    return order[:start] + stayed + moved + order[end:]


def _cost(circuit: GateGraph, order: Sequence[Gate]) -> int:
    transfers, lifetimes = _simulate_allocation(circuit, order)
    return _SPILL * transfers + lifetimes


def _simulate_allocation(circuit: GateGraph, order: Sequence[Gate]) -> tuple[int, int]:
    """Loads and stores if the value needed latest is evicted, and the time spent in registers."""
    next_use = dict.fromkeys(circuit.outputs, len(order))
    plan = []
    for time in range(len(order) - 1, -1, -1):
        gate = order[time]
        plan.append((gate, [next_use.get(wire) for wire in gate.inputs], next_use.pop(gate.output, time)))
        for wire in gate.inputs:
            next_use[wire] = time
    in_registers = dict(next_use) if len(next_use) <= REGISTERS else {}
    stored = set(next_use) - set(in_registers)
    transfers = lifetimes = 0

    def make_room() -> int:
        """Free a register if none is free, and count the stores that this takes."""
        if len(in_registers) != REGISTERS:
            return 0
        evicted = max(in_registers, key=in_registers.__getitem__)
        del in_registers[evicted]
        if evicted in stored:
            return 0
        stored.add(evicted)
        return 1

    for gate, later_uses, first_use in reversed(plan):
        for wire in gate.inputs:
            if wire not in in_registers:
                transfers += 1 + make_room()
                in_registers[wire] = -1
        for wire, use in zip(gate.inputs, later_uses, strict=True):
            if use is None:
                in_registers.pop(wire, None)
            else:
                in_registers[wire] = use
        transfers += make_room()
        in_registers[gate.output] = first_use
        lifetimes += len(in_registers)
    return transfers + sum(wire not in in_registers for wire in circuit.outputs), lifetimes
