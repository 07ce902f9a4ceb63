"""One probe on one bit, in code that uses the same few random bits everywhere.

Elimination needs randoms that occur under no product, and here every one does. So each word is restated,
exactly, in one of two shapes, in which a *hidden* word is one that depends on no random at all:

- Padded: a hidden word plus a linear form in the randoms. A bit is safe if that form is not zero there.
- Mixed: a polynomial, lane by lane, in a few hidden words and a few such forms, the *masks*. A bit is safe if
  the masks are independent there, and the polynomial is 1 equally often whatever the hidden bits are.

A polynomial whose masks come out as a plain sum is padded again. Nothing is assumed about hidden words, so
forgetting how they are related can only lose a proof. No label or mark of the generator is used.
"""

from collections.abc import Iterable
from functools import cache, reduce
from itertools import count
from operator import or_
from typing import NamedTuple

from aesgen.verify.prove.graph import AND, Graph, Kind, Word
from aesgen.verify.prove.lanes import Form, LaneMap, add_multiple, bits_of

_MOST_VARIABLES = 6

Polynomial = frozenset[frozenset[int]]
"""A sum of products of variables. Hidden words are numbered from 1 up, and masks from -1 down."""

_ONE: Polynomial = frozenset([frozenset()])


class Padded(NamedTuple):
    hidden: int  # its number, or 0 for the word of zeros
    inverted: bool
    pad: Form[Word]
    secret: int  # the lanes in which the hidden word may depend on a secret


class Mixed(NamedTuple):
    polynomial: Polynomial
    secret: int


Shape = Padded | Mixed | None
"""None if the word has neither shape."""


class SingleBits:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._numbers = count(1)
        self._images: dict[tuple[int, LaneMap, int], int] = {}  # of hidden words, under affine maps
        self._masks: list[Form[Word]] = []
        self._sums: dict[frozenset[Word], list[int]] = {}  # the masks that are made of these randoms
        self._pad = cache(self._sum_of_masks)
        self._balanced = cache(self._is_balanced)
        self._shapes: list[Shape] = []
        for word in graph.words:
            self._shapes.append(self._shape(word))

    def proves(self, word: Word) -> bool:
        """Whether each bit of it, taken alone, is independent of the secrets."""
        return not self.open_lanes(word)

    def open_lanes(self, word: Word) -> int:
        """Those of which that is not shown."""
        shape = self._shapes[word.number]
        if isinstance(shape, Padded):
            return shape.secret & ~self._covered(shape.pad)
        return self._graph.ones if shape is None else shape.secret & ~self._balanced(shape.polynomial)

    def _shape(self, word: Word) -> Shape:
        graph, operands = self._graph, [self._shapes[operand.number] for operand in word.operands]
        match word.kind, operands:
            case Kind.RANDOM, []:
                return Padded(0, False, {word: graph.identity}, 0)
            case _, []:
                return self._hide({}, graph.ones if word.kind is Kind.SECRET else 0)
            case Kind.AFFINE, [Mixed() as x] if word.lanes.is_identity and word.constant == graph.ones:
                return x._replace(polynomial=x.polynomial ^ _ONE)
            case Kind.AFFINE, [Padded() as x]:
                return self._mapped(x, word.lanes, word.constant)
            case Kind.XOR, [Padded() as x, Padded() as y]:
                pad = add_multiple(dict(x.pad), graph.identity, y.pad)
                if x.hidden and y.hidden:
                    return self._hide(pad, x.secret | y.secret)
                return Padded(x.hidden or y.hidden, x.inverted != y.inverted, pad, x.secret | y.secret)
            case _, [x, y] if x and y and (word.kind is Kind.XOR or word.function is AND):
                p, q = self._polynomial(x), self._polynomial(y)
                if p is not None and q is not None:
                    return self._settle(p ^ q if word.kind is Kind.XOR else _times(p, q), x.secret | y.secret)
        return None

    def _mapped(self, x: Padded, lanes: LaneMap, constant: int) -> Padded:
        """A word and its complement get the same hidden word, as a product's halves take one each."""
        ones = self._graph.ones
        constant ^= lanes(ones * x.inverted)
        inverted = bool(constant & 1)
        hidden, rest = x.hidden, constant ^ ones * inverted
        if rest or (hidden and not lanes.is_identity):
            hidden = self._images.setdefault((hidden, lanes, rest), next(self._numbers))
        return Padded(hidden, inverted, add_multiple({}, lanes, x.pad), lanes.reach(x.secret))

    def _hide(self, pad: Form[Word], secret: int) -> Padded:
        return Padded(next(self._numbers), False, pad, secret)

    def _settle(self, polynomial: Polynomial, secret: int) -> Shape:
        with_masks = [term for term in polynomial if min(term, default=0) < 0]
        if all(len(term) == 1 for term in with_masks):
            return self._hide(self._pad(frozenset().union(*with_masks)), secret)
        return Mixed(polynomial, secret) if len(_variables(polynomial)) <= _MOST_VARIABLES else None

    def _polynomial(self, shape: Padded | Mixed) -> Polynomial | None:
        if isinstance(shape, Mixed):
            return shape.polynomial
        masks = self._as_masks(shape.pad)
        if masks is None:
            return None
        terms = frozenset(frozenset([variable]) for variable in (*masks, shape.hidden) if variable)
        return terms | _ONE if shape.inverted else terms

    def _as_masks(self, pad: Form[Word]) -> frozenset[int] | None:
        """A sum of known masks if it is one, so that m0 ^ m1 is no third mask. Otherwise a new mask."""
        known = self._sums.setdefault(frozenset(pad), [])
        for some in _subsets(known):
            if self._pad(some) == pad:
                return some
        if len(known) == _MOST_VARIABLES:
            return None
        self._masks.append(pad)
        known.append(-len(self._masks))
        return frozenset(known[-1:])

    def _sum_of_masks(self, masks: frozenset[int]) -> Form[Word]:
        total: Form[Word] = {}
        for mask in masks:
            add_multiple(total, self._graph.identity, self._masks[~mask])
        return total

    def _covered(self, pad: Form[Word]) -> int:
        """The lanes in which it is a uniform bit."""
        return reduce(or_, (lanes.reach(self._graph.ones) for lanes in pad.values()), 0)

    def _is_balanced(self, polynomial: Polynomial) -> int:
        """The lanes in which its distribution does not depend on the hidden words."""
        variables = _variables(polynomial)
        masks = _subsets([variable for variable in variables if variable < 0])
        weights = {
            sum(sum(map((hidden | drawn).issuperset, polynomial)) % 2 for drawn in masks)
            for hidden in _subsets([variable for variable in variables if variable > 0])
        }
        lanes = self._graph.ones if len(weights) == 1 else 0
        for some in filter(None, masks):
            lanes &= self._covered(self._pad(some))
        return lanes


def _variables(polynomial: Polynomial) -> frozenset[int]:
    return frozenset().union(*polynomial)


def _times(p: Polynomial, q: Polynomial) -> Polynomial:
    product: set[frozenset[int]] = set()
    for x in p:
        for y in q:
            product ^= {x | y}
    return frozenset(product)


def _subsets(items: Iterable[int]) -> list[frozenset[int]]:
    listed = list(items)
    return [frozenset(listed[k] for k in bits_of(chosen)) for chosen in range(1 << len(listed))]
