"""Which folders have the mask generator, and how to start it."""

from aesgen.options import Options
from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.api import Rng, succeed


def has_drbg(options: Options) -> bool:
    return "drbg" in options.extras


def drbg(machine: Machine) -> Rng:
    """The generator of `--with drbg`, seeded from the machine's source. Keep it while a context uses it."""
    state = machine.new("drbg")
    succeed(machine, "drbg_init", state, *machine.rng)
    return machine.address("drbg_random"), state
