"""Masked programs for the prover's tests, and a brute-force judge that shares no code with it."""

from collections import Counter
from itertools import combinations

import numpy as np

from aesgen.verify.prove.graph import Kind
from aesgen.verify.prove.lanes import affine_parts
from aesgen.verify.prove.trace import Trace


class Symbolic:
    """Runs a program on the prover's words. Every result is observed."""

    def __init__(self, width=1):
        self.trace = Trace(width)
        self.graph = self.trace.graph
        self.steps = 0

    def _seen(self, value):
        self.steps += 1
        self.trace.value(self.steps, value)
        return value

    def sharing(self, count):
        return [self._seen(share) for share in self.graph.sharing(count)]

    def random(self):
        return self._seen(self.graph.atom(Kind.RANDOM))

    def public(self):
        return self._seen(self.graph.atom(Kind.PUBLIC))

    def xor(self, x, y):
        return self._seen(self.graph.xor(x, y))

    def and_(self, x, y):
        return self._seen(self.graph.and_(x, y))

    def or_(self, x, y):
        return self._seen(self.graph.or_(x, y))

    def not_(self, x):
        return self._seen(self.graph.invert(x))

    def map(self, function, x):
        return self._seen(self.graph.affine(x, *affine_parts(function, self.graph.width)))

    def transition(self, old, new):
        self.trace.transition("new", "register", old, "old", new)


class Exhaustive:
    """Runs the same program on every case at once: `words` inputs and randoms, each of `width` bits."""

    def __init__(self, words, width=1):
        self.width, self.ones = width, (1 << width) - 1
        self.cases = np.arange(1 << words * width)
        self.used = 0
        self.inputs, self.secrets, self.publics, self.probes = [], [], [], []

    def _seen(self, value):
        self.probes.append((value,))
        return value

    def random(self):
        self.used += 1
        assert 1 << self.used * self.width <= len(self.cases)
        return self._seen(self.cases >> (self.used - 1) * self.width & self.ones)

    def public(self):
        handed_on = self.random()  # another word, if a test miswires it
        self.publics += self.probes[-1]
        return handed_on

    def sharing(self, count):
        self.inputs.append([self.random() for _ in range(count)])
        self.secrets.append(np.bitwise_xor.reduce(self.inputs[-1]))
        return self.inputs[-1]

    def xor(self, x, y):
        return self._seen(x ^ y)

    def and_(self, x, y):
        return self._seen(x & y)

    def or_(self, x, y):
        return self._seen(x | y)

    def not_(self, x):
        return self._seen(x ^ self.ones)

    def map(self, function, x):
        return self._seen(function(x) & self.ones)

    def transition(self, old, new):
        self.probes.append((old, new))

    def _joined(self, words):
        total = np.zeros_like(self.cases)
        for word in words:
            total = total << self.width | word
        return total

    def distributions(self, given, words):
        """With one axis for each of `given`, and a last one that lists what `words` show, in order."""
        bits = self.width * len(words)
        assert bits + self.width * len(given) < 63
        outcomes = np.sort(self._joined([*given, *words])) & (1 << bits) - 1
        return outcomes.reshape([self.ones + 1] * len(given) + [-1])

    def is_safe(self, words):
        seen = self.distributions(self.secrets, [*self.publics, *words])
        return bool((seen == seen[(0,) * len(self.secrets)]).all())

    def is_secure(self, order):
        return all(self.is_safe(sum(chosen, ())) for chosen in combinations(self.probes, order))

    def needs(self, words):
        """The input shares, as (input, position), that the distribution of `words` depends on."""
        names = [(k, i) for k, shares in enumerate(self.inputs) for i in range(len(shares))]
        seen = self.distributions([self.inputs[k][i] for k, i in names], words)
        return {name for axis, name in enumerate(names) if (seen != seen.take([0], axis)).any()}


def is_ni(needed, internal, outputs):
    return all(count <= internal + len(outputs) for count in Counter(k for k, _ in needed).values())


def is_sni(needed, internal, outputs):
    return is_ni(needed, internal, ())


def is_pini(needed, internal, outputs):
    return len({position for _, position in needed} - set(outputs)) <= internal


def attacks(probes, outputs):
    """Each choice of fewer probes and output positions than there are shares, with the words it sees."""
    for total in range(1, len(outputs)):
        for count in range(total + 1):
            for positions in combinations(range(len(outputs)), total - count):
                for chosen in combinations(probes, count):
                    yield (
                        [*sum(chosen, ()), *(word for i in positions for word in outputs[i])],
                        count,
                        positions,
                    )


def add(m, a, b):
    return [m.xor(x, y) for x, y in zip(a, b, strict=True)]


def refresh(m, a):
    a = list(a)
    for i, j in combinations(range(len(a)), 2):
        r = m.random()
        a[i], a[j] = m.xor(a[i], r), m.xor(a[j], r)
    return a


def collecting_refresh(m, a):
    a = list(a)
    for i in range(1, len(a)):
        r = m.random()
        a[0], a[i] = m.xor(a[0], r), m.xor(a[i], r)
    return a


def total(m, terms, shuffle=None):
    terms = list(terms)
    if shuffle:
        shuffle(terms)
    result = terms[0]
    for term in terms[1:]:
        result = m.xor(result, term)
    return result


def isw(m, a, b, brackets=True, shuffle=None):
    rows = [[m.and_(x, y)] for x, y in zip(a, b, strict=True)]
    for i, j in combinations(range(len(a)), 2):
        r, one, other = m.random(), m.and_(a[i], b[j]), m.and_(a[j], b[i])
        rows[i].append(r)
        rows[j].append(m.xor(m.xor(r, one), other) if brackets else m.xor(r, m.xor(one, other)))
    return [total(m, row, shuffle) for row in rows]


def pini(m, a, b, parts=None):
    """`parts` receives the inner words by name and pair of shares."""
    parts = {} if parts is None else parts
    rows = [[m.and_(x, y)] for x, y in zip(a, b, strict=True)]
    for edge in combinations(range(len(a)), 2):
        r = m.random()
        for i, j in (edge, edge[::-1]):
            s = m.xor(b[j], r)
            p, q = m.and_(a[i], s), m.and_(m.not_(a[i]), r)
            rows[i].append(m.xor(p, q))
            parts.update(
                {(name, i, j): x for name, x in zip("rspqz", (r, s, p, q, rows[i][-1]), strict=True)}
            )
    return [total(m, row) for row in rows]


def both(program, width=1):
    """One program, on the prover's words and on every case."""
    symbolic = Symbolic(width)
    program(symbolic)
    exhaustive = Exhaustive(sum(not word.operands for word in symbolic.graph.words), width)
    program(exhaustive)
    return symbolic, exhaustive
