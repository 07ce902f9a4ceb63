"""GF(2)-linear maps on the lanes of a word, and linear algebra with such maps as coefficients.

A program uses few distinct maps, so each exists once and remembers its sums and products. Elimination on
whole words then costs a dictionary look-up per term, whatever the width, and is still exact bit by bit.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from typing import Generic, TypeVar


def bits_of(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class LaneMap:
    """A square matrix. Make one with `lane_map`, so that equal maps are the same object."""

    def __init__(self, sources: tuple[int, ...]) -> None:
        self.sources = sources  # for each lane of the result, the lanes that are XORed into it
        self.is_zero = not any(sources)
        self.is_identity = all(mask == 1 << lane for lane, mask in enumerate(sources))
        self._sums: dict[LaneMap, LaneMap] = {}
        self._products: dict[LaneMap, LaneMap] = {}
        self._images: dict[int, int] = {0: 0}
        self._reaches: dict[int, int] = {}

    def __xor__(self, other: "LaneMap") -> "LaneMap":
        if other not in self._sums:
            self._sums[other] = lane_map(tuple(map(int.__xor__, self.sources, other.sources)))
        return self._sums[other]

    def __matmul__(self, first: "LaneMap") -> "LaneMap":
        if first not in self._products:
            self._products[first] = lane_map(tuple(self.mix(first.sources)))
        return self._products[first]

    def __call__(self, word: int) -> int:
        if word not in self._images:
            lanes = enumerate(self.sources)
            self._images[word] = sum(((mask & word).bit_count() & 1) << lane for lane, mask in lanes)
        return self._images[word]

    def mix(self, lanes: "tuple[int, ...] | list[int]") -> list[int]:
        """Apply the map to a word that is given as one bit vector per lane."""
        mixed = []
        for mask in self.sources:
            total = 0
            for lane in bits_of(mask):
                total ^= lanes[lane]
            mixed.append(total)
        return mixed

    def reach(self, lanes: int) -> int:
        """The lanes of the result that these lanes feed."""
        if lanes not in self._reaches:
            self._reaches[lanes] = sum(1 << lane for lane, mask in enumerate(self.sources) if mask & lanes)
        return self._reaches[lanes]

    @cached_property
    def reads(self) -> int:
        lanes = 0
        for mask in self.sources:
            lanes |= mask
        return lanes

    @cached_property
    def _echelon(self) -> dict[int, tuple[int, int]]:
        """Pivot lane -> a reduced row, and the rows that sum to it."""
        pivots: dict[int, tuple[int, int]] = {}
        for lane, row in enumerate(self.sources):
            summed = 1 << lane
            for pivot, (other, others) in pivots.items():
                if row >> pivot & 1:
                    row, summed = row ^ other, summed ^ others
            if row:
                lead = row.bit_length() - 1
                for pivot, (other, others) in pivots.items():
                    if other >> lead & 1:
                        pivots[pivot] = other ^ row, others ^ summed
                pivots[lead] = row, summed
        return pivots

    @cached_property
    def rank(self) -> int:
        return len(self._echelon)

    @cached_property
    def inverse(self) -> "LaneMap":
        """G with M G M = M and G M G = G: the inverse, if M has one."""
        return lane_map(tuple(self._echelon.get(lane, (0, 0))[1] for lane in range(len(self.sources))))

    @cached_property
    def relations(self) -> "LaneMap":
        """1 + M G, whose rows span the sums of lanes that are zero in every result of M."""
        return identity(len(self.sources)) ^ (self @ self.inverse)


@cache
def lane_map(sources: tuple[int, ...]) -> LaneMap:
    return LaneMap(sources)


@cache
def keep(lanes: int, width: int) -> LaneMap:
    """AND with a constant."""
    return lane_map(tuple(lanes & 1 << lane for lane in range(width)))


def identity(width: int) -> LaneMap:
    return keep((1 << width) - 1, width)


def affine_parts(function: Callable[[int], int], width: int) -> tuple[LaneMap, int]:
    """The map and the constant of a function that is known to be affine."""
    constant = function(0)
    sources = [0] * width
    for lane in range(width):
        for result in bits_of(function(1 << lane) ^ constant):
            sources[result] |= 1 << lane
    return lane_map(tuple(sources)), constant


Term = TypeVar("Term")
Form = dict[Term, LaneMap]
"""One word, as the XOR of a map of each term. No map in it is zero."""


def add_term(form: Form[Term], term: Term, coefficient: LaneMap) -> None:
    if term in form:
        coefficient ^= form[term]
    if coefficient.is_zero:
        form.pop(term, None)
    else:
        form[term] = coefficient


def add_multiple(form: Form[Term], factor: LaneMap, other: Form[Term]) -> Form[Term]:
    """Add `factor` times `other` to `form`, in place."""
    if not factor.is_zero:
        for term, coefficient in other.items():
            add_term(form, term, factor @ coefficient)
    return form


class Span(Generic[Term]):
    """The space over GF(2) that all the lanes of some forms span."""

    def __init__(self, forms: Iterable[Form[Term]] = (), order: Callable[[Term], int] | None = None) -> None:
        """With an order on the terms, the highest term of any vector in the space is one of its `leads`."""
        self.rank, self._order = 0, order
        self._pivots: list[tuple[Term, Form[Term]]] = []
        for form in forms:
            self.add(form)

    @property
    def leads(self) -> set[Term]:
        return {term for term, _ in self._pivots}

    def remainder(self, form: Form[Term]) -> Form[Term]:
        """`form` modulo this space."""
        form = dict(form)
        for term, pivot in self._pivots:
            if term in form:
                add_multiple(form, form[term], pivot)
        return form

    def _preference(self, item: tuple[Term, LaneMap]) -> int:
        return self._order(item[0]) if self._order else item[1].rank

    def add(self, form: Form[Term]) -> None:
        form = self.remainder(form)
        while form:
            term, coefficient = max(form.items(), key=self._preference)
            self._pivots.append((term, add_multiple({}, coefficient.inverse, form)))
            self.rank += coefficient.rank
            form = add_multiple({}, coefficient.relations, form)
