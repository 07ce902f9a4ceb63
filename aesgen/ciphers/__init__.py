"""Ciphers, each written once against a layout, as unmasked programs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from aesgen.ciphers.aegis import VARIANTS, Aegis, Variant
from aesgen.ciphers.aes.block_keys import block_keys
from aesgen.ciphers.aes.cipher import Aes
from aesgen.ciphers.aes.modes import DEFAULT_MODES, MODES, mode_components
from aesgen.ciphers.aes.tables import TableAes
from aesgen.ciphers.component import Component
from aesgen.ciphers.rounds import Rounds
from aesgen.layouts.tables import Tables
from aesgen.target import Target


@dataclass(frozen=True)
class Cipher:
    build: Callable[
        [Rounds, tuple[str, ...]], list[Component]
    ]  # from the modes; the cipher itself comes first
    modes: tuple[str, ...] = ()
    default_modes: tuple[str, ...] = ()
    inverts: bool = False  # it has a use for the inverse round
    layouts: Callable[[Target], tuple[str, ...]] | None = None  # the fastest first; None if any will do


def _aes(key_bytes: int, rounds: Rounds, modes: tuple[str, ...]) -> list[Component]:
    aes = (TableAes if isinstance(rounds.layout, Tables) else Aes)(rounds, key_bytes)
    return [aes.component(), *block_keys(aes), *mode_components(aes, modes)]


def _aegis(variant: Variant, rounds: Rounds, modes: tuple[str, ...]) -> list[Component]:
    return [Aegis(rounds, variant).component()]


CIPHERS = {
    f"aes{8 * size}": Cipher(partial(_aes, size), tuple(MODES), DEFAULT_MODES, inverts=True)
    for size in (16, 24, 32)
} | {name: Cipher(partial(_aegis, each), layouts=each.layouts) for name, each in VARIANTS.items()}
