"""The AES key expansion (FIPS 197, section 5.2), a whole round key at a time, in the cipher's own layout.

Round keys are stored as the rounds want them: with the drift of their round and, from round 1 on, with
the S-box's affine constant added.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from math import lcm

from aesgen.ciphers.aes.course import Course, rounds_for
from aesgen.ciphers.rounds import AFFINE_CONSTANT, Rounds, add, run_cycle
from aesgen.circuit import Circuit
from aesgen.ir import Stage
from aesgen.ir.builder import Body, Builder, routine
from aesgen.ir.program import SOME_SHARE, Access, Value
from aesgen.layouts import Cell, State


@dataclass(frozen=True)
class KeySchedule:
    """For one key size. The schedules of a course share whatever does not depend on that."""

    course: Course
    key_bytes: int

    @property
    def rounds(self) -> Rounds:
        return self.course.rounds

    def named(self, name: str) -> str:
        """For code of which each key size has its own."""
        return f"{name}_{8 * self.key_bytes}" if self.course.has_choice else name

    @property
    def key_columns(self) -> int:
        return self.key_bytes // 4

    @property
    def last_round(self) -> int:
        return rounds_for(self.key_bytes)

    @property
    def round_key_bytes(self) -> int:
        return self.rounds.memory.size(self.rounds.layout.words)

    @property
    def circuits(self) -> tuple[Circuit, ...]:
        """Those that it uses beside the circuits of the rounds."""
        return ()

    @property
    def for_scratch(self) -> "KeySchedule":
        """The one to use where round keys are read once, by `load`, and then stored in another form."""
        return self

    def load(self, b: Builder, key: Value) -> State:
        return self.rounds.memory.load(b, key, self.rounds.layout.words)

    def expand(self, b: Builder, args: list[Value]) -> list[Value]:
        keys, key_shares = args
        with b.stage(Stage.KEY_SCHEDULE):
            self._load_key(b, keys, key_shares)
            self._derive(b, keys)
            self.add_affine_constant(b, keys)
            self.add_drift(b, keys, self.unshift)
        return []

    def _load_key(self, b: Builder, keys: Value, key_shares: Value) -> None:
        """Put the key into the first round keys, the same for every block."""
        layout, memory = self.rounds.layout, self.rounds.memory
        size = min(memory.word_bytes, 16)

        def load_block(b: Builder, args: list[Value]) -> list[Value]:
            to, source = args
            block = [b.load(source, Access(at, size, False), SOME_SHARE) for at in range(0, 16, size)]
            memory.store_shares(b, to, layout.pack(b, block * (layout.words // len(block))))
            return []

        def load_share(b: Builder, to: Value, source: Value) -> None:
            if self.course.key_sizes == (16,):
                load_block(b, [to, source])
                return
            load = self.rounds.once("load_key_block", "Packs 16 bytes of one share of the key.", load_block)
            load(b, [to, source])
            # The second round key takes the last 16 bytes, so a 24-byte key ends in its right half.
            if self.key_bytes > 16:
                load(b, [b.advance(to, self.round_key_bytes), b.advance(source, self.key_bytes - 16)])

        memory.each_share(b, [(keys, memory.word_bytes), (key_shares, self.key_bytes)], load_share)

    def _derive(self, b: Builder, keys: Value) -> None:
        first = self.key_columns // 4
        carried = [b.advance(keys, first * self.round_key_bytes), *self.first_round_constant(b)]
        if self.key_columns % 4:
            carried = self._step(first, b, carried)
            first += 1
        steps, period = self.last_round + 1 - first, lcm(self.key_columns, 4) // 4
        cycle: list[Body] = [partial(self._step, first + k) for k in range(period)]
        for k in range(steps % period):
            cycle[k] = routine(self.named(f"next_round_key_{k}"), "Derives one round key.", cycle[k])
        run_cycle(b, cycle, steps, carried)

    def first_round_constant(self, b: Builder) -> State:
        """It is added in row 1, which RotWord then brings to the top."""
        constant = self._constant(b, lambda cell: cell.row == 1)
        # As a secret it rides in the loops over shares, which takes less code.
        return [b.share(word) for word in constant] if self.rounds.compact else constant

    def _step(self, number: int, b: Builder, carried: list[Value]) -> list[Value]:
        layout, memory = self.rounds.layout, self.rounds.memory
        key, *round_constant = carried

        def stored(other: int) -> State:
            return memory.load(b, key, layout.words, (other - number) * layout.words)

        with b.stage(Stage.KEY_SCHEDULE):
            new, round_constant = self.next_key(b, number, stored, round_constant)
            memory.store(b, key, new)
        return [b.advance(key, self.round_key_bytes), *round_constant]

    def next_key(
        self, b: Builder, number: int, stored: Callable[[int], State], round_constant: State
    ) -> tuple[State, State]:
        """Round key `number` from the earlier ones, and the round constant to go on with.

        Column i is column i - Nk plus column i - 1. So each run of columns between two uses of the
        S-box is a prefix sum of older columns, with one further column added at its start.
        """
        layout, span, first = self.rounds.layout, self.key_columns, 4 * number

        def columns(state: State, start: int, stop: int, source: int, rows: int = 0) -> State:
            def take(cell: Cell) -> Cell | None:
                moved = Cell(cell.block, cell.row + rows, cell.column - start + source)
                return moved if start <= cell.column < stop else None

            return layout.move(b, state, take)

        def substitutes(index: int) -> bool:
            return index % span == 0 or (span > 6 and index % span == 4)

        new = self._constant(b, lambda cell: 0)
        for start, stop in pairwise([0, *(k for k in (1, 2, 3) if substitutes(first + k)), 4]):
            index = first + start
            if index < span:
                new = columns(stored(number), start, stop, 4 - stop)
                continue
            previous, rotates = new if start else stored(number - 1), index % span == 0
            if substitutes(index):
                previous = self._sub_word(b, previous)
            if rotates:
                previous = add(b, previous, round_constant)
                round_constant = layout.double(b, round_constant)
            run = columns(previous, start, start + 1, start - 1, rows=int(rotates))
            at = start
            while at < stop:
                older, column = divmod(first + at - span, 4)
                end = min(stop, at + 4 - column)
                run, at = add(b, run, columns(stored(older), at, end, column)), end
            for distance in (1, 2):
                run = add(b, run, columns(run, start + distance, stop, start))
            new = add(b, new, run)
        return new, round_constant

    def _sub_word(self, b: Builder, state: State) -> State:
        # One round key is linear in the one before, but for one column, so the S-box needs fresh shares.
        substituted = self.rounds.forward.sub_bytes(b, [b.refresh(word) for word in state])
        return add(b, substituted, self._constant(b, lambda cell: AFFINE_CONSTANT))

    def add_affine_constant(self, b: Builder, keys: Value) -> None:
        memory = self.rounds.memory

        def add_constant(b: Builder, carried: list[Value]) -> list[Value]:
            (key,) = carried
            for k, constant in enumerate(self._affine_constant(b)):
                share = memory.load_share(b, key, k)
                if (changed := b.xor(share, constant)) is not share:
                    memory.store_share(b, key, k, changed)
            return [b.advance(key, self.round_key_bytes)]

        second = [b.advance(keys, self.round_key_bytes)]
        b.loop(self.last_round, second, add_constant, over_shares=True)  # only the first share changes

    def _affine_constant(self, b: Builder) -> State:
        return self._constant(b, lambda cell: AFFINE_CONSTANT)

    def add_drift(self, b: Builder, keys: Value, unshift: Body) -> None:
        def add_to_one(drift: int, b: Builder, carried: list[Value]) -> list[Value]:
            for _ in range(drift):
                unshift(b, carried)
            return [b.advance(carried[0], self.round_key_bytes)]

        if self.rounds.layout.period > 1:
            carried = [b.advance(keys, self.round_key_bytes)]
            for period, count in self.course.periods(self.key_bytes):
                cycle = [partial(add_to_one, (k + 1) % period) for k in range(period)]
                carried = run_cycle(b, cycle, count, carried)

    @cached_property
    def unshift(self) -> Body:
        layout, memory = self.rounds.layout, self.rounds.memory

        planes = range(layout.group)  # every plane moves alike, so one is enough to write down

        def one_plane(b: Builder, pointers: list[Value]) -> list[Value]:
            rows = range(0, layout.words, layout.group)
            words = [memory.load_share(b, pointers[0], row) for row in rows]
            shifted = layout.shift_rows(b, [word for word in words for _ in planes], -1)
            for row in rows:
                memory.store_share(b, pointers[0], row, shifted[row])
            return [b.advance(pointers[0], memory.size(1))]

        def one_share(b: Builder, state: Value) -> None:
            b.loop(len(planes), [state], one_plane)

        def body(b: Builder, args: list[Value]) -> list[Value]:
            with b.stage(Stage.SHIFT_ROWS):
                memory.each_share(b, [(args[0], memory.word_bytes)], one_share)
            return []

        return self.rounds.once("unshift_rows", "InvShiftRows on a shared state in memory.", body)

    def _constant(self, b: Builder, byte_at: Callable[[Cell], int]) -> State:
        return self.rounds.layout.constant(b, byte_at)
