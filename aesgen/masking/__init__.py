"""From an unmasked program to one that computes on shares."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from aesgen.errors import AesgenError
from aesgen.ir.ops import is_product
from aesgen.ir.program import Op, Program
from aesgen.ir.rewrite import rewrite_functions
from aesgen.masking import precomputed, two_bit
from aesgen.masking.composition import place_refreshes
from aesgen.masking.exposure import ExposuresOf, FirstOrderIsw, Pini
from aesgen.masking.gadgets import ISW, PINI, Gadget
from aesgen.masking.pool import place_refills, random_words
from aesgen.masking.precomputed.exposure import exposures as precomputed_exposures
from aesgen.masking.rolled import mask_rolled
from aesgen.masking.unrolled import mask_unrolled
from aesgen.masking.vanishing import anchor_vanishing
from aesgen.options import MAX_ORDER, Options

__all__ = ["PASSES", "POOL_WORDS", "SCHEMES", "Counts", "Scheme", "mask_program", "random_words", "scheme_at"]

POOL_WORDS = 256
COMPACT_POOL_WORDS = 32
MOST_UNROLLED_SHARES = 5  # beyond this, straight-line gadgets outgrow a microcontroller's flash


class Counts(NamedTuple):
    products: int
    refreshes: int


@dataclass(frozen=True)
class Scheme:
    """One value of --gadget."""

    description: str
    mask: Callable[[Program, bool, int], Program]  # given whether size matters most, and the pool's capacity
    exposures: ExposuresOf | None  # what keeps its transitions safe
    transition_orders: range  # at which that is enough for a proof
    orders: range = range(MAX_ORDER + 1)  # at which it exists
    needs_refreshes: bool = False  # its products are safe only on operands that pass the composition test
    objection: Callable[[Options], str | None] = lambda options: None  # to the options as the user gave them
    draws_by_pairs: bool = True  # each product and refresh takes one random word for each pair of shares
    single_bits: bool = False  # its claim is about probes on one bit, not on a word
    caveat: Callable[[Program], str] = lambda program: ""  # for the claim about this unmasked program
    stores_masks: bool = False  # round keys are kept as one word each, under masks that they all share
    pool_words: int = POOL_WORDS  # the most that it fetches at once

    def with_refreshes(self, program: Program) -> Program:
        if program.shares == 1:
            return program
        if self.needs_refreshes:
            program = rewrite_functions(program, partial(place_refreshes, word_bits=program.word_bits))
        return rewrite_functions(program, partial(anchor_vanishing, word_bits=program.word_bits))

    def count(self, program: Program, order: int) -> Counts:
        """The gadgets in the text of an unmasked program. `random_words` counts on the masked one."""
        refreshed = self.with_refreshes(replace(program, shares=order + 1))
        ops = [op for function in refreshed.functions for op in function.body.walk() if isinstance(op, Op)]
        return Counts(sum(map(is_product, ops)), sum(op.kind == "refresh" for op in ops))


def _with_gadget(gadget: Gadget, program: Program, compact: bool, capacity: int) -> Program:
    if program.shares > (1 if compact else MOST_UNROLLED_SHARES):
        return mask_rolled(program, gadget, compact)
    return mask_unrolled(program, gadget, capacity)


def _with_two_bits(program: Program, compact: bool, capacity: int) -> Program:
    return two_bit.mask_two_bit(program, lambda linear: _with_gadget(ISW, linear, compact, capacity))


# The cheapest first: the default is the first that supports the claim.
SCHEMES = {
    "isw": Scheme(
        "ISW products, refreshed where they must be; covers transitions at order 1",
        partial(_with_gadget, ISW),
        FirstOrderIsw,
        range(2),
        needs_refreshes=True,
    ),
    "pini": Scheme(
        "PINI1 products, which compose freely; covers transitions at every order",
        partial(_with_gadget, PINI),
        Pini,
        range(MAX_ORDER + 1),
    ),
    # These come last, so that they are never a default.
    "precomputed": Scheme(
        "Masks computed once a batch, from few randoms; order 1. Second-order attacks get cheaper",
        precomputed.mask_precomputed,
        precomputed_exposures,
        range(1, 2),
        orders=range(1, 2),
        needs_refreshes=True,
        objection=precomputed.objection,
        draws_by_pairs=False,
        caveat=precomputed.caveat,
        stores_masks=True,
        pool_words=48,  # one S-box of the key schedule, or two of a batch
    ),
    "two-bit": Scheme(
        "Two random bits a batch; order 1 with --leakage value, and only against a probe on a single bit",
        _with_two_bits,
        None,
        range(0),
        orders=range(1, 2),
        objection=two_bit.objection,
        draws_by_pairs=False,
        single_bits=True,
        caveat=lambda program: (
            "This is the two-bit scheme, whose claim is weak: all lanes of a word share a mask, so a "
            "probe on a whole word, or on two of its bits, does learn secrets, and so does a transition."
        ),
    ),
}


def scheme_at(gadget: str, order: int) -> Scheme:
    if order not in SCHEMES[gadget].orders:
        others = " or ".join(name for name, each in SCHEMES.items() if order in each.orders)
        raise AesgenError(f"the gadget {gadget} does not exist at order {order}: use {others}")
    return SCHEMES[gadget]


@dataclass(frozen=True)
class _Settings:
    scheme: Scheme
    compact: bool
    capacity: int  # of the pool, in words


def _mask(program: Program, settings: _Settings) -> Program:
    return replace(settings.scheme.mask(program, settings.compact, settings.capacity), masked=True)


_PASSES: dict[str, Callable[[Program, _Settings], Program]] = {
    "refreshes": lambda program, settings: settings.scheme.with_refreshes(program),
    "masking": _mask,
    "refills": lambda program, settings: place_refills(program, settings.capacity),
}
PASSES = tuple(_PASSES)


def mask_program(
    program: Program,
    order: int,
    gadget: str = "isw",
    compact: bool = False,
    pool_gadgets: int = POOL_WORDS,
    after_pass: Callable[[str, Program], None] | None = None,
) -> Program:
    """Runs the PASSES in turn. `after_pass` is given the name and the result of each."""
    scheme, shares = scheme_at(gadget, order), order + 1
    most_words = COMPACT_POOL_WORDS if compact else scheme.pool_words
    settings = _Settings(scheme, compact, min(most_words, max(1, pool_gadgets * order * shares // 2)))
    program = replace(program, shares=shares)
    for name, run in _PASSES.items():
        program = run(program, settings)
        if after_pass:
            after_pass(name, program)
    return program
