"""Composition at any order: the premises under which the whole run is PINI, checked in one pass.

A word *belongs to* share i if it is computed from input shares i, public words and cross terms
z = r ^ a & b whose `a` belongs to i. The random r of such a term is an *edge*: its `b` belongs to another
share j, and one more cross term, of share j, may use r. Other randoms, those of refreshes, count as public.

r and s = b ^ r are the edge's *views*. A probe may see words of one share. It may also see one view, if
that share is an end of the edge and its words depend on earlier edges only. Each edge is then a PINI gadget
of its own (docs/security.md), and all else is share-wise, so fewer probes than shares learn nothing.
"""

from collections import defaultdict
from functools import reduce
from itertools import product
from typing import NamedTuple

from aesgen.verify.prove.graph import Graph, Kind, Selection, Word
from aesgen.verify.prove.trace import Observation

_PUBLIC, _MIXED = -1, -2


class _Need(NamedTuple):
    """Enough to compute a word: those of one share up to some edge, and perhaps a view."""

    share: int
    last_edge: int  # edges are ordered by the number of their random, which is its place in the stream
    view: Word | None = None
    edge: Word | None = None


class Premises:
    def __init__(self, graph: Graph) -> None:
        self._edges: dict[Word, set[Selection]] = defaultdict(set)
        for side in graph.selections:
            if side.r not in graph.shares:
                self._edges[side.r].add(side)
        # p = a & z and q = ~a & z, so all three belong where `a` does.
        terms = {word: side for sides in self._edges.values() for side in sides for word in side[-3:]}
        self._needs: list[_Need] = []
        for word in graph.words:
            if word in graph.shares:
                need = _Need(graph.shares[word].position, -1)
            elif word in terms:
                need = _Need(self._of(terms[word].a).share, terms[word].r.number)
            elif word.kind is Kind.SECRET or word in self._edges:
                need = _Need(_MIXED, -1)
            else:
                need = _Need(_PUBLIC, -1)
                for operand in word.operands:
                    need = _joined(need, self._of(operand))
            self._needs.append(need)
        self._ends = {r: ends for r, sides in self._edges.items() if (ends := self._sound_ends(r, sides))}
        self._by_view: dict[Word, list[_Need]] = defaultdict(list)
        for r in self._ends:
            self._by_view[r].append(_Need(_PUBLIC, -1, r, r))
            for a, b, _, s, p, q, _ in self._edges[r]:
                self._by_view[s].append(_Need(_PUBLIC, -1, s, r))
                for word, operand, view in ((s, b, r), (p, a, s), (q, a, r)):
                    self._by_view[word].append(self._of(operand)._replace(view=view, edge=r))
        self._unsound = {word for word, side in terms.items() if side.r not in self._ends}
        self.are_edges_sound = not self._unsound

    def broken_by(self, observations: list[Observation]) -> list[Observation] | None:
        """None if every premise holds, or else the observations to blame, of which there may be none."""
        broken = [seen for seen in observations if not self.allows(seen)]
        return broken if broken or self._unsound else None

    def allows(self, seen: Observation) -> bool:
        if reduce(_joined, map(self._of, seen)).share != _MIXED:
            return self._unsound.isdisjoint(seen)
        ways = ([self._of(word), *self._by_view.get(word, ())] for word in seen)
        return any(map(self._one_probe, product(*ways)))

    def _one_probe(self, needs: tuple[_Need, ...]) -> bool:
        views = {(need.view, need.edge) for need in needs if need.edge}
        if len(views) != 1:
            return False
        ((_, edge),), rest = views, reduce(_joined, needs)
        return rest.share in (_PUBLIC, *self._ends[edge]) and rest.last_edge < edge.number

    def _sound_ends(self, r: Word, sides: set[Selection]) -> tuple[int, ...]:
        operands = [(self._of(side.a), self._of(side.b)) for side in sides]
        ends = {need.share for pair in operands for need in pair}
        sound = (
            len(ends) == 2
            and min(ends) >= 0
            and len({a.share for a, _ in operands}) == len({side.z for side in sides}) == len(sides)
            and all(a.share != b.share and _joined(a, b).last_edge < r.number for a, b in operands)
        )
        return tuple(ends) if sound else ()

    def _of(self, word: Word) -> _Need:
        return self._needs[word.number]


def _joined(x: _Need, y: _Need) -> _Need:
    if x.share == _PUBLIC:
        return y
    if y.share == _PUBLIC:
        return x
    if x.share != y.share:
        return _Need(_MIXED, max(x.last_edge, y.last_edge))
    return x if x.last_edge >= y.last_edge else y
