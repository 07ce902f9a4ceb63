"""A sequence of calls that a claim is about. The prover and the simulator run the same ones."""

from collections.abc import Callable
from dataclasses import dataclass

from aesgen.verify.symbolic.caller import Caller


@dataclass(frozen=True)
class Scenario:
    name: str
    needs: str  # it applies to a library whose header declares this function
    run: Callable[[Caller], None]
    has_probes: bool = True  # or else it takes unmasked secrets, and shows constant time alone
    in_format_1: bool = False  # folders of that format made their claim about these calls, and no others
