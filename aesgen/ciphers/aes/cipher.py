"""AES (FIPS 197) on a batch of blocks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from aesgen.ciphers.aes.column_schedule import ColumnSchedule, suits
from aesgen.ciphers.aes.course import Course, Round, course_for
from aesgen.ciphers.aes.key_schedule import KeySchedule
from aesgen.ciphers.component import KEYED_LEFT_OUT, Component
from aesgen.ciphers.rounds import Direction, Rounds, add
from aesgen.ciphers.sharing import refresh_shares, share_bytes, unshare_bytes
from aesgen.ir import Stage
from aesgen.ir.builder import Body, Builder, routine
from aesgen.ir.program import SECRET, SOME_SHARE, Access, Function, Value
from aesgen.layouts import State


@dataclass(frozen=True)
class Aes:
    """The context holds the round keys, with room for the longest key, and then the counts of its course."""

    rounds: Rounds
    key_sizes: tuple[int, ...]  # in bytes, the shortest first

    @cached_property
    def course(self) -> Course:
        return course_for(self.rounds, self.key_sizes)

    @property
    def _schedule_kind(self) -> type[KeySchedule]:
        """Of the schedule by columns, each further key size adds only a few words of code."""
        by_columns = self.rounds.low_latency or self.course.has_choice
        return ColumnSchedule if by_columns and suits(self.rounds) else KeySchedule

    @cached_property
    def schedules(self) -> list[KeySchedule]:
        return [self._schedule_kind(self.course, size) for size in self.key_sizes]

    @property
    def schedule(self) -> KeySchedule:
        """That of the longest key."""
        return self.schedules[-1]

    @property
    def stored_masks(self) -> int:
        """The words that lie before the round keys."""
        return 0

    @property
    def round_key_bytes(self) -> int:
        """In the context."""
        return self.schedule.round_key_bytes

    def key_offset(self, number: int) -> int:
        return self.stored_masks * self.rounds.memory.word_bytes + number * self.round_key_bytes

    def key_access(self, word: int) -> Access:
        return self.rounds.memory.access(word)

    @property
    def _keys_end(self) -> int:
        return self.key_offset(self.course.most_rounds + 1)

    @property
    def context_bytes(self) -> int:
        return self._keys_end + self.course.count_bytes

    @property
    def drift(self) -> int:
        """That of a ciphertext."""
        return self.course.last.drift_after

    def component(self) -> Component:
        constants = {"key_bytes": self.key_sizes[-1], "batch_bytes": self.rounds.layout.batch_bytes}
        details = {"context_bytes": self.context_bytes, "aligned": self.rounds.aligned}
        return Component(
            "aes",
            self._entries(),
            constants,
            {**details, "key_sizes": self.key_sizes},
            self.rounds.circuits + self.schedule.circuits,
            left_out=KEYED_LEFT_OUT,
            on_shares=("refresh_shares",),
        )

    def _entries(self) -> list[Function]:
        entries = [entry for schedule in self.schedules for entry in self._keying(schedule)]
        if self.rounds.encrypts:
            entries += self._one_way("encrypt", self.encrypt, 0, self.drift)
        if self.rounds.backward:
            entries += self._one_way("decrypt", self.decrypt, self.drift, 0)
        if self.rounds.shares > 1:
            entries.append(refresh_shares(self.rounds.memory))
        return entries

    # The cipher. Each step takes and gives a pointer to a round key, and then the state.

    @cached_property
    def encrypt(self) -> Body:
        """From the round keys and a state, to its encryption, with the drift of a ciphertext."""
        contract = "Encrypts a packed batch, and refreshes the round keys."
        return routine("cipher", contract, self._encrypt, stored_masks=self.stored_masks)

    @cached_property
    def decrypt(self) -> Body:
        contract = "Decrypts a packed batch, and refreshes the round keys."
        return routine("inverse_cipher", contract, self._decrypt, stored_masks=self.stored_masks)

    def _encrypt(self, b: Builder, args: list[Value]) -> State:
        key = b.advance(args[0], self.key_offset(0))
        values = [key, *self._add_key(b, [key, *args[1:]])]
        values = self.course.run(b, self._counts(b, args[0]), self._round, values, inverse=False)
        return list(self._add_key(b, self._substitute_and_shift(self.course.last, b, values)))

    def _substitute_and_shift(self, round: Round, b: Builder, values: list[Value]) -> list[Value]:
        key, *state = values
        state = self.rounds.forward.sub_bytes(b, state, self.rounds.inline)
        state = self.rounds.shift_rows(b, state, round.shifts)
        return [b.advance(key, self.round_key_bytes), *state]

    def _round(self, round: Round, b: Builder, values: list[Value]) -> list[Value]:
        key, *state = self._substitute_and_shift(round, b, values)
        state = self.rounds.forward.mix_columns(b, state, round.drift_after)
        return [key, *self._add_key(b, [key, *state])]

    def _decrypt(self, b: Builder, args: list[Value]) -> State:
        key = self._last_key(b, args[0])
        values = [key, *self._add_key(b, [key, *args[1:]])]
        values = self.course.run(b, self._counts(b, args[0]), self._inverse_round, values, inverse=True)
        return list(self._add_key(b, self._unshift_and_substitute(self.course.first, b, values)))

    def _unshift_and_substitute(self, round: Round, b: Builder, values: list[Value]) -> list[Value]:
        key, *state = values
        state = self.rounds.shift_rows(b, state, -round.shifts)
        state = self._backward.sub_bytes(b, state, self.rounds.inline)
        return [b.advance(key, -self.round_key_bytes), *state]

    def _inverse_round(self, round: Round, b: Builder, values: list[Value]) -> list[Value]:
        values = self._unshift_and_substitute(round, b, values)
        state = list(self._add_key(b, values))
        return [values[0], *self._backward.mix_columns(b, state, round.drift_before)]

    @property
    def _backward(self) -> Direction:
        assert self.rounds.backward
        return self.rounds.backward

    def _counts(self, b: Builder, context: Value) -> Value:
        return b.advance(context, self._keys_end)

    def _last_key(self, b: Builder, context: Value) -> Value:
        distance = self.course.to_last_key(b, self._counts(b, context), self.round_key_bytes)
        if isinstance(distance, int):
            return b.advance(context, self.key_offset(0) + distance)
        return b.advance(b.advance(context, self.key_offset(0)), distance)

    def _refresh_and_add(self, b: Builder, args: list[Value]) -> State:
        """Stored shares could be learnt one by one over many calls, so each use refreshes them."""
        key, *state = args
        memory = self.rounds.memory

        def refreshed(b: Builder, key: Value, word: int) -> Value:
            stored = b.load(key, self.key_access(word), SECRET)
            if memory.shares == 1:
                return stored
            b.store(key, self.key_access(word), fresh := b.refresh(stored))
            return fresh

        def refresh_next(b: Builder, pointers: list[Value]) -> list[Value]:
            refreshed(b, pointers[0], 0)
            return [b.advance(pointers[0], memory.size(1))]

        with b.stage(Stage.ADD_ROUND_KEY):
            if self.rounds.compact and memory.shares > 1:
                b.loop(len(state), [key], refresh_next)
                return add(b, state, memory.load(b, key, len(state)))
            return [b.xor(word, refreshed(b, key, k)) for k, word in enumerate(state)]

    @cached_property
    def _add_key(self) -> Body:
        shared = routine("add_round_key", "Refreshes a round key and adds it.", self._refresh_and_add)
        return shared if self.rounds.compact else self._refresh_and_add

    # The entries.

    def _expand(self, schedule: KeySchedule, b: Builder, context: Value, key_shares: Value) -> None:
        schedule.expand(b, [context, key_shares])

    def _keying(self, schedule: KeySchedule) -> list[Function]:
        size = schedule.key_bytes

        def body(b: Builder, args: list[Value]) -> list[Value]:
            with b.stage(Stage.KEY_SCHEDULE):
                self.course.record(b, self._counts(b, args[0]), size, self.round_key_bytes)
            self._expand(schedule, b, *args)
            return []

        expand = routine(schedule.named("expand_key"), "From the shares of a key to its round keys.", body)
        b = Builder(self.rounds.layout.word_bits)
        keys, key = b.param("keys"), b.source("key")
        expand(b, [keys, share_bytes(b, self.rounds.memory, key, size) if self.rounds.shares > 1 else key])
        plain = b.function(schedule.named("init"), contract=f"Shares a key of {size} bytes and expands it.")

        b = Builder(self.rounds.layout.word_bits)
        expand(b, [b.param("keys"), b.source("key_shares")])
        contract = "Expands a key that is given in shares."
        return [plain, b.function(schedule.named("init_shared"), contract=contract)]

    def _one_way(self, name: str, cipher: Body, drift_before: int, drift_after: int) -> list[Function]:
        rounds, memory, layout = self.rounds, self.rounds.memory, self.rounds.layout

        def on_shares(b: Builder, args: list[Value]) -> list[Value]:
            keys, shares = args
            state = b.array("state", memory.size(layout.words))
            self.read_shares(b, [state, shares])
            for _ in range(drift_before):
                self.schedule.unshift(b, [state])
            memory.store(b, state, cipher(b, [keys, *memory.load(b, state, layout.words)]))
            for _ in range(-drift_after % 4):
                self.schedule.unshift(b, [state])
            self.write_shares(b, [state, shares])
            return []

        def packed_once(b: Builder, keys: Value, out: Value, source: Value) -> None:
            state = rounds.shift_rows(b, rounds.read(b, source, rounds.aligned), -drift_before)
            with b.stage(Stage.SHARE):
                state = [b.unmask(word) for word in cipher(b, [keys, *self._taken(b, state)])]
            rounds.write(b, out, rounds.shift_rows(b, state, drift_after), rounds.aligned)

        def through_shares(b: Builder, keys: Value, out: Value, source: Value) -> None:
            """Slower, but the code that packs is there already."""
            shares = share_bytes(b, memory, source, layout.batch_bytes)
            shared(b, [keys, shares])
            unshare_bytes(b, memory, out, shares, layout.batch_bytes)

        contract = "One batch, in place. The shares are never combined."
        shared = routine(f"{name}_batch", contract, on_shares) if rounds.compact else on_shares
        b = Builder(layout.word_bits)
        shared(b, [b.param("keys"), b.param("shares")])
        plain = self._batches(name, through_shares if rounds.compact else packed_once)
        return [plain, b.function(f"{name}_shared", contract=contract)]

    def _taken(self, b: Builder, state: State) -> State:
        """A public batch, as the cipher takes it."""
        return [b.share(word) for word in state]

    def _batches(self, name: str, one_batch: Callable[[Builder, Value, Value, Value], None]) -> Function:
        b = Builder(self.rounds.layout.word_bits)
        keys, out, source = b.param("keys"), b.param("out"), b.source("in")

        def batch(b: Builder, pointers: list[Value]) -> list[Value]:
            one_batch(b, keys, *pointers)
            return [b.advance(pointer, self.rounds.layout.batch_bytes) for pointer in pointers]

        b.loop(b.param("batches", "count"), [out, source], batch)
        return b.function(name, contract=f"{name.capitalize()}s one batch or more.")

    @cached_property
    def read_shares(self) -> Body:
        def one_share(b: Builder, state: Value, source: Value) -> None:
            self.rounds.memory.store_shares(b, state, self.rounds.read(b, source, share=SOME_SHARE))

        return self._transfer("pack_shares", Stage.PACK, "Packs a batch, one share at a time.", one_share)

    @cached_property
    def write_shares(self) -> Body:
        def one_share(b: Builder, state: Value, out: Value) -> None:
            self.rounds.write(b, out, self.rounds.memory.load_shares(b, state, self.rounds.layout.words))

        return self._transfer(
            "unpack_shares", Stage.UNPACK, "Unpacks a batch, one share at a time.", one_share
        )

    def _transfer(self, name: str, stage: Stage, contract: str, one_share: Callable[..., None]) -> Body:
        strides = (self.rounds.memory.word_bytes, self.rounds.layout.batch_bytes)

        def body(b: Builder, pointers: list[Value]) -> list[Value]:
            with b.stage(stage):
                self.rounds.memory.each_share(b, list(zip(pointers, strides, strict=True)), one_share)
            return []

        return routine(name, contract, body)
