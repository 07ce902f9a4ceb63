"""One call of a compiled circuit, which computes as many instances as a word has lanes."""

from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.api import Rng
from aesgen.verify.emulate.workload import Call, Workload
from aesgen.verify.subjects.circuit.suites import is_circuit


def _call(machine: Machine, rng: Rng, length: int) -> Call:
    counts = (machine.constants[wires] * machine.constants["shares"] for wires in ("outputs", "inputs"))
    return "circuit", (*(machine.new("word", count) for count in counts), *rng)


WORKLOADS = (Workload("circuit", is_circuit, _call, "call", length=0, is_headline=True),)
