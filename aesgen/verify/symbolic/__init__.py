"""Decodes assembled bytes and runs them, for the prover and the leakage simulator alike.

    binary = Binary.build(folder)
    for scenario in scenarios(binary):
        scenario.run(Caller(binary, binary.machine(domain, observer, binary.resources())))

domain.py defines what `domain` and `observer` must offer.
"""

from aesgen.verify.isa.microcode import Instruction, Isa, UnknownInstruction
from aesgen.verify.symbolic.binary import Binary, Site
from aesgen.verify.symbolic.caller import RNG, Caller
from aesgen.verify.symbolic.domain import OUTSIDE, Domain, Held, Observer, Resource, Value, exact_operations
from aesgen.verify.symbolic.executor import Machine, SecretDependence
from aesgen.verify.symbolic.memory import Fault
from aesgen.verify.symbolic.scenarios import Scenario, scenarios

__all__ = [
    "OUTSIDE",
    "RNG",
    "Binary",
    "Caller",
    "Domain",
    "Fault",
    "Held",
    "Instruction",
    "Isa",
    "Machine",
    "Observer",
    "Resource",
    "Scenario",
    "SecretDependence",
    "Site",
    "UnknownInstruction",
    "Value",
    "exact_operations",
    "scenarios",
]
