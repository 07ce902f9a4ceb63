"""Associated data and messages, a block at a time. Of the state, only the rate is ever unmasked."""

from functools import partial

from aesgen.ciphers.ascon.sponge import BLOCK, Sponge
from aesgen.ciphers.chunked import Step, chunk_entries
from aesgen.ciphers.rounds import add
from aesgen.ir import Stage
from aesgen.ir.builder import Builder
from aesgen.ir.program import Function, Value
from aesgen.words.lowering import in_shares


def data_entries(sponge: Sponge) -> list[Function]:
    def absorb(b: Builder, state: Value, buffers: list[Value]) -> list[Value]:
        return sponge.load_block(b, buffers[0])

    def crypt(decrypts: bool, b: Builder, state: Value, buffers: list[Value]) -> list[Value]:
        out, source = buffers
        keystream, given = _keystream(sponge, b, state), sponge.read(b, source)
        result = add(b, given, keystream)
        sponge.write(b, out, result)
        return list(sponge.pack(b, result if decrypts else given))

    entries = chunk_entries(sponge.builder, partial(_each_block, sponge), crypt, absorb, "block")
    b = sponge.builder()
    state, out = b.source("state"), b.param("out")
    with b.stage(Stage.KEYSTREAM):
        sponge.write(b, out, _keystream(sponge, b, state))
    return [*entries, b.function("keystream", contract="Unmasks the keystream of the next block.")]


def authenticate(sponge: Sponge) -> Function:
    def replace_rate(b: Builder, state: Value, buffers: list[Value]) -> list[Value]:
        """It becomes fresh shares of zero, to which the ciphertext is added."""
        sponge.memory.store(b, state, [in_shares(b, b.const(0), limb) for limb in sponge.rate(b, state)])
        return sponge.load_block(b, buffers[0])

    b = sponge.builder()
    _each_block(sponge, b, b.param("state"), [b.source("in")], replace_rate)
    return b.function("authenticate", contract="Takes in blocks of ciphertext, and unmasks nothing.")


def separate(sponge: Sponge) -> Function:
    b, last = sponge.builder(), sponge.state_limbs - 1
    state = b.param("state")
    with b.stage(Stage.FEEDBACK):
        (limb,) = sponge.memory.load(b, state, 1, last)
        sponge.memory.store(b, state, [b.xor(limb, b.const(1 << b.word_bits - 1))], last)
    return b.function("separate", contract="Flips the state's last bit, to end the associated data.")


def _keystream(sponge: Sponge, b: Builder, state: Value) -> list[Value]:
    """As pieces, ready for a buffer."""
    rate = sponge.rate(b, state)
    if sponge.memory.shares > 2:  # partial sums of the shares would tell of the state's; two have none
        rate = [b.refresh(limb) for limb in rate]
    return list(sponge.unpack(b, [b.unmask(limb) for limb in rate]))


def _each_block(
    sponge: Sponge, b: Builder, state: Value, buffers: list[Value], step: Step[list[Value]]
) -> None:
    """`step` gives the limbs to add to the rate."""

    def next_block(b: Builder, pointers: list[Value]) -> list[Value]:
        sponge.absorb(b, [state, *step(b, state, pointers)])
        return [b.advance(pointer, BLOCK) for pointer in pointers]

    with b.stage(Stage.KEYSTREAM):
        b.loop(b.param("blocks", "count"), buffers, next_block)
