"""First-order masking with two random bits (Gross, Stoffelen, De Meyer, Krenn and Mangard, ePrint 2018/1007).

A secret is one word, XORed in every lane with the same one of m0, m1 and m0 ^ m1. See docs/two-bit.md.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from aesgen.ir.ops import is_product
from aesgen.ir.program import SECRET, Function, Op, Program, Value
from aesgen.ir.rewrite import replace_values, rewrite_functions
from aesgen.masking.two_bit.rewrite import Rewriter
from aesgen.options import Options


def mask_two_bit(program: Program, on_shares: Callable[[Program], Program]) -> Program:
    """An entry with no product, such as one that refreshes a user's shares, is left to `on_shares`."""

    def multiplies(entry: Function) -> bool:
        functions = replace(program, entries=(entry,)).functions
        return any(is_product(each) for function in functions for each in function.body.walk())

    linear = tuple(entry for entry in program.entries if not multiplies(entry))
    others = tuple(entry for entry in program.entries if entry not in linear)
    uniform = not any(entry.takes_zeros for entry in program.entries)
    # A loop may unmask a result share by share, and no prover trusts a last step that adds a bare mask.
    steps = (each for function in replace(program, entries=linear).functions for each in function.body.walk())
    data_last = any(isinstance(each, Op) and each.kind == "unmask" for each in steps)
    masked = Rewriter(replace(program, entries=others), uniform, data_last).routines
    # Both kinds of entry may call a routine that has no secrets, and it must stay one routine.
    public = {each.name: each for each in replace(program, entries=others).functions if each not in masked}
    masked |= zip(linear, on_shares(replace(program, entries=linear)).entries, strict=True)
    program = replace(program, entries=tuple(masked[entry] for entry in program.entries))
    return rewrite_functions(program, lambda each: public.get(each.name) or _as_first_shares(each))


def _as_first_shares(function: Function) -> Function:
    """The rewriter leaves a masked word the type of the secret that it stands for. Now it is share 0."""

    @cache
    def retyped(value: Value) -> Value:
        return replace(value, share=0) if value.share is SECRET else value

    return replace(function, body=replace_values(function.body, retyped))


def objection(options: Options) -> str | None:
    """To the options as they were given, before any default."""
    if options.order != 1:
        return f"exists at order 1 only, not {options.order}: use --order 1, or leave out --gadget"
    if options.leakage != "value":
        return (
            "protects only against a probe on a single bit, and its transitions leak: "
            "accept that with --leakage value, or use --gadget isw"
        )
    return None
