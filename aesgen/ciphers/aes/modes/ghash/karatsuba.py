"""A Toeplitz matrix times a vector over GF(2), by Karatsuba's method all the way down to single bits.

    T x = collect(expand(T) & evaluate(x))

A matrix of n rows is given by its diagonals, in 2 n bits: an entry is bit n - 1 + row - column. In halves,

    | T1 T0 | | low  |     | (T0 + T1) high + T1 (low + high) |
    | T2 T1 | | high |  =  | (T1 + T2) low  + T1 (low + high) |

All three maps are linear, so only the ANDs between them need gadgets: 27 for 64 rows in limbs of 32, where
the schoolbook method takes 128. `expand` costs more than the other two together, but serves many vectors.

Once a vector is down to one limb, the halves of two limbs are regrouped into one limb of low halves and one
of high halves, so that the lanes stay full.
"""

from collections.abc import Callable
from dataclasses import dataclass

from aesgen.ciphers.aes.modes.numbers import Number
from aesgen.ciphers.rounds import add
from aesgen.ir.builder import Builder
from aesgen.ir.ops import ones, repeat
from aesgen.ir.program import Value
from aesgen.layouts.lanes import swap_lanes

Split = Callable[[Builder, Number], list[Number]]


def split_vector(b: Builder, x: Number) -> list[Number]:
    low, high = _parts(x, 2)
    return [low, high, add(b, low, high)]


def split_matrix(b: Builder, diagonals: Number) -> list[Number]:
    """The three matrices by which those vectors are multiplied."""
    q0, q1, q2, q3 = _parts(diagonals, 4)
    middle = add(b, q1, q2)
    return [middle + add(b, q2, q3), add(b, q0, q1) + middle, q1 + q2]


def join(b: Builder, of_low: Number, of_high: Number, of_sum: Number) -> Number:
    """The whole product, from those three."""
    return add(b, of_high, of_sum) + add(b, of_low, of_sum)


def split_all(b: Builder, number: Number, split: Split, times: int) -> list[Number]:
    numbers = [number]
    for _ in range(times):
        numbers = [part for each in numbers for part in split(b, each)]
    return numbers


def join_all(b: Builder, products: list[Number]) -> Number:
    while len(products) > 1:
        products = [join(b, *products[at : at + 3]) for at in range(0, len(products), 3)]
    return products[0]


@dataclass(frozen=True)
class Karatsuba:
    limbs: int  # of a vector; a power of two
    limb_bits: int

    @property
    def points(self) -> int:
        """The words that `evaluate` and `expand` give."""
        return self._counts[-1]

    def evaluate(self, b: Builder, x: Number) -> list[Value]:
        return self._descend(b, x, split_vector)

    def expand(self, b: Builder, diagonals: Number) -> list[Value]:
        return self._descend(b, diagonals, split_matrix)

    def collect(self, b: Builder, products: list[Value]) -> Number:
        words = list(products)
        for width, count in reversed(list(zip(self._widths, self._counts, strict=False))):
            if count % 2:
                words.insert(-1, b.shift(words[-2], -width))
            triples = (_parts(words[at : at + 3], 3) for at in range(0, len(words), 3))
            words = [word for each in triples for word in self._regroup(b, join(b, *each), width)][:count]
        return join_all(b, [[word] for word in words])

    def _descend(self, b: Builder, number: Number, split: Split) -> list[Value]:
        numbers = split_all(b, number, split, self.limbs.bit_length() - 1)
        for width in self._widths:
            is_odd = len(numbers) % 2
            if is_odd:
                numbers.append([b.const(0)] * len(numbers[0]))
            narrower: list[Number] = []
            for first, second in zip(numbers[::2], numbers[1::2], strict=True):
                pairs = zip(first, second, strict=True)
                narrower += split(b, [word for pair in pairs for word in self._regroup(b, list(pair), width)])
            if is_odd:  # the last three are half empty, so two of them can share their limbs
                low, high = narrower[-3:-1]
                narrower[-3:-1] = [add(b, low, [b.shift(word, width) for word in high])]
            numbers = narrower
        return [each[0] for each in numbers]

    @property
    def _widths(self) -> list[int]:
        """Of the vectors within a limb, after each halving."""
        return [self.limb_bits >> level for level in range(1, self.limb_bits.bit_length())]

    @property
    def _counts(self) -> list[int]:
        """The words before each of those halvings, and after the last."""
        counts = [3 ** (self.limbs.bit_length() - 1)]
        for _ in self._widths:
            counts.append((3 * counts[-1] + 1) // 2)
        return counts

    def _regroup(self, b: Builder, pair: Number, width: int) -> Number:
        """Its own inverse."""
        return list(swap_lanes(b, pair[0], pair[1], repeat(ones(width), 2 * width, self.limb_bits), width))


def _parts(x: Number, count: int) -> list[Number]:
    size = len(x) // count
    return [x[at : at + size] for at in range(0, len(x), size)]
