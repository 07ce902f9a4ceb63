"""`prove`: runs the scenarios that apply to an output folder, and holds what ran against its claim."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from aesgen.collector import collector_paused
from aesgen.manifest import NAME, Manifest
from aesgen.progress import Progress, silent
from aesgen.verify.build.header import Header
from aesgen.verify.claim import Model, check_header, claimed, left_out, model_of
from aesgen.verify.extra import require
from aesgen.verify.prove import machine_code, wrappers
from aesgen.verify.prove.regenerated import Regenerated
from aesgen.verify.prove.report import CONTROL_FLOW, UNKNOWN, Finding, Proof, ProofReport, worst
from aesgen.verify.prove.trace import Trace
from aesgen.verify.subjects import scenarios_for
from aesgen.verify.symbolic import Binary

_UNMASKING = "What the code marks as a public result is taken to be public; the marks are trusted."


def prove(
    folder: str | Path,
    order: int | None = None,
    leakage: str | None = None,
    cc: str | None = None,
    progress: Progress = silent,
    *,
    flat: bool = False,
    probe_bits: int | None = None,
) -> ProofReport:
    """Prove the claim in the folder's aesgen.json, or the same claim at another `order` or `leakage`.

    `cc` builds the folder; for portable C it is an ARM or RISC-V compiler, whose output is then what is
    proved. `flat` tries every set of probes instead of composing gadgets, however long that takes.
    `probe_bits` is how many neighbouring bits of a word one probe sees.
    """
    folder, manifest = Path(folder), Manifest.read(folder)
    model = model_of(manifest, order, leakage, probe_bits)
    if not model.order:
        model = replace(model, resources=())
    header = Header.read(folder, manifest.options.prefix)
    check_header(manifest, header)
    require("numpy")
    from aesgen.verify.prove.strategy import prove_trace

    limits = _limits(manifest, model, cc)
    proofs, word_bits = [], manifest.target.word_bits
    with collector_paused():
        for trace in _traces(folder, manifest, model, cc, progress):
            word_bits = trace.graph.width
            if trace.unmasks and _UNMASKING not in limits:
                limits.append(_UNMASKING)
            proofs.append(prove_trace(trace, model.order, flat, model.probe_bits, progress))
    covered = {
        name
        for proof in proofs
        if not model.order or proof.method != CONTROL_FLOW
        for name in proof.functions
    }
    missed = [name for name in claimed(manifest, header) if name not in covered]
    if not any(proof.findings for proof in proofs) and (missed or not proofs):
        reason = f"no scenario calls {', '.join(missed) or 'this library'}"
        proofs.append(Proof((), "none", 0, (Finding(UNKNOWN, reason),)))
    return ProofReport(
        worst({proof.verdict for proof in proofs}),
        _subject(manifest, cc),
        model.order,
        model.leakage,
        model.resources,
        model.probe_bits or word_bits,
        tuple(proofs),
        tuple(limits),
        left_out(manifest, header, covered),
    )


def _traces(
    folder: Path, manifest: Manifest, model: Model, cc: str | None, progress: Progress
) -> Iterator[Trace]:
    if manifest.target.is_assembly or cc is not None:
        binary = Binary.build(folder, cc)
        for scenario in scenarios_for(binary):
            yield machine_code.record(binary, scenario, model.resources, progress)
        return
    library = Regenerated.of(folder, manifest)
    if library.changed:
        yield _edited(library.changed, manifest.target.word_bits)
        return
    with TemporaryDirectory(prefix="aesgen-") as scratch:
        binary = wrappers.build_wrappers(Path(scratch), library.files, manifest, library.program)
        for scenario in scenarios_for(binary):
            yield wrappers.record(binary, library.program, scenario, model.order, progress)


def _edited(names: list[str], word_bits: int) -> Trace:
    trace = Trace(word_bits)
    trace.has_probes = False
    reason = (
        f"{', '.join(names)}: not what {NAME} generates, and edited C can be proved only once it is "
        "compiled. Generate the folder again, or name an ARM or RISC-V compiler with --cc"
    )
    trace.findings.append(Finding(UNKNOWN, reason))
    return trace


def _subject(manifest: Manifest, cc: str | None) -> str:
    if manifest.target.is_assembly:
        return "the machine code"
    return "the masked program" if cc is None else f"the output of {cc}"


def _limits(manifest: Manifest, model: Model, cc: str | None) -> list[str]:
    target = manifest.target
    limits = ["The proof is about a model; nothing was measured on silicon."]
    if model.probe_bits and model.probe_bits < target.word_bits:
        limits.append(f"A probe on a whole word is not covered; --probe-bits {target.word_bits} tries that.")
    if not target.is_assembly and cc is None:
        limits.append(
            "The compiler's output is outside the claim. The kernels ran as a masked program, called by "
            f"the C around them as compiled for {wrappers.STAND_IN}."
        )
    elif not target.is_assembly:
        limits.append("Another compiler, or other flags, may give other code.")
    if target.leakage.caveat:
        limits.append(target.leakage.caveat)
    return limits
