"""The state of AEGIS, its update and its keystream.

The state stays bitsliced and shared in the caller's memory, as one ring of blocks for each lane. Outside
it, a block is a list of words in the layout's form for a lone block.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from aesgen.ciphers.aegis.variants import BLOCK, Variant
from aesgen.ciphers.rounds import AFFINE_CONSTANT, Rounds
from aesgen.ir import Stage
from aesgen.ir.builder import SECRET, Body, Builder, routine
from aesgen.ir.memory import Sharings
from aesgen.ir.ops import ones
from aesgen.ir.program import Access, Function, Value
from aesgen.layouts import State
from aesgen.layouts.bitsliced import Bitsliced
from aesgen.layouts.ring import Ring


@dataclass(frozen=True)
class Core:
    rounds: Rounds
    variant: Variant

    @cached_property
    def ring(self) -> Ring:
        assert isinstance(self.rounds.layout, Bitsliced)
        return Ring(self.rounds.layout, len(self.variant.initial))

    @property
    def memory(self) -> Sharings:
        return self.rounds.memory

    @property
    def parallel_blocks(self) -> int:
        """The lanes that share their words. Any further part of a vector is idle."""
        return min(self.variant.lanes, self.ring.parallel_blocks)

    @property
    def rings(self) -> int:
        return self.variant.lanes // self.parallel_blocks

    @property
    def ring_bytes(self) -> int:
        return self.memory.size(self.ring.words)

    @property
    def key_bytes(self) -> int:
        return BLOCK * self.variant.key_blocks

    @property
    def chunk_bytes(self) -> int:
        return BLOCK * self.variant.lanes * len(self.variant.inlets)

    def builder(self) -> Builder:
        return Builder(self.ring.layout.word_bits)

    # Blocks, to and from bytes.

    def blocks(self, words: State) -> list[State]:
        return [words[at : at + self.ring.slices] for at in range(0, len(words), self.ring.slices)]

    def places(self, first: int, length: int = BLOCK, aligned: bool = False, stride: int = 0) -> list[Access]:
        size = min(length, self.memory.word_bytes)
        aligned = aligned and size == self.memory.word_bytes
        return [Access(first + at, size, aligned, stride) for at in range(0, length, size)]

    def read_block(self, b: Builder, pointer: Value, number: int, stride: int = 0) -> State:
        """The same for every lane. With a stride it is in shares."""
        places = self.places(BLOCK * number, stride=stride)
        return self.pack(b, [b.load(pointer, at, SECRET if stride else None) for at in places])

    @cached_property
    def _chunk_places(self) -> list[Access]:
        """Of the part of a chunk that belongs to the first ring."""
        starts = range(0, self.chunk_bytes, BLOCK * self.variant.lanes)
        return [
            at
            for start in starts
            for at in self.places(start, BLOCK * self.parallel_blocks, self.rounds.aligned)
        ]

    def read_chunk(self, b: Builder, pointer: Value) -> State:
        with b.stage(Stage.PACK):
            return [b.load(pointer, at) for at in self._chunk_places]

    def write_chunk(self, b: Builder, pointer: Value, words: State) -> None:
        with b.stage(Stage.UNPACK):
            for at, word in zip(self._chunk_places, words, strict=True):
                b.store(pointer, at, word)

    def pack(self, b: Builder, words: State) -> State:
        with b.stage(Stage.PACK):
            return [w for block in self.blocks(words) for w in self.ring.layout.lone_block.pack(b, block)]

    def unpack(self, b: Builder, words: State) -> State:
        with b.stage(Stage.UNPACK):
            return [w for block in self.blocks(words) for w in self.ring.layout.lone_block.unpack(b, block)]

    def constant(self, b: Builder, blocks: Sequence[bytes]) -> State:
        """One block for each of the lanes that run in parallel."""
        number, bits = int.from_bytes(b"".join(blocks), "little"), b.word_bits
        return self.pack(b, [b.const(number >> k * bits & ones(bits)) for k in range(self.ring.slices)])

    # The state of one ring.

    def load(self, b: Builder, state: Value, places: Sequence[int]) -> State:
        return [b.load(state, self.memory.access(at), SECRET) for at in places]

    def slice(self, b: Builder, state: Value, number: int) -> list[Value]:
        return self.ring.separate(b, self.load(b, state, self.ring.places(number)))

    def joined(self, b: Builder, blocks: dict[int, State], number: int) -> dict[int, Value]:
        """By place, one slice of the state that has these blocks, and zeros in the others."""
        words = {j: block[number] for j, block in blocks.items()}
        return dict(zip(self.ring.places(number), self.ring.join(b, words), strict=True))

    @cached_property
    def update(self) -> Function:
        ring, layout, forward = self.ring, self.ring.layout, self.rounds.forward
        b = self.builder()
        state = b.param("state")
        chunk = [b.param("chunk", "word", SECRET) for _ in self._chunk_places]
        inline = self.rounds.inline and ring.words == layout.group
        mixed: State = []
        for group in range(ring.groups):
            substituted: State = []
            for at in range(0, layout.words, layout.group):
                with b.stage(Stage.ROTATE_BLOCKS):  # loaded afresh, so that nothing waits through a call
                    moved = ring.step(b, self.load(b, state, range(ring.words)), group)
                substituted += forward.sub_bytes(b, moved[at : at + layout.group], inline)
            mixed += forward.mix_columns(b, self.rounds.shift_rows(b, substituted, 1))
        with b.stage(Stage.FEEDBACK):
            constant = layout.constant(b, lambda cell: AFFINE_CONSTANT) * ring.groups
            inlets = dict(zip(self.variant.inlets, self.blocks(chunk), strict=True))
            for number in range(ring.slices):
                for at, word in self.joined(b, inlets, number).items():
                    (old,) = self.load(b, state, [at])
                    self.memory.store(b, state, [b.xor(old, word, constant[at], mixed[at])], at)
        return b.function(
            "update", contract="Adds to each block a round of the one before, and then a chunk."
        )

    @cached_property
    def keystream(self) -> Body:
        def body(b: Builder, args: list[Value]) -> State:
            slices = []
            with b.stage(Stage.KEYSTREAM):
                for number in range(self.ring.slices):
                    s = self.slice(b, args[0], number)
                    slices.append(
                        [
                            b.xor(*(s[j] for j in added), b.and_(s[x], s[y], "keystream"))
                            for added, (x, y) in self.variant.keystream
                        ]
                    )
            return list(chain(*zip(*slices, strict=True)))

        return routine("next_keystream", "The keystream of a state, in shares.", body)
