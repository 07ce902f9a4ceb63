"""AES, and the modes that are built on it."""

from aesgen.ciphers.aes.block_keys import block_keys
from aesgen.ciphers.aes.cached_counter import with_cached_counter
from aesgen.ciphers.aes.cipher import Aes
from aesgen.ciphers.aes.modes import DEFAULT_MODES, MODES, mode_components
from aesgen.ciphers.aes.stored_masks import StoredMasksAes
from aesgen.ciphers.aes.tables import TableAes
from aesgen.ciphers.component import Component
from aesgen.ciphers.interface import Request, RoundCipher
from aesgen.ciphers.rounds import Rounds
from aesgen.layouts.tables import Tables


def aes(key_bytes: int, *longer: int) -> RoundCipher:
    """For keys of one length in bytes, or of several."""

    def build(request: Request, rounds: Rounds) -> list[Component]:
        kind = StoredMasksAes if request.stores_masks else Aes
        if isinstance(rounds.layout, Tables):
            kind = TableAes
        cipher = kind(rounds, (key_bytes, *longer))
        modes = [with_cached_counter(cipher, mode) for mode in mode_components(cipher, request)]
        return [cipher.component(), *block_keys(cipher), *modes]

    return RoundCipher(build, MODES, DEFAULT_MODES, inverts=True, inverse_modes=("cbc", "kw"))
