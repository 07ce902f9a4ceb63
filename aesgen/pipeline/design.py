"""Gives the cipher or circuit what it asks for, and collects the unmasked parts that it builds."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from aesgen.ciphers import CIPHERS, DEFAULT_CIPHER
from aesgen.ciphers.component import Component
from aesgen.ciphers.custom import circuit_cipher
from aesgen.ciphers.interface import Cipher, Request, WordCipher
from aesgen.ciphers.traced import traced_cipher
from aesgen.circuit import Circuit
from aesgen.errors import AesgenError, AesgenWarning
from aesgen.ir.program import Program
from aesgen.layouts import LAYOUTS
from aesgen.masking import SCHEMES
from aesgen.options import Options, flag
from aesgen.pipeline.choices import choose
from aesgen.pipeline.extras import EXTRAS
from aesgen.pipeline.modes import resolve_modes
from aesgen.pipeline.rounds import ROUND_OPTIONS, load_rounds, resolve_rounds
from aesgen.pipeline.settings import Settings, resolve_settings
from aesgen.pipeline.sources import load_circuit
from aesgen.target import Target
from aesgen.words import WordFunction
from aesgen.words.reading import parse


@dataclass(frozen=True)
class Design:
    settings: Settings
    options: Options  # as the manifest records them
    components: list[Component]
    indexes_by_secrets: bool
    circuit: Circuit | None = None  # the one given to `compile`

    @property
    def target(self) -> Target:
        return self.settings.target

    @property
    def program(self) -> Program:
        """Unmasked."""
        entries = tuple(entry for component in self.components for entry in component.entries)
        return Program(self.target.word_bits, entries)


def resolve(options: Options, sources: Mapping[str, str]) -> Design:
    settings = resolve_settings(options, sources)
    cipher: Cipher
    circuit = None
    function = parse(sources.get("circuit", ""), str(options.circuit)) if options.function else None
    if function and _packs_shares(function, settings):
        settings = _without_transitions(options, settings, sources)
    options = settings.recorded_in(options)
    if function:
        name, cipher = "a word-level function", traced_cipher(function, settings.prefix)
        options = replace(options, function=function.name)
        _refuse(options, ("cipher", "modes"), name)
    elif options.circuit is None:
        name = choose("cipher", options.cipher or DEFAULT_CIPHER, CIPHERS)
        cipher = CIPHERS[name]
        options = replace(options, cipher=name, modes=resolve_modes(name, options))
    else:
        name, circuit = "a circuit", load_circuit("circuit", options.circuit, sources)
        cipher = circuit_cipher(circuit.flattened)
        _refuse(options, ("cipher", "modes"), name)
    design = replace(_design(name, cipher, settings, options, sources), circuit=circuit)
    parts = [component.name for component in design.components]
    for extra in settings.extras:
        if objection := EXTRAS[extra].objection(design.options, settings.target, parts):
            raise AesgenError(f"--with {extra} {objection}")
    return design


def _packs_shares(function: WordFunction, settings: Settings) -> bool:
    """Whether the caller's arrays have two shares in a memory word that a probe may see."""
    return function.bits < settings.target.word_bits and "memory" in settings.resources


def _without_transitions(options: Options, settings: Settings, sources: Mapping[str, str]) -> Settings:
    reason = (
        f"on {settings.target.name}, two shares of a 32-bit word lie in one memory word of the caller's "
        "arrays, so transitions cannot be covered"
    )
    if options.leakage:
        raise AesgenError(f"{reason}: use words of 64 bits, or --leakage value")
    warnings.warn(f"{reason}: the claim is about values only", AesgenWarning, stacklevel=5)
    return resolve_settings(replace(options, leakage="value"), sources)


def _design(
    name: str, cipher: Cipher, settings: Settings, options: Options, sources: Mapping[str, str]
) -> Design:
    scheme, modes = SCHEMES[settings.gadget], options.modes or ()
    request = Request(
        settings.target, settings.order + 1, settings.compact, modes, scheme.stores_masks, scheme.single_bits
    )
    if isinstance(cipher, WordCipher):
        _refuse(options, ROUND_OPTIONS, f"{name}, which has no AES rounds")
        return Design(settings, options, cipher.build(request), indexes_by_secrets=False)
    chosen = resolve_rounds(name, options, settings)
    components = cipher.build(request, load_rounds(cipher, chosen, request, settings, sources))
    return Design(
        settings, chosen.recorded_in(options), components, LAYOUTS[chosen.layout].indexes_by_secrets
    )


def _refuse(options: Options, fields: Iterable[str], subject: str) -> None:
    for field in fields:
        if getattr(options, field) != getattr(Options(), field):
            raise AesgenError(f"{flag(field)} does not apply to {subject}: leave it out")
