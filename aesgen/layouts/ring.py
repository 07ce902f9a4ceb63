"""Any number of blocks in a bitsliced layout, as a ring along which they can move.

Where the layout holds too few blocks, the ring has several groups of words, and block j is in slot
j // groups of group j % groups. So a step along the ring moves lanes in the first group only. Slots that
are left over stay idle. A vector wider than 128 bits holds a ring of its own in each 128.

Blocks go in and out a slice at a time. Slice i is one word of every block, each in the form that
`layout.lone_block` packs, and it lies in `places(i)` of the ring's words.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import gcd

from aesgen.ir.builder import Builder
from aesgen.ir.ops import repeat
from aesgen.ir.program import Value
from aesgen.layouts.bitsliced import Bitsliced
from aesgen.layouts.layout import Cell, State
from aesgen.layouts.packing import Swap, exchange


@dataclass(frozen=True)
class Ring:
    layout: Bitsliced
    length: int  # a multiple of `groups`

    @property
    def groups(self) -> int:
        return -(-self.length // self.layout.slots)

    @property
    def words(self) -> int:
        return self.groups * self.layout.words

    @property
    def slices(self) -> int:
        return self.layout.words // self.layout.slots

    @property
    def parallel_blocks(self) -> int:
        """How many blocks share a slot, each in a ring of its own."""
        return self.layout.blocks // self.layout.slots

    def step(self, b: Builder, state: State, group: int) -> State:
        """One group of the ring in which each block j has become block j + 1."""
        size, used = self.layout.words, self.length // self.groups * self.parallel_blocks
        before = state[(group - 1) % self.groups * size :][:size]

        def source(cell: Cell) -> Cell | None:
            return (
                cell._replace(block=(cell.block - self.parallel_blocks) % used) if cell.block < used else None
            )

        return before if group else self.layout.move(b, before, source)

    def places(self, number: int) -> list[int]:
        slots = self.layout.slots
        return [at + k for at in range(number * slots, self.words, self.layout.words) for k in range(slots)]

    def separate(self, b: Builder, words: State) -> list[Value]:
        """From the words at the places of a slice, to one word for each block."""
        slots = self.layout.slots
        groups = [exchange(b, words[at : at + slots], _swaps(1, slots)) for at in range(0, len(words), slots)]
        return [groups[j % self.groups][j // self.groups] for j in range(self.length)]

    def join(self, b: Builder, blocks: Mapping[int, Value]) -> State:
        """The inverse of `separate`, given blocks by number. The others are zero, and cost nothing."""
        slots, zero = self.layout.slots, b.const(0)
        # Only every so many slots are filled, so the last exchanges come down to a shift and a mask.
        gap = gcd(slots, *(j // self.groups for j in blocks))
        filled = repeat(1, gap, b.word_bits)
        words = []
        for group in range(self.groups):
            some = [blocks.get(slot * self.groups + group, zero) for slot in range(0, slots, gap)]
            for word in exchange(b, some, _swaps(gap, slots)[::-1]):
                words += [b.keep(b.shift(word, -k), filled) for k in range(gap)]
        return words


def _swaps(gap: int, slots: int) -> list[Swap]:
    """They transpose the words of every so many slots."""
    first = gap.bit_length() - 1
    return [(axis, axis - first) for axis in range(first, slots.bit_length() - 1)]
