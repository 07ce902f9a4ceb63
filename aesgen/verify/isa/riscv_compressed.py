"""RISC-V's C extension, and the part of Zcb that needs no other: short forms of 32-bit instructions."""

from aesgen.verify.isa.riscv_opcodes import (
    BRANCH,
    IMMEDIATE,
    IMMEDIATE_32,
    JAL,
    JALR,
    LOAD,
    LUI,
    REGISTER,
    REGISTER_32,
    STORE,
)

_RA, _SP, _EBREAK = 1, 2, 0x0010_0073

# Which bit of the immediate each of the bits 12 to 2 holds, in hexadecimal.
_SMALL, _STACK_POINTER, _STACK_ADDRESS = "5.....43210", "9.....46875", "54987623..."
_JUMP, _BRANCH = "b498a673215", "843...76215"
_OFFSETS = {2: "543...26...", 3: "543...76..."}  # by funct3 of the expansion: words and double words
_STACK_LOADS, _STACK_STORES = {2: "5.....43276", 3: "5.....43876"}, {2: "543276.....", 3: "543876....."}


def expand(half: int, bits: int) -> int | None:
    """None for a reserved encoding, and for floating point."""
    return (_quadrant_0, _quadrant_1, _quadrant_2)[half & 3](half, half >> 13, bits)


def _quadrant_0(half: int, funct3: int, bits: int) -> int | None:
    base, data, width = 8 + (half >> 7 & 7), 8 + (half >> 2 & 7), funct3 & 3
    if funct3 == 0:
        offset = _unsigned(half, _STACK_ADDRESS)
        return _i_type(IMMEDIATE, data, 0, _SP, offset) if offset else None
    if funct3 == 4:
        byte, is_signed = _unsigned(half, "......01..."), half >> 6 & 1
        return {
            0: _i_type(LOAD, data, 4, base, byte),
            1: _i_type(LOAD, data, 1 if is_signed else 5, base, byte & 2),
            2: _store(0, base, data, byte),
            3: None if is_signed else _store(1, base, data, byte),
        }.get(half >> 10 & 7)
    if not 32 <= 8 << width <= bits:
        return None
    offset = _unsigned(half, _OFFSETS[width])
    return _store(width, base, data, offset) if funct3 & 4 else _i_type(LOAD, data, width, base, offset)


def _quadrant_1(half: int, funct3: int, bits: int) -> int | None:
    rd, small = half >> 7 & 31, _signed(half, _SMALL)
    match funct3:
        case 0:
            return _i_type(IMMEDIATE, rd, 0, rd, small)
        case 1 if bits == 64:
            return _i_type(IMMEDIATE_32, rd, 0, rd, small) if rd else None
        case 1 | 5:
            to = _signed(half, _JUMP)
            scattered = (to >> 20 & 1) << 31 | (to >> 1 & 0x3FF) << 21 | (to >> 11 & 1) << 20 | to & 0xFF000
            return scattered | (_RA if funct3 == 1 else 0) << 7 | JAL
        case 2:
            return _i_type(IMMEDIATE, rd, 0, 0, small)
        case 3 if not small:
            return None
        case 3 if rd == _SP:
            return _i_type(IMMEDIATE, _SP, 0, _SP, _signed(half, _STACK_POINTER))
        case 3:
            return (small & 0xFFFFF) << 12 | rd << 7 | LUI
        case 4:
            return _arithmetic(half, bits)
    to = _signed(half, _BRANCH)
    high, low = (to >> 12 & 1) << 6 | to >> 5 & 0x3F, to & 0x1E | to >> 11 & 1
    return _r_type(BRANCH, low, funct3 & 1, 8 + rd % 8, 0, high)


def _arithmetic(half: int, bits: int) -> int | None:
    rd, rs2, kind, amount = 8 + (half >> 7 & 7), 8 + (half >> 2 & 7), half >> 10 & 3, _unsigned(half, _SMALL)
    if kind < 2:  # srli and srai
        return _i_type(IMMEDIATE, rd, 5, rd, kind << 10 | amount) if amount < bits else None
    if kind == 2:
        return _i_type(IMMEDIATE, rd, 7, rd, _signed(half, _SMALL))
    choice = half >> 10 & 4 | half >> 5 & 3
    if choice == 7:  # zext.b and not
        return {0: _i_type(IMMEDIATE, rd, 7, rd, 255), 5: _i_type(IMMEDIATE, rd, 4, rd, -1)}.get(rs2 - 8)
    opcode = REGISTER_32 if choice in (4, 5) else REGISTER
    # sub, xor, or, and, subw, addw and mul
    funct3, funct7 = ((0, 0x20), (4, 0), (6, 0), (7, 0), (0, 0x20), (0, 0), (0, 1))[choice]
    return _r_type(opcode, rd, funct3, rd, rs2, funct7) if opcode == REGISTER or bits == 64 else None


def _quadrant_2(half: int, funct3: int, bits: int) -> int | None:
    rd, rs2, width, is_long = half >> 7 & 31, half >> 2 & 31, funct3 & 3, half >> 12 & 1
    if funct3 == 0:
        amount = _unsigned(half, _SMALL)
        return _i_type(IMMEDIATE, rd, 1, rd, amount) if amount < bits else None
    if funct3 == 4:
        if rs2:  # add and mv
            return _r_type(REGISTER, rd, 0, rd if is_long else 0, rs2, 0)
        if rd:
            return _i_type(JALR, _RA if is_long else 0, 0, rd, 0)
        return _EBREAK if is_long else None
    if not 32 <= 8 << width <= bits:
        return None
    if funct3 & 4:
        return _store(width, _SP, rs2, _unsigned(half, _STACK_STORES[width]))
    return _i_type(LOAD, rd, width, _SP, _unsigned(half, _STACK_LOADS[width])) if rd else None


def _unsigned(half: int, places: str) -> int:
    return sum((half >> 12 - at & 1) << int(place, 16) for at, place in enumerate(places) if place != ".")


def _signed(half: int, places: str) -> int:
    """The sign is always in bit 12."""
    return _unsigned(half, places) - ((half >> 12 & 1) << int(places[0], 16) + 1)


def _r_type(opcode: int, rd: int, funct3: int, rs1: int, rs2: int, funct7: int) -> int:
    return funct7 << 25 | rs2 << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode


def _i_type(opcode: int, rd: int, funct3: int, rs1: int, immediate: int) -> int:
    return _r_type(opcode, rd, funct3, rs1, immediate & 31, immediate >> 5 & 0x7F)


def _store(funct3: int, base: int, data: int, offset: int) -> int:
    return _r_type(STORE, offset & 31, funct3, base, data, offset >> 5)
