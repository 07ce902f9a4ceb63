"""Products of unmasked blocks, by a multiplier of integers whose time is constant.

Of factors that keep only every fourth bit, with eight bits in the shorter, no column of the product sums to
16. So no carry reaches the next kept bit, and those bits are the product over GF(2). Karatsuba's method goes
down to limbs, and then twice more, over the four ways to keep every fourth bit.
"""

from aesgen.ciphers.aes.modes.blocks import SharedBlocks, walk
from aesgen.ciphers.aes.modes.ghash.karatsuba import join_all, split_all, split_matrix, split_vector
from aesgen.ciphers.aes.modes.ghash.series import diagonals, fold
from aesgen.ciphers.aes.modes.numbers import Number, Numbers
from aesgen.ir.builder import Builder
from aesgen.ir.ops import repeat
from aesgen.ir.program import Value
from aesgen.target import CONSTANT_TIME_MULTIPLY

_LIMB_BYTES = 4
_PHASES = 4
_KEPT = repeat(1, _PHASES, 8 * _LIMB_BYTES)
_HALVINGS = 2  # of a block into limbs, and again of a limb into phases
_PRODUCTS = 3**_HALVINGS


def has_multiplier(blocks: SharedBlocks) -> bool:
    """No leakage model describes the inside of a multiplier, so shares keep out of it."""
    target = blocks.target
    can_multiply = target.is_assembly and {"dsp", CONSTANT_TIME_MULTIPLY} <= {*target.features}
    return can_multiply and blocks.memory.shares == 1


class IntegerMultiplier:
    def __init__(self, b: Builder, blocks: SharedBlocks) -> None:
        self._memory = blocks.memory
        self._step = self._memory.size(2 * _PRODUCTS)
        self._matrix = b.array("key_points", _PRODUCTS * self._step)
        self._vector = b.array("points", self._memory.size(_PRODUCTS))

    def take_key(self, b: Builder, key: Value) -> None:
        memory, n = self._memory, Numbers(b, _LIMB_BYTES)

        def expand(b: Builder, matrix: Value) -> None:
            n, number = Numbers(b, _LIMB_BYTES), memory.load_shares(b, matrix, 2)
            # An entry for each difference of two phases, aligned to give the product in the second limb.
            entries = [
                b.keep(limb, _KEPT) for by in range(_PHASES, -_PHASES, -1) for limb in n.shift(number, by)
            ]
            leaves = split_all(b, entries, split_matrix, _HALVINGS)
            memory.store_shares(b, matrix, [limb for leaf in leaves for limb in leaf[:2]])

        for k, number in enumerate(split_all(b, diagonals(n, n.load(key)), split_matrix, _HALVINGS)):
            memory.store_shares(b, b.advance(self._matrix, k * self._step), number)
        walk(b, _PRODUCTS, [(self._matrix, self._step)], expand)

    def multiply(self, b: Builder, block: Value) -> None:
        memory, n = self._memory, Numbers(b, _LIMB_BYTES)
        limbs = split_all(b, n.load(block), split_vector, _HALVINGS)
        memory.store_shares(b, self._vector, [limb for (limb,) in limbs])
        walk(b, _PRODUCTS, [(self._vector, memory.size(1)), (self._matrix, self._step)], self._multiply_limb)
        products = memory.load_shares(b, self._vector, _PRODUCTS)
        n.store(block, fold(n, join_all(b, [[limb] for limb in products])))

    def _multiply_limb(self, b: Builder, vector: Value, matrix: Value) -> None:
        memory = self._memory
        (limb,), key = memory.load_shares(b, vector, 1), memory.load_shares(b, matrix, 2 * _PRODUCTS)
        phases = [b.keep(b.shift(limb, -phase), _KEPT) for phase in range(_PHASES)]
        leaves = zip(key[::2], key[1::2], split_all(b, phases, split_vector, _HALVINGS), strict=True)
        rows: Number = join_all(b, [[b.op("middle-product", low, high, x)] for low, high, (x,) in leaves])
        product = b.xor(*(b.shift(b.keep(row, _KEPT), phase) for phase, row in enumerate(rows)))
        memory.store_shares(b, vector, [product])
