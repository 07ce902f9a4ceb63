"""`aesgen prove`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aesgen.cli.output import JsonFlag, print_json, progress_display

if TYPE_CHECKING:
    from aesgen.verify.prove.report import Finding, ProofReport


def prove(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder that aesgen wrote; with --calls, any ELF file.")
    ],
    order: Annotated[
        int | None, typer.Option(metavar="D", help="The number of probes; by default, the folder's claim.")
    ] = None,
    leakage: Annotated[
        str | None, typer.Option(metavar="MODEL", help="value or transition; by default, the folder's claim.")
    ] = None,
    cc: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="An ARM or RISC-V compiler, whose output is then proved."),
    ] = None,
    elf: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your linked firmware, whose own bytes are then proved."),
    ] = None,
    calls: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A description of the ELF file's functions, in TOML.")
    ] = None,
    flat: Annotated[
        bool, typer.Option("--flat", help="Try every set of probes. Above order 1, for small circuits only.")
    ] = False,
    probe_bits: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="How many bits of a word a probe sees; by default, the folder's claim."
        ),
    ] = None,
    large: Annotated[
        bool, typer.Option("--large", help="Go on with a proof that would be refused for its size.")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Prove the masking of the machine code, and that no branch or address depends on a secret."""
    import aesgen

    with progress_display() as progress:
        report = aesgen.prove(
            folder,
            order,
            leakage,
            cc,
            progress,
            flat=flat,
            probe_bits=probe_bits,
            large=large,
            elf=elf,
            calls=calls,
        )
    if json:
        print_json(report.to_json())
    else:
        _show(report)
    raise typer.Exit(report.exit_status)


def _show(report: "ProofReport") -> None:
    print(f"{report.verdict}: {report.subject}, at order {report.order}")
    if report.command:
        print(f"  compiled by {report.command}")
    if report.order:
        transitions = f"; transitions in {', '.join(report.resources)}" if report.resources else ""
        print(f"  probes see {report.probe_bits}-bit values{transitions}")
    print("  branches and addresses must be independent of secrets")
    for proof in report.proofs:
        if proof.functions:
            count = f", {proof.observations:,} observations" if proof.method != "control flow" else ""
            print(f"  {proof.verdict:8}{', '.join(proof.functions)} ({proof.method}{count})")
    _show_functions("not proved", report.absent)
    for finding in report.findings:
        _show_finding(finding)
    if report.ok:
        _show_functions("left out", report.left_out)
        print(*report.limits, sep="\n")


def _show_functions(heading: str, reasons: dict[str, str]) -> None:
    for reason in dict.fromkeys(reasons.values()):
        names = [name for name, why in reasons.items() if why == reason]
        print(f"  {heading}: {', '.join(names)} ({reason})")


def _show_finding(finding: "Finding") -> None:
    print(f"\n{finding.verdict}: {finding.reason}")
    for probe in finding.probes:
        print(f"  in {probe.function}, {probe.resource}")
        verbs = ("from", "to") if len(probe.instructions) > 1 else ("of",)
        for verb, instruction in zip(verbs, probe.instructions, strict=True):
            print(f"    {verb:5}{instruction}")
        for value in probe.values:
            if value not in probe.instructions:
                print(f"    with the value of {value}")
