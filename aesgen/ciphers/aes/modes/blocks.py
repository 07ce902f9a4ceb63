"""Blocks in shares, as the modes keep them in their callers' memory, and the linear work on them.

A shared block is its shares one after another, 16 bytes each. C never reads one: it only clears it, and
hands its address to the kernels.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from aesgen.ciphers.aes.cipher import Aes
from aesgen.ir import Stage
from aesgen.ir.builder import SECRET, Body, Builder, routine
from aesgen.ir.memory import Sharings
from aesgen.ir.ops import SHIFT_BITS
from aesgen.ir.program import SOME_SHARE, Access, Function, Value
from aesgen.target import Target

BLOCK = 16


@dataclass(frozen=True)
class SharedBlocks:
    aes: Aes
    target: Target

    @property
    def memory(self) -> Sharings:
        return self.aes.rounds.memory

    @property
    def size(self) -> int:
        return BLOCK * self.memory.shares

    @property
    def limb_bytes(self) -> int:
        """A limb is as much of a word as one shift spans."""
        return min(self.memory.word_bytes, SHIFT_BITS // 8)

    def builder(self, stage: Stage) -> Builder:
        b = Builder(8 * self.memory.word_bytes)
        b.current_stage = stage
        return b

    def limb(self, at: int = 0, stride: int = BLOCK) -> Access:
        """Of a block that C aligns, as it does every shared one."""
        return replace(self._part(at, self.limb_bytes), stride=stride)

    def public_limb(self, at: int = 0) -> Access:
        return Access(at, self.limb_bytes, aligned=False)

    def load(self, b: Builder, block: Value) -> Value:
        return b.load(block, self.limb(), SECRET)

    def each_limb(self, b: Builder, blocks: Sequence[Value], body: Callable[..., None]) -> None:
        """Run body(b, *pointers) with pointers to each limb of these blocks, shared or not."""
        walk(b, BLOCK // self.limb_bytes, [(block, self.limb_bytes) for block in blocks], body)

    def copy(self, b: Builder, to: Value, source: Value) -> None:
        self.each_limb(b, [to, source], lambda b, to, source: b.store(to, self.limb(), self.load(b, source)))

    def refresh(self, b: Builder, to: Value, source: Value) -> None:
        """Copy a shared block, perhaps onto itself, with fresh masks."""

        def refresh(b: Builder, to: Value, source: Value) -> None:
            b.store(to, self.limb(), b.refresh(self.load(b, source)))

        self.each_limb(b, [to, source], refresh)

    def add(self, b: Builder, to: Value, source: Value) -> None:
        def add(b: Builder, to: Value, source: Value) -> None:
            addend = self.load(b, source)
            b.store(to, self.limb(), b.xor(self.load(b, to), addend))

        self.each_limb(b, [to, source], add)

    @cached_property
    def add_public(self) -> Body:
        def add(b: Builder, block: Value, source: Value) -> None:
            b.store(block, self.limb(), b.xor(self.load(b, block), b.load(source, self.public_limb())))

        def body(b: Builder, args: list[Value]) -> list[Value]:
            self.each_limb(b, args, add)
            return []

        return routine("add_public", "Adds 16 bytes that are not masked to a shared block.", body)

    @cached_property
    def _product(self) -> Body:
        return routine("masked_and", "The product of any two sharings.", lambda b, x: [b.and_(x[0], x[1])])

    def product(self, b: Builder, x: Value, y: Value) -> Value:
        return self._product(b, [x, y])[0]

    def encrypt(self, b: Builder, keys: Value, *blocks: Value) -> None:
        """One or two shared blocks, in place, and in one batch if it has room."""
        for at in range(0, len(blocks), self._room):
            some = blocks[at : at + self._room]
            self._encrypt(b, [keys, *some, *some[: self._room - len(some)]])

    @property
    def _parts(self) -> list[Access]:
        """The words of one share of a block. A wider word takes copies of it."""
        size = min(self.memory.word_bytes, BLOCK)
        return [self._part(at, size) for at in range(0, BLOCK, size)]

    def _part(self, at: int, size: int) -> Access:
        return Access(at, size, self.aes.rounds.aligned and size == self.memory.word_bytes)

    @property
    def _room(self) -> int:
        return min(2, self.aes.rounds.layout.words // len(self._parts))

    @cached_property
    def _encrypt(self) -> Body:
        memory, rounds, layout = self.memory, self.aes.rounds, self.aes.rounds.layout

        def pack(b: Builder, state: Value, *blocks: Value) -> None:
            words = [b.load(block, part, SOME_SHARE) for block in blocks for part in self._parts]
            # The idle lanes get their masks from the first round key, and are never unmasked.
            words += [b.const(0)] * (layout.words - len(words))
            memory.store_shares(b, state, layout.pack(b, words))

        def unpack(b: Builder, state: Value, *blocks: Value) -> None:
            shares = memory.load_shares(b, state, layout.words)
            words = layout.unpack(b, rounds.shift_rows(b, shares, self.aes.drift))
            places = [(block, part) for block in blocks for part in self._parts]
            for (block, part), word in zip(places, words, strict=False):
                b.store(block, part, word)

        def body(b: Builder, args: list[Value]) -> list[Value]:
            keys, *blocks = args
            state = b.array("state", memory.size(layout.words))
            arrays = [(state, memory.word_bytes), *((block, BLOCK) for block in blocks)]
            with b.stage(Stage.PACK):
                memory.each_share(b, arrays, pack)
            memory.store(b, state, self.aes.encrypt(b, [keys, *memory.load(b, state, layout.words)]))
            with b.stage(Stage.UNPACK):
                memory.each_share(b, arrays, unpack)
            return []

        return routine("encrypt_blocks", "Encrypts shared blocks in place.", body)


def walk(
    b: Builder, count: int | Value, arrays: Sequence[tuple[Value, int]], body: Callable[..., object]
) -> None:
    """Run body(b, *pointers) `count` times. Each array is a pointer and its step."""

    def step(b: Builder, pointers: list[Value]) -> list[Value]:
        body(b, *pointers)
        return [b.advance(pointer, by) for pointer, (_, by) in zip(pointers, arrays, strict=True)]

    b.loop(count, [pointer for pointer, _ in arrays], step)


def _transfer(blocks: SharedBlocks, name: str, contract: str, step: Callable[..., None]) -> Function:
    b = blocks.builder(Stage.MODE)
    arrays = [(b.param("to"), blocks.size), (b.source("from"), blocks.size)]
    walk(b, b.param("blocks", "count"), arrays, step)
    return b.function(name, contract=contract)


def copy_blocks(blocks: SharedBlocks) -> Function:
    contract = "Copies shared blocks. It draws nothing, so it cannot fail."
    return _transfer(blocks, "copy_blocks", contract, blocks.copy)


def refresh_blocks(blocks: SharedBlocks) -> Function:
    contract = "Copies shared blocks, with fresh masks."
    return _transfer(blocks, "refresh_blocks", contract, blocks.refresh)


def add_blocks(blocks: SharedBlocks) -> Function:
    contract = "Adds shared blocks to others."
    return _transfer(blocks, "add_blocks", contract, blocks.add)
