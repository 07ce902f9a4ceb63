"""Judges a probe by its sketch: what it sees, with the hidden words left blank. Rounds repeat sketches."""

from collections.abc import Collection, Iterable, Iterator
from copy import copy
from functools import lru_cache, reduce
from itertools import tee
from typing import NamedTuple

from aesgen.verify.prove.graph import AND, Graph, Kind, Word
from aesgen.verify.prove.lanes import LaneMap
from aesgen.verify.prove.restating.forms import ZERO, Frozen, Row, Tangle, plus, residues, times
from aesgen.verify.prove.restating.statements import Statements, has_secret, spelled_out

_MOST_WORDS = 128  # in the sketch of one probe
_MOST_STEPS = 5  # from one word of a probe to another: the rest of a product, and what it is added to
_MOST_SPELLINGS = 3  # of names within names
_MOST_SKETCHES = 1 << 14  # whose residues are kept; the next batch has other masks anyway


class _Masked(NamedTuple):
    blank: int | None  # the number of its hidden word, unless that is public
    mask: Frozen


class _Linear(NamedTuple):
    """A word with cross terms, or with no restatement, keeps its operation. This one maps a sum."""

    lanes: LaneMap
    addends: tuple["_Sketch", ...]


class _Nonlinear(NamedTuple):
    number: int  # so that a word which occurs twice is one term
    is_lanewise: bool
    operands: tuple["_Sketch", ...]


_Sketch = _Masked | _Linear | _Nonlinear


class _TooLarge(Exception):
    pass


class _Sketcher:
    """Of one probe. Constants and public words are left out."""

    def __init__(self, statements: Statements, identity: LaneMap) -> None:
        self._statements, self._identity, self._room = statements, identity, _MOST_WORDS
        self._numbers: dict[Word, int] = {}
        self.blanks: dict[Frozen, int] = {}

    def sketch(self, word: Word) -> _Sketch:
        self._room -= 1
        if self._room < 0:
            raise _TooLarge
        statement = self._statements.of(word)
        if statement and not statement.cross:
            if not has_secret(statement.hidden):
                return _Masked(None, statement.mask)
            return _Masked(self.blanks.setdefault(statement.hidden, len(self.blanks)), statement.mask)
        if word.kind is Kind.RANDOM:
            shift = self.sketch(self._statements.shifts[word])
            return _Linear(self._identity, (_Masked(None, self._statements.alone(word)), shift))
        operands = tuple(map(self.sketch, word.operands))
        if word.kind is Kind.NONLINEAR:
            return _Nonlinear(
                self._numbers.setdefault(word, len(self._numbers)), word.function is AND, operands
            )
        return _Linear(word.lanes if word.kind is Kind.AFFINE else self._identity, operands)


class Restating:
    def __init__(self, graph: Graph) -> None:
        self._statements, self._identity = Statements(graph), graph.identity
        self._known_residues = lru_cache(_MOST_SKETCHES)(self._residues)

    def proves(self, words: Collection[Word]) -> bool:
        """Whether these words together are independent of the secrets. False says nothing."""
        tried: dict[frozenset[Word], Collection[Word]] = {}
        for each in self._telling_as_much(words):
            if frozenset(each) not in tried and self._proves_by_steps(each):
                return True
            tried.setdefault(frozenset(each), each)
        return any(self._proves(each, _MOST_SPELLINGS) for each in tried.values())

    def _telling_as_much(self, words: Collection[Word]) -> Iterator[Collection[Word]]:
        """Sets of words from which these follow."""
        yield words
        yield _opened(words, Kind.NONLINEAR)
        yield (bare := _opened(words, Kind.AFFINE))
        yield _opened(_opened(bare, Kind.NONLINEAR), Kind.AFFINE)
        yield from _without_an_addend(bare)
        yield self._without_cross_terms(words)
        yield [_without_public_addends(word) for word in words]
        yield from (_without_each_other(words, steps) for steps in range(2, _MOST_STEPS + 1))

    def _without_cross_terms(self, words: Collection[Word]) -> Collection[Word]:
        """A word that has some gives way to its operands, as after an AND with a public word."""
        found, plain = list(words), []
        for word in found:
            if len(found) > _MOST_WORDS:
                return words
            if not word.operands or ((statement := self._statements.of(word)) and not statement.cross):
                plain.append(word)
            else:
                found += [operand for operand in word.operands if operand not in found]
        return plain

    def _proves_by_steps(self, words: Collection[Word]) -> bool:
        steps = list(words)
        while not self._proves(steps):
            steps, before = _as_steps(steps, words), steps
            if steps == before:
                return False
        return True

    def _proves(self, words: Iterable[Word], spellings: int = 0) -> bool:
        """Spelling names out is slow, but shows the lanes in which hidden words cancel or are empty."""
        sketcher = _Sketcher(self._statements, self._identity)
        try:
            found = copy(self._known_residues(tuple(map(sketcher.sketch, words))))
        except _TooLarge:
            return False
        return any(all(_is_public(row, sketcher.blanks, spellings) for row in rows) for rows in found)

    def _residues(self, sketches: tuple[_Sketch, ...]) -> Iterator[list[Row]]:
        """As a tee: each copy of it starts again, and computes only what no copy has reached before."""
        alone, tangles = self._statements.alone, dict[int, Frozen]()

        def form(sketch: _Sketch) -> Frozen:
            if isinstance(sketch, _Masked):
                return sketch.mask if sketch.blank is None else sketch.mask | alone(sketch.blank)
            if isinstance(sketch, _Linear):
                return times(sketch.lanes, reduce(plus, map(form, sketch.addends)))
            if sketch.number not in tangles:
                tangles[sketch.number] = alone(Tangle(map(form, sketch.operands), sketch.is_lanewise))
            return tangles[sketch.number]

        return tee(residues(map(form, sketches)), 1)[0]


def _is_public(row: Row, blanks: dict[Frozen, int], spellings: int) -> bool:
    parts = (times(row[blank], hidden) for hidden, blank in blanks.items() if blank in row)
    total = reduce(plus, parts, ZERO)
    for _ in range(spellings):
        total = spelled_out(total)
    return not has_secret(total)


def _opened(words: Iterable[Word], kind: Kind) -> list[Word]:
    """A word's operands tell more than it does, but one of them may be a step from another word."""
    parts = (part for word in words for part in (word.operands if word.kind is kind else (word,)))
    return list(dict.fromkeys(parts))


def _without_public_addends(word: Word) -> Word:
    while word.kind is Kind.XOR and len(private := [each for each in word.operands if each.origins]) == 1:
        (word,) = private
    return word


def _without_an_addend(words: Collection[Word]) -> Iterator[list[Word]]:
    """Beside a sum and one of its addends, the other tells nothing more."""
    for total in words:
        if total.kind is Kind.XOR and all(addend in words for addend in total.operands):
            yield from ([word for word in words if word is not addend] for addend in total.operands)


def _without_each_other(words: Collection[Word], steps: int) -> list[Word]:
    """A word that is within so many steps of another gives way to what joins that one on the way.

    Its restatement would not show what it has of the other, such as a partial sum of its product.
    """

    def pieces(word: Word, steps: int) -> list[Word]:
        if not steps:
            return [word]
        parts = [
            part for each in word.operands for part in ([each] if each in words else pieces(each, steps - 1))
        ]
        return parts if any(part in words for part in parts) else [word]

    return list(dict.fromkeys(part for word in words for part in pieces(word, steps)))


def _as_steps(seen: list[Word], words: Collection[Word]) -> list[Word]:
    """Beside u, the word z tells as much as u ^ z, whose restatement may not show what it has of u.

    Each of `seen` is one of `words` plus older ones, so the two always tell the same.
    """
    steps = list(seen)
    for position, word in enumerate(seen):
        for u, z in (word.operands, word.operands[::-1]) if word.kind is Kind.XOR else ():
            if u in words:
                steps[position] = z
    return steps
