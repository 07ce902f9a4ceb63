"""One probe on two shares: a quick test that looks no further back than the gadgets that the probe sees into.

Share 0 of each input and of each whole gadget's output is a *mask*. The masks are uniform and independent,
and share 1 is the mask plus a word that depends on no mask. A probe's words are restated as linear forms in
those shares, which is safe if no sum of lanes is seen in both shares. docs/security.md has the argument.
"""

from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import chain

from aesgen.verify.prove.graph import Kind, Word
from aesgen.verify.prove.isw import Gadgets
from aesgen.verify.prove.lanes import LaneMap
from aesgen.verify.prove.sharings import Sharing, added, mapped, terms_of, without

_MOST_WORDS = 64  # that a probe is taken apart into; a real leak would open the whole cipher

Forms = tuple[set[Sharing], set[Sharing]]
"""What is seen of share 0, and of share 1."""

Inner = dict[Word, list[frozenset[Word]]]
"""For a gadget's random: each word seen that is this random plus some addends, as the set of those."""


class TwoShares:
    def __init__(self, gadgets: Gadgets) -> None:
        self._gadgets = gadgets

    def proves(self, words: Iterable[Word]) -> bool:
        """Whether these words together are independent of the secrets. False says nothing."""
        forms: Forms = (set(), set())
        inner: Inner = {}
        if not self._sort(words, forms, inner):
            return False
        while inner:
            random = max(inner, key=self._gadgets.numbers.__getitem__)
            outputs = []
            if self._term(random) & terms_of(*forms[0], *forms[1]):
                self._unshift(random, forms)
                self._drop_masked(forms, inner)
                outputs = self._split_off(random, forms)
            sums = inner.pop(random) + outputs
            # The first of the sums is uniform, and the others differ from it by these addends.
            if not self._sort({addend for other in sums for addend in other ^ sums[0]}, forms, inner):
                return False
        return not (forms[0] and forms[1]) or _meet_only_in_zero(*forms)

    def _sort(self, words: Iterable[Word], forms: Forms, inner: Inner) -> bool:
        """A word that is neither a share nor a step of a gadget gives way to its operands."""
        gadgets, pending = self._gadgets, list(words)
        for _ in range(_MOST_WORDS):
            if not pending:
                return True
            word = pending.pop()
            if word in gadgets.spoilt:
                return False
            if share := gadgets.linear.get(word):
                is_plain = not gadgets.selected
                forms[share.position].update(
                    [share.sharing] if is_plain else gadgets.unselected(share.sharing)
                )
            elif (term := gadgets.terms.get(word)) and (not term.products or word in gadgets.inside):
                if term.random in gadgets.broken:
                    return False
                if term.random in gadgets.outputs:  # or else it masks nothing
                    inner.setdefault(term.random, []).append(frozenset(term.products))
            elif word.kind is Kind.SECRET:
                return False
            elif word not in gadgets.public:
                pending += word.operands
        return False

    def _unshift(self, random: Word, forms: Forms) -> None:
        """From here on, this gadget's term stands for its output alone."""
        term, shift = self._term(random), self._shift(random)
        for seen in forms if shift else ():
            holders = {form: lanes for form in seen for lanes, terms in form if terms & term}
            seen.difference_update(holders)
            seen.update(added(form, mapped(lanes, shift)) for form, lanes in holders.items())

    def _drop_masked(self, forms: Forms, inner: Inner) -> None:
        """A form is uniform if all its lanes take a mask that nothing else involves."""
        gadgets, involved, used = self._gadgets, 0, 0
        for random in inner:
            involved |= self._term(random) | terms_of(self._shift(random))
            for word in gadgets.inputs(gadgets.outputs[random][0]):
                involved |= gadgets.terms_beneath(gadgets.linear[word].sharing)
        for terms in map(terms_of, (*forms[0], *forms[1])):
            involved |= used & terms
            used |= terms
        for seen in forms:
            seen -= {
                form
                for form in seen
                for lanes, terms in form
                if terms & ~involved and lanes.rank == len(lanes.sources)
            }

    def _split_off(self, random: Word, forms: Forms) -> list[frozenset[Word]]:
        """Takes this gadget's outputs out of the forms, and gives the addends of those that were there."""
        sums, term = [], self._term(random)
        for row in self._gadgets.outputs[random]:
            seen = forms[self._gadgets.linear[row.parts[-1]].position]
            if holders := [form for form in seen if terms_of(form) & term]:
                seen.difference_update(holders)
                seen.update(without(term, form) for form in holders)
                sums.append(frozenset((*row.starts, *row.terms[0].products)))
        return sums

    def _term(self, random: Word) -> int:
        return 1 << self._gadgets.numbers[random]

    def _shift(self, random: Word) -> Sharing:
        return self._gadgets.shifts.get(self._gadgets.numbers[random], frozenset())


def _meet_only_in_zero(first: Collection[Sharing], second: Collection[Sharing]) -> bool:
    terms, others = terms_of(*first), terms_of(*second)
    if not terms & others:
        return True
    # Terms with the same coefficients in every form count as one, so that few shapes ever occur.
    columns: dict[tuple[LaneMap | None, ...], int] = {(): terms | others}
    for form in (*first, *second):
        parts = (*form, (None, ~terms_of(form)))
        columns = {
            (*column, lanes): common
            for column, members in columns.items()
            for lanes, part in parts
            if (common := members & part)
        }
    return _ranks_add_up(frozenset(columns), len(first))


@lru_cache(1 << 14)
def _ranks_add_up(columns: frozenset[tuple[LaneMap | None, ...]], split: int) -> bool:
    """Whether the forms before `split` and those from there on span spaces that meet only in zero.

    Lane by lane, as shifts make dense maps that never recur, and those are slow to multiply.
    """
    forms = [_lanes_of(row) for row in zip(*columns, strict=True)]
    return _rank(forms[:split]) + _rank(forms[split:]) == _rank(forms)


def _lanes_of(coefficients: Iterable[LaneMap | None]) -> list[int]:
    """Each lane of a form, with a bit for each lane of each term."""
    terms = (
        [mask << term * len(lanes.sources) for mask in lanes.sources]
        for term, lanes in enumerate(coefficients)
        if lanes
    )
    return [sum(parts) for parts in zip(*terms, strict=True)]


def _rank(forms: Iterable[list[int]]) -> int:
    by_lead: dict[int, int] = {}
    for vector in chain.from_iterable(forms):
        while vector:
            if (lead := vector.bit_length()) not in by_lead:
                by_lead[lead] = vector
            vector ^= by_lead[lead]
    return len(by_lead)
