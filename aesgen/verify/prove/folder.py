"""`prove`: finds what an output folder's claim is about, and hands that to the prover in proof/."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from aesgen.collector import collector_paused
from aesgen.errors import AesgenError, unknown
from aesgen.manifest import NAME, Manifest
from aesgen.options import MAX_ORDER
from aesgen.progress import Progress, silent
from aesgen.verify.extra import require
from aesgen.verify.prove.report import UNKNOWN, Finding, Proof, ProofReport, worst

if TYPE_CHECKING:
    from aesgen.verify.prove.trace import Trace

_MODELS = ("value", "transition")
_NARROW = "A probe on a whole word is not covered; --probe-bits {} tries that."
_UNMASKING = "What an operation marked `unmask` computes is taken to be public; the marks are trusted."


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
    manifest = Manifest.read(folder)
    claim, target = manifest.claim, manifest.target
    order = claim.order if order is None else order
    leakage = claim.leakage if leakage is None else leakage
    if type(order) is not int or not 0 <= order <= MAX_ORDER:
        raise AesgenError(f"the order {order!r} is out of range; choose from 0 to {MAX_ORDER}")
    probe_bits = claim.probe_bits if probe_bits is None else probe_bits
    if probe_bits is not None and (type(probe_bits) is not int or not 1 <= probe_bits <= target.word_bits):
        raise AesgenError(f"a probe cannot see {probe_bits!r} bits; choose from 1 to {target.word_bits}")
    if leakage not in _MODELS:
        raise unknown("leakage model", leakage, _MODELS)
    if leakage == "transition" and not (target.is_assembly and target.leakage.resources):
        raise AesgenError(f"the target {target.name} has no model of transitions; use --leakage value")
    require("numpy")
    from aesgen.verify.prove.strategy import CONTROL_FLOW, prove_trace

    modelled = target.leakage.resources
    if beyond := [resource for resource in claim.resources if resource not in modelled]:
        raise AesgenError(
            f"{NAME} claims {beyond[0]!r}, which {target.name} does not model; generate it again"
        )
    resources = modelled if leakage == "transition" and order else ()
    limits = ["The proof is about a model; nothing was measured on silicon."]
    if probe_bits and probe_bits < target.word_bits:
        limits.append(_NARROW.format(target.word_bits))
    word_bits = target.word_bits
    proofs: list[Proof] = []
    traces: Iterable[Trace] = ()
    if target.is_assembly or cc is not None:
        subject = "the machine code" if target.is_assembly else f"the output of {cc}"
        traces = _machine_code(Path(folder), cc, resources, progress)
        if not target.is_assembly:
            limits.append("Another compiler, or other flags, may give other code.")
    else:
        subject = "the masked program"
        limits.append("The compiler's output is outside the claim.")
        traces = _masked_program(Path(folder), manifest, proofs)
    with collector_paused():
        for trace in traces:
            word_bits = trace.graph.width
            if trace.unmasks and _UNMASKING not in limits:
                limits.append(_UNMASKING)
            proofs.append(prove_trace(trace, order, flat, probe_bits, progress))
    called = {
        name for proof in proofs if not order or proof.method != CONTROL_FLOW for name in proof.functions
    }
    missed = [function for function in claim.functions if function not in called]
    if not any(proof.findings for proof in proofs) and (missed or not proofs):
        proofs.append(
            _undecided(f"the prover does not know how to call {', '.join(missed) or 'this library'}")
        )
    if target.leakage.caveat:
        limits.append(target.leakage.caveat)
    verdict = worst({proof.verdict for proof in proofs})
    return ProofReport(
        verdict, subject, order, leakage, resources, probe_bits or word_bits, tuple(proofs), tuple(limits)
    )


def _machine_code(
    folder: Path, cc: str | None, resources: tuple[str, ...], progress: Progress
) -> "Iterable[Trace]":
    from aesgen.verify.prove.machine_code import record
    from aesgen.verify.symbolic import Binary

    binary = Binary.build(folder, cc)
    for name, value in binary.manifest.constants.items():
        if binary.image.header.macros.get(name, value) != value:
            raise AesgenError(f"{NAME} and the header in {folder} disagree about {name}; generate it again")
    return record(binary, resources, progress)


def _masked_program(folder: Path, manifest: Manifest, proofs: list[Proof]) -> "Iterable[Trace]":
    """The program stands for the files only if they are what it prints as. If not, `proofs` says so."""
    from aesgen.pipeline import regenerate
    from aesgen.verify.build.toolchain import sources
    from aesgen.verify.prove.masked_program import record

    library = regenerate(manifest)
    code = {name for name in library.files if "/" not in name and name.endswith((".c", ".h"))}
    changed = [
        name
        for name in sorted(code | {path.name for path in sources(folder)})
        if name not in code or _text(folder / name) != library.files[name]
    ]
    if changed:
        reason = (
            f"{', '.join(changed)}: not what {NAME} generates, and edited C can be proved only once it is "
            "compiled. Generate the folder again, or name an ARM or RISC-V compiler with --cc"
        )
        proofs.append(_undecided(reason))
        return ()
    return record(library.program, library.manifest.constants, manifest.options.prefix)


def _text(path: Path) -> str | None:
    try:
        return path.read_text("utf-8")
    except (OSError, UnicodeError):
        return None


def _undecided(reason: str) -> Proof:
    return Proof((), "none", 0, (Finding(UNKNOWN, reason),))
