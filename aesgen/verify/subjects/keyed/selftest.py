"""The library's own power-on test passes, and notices a stuck random source."""

from random import Random

from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.api import ERR_SELFTEST, expect_result, succeed
from aesgen.verify.emulate.suite import Suite, always


def selftest(machine: Machine, random: Random) -> str:
    succeed(machine, "selftest", *machine.rng)
    if machine.constants["order"] == 0:
        return "passes"
    for machine.random.constant in (0x00, 0x5A):
        expect_result(machine, ERR_SELFTEST, "selftest", *machine.rng, when="for a constant source")
    return "passes, and fails on a constant source"


SUITES = (Suite("selftest", always, selftest, needs="selftest"),)
