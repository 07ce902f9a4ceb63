"""The cost model: cycles from a trace of executed instructions, by the figures in a target's file."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from aesgen.target import Cost, Target
from aesgen.verify.build.image import Image
from aesgen.verify.isa.decode import Instruction, Kind, decode

Run = tuple[int, int]
"""The address and size of a straight run of instructions. Size 0 is code that is not counted."""


def instruction_cost(cost: Cost, instruction: Instruction, previous: Instruction | None) -> int:
    """Without what a jump adds. `previous` is the instruction just before, unless that jumped."""
    after_load = previous if previous and previous.kind is Kind.LOAD else None
    match instruction.kind:
        case Kind.LOAD:
            is_pipelined = after_load and not after_load.loaded & instruction.addressing
            return cost.pipelined_load if is_pipelined else cost.load
        case Kind.STORE:
            return cost.indexed_store if instruction.indexed and not after_load else cost.store
        case Kind.MULTIPLE:
            return 1 + cost.per_word * instruction.words
        case Kind.OTHER:
            return 1


class CostModel:
    def __init__(self, target: Target, image: Image) -> None:
        self._cost = target.cost
        self._decode = cache(lambda run: decode(target.build.machine, image, *run) if run[1] else [])
        self._inner = cache(self._inner_costs)

    def by_address(self, trace: Sequence[Run]) -> Counter[int]:
        """The cost that each instruction has over the whole trace. Each distinct run is priced once."""
        costs: Counter[int] = Counter()
        for run, count in Counter(trace).items():
            for address, cost in self._inner(run):
                costs[address] += count * cost
        outside = (0, 0)
        for (before, after), count in Counter(pairwise([outside, *trace, outside])).items():
            last = self._decode(before)[-1] if before[1] else None
            if last and (last.always_jumps or after[0] != last.address + last.size):
                costs[last.address] += count * (self._cost.taken_branch + self._cost.call * last.is_call)
                last = None
            if after[1]:
                costs[after[0]] += count * instruction_cost(self._cost, self._decode(after)[0], last)
        return costs

    def _inner_costs(self, run: Run) -> list[tuple[int, int]]:
        """All but the first instruction, whose cost depends on the run before."""
        pairs = pairwise(self._decode(run))
        return [(this.address, instruction_cost(self._cost, this, previous)) for previous, this in pairs]
