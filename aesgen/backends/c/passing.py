"""A routine takes and gives its words in one array, as C has no good way to return sixteen vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from aesgen.ir.program import (
    Access,
    Array,
    Block,
    Call,
    Function,
    Load,
    Loop,
    Program,
    Statement,
    Store,
    Value,
    ValueType,
    uses,
)
from aesgen.ir.rewrite import rewrite_functions
from aesgen.ir.stage import Stage


def pass_words_in_memory(program: Program) -> Program:
    return rewrite_functions(program, lambda function: _Passing(function, program.word_bits // 8).rewritten())


class _Passing:
    """`io` points to the routine's own array, and `passed` to that of its callees."""

    def __init__(self, function: Function, word_bytes: int) -> None:
        self._function, self._word_bytes = function, word_bytes
        body = function.body
        blocks = [body, *(each.body for each in body.walk() if isinstance(each, Loop))]
        self._used = {v for each in body.walk() for v in uses(each)} | {v for b in blocks for v in b.results}
        self._passed, self._most = Value(ValueType.POINTER, None, "passed", unaliased=True), 0

    def rewritten(self) -> Function:
        function = self._function
        block, io = self._block(function.body), Value(ValueType.POINTER, None, "io", unaliased=True)
        first, last = block.statements[:1], block.statements[-1:]
        loads = self._loads(io, block.params, next((each.stage for each in first), Stage.FRAME))
        stores = self._stores(io, block.results, next((each.stage for each in last), Stage.FRAME))
        params = _others(block.params)
        if self._places(block.params) or stores:
            params += (io,)
        body = Block(params, (*loads, *block.statements, *stores), _others(block.results))
        arrays = (Array(self._passed, self._most * self._word_bytes),) if self._most else ()
        return replace(function, body=body, arrays=function.arrays + arrays)

    def _block(self, block: Block) -> Block:
        return replace(
            block, statements=tuple(new for old in block.statements for new in self._statement(old))
        )

    def _statement(self, statement: Statement) -> Iterator[Statement]:
        if isinstance(statement, Loop):
            yield replace(statement, body=self._block(statement.body))
        elif isinstance(statement, Call):
            stores = self._stores(self._passed, statement.args, statement.stage)
            loads = self._loads(self._passed, statement.results, statement.stage)
            size = max(len(stores), len(self._places(statement.results)))
            self._most = max(self._most, size)
            args = (*_others(statement.args), self._passed) if size else _others(statement.args)
            yield from (*stores, replace(statement, args=args, results=_others(statement.results)), *loads)
        else:
            yield statement

    def _loads(self, array: Value, values: Sequence[Value], stage: Stage) -> list[Statement]:
        return [Load((array,), (word,), stage, at) for word, at in self._places(values) if word in self._used]

    def _stores(self, array: Value, values: Sequence[Value], stage: Stage) -> list[Statement]:
        return [Store((array, word), (), stage, access) for word, access in self._places(values)]

    def _places(self, values: Sequence[Value]) -> list[tuple[Value, Access]]:
        words = [value for value in values if value.type == ValueType.WORD]
        return [(word, Access(k * self._word_bytes, self._word_bytes)) for k, word in enumerate(words)]


def _others(values: Sequence[Value]) -> tuple[Value, ...]:
    return tuple(value for value in values if value.type != ValueType.WORD)
