"""Sharing and refreshing byte strings, whose shares lie one after another."""

from math import gcd

from aesgen.ir import Stage
from aesgen.ir.builder import SECRET, Builder
from aesgen.ir.memory import Sharings
from aesgen.ir.program import SOME_SHARE, Access, Function, Value


def share_bytes(b: Builder, memory: Sharings, source: Value, size: int) -> Value:
    """A pointer to fresh shares of `size` bytes."""
    shares = b.array("shares", size * memory.shares)
    step = gcd(size, memory.word_bytes, 8)

    def share_next(b: Builder, pointers: list[Value]) -> list[Value]:
        to, source = pointers
        b.store(to, Access(0, step, False, stride=size), b.share(b.load(source, Access(0, step, False))))
        return [b.advance(pointer, step) for pointer in pointers]

    with b.stage(Stage.SHARE):
        b.loop(size // step, [shares, source], share_next)
    return shares


def unshare_bytes(b: Builder, memory: Sharings, out: Value, shares: Value, size: int) -> None:
    step = gcd(size, memory.word_bytes, 8)

    def unshare_next(b: Builder, pointers: list[Value]) -> list[Value]:
        to, source = pointers
        b.store(to, Access(0, step, False), b.unmask(b.load(source, Access(0, step, False, size), SECRET)))
        return [b.advance(pointer, step) for pointer in pointers]

    with b.stage(Stage.UNMASK):
        b.loop(size // step, [out, shares], unshare_next)


def refresh_shares(memory: Sharings) -> Function:
    """It goes byte by byte, so that any length works and a failure leaves a valid sharing."""
    b = Builder(8 * memory.word_bytes)
    shares, length = b.param("shares"), b.param("share_bytes", "count")
    sharing, byte = b.array("sharing", memory.size(1)), Access(0, 1, False)

    def fetch(b: Builder, word: Value, at: Value) -> None:
        memory.store_share(b, word, 0, b.load(at, byte, SOME_SHARE))

    def put_back(b: Builder, word: Value, at: Value) -> None:
        b.store(at, byte, memory.load_share(b, word, 0))

    def refresh_next(b: Builder, pointers: list[Value]) -> list[Value]:
        arrays: list[tuple[Value, int | Value]] = [(sharing, memory.word_bytes), (pointers[0], length)]
        memory.each_share(b, arrays, fetch)
        memory.store(b, sharing, [b.refresh(word) for word in memory.load(b, sharing, 1)])
        memory.each_share(b, arrays, put_back)
        return [b.advance(pointers[0], 1)]

    with b.stage(Stage.REFRESH):
        b.loop(length, [shares], refresh_next)
    return b.function("refresh_shares", contract="Gives shares of one byte or more fresh masks.")
