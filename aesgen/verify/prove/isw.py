"""Recovers ISW products and pairwise refreshes from dataflow, with no hint of where they are.

Every observed word must be a linear function of one share of the inputs and gadget outputs, or lie inside a
whole gadget. Output i of a gadget is a *row*: a start, and a term for each other share, added in any order.

    refresh    start x_i          terms r and r
    product    start a_i * b_i    terms r and (r ^ a_i * b_j) ^ a_j * b_i

A linear word is a form in independent sharings, its terms. Two more kinds of term keep those forms usable:

    shifted    a gadget's output plus an older form, which is as uniform and independent as the output
    selected   the lanes of a form that a public word selects. It is not independent of that form
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from functools import cache, reduce
from math import comb
from typing import NamedTuple

from aesgen.verify.prove.graph import AND, FROM_RANDOMS, Graph, Kind, Word
from aesgen.verify.prove.lanes import LaneMap, bits_of
from aesgen.verify.prove.sharings import Sharing, added, mapped, only, terms_of, without

LONG_FORM = 32  # coefficients. Where a state feeds back, as in Keccak, forms would grow with every round


class Product(NamedTuple):
    sharings: tuple[Sharing, Sharing]
    shares: tuple[tuple[Word, ...], tuple[Word, ...]]  # in the sum of either, all masks cancel
    partials: tuple[Word, ...]  # each a_i * b_j, oldest first


class _LinearShare(NamedTuple):
    """One share of a sharing, give or take a public word."""

    position: int
    sharing: Sharing


class _Term(NamedTuple):
    """A random, plus the cross products that have been added to it so far."""

    random: Word
    products: tuple[Word, ...]
    parts: tuple[Word, ...]


class _Row(NamedTuple):
    starts: tuple[Word, ...]
    terms: tuple[_Term, ...]
    parts: tuple[Word, ...]  # the partial sums


class Gadgets:
    @staticmethod
    def find(graph: Graph) -> "Gadgets":
        """Giving randoms to the attacker is always sound, so it is done where that explains more."""
        found = Gadgets(graph, randoms_of_public_sharings(graph))
        if not found.public_randoms or (found.all_whole and found._cross <= found.inside):
            return found
        return max(Gadgets(graph), found, key=lambda gadgets: len(gadgets.inside))

    def __init__(self, graph: Graph, public_randoms: Collection[Word] = ()) -> None:
        self._graph, self.public_randoms = graph, public_randoms
        self.public: set[Word] = set()
        self.linear: dict[Word, _LinearShare] = {}
        self.terms: dict[Word, _Term] = {}
        self._rows: dict[Word, _Row] = {}
        self._cross: set[Word] = set()
        self._names: dict[Word, Word] = {}  # random -> the one that stands for its gadget
        self.outputs: dict[Word, list[_Row]] = defaultdict(list)  # by the name of their gadget
        self.numbers: dict[Hashable, int] = {}  # a secret, the name of a gadget or a selection -> its term
        self.shifts: dict[int, Sharing] = {}  # a shifted term -> the form that it adds to the output
        self.selected = 0  # those terms, as a mask
        self._selections: dict[int, Sharing] = {}  # and what each selects from
        self._unused: dict[Sharing, list[Word]] = {}  # an output that is in no other form yet -> its shares
        self._has_long_forms = False
        self._combined = cache(_combined)
        for word in graph.words:
            self._classify(word)
        self.inside: set[Word] = set()
        self.broken: set[Word] = set()
        self._broken_terms = 0
        self.products: list[Product] = []
        for name, rows in self.outputs.items():  # each comes after those that feed it
            if not self._accept(rows):
                self.broken.add(name)
                self._broken_terms |= 1 << self.numbers[name]
            elif self._broken_terms & self.terms_beneath(self._sharing_of(name)):  # through its shift
                self._broken_terms |= 1 << self.numbers[name]
        self.all_whole = not self.broken
        self.spoilt = self._made_from_broken()

    def _made_from_broken(self) -> set[Word]:
        """By dataflow, not by name: two gadgets that reuse a random have one name, which cancels in a sum."""
        spoilt = {row.parts[-1] for name in self.broken for row in self.outputs[name]}
        for word in self._graph.words if spoilt else ():
            if not spoilt.isdisjoint(word.operands):
                spoilt.add(word)
        return spoilt

    def unselected(self, sharing: Sharing) -> list[Sharing]:
        """Forms with no selected term. A share of this one follows from theirs, and from public words."""
        forms, seen = [without(self.selected, sharing)], 0
        while new := terms_of(sharing) & self.selected & ~seen:
            seen |= new
            sources = [self._selections[term] for term in bits_of(new)]
            forms += (without(self.selected, source) for source in sources)
            sharing = frozenset({(self._graph.identity, terms_of(*sources))})
        return forms

    def terms_beneath(self, sharing: Sharing) -> int:
        """Its own, with what those select from."""
        return terms_of(*self.unselected(sharing)) if self.selected else terms_of(sharing)

    def explains(self, word: Word) -> bool:
        return word in self.linear or word in self.inside or word in self.public or word.kind is Kind.RANDOM

    def within_one_share(self, words: Iterable[Word]) -> bool:
        """Whether the words follow from share i of the inputs and of gadgets' outputs, for one i.

        With two shares or more those are uniform, as each output has a random of its own.
        """
        positions = set()
        for word in words:
            for source in word.operands if word.kind is Kind.NONLINEAR else (word,):
                if source not in self.linear:
                    return False
                positions.add(self.linear[source].position)
        return self.all_whole and len(positions) == 1 < self._graph.share_count

    def _classify(self, word: Word) -> None:
        linear = [self.linear[operand] for operand in word.operands if operand in self.linear]
        positions = {share.position for share in linear}
        private = [operand for operand in word.operands if operand not in self.public]
        if word in self._graph.shares:
            secret, position = self._graph.shares[word]
            self.linear[word] = _LinearShare(position, self._sharing_of(secret))
        elif word.kind is Kind.RANDOM and word not in self.public_randoms:
            self.terms[word] = _Term(word, (), ())
        elif not private:
            if word.kind is not Kind.SECRET:
                self.public.add(word)
        elif word.kind is Kind.NONLINEAR:
            if word.is_product and len(linear) == 2:
                if len(positions) == 2:
                    self._cross.add(word)
                else:
                    self._rows[word] = _Row((word,), (), (word,))
            elif word.function is AND and linear and (plain := [x for x in word.operands if not x.origins]):
                self.linear[word] = linear[0]._replace(sharing=self._selection(linear[0].sharing, plain[0]))
        elif len(linear) == len(private) and len(positions) == 1:
            self._add_linear(word, private)
        elif word.kind is Kind.XOR:
            self._add(word)

    def _selection(self, sharing: Sharing, selector: Word) -> Sharing:
        if not any(lanes.reach(self._graph.ones) & selector.live for lanes, _ in sharing):
            return frozenset()  # it takes only a public word that was added to this share
        term = self.numbers.setdefault((sharing, selector), len(self.numbers))
        self._selections[term] = sharing
        self.selected |= 1 << term
        self._unused.pop(sharing, None)
        return only(term, self._graph.identity)

    def _add_linear(self, word: Word, operands: list[Word]) -> None:
        if self._has_long_forms and len(operands) == 2:
            self._shift(*sorted((self.linear[operand].sharing for operand in operands), key=terms_of))
        shares = [self.linear[operand] for operand in operands]
        lanes = word.lanes if word.kind is Kind.AFFINE else self._graph.identity
        sharing = self._combined(lanes, *(share.sharing for share in shares))
        self.linear[word] = _LinearShare(shares[0].position, sharing)
        self._has_long_forms |= len(sharing) > LONG_FORM
        for share in shares:
            if share.sharing != sharing:
                self._unused.pop(share.sharing, None)
            elif sharing in self._unused:
                self._unused[sharing].append(word)

    def _shift(self, older: Sharing, output: Sharing) -> None:
        """Let the output's term stand for the sum of the two, if no other form has it yet."""
        if (
            output in self._unused
            and terms_of(older) < terms_of(output)
            and not terms_of(older) & self.selected
        ):
            self.shifts[terms_of(output).bit_length() - 1] = older
            for word in self._unused.pop(output):
                self.linear[word] = self.linear[word]._replace(sharing=added(output, older))

    def _add(self, word: Word) -> None:
        for x, y in (word.operands, word.operands[::-1]):
            if x in self.terms and y in self._cross:
                random, products, parts = self.terms[x]
                self.terms[word] = _Term(random, (*products, y), (*parts, y, word))
                return
        left, right = map(self._as_row, word.operands)
        if left is None or right is None:
            return
        row = _Row(left.starts + right.starts, left.terms + right.terms, (*left.parts, *right.parts, word))
        size = len(row.starts), len(row.terms)
        if size == (1, self._graph.share_count - 1):
            self._finish(word, row)
        elif size[0] <= 1 and size[1] < self._graph.share_count:
            self._rows[word] = row

    def _as_row(self, word: Word) -> _Row | None:
        if word in self.linear:
            return _Row((word,), (), ())
        return _Row((), (self.terms[word],), ()) if word in self.terms else self._rows.get(word)

    def _finish(self, word: Word, row: _Row) -> None:
        """Any two rows of a gadget have a random in common. `_accept` checks what is assumed here."""
        randoms = [term.random for term in row.terms]
        names = {self._names[random] for random in randoms if random in self._names} or {randoms[0]}
        if len(names) == 1:
            (name,) = names
            self._names.update(dict.fromkeys(randoms, name))
            self.outputs[name].append(row)
            position = self.linear[self.inputs(row)[0]].position
            is_first, sharing = name not in self.numbers, self._sharing_of(name)
            self.linear[word] = _LinearShare(position, sharing)
            if is_first or sharing in self._unused:
                self._unused.setdefault(sharing, []).append(word)

    def _sharing_of(self, name: Word) -> Sharing:
        term = self.numbers.setdefault(name, len(self.numbers))
        return added(only(term, self._graph.identity), self.shifts.get(term, frozenset()))

    def inputs(self, row: _Row) -> tuple[Word, ...]:
        """Its share of each operand."""
        (start,) = row.starts
        return (start,) if start in self.linear else start.operands

    def _accept(self, rows: list[_Row]) -> bool:
        """Whether these rows are exactly one gadget, and only such gadgets feed it."""
        sharings = [self.linear[word].sharing for word in self.inputs(rows[0])]
        if any(self._broken_terms & self.terms_beneath(sharing) for sharing in sharings):
            return False
        shares = self._operand_shares(rows, sharings)
        if shares is None or not _joins_each_pair(rows, shares):
            return False
        parts = {word for row in rows for word in row.parts}
        parts.update(word for row in rows for term in row.terms for word in term.parts)
        partials = tuple(sorted((word for word in parts if word.is_product), key=lambda word: word.number))
        if len({word.function for word in partials}) > 1:
            return False
        self.inside |= parts
        if len(sharings) == 2:
            a, b = zip(*shares, strict=True)
            self.products.append(Product((sharings[0], sharings[1]), (a, b), partials))
        return True

    def _operand_shares(self, rows: list[_Row], sharings: list[Sharing]) -> list[list[Word]] | None:
        """For each row, its share of each operand. None unless there is one row for each position."""
        shares = [list(self.inputs(row)) for row in rows]
        for inputs in shares:
            if self.linear[inputs[0]].sharing != sharings[0]:
                inputs.reverse()
            if [self.linear[word].sharing for word in inputs] != sharings:
                return None
        positions = {self.linear[inputs[0]].position for inputs in shares}
        return shares if len(rows) == len(positions) == self._graph.share_count else None


def _joins_each_pair(rows: list[_Row], shares: list[list[Word]]) -> bool:
    """Whether every two rows have one random in common, with their cross products on one side of it."""
    ends: dict[Word, list[tuple[int, _Term]]] = defaultdict(list)
    for number, row in enumerate(rows):
        for term in row.terms:
            ends[term.random].append((number, term))
    pairs = {frozenset(number for number, _ in uses) for uses in ends.values()}
    if not len(ends) == len(pairs) == comb(len(rows), 2):
        return False
    return all(len(uses) == 2 and _is_edge(uses[0], uses[1], shares) for uses in ends.values())


def _is_edge(first: tuple[int, _Term], second: tuple[int, _Term], shares: list[list[Word]]) -> bool:
    (i, one), (j, other) = first, second
    if i == j or (one.products and other.products):
        return False
    products = one.products or other.products
    if len(set(products)) < len(products):  # as in the square of a sharing, where they cancel
        return False
    is_product = len(shares[i]) == 2
    wanted = [{shares[i][0], shares[j][1]}, {shares[j][0], shares[i][1]}] if is_product else []
    return [set(word.operands) for word in products] in (wanted, wanted[::-1])


def randoms_of_public_sharings(graph: Graph) -> set[Word]:
    """Those that meet a word with no share in it, as when a plaintext or a constant is split into shares."""
    return {
        operand
        for word in graph.words
        if word.origins == FROM_RANDOMS and word.kind is not Kind.NONLINEAR
        for operand in word.operands
        if operand.kind is Kind.RANDOM
    }


def _combined(lanes: LaneMap, *sharings: Sharing) -> Sharing:
    return mapped(lanes, reduce(added, sharings))
