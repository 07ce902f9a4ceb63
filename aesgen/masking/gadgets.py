"""The gadgets. The order of every sum in them is part of their security, and no later pass changes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from aesgen.ir.program import Op, Part, Role, Share, Statement, Value, ValueType

Sharing = Sequence[Value]


class Wiring:
    """Writes the statements of the gadget that stands for `source`."""

    def __init__(self, source: Op, number: int, statements: list[Statement]) -> None:
        self._source, self._number, self.statements = source, number, statements
        self._complements: dict[Value, Value] = {}

    def _emit(self, op: Op, share: Share, role: Role | None = None, pair: tuple[int, int] = (0, 0)) -> Value:
        part = Part(self._number, role, pair) if role else None
        result = Value(ValueType.WORD, share, self._source.results[0].label, part)
        self.statements.append(replace(op, results=(result,)))
        return result

    def _op(self, kind: str, *args: Value) -> Op:
        return Op(args, (), self._source.stage, kind)

    def random(self, role: Role, i: int, j: int) -> Value:
        return self._emit(self._op("random"), i, role, (i, j))

    def add(self, x: Value, y: Value, share: int, role: Role | None = None, other: int = 0) -> Value:
        return self._emit(self._op("xor", x, y), share, role, (share, other))

    def multiply(self, x: Value, y: Value, share: int, role: Role | None = None, other: int = 0) -> Value:
        """In the ring of the product that is being masked."""
        return self._emit(replace(self._source, args=(x, y)), share, role, (share, other))

    def complement(self, x: Value) -> Value:
        if x not in self._complements:
            self._complements[x] = self._emit(self._op("not", x), x.share)
        return self._complements[x]


Term = Callable[[Wiring, dict[int, Value], dict[int, Value], Value, int, int, bool], Value]
"""(wiring, a, b, r_ij, i, j, whether i comes before j) -> what the pair adds to c_i."""


@dataclass(frozen=True)
class Gadget:
    """A product c = a b, in which c_i is a_i b_i plus one term for each other share j."""

    term: Term
    by_pairs: bool  # both terms of a pair are best computed together, or else all terms of a share


def _isw(w: Wiring, a: dict[int, Value], b: dict[int, Value], r: Value, i: int, j: int, first: bool) -> Value:
    """Ishai, Sahai and Wagner, CRYPTO 2003."""
    if first:
        return r
    blinded = w.add(r, w.multiply(a[j], b[i], i, Role.CROSS, j), i, Role.BLINDED, j)
    return w.add(blinded, w.multiply(a[i], b[j], i, Role.CROSS, j), i, Role.TERM, j)


def _pini(
    w: Wiring, a: dict[int, Value], b: dict[int, Value], r: Value, i: int, j: int, first: bool
) -> Value:
    """PINI1, by Cassiers and Standaert (IEEE TIFS, 2020). No value depends on both a_i and a bare b_j."""
    where_set = w.multiply(w.add(b[j], r, i, Role.BLINDED, j), a[i], i, Role.HALF, j)
    return w.add(where_set, w.multiply(r, w.complement(a[i]), i, Role.HALF, j), i, Role.TERM, j)


ISW = Gadget(_isw, by_pairs=True)
PINI = Gadget(_pini, by_pairs=False)


def product(w: Wiring, gadget: Gadget, a: Sharing, b: Sharing) -> Sharing:
    shares = range(len(a))
    randoms = {(i, j): w.random(Role.RANDOM, i, j) for i, j in combinations(shares, 2)}
    if gadget.by_pairs:
        terms = [term for i, j in randoms for term in ((i, j), (j, i))]
    else:
        terms = [(i, j) for i in shares for j in shares if i != j]
    left, right, c = dict(enumerate(a)), dict(enumerate(b)), dict[int, Value]()
    last = dict(terms)
    for i, j in terms:
        term = gadget.term(w, left, right, randoms[min(i, j), max(i, j)], i, j, i < j)
        if i not in c:
            c[i] = w.multiply(a[i], b[i], i)
        c[i] = w.add(c[i], term, i, Role.OUTPUT if j == last[i] else None)
    return [c[i] for i in shares]


def refresh(w: Wiring, x: Sharing, runs: Sequence[list[Statement]]) -> Sharing:
    """A fresh random for every pair of shares. Each share's sums are written to a run of its own."""
    randoms = {(i, j): w.random(Role.REFRESH, i, j) for i, j in combinations(range(len(x)), 2)}
    fresh = []
    for i, share in enumerate(x):
        w.statements = runs[i]
        own = [r for pair, r in randoms.items() if i in pair]
        for r in own:
            share = w.add(share, r, i, Role.OUTPUT if r is own[-1] else None)
        fresh.append(share)
    return fresh


def split(w: Wiring, x: Value, shares: int) -> Sharing:
    """Fresh shares of a value that is not masked."""
    masks = [w.random(Role.OUTPUT, i, i) for i in range(1, shares)]
    for mask in masks:
        x = w.add(x, mask, 0, Role.OUTPUT if mask is masks[-1] else None)
    return [x, *masks]
