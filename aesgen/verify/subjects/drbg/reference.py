"""ChaCha, straight from RFC 8439, and on it the stream that `--with drbg` must give."""

import struct

SEED_BYTES = 32

_BLOCK_BYTES = 64
_MOST_FROM_ONE_KEY = 16384
_WORD = 0xFFFFFFFF
_COLUMNS = [(k, k + 4, k + 8, k + 12) for k in range(4)]
_DIAGONALS = [(0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14)]


def block(key: bytes, counter: int, nonce: bytes = bytes(12), rounds: int = 20) -> bytes:
    start = struct.unpack("<16I", b"expand 32-byte k" + key + counter.to_bytes(4, "little") + nonce)
    x = list(start)
    for a, b, c, d in (_COLUMNS + _DIAGONALS) * (rounds // 2):
        for total, term, mixed, by in ((a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)):
            x[total] = x[total] + x[term] & _WORD
            x[mixed] ^= x[total]
            x[mixed] = x[mixed] << by & _WORD | x[mixed] >> 32 - by
    return struct.pack("<16I", *(first + last & _WORD for first, last in zip(start, x, strict=True)))


class MaskGenerator:
    """It reseeds only when told to."""

    def __init__(self, seed: bytes, lanes: int, rounds: int) -> None:
        self.key, self._lanes, self._rounds = seed, lanes, rounds

    def reseed(self, seed: bytes) -> None:
        self.key = bytes(old ^ new for old, new in zip(self.key, seed, strict=True))

    def random(self, length: int) -> bytes:
        starts = range(0, length, _MOST_FROM_ONE_KEY)
        return b"".join(self._use_key(min(length - start, _MOST_FROM_ONE_KEY)) for start in starts)

    def _use_key(self, length: int) -> bytes:
        stream = b""
        while len(stream) < length + SEED_BYTES:
            first = len(stream) // _BLOCK_BYTES
            blocks = [block(self.key, first + lane, rounds=self._rounds) for lane in range(self._lanes)]
            stream += b"".join(each[at : at + 4] for at in range(0, _BLOCK_BYTES, 4) for each in blocks)
        self.key = stream[-SEED_BYTES:]
        return stream[:length]
