"""Puts a straight stretch of statements in an order that leaves a compiler little to spill.

Operations keep the order of their circuit. No value changes, so neither does what a probe can see.
"""

from collections import defaultdict
from collections.abc import Sequence

from aesgen.backends.ordering import on_demand
from aesgen.ir.program import Load, Statement, Store


def in_order(statements: Sequence[Statement]) -> list[Statement]:
    """Each load and constant as late as can be, and each store as early."""
    stores = (each for each in statements if isinstance(each, Store))
    return on_demand(sorted(statements, key=_can_wait), _predecessors(statements), stores, _can_wait)


def _can_wait(statement: Statement) -> bool:
    return isinstance(statement, Load) or not statement.args


def _predecessors(statements: Sequence[Statement]) -> dict[Statement, list[Statement]]:
    """Any two accesses may overlap, except those through a pointer that has no alias."""
    makers = {value: each for each in statements for value in each.results}
    before = {each: [makers[arg] for arg in each.args if arg in makers] for each in statements}
    last_store: dict[object, list[Statement]] = defaultdict(list)
    loads_since: dict[object, list[Statement]] = defaultdict(list)
    for each in statements:
        if isinstance(each, Load | Store):
            pointer = each.args[0]
            place = (pointer, each.access.offset) if pointer.unaliased else None
            before[each] += last_store[place]
            if isinstance(each, Store):
                before[each] += loads_since.pop(place, [])
                last_store[place] = [each]
            else:
                loads_since[place].append(each)
    return before
