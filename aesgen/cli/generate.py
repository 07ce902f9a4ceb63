"""aesgen generate, and aesgen compile"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aesgen.cli.check import Compiler
from aesgen.cli.output import JsonFlag, print_json, progress_display
from aesgen.errors import AesgenError

if TYPE_CHECKING:
    from aesgen.pipeline import Library


def _option(metavar: str, help: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help, show_default=False)


Out = Annotated[Path | None, _option("DIR", "The folder to write.", "-o", "--out", "--output")]
TargetName = Annotated[str | None, _option("NAME|FILE", "See `aesgen list`. Default: c32.", "--target")]
Order = Annotated[int | None, _option("D", "From 0 to 31, for D+1 shares. Default: 1.", "--order")]
Gadget = Annotated[str | None, _option("NAME", "Default: the cheapest that supports the claim.", "--gadget")]
Leakage = Annotated[str | None, _option("MODEL", "transition (default for assembly) or value.", "--leakage")]
Optimize = Annotated[str | None, _option("GOAL", "speed (default) or size.", "--optimize")]
Reserve = Annotated[list[str] | None, _option("REGISTERS", "Never touch these, such as r9.", "--reserve")]
Extras = Annotated[list[str] | None, _option("EXTRAS", "Any of drbg, cmake, openssl.", "--with")]
Prefix = Annotated[str | None, _option("NAME", "Of every file and symbol. Default: aesgen.", "--prefix")]
BitOrder = Annotated[str | None, _option("ORDER", "msb0 or lsb0, for circuit files.", "--bit-order")]
Format = Annotated[str | None, _option("NAME", "Of circuit files. Default: detected.", "--format")]
Check = Annotated[bool, typer.Option("--check", help="Also build the output and run the test vectors.")]
Force = Annotated[bool, typer.Option("--force", help="Replace edited and foreign files.")]


def generate(
    out: Out = None,
    target: TargetName = None,
    order: Order = None,
    cipher: Annotated[str | None, _option("NAME", "See `aesgen list`. Default: aes128.")] = None,
    layout: Annotated[str | None, _option("NAME", "Default: the fastest.")] = None,
    sbox: Annotated[str | None, _option("NAME|FILE", "An S-box circuit.")] = None,
    inverse_sbox: Annotated[str | None, _option("NAME|FILE", "An inverse S-box circuit.")] = None,
    mixcolumns: Annotated[str | None, _option("NAME|FILE", "A MixColumns circuit.")] = None,
    inverse_mixcolumns: Annotated[str | None, _option("NAME|FILE", "An InvMixColumns circuit.")] = None,
    gadget: Gadget = None,
    leakage: Leakage = None,
    optimize: Optimize = None,
    modes: Annotated[list[str] | None, _option("MODES", "Any of ctr, cbc, cmac, ccm, gcm; or none.")] = None,
    encrypt_only: Annotated[
        bool, typer.Option("--encrypt-only", help="Leave out the inverse cipher.")
    ] = False,
    reserve: Reserve = None,
    extras: Extras = None,
    prefix: Prefix = None,
    bit_order: BitOrder = None,
    format: Format = None,
    source: Annotated[Path | None, _option("DIR", "Take every option from this output.", "--from")] = None,
    check: Check = False,
    cc: Compiler = None,
    force: Force = False,
    json: JsonFlag = False,
) -> None:
    """Write a cipher library."""
    from aesgen import api

    folder = _folder(out or source)
    options = _given(
        target=target, order=order, cipher=cipher, layout=layout, sbox=sbox, inverse_sbox=inverse_sbox,
        mixcolumns=mixcolumns, inverse_mixcolumns=inverse_mixcolumns, gadget=gadget, leakage=leakage,
        optimize=optimize, modes=modes, encrypt_only=encrypt_only or None, reserve=reserve, with_=extras,
        prefix=prefix, bit_order=bit_order, format=format,
    )  # fmt: skip
    if source and options:
        raise AesgenError(api.FROM_ALONE)
    with progress_display() as progress:
        library = api.generate(**options, from_=source, progress=progress)
    _deliver(library, folder, force, check, cc, json)


def compile(
    circuit: Annotated[str, typer.Argument(metavar="FILE|NAME", help="A combinational circuit.")],
    out: Out = None,
    target: TargetName = None,
    order: Order = None,
    gadget: Gadget = None,
    leakage: Leakage = None,
    optimize: Optimize = None,
    reserve: Reserve = None,
    extras: Extras = None,
    prefix: Prefix = None,
    bit_order: BitOrder = None,
    format: Format = None,
    check: Check = False,
    cc: Compiler = None,
    force: Force = False,
    json: JsonFlag = False,
) -> None:
    """Mask any circuit."""
    from aesgen import api

    folder = _folder(out)
    options = _given(
        target=target, order=order, gadget=gadget, leakage=leakage, optimize=optimize, reserve=reserve,
        with_=extras, prefix=prefix, bit_order=bit_order, format=format,
    )  # fmt: skip
    with progress_display() as progress:
        library = api.compile(circuit, **options, progress=progress)
    _deliver(library, folder, force, check, cc, json)


def _given(**options: object) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _folder(out: Path | None) -> Path:
    if out is None:
        raise AesgenError("name the folder to write, with -o DIR")
    return out


def _deliver(library: "Library", folder: Path, force: bool, check: bool, cc: str | None, json: bool) -> None:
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
