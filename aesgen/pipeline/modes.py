"""The modes that a library gets, given the directions that its cipher keeps."""

from aesgen.ciphers import CIPHERS, DEFAULT_CIPHER
from aesgen.ciphers.interface import RoundCipher
from aesgen.errors import AesgenError
from aesgen.options import Options
from aesgen.pipeline.choices import choose_some


def refuse_mode_as_cipher(name: str) -> None:
    """Other libraries name the two together, as in aes-128-gcm."""
    for mode in CIPHERS[DEFAULT_CIPHER].modes:
        if name.lower().endswith(mode):
            raise AesgenError(f"unknown cipher {name!r}: {mode} is a mode, so ask for it with --modes {mode}")


def resolve_modes(name: str, options: Options) -> tuple[str, ...]:
    cipher = CIPHERS[name]
    wanted = cipher.default_modes if options.modes is None else options.modes
    modes = choose_some(f"mode of {name}", wanted, cipher.modes)
    if not options.decrypt_only or not isinstance(cipher, RoundCipher):
        return modes
    if options.encrypt_only:
        raise AesgenError("--encrypt-only and --decrypt-only together leave no cipher: give one, or neither")
    if not cipher.inverts:
        raise AesgenError(
            f"--decrypt-only does not apply to {name}, which decrypts with the forward round: leave it out"
        )
    refused = [mode for mode in modes if mode not in cipher.inverse_modes]
    if refused and options.modes is not None:
        raise AesgenError(
            f"--decrypt-only leaves out the forward cipher, which {refused[0]} needs even to decrypt: "
            f"use --encrypt-only instead, or no modes but {' and '.join(cipher.inverse_modes)}"
        )
    return tuple(mode for mode in modes if mode not in refused)
