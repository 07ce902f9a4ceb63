"""Thumb's data-processing instructions: their results, their flags and the latches that they use."""

from collections.abc import Callable
from functools import partial

from aesgen.verify.isa.microcode import (
    GE,
    TEMP,
    Assign,
    C,
    Compute,
    Expr,
    Latch,
    N,
    Op,
    Reg,
    Step,
    V,
    Z,
    field,
    invert,
    is_zero,
    select,
    signed_field,
    signed_high_product,
    swap_fields,
)

Flags = tuple[tuple[Reg, Expr], ...]

SHIFTS = {"lsl": "shl", "lsr": "shr", "asr": "sar", "ror": "ror"}
_SYNONYMS = {"addw": "add", "subw": "sub", "movw": "mov"}
_COMPARES = {"cmp": "sub", "cmn": "add", "tst": "and", "teq": "eor"}
_TOPS = 0x80808080


def _add_bytes(a: Expr, b: Expr) -> Expr:
    low = Op("add", Op("and", a, ~_TOPS), Op("and", b, ~_TOPS))
    return Op("xor", low, Op("and", Op("xor", a, b), _TOPS))


# The two words that the adder sees, which decide carry and overflow.
_ADDENDS: dict[str, Callable[[Expr, Expr], tuple[Expr, Expr]]] = {
    **dict.fromkeys(("add", "adc"), lambda a, b: (a, b)),
    **dict.fromkeys(("sub", "sbc"), lambda a, b: (a, invert(b))),
    "rsb": lambda a, b: (invert(a), b),
}
_TWO_SOURCES: dict[str, Callable[[Expr, Expr], Expr]] = {
    "and": partial(Op, "and"),
    "orr": partial(Op, "or"),
    "eor": partial(Op, "xor"),
    "bic": lambda a, b: Op("and", a, invert(b)),
    "orn": lambda a, b: Op("or", a, invert(b)),
    "add": partial(Op, "add"),
    "sub": partial(Op, "sub"),
    "rsb": lambda a, b: Op("sub", b, a),
    "adc": lambda a, b: Op("add", Op("add", a, b), C),
    "sbc": lambda a, b: Op("add", Op("add", a, invert(b)), C),
    "mul": partial(Op, "mul"),
    "udiv": partial(Op, "divu"),
    "uadd8": _add_bytes,
    "sel": partial(select, GE),
    "pkhbt": partial(select, 0x0000FFFF),
    "pkhtb": partial(select, 0xFFFF0000),
    "uxtab": lambda a, b: Op("add", a, field(b, 0, 8)),
    "uxtah": lambda a, b: Op("add", a, field(b, 0, 16)),
    "sxtab": lambda a, b: Op("add", a, signed_field(b, 0, 8, 32)),
    "sxtah": lambda a, b: Op("add", a, signed_field(b, 0, 16, 32)),
}
_LOGIC = ("and", "orr", "eor", "bic", "orn", "mov", "mvn")

# Trusted to clear no latch. Each takes the operands as written, the target first.
_OTHERS: dict[str, Callable[..., Expr]] = {
    "mov": lambda _, a: a,
    "mvn": lambda _, a: invert(a),
    "uxtb": lambda _, a: field(a, 0, 8),
    "uxth": lambda _, a: field(a, 0, 16),
    "uxtb16": lambda _, a: Op("and", a, 0x00FF00FF),
    "sxtb": lambda _, a: signed_field(a, 0, 8, 32),
    "sxth": lambda _, a: signed_field(a, 0, 16, 32),
    "ubfx": lambda _, a, low, width: field(a, low, width),
    "sbfx": lambda _, a, low, width: signed_field(a, low, width, 32),
    "rev": lambda _, a: swap_fields(a, (8, 16), 32),
    "rev16": lambda _, a: swap_fields(a, (8,), 32),
    "revsh": lambda _, a: signed_field(swap_fields(a, (8,), 32), 0, 16, 32),
    "rbit": lambda _, a: swap_fields(a, (1, 2, 4, 8, 16), 32),
    "clz": lambda _, a: Op("clz", a, 0),
    "mla": lambda _, a, b, c: Op("add", c, Op("mul", a, b)),
    "mls": lambda _, a, b, c: Op("sub", c, Op("mul", a, b)),
    "smmla": lambda _, a, b, c: Op("add", c, signed_high_product(a, b, 32)),
    "movt": lambda d, top: Op("xor", field(d, 0, 16), top << 16),
    "bfc": lambda d, low, width: Op("and", d, ~(((1 << width) - 1) << low)),
    "bfi": lambda d, a, low, width: select(((1 << width) - 1) << low, Op("shl", a, low), d),
}
_READ_THEIR_TARGET = ("movt", "bfc", "bfi")
_LONG_PRODUCTS = ("umull", "smull", "umlal")


def steps(name: str, target: Reg, sources: list[Expr]) -> list[Step]:
    """Raises LookupError, ValueError or TypeError for an instruction that has no rule."""
    name = _SYNONYMS.get(name, name)
    if name in _COMPARES:
        return _two_sources(_COMPARES[name], None, target, sources[0], sets_flags=True)
    if name in _LONG_PRODUCTS:
        return _long_product(name, target, *sources)
    sets_flags = name.endswith("s") and name != "mls"
    name = name[:-1] if sets_flags else name
    if name in _OTHERS:
        value = _OTHERS[name](target, *sources)
        read = (*sources, target) if name in _READ_THEIR_TARGET else sources
        flags = _flags(name, 0, sources[-1], value) if sets_flags else ()
        return [Latch(loose=tuple(map(_unshifted, read))), Compute(target, value, flags=flags)]
    a, b = sources if len(sources) > 1 else (target, *sources)
    if name not in SHIFTS:
        return _two_sources(name, target, a, b, sets_flags)
    if isinstance(b, int):
        return steps("movs" if sets_flags else "mov", target, [Op(SHIFTS[name], a, b)])
    value = Op(SHIFTS[name], a, field(b, 0, 8))
    return [Latch(a, b), Compute(target, value, True, _flags("mov", 0, value, value) if sets_flags else ())]


def _two_sources(name: str, target: Reg | None, a: Expr, b: Expr, sets_flags: bool) -> list[Step]:
    value = _TWO_SOURCES[name](a, b)
    flags = _flags(name, a, b, value) if sets_flags else ()
    if name == "uadd8":
        flags = ((GE, Op("mul", Op("shr", Op("and", _carries(a, b, value), _TOPS), 7), 0xFF)),)
    if name == "add" and b == 0:  # a move in disguise
        return [Latch(loose=(a,)), Compute(target, a, flags=flags)]
    latch = Latch(a, None if isinstance(b, int) else _unshifted(b))
    return [latch, Compute(target, value, target is not None, flags)]


def _long_product(name: str, low: Reg, high: Expr, a: Expr, b: Expr) -> list[Step]:
    if not isinstance(high, Reg):
        raise TypeError("a product goes to registers")
    bottom: Expr = Op("mul", a, b)
    top = signed_high_product(a, b, 32) if name == "smull" else Op("mulhu", a, b)
    read = [a, b]
    if name == "umlal":
        bottom = Op("add", bottom, low)
        top = Op("add", Op("add", top, high), Op("ltu", bottom, low))
        read += [low, high]
    return [Latch(loose=tuple(read)), Assign(TEMP, top), Compute(low, bottom), Compute(high, TEMP)]


def _unshifted(operand: Expr) -> Expr:
    return operand.a if isinstance(operand, Op) else operand


def _carries(x: Expr, y: Expr, total: Expr) -> Expr:
    """The carry out of each bit of a sum."""
    return Op("or", Op("and", x, y), Op("and", Op("or", x, y), invert(total)))


def _flags(name: str, a: Expr, b: Expr, value: Expr) -> Flags:
    flags: Flags = ((N, Op("shr", value, 31)), (Z, is_zero(value)))
    if name in _ADDENDS:
        x, y = _ADDENDS[name](a, b)
        overflow = Op("and", Op("xor", x, value), Op("xor", y, value))
        return (*flags, (C, Op("shr", _carries(x, y, value), 31)), (V, Op("shr", overflow, 31)))
    carry = _shifter_carry(b) if name in _LOGIC else None
    return flags if carry is None else (*flags, (C, carry))


def _shifter_carry(operand: Expr) -> Expr | None:
    """The last bit that was shifted out of a second operand, if any was."""
    if isinstance(operand, int):
        repeats = (
            (operand & 0xFF) * 0x01010101,
            (operand & 0xFF) * 0x00010001,
            (operand & 0xFF00) * 0x00010001,
        )
        return None if operand < 256 or operand in repeats else operand >> 31
    if isinstance(operand, Reg):
        return None
    almost = Op(operand.name, operand.a, Op("sub", operand.b, 1))
    last = Op("shr", almost, 31) if operand.name == "shl" else Op("and", almost, 1)
    return last if isinstance(operand.b, int) else select(Op("sub", 0, is_zero(operand.b)), C, last)
