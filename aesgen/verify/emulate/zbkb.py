"""RISC-V's Zbkb instructions, which Unicorn lacks. From the scalar cryptography extension, version 1.0."""

_OP, _OP_IMM, _OP_32, _OP_IMM_32 = 0x33, 0x13, 0x3B, 0x1B


def execute(instruction: int, a: int, b: int, width: int) -> int | None:
    """The result for the values of rs1 and rs2, or None if this is no Zbkb instruction."""
    opcode, funct3, immediate = instruction & 0x7F, instruction >> 12 & 7, instruction >> 20
    if width == 64 and opcode in (_OP_32, _OP_IMM_32):  # rolw, rorw, roriw and packw
        is_packw = (opcode, immediate >> 5, funct3) == (_OP_32, 0x04, 4)
        if not is_packw and (immediate >> 5 != 0x30 or funct3 not in (1, 5)):
            return None
        low = execute(instruction & ~8, a % 2**32, b % 2**32, 32)
        return None if low is None else ((low ^ 2**31) - 2**31) % 2**64
    mask, half = (1 << width) - 1, width // 2

    def rotate_right(amount: int) -> int:
        return (a | a << width) >> amount % width & mask

    def permute(sources: list[int]) -> int:
        return sum((a >> source & 1) << bit for bit, source in enumerate(sources))

    if opcode == _OP:
        return {
            (0x20, 7): a & ~b,  # andn
            (0x20, 6): a | b ^ mask,  # orn
            (0x20, 4): a ^ b ^ mask,  # xnor
            (0x30, 1): rotate_right(-b),  # rol
            (0x30, 5): rotate_right(b),  # ror
            (0x04, 4): a % 2**half | b % 2**half << half,  # pack
            (0x04, 7): a % 256 | b % 256 << 8,  # packh
        }.get((immediate >> 5, funct3))
    if opcode != _OP_IMM:
        return None
    if funct3 == 5 and 0 <= immediate - 0x600 < width:  # rori
        return rotate_right(immediate)
    if (funct3, immediate) == (5, 0x680 + width - 8):  # rev8
        return permute([bit ^ width - 8 for bit in range(width)])
    if (funct3, immediate) == (5, 0x687):  # brev8
        return permute([bit ^ 7 for bit in range(width)])
    if (funct3, immediate, width) == (1, 0x08F, 32):  # zip
        return permute([bit // 2 + bit % 2 * 16 for bit in range(32)])
    if (funct3, immediate, width) == (5, 0x08F, 32):  # unzip
        return permute([bit % 16 * 2 + bit // 16 for bit in range(32)])
    return None
