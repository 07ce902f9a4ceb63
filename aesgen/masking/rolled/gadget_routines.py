"""Gadgets as functions on sharings in memory: in straight lines, or in loops where size matters most."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from aesgen.ir.builder import Builder
from aesgen.ir.memory import Sharings
from aesgen.ir.program import OTHER_SHARE, SOME_SHARE, Access, Function, Op, Role, Value, ValueType
from aesgen.ir.stage import Stage
from aesgen.masking.gadgets import Gadget, Wiring
from aesgen.masking.unrolled import unroll

_ENDS = (SOME_SHARE, OTHER_SHARE)

Pointers = dict[int, list[Value]]
"""For each end of a pair of shares, a pointer to that share of each sharing."""


class GadgetRoutines:
    def __init__(self, memory: Sharings, gadget: Gadget, compact: bool) -> None:
        self._memory, self._gadget = memory, gadget
        self._looped = compact and memory.shares > 2  # one pair makes no loop
        self._pairs = memory.shares * (memory.shares - 1) // 2
        self._word = Access(0, memory.word_bytes)
        self._products: dict[object, Function] = {}

    @cached_property
    def refresh(self) -> Function:
        b, contract = self._builder(Stage.REFRESH), "Refreshes a sharing in place."
        x = b.param("x")
        if not self._looped:
            self._memory.store(b, x, [b.refresh(*self._memory.load(b, x, 1))])
            return self._unrolled(b.function("refresh", contract=contract))

        def pair(b: Builder, pointers: Pointers) -> None:
            w = Wiring(Op((), (x,), Stage.REFRESH, "refresh"), 0, b.statements)
            r = w.random(Role.REFRESH, *_ENDS)
            for end, (at,) in pointers.items():
                b.store(at, self._word, w.add(b.load(at, self._word, end), r, end))

        return self._over_pairs(b, "refresh", contract, pair)

    def product(self, op: Op) -> Function:
        ring = (op.kind, op.imm)
        if ring not in self._products:
            name = f"product_{len(self._products) + 1}" if self._products else "product"
            self._products[ring] = self._product(name, replace(op, results=(Value(label="c"),)))
        return self._products[ring]

    def _product(self, name: str, op: Op) -> Function:
        b, contract = self._builder(op.stage), "The product c of the sharings a and b."
        c, *factors = (b.param(label) for label in "cab")
        memory = self._memory
        if not self._looped:
            operands = [memory.load(b, factor, 1)[0] for factor in factors]
            memory.store(b, c, [b.op(op.kind, *operands, imm=op.imm, label="c")])
            return self._unrolled(b.function(name, contract=contract, independent=True))

        def diagonal(b: Builder, c: Value, *factors: Value) -> None:
            operands = [memory.load_share(b, factor, 0) for factor in factors]
            memory.store_share(b, c, 0, b.op(op.kind, *operands, imm=op.imm, label="c"))

        def pair(b: Builder, pointers: Pointers) -> None:
            left, right = ({end: b.load(pointers[end][k], self._word, end) for end in _ENDS} for k in (1, 2))
            w = Wiring(op, 0, b.statements)
            r = w.random(Role.RANDOM, *_ENDS)
            for i, j in (_ENDS, _ENDS[::-1]):
                term = self._gadget.term(w, left, right, r, i, j, i == SOME_SHARE)
                b.store(pointers[i][0], self._word, w.add(b.load(pointers[i][0], self._word, i), term, i))

        memory.each_share(b, [(pointer, memory.word_bytes) for pointer in b.params], diagonal)
        return self._over_pairs(b, name, contract, pair)

    def _over_pairs(
        self, b: Builder, name: str, contract: str, pair: Callable[[Builder, Pointers], None]
    ) -> Function:
        def step(b: Builder, pointers: list[Value]) -> list[Value]:
            return [b.advance(pointer, self._memory.word_bytes) for pointer in pointers]

        def row(b: Builder, carried: list[Value]) -> list[Value]:
            later, *first = carried

            def column(b: Builder, second: list[Value]) -> list[Value]:
                pair(b, {SOME_SHARE: first, OTHER_SHARE: second})
                return step(b, second)

            b.loop(later, step(b, first), column, over_shares=True)
            return [b.advance(later, -1), *step(b, first)]

        rows = self._memory.shares - 1
        b.loop(rows, [b.const(rows, ValueType.COUNT), *b.params], row, over_shares=True)
        return replace(b.function(name, contract=contract), draws=self._pairs)

    def _builder(self, stage: Stage) -> Builder:
        b = Builder(8 * self._memory.word_bytes)
        b.current_stage = stage
        return b

    def _unrolled(self, function: Function) -> Function:
        return replace(
            unroll(function, self._memory.shares, self._gadget, self._pairs, {}), draws=self._pairs
        )
