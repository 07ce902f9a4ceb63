"""What a plot shows."""

from collections.abc import Sequence
from typing import NamedTuple

from aesgen.verify.leak.statistics import Floats


class Timeline(NamedTuple):
    t: Floats  # for each point of the window
    addresses: Sequence[int]  # of the instruction at each point of the trace
    calls: Sequence[tuple[int, str]]  # the first point of each, and the function
