"""Puts a straight stretch of code in order: by a stored search result if there is one, or else greedily."""

from collections.abc import Sequence

from aesgen.backends.assembly.machine import Instruction, Variable
from aesgen.backends.assembly.spill import plan_spills
from aesgen.backends.assembly.stored import stored_orders
from aesgen.backends.assembly.stretch import Safe, Stretch
from aesgen.backends.ordering import on_demand

_LONGEST_RETRY = 1500  # instructions, up to which a second order is tried
_LOOKAHEAD = 16  # how many instructions are tried in search of one that needs no clearing


def schedule(stretch: Stretch) -> list[Instruction]:
    stored = stored_orders().get(stretch.fingerprint)
    if stored and sorted(stored) == list(range(len(stretch.code))):
        code = [stretch.code[k] for k in stored]
        if _is_valid(code, stretch):
            return code
    code = _tighten(stretch, stretch.code)
    if len(code) <= _LONGEST_RETRY and (traffic := _traffic(code, stretch)):
        computed_on = {variable for each in code if each.result for variable in each.sources}
        ends = [each for each in stretch.code if each.result and each.result not in computed_on]
        if _traffic(depth_first := _tighten(stretch, ends), stretch) < traffic:
            code = depth_first
    return _avoid_conflicts(code, stretch, stretch.safe) if stretch.safe else code


def _is_valid(code: Sequence[Instruction], stretch: Stretch) -> bool:
    position = {each: k for k, each in enumerate(code)}
    return all(
        position[p] < position[each] for each, earlier in stretch.predecessors().items() for p in earlier
    )


def _traffic(code: list[Instruction], stretch: Stretch) -> int:
    """How often a value has to come back from memory."""
    fetched = [
        live.variable
        for ranges in plan_spills(code, stretch).fetches.values()
        for live in ranges
        if not live.load
    ]
    made = {each.result for each in code}
    return len(fetched) - len({*fetched} - made)


def _tighten(stretch: Stretch, goals: list[Instruction]) -> list[Instruction]:
    """Each goal in turn, after what it needs. Loads go late and stores early, to spare registers."""
    eager = (each for each in goals if not each.is_load and each.op != "const")
    stores = (each for each in stretch.code if each.op == "store")
    return on_demand((*eager, *stretch.code), stretch.predecessors(), stores)


def _avoid_conflicts(code: list[Instruction], stretch: Stretch, safe: Safe) -> list[Instruction]:
    """Prefer an instruction that can follow the last one through the ALU. This interleaves gadgets."""
    is_joint = "joint-operands" in stretch.resources or "read-ports" in stretch.resources
    before, waiting = stretch.predecessors(), code[::-1]
    done: dict[Instruction, None] = {}
    latches: tuple[Variable, ...] = ()

    def passages(each: Instruction) -> Sequence[tuple[Variable, ...]]:
        if each.is_load or not each.result or not each.sources:
            return []
        a, b = each.sources[0], each.sources[-1]
        return [(a, b, each.result), (b, a, each.result)] if each.commutes else [(a, b, each.result)]

    def clashes(passage: tuple[Variable, ...]) -> bool:
        return not all(map(safe, latches, passage)) or (is_joint and not safe(*latches[:2], *passage[:2]))

    while waiting:
        chosen = waiting[-1]
        if passages(chosen):
            ready = (each for each in waiting[: -_LOOKAHEAD - 1 : -1] if all(p in done for p in before[each]))
            chosen = next((each for each in ready if not all(map(clashes, passages(each)))), chosen)
            latches = min(passages(chosen), key=clashes)
        del waiting[waiting.index(chosen, max(0, len(waiting) - _LOOKAHEAD))]
        done[chosen] = None
    return list(done)
