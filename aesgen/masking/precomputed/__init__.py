"""First-order masking with masks that are computed once a batch. See docs/precomputed.md.

A secret is one word, XORed with a mask that depends on randoms alone and is the same in every round.
Computing shares ahead is from Wang and others (TCHES 2022), and masks that repeat from Gross and others
(ePrint 2018/1007).

The pass rewrites each function that has `stored_masks`, with all that it calls, and each loop of rounds that
allows it. The rest gets ISW.
"""

from dataclasses import replace

from aesgen.errors import AesgenError
from aesgen.ir.program import Block, Call, Function, Loop, Program, Statement
from aesgen.ir.rewrite import rewrite_functions
from aesgen.masking.gadgets import ISW
from aesgen.masking.precomputed.batch import Batch
from aesgen.masking.precomputed.rounds import Rounds, gates_of
from aesgen.masking.unrolled import unroll
from aesgen.options import Options

_CAVEAT_OF_AES = (
    "The masks are precomputed: each batch draws new ones, and all its rounds use the same. For AES-128 "
    "that takes about 46 random bytes a block, where ISW takes 832. But each mask is handled in ten rounds, "
    "and an attacker can average it within a trace. A second-order attack then needs an estimated 1.8 "
    "times fewer traces than on ISW where the noise is as strong as the signal, and up to 10 times fewer "
    "where it is far stronger. Longer keys have 12 or 14 rounds, and the last factor grows with them."
)
_CAVEAT_OF_LOOPS = (
    "The masks are precomputed: each run of a loop that allows it draws new ones, and all its passes use the "
    "same. That saves randoms. But an attacker can average a mask over the passes within one trace, so a "
    "second-order attack needs fewer traces than on ISW, by a factor that grows with the noise and with the "
    "number of passes."
)
NEEDS_ROUNDS = (
    "--gadget precomputed needs a cipher whose rounds repeat one S-box under stored round keys, "
    "as those of AES do, or a loop of aesgen.repeat with two passes or more: use --gadget isw"
)


def mask_precomputed(program: Program, compact: bool, capacity: int) -> Program:
    masked: dict[Function, Function] = {}
    obstacles: list[str] = []

    def with_batches(block: Block) -> Block:
        return replace(block, statements=tuple(map(as_batch, block.statements)))

    def as_batch(statement: Statement) -> Statement:
        if not isinstance(statement, Loop):
            return statement
        if not statement.is_rounds:
            return replace(statement, body=with_batches(statement.body))
        if isinstance(gates := gates_of(statement), str):
            obstacles.append(f"loop {len(obstacles) + 1} {gates}")
            return replace(statement, body=with_batches(statement.body))
        rounds = Rounds(statement, gates, f"rounds{len(masked) + 1}_one_share", program.word_bits)
        masked[rounds.call.function] = rounds.written
        return rounds.call

    program = rewrite_functions(program, lambda function: replace(function, body=with_batches(function.body)))
    if not masked and not any(function.stored_masks for function in program.functions):
        refusal = (
            f"--gadget precomputed can take no loop here, as {', and '.join(obstacles)}: use --gadget isw"
        )
        raise AesgenError(refusal if obstacles else NEEDS_ROUNDS)

    def mask(function: Function) -> Function:
        if function not in masked and function.stored_masks:
            masked[function] = Batch(function, program.word_bits).written
        elif function not in masked:
            for call in (each for each in function.body.walk() if isinstance(each, Call)):
                mask(call.function)
            masked[function] = unroll(function, program.shares, ISW, capacity, masked)
        return masked[function]

    return replace(program, entries=tuple(map(mask, program.entries)))


def caveat(program: Program) -> str:
    return _CAVEAT_OF_AES if any(each.stored_masks for each in program.functions) else _CAVEAT_OF_LOOPS


def objection(options: Options) -> str | None:
    """To the options as they were given, before any default."""
    if options.order != 1:
        return f"exists at order 1 only, not {options.order}: use --order 1, or leave out --gadget"
    if options.optimize == "size":
        return "adds code beside that of ISW, so it cannot be small: use --optimize latency, or --gadget isw"
    return None
