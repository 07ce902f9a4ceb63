"""AEGIS gives the right bytes, whole or streamed, and refuses forgeries."""

from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random

from aesgen.verify.emulate import Argument, Buffer, Machine
from aesgen.verify.emulate.api import ERR_TAG, expect_result, share, succeed
from aesgen.verify.emulate.suite import Suite, expect, expect_bytes, trials
from aesgen.verify.subjects.aegis import reference as aegis
from aesgen.verify.subjects.aegis.reference import is_aegis
from aesgen.verify.subjects.keyed.api import keyed
from aesgen.verify.subjects.keyed.two_bit import always_fresh, is_two_bit, try_each_value


@dataclass(frozen=True)
class AeadCase:
    nonce: bytes
    ad: bytes
    plain: bytes
    cipher: bytes
    tag: bytes

    @staticmethod
    def draw(machine: Machine, random: Random, key: bytes, length: int, ad: int, tag: int) -> "AeadCase":
        """One with parts of these lengths, as the reference encrypts it."""
        given = [random.randbytes(size) for size in (machine.constants["nonce_bytes"], ad, length)]
        nonce, data, plain = given
        name = machine.manifest.options.cipher or ""
        return AeadCase(nonce, data, plain, *aegis.encrypt(name, key, nonce, data, plain, tag))

    def arguments(self, out: Argument, tag: Argument, source: Argument) -> list[Argument]:
        """Those of `aegis_encrypt` or `aegis_decrypt` that follow the context."""
        return [out, tag, len(self.tag), source, len(self.plain), *self.header]

    @property
    def header(self) -> list[Argument]:
        return [self.ad or None, len(self.ad), self.nonce, len(self.nonce)]

    def __str__(self) -> str:
        return f"{len(self.plain)} bytes after {len(self.ad)} of associated data"


def random_key(machine: Machine, random: Random) -> tuple[bytes, Buffer]:
    key = random.randbytes(machine.constants["key_bytes"])
    return key, keyed(machine, key)


def round_trip(
    machine: Machine, context: Buffer, message: AeadCase, offset: int = 0, in_place: bool = False
) -> None:
    """Encrypts and decrypts, with every buffer at this offset."""
    what = f"{message}, at offset {offset}" + (", in place" if in_place else "")
    tag = machine.buffer(len(message.tag), offset)
    for function, given, expected in (
        ("aegis_encrypt", message.plain, message.cipher),
        ("aegis_decrypt", message.cipher, message.plain),
    ):
        source = machine.buffer(given, offset)
        out = source if in_place else machine.buffer(len(given), offset)
        arguments = message.arguments(out, tag, source)
        arguments[-4::2] = machine.buffer(message.ad, offset), machine.buffer(message.nonce, offset)
        expect_result(machine, 0, function, context, *arguments, when=f"for {what}")
        expect_bytes(out.read(), expected, f"{function} of {what}")
        expect_bytes(tag.read(), message.tag, f"the tag after {function} of {what}")
        expect(in_place or source.read() == given, f"{function} changed its input")


def expect_forgery(machine: Machine, context: Buffer, message: AeadCase, what: str) -> None:
    out = machine.buffer(len(message.cipher))
    arguments = message.arguments(out, message.tag, message.cipher)
    expect_result(machine, ERR_TAG, "aegis_decrypt", context, *arguments, when=f"for {what}")
    expect(not any(out.read()), f"aegis_decrypt did not zero its output for {what}")


def stream(machine: Machine, context: Buffer, message: AeadCase, cuts: list[int]) -> None:
    """Encrypts and decrypts in place, in the pieces that these cuts make."""
    what = f"{message}, cut at {cuts}"
    data, tag, state = (
        machine.buffer(message.plain),
        machine.buffer(len(message.tag)),
        machine.new("aegis_state"),
    )
    for update, end, expected in (
        ("aegis_encrypt_update", "aegis_finish", message.cipher),
        ("aegis_decrypt_update_unverified", "aegis_verify", message.plain),
    ):
        succeed(machine, "aegis_start", context, state, *message.header)
        for start, stop in pairwise([0, *cuts, len(data)]):
            succeed(machine, update, context, state, data.address + start, data.address + start, stop - start)
        expect_bytes(data.read(), expected, f"{update} of {what}")
        expect_result(machine, 0, end, context, state, tag, len(tag), when=f"for {what}")
        expect_bytes(tag.read(), message.tag, f"the tag after {end} of {what}")
        expect(not any(state.read()), f"{end} did not wipe the state")


def messages(machine: Machine, random: Random) -> str:
    chunk = machine.constants["batch_bytes"]
    lengths = [(2 * chunk + 3, chunk + 1), (0, 0), (chunk, 1), (1, 2 * chunk), (chunk - 1, 0), (4 * chunk, 7)]
    lengths = lengths[: trials(machine, len(lengths))]
    key, context = random_key(machine, random)
    for trial, (length, ad) in enumerate(lengths):
        message, before = AeadCase.draw(machine, random, key, length, ad, (32, 16)[trial % 2]), context.read()
        round_trip(machine, context, message, (1, 0, 0, 3, 2, 0)[trial], in_place=trial % 3 == 2)
        expect(not always_fresh(machine) or context.read() != before, "a message did not refresh the key")
    return f"{len(lengths)} of many lengths and alignments, against a reference written from RFC 10032"


def _flipped(data: bytes, bit: int) -> bytes:
    return (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")


def forgeries(machine: Machine, random: Random) -> str:
    key, context = random_key(machine, random)
    cases = [("tag", 32), ("cipher", 16), ("tag", 16), ("ad", 32), ("nonce", 16)][: trials(machine, 5)]
    for part, tag in cases:
        message = AeadCase.draw(machine, random, key, machine.constants["batch_bytes"] + 2, 3, tag)
        forged = _flipped(getattr(message, part), 8 * len(getattr(message, part)) - 1)
        expect_forgery(
            machine, context, replace(message, **{part: forged}), f"a wrong last bit of the {part}"
        )
    message, state = AeadCase.draw(machine, random, key, 0, 0, 16), machine.new("aegis_state")
    succeed(machine, "aegis_start", context, state, *message.header)
    expect_result(machine, ERR_TAG, "aegis_verify", context, state, _flipped(message.tag, 0), 16)
    expect(not any(state.read()), "aegis_verify did not wipe the state of a forgery")
    return f"{len(cases) + 1} are refused, and leave zeros"


def streaming(machine: Machine, random: Random) -> str:
    key, context = random_key(machine, random)
    chunk = machine.constants["batch_bytes"]
    splits = [[1, 1, 3, 2 * chunk + 1, 3 * chunk], [chunk, 2 * chunk - 1]][: trials(machine, 2)]
    for cuts, tag in zip(splits, (16, 32), strict=False):
        stream(machine, context, AeadCase.draw(machine, random, key, 3 * chunk + 5, 5, tag), cuts)
    return "pieces that end inside a chunk and at its end"


def keys_and_masks(machine: Machine, random: Random) -> str:
    """Masks must cancel whatever they are. At order 0 there need be no source at all."""
    key, context = random.randbytes(machine.constants["key_bytes"]), machine.new("ctx")
    shares = share(key, machine.constants["shares"], random)
    rng = machine.rng if machine.constants["order"] else (None, None)
    stored = machine.buffer(shares, offset=1)
    succeed(machine, "init_shared", context, stored, len(shares), *rng)
    expect(stored.read() == shares, "init_shared changed its input")
    for mask in (0xFF, 0x00)[: trials(machine, 2)]:
        machine.random.constant = mask
        round_trip(machine, context, AeadCase.draw(machine, random, key, 5, 0, 16))
    return "init_shared, with " + ("constant masks" if machine.constants["order"] else "a null callback")


def two_bits(machine: Machine, random: Random) -> str:
    key, context = random_key(machine, random)
    batch = machine.constants["batch_bytes"]

    def encrypt() -> None:
        message = AeadCase.draw(machine, random, key, batch, 0, 16)
        out, tag = machine.buffer(batch), machine.buffer(16)
        succeed(machine, "aegis_encrypt", context, *message.arguments(out, tag, message.plain))
        expect_bytes(out.read() + tag.read(), message.cipher + message.tag, "aegis_encrypt")

    share_bytes = max(len(key), machine.constants["word_bits"] // 8)
    return try_each_value(machine, context, share_bytes, {"aegis_encrypt": encrypt})


SUITES = (
    Suite("AEGIS messages", is_aegis, messages),
    Suite("AEGIS forgeries", is_aegis, forgeries),
    Suite("AEGIS streaming", is_aegis, streaming),
    Suite("AEGIS shared key", is_aegis, keys_and_masks),
    Suite("two random bits", lambda options: is_aegis(options) and is_two_bit(options), two_bits),
)
