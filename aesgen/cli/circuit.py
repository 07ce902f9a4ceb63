"""aesgen circuit show|convert|optimize"""

import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aesgen.cli.output import JsonFlag, print_json, progress_display, warnings_shown
from aesgen.errors import AesgenError

if TYPE_CHECKING:
    from aesgen.circuit import Circuit

circuit_app = typer.Typer(
    help="Look at, convert and improve circuits.", no_args_is_help=True, rich_markup_mode=None
)

_FORMATS = "aesgen, nist, cmt, c, verilog, bristol, blif or yosys"
_SHOWN_ORDERS = (1, 2, 3)
_SHOWN_NAMES = 64

Source = Annotated[str, typer.Argument(metavar="FILE|NAME", help="A circuit file, or a bundled circuit.")]
BitOrder = Annotated[
    str | None, typer.Option(metavar="msb0|lsb0", help="For a file that declares none: which bit is first.")
]
Format = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help=f"Read the file as aiger, bench, {_FORMATS}; by default, detect which."
    ),
]
Top = Annotated[
    str | None, typer.Option(metavar="NAME", help="The module or function to read, in a file with several.")
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the circuit here, not to stdout.")
]
To = Annotated[
    str | None,
    typer.Option(metavar="NAME", help=f"Write {_FORMATS}; by default, go by the output's suffix, or aesgen."),
]
Force = Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")]


@circuit_app.command()
def show(
    source: Source,
    bit_order: BitOrder = None,
    format: Format = None,
    top: Top = None,
    draw: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the graph, as .svg or as Graphviz .dot.")
    ] = None,
    force: Force = False,
    json: JsonFlag = False,
) -> None:
    """Name the ports, count gates, products, depth and randomness, and say what the circuit computes."""
    from aesgen import mask
    from aesgen.circuit.drawing import drawing
    from aesgen.circuit.saving import save
    from aesgen.circuit.summary import summary

    circuit = _load(source, bit_order, format, top)
    if draw:
        save(draw, drawing(circuit, draw.suffix), force)
    masked = mask(circuit.flattened, order=1)
    # A product or a refresh draws one word for each pair of shares, so order 1 settles the others.
    words = {order: masked.random_words * order * (order + 1) // 2 for order in _SHOWN_ORDERS}
    facts = summary(circuit) | {"refreshes": masked.refreshes, "random_words": words}
    if json:
        print_json(facts)
        return
    for key, value in facts.items():
        if isinstance(value, dict):
            pattern = "{1} at order {0}" if value is words else "{1} {0}"
            value = ", ".join(pattern.format(*item) for item in value.items())
        if isinstance(value, tuple):
            rest = f" ... {value[-1]} (--json lists all)" if len(value) > _SHOWN_NAMES else ""
            value = " ".join(value[:_SHOWN_NAMES]) + rest
        if value not in (None, ""):
            print(f"{key.replace('_', ' '):15}{value}")


@circuit_app.command()
def convert(
    source: Source,
    to: To = None,
    output: Output = None,
    bit_order: BitOrder = None,
    format: Format = None,
    top: Top = None,
    force: Force = False,
) -> None:
    """Write a circuit in another format."""
    from aesgen.circuit.formats import format_for

    _write(_load(source, bit_order, format, top), format_for(to, output), output, force)


@circuit_app.command()
def optimize(
    source: Source,
    output: Output = None,
    to: To = None,
    seconds: Annotated[float, typer.Option(metavar="S", help="The time budget.")] = 50,
    steps: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="A budget of work instead, to repeat a search.")
    ] = None,
    moves: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Orders of the gates to try; by default, steps / 80."),
    ] = None,
    depth: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Aim for this depth: two levels above it count as a gate."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Each seed gives another search.")] = 0,
    basis: Annotated[
        str | None,
        typer.Option(metavar="N|search", help="For an AES S-box: compute it in another of 2,040 bases."),
    ] = None,
    rewrite: Annotated[
        bool, typer.Option(help="First rewrite small cuts for fewer products, even at the price of XORs.")
    ] = True,
    invert: Annotated[
        bool, typer.Option("--invert", help="Turn the AES S-box into its inverse, or the inverse back.")
    ] = False,
    flatten: Annotated[
        bool, typer.Option("--flatten", help="Spell out a circuit with rotations, one wire for each bit.")
    ] = False,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="A name for the result.")] = None,
    bit_order: BitOrder = None,
    format: Format = None,
    top: Top = None,
    force: Force = False,
    json: JsonFlag = False,
) -> None:
    """Search for a circuit with fewer products and gates, and prove it equal."""
    from aesgen.circuit.bytewise import ByteCircuit
    from aesgen.circuit.formats import format_for
    from aesgen.circuit.saving import check_destination
    from aesgen.circuit.search import bases
    from aesgen.circuit.search.optimize import optimize as search

    if basis not in (None, "search", *map(str, range(bases.BASES))):
        raise AesgenError(f"--basis must be 'search' or a number from 0 to {bases.BASES - 1}, not {basis!r}")
    to = format_for(to, output)
    if output:
        check_destination(output, force)
    loaded = _load(source, bit_order, format, top)
    loaded = loaded.on_bits if isinstance(loaded, ByteCircuit) else loaded
    start = original = loaded.flattened if flatten else loaded
    command = ["aesgen", "circuit", "optimize", Path(source).name]
    if invert:
        command.append("--invert")
    if flatten:
        command.append("--flatten")
    if not rewrite:
        command.append("--no-rewrite")
    with progress_display() as progress:
        if basis or invert:
            number = bases.promising_basis(start, invert, progress) if basis == "search" else int(basis or 0)
            start = bases.in_basis(start, number, invert)
            command += ["--basis", str(number)]
        result = search(
            start, seed, steps, seconds, moves, _refreshes, progress, depth=depth, rewrite=rewrite
        )
    command += ["--seed", str(seed), "--steps", str(result.steps)]
    for option, value in {
        "moves": moves,
        "depth": depth,
        "bit-order": bit_order,
        "format": format,
        "top": top,
        "name": name,
    }.items():
        if value is not None:
            command += [f"--{option}", str(value)]
    credit = f"{original.credit} Optimised by: {shlex.join(command)}".strip()
    best = replace(result.circuit, name=name or original.name, credit=credit)

    if output or not json:
        _write(best, to, output, force)
    if json:
        before, after = ({"gates": each.size, "products": each.products} for each in (original, best))
        facts = {"before": before, "after": after, "seed": seed, "steps": result.steps}
        print_json(facts | {"proved_equal": result.proof, "circuit": best.to_text(to)})
    else:
        print(
            f"{original.size} -> {best.size} gates, {original.products} -> {best.products} products, in "
            f"{result.steps} steps; proved equal {result.proof}",
            file=sys.stdout if output else sys.stderr,
        )


def _load(source: str, bit_order: str | None, format: str | None, top: str | None) -> "Circuit":
    from aesgen.circuit import Circuit
    from aesgen.pipeline.sources import holds_function

    if holds_function(source):
        command = f"aesgen compile {shlex.quote(source)}"
        raise AesgenError(f"{source} holds a function on words, not a circuit: `{command}` takes it")
    with warnings_shown():
        return Circuit.load(source, bit_order, format, top)


def _refreshes(circuit: "Circuit") -> int:
    from aesgen import mask

    return mask(circuit.flattened, order=1).refreshes if circuit.products else 0


def _write(circuit: "Circuit", format: str, output: Path | None, force: bool) -> None:
    from aesgen.circuit.saving import save

    text = circuit.to_text(format)
    if output:
        save(output, text, force)
    else:
        sys.stdout.buffer.write(text.encode())
    if circuit.bit_order and "bit-order" not in text:
        print(
            f"aesgen: {format} keeps no bit order; read it with --bit-order {circuit.bit_order}",
            file=sys.stderr,
        )
