"""Products of polynomials over GF(2), by Karatsuba's method all the way down to single bits.

    x y = interpolate(evaluate(x) & evaluate(y))

Both maps are linear, so only the ANDs between them need gadgets: 27 for 64 bits in limbs of 32, where the
schoolbook method takes 128. Once a polynomial is down to one limb, the halves of two limbs are regrouped
into one limb of low halves and one of high halves, so that the lanes stay full.
"""

from dataclasses import dataclass

from aesgen.ciphers.aes.modes.numbers import Number
from aesgen.ciphers.rounds import add
from aesgen.ir.builder import Builder
from aesgen.ir.ops import ones, repeat
from aesgen.ir.program import Value
from aesgen.layouts.lanes import swap_lanes


def halve(b: Builder, x: Number) -> list[Number]:
    """The three factors that stand for x: its low half, its high half, and their sum."""
    low, high = _halves(x)
    return [low, high, add(b, low, high)]


def join(b: Builder, low: Number, high: Number, sums: Number) -> Number:
    """The whole product, from those of the three factors."""
    (low0, low1), (high0, high1), (sums0, sums1) = map(_halves, (low, high, sums))
    common = add(b, low1, high0)
    return low0 + add(b, add(b, common, low0), sums0) + add(b, add(b, common, high1), sums1) + high1


@dataclass(frozen=True)
class Karatsuba:
    limbs: int  # of a factor; a power of two
    limb_bits: int

    @property
    def points(self) -> int:
        """The words that `evaluate` gives."""
        return self._counts[-1]

    def evaluate(self, b: Builder, x: Number) -> list[Value]:
        factors = [x]
        while len(factors[0]) > 1:
            factors = [part for factor in factors for part in halve(b, factor)]
        words = [word for (word,) in factors]
        for width in self._widths:
            split = [
                word
                for pair in zip(words[::2], words[1::2], strict=False)
                for (word,) in halve(b, self._regroup(b, list(pair), width))
            ]
            # A word with no partner keeps both its halves, and their sums take another.
            odd = words[-1:] if len(words) % 2 else []
            words = split + odd + [b.xor(word, b.shift(word, -width)) for word in odd]
        return words

    def interpolate(self, b: Builder, points: list[Value]) -> Number:
        products = [[point, b.const(0)] for point in points]
        for width, count in reversed(list(zip(self._widths, self._counts, strict=False))):
            if count % 2:
                products.insert(-1, [b.shift(word, -width) for word in products[-2]])
            wider: list[Number] = []
            for at in range(0, len(products), 3):
                halves = _halves(join(b, *products[at : at + 3]))
                wider += map(list, zip(*(self._regroup(b, half, width) for half in halves), strict=True))
            products = wider[:count]
        while len(products) > 1:
            products = [join(b, *products[at : at + 3]) for at in range(0, len(products), 3)]
        return products[0]

    @property
    def _widths(self) -> list[int]:
        """Of the polynomials within a limb, after each halving."""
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


def _halves(x: Number) -> tuple[Number, Number]:
    return x[: len(x) // 2], x[len(x) // 2 :]
