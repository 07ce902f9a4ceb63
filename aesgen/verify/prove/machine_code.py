"""Records a symbolic run of machine code."""

import gc
from collections.abc import Collection, Sequence
from functools import cache

from aesgen.progress import Progress
from aesgen.target import CONSTANT_TIME_MULTIPLY
from aesgen.verify.prove.atoms import Atoms
from aesgen.verify.prove.graph import Function, Graph, Value, Word, disjoint
from aesgen.verify.prove.lanes import LaneMap, affine_parts, bits_of
from aesgen.verify.prove.report import LEAKS, UNKNOWN, Finding
from aesgen.verify.prove.trace import Trace
from aesgen.verify.prove.verdict import misused_sum
from aesgen.verify.symbolic import (
    Binary,
    Caller,
    Held,
    Observer,
    Resource,
    Scenario,
    SecretDependence,
    exact_operations,
)
from aesgen.verify.symbolic.timing import Unit

_SHIFTS = ("shl", "shr", "sar", "ror")
_MOST_LEFT = 3  # shares left behind that are reported
_MOST_TIMED = 3  # and instructions whose time depends on one
_WHEN = {"return": "on return", "random": "at the random callback", "write": "after this write"}


def record(binary: Binary, scenario: Scenario, resources: Collection[str], progress: Progress) -> Trace:
    trace = Trace(binary.isa.bits, lambda address: str(binary.site(address)))
    trace.has_probes = scenario.has_probes
    watched = resources if scenario.has_probes else ()
    recorder = Recorder(trace, progress, binary.manifest.target.features)
    caller = Caller(binary, binary.executor(MachineSymbols(trace.graph), recorder, watched))
    if binary.defers_interrupts:  # without probes, C may handle the secrets themselves
        caller.executor.watch_interrupts(None if scenario.has_probes else caller.executor.kernels)
    gc.collect(0)  # what reading the line table left
    run_scenario(scenario, caller, trace)
    return trace


def run_scenario(scenario: Scenario, caller: Caller, trace: Trace) -> None:
    """To its end, or to the first branch or address that is not public."""
    try:
        scenario.run(caller)
    except SecretDependence as stop:
        trace.stop_at_dependence(stop.value, stop.use, stop.instruction.address)
    finally:
        trace.unmasks = caller.has_unmasked
    if word := next((word for word in caller.disclosed if word.origins), None):
        trace.stop_at_disclosure(word)
    elif misused_sum(trace.graph):
        reason = "a marked sum of some of a verdict's shares, or a random in it, also masks something else"
        trace.findings.append(Finding(UNKNOWN, reason))


class MachineSymbols(Atoms):
    """The machine's domain of values."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self._exact = exact_operations(graph.width)
        self._bitwise = {"xor": graph.xor, "and": graph.and_, "or": graph.or_}
        self._affine = cache(self._affine_parts)

    def apply(self, operation: str, a: Value, b: Value) -> Value:
        graph = self._graph
        if operation in self._bitwise:
            return self._bitwise[operation](a, b)
        # The top lane's carry is lost, so a compiler may flip that bit by adding.
        if operation == "add" and (disjoint(a, b) or 1 << graph.width - 1 in (a, b)):
            return graph.xor(a, b)
        if operation == "add" and a is b:
            operation, b = "shl", 1
        if isinstance(a, Word) and isinstance(b, Word):
            return graph.call(Function(operation, graph.width, self._exact[operation]), a, b)
        word = a if isinstance(a, Word) else b
        assert isinstance(word, Word)
        known = tuple(x if isinstance(x, int) else None for x in (a, b))
        if operation in _SHIFTS and word is a:
            return graph.affine(word, *self._affine(operation, known, graph.ones))
        if word.live.bit_count() == 1 or (
            operation == "mul" and _never_carries(word.live, b if word is a else a)
        ):
            return graph.affine(word, *self._affine(operation, known, word.live))
        function = Function(f"{operation}{known}", graph.width, lambda x: self._evaluate(operation, known, x))
        return graph.call(function, word)

    def _evaluate(self, operation: str, known: tuple[int | None, ...], x: int) -> int:
        return self._exact[operation](*(x if operand is None else operand for operand in known))

    def _affine_parts(self, operation: str, known: tuple[int | None, ...], live: int) -> tuple[LaneMap, int]:
        return affine_parts(lambda x: self._evaluate(operation, known, x & live), self._graph.width)


class Recorder(Observer):
    def __init__(self, trace: Trace, progress: Progress, features: Collection[str] = ()) -> None:
        """`features` are those of the target's file."""
        self._trace, self._progress, self._features = trace, progress, features
        self._timed: set[int] = set()
        self._left: set[tuple[int, object]] = set()

    def value(self, address: int, value: Value) -> None:
        self._trace.value(address, value)

    def transition(self, address: int, resource: Resource, old: Value, origin: int, new: Value) -> None:
        self._trace.transition(address, resource, old, origin, new)

    def together(
        self, address: int, resource: Resource, old: tuple[Value, ...], origin: int, new: tuple[Value, ...]
    ) -> None:
        self._trace.together(address, resource, origin, (*old, *new))

    def timed(self, address: int, unit: Unit, operand: Value) -> None:
        is_steady = unit is Unit.MULTIPLIER and CONSTANT_TIME_MULTIPLY in self._features
        if is_steady or not (isinstance(operand, Word) and operand.origins):
            return
        if address in self._timed or len(self._timed) == _MOST_TIMED:
            return
        self._timed.add(address)
        verdict, reason = LEAKS, f"not constant-time: the time of this {unit} depends on a share or a mask"
        if unit is Unit.MULTIPLIER:
            verdict = UNKNOWN
            reason = (
                f"the time of this {unit} may depend on a share or a mask. If the core's manual rules that "
                f"out, add the feature {CONSTANT_TIME_MULTIPLY} to a target file"
            )
        sighting = self._trace.sighting((operand,), ("operand", (address,)))
        self._trace.findings.append(Finding(verdict, reason, (sighting,)))

    def boundary(self, address: int, event: str, held: Sequence[Held]) -> None:
        """Code outside the library would overwrite what is left, in transitions that nobody checked."""
        self._progress(f"running {self._trace.functions[-1]}", 0, 1)
        self._left_behind(address, _WHEN[event], held)

    def interruptible(self, address: int, held: Sequence[Held]) -> None:
        self._left_behind(address, "where an interrupt may come", held)

    def wrong_mask(self, address: int, event: str) -> None:
        if (address, event) not in self._left and len(self._left) < _MOST_LEFT:
            self._left.add((address, event))
            reason = f"the mask of interrupts is not the caller's {_WHEN[event]}"
            sighting = self._trace.sighting((), ("interrupt mask", (address,)))
            self._trace.findings.append(Finding(LEAKS, reason, (sighting,)))

    def _left_behind(self, address: int, when: str, held: Sequence[Held]) -> None:
        trace = self._trace
        for resource, word, origin in held:
            if (address, resource) in self._left:
                continue
            if len(self._left) < _MOST_LEFT and word.origins:
                self._left.add((address, resource))
                sighting = trace.sighting((word,), (resource, (origin, address)))
                trace.findings.append(Finding(LEAKS, f"a share or a mask is left behind {when}", (sighting,)))

    def call(self, function: str) -> None:
        self._trace.functions.append(function)


def _never_carries(live: int, factor: Value) -> bool:
    """Whether the shifted copies that a multiplication adds are disjoint, as in a broadcast."""
    assert isinstance(factor, int)
    copies = [live << shift for shift in bits_of(factor)]
    return sum(copies).bit_count() == sum(map(int.bit_count, copies))
