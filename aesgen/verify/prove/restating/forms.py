"""Linear forms that can serve as names, and elimination on a few of them.

A `Sharing` spends a bit on every term of the run. Here each AND makes terms, so a form lists only its own.
"""

from collections.abc import Hashable, Iterable, Iterator
from itertools import count

from aesgen.verify.prove.graph import Word
from aesgen.verify.prove.lanes import Form, LaneMap, add_multiple, add_term, keep

Frozen = frozenset[tuple[Hashable, LaneMap]]
"""A form whose equals have the same hash."""

Row = Form[Hashable]
"""Here a term is a random, which is a `Word`, a `Tangle`, or a *blank*: the number of a hidden word."""

ZERO: Frozen = frozenset()

_MOST_OPENINGS = 400  # several S-boxes' worth; a real leak would open all the masks of a large circuit
_AGES = count()


def plus(x: Frozen, y: Frozen) -> Frozen:
    if not x or not y:
        return x or y
    total = x ^ y  # sets do it faster, and share their items
    if len(dict(total)) == len(total):
        return total
    form: Row = {}
    for term, lanes in total:
        add_term(form, term, lanes)
    return frozenset(form.items())


def times(lanes: LaneMap, x: Frozen) -> Frozen:
    return x if lanes.is_identity else frozenset(add_multiple({}, lanes, dict(x)).items())


class Tangle:
    """A nonlinear function of some forms. It is newer than any tangle in them."""

    def __init__(self, operands: Iterable[Frozen], is_lanewise: bool = True) -> None:
        self.operands, self.is_lanewise, self.age = tuple(operands), is_lanewise, next(_AGES)
        terms = {term for operand in self.operands for term, _ in operand}
        tangles = {term for term in terms if isinstance(term, Tangle)}
        self.randoms: set[Word] = {term for term in terms if isinstance(term, Word)}
        self.randoms.update(*(tangle.randoms for tangle in tangles))
        self.has_blank: bool = any(isinstance(term, int) for term in terms) or any(
            tangle.has_blank for tangle in tangles
        )
        self.depth: int = 1 + max((tangle.depth for tangle in tangles), default=0)


def residues(forms: Iterable[Frozen]) -> Iterator[list[Row]]:
    """Lists of rows in blanks alone. If all the rows of any one list are public, the forms tell no secret."""
    rows = [dict(form) for form in forms]
    for _ in range(_MOST_OPENINGS):
        tangled = set().union(*(tangle.randoms for tangle in _tangles(rows)))
        progress = False
        while _eliminate(rows, tangled):
            progress = True
        if not any(tangle.has_blank for tangle in _tangles(rows)):
            yield [part for row in rows if (part := _blanks(row))]
        if not progress and not _open(rows):
            break


def _blanks(row: Row) -> Row:
    return {term: lanes for term, lanes in row.items() if isinstance(term, int)}


def _tangles(rows: list[Row]) -> set[Tangle]:
    return {term for row in rows for term in row if isinstance(term, Tangle)}


def _eliminate(rows: list[Row], tangled: set[Word]) -> bool:
    """Leaves one random in one row, and drops the lanes that it masks. Says whether there was one."""
    usable = [
        (lanes.rank, term.number, position, term)
        for position, row in enumerate(rows)
        for term, lanes in row.items()
        if isinstance(term, Word) and term not in tangled
    ]
    if not usable:
        return False
    *_, position, random = max(usable)
    row = rows.pop(position)
    for other in rows:
        if random in other:
            add_multiple(other, other[random] @ row[random].inverse, row)
    rows.append(add_multiple({}, row[random].relations, row))
    return True


def _open(rows: list[Row]) -> bool:
    """Shows the operands of the deepest tangle in its place. Says whether there was one."""
    tangle = max(_tangles(rows), key=lambda each: (each.has_blank, each.depth, each.age), default=None)
    if tangle is None:
        return False
    seen = 0
    for row in rows:
        if tangle in row:
            lanes = row.pop(tangle)
            seen, width = seen | lanes.reads, len(lanes.sources)
    for operand in tangle.operands:
        rows.append(dict(times(keep(seen, width), operand) if tangle.is_lanewise else operand))
    return True
