"""Masking in loops: secrets live in memory, linear work is a loop over shares, and gadgets are calls.

The secrets that a call or a loop takes lie side by side in a bundle, and its results replace them there.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from heapq import heappop, heappush

from aesgen.ir.builder import SECRET, Builder
from aesgen.ir.memory import Sharings
from aesgen.ir.ops import is_product, ones
from aesgen.ir.program import (
    SOME_SHARE,
    Array,
    Block,
    Call,
    Function,
    Load,
    Loop,
    Op,
    Program,
    Statement,
    Store,
    Value,
    uses,
)
from aesgen.masking.gadget_routines import GadgetRoutines
from aesgen.masking.gadgets import Gadget
from aesgen.masking.in_place import InPlace, find_in_place
from aesgen.masking.layers import GADGETS, LINEAR, PUBLIC, in_layers, is_gadget

Cell = tuple[Value, int]
"""A pointer, and the index of a secret word from there."""


def mask_rolled(program: Program, gadget: Gadget, compact: bool) -> Program:
    memory = Sharings(program.shares, program.word_bits // 8)
    routines = GadgetRoutines(memory, gadget, compact)
    masked: dict[Function, Function] = {}
    for function in program.functions:
        masked[function] = _Roller(memory, routines, masked).function(function)
    return replace(program, entries=tuple(masked[entry] for entry in program.entries))


def _secrets(values: Iterable[Value]) -> list[Value]:
    return [value for value in values if value.share == SECRET]


def _others(values: Sequence[Value], like: Sequence[Value] | None = None) -> tuple[Value, ...]:
    return tuple(v for v, param in zip(values, like or values, strict=True) if param.share != SECRET)


def _bundled(values: Sequence[Value], like: Sequence[Value]) -> list[Value]:
    return [value for value, param in zip(values, like, strict=True) if param.share == SECRET]


class _Roller:
    def __init__(self, memory: Sharings, routines: GadgetRoutines, masked: dict[Function, Function]) -> None:
        self._memory, self._routines, self._masked = memory, routines, masked
        self._scratch = Value("pointer", None, "secrets")
        self._arrays: list[Value] = []
        self._size = 0  # of the scratch array, in secret words
        self._free: list[int] = []
        self._homes: dict[Value, Cell] = {}

    def function(self, function: Function) -> Function:
        block, self._arrays = function.body, [array.pointer for array in function.arrays]
        bundle = Value("pointer", None, "bundle")
        size = max(len(_secrets(block.params)), len(_secrets(block.results)))
        body = self._block(block, block.results, [(bundle, k) for k in range(size)])
        if size:
            body = replace(body, params=(*body.params, bundle))
        scratch = (Array(self._scratch, self._memory.size(self._size)),) if self._size else ()
        return replace(function, body=body, arrays=function.arrays + scratch, independent=False)

    def _block(self, block: Block, like: Sequence[Value], bundle: list[Cell]) -> Block:
        b = Builder(8 * self._memory.word_bytes)
        self._homes.update(zip(_secrets(block.params), bundle, strict=False))
        statements = [
            new for each in find_in_place(block, self._memory, self._arrays) for new in self._direct(each)
        ]
        layers = in_layers(statements)
        # A refresh works in place, on a copy that is made a layer earlier.
        last_use = {
            value: k - (is_gadget(each) and not is_product(each))
            for k, layer in enumerate(layers)
            for each in sorted(layer, key=is_product)
            for value in uses(each)
        }
        last_use.update(dict.fromkeys((*block.results, *block.captured), len(layers)))
        own = {*block.params, *(value for each in statements for value in each.results)}
        run: list[Statement] = []

        def living(layer: int) -> list[Value]:
            values = _secrets((*self._homes, *(value for each in run for value in each.results)))
            return [value for value in values if value in own and last_use.get(value, -1) >= layer]

        def flush(layer: int, placed: dict[Cell, Value], clobbered: Sequence[Cell] = ()) -> None:
            self._run(b, run, living(layer), placed, {*clobbered})
            self._release([v for v in self._homes if v in own and last_use.get(v, -1) < layer], bundle)
            run.clear()

        for k, layer in enumerate(layers):
            if k % 3 == LINEAR:
                run += layer
            elif k % 3 == GADGETS and layer:
                refreshes = [each for each in layer if not is_product(each)]
                copies = dict(zip(refreshes, self._take(len(refreshes)), strict=True))
                flush(k, {cell: each.args[0] for each, cell in copies.items()})
                last_user = {arg: each for each in layer for arg in each.args if last_use[arg] == k}
                for each in layer:
                    assert isinstance(each, Op)
                    self._gadget(b, each, copies.get(each))
                    self._release([arg for arg in each.args if last_user.get(arg) is each], bundle)
            for each in layer if k % 3 == PUBLIC else ():
                if isinstance(each, Call | Loop):
                    inner = each.function.body if isinstance(each, Call) else each.body
                    args = _bundled(each.args, inner.params)
                    size = max(len(args), len(_secrets(each.results)))
                    for value in _secrets(inner.captured):
                        last_use[value] = max(last_use[value], k + 1)
                    vacant = size == len(bundle) and not any(
                        self._homes.get(v) in bundle for v in living(k + 1)
                    )
                    cells = self._in_place(args, size, own) or (bundle if vacant else self._take(size))
                    flush(k + 1, dict(zip(cells, args, strict=False)), cells)
                    self._free = sorted(set(self._free) - {at for base, at in cells if base is self._scratch})
                    self._transfer(b, each, cells)
                    continue
                if not isinstance(each, Op) or {*each.args} & {v for s in run for v in s.results}:
                    flush(k, {})
                b.statements.append(each)
        flush(len(layers) + 1, dict(zip(bundle, _bundled(block.results, like), strict=False)))
        return Block(_others(block.params), tuple(b.statements), _others(block.results, like))

    def _direct(self, step: Statement | InPlace) -> list[Statement]:
        """Work in place becomes a call that is given the address as its bundle."""
        if not isinstance(step, InPlace):
            return [step]
        action, b = step.action, Builder(8 * self._memory.word_bytes)
        b.current_stage = action.stage
        function = self._masked[action.function] if isinstance(action, Call) else self._routines.refresh
        self._masked[function] = function
        args = (*_others(action.args), b.advance(step.pointer, step.offset))
        return [*b.statements, Call(args, _others(action.results), action.stage, function)]

    def _transfer(self, b: Builder, statement: Call | Loop, cells: list[Cell]) -> None:
        if isinstance(statement, Call):
            b.current_stage = statement.stage
            args = _others(statement.args, statement.function.body.params)
            args += tuple(self._pointer(b, cell) for cell in cells[:1])
            function = self._masked[statement.function]
            b.statements.append(Call(args, _others(statement.results), statement.stage, function))
        else:
            body = self._block(statement.body, statement.body.params, cells)
            args = _others(statement.args, statement.body.params)
            b.statements.append(replace(statement, args=args, results=_others(statement.results), body=body))
        self._homes.update(zip(_secrets(statement.results), cells, strict=False))

    def _gadget(self, b: Builder, op: Op, copy: Cell | None) -> None:
        b.current_stage = op.stage
        home = self._homes[op.results[0]] = copy or self._take(1)[0]
        if copy:
            b.call(self._routines.refresh, [self._pointer(b, home)])
        else:
            cells = [home, *(self._homes[arg] for arg in op.args)]
            b.call(self._routines.product(op), [self._pointer(b, cell) for cell in cells])

    def _run(
        self, b: Builder, run: list[Statement], live: list[Value], placed: dict[Cell, Value], lost: set[Cell]
    ) -> None:
        """One loop over shares: it does `run`, fills the cells in `placed`, and gives `live` values homes."""
        homes = dict(self._homes)
        stores = {cell: value for cell, value in placed.items() if homes.get(value) != cell}
        for value in live:
            if value not in homes or homes[value] in stores or homes[value] in lost:
                self._homes[value] = self._take(1)[0]
                stores[self._homes[value]] = value
        if not run and not stores:
            return
        b.current_stage = run[0].stage if run else b.current_stage
        unmasked = [each for each in run if isinstance(each, Op) and each.kind == "unmask"]
        read = [value for each in run for value in each.args] + list(stores.values())
        size = self._memory.word_bytes
        walks = {(cell[0], size): None for cell in (*stores, *(homes[v] for v in read if v in homes))}
        walks |= {(s.args[0], s.access.stride): None for s in run if isinstance(s, Load | Store)}
        # Public values are added to the first share alone, through a mask that then becomes zero.
        added = [v for s in run if isinstance(s, Store) or _adds(s) for v in s.args] + list(stores.values())
        needs_first = any(v.type == "word" and v.share is None for v in added) or any(map(_inverts, run))

        def one_share(b: Builder, carried: list[Value]) -> list[Value]:
            pointers, totals = dict(zip(walks, carried, strict=False)), carried[len(walks) :]
            shares: dict[Value, Value] = {}

            def share_of(value: Value) -> Value:
                if value.share is None:
                    return b.and_(value, totals[-1])
                if value not in shares:
                    base, word = homes[value]
                    shares[value] = self._memory.load_share(b, pointers[base, size], word, value.label)
                return shares[value]

            for each in run:
                b.current_stage = each.stage
                if isinstance(each, Load | Store):
                    pointer, access = (
                        pointers[each.args[0], each.access.stride],
                        replace(each.access, stride=0),
                    )
                    if isinstance(each, Store):
                        b.store(pointer, access, share_of(each.args[1]))
                        continue
                    share = b.load(pointer, access, SOME_SHARE, each.results[0].label)
                elif each in unmasked:
                    at, share = unmasked.index(each), replace(each.results[0])
                    b.statements.append(Op((totals[at], share_of(each.args[0])), (share,), "unmask", "xor"))
                    totals[at] = share
                elif _inverts(each):
                    share = b.xor(share_of(each.args[0]), totals[-1])
                else:
                    assert isinstance(each, Op)
                    args = [share_of(a) if a.share is not None or _adds(each) else a for a in each.args]
                    share = b.op(
                        each.kind, *args, imm=each.imm, table=each.table, label=each.results[0].label
                    )
                shares[each.results[0]] = share
            for (base, word), share in [(cell, share_of(value)) for cell, value in stores.items()]:
                self._memory.store_share(b, pointers[base, size], word, share)
            advanced = [b.advance(pointer, stride) for (_, stride), pointer in pointers.items()]
            return advanced + totals[: len(unmasked)] + [b.const(0)] * needs_first

        start = [base for base, _ in walks] + [b.const(0) for _ in unmasked]
        start += [b.const(ones(b.word_bits))] if needs_first else []
        b.loop(self._memory.shares, start, one_share, over_shares=True)
        loop = b.statements.pop()
        results = list(loop.results)
        results[len(walks) : len(walks) + len(unmasked)] = [each.results[0] for each in unmasked]
        b.statements.append(replace(loop, results=tuple(results)))

    def _in_place(self, args: list[Value], size: int, own: set[Value]) -> list[Cell]:
        """The bundle that the arguments already are, if they are one."""
        cells = [self._homes[arg] for arg in args if arg in self._homes and arg in own]
        adjacent = cells == [(base, at + k) for base, at in cells[:1] for k in range(size)]
        return cells if adjacent else []

    def _take(self, words: int) -> list[Cell]:
        if words == 1 and self._free:
            return [(self._scratch, heappop(self._free))]
        for at in self._free:
            if words and {*range(at, at + words)} <= {*self._free}:
                self._free = sorted(set(self._free) - {*range(at, at + words)})
                return [(self._scratch, at + k) for k in range(words)]
        self._size += words
        return [(self._scratch, at) for at in range(self._size - words, self._size)]

    def _release(self, dead: list[Value], bundle: list[Cell]) -> None:
        for value in dead:
            cell = self._homes.pop(value, None)
            if cell and cell[0] is self._scratch and cell not in bundle:
                heappush(self._free, cell[1])

    def _pointer(self, b: Builder, cell: Cell) -> Value:
        return b.advance(cell[0], self._memory.size(cell[1]))


def _adds(statement: Statement) -> bool:
    return isinstance(statement, Op) and statement.kind == "xor"


def _inverts(statement: Statement) -> bool:
    return isinstance(statement, Op) and statement.kind == "not"
