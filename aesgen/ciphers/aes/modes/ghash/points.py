"""Products with a shared key: linear maps take both factors to Karatsuba's points, which are multiplied."""

from aesgen.ciphers.aes.modes.blocks import BLOCK, SharedBlocks, walk
from aesgen.ciphers.aes.modes.ghash.karatsuba import Karatsuba, join, split_matrix, split_vector
from aesgen.ciphers.aes.modes.ghash.series import diagonals, fold
from aesgen.ciphers.aes.modes.numbers import Number, Numbers
from aesgen.ciphers.rounds import run_cycle
from aesgen.ir import Stage
from aesgen.ir.builder import Builder
from aesgen.ir.program import SOME_SHARE, Share, Value

_HALVES, _THIRDS = 2, 3  # of a vector, and of a matrix
_POINTS_A_TURN = 9  # of the loop over them, whose every turn may fetch randoms
_PUBLIC_POINTS_A_TURN = 3


class PointMultiplier:
    """The first step of Karatsuba's method is taken at each point, so the linear maps work on halves.

    In an array of points, the halves or thirds of each point lie together.
    """

    def __init__(self, b: Builder, blocks: SharedBlocks) -> None:
        self._blocks, self._memory, self._rounds = blocks, blocks.memory, blocks.aes.rounds
        self._half = Karatsuba(BLOCK // _HALVES // blocks.limb_bytes, 8 * blocks.limb_bytes)
        self._matrix = b.array("key_points", self._memory.size(_THIRDS * self._half.points))
        self._vector = b.array("points", self._memory.size(_HALVES * self._half.points))

    def take_key(self, b: Builder, key: Value) -> None:
        expand = self._rounds.once("ghash_key", "Refreshes a key, and takes it to its points.", self._expand)
        expand(b, [key, self._matrix, self._vector])

    def multiply(self, b: Builder, block: Value) -> None:
        """By that key, in place. The block must be shared independently of it."""
        multiply = self._rounds.once("ghash_product", "Multiplies a shared block by the key.", self._multiply)
        multiply(b, [block, self._matrix, self._vector])

    def multiply_public(self, b: Builder, product: Value, block: Value) -> None:
        """It is linear in the key, so it draws nothing, and the product's masks follow from the key's."""

        def at_point(b: Builder, args: list[Value]) -> list[Value]:
            return self._at_point(b, args, self._memory.load_shares(b, args[0], _HALVES, share=None))

        self._evaluate(b, self._vector, block, share=None)
        run_cycle(b, [at_point] * _PUBLIC_POINTS_A_TURN, self._half.points, [self._vector, self._matrix])
        self._collect(b, product, self._vector)

    def _expand(self, b: Builder, args: list[Value]) -> list[Value]:
        (key, matrix, scratch), memory, limbs = args, self._memory, 2 * self._half.limbs

        def split(b: Builder, to: Value, key: Value) -> None:
            n = Numbers(b, self._blocks.limb_bytes)
            thirds = split_matrix(b, diagonals(n, n.load(key)))
            memory.store_shares(b, to, [limb for third in thirds for limb in third])

        def refresh(b: Builder, limb: Value) -> None:
            memory.store(b, limb, [b.refresh(word) for word in memory.load(b, limb, 1)])

        def expand_share(b: Builder, to: Value, third: Value) -> None:
            memory.store_shares(b, to, self._half.expand(b, memory.load_shares(b, third, limbs)), _THIRDS)

        def expand_third(b: Builder, *arrays: Value) -> None:
            memory.each_share(b, [(array, memory.word_bytes) for array in arrays], expand_share)

        with b.stage(Stage.GHASH):
            self._blocks.refresh(b, key, key)
            memory.each_share(b, [(scratch, memory.word_bytes), (key, BLOCK)], split)
            # The three are related, so all but the last get masks of their own.
            walk(b, (_THIRDS - 1) * limbs, [(scratch, memory.size(1))], refresh)
            walk(b, _THIRDS, [(matrix, memory.size(1)), (scratch, memory.size(limbs))], expand_third)
        return []

    def _multiply(self, b: Builder, args: list[Value]) -> list[Value]:
        (block, matrix, vector), memory = args, self._memory

        def at_point(b: Builder, args: list[Value]) -> list[Value]:
            """The halves of the block and the thirds of the key are all shared independently."""
            with b.stage(Stage.GHASH):
                return self._at_point(b, args, memory.load(b, args[0], _HALVES))

        contract = "Multiplies at one point, and steps on."
        step = at_point if self._rounds.inline else self._rounds.once("ghash_point", contract, at_point, True)
        with b.stage(Stage.GHASH):
            memory.each_share(b, [(vector, memory.word_bytes), (block, BLOCK)], self._evaluate)
            run_cycle(b, [step] * _POINTS_A_TURN, self._half.points, [vector, matrix])
            self._collect(b, block, vector)
        return []

    def _evaluate(self, b: Builder, vector: Value, block: Value, share: Share = SOME_SHARE) -> None:
        def evaluate_half(b: Builder, to: Value, source: Value) -> None:
            number = Numbers(b, self._blocks.limb_bytes, BLOCK // _HALVES).load(source, share)
            self._memory.store_shares(b, to, self._half.evaluate(b, number), _HALVES)

        low = b.advance(block, BLOCK // _HALVES)
        walk(b, _HALVES, [(vector, self._memory.size(1)), (low, -BLOCK // _HALVES)], evaluate_half)

    def _at_point(self, b: Builder, args: list[Value], halves: Number) -> list[Value]:
        (vector, matrix), memory = args, self._memory
        pairs = zip(split_vector(b, halves), memory.load(b, matrix, _THIRDS), strict=True)
        memory.store(b, vector, join(b, *([b.and_(x, key)] for (x,), key in pairs)))
        return [b.advance(vector, memory.size(_HALVES)), b.advance(matrix, memory.size(_THIRDS))]

    def _collect(self, b: Builder, block: Value, vector: Value) -> None:
        contract = "From the products at the points to a block."
        self._rounds.once("ghash_collect", contract, self._collect_shares)(b, [block, vector])

    def _collect_shares(self, b: Builder, args: list[Value]) -> list[Value]:
        (block, vector), memory, half = args, self._memory, self._half

        def collect_half(b: Builder, points: Value) -> None:
            products = memory.load_shares(b, points, half.points, _HALVES)
            memory.store_shares(b, points, half.collect(b, products), _HALVES)

        def collect_share(b: Builder, to: Value, points: Value) -> None:
            walk(b, _HALVES, [(points, memory.size(1))], collect_half)
            n = Numbers(b, self._blocks.limb_bytes)
            limbs = memory.load_shares(b, points, _HALVES * half.limbs)
            n.store(to, fold(n, limbs[::_HALVES] + limbs[1::_HALVES]))

        with b.stage(Stage.GHASH):
            memory.each_share(b, [(block, BLOCK), (vector, memory.word_bytes)], collect_share)
        return []
