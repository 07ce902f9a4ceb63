"""The modes, a block at a time, straight from SP 800-38A to D. Like reference.py, this is the oracle."""

from collections.abc import Callable
from dataclasses import dataclass

from aesgen.verify.emulate.api import xor_bytes
from aesgen.verify.subjects.aes.reference import BLOCK, blocks, encrypt


@dataclass(frozen=True)
class Message:
    text: bytes
    nonce: bytes = b""  # or the IV, or the first counter
    ad: bytes = b""
    tag_bytes: int = 0


Sealed = tuple[bytes, bytes]
"""A ciphertext and a tag. Either is empty if the mode has none."""


def _number(block: bytes) -> int:
    return int.from_bytes(block, "big")


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % BLOCK)


def _count(key: bytes, first: bytes, counter_bytes: int, text: bytes) -> bytes:
    """Only the last `counter_bytes` of the block count."""
    fixed, start = first[:-counter_bytes], _number(first[-counter_bytes:])
    numbers = ((start + k) % 256**counter_bytes for k in range(len(blocks(text))))
    keystream = encrypt(key, b"".join(fixed + number.to_bytes(counter_bytes, "big") for number in numbers))
    return xor_bytes(text, keystream[: len(text)])


def _chain(key: bytes, iv: bytes, data: bytes) -> bytes:
    chain = [iv]
    for block in blocks(data):
        chain.append(encrypt(key, xor_bytes(chain[-1], block)))
    return b"".join(chain[1:])


def subkeys(key: bytes) -> list[bytes]:
    """L, K1 and K2 of CMAC."""
    numbers = [_number(encrypt(key, bytes(BLOCK)))]
    for _ in range(2):
        doubled = numbers[-1] << 1
        numbers.append(doubled ^ (1 << 128 | 0x87) if doubled >> 128 else doubled)
    return [number.to_bytes(BLOCK, "big") for number in numbers]


def multiply(x: bytes, y: bytes) -> bytes:
    """In the field of GCM: algorithm 1 of SP 800-38D."""
    product, multiple = 0, _number(y)
    for bit in reversed(range(128)):
        if _number(x) >> bit & 1:
            product ^= multiple
        multiple = multiple >> 1 ^ 0xE1 << 120 if multiple & 1 else multiple >> 1
    return product.to_bytes(BLOCK, "big")


def ghash(key: bytes, first: bytes, second: bytes) -> bytes:
    total, hash_key = bytes(BLOCK), encrypt(key, bytes(BLOCK))
    lengths = b"".join((8 * len(part)).to_bytes(8, "big") for part in (first, second))
    for block in blocks(_padded(first) + _padded(second) + lengths):
        total = multiply(xor_bytes(total, block), hash_key)
    return total


def _ctr(key: bytes, message: Message) -> Sealed:
    return _count(key, message.nonce, BLOCK, message.text), b""


def _cbc(key: bytes, message: Message) -> Sealed:
    return _chain(key, message.nonce, message.text), b""


def _cmac(key: bytes, message: Message) -> Sealed:
    is_whole = message.text and not len(message.text) % BLOCK
    data = message.text if is_whole else _padded(message.text + b"\x80")
    data = data[:-BLOCK] + xor_bytes(data[-BLOCK:], subkeys(key)[1 if is_whole else 2])
    return b"", _chain(key, bytes(BLOCK), data)[-BLOCK:][: message.tag_bytes]


def _ccm(key: bytes, message: Message) -> Sealed:
    text, ad, width = message.text, message.ad, 15 - len(message.nonce)
    flags = (64 if ad else 0) + 8 * (message.tag_bytes // 2 - 1) + width - 1
    data = bytes([flags]) + message.nonce + len(text).to_bytes(width, "big")
    if ad:
        length = len(ad).to_bytes(2, "big") if len(ad) < 0xFF00 else b"\xff\xfe" + len(ad).to_bytes(4, "big")
        data += _padded(length + ad)
    mac = _chain(key, bytes(BLOCK), data + _padded(text))[-BLOCK:]
    both = _count(key, bytes([width - 1]) + message.nonce + bytes(width), width, mac + text)
    return both[BLOCK:], both[: message.tag_bytes]


def _gcm(key: bytes, message: Message) -> Sealed:
    nonce = message.nonce
    first = nonce + b"\0\0\0\1" if len(nonce) == 12 else ghash(key, b"", nonce)
    both = _count(key, first, 4, bytes(BLOCK) + message.text)
    mask, ciphertext = both[:BLOCK], both[BLOCK:]
    return ciphertext, xor_bytes(mask, ghash(key, message.ad, ciphertext))[: message.tag_bytes]


SEAL: dict[str, Callable[[bytes, Message], Sealed]] = {
    "ctr": _ctr,
    "cbc": _cbc,
    "cmac": _cmac,
    "ccm": _ccm,
    "gcm": _gcm,
}
