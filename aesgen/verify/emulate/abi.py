"""The processors that Unicorn emulates for us, and their calling conventions.

The sources are Arm's AAPCS32 and AAPCS64, and the RISC-V ELF psABI.
"""

from dataclasses import dataclass, replace
from types import ModuleType

import unicorn
from unicorn import arm64_const, arm_const, riscv_const

from aesgen.verify.build.image import Image

_RISCV_E = 0x8  # in an ELF header's flags


@dataclass(frozen=True)
class Abi:
    architecture: int
    mode: int
    model: int | None
    constants: ModuleType
    constant_prefix: str
    word_bytes: int
    stack_alignment: int
    arguments: tuple[str, ...]
    callee_saved: tuple[str, ...]  # and those that belong to the platform
    temporaries: tuple[str, ...]  # the other caller-saved ones; `jump` goes to the first
    link: str
    jump: bytes
    code_bit: int = 0  # set in a pointer to a function
    even_pairs: bool = False  # a 64-bit argument starts at an even register

    def register(self, name: str) -> int:
        """Unicorn's number for a register, under any of its names."""
        return int(getattr(self.constants, self.constant_prefix + name.upper()))


def _names(letter: str, first: int, last: int) -> tuple[str, ...]:
    return tuple(f"{letter}{number}" for number in range(first, last + 1))


_THUMB = Abi(
    unicorn.UC_ARCH_ARM,
    unicorn.UC_MODE_THUMB,
    # The assembler has already refused what the target's own core lacks.
    arm_const.UC_CPU_ARM_CORTEX_M33,
    arm_const,
    "UC_ARM_REG_",
    word_bytes=4,
    stack_alignment=8,
    arguments=_names("r", 0, 3),
    callee_saved=_names("r", 4, 11),
    temporaries=("r12",),
    link="lr",
    jump=bytes.fromhex("6047"),  # bx r12
    code_bit=1,
    even_pairs=True,
)
_RISCV32 = Abi(
    unicorn.UC_ARCH_RISCV,
    unicorn.UC_MODE_RISCV32,
    None,
    riscv_const,
    "UC_RISCV_REG_",
    word_bytes=4,
    stack_alignment=16,
    arguments=_names("a", 0, 7),
    callee_saved=(*_names("s", 0, 11), "gp", "tp"),
    temporaries=_names("t", 0, 6),
    link="ra",
    jump=bytes.fromhex("67800200"),  # jr t0
)
_RISCV32_E = replace(
    _RISCV32,
    stack_alignment=4,
    arguments=_names("a", 0, 5),
    callee_saved=("s0", "s1", "gp", "tp"),
    temporaries=_names("t", 0, 2),
)
_AARCH64 = Abi(
    unicorn.UC_ARCH_ARM64,
    unicorn.UC_MODE_ARM,
    None,
    arm64_const,
    "UC_ARM64_REG_",
    word_bytes=8,
    stack_alignment=16,
    arguments=_names("x", 0, 7),
    callee_saved=(*_names("x", 19, 29), *_names("d", 8, 15)),
    temporaries=(*_names("x", 8, 17), *_names("q", 0, 7), *_names("q", 16, 31)),
    link="lr",
    jump=bytes.fromhex("00011fd6"),  # br x8
)


def abi_of(machine: str, image: Image) -> Abi:
    return {
        "thumb": _THUMB,
        "riscv32": _RISCV32_E if image.elf_flags & _RISCV_E else _RISCV32,
        "riscv64": replace(_RISCV32, mode=unicorn.UC_MODE_RISCV64, word_bytes=8),
        "aarch64": _AARCH64,
    }[machine]
