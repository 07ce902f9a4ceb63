"""aesgen generate, and aesgen compile"""

import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from aesgen.cli.check import Compiler
from aesgen.cli.output import JsonFlag, print_json, progress_display, warnings_shown
from aesgen.errors import AesgenError, unknown
from aesgen.options import GOALS, MAX_ORDER

if TYPE_CHECKING:
    from aesgen.ir.program import Program
    from aesgen.pipeline import Library


class ListsChoices(TyperCommand):
    """Fills in the {names} in the help of its options. The registries load only when that help is shown."""

    def get_help(self, ctx: Any) -> str:
        choices = _choices()
        for param in self.params:
            if isinstance(param, TyperOption) and param.help:
                param.help = param.help.format(**choices)
        return super().get_help(ctx)


def _choices() -> dict[str, str]:
    from aesgen.ciphers import CIPHERS, DEFAULT_CIPHER
    from aesgen.masking import SCHEMES
    from aesgen.pipeline import PASSES
    from aesgen.pipeline.extras import EXTRAS

    modes = dict.fromkeys(mode for cipher in CIPHERS.values() for mode in cipher.modes)
    return {
        "ciphers": ", ".join(CIPHERS),
        "default_cipher": DEFAULT_CIPHER,
        "modes": ", ".join(modes),
        "gadgets": ", ".join(SCHEMES),
        "goals": ", ".join(GOALS),
        "default_goal": GOALS[0],
        "extras": ", ".join(EXTRAS),
        "passes": ", ".join(PASSES),
    }


def _option(metavar: str, help: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help, show_default=False)


Out = Annotated[Path | None, _option("DIR", "The folder to write.", "-o", "--out", "--output")]
TargetName = Annotated[str | None, _option("NAME|FILE", "See `aesgen list`. Default: c32.", "--target")]
Order = Annotated[int | None, _option("D", f"From 0 to {MAX_ORDER}, for D+1 shares. Default: 1.", "--order")]
Gadget = Annotated[
    str | None, _option("NAME", "One of {gadgets}. Default: isw, or pini if the claim needs it.", "--gadget")
]
Leakage = Annotated[str | None, _option("MODEL", "transition (default for assembly) or value.", "--leakage")]
Optimize = Annotated[str | None, _option("GOAL", "One of {goals}. Default: {default_goal}.", "--optimize")]
Interrupts = Annotated[
    str | None, _option("WHO", "caller (default) keeps them off; with defer, the kernels do.", "--interrupts")
]
Reserve = Annotated[list[str] | None, _option("REGISTERS", "Never touch these, such as r9.", "--reserve")]
Extras = Annotated[list[str] | None, _option("EXTRAS", "Any of {extras}.", "--with")]
Prefix = Annotated[str | None, _option("NAME", "Of every file and symbol. Default: aesgen.", "--prefix")]
BitOrder = Annotated[str | None, _option("ORDER", "msb0 or lsb0, for circuit files.", "--bit-order")]
Format = Annotated[str | None, _option("NAME", "Of circuit files. Default: detected.", "--format")]
Top = Annotated[str | None, _option("NAME", "The module or function, in a file with several.", "--top")]
Dump = Annotated[
    str | None, _option("PASS", "Print the IR after this pass: {passes}. Needs no -o.", "--dump")
]
Check = Annotated[bool, typer.Option("--check", help="Also build the output and run the test vectors.")]
Force = Annotated[bool, typer.Option("--force", help="Replace edited and foreign files.")]


def generate(
    out: Out = None,
    target: TargetName = None,
    order: Order = None,
    cipher: Annotated[str | None, _option("NAME", "One of {ciphers}. Default: {default_cipher}.")] = None,
    layout: Annotated[str | None, _option("NAME", "Default: the best for the goal.")] = None,
    sbox: Annotated[str | None, _option("NAME|FILE", "An S-box circuit.")] = None,
    inverse_sbox: Annotated[str | None, _option("NAME|FILE", "An inverse S-box circuit.")] = None,
    mixcolumns: Annotated[str | None, _option("NAME|FILE", "A MixColumns circuit.")] = None,
    inverse_mixcolumns: Annotated[str | None, _option("NAME|FILE", "An InvMixColumns circuit.")] = None,
    gadget: Gadget = None,
    leakage: Leakage = None,
    optimize: Optimize = None,
    modes: Annotated[list[str] | None, _option("MODES", "Any of {modes}; or none.")] = None,
    encrypt_only: Annotated[
        bool, typer.Option("--encrypt-only", help="Leave out the inverse cipher.")
    ] = False,
    decrypt_only: Annotated[
        bool, typer.Option("--decrypt-only", help="Leave out the forward cipher.")
    ] = False,
    interrupts: Interrupts = None,
    reserve: Reserve = None,
    extras: Extras = None,
    prefix: Prefix = None,
    bit_order: BitOrder = None,
    format: Format = None,
    top: Top = None,
    source: Annotated[Path | None, _option("DIR", "Take every option from this output.", "--from")] = None,
    check: Check = False,
    cc: Compiler = None,
    force: Force = False,
    dump: Dump = None,
    json: JsonFlag = False,
) -> None:
    """Write a cipher library."""
    from aesgen import api

    options = _given(
        target=target, order=order, cipher=cipher, layout=layout, sbox=sbox, inverse_sbox=inverse_sbox,
        mixcolumns=mixcolumns, inverse_mixcolumns=inverse_mixcolumns, gadget=gadget, leakage=leakage,
        optimize=optimize, modes=modes, encrypt_only=encrypt_only or None, reserve=reserve, with_=extras,
        decrypt_only=decrypt_only or None, prefix=prefix, bit_order=bit_order, format=format, top=top,
        interrupts=interrupts,
    )  # fmt: skip
    if source and options:
        raise AesgenError(api.FROM_ALONE)
    if dump is None:
        out = out or source
    _run(partial(api.generate, **options, from_=source), out, dump, force, check, cc, json)


def compile(
    circuit: Annotated[str, typer.Argument(metavar="FILE|NAME", help="A circuit, or a word-level function.")],
    out: Out = None,
    target: TargetName = None,
    order: Order = None,
    gadget: Gadget = None,
    leakage: Leakage = None,
    optimize: Optimize = None,
    interrupts: Interrupts = None,
    reserve: Reserve = None,
    extras: Extras = None,
    prefix: Prefix = None,
    bit_order: BitOrder = None,
    format: Format = None,
    top: Top = None,
    check: Check = False,
    cc: Compiler = None,
    force: Force = False,
    dump: Dump = None,
    json: JsonFlag = False,
) -> None:
    """Mask any circuit or word-level function."""
    from aesgen import api

    options = _given(
        target=target, order=order, gadget=gadget, leakage=leakage, optimize=optimize, reserve=reserve,
        with_=extras, prefix=prefix, bit_order=bit_order, format=format, top=top,
        interrupts=interrupts,
    )  # fmt: skip
    _run(partial(api.compile, circuit, **options), out, dump, force, check, cc, json)


def _given(**options: object) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _run(
    build: Callable[..., "Library"],
    out: Path | None,
    dump: str | None,
    force: bool,
    check: bool,
    cc: str | None,
    json: bool,
) -> None:
    from aesgen.pipeline.advice import notes

    if out is None and (dump is None or check):
        raise AesgenError("name the folder to write, with -o DIR")
    if dump is not None and json:
        raise AesgenError("--dump prints text, so it cannot be combined with --json")
    with warnings_shown():
        if dump is None:
            with progress_display() as progress:
                library = build(progress=progress)
        else:
            library = build(after_pass=_ir_printer(dump, then_exit=out is None))
    for note in notes(library):
        print(f"note: {note}", file=sys.stderr)
    if out is not None:
        _deliver(library, out, force, check, cc, json)


def _ir_printer(wanted: str, then_exit: bool) -> Callable[[str, "Program"], None]:
    from aesgen.ir.printer import format_program
    from aesgen.pipeline import PASSES

    if wanted not in PASSES:
        raise unknown("pass", wanted, PASSES)

    def after_pass(name: str, program: "Program") -> None:
        if name == wanted:
            print(format_program(program), end="", flush=True)
            if then_exit:
                raise typer.Exit

    return after_pass


def _deliver(library: "Library", folder: Path, force: bool, check: bool, cc: str | None, json: bool) -> None:
    with warnings_shown():
        library.write(folder, force)
    if not json:
        print(f"Wrote {', '.join(library.files)} to {folder}", flush=True)
    report = None
    if check:
        import aesgen

        with progress_display() as progress:
            report = aesgen.check(folder, cc, progress)
    if json:
        result = {"ok": report is None or report.ok, "folder": str(folder), **asdict(library.manifest)}
        print_json(result | {"check": None if report is None else report.to_json()})
    elif report is not None:
        print(report)
    raise typer.Exit(0 if report is None else report.exit_status)
