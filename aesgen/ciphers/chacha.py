"""Bernstein's ChaCha8 as RFC 8439 lays it out, with a zero nonce: the kernel of the mask generator.

It is not masked, so to a back end all its words are public. In a register of more than 32 bits, the upper
bits of a word hold anything.
"""

from collections.abc import Iterable, Sequence

from aesgen.ir.builder import Builder
from aesgen.ir.program import Access, Program, Value, ValueType
from aesgen.ir.stage import Stage

_ROUNDS = 8
_BITS, _BYTES = 32, 4
_KEY_WORDS, _BLOCK_WORDS = 8, 16
_NONCE = 13  # the first of its words, which are zeros
_FEW_REGISTERS = 8
_SIGMA = (0x61707865, 0x3320646E, 0x79622D32, 0x6B206574)

_Quarter = tuple[int, int, int, int]
_COLUMNS = [(0, 4, 8, 12), (1, 5, 9, 13), (2, 6, 10, 14), (3, 7, 11, 15)]
_DIAGONALS = [(0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14)]

_CONTRACT = (
    "Makes `blocks` blocks of ChaCha8 from the key at the start of `stock`. Block 0 goes to `stock`, and so "
    "replaces the key. The others go to `rest`. Both are aligned to 4 bytes."
)


def chacha_program(word_bits: int, compact: bool, registers: int) -> Program:
    """Unless it is to be `compact`, the rounds are written out, which saves a Cortex-M4 a fifth."""
    outer = Builder(word_bits)
    stock, rest, blocks = outer.param("stock"), outer.param("rest"), outer.param("blocks", ValueType.COUNT)

    def block(b: Builder, carried: list[Value]) -> list[Value]:
        at, following, counter = carried
        start = [*sigma, *key, counter, zero, zero, zero]
        if not compact:
            _written_out(b, at, start, _Words(b, outer, same=[*sigma, *key, zero]))
        elif registers > _FEW_REGISTERS:
            _looped(b, at, start)
        else:
            _looped_in_block(b, at, start)
        return [following, b.advance(following, _BYTES * _BLOCK_WORDS), b.op("sum", counter, b.const(1))]

    with outer.stage(Stage.CHACHA):
        key = [outer.load(stock, _word(k), label=f"key{k}") for k in range(_KEY_WORDS)]
        sigma, zero = [*map(outer.const, _SIGMA)], outer.const(0)
        outer.loop(blocks, [stock, rest, zero], block)
    return Program(word_bits, (outer.function("chacha", contract=_CONTRACT),), masked=True)


def _written_out(b: Builder, block: Value, start: list[Value], words: "_Words") -> None:
    state = words.mixed(start, _COLUMNS + (_DIAGONALS + _COLUMNS) * (_ROUNDS // 2 - 1))
    for quarter in _DIAGONALS:  # each is stored at once, which frees its registers
        state = words.mixed(state, [quarter])
        last_row_first = (quarter[3], *quarter[:3])  # as it has least to add
        _give(b, block, start, state, last_row_first)


def _looped(b: Builder, block: Value, start: list[Value]) -> None:
    state = b.loop(_ROUNDS // 2, start, lambda b, state: _Words(b).mixed(state, _COLUMNS + _DIAGONALS))
    _give(b, block, start, state, range(_BLOCK_WORDS))


def _looped_in_block(b: Builder, block: Value, start: list[Value]) -> None:
    """Where every quarter would be spilled anyway, the block itself can hold it, and spare the stack."""

    def load(b: Builder) -> list[Value]:
        return [b.load(block, _word(k), label=f"x{k}") for k in range(_BLOCK_WORDS)]

    def two_rounds(b: Builder, carried: list[Value]) -> list[Value]:
        for quarter in _COLUMNS + _DIAGONALS:
            state = _Words(b).mixed(load(b), [quarter])
            for k in quarter:
                b.store(block, _word(k), state[k])
        return []

    for k, word in enumerate(start):
        b.store(block, _word(k), word)
    b.loop(_ROUNDS // 2, [], two_rounds)
    _give(b, block, start, load(b), range(_NONCE))


def _give(b: Builder, block: Value, start: list[Value], state: list[Value], words: Iterable[int]) -> None:
    for k in words:
        b.store(block, _word(k), b.op("sum", state[k], start[k], label=f"x{k}") if k < _NONCE else state[k])


def _word(number: int) -> Access:
    return Access(_BYTES * number, _BYTES)


class _Words:
    """Computes in `b`. But what follows from the `same` words alone is computed once, before the loop."""

    def __init__(self, b: Builder, before: Builder | None = None, same: Iterable[Value] = ()) -> None:
        self._b, self._before, self._same = b, before, set(same)

    def mixed(self, state: Sequence[Value], quarters: Iterable[_Quarter]) -> list[Value]:
        x = list(state)
        for a, b, c, d in quarters:
            for total, term, turned, by in ((a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)):
                x[total] = self._op("sum", total, x[total], x[term])
                x[turned] = self._rotated(turned, self._op("xor", turned, x[turned], x[total]), by)
        return x

    def _rotated(self, number: int, x: Value, left: int) -> Value:
        if self._b.word_bits == _BITS:
            return self._op("ror", number, x, imm=_BITS - left)
        top = self._op("shr32", number, x, imm=_BITS - left)
        return self._op("xor", number, self._op("shl", number, x, imm=left), top)

    def _op(self, kind: str, number: int, *args: Value, imm: int = 0) -> Value:
        b = self._before if self._before and self._same.issuperset(args) else self._b
        label = f"x{number}"
        result = b.xor(*args, label=label) if kind == "xor" else b.op(kind, *args, imm=imm, label=label)
        if b is self._before:
            self._same.add(result)
        return result
