"""Options in, files and manifest out."""

import warnings
from collections.abc import Callable, Mapping

from aesgen import manifest as manifests
from aesgen import masking
from aesgen.backends.assembly import Reviser, Scheduler, assemble, revise, schedule
from aesgen.backends.c import write_c
from aesgen.errors import AesgenWarning
from aesgen.ir.program import Program
from aesgen.manifest import Manifest
from aesgen.masking import SCHEMES, mask_program
from aesgen.masking.pool import random_words
from aesgen.options import Options
from aesgen.pipeline.claim import claim_of, paragraphs, shortfall
from aesgen.pipeline.design import resolve
from aesgen.pipeline.extras import assemble_extras
from aesgen.pipeline.library import Library
from aesgen.pipeline.rendering import Renderer
from aesgen.progress import Progress, silent
from aesgen.version import __version__

__all__ = ["PASSES", "AfterPass", "Library", "build", "regenerate"]

AfterPass = Callable[[str, Program], None]
"""Is given the name of each of the PASSES in turn, and the program that it made."""

PASSES = ("unmasked", *masking.PASSES)


def build(
    request: Options,
    sources: Mapping[str, str],
    progress: Progress = silent,
    scheduler: Scheduler = schedule,
    after_pass: AfterPass | None = None,
    reviser: Reviser = revise,
) -> Library:
    """`sources` has the text of each option that names a file of the user's."""
    design = resolve(request, sources)
    settings, target, components = design.settings, design.target, design.components
    if warning := shortfall(settings):
        warnings.warn(warning, AesgenWarning, stacklevel=3)
    if after_pass:
        after_pass("unmasked", design.program)

    progress("masking", 0, 1)
    program = mask_program(
        design.program, settings.order, settings.gadget, settings.compact, target.pool_gadgets, after_pass
    )

    constants = {"order": settings.order, "shares": program.shares, "word_bits": target.word_bits}
    constants |= {name: value for part in components for name, value in part.constants.items()}
    if target.is_assembly:
        exposures = SCHEMES[settings.gadget].exposures if settings.resources else None
        assembly = assemble(
            program,
            target,
            settings.prefix,
            exposures,
            settings.reserve,
            settings.compact,
            scheduler,
            progress,
            reviser,
            settings.defers_interrupts,
        )
        extras = assemble_extras(settings.extras, design.options, target)
        constants["stack_bytes"] = max(each.stack_bytes for each in (assembly, *extras.values()))
        if settings.defers_interrupts:
            constants["defers_interrupts"] = 1
        renderer = Renderer(design, constants, program, assembly, extras)
    else:
        renderer = Renderer(design, constants, program, write_c(program, target), {})

    claim = claim_of(design, renderer.interface)
    statement = paragraphs(design, claim.functions, claim.left_out)
    files = renderer.files(statement, [*claim.functions, *claim.left_out])

    randomness = {entry.name: random_words(entry.body) * target.word_bits // 8 for entry in program.entries}
    hashes = {name: manifests.digest(text.encode()) for name, text in files.items()}
    manifest = Manifest(
        manifests.FORMAT, __version__, design.options, claim, constants, randomness, hashes, dict(sources)
    )
    return Library(files | {manifests.NAME: manifest.to_text()}, manifest, program, design.circuit)


def regenerate(
    manifest: Manifest, progress: Progress = silent, after_pass: AfterPass | None = None
) -> Library:
    with manifests.blaming_a_later(manifest.version):
        return build(manifest.options, manifest.sources, progress, after_pass=after_pass)
