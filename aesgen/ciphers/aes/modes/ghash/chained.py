"""GHASH a block at a time: add it to the total, and multiply that by the key."""

from aesgen.ciphers.aes.modes.blocks import BLOCK, SharedBlocks, walk
from aesgen.ciphers.aes.modes.ghash.integers import IntegerMultiplier, has_multiplier
from aesgen.ciphers.aes.modes.ghash.points import PointMultiplier
from aesgen.ir import Stage
from aesgen.ir.builder import Builder
from aesgen.ir.program import Function, Value


def ghash(blocks: SharedBlocks) -> Function:
    b = blocks.builder(Stage.GHASH)
    total, key, source = b.param("total"), b.param("key"), b.source("in")
    by_key = (IntegerMultiplier if has_multiplier(blocks) else PointMultiplier)(b, blocks)

    def absorb(b: Builder, source: Value) -> None:
        absorb_block(b, blocks, by_key, total, source)

    by_key.take_key(b, key)
    walk(b, b.param("blocks", "count"), [(source, BLOCK)], absorb)
    contract = "Refreshes the key. Adds each block to the shared total, refreshes that, and multiplies it."
    return b.function("ghash", contract=contract)


def absorb_block(
    b: Builder, blocks: SharedBlocks, by_key: IntegerMultiplier | PointMultiplier, total: Value, source: Value
) -> None:
    def add(b: Builder, total: Value, source: Value) -> None:
        added = b.xor(blocks.load(b, total), b.load(source, blocks.public_limb()))
        b.store(total, blocks.limb(), b.refresh(added))

    blocks.each_limb(b, [total, source], add)
    by_key.multiply(b, total)
