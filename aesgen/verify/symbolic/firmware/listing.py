"""Reads a function from its first byte to its last, without running it."""

from collections.abc import Iterator
from contextlib import suppress

from aesgen.verify.build.image import Image
from aesgen.verify.isa.microcode import (
    LONGEST_FETCH,
    Assign,
    Compute,
    Expr,
    Instruction,
    Isa,
    Jump,
    Load,
    Reg,
    UnknownInstruction,
)
from aesgen.verify.symbolic.domain import exact_operations


def instructions(image: Image, isa: Isa, addresses: range) -> Iterator[Instruction]:
    """What cannot be decoded, such as a literal, comes as an instruction that does nothing."""
    code, at = image.read(addresses.start, len(addresses)), 0
    while at < len(code):
        ahead, address = code[at : at + LONGEST_FETCH], addresses.start + at
        try:
            found = isa.decode(ahead, address)
        except UnknownInstruction:
            size = isa.classify(ahead, address)[0].size if len(ahead) >= 4 else len(ahead)
            found = [Instruction(address, size, f".byte {ahead[:size].hex()}", ())]
        yield from found
        at += sum(instruction.size for instruction in found)


def addresses_named(image: Image, isa: Isa, addresses: range) -> set[int]:
    """Where the code jumps, and the pointers that it builds or loads from its own literals.

    Constants are followed in the order of the listing, whatever branches lie between.
    """
    operations, ones = exact_operations(isa.bits), (1 << isa.bits) - 1
    known: dict[Reg, int] = {}
    named = set()

    def evaluate(expr: Expr) -> int:
        if isinstance(expr, int):
            return expr & ones
        if isinstance(expr, Reg):
            return known[expr]
        return operations[expr.name](evaluate(expr.a), evaluate(expr.b))

    def result(step: Compute | Assign | Load) -> int:
        if not isinstance(step, Load):
            return evaluate(step.value)
        if (literal := evaluate(step.address)) not in addresses:
            raise KeyError(literal)
        return int.from_bytes(image.read(literal, step.size), "little")

    for instruction in instructions(image, isa, addresses):
        for step in instruction.steps:
            if isinstance(step, Jump):
                with suppress(KeyError):
                    named.add(evaluate(step.target))
            elif isinstance(step, Compute | Assign | Load) and step.target:
                try:
                    known[step.target] = result(step)
                except KeyError:
                    known.pop(step.target, None)
                    continue
                if isinstance(step, Load) or not isinstance(step.value, int):  # a lone immediate is a number
                    named.add(known[step.target])
    return {address & ~isa.code_bit for address in named}
