"""AES, a byte at a time, straight from FIPS 197. As an oracle, it shares nothing with the generator."""

from collections.abc import Sequence
from functools import cache, reduce
from operator import xor

from aesgen.verify.emulate.api import xor_bytes

BLOCK = 16


@cache
def _times(a: int, b: int) -> int:
    """A product in GF(2^8), modulo x^8 + x^4 + x^3 + x + 1."""
    product = 0
    for bit in range(8):
        if b >> bit & 1:
            product ^= a
        a = a << 1 ^ 0x11B if a >> 7 else a << 1
    return product


def _make_sbox() -> bytes:
    powers = [1]
    while len(powers) < 255:
        powers.append(_times(powers[-1], 3))  # 3 generates the field
    inverses = [0, *(powers[-powers.index(value)] for value in range(1, 256))]
    return bytes(reduce(xor, (b * 0x101 >> shift & 0xFF for shift in range(4, 9)), 0x63) for b in inverses)


SBOX = _make_sbox()
_INVERSE_SBOX = bytes(map(SBOX.index, range(256)))


def expand_key(key: bytes) -> list[bytes]:
    """The round keys."""
    length = len(key) // 4
    words = [key[4 * index : 4 * index + 4] for index in range(length)]
    constant = 1
    for index in range(length, 4 * (length + 7)):
        word = words[-1]
        if index % length == 0:
            word = xor_bytes((word[1:] + word[:1]).translate(SBOX), bytes([constant, 0, 0, 0]))
            constant = _times(constant, 2)
        elif length == 8 and index % length == 4:
            word = word.translate(SBOX)
        words.append(xor_bytes(words[-length], word))
    return [b"".join(words[index : index + 4]) for index in range(0, len(words), 4)]


def _shift_rows(state: bytes, direction: int) -> bytes:
    """Byte i is in row i % 4 of column i // 4."""
    return bytes(state[(index + 4 * direction * (index % 4)) % BLOCK] for index in range(BLOCK))


def _mix_columns(state: bytes, factors: Sequence[int]) -> bytes:
    terms = (
        bytes(_times(state[index & ~3 | (index + step) & 3], factor) for index in range(BLOCK))
        for step, factor in enumerate(factors)
    )
    return xor_bytes(*terms)


def blocks(data: bytes) -> list[bytes]:
    return [data[start : start + BLOCK] for start in range(0, len(data), BLOCK)]


def keyless_round(block: bytes) -> bytes:
    return _mix_columns(_shift_rows(block.translate(SBOX), 1), (2, 3, 1, 1))


def encrypt(key: bytes, data: bytes) -> bytes:
    """The cipher on each block of `data`."""
    first, *middle, last = expand_key(key)

    def cipher(block: bytes) -> bytes:
        state = xor_bytes(block, first)
        for round_key in middle:
            state = xor_bytes(keyless_round(state), round_key)
        return xor_bytes(_shift_rows(state.translate(SBOX), 1), last)

    return b"".join(map(cipher, blocks(data)))


def decrypt(key: bytes, data: bytes) -> bytes:
    """The inverse cipher on each block of `data`."""
    first, *middle, last = expand_key(key)

    def inverse(block: bytes) -> bytes:
        state = _shift_rows(xor_bytes(block, last), -1).translate(_INVERSE_SBOX)
        for round_key in reversed(middle):
            state = _mix_columns(xor_bytes(state, round_key), (14, 11, 13, 9))
            state = _shift_rows(state, -1).translate(_INVERSE_SBOX)
        return xor_bytes(state, first)

    return b"".join(map(inverse, blocks(data)))
