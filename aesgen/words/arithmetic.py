"""The operations of a word-level function, on the limbs of its words."""

from collections.abc import Sequence

from aesgen.ir.builder import Builder
from aesgen.ir.ops import KINDS, ones
from aesgen.ir.program import Op, Value, secrets
from aesgen.words.limbs import Limbs

Limb = Value | int
"""A constant stays a number, so that each block makes it for itself."""

Limbed = Sequence[Limb]


def in_shares(b: Builder, public: Value, secret: Value) -> Value:
    """Fresh shares of a public word. Any `secret` will do, and the result does not depend on it.

    Unlike those of `Builder.share`, each of them descends from one share of an input. That is how the prover
    tells them apart when they go into a product.
    """
    return b.xor(b.xor(secret, b.refresh(secret)), public)


class Arithmetic:
    """Writes into one block. It follows constants and zero lanes, to spend no product on them."""

    def __init__(self, b: Builder, limbs: Limbs, shares: int, outer: "Arithmetic | None" = None) -> None:
        self._b, self._limbs, self._is_masked = b, limbs, shares > 1
        self._ones = ones(limbs.lanes)
        self._live: dict[Value, int] = outer._live if outer else {}
        self._sums: dict[Value, tuple[Value, int]] = outer._sums if outer else {}  # of a limb and a constant
        self.label = ""  # of the step that is being written
        self.refreshes_selection = False  # if that step ANDs a secret with a public word that varies

    def apply(self, op: str, x: Limbed, y: Limbed = ()) -> list[Limb]:
        if op == "+":
            return self._add(x, y)
        if op == "~":
            return [self._not(limb) for limb in x]
        return list(map({"^": self._xor, "&": self._and, "|": self._or}[op], x, y))

    def move(self, op: str, x: Limbed, amount: int) -> list[Limb]:
        """Bit k of the result is bit k + amount of the word, or k - amount if it moves left."""
        right, count = -amount if op[0] == "<" else amount, self._limbs.count
        each = self._rotate if len(op) == 3 else self._shift
        return [each(x[(limb + right) % count], (limb + right) // count) for limb in range(count)]

    def value(self, limb: Limb) -> Value:
        if isinstance(limb, Value):
            return limb
        negative = limb >> self._limbs.lanes - 1  # a narrow constant is cheapest with its sign extended
        return self._b.const(limb | negative * (ones(self._b.word_bits) ^ self._ones))

    def _add(self, x: Limbed, y: Limbed) -> list[Limb]:
        """Kogge and Stone's adder, with a choice in each step: where a span passes, take the carry below it.

        A lane that passes no carry has x and y equal, so either is its carry. A public word is thus only
        XORed in, unless the secret has a limb that is constant or public.
        """
        if self._limbs.count == 1 and not self._hidden(x, y):
            return [self._op("sum", x[0], y[0], live=self._ones)]
        total = passes = self.apply("^", x, y)
        if not any(self._lanes(one) & self._lanes(other) for one, other in zip(x, y, strict=True)):
            return total
        carries, distance = list(map(self._cheaper_factor, x, y)), 1
        while distance < self._limbs.bits:
            change = self.apply("^", carries, self.move("<<", carries, distance))
            carries = self.apply("^", carries, self.apply("&", passes, change))
            passes = self.apply("&", passes, self.move("<<", passes, distance))
            distance *= 2
        return self.apply("^", total, self.move("<<", carries, 1))

    def _cheaper_factor(self, x: Limb, y: Limb) -> Limb:
        """A constant takes no product. A public word would leave carries that every step must refresh."""
        return min(x, y, key=lambda limb: (isinstance(limb, Value), not self._hidden([limb])))

    def _hidden(self, *words: Limbed) -> list[Value]:
        limbs = (limb for word in words for limb in word if isinstance(limb, Value))
        return secrets(limbs) if self._is_masked else []

    def _xor(self, x: Limb, y: Limb) -> Limb:
        if isinstance(x, int):
            x, y = y, x
        if isinstance(x, int):
            assert isinstance(y, int)
            return x ^ y
        base, constant = self._split(x)
        if isinstance(y, int):
            return self._with_constant(base, constant ^ y) if y else x
        if (other := self._split(y))[0] is base:
            return constant ^ other[1]
        return self._op("xor", x, y, live=self._lanes(x) | self._lanes(y))

    def _split(self, x: Value) -> tuple[Value, int]:
        return self._sums.get(x, (x, 0))

    def _with_constant(self, base: Value, constant: int) -> Limb:
        if not constant:
            return base
        args = (base,) if constant == self._ones else (base, constant)
        result = self._op("xor" if args[1:] else "not", *args, live=self._lanes(base) | constant)
        if isinstance(result, Value):
            self._sums[result] = base, constant
        return result

    def _and(self, x: Limb, y: Limb) -> Limb:
        if isinstance(x, int):
            x, y = y, x
        if isinstance(y, int) and not self._lanes(x) & ~y:
            return x
        if isinstance(x, Value) and isinstance(y, Value) and self._split(x)[0] is self._split(y)[0]:
            return self._and(x, self._split(x)[1] ^ self._split(y)[1] ^ self._ones)
        live = self._lanes(x) & self._lanes(y)
        result = self._op("and", x, y, live=live)
        is_selection = isinstance(y, Value) and len(self._hidden([x, y])) == 1
        if self.refreshes_selection and is_selection and isinstance(result, Value):
            self._live[result := self._b.refresh(result)] = live
        return result

    def _or(self, x: Limb, y: Limb) -> Limb:
        if not self._lanes(x) & self._lanes(y):
            return self._xor(x, y)
        either = self._not(self._and(self._not(x), self._not(y)))
        if isinstance(either, Value):
            self._live[either] = self._lanes(either) & (self._lanes(x) | self._lanes(y))
        return either

    def _not(self, x: Limb) -> Limb:
        return self._xor(x, self._ones)

    def _rotate(self, x: Limb, right: int) -> Limb:
        lanes = self._limbs.lanes
        right %= lanes
        if not right:
            return x
        if lanes < self._b.word_bits:
            return self._xor(self._shift(x, right), self._shift(x, right - lanes))
        return self._moved("ror", x, right)

    def _shift(self, x: Limb, right: int) -> Limb:
        spare = self._b.word_bits - self._limbs.lanes
        if not 0 < abs(right) < self._limbs.lanes:
            return 0 if right else x
        if right > 0:
            return self._moved("shr32" if spare else "shr", x, right)
        if spare and self._is_masked and isinstance(x, Value) and x.share is not None:
            top = self._b.op(
                "shl", x, imm=spare - right, label=self.label
            )  # so that no secret stays up there
            return self._op("shr", top, imm=spare, live=self._lanes(x) << -right)
        return self._moved("shl", x, -right)

    def _moved(self, kind: str, x: Limb, amount: int) -> Limb:
        op = Op((), (), self._b.current_stage, kind, amount)
        return self._op(kind, x, imm=amount, live=KINDS[kind].evaluate(op, self._b.word_bits, self._lanes(x)))

    def _op(self, kind: str, *args: Limb, imm: int = 0, live: int) -> Limb:
        if not live & self._ones:
            return 0
        result = self._b.op(kind, *map(self.value, args), imm=imm, label=self.label)
        if (number := self._b.number(result)) is not None:
            return number & self._ones
        self._live[result] = live & self._lanes(result)
        return result

    def _lanes(self, x: Limb) -> int:
        """Those that can be set."""
        return x if isinstance(x, int) else self._live.get(x, self._ones)
