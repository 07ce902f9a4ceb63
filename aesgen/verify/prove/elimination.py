"""Proving that a few words are independent of the secrets, by eliminating randoms.

What the probes see is a list of rows, each a linear form in words of the graph. Four steps rewrite it:

- Eliminate. If a random occurs only linearly, Gaussian elimination leaves it in as few lanes as possible.
  Those are uniform and independent of the rest, and are dropped. This is exact.
- Expand. A linear word is replaced by its operands, only as far as the other steps need. Also exact.
- Factor. The sum of all a_i * b_j of an ISW product becomes a * b, in which the masks have cancelled. Exact.
- Open. The newest nonlinear word is taken out of the rows, and its operands become rows of their own. That
  can only tell the attacker more.

When no secret is left, the probes are safe.
"""

from collections.abc import Callable, Collection, Iterable
from functools import reduce
from heapq import heapify, heappop, heappush
from typing import NamedTuple, cast

from aesgen.verify.prove.graph import Graph, Kind, Value, Word
from aesgen.verify.prove.isw import Product
from aesgen.verify.prove.lanes import Form, LaneMap, add_multiple, add_term, keep

Row = Form[Word]

_MOST_OPENINGS = 400  # all the products of a three-share S-box; a real leak would open the whole cipher


class Occurrence(NamedTuple):
    """How secrets and randoms occur in a word, as masks with one bit for each."""

    plain: int  # XORed in as they are. This is exact for any that is in neither of the other masks
    moved: int  # perhaps through a map of lanes
    tangled: int  # perhaps under a nonlinear function


class Eliminator:
    def __init__(
        self, graph: Graph, products: Iterable[Product] = (), public_randoms: Collection[Word] = ()
    ) -> None:
        """The `public_randoms` need not cancel in a whole product, so none of them serves as a mask."""
        self._graph, self._public_randoms = graph, public_randoms
        self._whole: dict[Word, tuple[tuple[Word, ...], Word]] = {}  # a_i * b_j -> all of them, and their sum
        for _, shares, partials in products:
            a, b = (reduce(graph.xor, operand[1:], cast(Value, operand[0])) for operand in shares)
            if isinstance(a, Word) and isinstance(b, Word) and len(partials) == len(shares[0]) ** 2:
                whole = graph.call(partials[0].function, a, b)
                self._whole.update(dict.fromkeys(partials, (partials, whole)))
        self._unmasked = {whole for _, whole in self._whole.values()}
        self._zero = keep(0, graph.width)
        self._secrets = 0
        self.bit: dict[Word, int] = {}  # of each secret and random
        self._occurrences: list[Occurrence] = []
        for word in graph.words:
            self._occurrences.append(self._occurrence(word))

    def residue(self, rows: Iterable[Row], harmless: Callable[[int], bool] = (0).__eq__) -> list[Row] | None:
        """None if the rows are proved to depend on a `harmless` set of secrets, by default the empty one.

        Otherwise rows that reveal exactly as much as the given ones, for a slower method to settle.
        """
        rows = [dict(row) for row in rows]
        exact = None
        for _ in range(_MOST_OPENINGS):
            while True:
                plain, moved, tangled = self._survey(rows)
                if harmless((plain | moved | tangled) & self._secrets):
                    return None
                usable = ~(tangled | self._secrets)
                if self._eliminate(rows, plain & usable & ~moved):
                    rows = [row for row in rows if row]
                elif moved & usable:
                    self._uncover(rows, 1 << (moved & usable).bit_length() - 1)
                elif not (self._descend(rows) or self._factor(rows)):
                    break
            if exact is None:
                exact = [dict(row) for row in rows if row]
            if not self._open(rows):
                break
        return exact

    def _occurrence(self, word: Word) -> Occurrence:
        operands = [self._occurrences[operand.number] for operand in word.operands]
        if word.kind is Kind.XOR:
            x, y = operands
            return Occurrence(x.plain ^ y.plain, _union(x.moved, y.moved), _union(x.tangled, y.tangled))
        if word.kind is Kind.AFFINE:
            (x,) = operands
            return x if word.lanes.is_identity else Occurrence(0, _union(x.moved, x.plain), x.tangled)
        if word in self._public_randoms:
            return Occurrence(0, 0, 0)
        if word.kind in (Kind.SECRET, Kind.RANDOM) or word in self._unmasked:
            bit = self.bit[word] = 1 << len(self.bit)
            if word.kind is not Kind.RANDOM:
                self._secrets |= bit
            return Occurrence(bit, 0, 0)
        tangled = 0
        for x in operands:
            tangled |= x.plain | x.moved | x.tangled
        return Occurrence(0, 0, tangled)

    def _survey(self, rows: list[Row]) -> Occurrence:
        plain = moved = tangled = 0
        for row in rows:
            for word in row:
                x = self._occurrences[word.number]
                plain |= x.plain
                moved |= x.moved
                tangled |= x.tangled
        return Occurrence(plain, moved, tangled)

    def _coefficients(self, row: Row, randoms: int) -> dict[LaneMap, int]:
        """Sort `randoms`, which occur only plainly, by their coefficient in `row`."""
        terms: dict[LaneMap, int] = {}
        for word, lanes in row.items():
            terms[lanes] = terms.get(lanes, 0) ^ self._occurrences[word.number].plain
        classes = {self._zero: randoms}
        for lanes, present in terms.items():
            if present & randoms:
                before, classes = classes, {}
                for total, members in before.items():
                    for key, part in ((total, members & ~present), (total ^ lanes, members & present)):
                        if part:
                            classes[key] = classes.get(key, 0) | part
        return classes

    def _eliminate(self, rows: list[Row], randoms: int) -> bool:
        """Use as many of `randoms` as there are rows to mask. Says whether there was one."""
        progress = False
        for position, row in enumerate(rows if randoms else ()):
            classes = self._coefficients(row, randoms)
            pivot = max(classes, key=lambda lanes: lanes.rank)
            if pivot.is_zero:
                continue
            progress = True
            random = 1 << classes[pivot].bit_length() - 1
            for other in rows:
                if other is not row:
                    total = self._zero
                    for word, lanes in other.items():
                        if self._occurrences[word.number].plain & random:
                            total ^= lanes
                    add_multiple(other, total @ pivot.inverse, row)
            rows[position] = add_multiple({}, pivot.relations, row)
        return progress

    def _uncover(self, rows: list[Row], random: int) -> None:
        """Expand until `random`, which is under no nonlinear word, occurs only plainly."""
        for row in rows:
            self._expand_all(row, lambda word: bool(self._occurrences[word.number].moved & random))

    def _expand_all(self, row: Row, wanted: Callable[[Word], bool]) -> None:
        pending = [-word.number for word in row if wanted(word)]
        heapify(pending)
        while pending:
            word = self._graph.words[-heappop(pending)]
            if word in row and word.kind in (Kind.XOR, Kind.AFFINE):
                _expand(row, word)
                for operand in filter(wanted, word.operands):
                    heappush(pending, -operand.number)

    def _descend(self, rows: list[Row]) -> bool:
        """Expand the newest words, until terms cancel or one is nonlinear. Says whether any was linear."""
        pending = [
            -word.number for row in rows for word in row if word.operands and word not in self._unmasked
        ]
        heapify(pending)
        progress = False
        while pending:
            word = self._graph.words[-heappop(pending)]
            holders = [row for row in rows if word in row]
            if holders and word.kind is Kind.NONLINEAR:
                break
            for row in holders:
                progress, expected = True, len(row) + len(word.operands) - 1
                _expand(row, word)
                if len(row) < expected:
                    return True
                for operand in word.operands:
                    if operand.operands:
                        heappush(pending, -operand.number)
        return progress

    def _factor(self, rows: list[Row]) -> bool:
        """Says whether the newest nonlinear word went into a whole product."""
        newest = self._newest_nonlinear(rows)
        if newest not in self._whole:
            return False
        partials, whole = self._whole[newest]
        factored = False
        for row in rows:
            if newest in row:
                self._expand_all(row, lambda word: word.number > partials[0].number)
                if all(row.get(word) is row[newest] for word in partials):
                    add_term(row, whole, row[newest])
                    for word in partials:
                        del row[word]
                    factored = True
        return factored

    def _newest_nonlinear(self, rows: list[Row]) -> Word | None:
        words = (word for row in rows for word in row if word.kind is Kind.NONLINEAR)
        return max(
            (word for word in words if word not in self._unmasked), key=lambda x: x.number, default=None
        )

    def _open(self, rows: list[Row]) -> bool:
        """Open the newest nonlinear word, if there is one."""
        word, seen = self._newest_nonlinear(rows), 0
        if word is None:
            return False
        for row in rows:
            if word in row:
                seen |= row.pop(word).reads
        lanes = keep(_whole_groups(seen, word.function.granule), self._graph.width)
        rows += [row for operand in word.operands if (row := {operand: lanes}) not in rows]
        return True


def _expand(row: Row, word: Word) -> None:
    """A constant is dropped, as it tells nothing."""
    lanes = row.pop(word)
    if word.kind is Kind.AFFINE:
        lanes @= word.lanes
    for operand in word.operands:
        add_term(row, operand, lanes)


def _union(x: int, y: int) -> int:
    """x | y, as one of the two objects if it can be: most words add nothing, and the masks are long."""
    both = x | y
    return x if both == x else y if both == y else both


def _whole_groups(lanes: int, granule: int) -> int:
    if granule == 1:
        return lanes
    group = (1 << granule) - 1
    return sum(group << start for start in range(0, lanes.bit_length(), granule) if lanes >> start & group)
