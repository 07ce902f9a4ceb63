"""GHASH on long runs, where most products are of a public block and a power of the key, and need no gadget.

    (((T + C1) H + C2) H ... + Cn) H  =  (T + C1) H^n  +  C2 H^(n-1) + ... + Cn H

A power is dear to take to its points, and large there. So each in turn serves every group of n blocks, and
the groups keep their sums until the highest power chains them. They lie in the caller's memory, since every
kernel would pay to wipe a larger frame.
"""

from aesgen.ciphers.aes.modes.blocks import BLOCK, SharedBlocks, walk
from aesgen.ciphers.aes.modes.ghash.chained import absorb_block
from aesgen.ciphers.aes.modes.ghash.points import PointMultiplier
from aesgen.ciphers.aes.modes.ghash.series import square
from aesgen.ciphers.aes.modes.numbers import Numbers
from aesgen.ir import Stage
from aesgen.ir.builder import Builder, routine
from aesgen.ir.program import Function, Value

GROUP = 8  # blocks, and powers; even


def ghash_groups(blocks: SharedBlocks) -> Function:
    b, size = blocks.builder(Stage.GHASH), blocks.size
    total, key, powers = b.param("total"), b.param("key"), b.param("work")
    source, groups = b.source("in"), b.param("groups", "count")
    by_key, sums = PointMultiplier(b, blocks), b.advance(powers, GROUP * size)
    product = powers  # the first of them is only needed to make the others

    def add_product(b: Builder, to: Value, source: Value) -> None:
        by_key.multiply_public(b, product, source)
        blocks.add(b, to, product)

    def add_products(b: Builder, next_power: Value, source: Value) -> None:
        walk(b, groups, [(sums, size), (source, GROUP * BLOCK)], add_product)
        by_key.take_key(b, next_power)

    def chain(b: Builder, rest: Value, source: Value) -> None:
        absorb_block(b, blocks, by_key, total, source)
        blocks.refresh(b, total, total)  # so that a proof of the sum need not look into the product
        blocks.add(b, total, rest)

    by_key.take_key(b, key)
    _raise(b, blocks, by_key, powers, key)
    last = b.advance(source, (GROUP - 1) * BLOCK)
    walk(b, GROUP - 1, [(b.advance(powers, size), size), (last, -BLOCK)], add_products)
    walk(b, groups, [(sums, size), (source, GROUP * BLOCK)], chain)
    contract = (
        f"As ghash, on groups of {GROUP} blocks, of which only the first takes gadgets. "
        f"Work is {GROUP} + groups shared blocks of zeros, and is left full of shares."
    )
    return b.function("ghash_groups", contract=contract)


def _raise(b: Builder, blocks: SharedBlocks, by_key: PointMultiplier, powers: Value, key: Value) -> None:
    """The key to the powers 1 to GROUP. The even ones are squares, which are linear."""
    size = blocks.size

    def square_share(b: Builder, to: Value, root: Value) -> None:
        n = Numbers(b, blocks.limb_bytes)
        n.store(to, square(n, n.load(root)))

    def square_block(b: Builder, args: list[Value]) -> list[Value]:
        with b.stage(Stage.GHASH):
            blocks.memory.each_share(b, [(block, BLOCK) for block in args], square_share)
        return []

    def next_two(b: Builder, root: Value, even: Value) -> None:
        double(b, [even, root])
        blocks.refresh(b, b.advance(even, size), even)
        by_key.multiply(b, b.advance(even, size))

    double = routine("ghash_square", "Squares a shared block into another.", square_block)
    blocks.refresh(b, powers, key)
    walk(b, GROUP // 2 - 1, [(powers, size), (b.advance(powers, size), 2 * size)], next_two)
    double(b, [b.advance(powers, (GROUP - 1) * size), b.advance(powers, (GROUP // 2 - 1) * size)])
