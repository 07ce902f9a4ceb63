"""Random word-level functions, and what they compute on numbers, by rules that the tracer does not share."""

from dataclasses import dataclass
from operator import add, and_, or_, sub, xor
from random import Random

from hypothesis import strategies as st

import aesgen


@dataclass(frozen=True)
class Number:
    """A word with a value."""

    value: int
    bits: int

    def _after(self, operation, other):
        return Number(operation(self.value, getattr(other, "value", other)) % 2**self.bits, self.bits)

    def __xor__(self, other):
        return self._after(xor, other)

    def __and__(self, other):
        return self._after(and_, other)

    def __or__(self, other):
        return self._after(or_, other)

    def __add__(self, other):
        return self._after(add, other)

    def __sub__(self, other):
        return self._after(sub, other)

    def __invert__(self):
        return self ^ -1

    def __lshift__(self, amount):
        return self._after(lambda x, n: x * 2**n, amount)

    def __rshift__(self, amount):
        return self._after(lambda x, n: x // 2**n, amount)

    def rotl(self, amount):
        digits, amount = f"{self.value:0{self.bits}b}", amount % self.bits
        return Number(int(digits[amount:] + digits[:amount], 2), self.bits)

    def rotr(self, amount):
        return self.rotl(-amount)


STEPS = {
    "xor": lambda x, y, n, c: x ^ y,
    "mix": lambda x, y, n, c: x ^ y.rotr(n),
    "and": lambda x, y, n, c: x & y,
    "simon": lambda x, y, n, c: x.rotl(1) & y.rotl(n),
    "or": lambda x, y, n, c: x | ~y,
    "not": lambda x, y, n, c: ~x,
    "left": lambda x, y, n, c: x << n,
    "right": lambda x, y, n, c: x >> n,
    "constant": lambda x, y, n, c: x ^ c,
    "keep": lambda x, y, n, c: x & c,
    "set": lambda x, y, n, c: x | c,
}
SUMS = {
    "add": lambda x, y, n, c: x + y,
    "count": lambda x, y, n, c: x + c,
    "subtract": lambda x, y, n, c: x - y,
}


@dataclass(frozen=True)
class Recipe:
    """Each index counts back from the newest word, round and round."""

    bits: int
    secrets: int
    steps: tuple
    results: tuple

    def run(self, words, repeat):
        return _picked(_run(self.steps, words, repeat), self.results)

    def traced(self):
        def mix(state, tweak):
            return self.run([*tweak, *state], aesgen.repeat)

        return aesgen.trace(mix, bits=self.bits, state=aesgen.Secret(self.secrets), tweak=aesgen.Public(1))

    def on_numbers(self, state, tweak):
        def repeat(step, state, constants):
            for constant in constants:
                state = step(state, Number(constant, self.bits))
            return state

        return [word.value for word in self.run([Number(x, self.bits) for x in (*tweak, *state)], repeat)]


def _picked(words, indices):
    return [words[-1 - k % len(words)] for k in indices]


def _run(steps, words, repeat):
    words = list(words)
    for kind, *details in steps:
        if kind == "repeat":
            body, starts, nexts, constants = details

            def one_pass(state, constant, body=body, nexts=nexts, around=tuple(words)):
                return _picked(_run(body, [*around, constant, *state], repeat), nexts[: len(state)])

            words += repeat(one_pass, _picked(words, starts), constants)
        else:
            operands, amount, constant = details
            words.append((STEPS | SUMS)[kind](*_picked(words, operands), amount, constant))
    return words


def recipes():
    """Hypothesis supplies the seed alone: its own choices would mostly give functions that do nothing."""
    return st.integers(0, 2**32).map(recipe_from)


def recipe_from(seed):
    source = Random(seed)
    bits = source.choice([32, 64])
    kinds = [*STEPS, "mix", "mix", "and", "simon", source.choice(list(SUMS))]

    def number():
        return source.choice([source.getrandbits(bits), source.getrandbits(bits), source.getrandbits(7)])

    def indices(count):
        return tuple(source.randrange(source.choice([3, 6, 12])) for _ in range(count))

    def steps(count, depth):
        for _ in range(count):
            if source.random() < 0.3 / (1 + 2 * depth) and depth < 2:
                body, size = tuple(steps(source.randint(2, 6), depth + 1)), source.randint(1, 3)
                constants = tuple(number() for _ in range(source.randint(1, 4)))
                yield "repeat", body, indices(size), (0, *indices(2)), constants
            else:
                yield source.choice(kinds), indices(2), source.randrange(bits + 1), number()

    return Recipe(bits, source.randint(1, 3), tuple(steps(source.randint(3, 7), 0)), (0, 1, *indices(2)))


def selecting_recipe(seed):
    """One loop, in which a public word that varies picks lanes of a factor. `recipe_from` seldom has that."""
    source = Random(seed)
    size, body = source.randint(2, 3), []

    def add_step(kind, *operands):
        body.append((kind, operands, source.randrange(1, 32), source.getrandbits(32)))

    def secret():
        return source.randrange(size + len(body))

    for _ in range(source.choice([1, 1, 2])):
        if source.random() < 0.3:
            add_step(source.choice(list(STEPS)), secret(), secret())
        constant, tweak = size + len(body), -1
        add_step(source.choice(["and", "or"]), secret(), source.choice([constant, tweak]))
        add_step(source.choice(["and", "or", "simon", "simon"]), *source.sample([0, secret()], 2))
        add_step(source.choice(["xor", "xor", "mix"]), secret() or 1, 0)
    nexts = (0, *(source.choice([secret(), len(body) + source.randrange(size)]) for _ in range(2)))
    constants = tuple(source.getrandbits(source.choice([2, 32])) for _ in range(source.randint(2, 4)))
    state = tuple(range(size))
    return Recipe(32, size, (("repeat", tuple(body), state, nexts, constants),), state)
