"""Sorts machine instructions into the few kinds that costs and ABI checks tell apart."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Any

from aesgen.verify.build.image import Image


class Kind(Enum):
    OTHER = auto()
    LOAD = auto()
    STORE = auto()
    MULTIPLE = auto()  # a load or store of several words


@dataclass(frozen=True)
class Instruction:
    address: int
    size: int
    kind: Kind = Kind.OTHER
    registers: frozenset[str] = frozenset()  # all that it names
    loaded: frozenset[str] = frozenset()  # by a LOAD, with a base that it writes back
    addressing: frozenset[str] = frozenset()  # the base and any offset register
    indexed: bool = False  # it has an offset register
    words: int = 0  # of a MULTIPLE
    always_jumps: bool = False
    is_call: bool = False  # `bl`, or a pop of the program counter


def decode(machine: str, image: Image, address: int, size: int) -> list[Instruction]:
    code = image.read(address, size)
    if machine == "thumb":
        return [_thumb(*fields) for fields in _thumb_decoder().disasm_lite(code, address)]
    if machine == "aarch64":  # these are only ever counted
        return [Instruction(address + offset, 4) for offset in range(0, len(code), 4)]
    return list(_riscv(code, address))


@cache
def _thumb_decoder() -> Any:
    import capstone

    decoder = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)
    decoder.skipdata = True
    return decoder


_THUMB_REGISTER = re.compile(r"\b(?:r\d+|sb|sl|fp|ip|sp|lr|pc)\b")


def _thumb(address: int, size: int, mnemonic: str, operands: str) -> Instruction:
    name = mnemonic.partition(".")[0]
    registers = frozenset(_THUMB_REGISTER.findall(operands))
    if name.startswith(("ldm", "stm", "push", "pop")):
        listed = _THUMB_REGISTER.findall(operands.partition("{")[2])
        return Instruction(address, size, Kind.MULTIPLE, registers, words=len(listed), is_call="pc" in listed)
    if name.startswith(("ldrd", "strd")):
        return Instruction(address, size, Kind.MULTIPLE, registers, words=2)
    if name.startswith(("ldr", "str", "tbb", "tbh")):
        data, _, place = operands.partition("[")
        addressing = _THUMB_REGISTER.findall(place)
        written_back = [] if place.endswith("]") else addressing[:1]
        kind = Kind.STORE if name.startswith("str") else Kind.LOAD
        loaded = frozenset(_THUMB_REGISTER.findall(data) + written_back if kind is Kind.LOAD else ())
        return Instruction(address, size, kind, registers, loaded, frozenset(addressing), len(addressing) > 1)
    jumps = name in ("b", "bl", "bx", "blx")
    return Instruction(address, size, Kind.OTHER, registers, always_jumps=jumps, is_call=name == "bl")


_RD, _RS1, _RS2 = 7, 15, 20
_LOAD, _STORE, _BRANCH, _JALR, _JAL = 0x03, 0x23, 0x63, 0x67, 0x6F
_RISCV_FIELDS = {
    **dict.fromkeys((0x33, 0x3B), (_RD, _RS1, _RS2)),
    **dict.fromkeys((0x13, 0x1B, _LOAD, _JALR), (_RD, _RS1)),
    **dict.fromkeys((_STORE, _BRANCH), (_RS1, _RS2)),
    **dict.fromkeys((0x17, 0x37, _JAL), (_RD,)),
}


def _riscv(code: bytes, address: int) -> Iterator[Instruction]:
    """By the fields alone, since Capstone 5 lacks Zbkb. A compressed instruction is only counted."""
    offset = 0
    while offset < len(code):
        size = 4 if code[offset] & 3 == 3 else 2
        word = int.from_bytes(code[offset : offset + size], "little")
        opcode = word & 0x7F
        names = {field: f"x{word >> field & 31}" for field in _RISCV_FIELDS.get(opcode, ())}
        kind = {_LOAD: Kind.LOAD, _STORE: Kind.STORE}.get(opcode, Kind.OTHER)
        yield Instruction(
            address + offset,
            size,
            kind,
            frozenset(names.values()),
            loaded=frozenset([names[_RD]] if kind is Kind.LOAD else ()),
            addressing=frozenset(() if kind is Kind.OTHER else [names[_RS1]]),
            always_jumps=opcode in (_JAL, _JALR),
            is_call=opcode == _JAL and names[_RD] != "x0",
        )
        offset += size
