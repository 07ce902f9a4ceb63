"""The optimiser: save products, walk, order the gates of the smallest circuit met, and prove it equal."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import cycle, islice
from random import Random
from typing import Generic

from aesgen.circuit.equivalence import EXHAUSTIVE_INPUTS, proof_of_equality
from aesgen.circuit.graph import GateGraph, Graph
from aesgen.circuit.netlist import Netlist
from aesgen.circuit.search.ordering import reordered
from aesgen.circuit.search.products import with_fewer_products
from aesgen.circuit.search.shallow import ShallowWalk
from aesgen.circuit.search.values import Values
from aesgen.circuit.search.walk import Walk
from aesgen.circuit.tidy import tidied, with_gates_of, with_named_outputs, with_port_names
from aesgen.errors import AesgenError
from aesgen.progress import Progress, silent

MAX_WALKED = 50_000  # gates; the walk's proof takes memory that grows with the square of this

_WINDOW = 300  # a step takes time in proportion to the gates it looks at
_STEPS_PER_VISIT = 2_000
_STEPS_PER_MOVE = 80  # by default, the work of ordering the gates follows that of the walk
_WALKING_TIME = 0.75  # the rest is for ordering and proof


@dataclass(frozen=True)
class Optimized(Generic[Graph]):
    circuit: Graph
    steps: int
    """The work done. The same seed and number of steps give the same circuit, on any machine."""
    proof: str


def optimize(
    circuit: Graph,
    seed: int = 0,
    steps: int | None = None,
    seconds: float = 50,
    moves: int | None = None,
    refreshes: Callable[[Graph], int] = lambda _: 0,
    progress: Progress = silent,
    keep_products: bool = False,
    depth: int | None = None,
    rewrite: bool = True,
) -> Optimized[Graph]:
    """Save products, walk for `steps` steps or else for `seconds`, and try `moves` orders of the gates.

    No product is ever added, and a gate only to save a product or to come nearer to `depth`. The walk adds
    no `refreshes`, and on a small circuit the rewriting adds no more of them than it saves products.
    """
    if not 0 <= seconds < float("inf"):
        raise AesgenError(f"--seconds must be a number from 0 up, not {seconds}")
    if depth and len(tidied(circuit).gates) > _WINDOW:
        raise AesgenError(f"--depth works on circuits of up to {_WINDOW} gates; leave it out")
    budget, rng = _Budget(steps, seconds * _WALKING_TIME, progress), Random(seed)
    original, outputs, rewriting = circuit, circuit.outputs, None
    if rewrite and not (keep_products or depth):
        circuit, rewriting = with_fewer_products(circuit, progress)
    if rewriting and len(circuit.gates) <= _WINDOW:
        # A refresh draws as much randomness as a product. Only a near thing needs the original's counted.
        excess = circuit.products + refreshes(circuit) - original.products
        if excess > 0 and excess > refreshes(original):
            circuit, rewriting = original, None
    if len(circuit.gates) > MAX_WALKED:
        return Optimized(circuit, 0, rewriting or "as no gate has changed")
    best = tidied(circuit)
    if len(best.gates) > _WINDOW:
        best = _improved_by_windows(best, budget, rng)
    else:
        found = _smallest_first(Values.of(circuit, keep_products), budget, rng, depth=depth)
        candidates = (with_gates_of(circuit, each) for each in found if depth or each.size <= best.size)
        most = refreshes(circuit)
        best = next((each for each in candidates if refreshes(each) <= most), best)
        moves = budget.spent // _STEPS_PER_MOVE if moves is None else moves
        best = reordered(best, moves, Random(seed), progress)
    # Without its rotations, a circuit on columns would be taken for one on single bits.
    best = tidied(best) if best.rows == circuit.rows else circuit
    if len(original.flattened.inputs) <= EXHAUSTIVE_INPUTS:
        circuit, rewriting = original, None
    if not (proof := proof_of_equality(circuit, best)):
        raise AssertionError(f"the optimiser changed the function of {circuit.name}")
    proof = f"{rewriting}, and then {proof}" if rewriting else proof
    return Optimized(with_gates_of(circuit, with_named_outputs(best, outputs)), budget.spent, proof)


class _Budget:
    """Iterating over it spends steps, until they or the time run out."""

    def __init__(self, steps: int | None, seconds: float, progress: Progress) -> None:
        self._steps, self._seconds, self._progress = steps, seconds, progress
        self._start = time.monotonic()
        self.spent = 0

    def __bool__(self) -> bool:
        if self._steps is None:
            return time.monotonic() - self._start < self._seconds
        return self.spent < self._steps

    def __iter__(self) -> Iterator[None]:
        while self:
            self.spent += 1
            yield

    def report(self, state: str) -> None:
        if self._steps is None:
            self._progress(f"{state}; seconds", int(time.monotonic() - self._start), round(self._seconds))
        else:
            self._progress(f"{state}; steps", self.spent, self._steps)


def _smallest_first(
    values: Values, budget: _Budget, rng: Random, most: int | None = None, depth: int | None = None
) -> Iterator[GateGraph]:
    """Walk, and then offer the last circuit met at each cost that was a record."""
    start = values.rules, [value for value, _ in values.outputs], rng, values.lanes
    walk = ShallowWalk(*start, depth) if depth else Walk(*start)
    records, least = {walk.cost: dict(walk.rules)}, walk.cost
    for _ in islice(budget, most):
        if not walk.size:
            break
        if walk.step() and walk.cost <= least:
            least = walk.cost
            records[least] = dict(walk.rules)
        budget.report("searching" if most else f"searching at {least} gates")
    return (values.circuit_from(records[cost]) for cost in sorted(records))


def _improved_by_windows(circuit: GateGraph, budget: _Budget, rng: Random) -> GateGraph:
    """Visit runs of consecutive gates in turn, each as a circuit of its own."""
    last_use = {wire: at for at, gate in enumerate(circuit.gates) for wire in gate.inputs}
    last_use |= dict.fromkeys(circuit.outputs, len(circuit.gates) + _WINDOW)
    windows = []
    for start in range(0, len(circuit.gates), _WINDOW):
        gates = circuit.gates[start : start + _WINDOW]
        made = dict.fromkeys(gate.output for gate in gates)
        inputs = dict.fromkeys(wire for gate in gates for wire in gate.inputs if wire not in made)
        outputs = tuple(wire for wire in made if last_use[wire] >= start + _WINDOW)
        windows.append(replace(circuit, inputs=tuple(inputs), outputs=outputs, gates=gates))
    improved = list(windows)
    for index in cycle(range(len(windows))):
        if not budget:
            break
        found = next(_smallest_first(Values.of(improved[index], True), budget, rng, _STEPS_PER_VISIT))
        improved[index] = min(found, improved[index], key=lambda each: each.size)
    netlist = Netlist(circuit.name, circuit.credit, circuit.bit_order)
    wires = {wire: netlist.add_input(wire) for wire in circuit.inputs}
    for window, better in zip(windows, improved, strict=True):
        results = netlist.add_circuit(better, [wires[wire] for wire in window.inputs])
        wires.update(zip(window.outputs, results, strict=True))
    for wire in circuit.outputs:
        netlist.add_output(wires[wire])
    return with_port_names(netlist.circuit(), circuit.inputs, circuit.outputs)
