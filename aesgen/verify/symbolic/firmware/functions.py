"""Which of a library's C functions an image has, in the form that the header declares."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator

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
    pieces = ((part, name) for span, name in _code(image) for part in _beside(span, skip))
    code = sorted(pieces, key=lambda piece: piece[0].start)
    starts = [span.start for span, _ in code]
    named = {span.start: addresses_named(image, isa, span) for span, _ in code}

    def holders(addresses: Iterable[int]) -> set[int]:
        nearest = ((code[bisect_right(starts, at) - 1], at) for at in addresses)
        return {span.start for (span, name), at in nearest if (at == span.start if name else at in span)}

    library = holders(entries)
    while more := holders(at for start in library for at in named[start]) - library:
        library |= more
    inner = set(kernels)
    while more := {start for start in library - set(entries) if named[start] & inner} - inner:
        inner |= more
    # Code with no symbol may be the library's and the user's at once, so it is never taken for the library's.
    outside = ((span, name) for span, name in code if not name or span.start not in library)
    users = ((span, name) for span, name in outside if named[span.start] & inner)
    return sorted({name or f"the code at {span.start:#x}" for span, name in users})


def _code(image: Image) -> Iterator[tuple[range, str]]:
    """The functions, and with no name what lies between symbols: the linker may have discarded some."""
    symbols = sorted(_loaded(image), key=lambda each: each[1].address)
    for part in (part for part in image.segments if part.executable):
        at = part.address
        for name, symbol in (each for each in symbols if each[1].address in part.addresses):
            yield from _unnamed(at, symbol.address)
            if symbol.is_function:
                yield symbol.addresses, name
            at = max(at, symbol.addresses.stop)
        yield from _unnamed(at, part.addresses.stop)


def _beside(span: range, skip: range) -> Iterator[range]:
    return filter(
        None, (range(span.start, min(span.stop, skip.start)), range(max(span.start, skip.stop), span.stop))
    )


def _unnamed(start: int, stop: int) -> Iterator[tuple[range, str]]:
    if span := range(start + start % 2, stop):
        yield span, ""


def _loaded(image: Image) -> list[tuple[str, Symbol]]:
    return [
        (name, symbol)
        for name, symbol in image.all_symbols
        if symbol.size and any(part.stored and symbol.address in part.addresses for part in image.segments)
    ]
