"""AArch64, with Arm's AAPCS64. Only compiled C runs on it, so its instructions are counted and no more."""

from aesgen.errors import CannotRun
from aesgen.verify.isa.microcode import Instruction, Isa, UnknownInstruction
from aesgen.verify.isa.usage import Usage

# A function must keep only the low halves of the vector registers 8 to 15.
NAMES = (*(f"x{i}" for i in range(31)), "sp", *(f"d{i}" if 8 <= i < 16 else f"q{i}" for i in range(32)))
_VECTOR = 32  # the number of the first


def from_elf(bits: int, flags: int) -> Isa:
    if bits != AARCH64.bits:
        raise CannotRun("AArch64 code with 32-bit pointers cannot be run; build it for LP64")
    return AARCH64


def _decode(code: bytes, address: int) -> list[Instruction]:
    raise UnknownInstruction(address, f".word {int.from_bytes(code[:4], 'little'):#010x}")


def _classify(code: bytes, address: int) -> list[Usage]:
    return [Usage(address + offset, 4) for offset in range(0, len(code), 4)]


AARCH64 = Isa(
    name="aarch64",
    bits=64,
    registers=NAMES,
    stack_pointer=31,
    link=30,
    arguments=tuple(range(8)),
    caller_saved=(*range(18), *range(_VECTOR, _VECTOR + 8), *range(_VECTOR + 16, _VECTOR + 32)),
    callee_saved=(*range(19, 30), *range(_VECTOR + 8, _VECTOR + 16)),
    stack_alignment=16,
    decode=_decode,
    classify=_classify,
)
