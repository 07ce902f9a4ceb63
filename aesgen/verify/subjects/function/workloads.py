"""One call of a word-level function."""

from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.api import Rng
from aesgen.verify.emulate.workload import Call, Workload
from aesgen.verify.subjects.function.reference import function_of, is_function
from aesgen.verify.subjects.function.suites import arrays_for


def _call(machine: Machine, rng: Rng, length: int) -> Call:
    function = function_of(machine.manifest)
    return function.name, (*arrays_for(machine, function), *rng)


WORKLOADS = (
    Workload("function", is_function, _call, "call", length=0, is_headline=True, has_baseline=False),
)
