"""Restates each word as a hidden word, a mask, cross terms and a constant. Every step is an identity."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cache, reduce
from typing import NamedTuple

from aesgen.verify.prove.graph import AND, Graph, Kind, Word
from aesgen.verify.prove.lanes import LaneMap, keep
from aesgen.verify.prove.restating.forms import ZERO, Frozen, Tangle, plus, times

_MOST_HIDDEN = 32  # terms of a hidden word, which would grow with every round where a state feeds back


class Statement(NamedTuple):
    """The word is the XOR of these."""

    hidden: Frozen = ZERO  # in secrets, public words and names for functions of those
    mask: Frozen = ZERO  # in randoms and products of masks
    cross: Frozen = ZERO  # in products of a hidden word and a mask
    constant: int = 0

    def __xor__(self, other: "Statement") -> "Statement":
        hidden, mask, cross = map(plus, self[:3], other[:3])
        return Statement(hidden, mask, cross, self.constant ^ other.constant)

    def mapped(self, lanes: LaneMap, constant: int = 0) -> "Statement":
        hidden, mask, cross = (times(lanes, form) for form in self[:3])
        return Statement(hidden, mask, cross, lanes(self.constant) ^ constant)


class Statements:
    """Words are restated on demand."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._known: dict[Word, Statement | None] = {}
        self._products: dict[frozenset[Frozen], Tangle] = {}
        self._one_of = cache(lambda name: name)  # equal names as one object, which compares at once
        self._public_product = cache(lambda factors: Word(-1, Kind.PUBLIC, (), graph.ones))
        self._zeros: set[Frozen] = set()  # a name plus what it names, as in a word plus its own refresh
        self._addends = _gadget_addends(graph)
        self.shifts: dict[Word, Word] = {}  # such a random is restated as a new one, plus this older word

    def of(self, word: Word) -> Statement | None:
        """None if it has no restatement."""
        pending, known = [word], self._known
        started: dict[Word, list[Word]] = {}
        while word not in known:
            top = pending[-1]
            if top in known:
                pending.pop()
            elif top in self._addends:
                started[top] = self._addends.pop(top)
                pending += started[top]
            elif missing := [operand for operand in top.operands if top.origins and operand not in known]:
                pending += missing
            else:
                if top in started and self._can_shift(started[top]):
                    self.shifts[top] = started[top][0]
                found = self._restated(top)
                known[top] = found and found._replace(mask=self._one_of(found.mask))
        return known[word]

    def _can_shift(self, addends: list[Word]) -> bool:
        """An addend that depends on its own random is still unknown here. A refresh's two have one mask."""
        first, last = self._known.get(addends[0]), self._known.get(addends[-1])
        return first is not None and last is not None and first.mask == last.mask

    def _restated(self, word: Word) -> Statement | None:
        if word.kind is Kind.SECRET or not word.origins:
            return Statement(hidden=self.alone(word))
        if word.kind is Kind.RANDOM:
            shift = self._known[self.shifts[word]] if word in self.shifts else None
            return Statement(mask=self.alone(word)) ^ (shift or Statement())
        x, y = self._known[word.operands[0]], self._known[word.operands[-1]]
        if x is None or y is None:
            return None
        if word.kind is Kind.XOR:
            total = x ^ y
            if total.hidden in self._zeros:
                return total._replace(hidden=ZERO)
            ends_gadget = x.cross or not self.shifts.keys().isdisjoint(word.operands)
            changes_mask = len(total.mask) == 1 < len(x.mask) and len(total.hidden) > _MOST_HIDDEN
            if (ends_gadget or changes_mask) and not total.cross and len(total.hidden) > 1:
                # Its mask is new, so one name for all of its hidden word loses little, and keeps forms short.
                name = self.alone(self._one_of(total.hidden))
                if not x.cross:
                    self._zeros.add(plus(name, total.hidden))
                return total._replace(hidden=name)
            return total
        if word.kind is Kind.AFFINE:
            return x.mapped(word.lanes, word.constant)
        return self._product(x, y) if word.function is AND and not x.cross and not y.cross else None

    def _product(self, x: Statement, y: Statement) -> Statement:
        """A constant counts as part of a hidden word. Where there is none, it selects lanes."""
        total = Statement()
        if x.hidden and y.hidden:
            factors = frozenset({(x.hidden, x.constant), (y.hidden, y.constant)})
            is_secret = has_secret(x.hidden) or has_secret(y.hidden)
            name = self._one_of(("product", factors)) if is_secret else self._public_product(factors)
            total = Statement(hidden=self.alone(name))
        elif not x.hidden and not y.hidden:
            total = Statement(constant=x.constant & y.constant)
        if x.mask and y.mask:
            masks = frozenset((x.mask, y.mask))
            if masks not in self._products:
                self._products[masks] = Tangle((x.mask, y.mask))
            total ^= Statement(mask=self.alone(self._products[masks]))
        for one, other in ((x, y), (y, x)):
            if one.hidden and other.mask:
                total ^= Statement(cross=self.alone((one.hidden, one.constant, other.mask)))
            if not one.hidden and one.constant:
                rest = other if other.hidden else Statement(mask=other.mask)
                total ^= rest.mapped(keep(one.constant, self._graph.width))
        return total

    def alone(self, term: Hashable) -> Frozen:
        return frozenset({(term, self._graph.identity)})


def has_secret(hidden: Frozen) -> bool:
    """Each name for a function of hidden words counts as a new one."""
    return any(not isinstance(term, Word) or term.origins for term, _ in hidden)


def spelled_out(hidden: Frozen) -> Frozen:
    """With each name of a sum replaced by that sum."""
    parts = (
        times(lanes, term) if isinstance(term, frozenset) else frozenset({(term, lanes)})
        for term, lanes in hidden
    )
    return reduce(plus, parts, ZERO)


def _gadget_addends(graph: Graph) -> dict[Word, list[Word]]:
    """What makes a gadget's random r into an output: a_i & b_i in an ISW product, and a share in a refresh.

    With that output as the random in place of r, both outputs have a mask of one term and no cross terms.
    This is only a guess at what helps: any choice is sound.
    """
    users: dict[Word, list[Word]] = defaultdict(list)
    unfinished: set[Word] = set()  # a product is added to these
    for word in graph.words:
        for operand in word.operands:
            if operand.is_drawn:
                users[operand].append(word)
            elif word.kind is Kind.XOR and operand.is_product:
                unfinished.update(word.operands)
    found = {}
    for random, sums in users.items():
        outputs = [word for word in sums if word not in unfinished]
        if outputs and [word.kind for word in sums] == [Kind.XOR, Kind.XOR]:
            found[random] = [word.operands[word.operands[0] is random] for word in outputs]
    return found
