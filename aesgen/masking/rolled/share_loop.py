"""Linear statements on secrets, as one loop that does them to each share in turn.

The loop carries its pointers, then a running sum for each value that it unmasks, and last, if it needs one,
a mask that is all ones for the first share and zero for the others. Public values are added through that.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from aesgen.ir.builder import Builder
from aesgen.ir.memory import Sharings
from aesgen.ir.ops import ones
from aesgen.ir.program import SOME_SHARE, Load, Op, Statement, Store, Value, ValueType
from aesgen.ir.stage import Stage
from aesgen.masking.rolled.scratch import Cell

_Walk = tuple[Value, int]
"""A pointer, and the distance from one share to the next behind it."""


def loop_over_shares(
    b: Builder,
    memory: Sharings,
    statements: Sequence[Statement],
    homes: Mapping[Value, Cell],
    stores: Mapping[Cell, Value],
) -> None:
    """It reads older secrets from their `homes`, does the statements, then fills the cells in `stores`."""
    unmasks = [each for each in statements if _is_op(each, "unmask")]
    walks = _walks(statements, homes, stores, memory.word_bytes)
    needs_mask = _adds_public_word(statements, stores)

    def body(b: Builder, carried: list[Value]) -> list[Value]:
        pointers = dict(zip(walks, carried, strict=False))
        sums = dict(zip(unmasks, carried[len(walks) :], strict=False))
        one = _OneShare(b, memory, homes, pointers, sums, carried[-1] if needs_mask else None)
        for statement in statements:
            one.statement(statement)
        one.fill(stores)
        results = [*(b.advance(pointer, stride) for (_, stride), pointer in pointers.items()), *sums.values()]
        return [*results, b.const(0)] if needs_mask else results

    start = [*(base for base, _ in walks), *(b.const(0) for _ in unmasks)]
    if needs_mask:
        start.append(b.const(ones(b.word_bits)))
    b.loop(memory.shares, start, body, over_shares=True)

    # Later statements know each finished sum as the result of its `unmask`.
    loop = b.statements.pop()
    results = list(loop.results)
    results[len(walks) : len(walks) + len(unmasks)] = [each.results[0] for each in unmasks]
    b.statements.append(replace(loop, results=tuple(results)))


def _walks(
    statements: Sequence[Statement], homes: Mapping[Value, Cell], stores: Mapping[Cell, Value], size: int
) -> list[_Walk]:
    read = [*(value for each in statements for value in each.args), *stores.values()]
    cells = [*stores, *(homes[value] for value in read if value in homes)]
    accesses = [(each.args[0], each.access.stride) for each in statements if isinstance(each, Load | Store)]
    return list(dict.fromkeys([*((base, size) for base, _ in cells), *accesses]))


def _adds_public_word(statements: Sequence[Statement], stores: Mapping[Cell, Value]) -> bool:
    """A NOT adds all ones, and to store a public word as a secret is to add it to zero."""
    adding = [each for each in statements if isinstance(each, Store) or _is_op(each, "xor")]
    terms = [*(value for each in adding for value in each.args), *stores.values()]
    inverts = any(_is_op(each, "not") for each in statements)
    return inverts or any(term.type == ValueType.WORD and term.share is None for term in terms)


def _is_op(statement: Statement, kind: str) -> bool:
    return isinstance(statement, Op) and statement.kind == kind


class _OneShare:
    """Writes the body of the loop."""

    def __init__(
        self,
        b: Builder,
        memory: Sharings,
        homes: Mapping[Value, Cell],
        pointers: Mapping[_Walk, Value],
        sums: dict[Statement, Value],
        mask: Value | None,
    ) -> None:
        self._b, self._memory, self._homes = b, memory, homes
        self._pointers, self._sums, self._mask = pointers, sums, mask
        self._shares: dict[Value, Value] = {}

    def statement(self, statement: Statement) -> None:
        b = self._b
        b.current_stage = statement.stage
        match statement:
            case Load(args=(base,), results=(result,), access=access):
                pointer = self._pointers[base, access.stride]
                self._shares[result] = b.load(pointer, replace(access, stride=0), SOME_SHARE, result.label)
            case Store(args=(base, value), access=access):
                b.store(self._pointers[base, access.stride], replace(access, stride=0), self._share_of(value))
            case Op(kind="unmask", args=(secret,), results=(result,)):
                terms, total = (self._sums[statement], self._share_of(secret)), replace(result)
                b.statements.append(Op(terms, (total,), Stage.UNMASK, "xor"))
                self._sums[statement] = total
            case Op(kind="not", args=(secret,), results=(result,)):
                assert self._mask
                self._shares[result] = b.xor(self._share_of(secret), self._mask)
            case Op(kind=kind, results=(result,), imm=imm, table=table):
                # A public factor applies to every share, and a public term to the first alone.
                args = [x if x.share is None and kind != "xor" else self._share_of(x) for x in statement.args]
                self._shares[result] = b.op(kind, *args, imm=imm, table=table, label=result.label)
            case _:
                raise TypeError(f"{statement} is not linear")

    def fill(self, stores: Mapping[Cell, Value]) -> None:
        """All loads come first, as a cell may be the old home of another of these values."""
        shares = {cell: self._share_of(value) for cell, value in stores.items()}
        for (base, word), share in shares.items():
            self._memory.store_share(self._b, self._pointers[base, self._memory.word_bytes], word, share)

    def _share_of(self, value: Value) -> Value:
        if value.share is None:
            assert self._mask
            return self._b.and_(value, self._mask)
        if value not in self._shares:
            base, word = self._homes[value]
            pointer = self._pointers[base, self._memory.word_bytes]
            self._shares[value] = self._memory.load_share(self._b, pointer, word, value.label)
        return self._shares[value]
