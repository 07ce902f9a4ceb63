"""Gives the cipher or circuit what it asks for, and collects the unmasked parts that it builds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from aesgen.ciphers import CIPHERS, DEFAULT_CIPHER
from aesgen.ciphers.component import Component
from aesgen.ciphers.custom import circuit_cipher
from aesgen.ciphers.interface import Cipher, Request, WordCipher
from aesgen.ciphers.traced import traced_cipher
from aesgen.circuit import Circuit
from aesgen.errors import AesgenError
from aesgen.ir.program import Program
from aesgen.layouts import LAYOUTS
from aesgen.masking import SCHEMES
from aesgen.options import Options, flag
from aesgen.pipeline.choices import choose
from aesgen.pipeline.extras import EXTRAS
from aesgen.pipeline.modes import refuse_mode_as_cipher, resolve_modes
from aesgen.pipeline.rounds import ROUND_OPTIONS, load_rounds, resolve_rounds
from aesgen.pipeline.settings import Settings, resolve_settings
from aesgen.pipeline.sources import load_circuit
from aesgen.target import Target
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


class _Subject(NamedTuple):
    """What is to be built."""

    name: str  # for messages
    cipher: Cipher
    options: Options  # with its name filled in
    circuit: Circuit | None = None


def resolve(options: Options, sources: Mapping[str, str]) -> Design:
    name, cipher, options, circuit = _subject(options, sources)
    settings = resolve_settings(options, sources, cipher.share_bits)
    options = settings.recorded_in(options)
    if options.cipher:
        options = replace(options, modes=resolve_modes(name, options))
    design = replace(_design(name, cipher, settings, options, sources), circuit=circuit)
    parts = [component.name for component in design.components]
    for extra in settings.extras:
        if objection := EXTRAS[extra].objection(design.options, settings.target, parts):
            raise AesgenError(f"--with {extra} {objection}")
    return design


def _subject(options: Options, sources: Mapping[str, str]) -> _Subject:
    if options.function:
        function = parse(sources.get("circuit", ""), str(options.circuit))
        named = replace(options, function=function.name)
        subject = _Subject("a word-level function", traced_cipher(function, options.prefix), named)
    elif options.circuit is not None:
        circuit = load_circuit("circuit", options.circuit, sources)
        subject = _Subject("a circuit", circuit_cipher(circuit.flattened), options, circuit)
    else:
        refuse_mode_as_cipher(str(options.cipher))
        name = choose("cipher", options.cipher or DEFAULT_CIPHER, CIPHERS)
        return _Subject(name, CIPHERS[name], replace(options, cipher=name))
    _refuse(options, ("cipher", "modes"), subject.name)
    return subject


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
