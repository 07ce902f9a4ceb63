"""The Python functions that generate code. Their keywords mirror the command line's options."""

from collections.abc import Iterable

from aesgen.circuit import Circuit
from aesgen.errors import AesgenError
from aesgen.manifest import Manifest
from aesgen.options import Options
from aesgen.pipeline import AfterPass, Library, build, regenerate
from aesgen.pipeline.masked_circuit import MaskedCircuit, mask_circuit
from aesgen.pipeline.sources import PathLike, Sources
from aesgen.progress import Progress, silent
from aesgen.words import WordFunction

FROM_ALONE = "--from takes every option from the folder; leave it out to choose others"

Names = str | Iterable[str]
"""A list of names, or one string with commas between them."""


def generate(
    *,
    target: PathLike = "c32",
    order: int = 1,
    cipher: str | None = None,
    layout: str | None = None,
    sbox: Circuit | PathLike | None = None,
    inverse_sbox: Circuit | PathLike | None = None,
    mixcolumns: Circuit | PathLike | None = None,
    inverse_mixcolumns: Circuit | PathLike | None = None,
    gadget: str | None = None,
    leakage: str | None = None,
    optimize: str = "speed",
    modes: Names | None = None,
    encrypt_only: bool = False,
    decrypt_only: bool = False,
    interrupts: str | None = None,
    reserve: Names = (),
    with_: Names = (),
    prefix: str = "aesgen",
    bit_order: str | None = None,
    format: str | None = None,
    top: str | None = None,
    from_: PathLike | None = None,
    progress: Progress = silent,
    after_pass: AfterPass | None = None,
) -> Library:
    """A cipher library; with `from_`, the one that an output folder records."""
    sources = Sources()
    options = Options(
        target=sources.target(target),
        order=order,
        cipher=cipher,
        layout=layout,
        sbox=sources.circuit("sbox", sbox, bit_order, format, top),
        inverse_sbox=sources.circuit("inverse_sbox", inverse_sbox, bit_order, format, top),
        mixcolumns=sources.circuit("mixcolumns", mixcolumns, bit_order, format, top),
        inverse_mixcolumns=sources.circuit("inverse_mixcolumns", inverse_mixcolumns, bit_order, format, top),
        gadget=gadget,
        leakage=leakage,
        optimize=optimize,
        modes=None if modes is None else _names(modes),
        encrypt_only=bool(encrypt_only),
        decrypt_only=bool(decrypt_only),
        interrupts=interrupts,
        reserve=_names(reserve),
        extras=_names(with_),
        prefix=prefix,
        top=top,
    )
    if from_ is None:
        return build(options, sources, progress, after_pass=after_pass)
    if options != Options():
        raise AesgenError(FROM_ALONE)
    return regenerate(Manifest.read(from_), progress, after_pass)


def compile(
    circuit: Circuit | WordFunction | PathLike,
    *,
    target: PathLike = "c32",
    order: int = 1,
    gadget: str | None = None,
    leakage: str | None = None,
    optimize: str = "speed",
    interrupts: str | None = None,
    reserve: Names = (),
    with_: Names = (),
    prefix: str = "aesgen",
    bit_order: str | None = None,
    format: str | None = None,
    top: str | None = None,
    progress: Progress = silent,
    after_pass: AfterPass | None = None,
) -> Library:
    """A library that computes any combinational circuit or word-level function on shares."""
    sources = Sources()
    name, function = sources.computation(circuit, bit_order, format, top)
    options = Options(
        circuit=name,
        function=function,
        target=sources.target(target),
        order=order,
        gadget=gadget,
        leakage=leakage,
        optimize=optimize,
        interrupts=interrupts,
        reserve=_names(reserve),
        extras=_names(with_),
        prefix=prefix,
        top=top,
    )
    return build(options, sources, progress, after_pass=after_pass)


def mask(circuit: Circuit | PathLike, order: int = 1, gadget: str = "isw") -> MaskedCircuit:
    """The circuit on order + 1 shares, with only the refreshes that it needs."""
    if isinstance(circuit, WordFunction):
        raise AesgenError("mask takes a circuit: give a word-level function to aesgen.compile")
    return mask_circuit(circuit if isinstance(circuit, Circuit) else Circuit.load(circuit), order, gadget)


def _names(names: Names) -> tuple[str, ...]:
    items = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return tuple(name.strip() for item in items for name in str(item).split(",") if name.strip())
