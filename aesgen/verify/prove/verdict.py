"""The marks that give out a tag's verdict, which is one bit.

C branches on that bit, so the prover puts a number in its place. That is sound only if the word is 0 or 1.
A sum of some of the shares may be anything, so a public word takes its place. That word and the randoms in
the sum then look independent, which they are not, so none of them may meet another secret.
"""

from typing import NamedTuple

from aesgen.verify.prove.graph import Graph, Kind, Value, Word
from aesgen.verify.prove.lanes import LaneMap

_MOST_ADDENDS = 16  # for each share, that a marked word is taken apart into


class _Sum(NamedTuple):
    terms: dict[Word, LaneMap]  # what is added of each word
    constant: int
    randoms: tuple[Word, ...] = ()  # all that went into it, unless it is down to one bit


class Verdict:
    """Of one call."""

    def __init__(self, graph: Graph, shares: int, genuine: bool) -> None:
        self._graph, self._shares, self._genuine = graph, shares, genuine
        self._bits: set[Word] = set()
        self._partial: dict[Word, _Sum] = {}  # by the public word in its place

    def __call__(self, marked: Word) -> Value | None:
        """What takes its place. None unless it adds a share's bit, beside masks, to the sum so far."""
        graph = self._graph
        total = self._taken_apart(marked) if self._shares > 1 else _Sum({marked: graph.identity}, 0)
        if total is None:
            return None
        wide = _wide(total.terms)
        if not all(word.is_drawn for word in wide):  # a result, of which no new word may be made
            return None
        narrow = (graph.affine(word, lanes) for word, lanes in total.terms.items() if word not in wide)
        bits = {bit for bit in narrow if isinstance(bit, Word) and bit.origins}
        if bits <= self._bits or len(bits | self._bits) > self._shares:
            return None
        self._bits |= bits
        graph.counted_bits |= bits
        if len(bits) == self._shares:
            return None if wide or total.constant > 1 else int(self._genuine)
        self._partial[public := graph.atom(Kind.PUBLIC)] = total
        graph.given_away |= {public, *total.randoms}
        return public

    def _taken_apart(self, marked: Word) -> _Sum | None:
        """A mask on all lanes may be in the sum twice, so the terms of one word are gathered."""
        graph, terms, constant = self._graph, dict[Word, LaneMap](), 0
        pending = [(marked, graph.identity)]
        for _ in range(_MOST_ADDENDS * self._shares):
            word, lanes = pending.pop()
            base = word.operands[0] if word.kind is Kind.AFFINE else word
            if base is not word:
                constant, lanes = constant ^ lanes(word.constant), lanes @ word.lanes
            is_moved = base is not word and not word.lanes.is_identity
            if base.kind is Kind.XOR and not (is_moved and lanes.reach(base.live) == 1):
                pending += ((operand, lanes) for operand in base.operands)
            else:
                part = self._partial.get(base, _Sum({base: graph.identity}, 0))
                constant ^= lanes(part.constant)
                for key, term in part.terms.items():
                    terms[key] = terms[key] ^ (lanes @ term) if key in terms else lanes @ term
            if not pending:
                left = {key: term for key, term in terms.items() if term.reach(key.live)}
                return _Sum(
                    left, constant, tuple(key for key in terms if key.is_drawn) if _wide(left) else ()
                )
        return None


def _wide(terms: dict[Word, LaneMap]) -> list[Word]:
    return [word for word, lanes in terms.items() if lanes.reach(word.live) != 1]


def misused_sum(graph: Graph) -> Word | None:
    """The first word in which a partial sum, or a random in it, meets a secret that no mark has paid for."""
    tainted = set(graph.given_away)
    told = tainted | graph.counted_bits  # and all that follows from those
    for word in graph.words if tainted else ():
        is_told = word.operands and all(each in told or not each.origins for each in word.operands)
        if not tainted.isdisjoint(word.operands):
            if not is_told:
                return word
            tainted.add(word)
        if is_told:
            told.add(word)
    return None
