"""The same walk, with an eye on depth. A processor that runs four gates at once waits on a deep circuit."""

from collections.abc import Sequence
from random import Random

from aesgen.circuit.search.walk import Rule, Walk


class ShallowWalk(Walk):
    """No step may make a value later than `depth` allows, or later than it was if it is too late already."""

    def __init__(
        self, rules: dict[int, Rule], outputs: Sequence[int], rng: Random, lanes: int, depth: int
    ) -> None:
        super().__init__(rules, outputs, rng, lanes)
        self._goal = depth
        self._update_timing()

    @property
    def cost(self) -> int:
        """A gate counts as much as two levels too many."""
        return 2 * self.size + max(0, max(self._levels.values()) - self._goal)

    def step(self) -> bool:
        if changed := super().step():
            self._update_timing()
        return changed

    def _update_timing(self) -> None:
        """Find each value's arrival time and required time."""
        # Not by NetworkX: this follows most steps, and building its graph would take longer than the step.
        levels: dict[int, int] = {}

        def level(value: int) -> int:
            if value not in levels:
                levels[value] = 1 + max(map(level, self.rules[value][1]), default=-1)
            return levels[value]

        for value in self.rules:
            level(value)
        self._levels, self._required = levels, dict.fromkeys(levels, self._goal)
        for value in reversed(levels):
            for operand in self.rules[value][1]:
                self._required[operand] = min(self._required[operand], self._required[value] - 1)

    def _independent_of(self, target: int) -> dict[int, Rule]:
        self._deadline = max(self._required[target], self._levels[target])
        self._proposed: dict[int, int] = {}
        return super()._independent_of(target)

    def _propose(self, value: int, rule: Rule) -> int:
        if value not in self._usable:
            level = 1 + max(
                self._levels[operand]
                if operand in self._usable
                else self._proposed.get(operand, self._deadline)
                for operand in rule[1]
            )
            if level > self._deadline:
                return 0
            self._proposed.setdefault(value, level)
        return super()._propose(value, rule)
