"""What `bench` measures, and what it finds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from aesgen.options import Options
from aesgen.verify.emulate import Argument, Machine
from aesgen.verify.emulate.api import Rng

BLOCK = 16  # bytes

Call = tuple[str, tuple[Argument, ...]]
"""A function and its arguments. It must return 0, however often it is repeated."""


@dataclass(frozen=True)
class Workload:
    name: str
    applies: Callable[[Options], bool]
    prepare: Callable[[Machine, Rng, int], Call]
    """Sets up one call on so many bytes. Only that call is measured."""
    per: Literal["block", "byte", "call"]
    length: int | None = None  # None asks for the marginal cost on a long buffer
    is_headline: bool = False  # the first of these that applies is profiled and plotted
    has_baseline: bool = True  # or else, as the headline on a host, it makes the unit nanoseconds

    def units(self, length: int) -> float:
        return {"block": length / BLOCK, "byte": length, "call": 1}[self.per]


@dataclass(frozen=True)
class Task:
    """Calls that a device makes one after another. They are measured together, and only at true cost."""

    name: str
    applies: Callable[[Options], bool]
    prepare: Callable[[Machine, Rng], list[Call]]
    per: Literal["block", "byte", "call"] = "call"
    units: float = 1


@dataclass(frozen=True)
class Generator:
    """A real source of masks. Each workload of masked code is measured again with its cost counted in."""

    name: str
    applies: Callable[[Options], bool]
    start: Callable[[Machine], Rng]
    host_source: Path | None = None  # the C of one that is no part of the folder, and runs on hosts only
    # One generator gives the true cost. This is the --with that has it, and the name of its state's type.
    extra: str | None = None
    deepest_stack: Callable[[Machine], int] | None = None  # of any request to that one


@dataclass(frozen=True)
class Baseline:
    """Code that is timed in turns with the workloads on a host, so that the ratio hides the host's noise."""

    name: str
    source: Path  # its C
    prepare: Callable[[Machine, int], Call]
    """Sets up one call on so many bytes. Raises CannotRun on a host that lacks something."""


@dataclass(frozen=True)
class Figure:
    """All amounts are for one `per`."""

    per: str
    cost: float | None  # in the report's unit, with randomness for free; None if it could not be measured
    random_bytes: float
    with_generator: dict[str, float] = field(default_factory=dict)  # the cost with each real one
    nanoseconds: float | None = None  # on a host


def signed_calls(machine: Machine, workload: Workload) -> tuple[list[tuple[int, int]], float]:
    """The lengths to run, each with its sign in the sum, and the units of work in that sum."""
    if workload.length is not None:
        return [(workload.length, 1)], workload.units(workload.length)
    length = max(256, machine.constants.get("batch_bytes", 0))
    return [(2 * length, 1), (length, -1)], workload.units(length)
