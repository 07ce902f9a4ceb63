"""The linear maps of GHASH's field.

A block is a big-endian number whose top bit is x^0, so a shift right multiplies by x. Its *series* is the
block divided by the field's polynomial: bit k of that is the coefficient of x^127 in the block times x^k.
The series of X H starts with a Toeplitz matrix times X, and the diagonals of that matrix are the series of H.
So a product needs no reduction, and the dearer half of its linear work is on one factor alone.
"""

from aesgen.ciphers.aes.modes.blocks import BLOCK
from aesgen.ciphers.aes.modes.numbers import Number, Numbers
from aesgen.ir.ops import ones, repeat
from aesgen.ir.program import Value

_REDUCTION = (1, 2, 7)  # x^128 is 1 plus these powers of x


def fold(n: Numbers, number: Number) -> Number:
    """From a block to the first 128 bits of its series, and back."""
    return n.add(number, *(n.shift(number, 8 * BLOCK - power) for power in _REDUCTION))


def diagonals(n: Numbers, block: Number) -> Number:
    """The first 256 bits of its series."""
    first = fold(n, block)
    return first + fold(n, _times_top(n, first))


def square(n: Numbers, block: Number) -> Number:
    """Each power of x is doubled, so bit k goes to bit 2 k + 1 of a number of two blocks."""
    b, bits = n.b, 8 * n.limb_bytes

    def spread(limb: Value) -> Value:
        limb, width = b.keep(limb, ones(bits // 2)), bits // 2
        while width := width // 2:
            limb = b.keep(b.xor(limb, b.shift(limb, width)), repeat(ones(width), 2 * width, bits))
        return b.shift(limb, 1)

    both = [spread(half) for limb in block for half in (limb, b.shift(limb, -bits // 2))]
    return n.add(both[len(block) :], _times_top(n, fold(n, both[: len(block)])))


def _times_top(n: Numbers, number: Number) -> Number:
    """By x^128, less what overflows."""
    return n.add(number, *(n.shift(number, -power) for power in _REDUCTION))
