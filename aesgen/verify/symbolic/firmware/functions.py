"""Which of a library's C functions an image has, in the form that the header declares."""

from collections.abc import Collection, Iterable

from aesgen.verify.build.image import Image, Symbol
from aesgen.verify.isa.microcode import Isa
from aesgen.verify.symbolic.firmware.listing import addresses_named

ABSENT = "absent from the image, or inlined"
_ALTERED = "only the optimiser's own version is in the image, which may take other arguments"


def missing(image: Image, isa: Isa, names: Iterable[str]) -> dict[str, str]:
    """Those that cannot be called as the header says, each with why."""
    versions = {name.partition(".")[0] for name, symbol in image.all_symbols if symbol.is_function}
    return {
        name: _ALTERED if name in versions else ABSENT
        for name in names
        if not (name in image.symbols and _keeps_the_abi(image, isa, image.symbols[name]))
    }


def _keeps_the_abi(image: Image, isa: Isa, function: Symbol) -> bool:
    """An optimiser that knows every caller may change a function's arguments, and leave it its name.

    It does not know them if the function is exported, or if a variable points to it.
    """
    if not function.is_function or function.is_exported:
        return function.is_function
    pointer, size = (function.address | isa.code_bit).to_bytes(isa.word_bytes, "little"), isa.word_bytes
    contents = (image.read(each.address, each.size) for _, each in _loaded(image) if not each.is_function)
    return bool(function.address) and any(
        data[at : at + size] == pointer
        for data in contents
        if pointer in data
        for at in range(0, len(data), size)
    )


def strays(
    image: Image, isa: Isa, entries: Collection[int], kernels: Collection[int], skip: range
) -> list[str]:
    """The functions that use `kernels` other than through `entries`: the library was inlined into them."""
    functions = {
        symbol.address: (name, symbol)
        for name, symbol in _loaded(image)
        if symbol.is_function and symbol.address not in skip
    }
    named = {at: addresses_named(image, isa, symbol.addresses) for at, (_, symbol) in functions.items()}
    library = set(entries)
    while more := {to for at in library for to in named.get(at, ()) if to in functions} - library:
        library |= more
    inner = set(kernels)
    while more := {at for at in library - set(entries) if named[at] & inner} - inner:
        inner |= more
    return sorted({name for at, (name, _) in functions.items() if at not in library and named[at] & inner})


def _loaded(image: Image) -> list[tuple[str, Symbol]]:
    return [
        (name, symbol)
        for name, symbol in image.all_symbols
        if symbol.size and any(part.stored and symbol.address in part.addresses for part in image.segments)
    ]
