"""What a cipher tells the pipeline, and what it is given in return."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import ClassVar

from aesgen.ciphers.component import Component
from aesgen.ciphers.rounds import Rounds
from aesgen.ir.memory import Sharings
from aesgen.target import Target


@dataclass(frozen=True)
class Request:
    """What every cipher is told."""

    target: Target
    shares: int
    compact: bool  # size matters more than speed
    modes: tuple[str, ...]
    stores_masks: bool = False  # the masking keeps each round key as one word, under stored masks
    one_mask_a_word: bool = False  # it may cancel, where public data selects which lanes to add

    @property
    def memory(self) -> Sharings:
        return Sharings(self.shares, self.target.word_bits // 8)

    @property
    def aligned(self) -> bool:
        """C hands the plain entries aligned buffers, as the target has no other fast access."""
        return "unaligned" not in self.target.features


@dataclass(frozen=True)
class WordCipher:
    """One that needs nothing but the target's words. The options of AES rounds are refused for it."""

    build: Callable[[Request], list[Component]]  # the cipher itself comes first
    modes: Collection[str] = ()
    default_modes: tuple[str, ...] = ()
    share_bits: int | None = None  # in the caller's arrays, if a share may fill less than a word there


@dataclass(frozen=True)
class RoundCipher:
    """One that is made of AES rounds, and so takes a layout, S-boxes and MixColumns circuits."""

    build: Callable[[Request, Rounds], list[Component]]  # the cipher itself comes first
    modes: Collection[str] = ()
    default_modes: tuple[str, ...] = ()
    inverts: bool = False  # it has a use for the inverse round
    layouts: Callable[[Target], tuple[str, ...]] | None = None  # the fastest first; None if any will do
    inverse_modes: tuple[str, ...] = ()  # those that decrypt with the inverse cipher alone
    share_bits: ClassVar[None] = None


Cipher = WordCipher | RoundCipher
