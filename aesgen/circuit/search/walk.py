"""A random walk over circuits that compute the same outputs, which drifts towards fewer gates.

As in Boyar and Peralta's heuristic, a wire is known by its value alone, so XORs may cancel and any two wires
with the right sum will do. Each step picks one gate and derives its value in another way. Whatever is then
unused goes. Steps that add nothing are always taken, and those that add one gate rarely.
"""

from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")

Rule = tuple[str, tuple[int, ...]]
"""How a value is made: an operation and the values of its operands."""

SOURCE: Rule = ("source", ())

_UPHILL = 0.002  # the share of steps that may add a gate; ten times more, and the circuit only swells
_TWO_PRODUCTS, _ONE_PRODUCT = 0.1, 0.3  # cumulative shares of the steps next to a product


class Walk:
    def __init__(self, rules: dict[int, Rule], outputs: Sequence[int], rng: Random, lanes: int) -> None:
        """`rules` lists the sources first. If the values are truth tables, `lanes` is their length, and
        products may be re-derived too. Otherwise it is 0, and the values need only add up as the wires do."""
        self._rng, self._lanes = rng, lanes
        self._sources = sum(rule is SOURCE for rule in rules.values())
        self.rules = dict(rules)
        self._uses: Counter[int] = Counter()
        self._users: dict[int, list[int]] = {value: [] for value in rules}
        self._sums: Counter[int] = Counter()  # of every pair of values
        self._unused = [value for value, rule in rules.items() if rule is not SOURCE]
        self.size = self._products = 0
        for value in outputs:
            self._reference(value, None)
        self._most_products = self._products
        self._present: list[int] = []
        self._sweep()

    @property
    def cost(self) -> int:
        return self.size

    def step(self) -> bool:
        """Try one change, and say whether it was made."""
        target = self._present[self._sources + self._below(self.size)]
        allowance = int(self._rng.random() < _UPHILL)
        draw = self._rng.random()
        op, operands = self.rules[target]
        products = [self.rules[value][0] for value in operands].count("and") if op == "xor" else -1
        self._usable = self._independent_of(target)
        self._change: dict[int, Rule] = {}
        if self._lanes and products == 2 and draw < _TWO_PRODUCTS:
            self._regroup_products(*operands)
        elif self._lanes and products and draw < _ONE_PRODUCT:
            self._derive_with_product(target)
        else:
            frees = any(self._uses[value] == 1 and self.rules[value] is not SOURCE for value in operands)
            self._derive_as_sum(target, may_add=bool(allowance) or frees)
        return bool(self._change) and next(reversed(self._change)) == target and self._try(allowance)

    # Proposals. Each leaves new rules in self._change, the target's last.

    def _derive_as_sum(self, target: int, may_add: bool) -> None:
        """target = a ^ b, where b may itself be a new sum of two."""
        pool, current = self._sums if may_add else self.rules, self.rules[target][1]
        if choices := [a for a in self._usable if target ^ a in pool and a not in current]:
            a = self._pick(choices)
            if self._obtain(target ^ a):
                self._xor(a, target ^ a)

    def _derive_with_product(self, target: int) -> None:
        """target = c ^ (a & (b ^ d)), where c and b may be absent."""
        optional = [0, *self._usable]
        sparse = self._lanes * 3 // 8  # a product of balanced functions is 1 in about a quarter of the lanes
        factors = [
            (c, a)
            for c in optional
            if (product := target ^ c).bit_count() <= sparse
            for a in self._usable
            if a & product == product != a
        ]
        if not factors:
            return
        c, a = self._pick(factors)
        by_product: dict[int, list[int]] = {}
        for d in self._usable:
            by_product.setdefault(a & d, []).append(d)
        if sums := [(b, d) for b in optional for d in by_product.get(target ^ c ^ (a & b), ())]:
            b, d = self._pick(sums)
            product = self._and(a, self._xor(b, d) if b else d)
            if c:
                self._xor(c, product)

    def _regroup_products(self, first: int, second: int) -> None:
        """ab ^ cd = a(b ^ d) ^ (a ^ c)d."""
        a, b = self.rules[first][1][:: 1 - 2 * self._below(2)]
        c, d = self.rules[second][1][:: 1 - 2 * self._below(2)]
        if self._obtain(b ^ d) and self._obtain(a ^ c):
            left, right = self._and(a, b ^ d), self._and(a ^ c, d)
            if left and right:
                self._xor(left, right)

    def _obtain(self, value: int) -> bool:
        """Make `value` usable with at most one XOR."""
        usable = self._usable
        if value and value not in usable:
            if not (halves := [a for a in usable if value ^ a in usable]):
                return False
            half = self._pick(halves)
            self._xor(half, value ^ half)
        return value != 0

    def _xor(self, a: int, b: int) -> int:
        return self._propose(a ^ b, ("xor", (a, b)))

    def _and(self, a: int, b: int) -> int:
        return self._propose(a & b, ("and", (a, b)))

    def _propose(self, value: int, rule: Rule) -> int:
        if value and value not in self._usable:
            self._change.setdefault(value, rule)
        return value

    # Bookkeeping. A rule counts, and references its operands, only while something uses its value.

    def _try(self, allowance: int) -> bool:
        limit = self.size + allowance
        before = [(value, self.rules.get(value)) for value in self._change]
        for value, rule in self._change.items():
            self._assign(value, rule)
        accepted = self.size <= limit and self._products <= self._most_products
        if not accepted:
            for value, old in reversed(before):
                if old:
                    self._assign(value, old)
        self._unused += self._change
        self._sweep()
        return accepted

    def _assign(self, value: int, rule: Rule) -> None:
        old, self.rules[value] = self.rules.get(value), rule
        self._users.setdefault(value, [])
        if old and self._uses[value]:
            self._products += (rule[0] != "xor") - (old[0] != "xor")
            for operand in rule[1]:
                self._reference(operand, value)
            for operand in old[1]:
                self._dereference(operand, value)

    def _reference(self, value: int, user: int | None) -> None:
        self._uses[value] += 1
        if user is not None:
            self._users[value].append(user)
        if self._uses[value] == 1 and (rule := self.rules[value]) is not SOURCE:
            self.size += 1
            self._products += rule[0] != "xor"
            for operand in rule[1]:
                self._reference(operand, value)

    def _dereference(self, value: int, user: int) -> None:
        self._uses[value] -= 1
        self._users[value].remove(user)
        if not self._uses[value] and (rule := self.rules[value]) is not SOURCE:
            self.size -= 1
            self._products -= rule[0] != "xor"
            self._unused.append(value)
            for operand in rule[1]:
                self._dereference(operand, value)

    def _sweep(self) -> None:
        """Forget the unused values, and bring the table of sums up to date."""
        present, sums = self._present, self._sums
        for value in self._unused:
            if value in self.rules and not self._uses[value]:
                del self.rules[value], self._users[value], self._uses[value]
                if value in present:
                    present.remove(value)
                    for other in present:
                        if left := sums.pop(total := value ^ other) - 1:
                            sums[total] = left
        self._unused.clear()
        for value in list(self.rules)[len(present) :]:
            sums.update([value ^ other for other in present])
            present.append(value)

    def _independent_of(self, target: int) -> dict[int, Rule]:
        """The values from which `target` can be derived without a cycle."""
        # Not by NetworkX: every step needs this cone, of a graph that the step then changes.
        usable = self.rules.copy()
        del usable[target]
        dependents = [target]
        for value in dependents:
            for user in self._users[value]:
                if usable.pop(user, None):
                    dependents.append(user)
        return usable

    # random() is the one method whose results Python promises to keep from version to version.

    def _below(self, count: int) -> int:
        return int(self._rng.random() * count)

    def _pick(self, choices: Sequence[T]) -> T:
        return choices[self._below(len(choices))]
