"""What the checkers must know of such a cipher."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from aesgen.options import Options
from aesgen.verify.emulate import Argument, Machine

Reference = Callable[[str, bytes, bytes, bytes, bytes, int], tuple[bytes, bytes]]
"""(--cipher, key, nonce, associated data, message, the tag's length) -> the ciphertext and the tag."""


@dataclass(frozen=True)
class AeadCase:
    mode: str  # starts the names of its functions
    nonce: bytes
    ad: bytes
    plain: bytes
    cipher: bytes
    tag: bytes

    def arguments(self, out: Argument, tag: Argument, source: Argument) -> list[Argument]:
        """Those of `_encrypt` or `_decrypt` that follow the context."""
        return [out, tag, len(self.tag), source, len(self.plain), *self.header]

    @property
    def header(self) -> list[Argument]:
        return [self.ad or None, len(self.ad), self.nonce, len(self.nonce)]

    def __str__(self) -> str:
        return f"{len(self.plain)} bytes after {len(self.ad)} of associated data"


@dataclass(frozen=True)
class ChunkedCipher:
    title: str
    standard: str
    reference: Reference
    other_tag: int  # a length that it takes beside 16
    wrong_tags: tuple[int, ...]

    @property
    def mode(self) -> str:
        """The start of its values of --cipher, and of the names of its functions."""
        return self.title.lower()

    def applies(self, options: Options) -> bool:
        return (options.cipher or "").startswith(self.mode)

    def draw(self, machine: Machine, random: Random, key: bytes, length: int, ad: int, tag: int) -> AeadCase:
        """A message with parts of these lengths, as the reference encrypts it."""
        nonce, data, plain = map(random.randbytes, (machine.constants["nonce_bytes"], ad, length))
        name = machine.manifest.options.cipher or ""
        return AeadCase(self.mode, nonce, data, plain, *self.reference(name, key, nonce, data, plain, tag))
