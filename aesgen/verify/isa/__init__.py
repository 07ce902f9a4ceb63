"""Instruction sets, as the checkers know them. Each module has one's decoder, ABI and cost classes."""

from collections.abc import Callable

from aesgen.errors import CannotRun
from aesgen.verify.build.image import Image
from aesgen.verify.isa import aarch64, riscv, thumb
from aesgen.verify.isa.microcode import Isa

# By the machine that an ELF header names. Each takes that header's word size and flags.
ISAS: dict[str, Callable[[int, int], Isa]] = {
    "EM_AARCH64": aarch64.from_elf,
    "EM_ARM": thumb.from_elf,
    "EM_RISCV": riscv.from_elf,
}


def isa_of(image: Image) -> Isa:
    """Raises CannotRun for any image but a little-endian ELF file for one of ISAS."""
    elf = image.elf_header
    if elf.machine not in ISAS:
        raise CannotRun(
            f"aesgen cannot decode code for the machine {elf.machine}; it knows {', '.join(ISAS)}"
        )
    if not elf.little_endian:
        raise CannotRun("big-endian code cannot be simulated; build it little-endian")
    return ISAS[elf.machine](elf.bits, elf.flags)
