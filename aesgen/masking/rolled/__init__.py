"""Masking in loops: secrets live in memory, linear work is a loop over shares, and gadgets are calls.

The secrets that a call or a loop takes lie side by side in a bundle, and its results replace them there.
"""

from dataclasses import replace

from aesgen.ir.memory import Sharings
from aesgen.ir.program import Function, Program
from aesgen.masking.gadgets import Gadget
from aesgen.masking.rolled.blocks import mask_function
from aesgen.masking.rolled.gadget_routines import GadgetRoutines


def mask_rolled(program: Program, gadget: Gadget, compact: bool) -> Program:
    memory = Sharings(program.shares, program.word_bits // 8)
    routines = GadgetRoutines(memory, gadget, compact)
    masked: dict[Function, Function] = {}
    for function in program.functions:
        masked[function] = mask_function(function, memory, routines, masked)
    return replace(program, entries=tuple(masked[entry] for entry in program.entries))
