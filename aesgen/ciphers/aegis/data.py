"""Associated data and messages, a chunk at a time."""

from functools import partial

from aesgen.ciphers.aegis.core import Core
from aesgen.ciphers.aegis.variants import BLOCK
from aesgen.ciphers.chunked import Step, chunk_entries
from aesgen.ciphers.rounds import add
from aesgen.ir import Stage
from aesgen.ir.builder import Builder
from aesgen.ir.program import Function, Value
from aesgen.layouts import State


def data_entries(core: Core) -> list[Function]:
    def absorb(b: Builder, state: Value, buffers: list[Value]) -> None:
        b.call(core.update, [state, *core.pack(b, core.read_chunk(b, buffers[0]))])

    def crypt(decrypts: bool, b: Builder, state: Value, buffers: list[Value]) -> None:
        out, source = buffers
        keystream = _open_keystream(core, b, state)
        given = core.read_chunk(b, source)
        with b.stage(Stage.KEYSTREAM):
            result = add(b, given, keystream)
        core.write_chunk(b, out, result)
        b.call(core.update, [state, *core.pack(b, result if decrypts else given)])

    def keystream(b: Builder, state: Value, buffers: list[Value]) -> None:
        core.write_chunk(b, buffers[0], _open_keystream(core, b, state))

    entries = chunk_entries(core.builder, partial(_each_chunk, core), crypt, absorb, "chunk")
    b = core.builder()
    _each_ring(core, b, b.source("state"), [b.param("out")], keystream)
    return [*entries, b.function("keystream", contract="Unmasks the keystream of the next chunk.")]


def authenticate(core: Core) -> Function:
    def step(b: Builder, state: Value, buffers: list[Value]) -> None:
        keystream = list(core.keystream(b, [state]))
        given, present = (core.pack(b, core.read_chunk(b, buffer)) for buffer in buffers)
        with b.stage(Stage.KEYSTREAM):
            plain = [b.and_(word, mask) for word, mask in zip(add(b, keystream, given), present, strict=True)]
        b.call(core.update, [state, *plain])

    def next_chunk(b: Builder, pointers: list[Value]) -> list[Value]:
        _each_ring(core, b, state, [*pointers, present], step)
        return [b.advance(pointers[0], core.chunk_bytes)]

    b = core.builder()
    state, source, present = b.param("state"), b.source("in"), b.source("present")
    b.loop(b.param("chunks", "count"), [source], next_chunk)
    contract = "Decrypts chunks in shares, clears what the mask of one chunk clears, and takes them in."
    return b.function("authenticate", contract=contract)


def _open_keystream(core: Core, b: Builder, state: Value) -> State:
    """As bytes."""
    with b.stage(Stage.KEYSTREAM):
        return core.unpack(b, [b.unmask(b.refresh(word)) for word in core.keystream(b, [state])])


def _each_ring(core: Core, b: Builder, state: Value, buffers: list[Value], step: Step[None]) -> None:
    def next_ring(b: Builder, pointers: list[Value]) -> list[Value]:
        own, *places = pointers
        step(b, own, places)
        return [
            b.advance(own, core.ring_bytes),
            *(b.advance(at, BLOCK * core.parallel_blocks) for at in places),
        ]

    b.loop(core.rings, [state, *buffers], next_ring)


def _each_chunk(core: Core, b: Builder, state: Value, buffers: list[Value], step: Step[None]) -> None:
    def next_chunk(b: Builder, pointers: list[Value]) -> list[Value]:
        _each_ring(core, b, state, pointers, step)
        return [b.advance(pointer, core.chunk_bytes) for pointer in pointers]

    b.loop(b.param("chunks", "count"), buffers, next_chunk)
