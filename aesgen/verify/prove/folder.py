"""`prove`: runs the scenarios that apply to an output folder, and holds what ran against its claim."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from aesgen.manifest import NAME, Manifest
from aesgen.progress import Progress, silent
from aesgen.verify.build.header import Header
from aesgen.verify.claim import Model, check_header, claimed, left_out, model_of
from aesgen.verify.prove import machine_code, wrappers
from aesgen.verify.prove.regenerated import Regenerated
from aesgen.verify.prove.report import CONTROL_FLOW, UNKNOWN, Finding, Proof, ProofReport, worst
from aesgen.verify.prove.runs import Run, prove_runs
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
    large: bool = False,
) -> ProofReport:
    """Prove the claim in the folder's aesgen.json, or the same claim at another `order` or `leakage`.

    `cc` builds the folder; for portable C it is an ARM or RISC-V compiler, whose output is then what is
    proved. `flat` tries every set of probes instead of composing gadgets, however long that takes.
    `probe_bits` is how many neighbouring bits of a word one probe sees. `large` goes on with a proof that
    would be refused for its size.
    """
    folder, manifest = Path(folder), Manifest.read(folder)
    model = model_of(manifest, order, leakage, probe_bits)
    if not model.order:
        model = replace(model, resources=())
    header = Header.read(folder, manifest.options.prefix)
    check_header(manifest, header)
    with TemporaryDirectory(prefix="aesgen-") as scratch:
        runs = _runs(folder, manifest, model, cc, Path(scratch))
        outcomes = prove_runs(runs, model, flat, large, progress)
    proofs, limits = [outcome.proof for outcome in outcomes], _limits(manifest, model, cc)
    word_bits = outcomes[-1].word_bits if outcomes else manifest.target.word_bits
    if any(outcome.unmasks for outcome in outcomes):
        limits.append(_UNMASKING)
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


def _runs(folder: Path, manifest: Manifest, model: Model, cc: str | None, scratch: Path) -> list[Run]:
    if manifest.target.is_assembly or cc is not None:
        binary = Binary.build(folder, cc)
        return [
            Run(scenario.name, partial(machine_code.record, binary, scenario, model.resources))
            for scenario in scenarios_for(binary)
        ]
    library = Regenerated.of(folder, manifest)
    if library.changed:
        return [Run("edited C", lambda _: _edited(library.changed, manifest.target.word_bits))]
    binary = wrappers.build_wrappers(scratch, library.files, manifest, library.program)
    return [
        Run(scenario.name, partial(wrappers.record, binary, library.program, scenario, model.order))
        for scenario in scenarios_for(binary)
    ]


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
