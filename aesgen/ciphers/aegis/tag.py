"""The tag is made in shares, and then either unmasked or compared as it is."""

from aesgen.ciphers.aegis.core import Core
from aesgen.ciphers.aegis.variants import BLOCK
from aesgen.ciphers.rounds import add
from aesgen.ir import Stage
from aesgen.ir.builder import SECRET, Builder
from aesgen.ir.ops import SHIFT_BITS
from aesgen.ir.program import Access, Function, Value
from aesgen.layouts import State

TAGS_BYTES = 3 * BLOCK  # one share of the short tag, and then of the long one
_FINAL_UPDATES = 7


def finalize(core: Core) -> Function:
    variant, ring = core.variant, core.ring
    b = core.builder()
    state, tags, lengths = b.param("state"), b.param("tags"), b.source("lengths")
    half = ring.length // 2
    parts = (range(variant.short_tag), range(half), range(half, ring.length))

    def seal(b: Builder, pointers: list[Value]) -> list[Value]:
        (own,) = pointers
        sealed = [core.slice(b, own, number)[variant.sealed] for number in range(ring.slices)]
        chunk = add(b, sealed, core.read_block(b, lengths, 0)) * len(variant.inlets)
        b.loop(_FINAL_UPDATES, [], lambda b, _: b.call(core.update, [own, *chunk]))
        return [b.advance(own, core.ring_bytes)]

    def sums(number: int) -> list[Value]:
        places = ring.places(number)
        rings = (core.load(b, state, [k * ring.words + at for at in places]) for k in range(core.rings))
        s = ring.separate(b, [b.xor(*words) for words in zip(*rings, strict=True)])
        return [b.xor(*(s[j] for j in part)) for part in parts]

    with b.stage(Stage.TAG):
        b.loop(core.rings, [state], seal)
        for k, block in enumerate(zip(*map(sums, range(ring.slices)), strict=True)):
            words = _fold(core, b, core.unpack(b, list(block)))
            for at, word in zip(core.places(k * BLOCK, BLOCK, True, TAGS_BYTES), words, strict=True):
                b.store(tags, at, word)
    return b.function("finalize", contract="Takes in the lengths, and gives both tags in shares.")


def _fold(core: Core, b: Builder, block: State) -> State:
    """The sum of the lanes that run in parallel. No operation crosses 128 bits, so it goes by memory."""
    if core.parallel_blocks == 1:
        return block
    lanes, size = b.array("lanes", core.memory.size(1)), core.memory.word_bytes
    core.memory.store(b, lanes, block)
    places = (Access(BLOCK * lane, BLOCK, False, size) for lane in range(core.parallel_blocks))
    return [b.xor(*(b.load(lanes, at, SECRET) for at in places))]


def piece(core: Core) -> Access:
    """As much of a tag in shares as a shift can reach across."""
    return core.places(0, SHIFT_BITS // 8, True, TAGS_BYTES)[0]


def reveal(core: Core) -> Function:
    size, b = piece(core).size, core.builder()

    def next_piece(b: Builder, pointers: list[Value]) -> list[Value]:
        out, shares = pointers
        b.store(out, Access(0, size, False), b.unmask(b.refresh(b.load(shares, piece(core), SECRET))))
        return [b.advance(pointer, size) for pointer in pointers]

    pointers = [b.param("out"), b.source("tag_shares")]
    with b.stage(Stage.TAG):
        b.loop(b.param("pieces", "count"), pointers, next_piece)
    return b.function("reveal", contract=f"Unmasks a tag, in pieces of {size} bytes.")


def compare(core: Core) -> Function:
    size, b = piece(core).size, core.builder()

    def agreement(b: Builder, shares: Value, given: Value) -> Value:
        expected = b.load(given, Access(0, size, False))
        return b.xor(b.load(shares, piece(core), SECRET), b.op("not", expected))

    def next_piece(b: Builder, carried: list[Value]) -> list[Value]:
        equal, *pointers = carried
        return [
            b.and_(equal, agreement(b, *pointers), "equal"),
            *(b.advance(at, size) for at in pointers),
        ]

    verdict, pointers = b.param("verdict"), [b.source("tag_shares"), b.source("tag")]
    with b.stage(Stage.TAG):
        equal, *_ = b.loop(b.param("pieces", "count"), [agreement(b, *pointers), *pointers], next_piece)
        for k in reversed(range((8 * size - 1).bit_length())):
            equal = b.and_(equal, b.shift(equal, -(1 << k)), "equal")
        b.store(verdict, Access(0, 1, False), b.unmask(b.refresh(b.keep(equal, 1))))
    contract = "Compares tags in shares, and unmasks one bit: 1 if they agree."
    return b.function("compare", contract=contract)
