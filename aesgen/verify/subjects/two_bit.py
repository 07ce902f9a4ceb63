"""With `--gadget two-bit`, each value of the two random bits works, and refreshes the key as it should."""

from random import Random

from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.api import is_aes, is_cipher, keyed, succeed, transform
from aesgen.verify.emulate.suite import Suite, expect, expect_bytes
from aesgen.verify.subjects import Subject
from aesgen.verify.subjects.aegis.suites import Message
from aesgen.verify.subjects.aes import reference
from aesgen.verify.subjects.aes.suites import directions


def two_bits(machine: Machine, random: Random) -> str:
    key, batch = random.randbytes(machine.constants["key_bytes"]), machine.constants["batch_bytes"]
    context = keyed(machine, key)

    def use(function: str) -> None:
        if function == "aegis_encrypt":
            message = Message.draw(machine, random, key, batch, 0, 16)
            out, tag = machine.buffer(batch), machine.buffer(16)
            arguments = (message.plain, batch, None, 0, message.nonce, len(message.nonce))
            succeed(machine, function, context, out, tag, 16, *arguments)
            expect_bytes(out.read() + tag.read(), message.cipher + message.tag, function)
        else:
            data = random.randbytes(batch)
            expected = directions(machine)[function](key, data)
            expect_bytes(transform(machine, function, context, data), expected, function)

    aes = is_aes(machine.manifest.options)
    stored = 2 * ((len(key) // 4 + 7) * batch if aes else max(len(key), machine.constants["word_bits"] // 8))
    for function in directions(machine) if aes else ["aegis_encrypt"]:
        flips = []
        for machine.random.constant in range(4):
            before = context.read()
            use(function)
            flips.append(int.from_bytes(reference.xor_bytes(before, context.read())))
        none, m0, m1, both = flips
        expect(
            (none, both) == (0, m0 ^ m1) and (m0 | m1).bit_count() >= 8 * stored,
            f"{function} did not add one of the masks to every bit of the stored key",
        )
    return "all four values; each bit of the key's shares flips for two of them"


SUITES = (
    Suite("two random bits", lambda options: is_cipher(options) and options.gadget == "two-bit", two_bits),
)
SUBJECT = Subject(suites=SUITES)
