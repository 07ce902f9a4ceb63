"""The kinds of operation, and what each computes."""

from collections.abc import Callable
from dataclasses import dataclass

from aesgen.ir.program import Lookup, Op, Statement

SHIFT_BITS = 64  # vector units shift within lanes of this size
SHUFFLE_BYTES = 16  # and shuffle within groups of this size


@dataclass(frozen=True)
class Kind:
    arity: int
    evaluate: Callable[..., int]  # (op, word bits, *arguments)
    linear: bool = False  # over GF(2), so that it applies to each share alone
    bilinear: bool = False  # a product: linear in either argument while the other stays fixed
    period: int | None = 1  # it treats every group of this many lanes alike and apart; None if it does not
    bijective: bool = False


def ones(bits: int) -> int:
    return (1 << bits) - 1


def repeat(pattern: int, width: int, bits: int) -> int:
    """Fill `bits` bits with copies of a pattern of `width` bits."""
    return pattern * (ones(bits) // ones(width))


def rotate_right(word: int, amount: int, bits: int) -> int:
    amount %= bits
    return (word >> amount | word << (bits - amount)) & ones(bits)


def _shift_left(op: Op, bits: int, x: int) -> int:
    lane = min(bits, SHIFT_BITS)
    return (x & repeat(ones(lane - op.imm), lane, bits)) << op.imm


def _shift_right(op: Op, bits: int, x: int) -> int:
    lane = min(bits, SHIFT_BITS)
    return x >> op.imm & repeat(ones(lane - op.imm), lane, bits)


def _shuffle(op: Op, bits: int, x: int) -> int:
    """Byte k of each group takes byte table[k] of that group, or zero where the table has -1."""
    data = x.to_bytes(bits // 8, "little")
    groups = range(0, len(data), SHUFFLE_BYTES)
    return int.from_bytes([data[at + k] if k >= 0 else 0 for at in groups for k in op.table], "little")


def _map_bytes(op: Op, bits: int, x: int) -> int:
    """The linear map on each byte under which bit k becomes byte k of `imm`."""
    lowest, result = repeat(1, 8, bits), 0
    for k, image in enumerate(op.imm.to_bytes(8, "little")):
        result ^= (x >> k & lowest) * image
    return result


def _multiply(op: Op, bits: int, x: int, y: int) -> int:
    """The product in each byte, modulo the polynomial `imm`. Bits from its degree up are ignored."""
    degree, lowest, result = op.imm.bit_length() - 1, repeat(1, 8, bits), 0
    for k in range(degree):
        result ^= x & (y >> k & lowest) * ones(degree)
        x = (x & lowest * ones(degree - 1)) << 1 ^ (x >> degree - 1 & lowest) * (op.imm & ones(degree))
    return result


def _double(op: Op, bits: int, x: int) -> int:
    """Each byte shifted left, plus `imm` where it overflows."""
    lowest = repeat(1, 8, bits)
    return (x & lowest * 0x7F) << 1 ^ (x >> 7 & lowest) * op.imm


def _middle_product(op: Op, bits: int, low: int, high: int, x: int) -> int:
    """The second word of a number of two words times one of one. `low` and `x` are signed."""

    def signed(word: int) -> int:
        return word - (word >> bits - 1 << bits)

    return high * x + (signed(low) * signed(x) >> bits) & ones(bits)


def _look_up(op: Op, bits: int, index: int) -> int:
    assert isinstance(op, Lookup)
    return op.within.entries[index] & ones(8 * op.imm)


def _same(op: Op, bits: int, x: int) -> int:
    return x


def _drawn(op: Op, bits: int) -> int:
    raise ValueError("a random word comes from the pool")


KINDS = {
    "const": Kind(0, lambda op, bits: op.imm),
    "xor": Kind(2, lambda op, bits, x, y: x ^ y, linear=True),
    "and": Kind(2, lambda op, bits, x, y: x & y, bilinear=True),
    "not": Kind(1, lambda op, bits, x: x ^ ones(bits), bijective=True),
    "shl": Kind(1, _shift_left, linear=True, period=None),
    "shr": Kind(1, _shift_right, linear=True, period=None),
    "shr32": Kind(1, lambda op, bits, x: (x & ones(32)) >> op.imm, linear=True, period=None),  # on 64 bits
    "ror": Kind(1, lambda op, bits, x: rotate_right(x, op.imm, bits), True, period=None, bijective=True),
    "shuffle": Kind(1, _shuffle, linear=True, period=None),
    "map-bytes": Kind(1, _map_bytes, linear=True, period=8),
    "multiply": Kind(2, _multiply, bilinear=True, period=8),
    # With carries, which no pass can mask.
    "sum": Kind(2, lambda op, bits, x, y: x + y & ones(bits), period=None),
    "middle-product": Kind(3, _middle_product, period=None),
    # For the table layouts, on words of 32 bits.
    "byte": Kind(1, lambda op, bits, x: x >> 8 * op.imm & 0xFF, linear=True, period=None),
    "double": Kind(1, _double, linear=True, period=8),
    "lookup": Kind(1, _look_up, period=None),
    # Pointers and counts.
    "advance": Kind(1, lambda op, bits, x: x + op.imm),
    "index": Kind(2, lambda op, bits, pointer, count: pointer + count),
    # The masking pass replaces these three; with one share they change nothing.
    "share": Kind(1, _same),
    "refresh": Kind(1, _same),
    "unmask": Kind(1, _same),
    # The next word of the pool that a Refill filled.
    "random": Kind(0, _drawn),
}


def is_product(statement: Statement) -> bool:
    """Whether it multiplies two secrets, which is the one thing that cannot be done share by share."""
    return (
        isinstance(statement, Op)
        and KINDS[statement.kind].bilinear
        and all(arg.share is not None for arg in statement.args)
    )
