"""Decodes assembled bytes and runs them, for the prover and the leakage simulator alike.

    binary = Binary.build(folder)
    scenario.run(Caller(binary, binary.executor(domain, observer, resources)))

domain.py defines what `domain` and `observer` must offer.
"""

from aesgen.verify.isa.microcode import Instruction, Isa, UnknownInstruction
from aesgen.verify.symbolic.binary import Binary, Site
from aesgen.verify.symbolic.caller import RNG, Caller
from aesgen.verify.symbolic.domain import OUTSIDE, Domain, Held, Observer, Resource, Value, exact_operations
from aesgen.verify.symbolic.executor import Executor, SecretDependence, Uint64
from aesgen.verify.symbolic.memory import Crash
from aesgen.verify.symbolic.scenario import Scenario

__all__ = [
    "OUTSIDE",
    "RNG",
    "Binary",
    "Caller",
    "Crash",
    "Domain",
    "Executor",
    "Held",
    "Instruction",
    "Isa",
    "Observer",
    "Resource",
    "Scenario",
    "SecretDependence",
    "Site",
    "Uint64",
    "UnknownInstruction",
    "Value",
    "exact_operations",
]
