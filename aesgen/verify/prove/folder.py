"""`prove`: runs the scenarios that apply to an output folder, and holds what ran against its claim."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from aesgen.errors import AesgenError
from aesgen.manifest import NAME, Manifest, folder_path
from aesgen.progress import Progress, silent
from aesgen.verify.build.header import Header
from aesgen.verify.claim import Model, check_header, claimed, left_out, model_of
from aesgen.verify.limits import ABOUT_A_MODEL, limits_of
from aesgen.verify.prove import machine_code, wrappers
from aesgen.verify.prove.described import prove_described
from aesgen.verify.prove.regenerated import Regenerated
from aesgen.verify.prove.report import CONTROL_FLOW, UNKNOWN, Finding, Proof, ProofReport, worst
from aesgen.verify.prove.runs import Run, prove_runs
from aesgen.verify.prove.size import check_size
from aesgen.verify.prove.trace import Trace
from aesgen.verify.subjects import scenarios_for
from aesgen.verify.symbolic import Binary
from aesgen.version import __version__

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
    elf: str | Path | None = None,
    calls: str | Path | None = None,
) -> ProofReport:
    """Prove the claim in the folder's aesgen.json, or the same claim at another `order` or `leakage`.

    `cc` builds the folder; for portable C it is an ARM or RISC-V compiler, whose output is then what is
    proved. `flat` tries every set of probes instead of composing gadgets, however long that takes.
    `probe_bits` is how many neighbouring bits of a word one probe sees. `large` goes on with a proof that
    would be refused for its size. `elf` is a linked program, whose own bytes are then what is proved.

    With `calls`, a file that describes functions, `folder` is any linked program that has them.
    """
    folder = folder_path(folder)
    if calls is not None:
        if cc is not None or elf is not None or folder.is_dir():
            raise AesgenError("--calls takes a linked program alone: aesgen prove FILE.elf --calls FILE.toml")
        return prove_described(folder, Path(calls), order, leakage, probe_bits, flat, large, progress)
    if folder.is_file():
        raise AesgenError(
            f"{folder} is a file. Name a folder that aesgen wrote, with your image as --elf FILE, "
            "or describe the file's functions with --calls FILE"
        )
    manifest = Manifest.read(folder)
    model = model_of(manifest, order, leakage, probe_bits)
    if not model.order:
        model = replace(model, resources=())
    header = Header.read(folder, manifest.options.prefix)
    check_header(manifest, header)
    check_size(folder, manifest, large)
    is_compiled = manifest.target.is_assembly or cc is not None or elf is not None
    binary = Binary.build(folder, cc, elf) if is_compiled else None
    with TemporaryDirectory(prefix="aesgen-") as scratch:
        runs = (
            _machine_runs(binary, model) if binary else _program_runs(folder, manifest, model, Path(scratch))
        )
        outcomes = prove_runs(runs, model, flat, progress)
    proofs = [outcome.proof for outcome in outcomes]
    limits = _limits(manifest, model, is_compiled, elf is not None)
    word_bits = outcomes[-1].word_bits if outcomes else manifest.target.word_bits
    if any(outcome.unmasks for outcome in outcomes):
        limits.append(_UNMASKING)
    covered = {
        name
        for proof in proofs
        if not model.order or proof.method != CONTROL_FLOW
        for name in proof.functions
    }
    names = claimed(manifest, header)
    missed = [name for name in names if name not in covered and not (binary and name in binary.absent)]
    if not any(proof.findings for proof in proofs) and (missed or not proofs):
        proofs.append(_undecided(f"no scenario calls {', '.join(missed) or 'this library'}"))
    absent = {}
    if binary:
        absent = {name: binary.absent[name] for name in names if name in binary.absent}
        proofs = [*_without(binary.absent, proofs), *map(_undecided, binary.doubts)]
    return ProofReport(
        worst({proof.verdict for proof in proofs}),
        str(elf) if elf is not None else _subject(manifest, cc),
        model.order,
        model.leakage,
        model.resources,
        model.probe_bits or word_bits,
        tuple(proofs),
        tuple(limits),
        left_out(manifest, header, covered),
        binary.image.command if binary else "",
        absent,
    )


def _machine_runs(binary: Binary, model: Model) -> list[Run]:
    return [
        partial(machine_code.record, binary, scenario, model.resources) for scenario in scenarios_for(binary)
    ]


def _program_runs(folder: Path, manifest: Manifest, model: Model, scratch: Path) -> list[Run]:
    library = Regenerated.of(folder, manifest)
    if library.changed:
        return [lambda _: _edited(library.changed, manifest)]
    binary = wrappers.build_wrappers(scratch, library.files, manifest, library.program)
    return [
        partial(wrappers.record, binary, library.program, scenario, model.order)
        for scenario in scenarios_for(binary)
    ]


def _without(stand_ins: Collection[str], proofs: list[Proof]) -> list[Proof]:
    """What a run of stand-ins finds is still in the image's kernels."""
    own = (
        replace(proof, functions=tuple(name for name in proof.functions if name not in stand_ins))
        for proof in proofs
    )
    return [proof for proof in own if proof.functions or proof.findings]


def _undecided(reason: str) -> Proof:
    return Proof((), "none", 0, (Finding(UNKNOWN, reason),))


def _edited(names: list[str], manifest: Manifest) -> Trace:
    trace = Trace(manifest.target.word_bits)
    trace.has_probes = False
    other = "edited C" if manifest.version == __version__ else f"edited C, or that of {manifest.version},"
    reason = (
        f"{', '.join(names)}: not what {NAME} generates, and {other} can be proved only once it is "
        "compiled. Generate the folder again, or name an ARM or RISC-V compiler with --cc"
    )
    trace.findings.append(Finding(UNKNOWN, reason))
    return trace


def _subject(manifest: Manifest, cc: str | None) -> str:
    if manifest.target.is_assembly:
        return "the machine code"
    return "the masked program" if cc is None else f"the output of {cc}"


def _limits(manifest: Manifest, model: Model, is_compiled: bool, is_linked: bool) -> list[str]:
    target = manifest.target
    limits = [ABOUT_A_MODEL]
    if not target.is_assembly and not is_compiled:
        limits.append(
            "The compiler's output is outside the claim. The kernels ran as a masked program, called by "
            f"the C around them as compiled for {wrappers.STAND_IN}."
        )
    elif not target.is_assembly:
        limits.append("Another compiler, or other flags, may give other code.")
    if is_linked:
        limits.append("The program's own calls, and what else it does with the shares, are not examined.")
    return [*limits, *limits_of(target, model)]
