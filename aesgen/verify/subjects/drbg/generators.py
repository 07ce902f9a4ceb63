"""The real sources of masks whose cost `bench` counts in."""

from itertools import product
from pathlib import Path

from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.api import ERR_RNG, Rng, expect_result, succeed
from aesgen.verify.emulate.suite import always
from aesgen.verify.emulate.workload import Generator
from aesgen.verify.subjects.drbg.api import drbg, has_drbg

_CHACHA_STATE_BYTES = 1024  # no less than `struct chacha`, on the widest vectors


def _chacha8(machine: Machine) -> Rng:
    return machine.address("harness_chacha8"), machine.buffer(bytes(_CHACHA_STATE_BYTES))


def _deepest_stack(machine: Machine) -> int:
    """From the stock and past it, at two alignments, and with a reseed due."""
    _, state = drbg(machine)
    used = []
    for length, offset, reseeds in product((4, 1024, 4, 8192), (0, 1), (False, True)):
        if reseeds:
            machine.random.fail_at(1)
            expect_result(machine, ERR_RNG, "drbg_reseed", state)
            machine.random.mend()
        succeed(machine, "drbg_random", state, machine.buffer(length, offset), length)
        used.append(machine.stack_used or 0)
    return max(used)


GENERATORS = (
    Generator("ChaCha8", always, _chacha8, host_source=Path(__file__).with_name("chacha8.c")),
    Generator("drbg", has_drbg, drbg, extra="drbg", deepest_stack=_deepest_stack),
)
