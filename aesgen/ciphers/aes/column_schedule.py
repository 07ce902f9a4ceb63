"""The AES key expansion a column at a time, as FIPS 197 has it. Only then is each round key packed.

It needs an S-box of its own, and so more code, but takes a quarter of the randoms. Until it is packed, a
round key has its columns in its first four words.
"""

from functools import cached_property, partial
from math import lcm

from aesgen.ciphers.aes.key_schedule import KeySchedule
from aesgen.ciphers.aes.sub_word import sbox, sub_word
from aesgen.ciphers.rounds import AFFINE_CONSTANT, Rounds, run_cycle
from aesgen.circuit import Circuit
from aesgen.ir import Stage
from aesgen.ir.builder import Body, Builder
from aesgen.ir.ops import repeat
from aesgen.ir.program import SOME_SHARE, Access, Value
from aesgen.layouts import State
from aesgen.layouts.bitsliced import Bitsliced

_COLUMN_BITS = 32
_REDUCTION = (0, 1, 3, 4, 8)  # the terms of the AES field's polynomial
# InvShiftRows moves rows 1 and 3 by one column, and then rows 2 and 3 by two.
_MOVING_ROWS = {1: 0xFF00FF00, 2: 0xFFFF0000}


def suits(rounds: Rounds) -> bool:
    """A word must hold a column, and one shift must span the word."""
    return isinstance(rounds.layout, Bitsliced) and rounds.layout.word_bits in (32, 64)


class ColumnSchedule(KeySchedule):
    @property
    def circuits(self) -> tuple[Circuit, ...]:
        return () if sbox() in self.rounds.circuits else (sbox(),)

    @property
    def for_scratch(self) -> KeySchedule:
        return _LoneBlocks(self.course, self.key_bytes)

    def expand(self, b: Builder, args: list[Value]) -> list[Value]:
        keys, key_shares = args
        memory = self.rounds.memory
        with b.stage(Stage.KEY_SCHEDULE):
            memory.each_share(b, [(keys, memory.word_bytes), (key_shares, self.key_bytes)], self._load_share)
            self._derive_columns(b, keys)
            self.add_drift(b, keys, self._unshift_columns)
            self.add_affine_constant(b, keys)
            pack = self.rounds.once("pack_round_key", "Packs the columns of a round key.", self._pack)
            b.loop(self.last_round + 1, [keys], pack if self.course.has_choice else self._pack)
        return []

    def _place(self, column: int) -> int:
        """Its word, counted from the round key that has column 0."""
        return column // 4 * self.round_key_bytes // self.rounds.memory.size(1) + column % 4

    def _affine_constant(self, b: Builder) -> State:
        return [b.const(repeat(AFFINE_CONSTANT, 8, _COLUMN_BITS))] * 4

    def _load_share(self, b: Builder, keys: Value, share: Value) -> None:
        for column in range(self.key_columns):
            word = b.load(share, Access(4 * column, 4, aligned=False), SOME_SHARE)
            self.rounds.memory.store_share(b, keys, self._place(column), word)

    def _derive_columns(self, b: Builder, keys: Value) -> None:
        first = self.key_columns // 4
        carried = [b.advance(keys, first * self.round_key_bytes), b.const(1)]
        if self.key_columns % 4:
            carried = self._next_columns(first, b, carried)
            first += 1
        cycle = [partial(self._next_columns, first + k) for k in range(lcm(self.key_columns, 4) // 4)]
        run_cycle(b, cycle, self.last_round + 1 - first, carried)

    def _next_columns(self, number: int, b: Builder, carried: list[Value]) -> list[Value]:
        """Those of round key `number`. Column i is column i - Nk plus column i - 1."""
        memory, span = self.rounds.memory, self.key_columns
        key, round_constant = carried

        def stored(column: int) -> Value:
            return memory.load(b, key, 1, self._place(column))[0]

        start = max(0, span - 4 * number)
        word = stored(start - 1)
        for column in range(start, 4):
            position = (4 * number + column) % span
            if position == 0 or (span > 6 and position == 4):
                # One column is linear in the earlier ones, so the S-box needs fresh shares.
                (word,) = self._sub_column(b, [b.refresh(word)])
            if position == 0:
                word = b.xor(b.shift(word, -8), b.shift(b.keep(word, 0xFF), 24), round_constant)
                carry = b.shift(round_constant, -7)
                round_constant = b.xor(b.shift(round_constant, 1), *(b.shift(carry, k) for k in _REDUCTION))
            word = b.xor(word, stored(column - span))
            memory.store(b, key, [word], column)
        return [b.advance(key, self.round_key_bytes), round_constant]

    @cached_property
    def _sub_column(self) -> Body:
        def body(b: Builder, args: list[Value]) -> list[Value]:
            with b.stage(Stage.SBOX):
                return [sub_word(b, args[0])]

        contract = f"The circuit {sbox().name} on one column."
        return self.rounds.once("sub_word", contract, body, independent=True)

    @cached_property
    def _unshift_columns(self) -> Body:
        memory = self.rounds.memory

        def one_share(b: Builder, key: Value) -> None:
            columns = memory.load_shares(b, key, 4)
            for distance, rows in _MOVING_ROWS.items():
                columns = [
                    b.xor(column, b.keep(b.xor(column, columns[k - distance]), rows))
                    for k, column in enumerate(columns)
                ]
            memory.store_shares(b, key, columns)

        def body(b: Builder, args: list[Value]) -> list[Value]:
            with b.stage(Stage.SHIFT_ROWS):
                memory.each_share(b, [(args[0], memory.word_bytes)], one_share)
            return []

        return self.rounds.once("unshift_columns", "InvShiftRows on the shared columns of a round key.", body)

    def _pack(self, b: Builder, carried: list[Value]) -> list[Value]:
        """In place."""
        layout, memory = self.rounds.layout, self.rounds.memory
        in_a_word = layout.word_bits // _COLUMN_BITS

        def one_share(b: Builder, key: Value) -> None:
            columns = [b.shift(memory.load_share(b, key, k), k % in_a_word * _COLUMN_BITS) for k in range(4)]
            block = [b.xor(*columns[at : at + in_a_word]) for at in range(0, 4, in_a_word)]
            memory.store_shares(b, key, self._packed(b, block))

        memory.each_share(b, [(carried[0], memory.word_bytes)], one_share)
        return [b.advance(carried[0], self.round_key_bytes)]

    def _packed(self, b: Builder, block: State) -> State:
        """The same for every block."""
        return self.rounds.layout.pack(b, block * self.rounds.layout.blocks)


class _LoneBlocks(ColumnSchedule):
    """A round key stays within its four words. Only `load` copies it to the lanes of every block."""

    @property
    def round_key_bytes(self) -> int:
        return self.rounds.memory.size(4)

    def load(self, b: Builder, key: Value) -> State:
        layout, state = self._layout, []
        for word in self.rounds.memory.load(b, key, layout.words // layout.slots):
            for slot in range(layout.slots):
                copies = b.keep(b.shift(word, -slot), repeat(1, layout.slots, layout.word_bits))
                for level in range(layout.slots.bit_length() - 1):
                    copies = b.xor(copies, b.shift(copies, 1 << level))
                state.append(copies)
        return state

    def _packed(self, b: Builder, block: State) -> State:
        return self._layout.lone_block.pack(b, block)

    @property
    def _layout(self) -> Bitsliced:
        assert isinstance(self.rounds.layout, Bitsliced)
        return self.rounds.layout
