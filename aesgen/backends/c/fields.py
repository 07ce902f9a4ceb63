"""Linear maps and products on the bytes of a vector, as C functions made of a dialect's steps.

Tables are shuffled in registers, so no address depends on a secret. Each step depends on the op's own
operands alone, and the masking already allows for a probe that sees all of those. So a compiler may arrange
the steps as it likes, and share them between ops; only the result needs a barrier.
"""

from collections.abc import Sequence
from functools import reduce
from operator import xor

from aesgen.backends.c.dialects import Dialect, in_each_group
from aesgen.circuit.linear import set_bits
from aesgen.ir.program import Op
from aesgen.ir.stage import Stage

KINDS = ("map-bytes", "multiply")

# With this, or with another logarithm, it keeps its top bit even after 15 is taken off.
_LOG_OF_ZERO = 0xD0


def name_of(op: Op) -> str:
    if op.kind == "multiply":
        return f"multiply_mod_{op.imm:x}"
    return f"map_bytes_{op.imm.to_bytes(8, 'little').hex()}"


def definition(op: Op, dialect: Dialect, word_bits: int) -> list[str]:
    body = _Body(dialect, word_bits)
    if op.kind == "map-bytes":
        contract = "The linear map on each byte whose name lists the images of bits 0 to 7."
        params, result = "word x", body.map_bytes("x", op.imm.to_bytes(8, "little"))
    else:
        degree = op.imm.bit_length() - 1
        contract = f"The product of each pair of bytes in GF(2^{degree}), modulo {op.imm:#x}."
        multiply = {4: body.by_logarithms, 8: body.by_doubling}[degree]
        params, result = "word a, word b", multiply("a", "b", op.imm)
    lines = [f"    {line}" for line in (*body.lines, f"return {result};")]
    return [f"/* {contract} */", f"STEPS word {name_of(op)}({params})", "{", *lines, "}"]


def nibble_table(images: Sequence[int]) -> list[int]:
    """A linear map on four bits, from the image of each."""
    return [reduce(xor, (images[bit] for bit in set_bits(nibble)), 0) for nibble in range(16)]


def power_table(modulus: int) -> list[int]:
    """The powers 0 to 14 of z in GF(16)."""
    from sympy import Poly, symbols

    z = symbols("z")
    divisor = Poly([int(bit) for bit in f"{modulus:b}"], z, modulus=2)
    powers = (Poly(z**k, z, modulus=2) % divisor for k in range(15))
    return [sum(1 << degree for (degree,) in power.monoms()) for power in powers]


class _Body:
    def __init__(self, dialect: Dialect, word_bits: int) -> None:
        self._dialect, self._word_bits = dialect, word_bits
        self._names: dict[str, str] = {}

    @property
    def lines(self) -> list[str]:
        return [f"const word {name} = {expression};" for expression, name in self._names.items()]

    def map_bytes(self, x: str, images: bytes) -> str:
        if list(images[:7]) == [2 << bit for bit in range(7)]:
            return self._double(x, images[7])
        low = self._look_up(nibble_table(images[:4]), self._low_nibble(x))
        if not any(images[4:]):
            return low
        high = self._low_nibble(self._do("shr", x, imm=4))
        return self._do("xor", low, self._look_up(nibble_table(images[4:]), high))

    def by_logarithms(self, a: str, b: str, modulus: int) -> str:
        powers = power_table(modulus)
        logarithms = [_LOG_OF_ZERO, *(powers.index(nibble) for nibble in range(1, 16))]
        total = self._do("add", *(self._look_up(logarithms, self._low_nibble(x)) for x in (a, b)))
        # Below 15 the difference wraps round, so the lesser of the two is the sum modulo 15.
        reduced = self._do("least", total, self._do("subtract", total, self._table([15] * 16)))
        return self._look_up([*powers, 0], reduced)

    def by_doubling(self, a: str, b: str, modulus: int) -> str:
        """Adds up a x^k for each bit k of b. What comes from one operand serves all of its products."""
        shifted, multiples = [b], [a]
        for _ in range(7):
            shifted.insert(0, self._do("add", shifted[0], shifted[0]))
            multiples.append(self._double(multiples[-1], modulus & 0xFF))
        terms = (self._do("and", x, self._do("top", y)) for x, y in zip(multiples, shifted, strict=True))
        return reduce(lambda x, y: self._do("xor", x, y), terms)

    def _double(self, x: str, reduction: int) -> str:
        carry = self._do("and", self._do("top", x), self._table([reduction] * 16))
        return self._do("xor", self._do("add", x, x), carry)

    def _low_nibble(self, x: str) -> str:
        return self._do("and", x, self._table([0x0F] * 16))

    def _look_up(self, table: Sequence[int], index: str) -> str:
        return self._do("lookup", self._table(table), index)

    def _table(self, table: Sequence[int]) -> str:
        return self._do("const", imm=in_each_group(table, self._word_bits))

    def _do(self, kind: str, *args: str, imm: int = 0) -> str:
        expression = self._dialect.spell(Op((), (), Stage.FRAME, kind, imm), self._word_bits, list(args))
        return self._names.setdefault(expression, f"t{len(self._names)}")
