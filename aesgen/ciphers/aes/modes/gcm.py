"""What GCM (SP 800-38D) does in shares: GHASH, and the counter that comes from a hashed nonce."""

from dataclasses import dataclass
from functools import cached_property

from aesgen.ciphers.aes.modes.blocks import BLOCK, SharedBlocks, walk
from aesgen.ciphers.aes.modes.karatsuba import Karatsuba, halve, join
from aesgen.ciphers.aes.modes.numbers import Number, Numbers
from aesgen.ir import Stage
from aesgen.ir.builder import SECRET, Body, Builder, routine
from aesgen.ir.ops import ones
from aesgen.ir.program import Access, Function, Value

_REDUCTION = (1, 2, 7)  # x^128 is 1 plus these powers of x
_COUNTER_BYTES = 4


def ghash(blocks: SharedBlocks) -> Function:
    b = blocks.builder(Stage.GHASH)
    total, key, source = b.param("total"), b.param("key"), b.source("in")

    def prepare(b: Builder, total: Value, key: Value, source: Value) -> None:
        added = b.xor(blocks.load(b, total), b.load(source, blocks.public_limb()))
        for block, limb in ((total, added), (key, blocks.load(b, key))):
            b.store(block, blocks.limb(), b.refresh(limb))

    def absorb(b: Builder, source: Value) -> None:
        blocks.each_limb(b, [total, key, source], prepare)
        _Field(blocks).multiply(b, total, key)

    walk(b, b.param("blocks", "count"), [(source, BLOCK)], absorb)
    contract = "Adds each block to the shared total, refreshes that and the key, and multiplies them."
    return b.function("ghash", contract=contract)


@dataclass(frozen=True)
class _Field:
    """A block is a big-endian number whose top bit is x^0, so a shift right multiplies by x.

    The first step of Karatsuba's method is a loop, which cuts the code and the scratch memory to a third.
    """

    blocks: SharedBlocks

    @property
    def _half(self) -> Karatsuba:
        return Karatsuba(BLOCK // 2 // self.blocks.limb_bytes, 8 * self.blocks.limb_bytes)

    def multiply(self, b: Builder, x: Value, y: Value) -> None:
        """Replace x by x y. The two must be shared independently."""
        memory, half = self.blocks.memory, self._half
        factors = [b.array(name, memory.size(3 * half.limbs)) for name in ("x", "y")]
        points = [b.array(name, memory.size(half.points)) for name in ("x_points", "y_points")]
        products = b.array("products", memory.size(6 * half.limbs))

        def multiply_halves(b: Builder, product: Value, *factors: Value) -> None:
            for pair in zip(points, factors, strict=True):
                self._evaluate(b, list(pair))
            pairs = [(array, memory.size(1)) for array in points]
            walk(b, half.points, pairs, lambda b, *pair: self._multiply_points(b, list(pair)))
            memory.each_share(b, [(product, memory.word_bytes), (points[0], memory.word_bytes)], self._join)

        for pair in zip(factors, (x, y), strict=True):
            self._split(b, list(pair))
        step = memory.size(half.limbs)
        walk(b, 3, [(products, 2 * step), *((array, step) for array in factors)], multiply_halves)
        memory.each_share(b, [(x, BLOCK), (products, memory.word_bytes)], self._reduce)

    @cached_property
    def _split(self) -> Body:
        def one_share(b: Builder, to: Value, block: Value) -> None:
            factors = halve(b, Numbers(b, self.blocks.limb_bytes).load(block))
            self._store(b, to, [limb for factor in factors for limb in factor])

        def body(b: Builder, args: list[Value]) -> list[Value]:
            memory = self.blocks.memory
            memory.each_share(b, [(args[0], memory.word_bytes), (args[1], BLOCK)], one_share)
            return []

        return routine("ghash_split", "The two halves of a shared block, and their sum.", body)

    @cached_property
    def _evaluate(self) -> Body:
        def one_share(b: Builder, to: Value, factor: Value) -> None:
            self._store(b, to, self._half.evaluate(b, self._load(b, factor, self._half.limbs)))

        def body(b: Builder, args: list[Value]) -> list[Value]:
            memory = self.blocks.memory
            memory.each_share(b, [(pointer, memory.word_bytes) for pointer in args], one_share)
            return []

        return routine("ghash_evaluate", "The sums of a factor's bits that Karatsuba's method takes.", body)

    @cached_property
    def _multiply_points(self) -> Body:
        """Every left operand is linear in x and every right one in y, so none needs a refresh."""

        def body(b: Builder, args: list[Value]) -> list[Value]:
            memory = self.blocks.memory
            (x,), (y,) = (memory.load(b, pointer, 1) for pointer in args)
            memory.store(b, args[0], [b.and_(x, y)])
            return []

        return routine("ghash_product", "Multiplies one shared word by another.", body, independent=True)

    def _join(self, b: Builder, to: Value, points: Value) -> None:
        self._store(b, to, self._half.interpolate(b, self._load(b, points, self._half.points)))

    def _reduce(self, b: Builder, block: Value, products: Value) -> None:
        n, size = Numbers(b, self.blocks.limb_bytes), 2 * self._half.limbs
        parts = (self._load(b, products, size, k * size) for k in range(3))
        product = n.shift(join(b, *parts), 1)  # it has 255 bits, and x^0 belongs at the top of 256
        excess, rest = product[:size], product[size:]
        excess = n.add(excess, *(n.shift(excess, 8 * BLOCK - power) for power in _REDUCTION))
        n.store(block, n.add(rest, excess, *(n.shift(excess, -power) for power in _REDUCTION)))

    def _load(self, b: Builder, array: Value, limbs: int, first: int = 0) -> Number:
        return [self.blocks.memory.load_share(b, array, first + k) for k in range(limbs)]

    def _store(self, b: Builder, array: Value, number: Number) -> None:
        for k, limb in enumerate(number):
            self.blocks.memory.store_share(b, array, k, limb)


def count_shared(blocks: SharedBlocks) -> Function:
    b = blocks.builder(Stage.COUNTER)
    batch, counter = b.param("batch"), b.param("counter")
    byte = Access(0, 1, aligned=False, stride=BLOCK)

    def next_byte(b: Builder, at: Value, carry: Value) -> list[Value]:
        """The byte before `at`, and its bits above the carry into it."""
        at = b.advance(at, -1)
        return [at, b.xor(b.shift(b.load(at, byte, SECRET), 1), carry)]

    def add_carry(b: Builder, carried: list[Value]) -> list[Value]:
        at, carries = carried
        # Lane k comes to hold the carry into bit k, which is the AND of lanes 0 to k.
        for distance in (1, 2, 4, 8):
            lower = b.xor(b.shift(carries, distance), b.const(ones(distance)))
            carries = blocks.product(b, carries, lower)
        b.store(at, byte, b.xor(b.load(at, byte, SECRET), carries))
        return next_byte(b, at, b.keep(b.shift(carries, -8), 1))

    def copy(b: Builder, to: Value, counter: Value) -> None:
        limb = b.refresh(blocks.load(b, counter))
        b.store(counter, blocks.limb(), limb)
        b.store(to, blocks.limb(stride=blocks.aes.rounds.layout.batch_bytes), limb)

    def count(b: Builder, to: Value) -> None:
        b.loop(_COUNTER_BYTES, next_byte(b, b.advance(counter, BLOCK), b.const(1)), add_carry)
        blocks.each_limb(b, [to, counter], copy)

    walk(b, b.param("blocks", "count"), [(batch, BLOCK)], count)
    contract = "Steps the low 32 bits of a shared counter, and copies each new value to a shared batch."
    return b.function("count_shared", contract=contract)
