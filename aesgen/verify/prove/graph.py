"""Symbolic words: one graph of all that an execution computes, with no expression stored twice.

A known word is a plain `int`. Every rewrite here is an identity of Boolean algebra, so a node is always the
very function that the program computed.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from operator import and_
from typing import NamedTuple

from aesgen.verify.prove.lanes import LaneMap, identity, keep


class Kind(Enum):
    SECRET = auto()
    RANDOM = auto()
    PUBLIC = auto()  # any value, which the attacker knows
    XOR = auto()
    AFFINE = auto()
    NONLINEAR = auto()


FROM_SHARES, FROM_RANDOMS = 1, 2  # a word with neither is public
_ORIGINS = {Kind.SECRET: FROM_SHARES, Kind.RANDOM: FROM_RANDOMS}


@dataclass(frozen=True)
class Function:
    """A nonlinear function of words. Each group of `granule` lanes depends on that group alone."""

    name: str
    granule: int
    evaluate: Callable[..., int] = field(compare=False)
    is_product: bool = False  # the multiplication of a commutative ring whose addition is XOR


AND = Function("and", 1, and_, is_product=True)


class Word:
    """A node. Its operands have lower numbers; `lanes` and `constant` belong to an affine node."""

    __slots__ = (
        "constant",
        "function",
        "is_enciphered",
        "kind",
        "lanes",
        "live",
        "number",
        "operands",
        "origins",
    )
    constant: int
    function: Function
    lanes: LaneMap

    def __init__(self, number: int, kind: Kind, operands: tuple["Word", ...], live: int) -> None:
        self.number = number
        self.kind = kind
        self.operands = operands
        self.live = live  # the lanes that may be other than zero
        self.origins = _ORIGINS.get(kind, 0)  # FROM_SHARES and FROM_RANDOMS, as far as it is made from them
        self.is_enciphered = False  # it is made from a product of secrets, other than in a key's set-up
        for operand in operands:
            self.origins |= operand.origins
            self.is_enciphered |= operand.is_enciphered

    def __repr__(self) -> str:
        return f"{self.kind.name.lower()}{self.number}"

    @property
    def is_drawn(self) -> bool:
        """It is a random that the code drew, and not the mask of an input."""
        return self.kind is Kind.RANDOM and self.origins == FROM_RANDOMS

    @property
    def is_product(self) -> bool:
        return self.kind is Kind.NONLINEAR and self.function.is_product


Value = Word | int


class Share(NamedTuple):
    secret: Word
    position: int


class Selection(NamedTuple):
    """One side of a PINI1 cross term: z = p ^ q with p = a & s, q = ~a & r and s = b ^ r."""

    a: Word
    b: Word
    r: Word
    s: Word
    p: Word
    q: Word
    z: Word


class Graph:
    def __init__(self, width: int) -> None:
        self.width = width
        self.ones = (1 << width) - 1
        self.identity = identity(width)
        self.words: list[Word] = []
        self.shares: dict[Word, Share] = {}  # the inputs
        self.share_count = 1  # the fewest that an input has
        self.is_keying = False
        self.selections: list[Selection] = []
        self.given_away: set[Word] = set()  # the partial sums of a verdict's shares, and their randoms
        self.counted_bits: set[Word] = set()  # the other terms of those sums
        self._known: dict[tuple[object, ...], Word] = {}

    def atom(self, kind: Kind) -> Word:
        return self._append(kind, (), self.ones)

    def sharing(self, count: int) -> list[Word]:
        """A uniform sharing of a new secret."""
        first = secret = self.atom(Kind.SECRET)
        masks = [self.atom(Kind.RANDOM) for _ in range(count - 1)]
        for mask in masks:
            mask.origins = FROM_SHARES
            first = self._sum(first, mask)
        shares = [first, *masks]
        self.share_count = min(self.share_count, count) if self.shares else count
        self.shares.update((word, Share(secret, position)) for position, word in enumerate(shares))
        return shares

    def affine(self, x: Value, lanes: LaneMap, constant: int = 0) -> Value:
        if isinstance(x, int):
            return lanes(x) ^ constant
        if x.kind is Kind.AFFINE:
            x, lanes, constant = x.operands[0], lanes @ x.lanes, lanes(x.constant) ^ constant
        live = lanes.reach(x.live)
        if not live:
            return constant
        if lanes.is_identity and not constant:
            return x
        key = (x, lanes, constant)
        if key not in self._known:
            word = self._known[key] = self._append(Kind.AFFINE, (x,), live | constant)
            word.lanes, word.constant = lanes, constant
        return self._known[key]

    def invert(self, x: Value) -> Value:
        return self.affine(x, self.identity, self.ones)

    def xor(self, x: Value, y: Value) -> Value:
        if isinstance(x, int):
            return self.affine(y, self.identity, x)
        if isinstance(y, int):
            return self.affine(x, self.identity, y)
        (base, lanes, constant), (other, other_lanes, other_constant) = self._parts(x), self._parts(y)
        if base is other:
            return self.affine(base, lanes ^ other_lanes, constant ^ other_constant)
        if x.kind is y.kind is Kind.NONLINEAR and x.function is y.function is AND:
            return self._selection(x, y) or self._selection(y, x) or self._sum(x, y)
        return self._sum(x, y)

    def and_(self, x: Value, y: Value) -> Value:
        if isinstance(x, int):
            return self._masked(y, x)
        if isinstance(y, int):
            return self._masked(x, y)
        if x is y:
            return x
        return self._product(AND, x, y, x.live & y.live) if x.live & y.live else 0

    def or_(self, x: Value, y: Value) -> Value:
        if disjoint(x, y):
            return self.xor(x, y)
        return self.invert(self.and_(self.invert(x), self.invert(y)))

    def call(self, function: Function, *operands: Word) -> Word:
        if function.is_product:
            return self._product(function, operands[0], operands[1], self.ones)
        return self._nonlinear(function, operands, self.ones)

    def _masked(self, x: Value, mask: int) -> Value:
        """A word stored byte by byte is masked piece by piece, so that it forgets what was overwritten."""
        if isinstance(x, Word) and set(mask.to_bytes(self.width // 8 + 1, "little")) <= {0, 0xFF}:
            base, lanes, constant = self._parts(x)
            if base.kind is Kind.XOR and lanes.is_identity and disjoint(*base.operands):
                pieces = (self._masked(piece, mask) for piece in base.operands)
                return self.xor(self.xor(*pieces), constant & mask)
        return self.affine(x, keep(mask, self.width))

    def _parts(self, x: Word) -> tuple[Word, LaneMap, int]:
        return (x.operands[0], x.lanes, x.constant) if x.kind is Kind.AFFINE else (x, self.identity, 0)

    def _selection(self, p: Word, q: Word) -> Word | None:
        """a & (b ^ r) ^ ~a & r is stored as a & b ^ r, which shows that r masks it."""
        for r, not_a in (q.operands, q.operands[::-1]):
            for s, a in (p.operands, p.operands[::-1]):
                if r.kind is Kind.RANDOM and s.kind is Kind.XOR and r in s.operands:
                    b = s.operands[s.operands[0] is r]
                    if self.invert(a) is not_a:
                        # Keyed by its halves, so the two sides of an edge of a & a stay two words.
                        if (p, q) not in self._known:
                            product = self._product(AND, a, b, a.live & b.live)
                            z = self._known[p, q] = self._append(Kind.XOR, (product, r), self.ones)
                            self.selections.append(Selection(a, b, r, s, p, q, z))
                        return self._known[p, q]
        return None

    def _sum(self, x: Word, y: Word) -> Word:
        key = (x, y) if x.number < y.number else (y, x)
        if key not in self._known:
            self._known[key] = self._append(Kind.XOR, key, x.live | y.live)
        return self._known[key]

    def _product(self, function: Function, x: Word, y: Word, live: int) -> Word:
        return self._nonlinear(function, (x, y) if x.number < y.number else (y, x), live)

    def _nonlinear(self, function: Function, operands: tuple[Word, ...], live: int) -> Word:
        key = (function.name, *operands)
        if key not in self._known:
            word = self._known[key] = self._append(Kind.NONLINEAR, operands, live)
            word.function = function
            is_linear = function.is_product and not all(operand.origins for operand in operands)
            word.is_enciphered |= bool(word.origins & FROM_SHARES) and not (is_linear or self.is_keying)
        return self._known[key]

    def _append(self, kind: Kind, operands: tuple[Word, ...], live: int) -> Word:
        self.words.append(Word(len(self.words), kind, operands, self.ones if live == self.ones else live))
        return self.words[-1]


def disjoint(x: Value, y: Value) -> bool:
    """Whether no lane is ever set in both, so that OR and addition are XOR."""
    return not (x if isinstance(x, int) else x.live) & (y if isinstance(y, int) else y.live)


def cone(words: Iterable[Word]) -> list[Word]:
    """These words and all that they are computed from, operands first.

    Not by NetworkX, which would need a second copy of a graph with millions of words.
    """
    seen = set(words)
    pending = list(seen)
    while pending:
        for operand in pending.pop().operands:
            if operand not in seen:
                seen.add(operand)
                pending.append(operand)
    return sorted(seen, key=lambda word: word.number)
