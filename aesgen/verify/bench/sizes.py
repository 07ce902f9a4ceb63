"""How much memory the library itself takes."""

import re

from aesgen.verify.build.image import Image

# What the harness adds, and what a shared library needs only in order to be one.
_NOT_LIBRARY = re.compile(r"\.(harness|dyn|gnu|hash|rel|plt|got|eh_frame|note|init|fini)")
_WASM_MAGIC, _WASM_HEADER_BYTES, _WASM_CODE, _WASM_DATA = b"\0asm", 8, 10, 11


def flash_and_static_ram(image: Image) -> tuple[int, int]:
    """Data with initial values counts in both."""
    if image.content.startswith(_WASM_MAGIC):
        sections = _wasm_sections(image.content)
        return sections.get(_WASM_CODE, 0) + sections.get(_WASM_DATA, 0), 0
    parts = [part for part in image.segments if not _NOT_LIBRARY.match(part.name)]
    return sum(len(part.data) for part in parts if part.stored), sum(
        len(part.data) for part in parts if part.writable
    )


def _wasm_sections(module: bytes) -> dict[int, int]:
    """The size of each: a section is a byte for its kind, its size in LEB128, and its content."""
    sizes, position = {}, _WASM_HEADER_BYTES
    while position < len(module):
        kind, size = module[position], 0
        for digit, byte in enumerate(module[position + 1 : position + 6]):
            size |= (byte & 0x7F) << 7 * digit
            if byte < 0x80:
                break
        sizes[kind] = size
        position += 2 + digit + size
    return sizes
