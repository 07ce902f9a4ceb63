"""Writes a word-level function into a program, on the limbs of its words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from aesgen.ir.builder import SECRET, Builder
from aesgen.ir.program import Access, Value, ValueType, secrets
from aesgen.words.arithmetic import Arithmetic, Limb, Limbed, in_shares
from aesgen.words.function import WordFunction
from aesgen.words.limbs import Limbs
from aesgen.words.steps import EACH, SHIFTS, Body, Operand, Repeat, Step, reached, walk

__all__ = ["Constants", "in_shares", "lower"]


@dataclass(frozen=True)
class Constants:
    """An array of the target's words, which the kernel is passed. `lower` adds what its loops need."""

    pointer: Value
    entries: list[int] = field(default_factory=list)


def lower(
    b: Builder,
    function: WordFunction,
    args: Sequence[Value],
    shares: int,
    table: Constants | None = None,
    masks_repeat: bool = False,
) -> list[Value]:
    """The limbs of the results, from those of the parameters. Both go word by word.

    Without a `table`, each loop writes its constants to the stack first, so the code reads no other memory.
    `masks_repeat` says that a loop may get the same masks in every pass.
    """
    limbs = Limbs(function.bits, b.word_bits)
    names = [name for parameter in function.parameters for name in parameter.word_names]
    given = [arg if (number := b.number(arg)) is None else number for arg in args]
    words = dict(zip(names, _grouped(given, limbs), strict=True))
    body = function.body
    hidden = reached(
        body, (name for each in function.parameters if each.is_secret for name in each.word_names)
    )
    steps = [each for each in walk(body) if isinstance(each, Step) and each.result in hidden]
    factors = [operand for step in steps if _multiplies(step, hidden) for operand in step.operands]
    multiplied, from_outside = hidden & reached(body, factors, backwards=True), reached(body, names)
    # A public word with lanes of zeros may clear a secret altogether. A product on that is no whole gadget.
    harmless = hidden | (from_outside - reached(body, _with_known_lanes(body)))
    refreshed = {
        step.result
        for step in steps
        if step.op == "+"  # an adder multiplies on all that it selects
        or (step.result in multiplied and not harmless.issuperset(step.operands))
    }
    if masks_repeat:  # their proof needs every word's mask to be made of randoms alone
        refreshed.update(step.result for step in steps if from_outside.issuperset(step.operands))
    anchor = next(iter(secrets(args)), None) if shares > 1 else None
    block = _Block(b, _Context(limbs, shares, words, hidden, multiplied, refreshed, anchor, table))
    block.write(function.body)
    return block.values(function.results)


def _multiplies(step: Step, hidden: set[Operand]) -> bool:
    return step.op == "+" or (step.op in ("&", "|") and hidden.issuperset(step.operands))


def _with_known_lanes(body: Body) -> Iterator[str]:
    """The words that may have some, whatever the parameters are. A loop's state may start as a constant."""
    for each in walk(body):
        if isinstance(each, Repeat):
            yield from each.state
        elif each.op in ("<<", ">>", "&", "|"):
            yield each.result


def _grouped(values: Sequence[Limb], limbs: Limbs) -> Iterator[Limbed]:
    return (values[at : at + limbs.count] for at in range(0, len(values), limbs.count))


@dataclass(frozen=True)
class _Context:
    """What the blocks of one function have in common."""

    limbs: Limbs
    shares: int
    words: dict[str, Limbed]
    hidden: set[Operand]  # the words that depend on a secret
    multiplied: set[Operand]  # those of them that go into a product
    refreshed: set[str]  # the steps in which the AND of a secret and a public word gets a refresh
    anchor: Value | None  # a secret for `in_shares`
    table: Constants | None


class _Block:
    def __init__(self, b: Builder, context: _Context, outer: Arithmetic | None = None) -> None:
        self._b, self._context, self._words, self._limbs = b, context, context.words, context.limbs
        self._arithmetic = Arithmetic(b, context.limbs, context.shares, outer)

    def write(self, body: Body) -> None:
        for each in body:
            if isinstance(each, Repeat):
                self._repeat(each)
            elif each.op != EACH:
                self._words[each.result] = self._step(each)

    def values(self, operands: Iterable[Operand]) -> list[Value]:
        return [self._arithmetic.value(limb) for operand in operands for limb in self._word(operand)]

    def _word(self, operand: Operand) -> Limbed:
        return self._words[operand] if isinstance(operand, str) else self._limbs.of(operand)

    def _step(self, step: Step) -> Limbed:
        self._arithmetic.label = step.result
        if step.op in SHIFTS:
            return self._arithmetic.move(step.op, self._word(step.operands[0]), int(step.operands[1]))
        self._arithmetic.refreshes_selection = step.result in self._context.refreshed
        return self._arithmetic.apply(step.op, *map(self._word, step.operands))

    def _repeat(self, loop: Repeat) -> None:
        b, context = self._b, self._context
        constants = _Columns(loop, self._limbs)
        if loop.passes == 1:
            self._words.update(zip(loop.state, map(self._word, loop.starts), strict=True))
            self._words |= constants.in_row(b)
            self.write(loop.body)
            self._words.update(zip(loop.results, map(self._word, loop.nexts), strict=True))
            return
        state = [
            Value(ValueType.WORD, SECRET if name in context.hidden else None, name)
            for name in loop.state
            for _ in range(self._limbs.count)
        ]
        starts = self._as_state(loop, loop.starts)
        row, size = self._table(constants.entries)

        def one_pass(b: Builder, carried: list[Value]) -> list[Value]:
            block = _Block(b, context, self._arithmetic)
            self._words.update(zip(loop.state, _grouped(carried[: len(state)], self._limbs), strict=True))
            self._words |= constants.in_row(b, carried[len(state) :], size)
            block.write(loop.body)
            onward = [b.advance(pointer, size * len(constants.columns)) for pointer in carried[len(state) :]]
            return [*block._as_state(loop, loop.nexts), *onward]

        results = b.rounds(loop.passes, [*starts, *row], [*state, *row], one_pass)
        self._words.update(zip(loop.results, _grouped(results[: len(state)], self._limbs), strict=True))

    def _as_state(self, loop: Repeat, operands: Iterable[Operand]) -> list[Value]:
        """A public word in the place of a factor gets shares, or a product on it would be no whole gadget."""
        values, context = self.values(operands), self._context
        if context.anchor is None:
            return values
        near = next(iter(secrets(values)), context.anchor)
        names = (name for name in loop.state for _ in range(self._limbs.count))
        return [
            in_shares(self._b, value, near) if value.share is None and name in context.multiplied else value
            for value, name in zip(values, names, strict=True)
        ]

    def _table(self, entries: list[int]) -> tuple[list[Value], int]:
        """A pointer to the entries, unless there is none, and the size of one."""
        b, given = self._b, self._context.table
        if not entries:
            return [], 0
        if given:
            given.entries.extend(entries)
            return [
                b.advance(given.pointer, (len(given.entries) - len(entries)) * b.word_bytes)
            ], b.word_bytes
        size = 1 if max(entries) < 256 else b.word_bytes
        data = b"".join(entry.to_bytes(size, "little") for entry in entries)
        array = b.array("constants", len(data))
        for at in range(0, len(data), b.word_bytes):
            word = b.const(int.from_bytes(data[at : at + b.word_bytes], "little"))
            b.store(array, Access(at, b.word_bytes, aligned=size > 1), word)
        return [array], size


class _Columns:
    """The constants of one loop: a row for each pass, and a column for each limb that varies."""

    def __init__(self, loop: Repeat, limbs: Limbs) -> None:
        steps = (each for each in loop.body if isinstance(each, Step) and each.op == EACH)
        self._by_name = {
            step.result: list(zip(*(limbs.of(int(each)) for each in step.operands), strict=True))
            for step in steps
        }
        every = (column for columns in self._by_name.values() for column in columns)
        self.columns = list(dict.fromkeys(column for column in every if len(set(column)) > 1))
        self.entries = [entry for row in zip(*self.columns, strict=True) for entry in row]

    def in_row(self, b: Builder, row: Sequence[Value] = (), size: int = 0) -> dict[str, Limbed]:
        found = {
            column: b.load(row[0], Access(k * size, size, aligned=size > 1), label="constant")
            for k, column in enumerate(self.columns)
        }
        return {
            name: [found.get(column, column[0]) for column in columns]
            for name, columns in self._by_name.items()
        }
