"""Decides where ISW products need a refresh, for every order at once.

This is the tightPROVE test (Belaid, Goudarzi and Rivain, ASIACRYPT 2018) on whole words. Each input,
product and refresh is a basis vector over GF(2) in each lane, and an operand is the span of its lanes.
An operand is flawed if the partners that probes on it can reach span a part of the operand itself.

The test runs on one block at a time. A routine that takes independent sharings also gives sharings that
are independent, of each other and of all that it took or multiplied. So its results may go on to the next
such routine through any invertible linear map, with any older secrets added: a round of AES or of AEGIS.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from aesgen.ir.ops import KINDS, is_product, ones, repeat
from aesgen.ir.program import SECRET, Block, Function, Load, Loop, Op, Statement, Value, ValueType

Span = tuple[int, ...]
"""Independent vectors, each a bit mask over the basis, with different leading bits."""

Use = tuple[int, int]
"""A product's number, and which of its two operands."""


class Space:
    def __init__(self, vectors: Iterable[int] = ()) -> None:
        self.rows: dict[int, int] = {}
        for vector in vectors:
            self.add(vector)

    def add(self, vector: int) -> bool:
        """Returns whether the vector was new."""
        while vector:
            lead = vector.bit_length()
            if lead not in self.rows:
                self.rows[lead] = vector
                return True
            vector ^= self.rows[lead]
        return False

    def gain(self, vectors: Iterable[int]) -> int:
        """By how much the vectors would raise the dimension."""
        before = len(self.rows)
        gained = sum([self.add(vector) for vector in vectors])
        while len(self.rows) > before:
            self.rows.popitem()
        return gained


class Products:
    """The operands of all products, and the test on them."""

    def __init__(self, operands: Sequence[tuple[Span, Span]]) -> None:
        self.spans: dict[Use, Span] = {}
        self._by_lead: dict[int, dict[Use, None]] = defaultdict(dict)
        for number, pair in enumerate(operands):
            for side, span in enumerate(pair):
                self.set((number, side), span)

    def set(self, use: Use, span: Span) -> None:
        for vector in self.spans.get(use, ()):
            del self._by_lead[vector.bit_length()][use]
        self.spans[use] = span
        for vector in span:
            self._by_lead[vector.bit_length()][use] = None

    def uses_of(self, operand: Span) -> list[Use]:
        return [use for use in self._by_lead[operand[0].bit_length()] if self.spans[use] == operand]

    def flawed(self, operand: Span) -> bool:
        reached, with_operand, spent = Space(), Space(operand), set[Use]()
        while True:
            # A vector that lies in two spaces has its leading bit among the leading bits of both.
            near = {use: None for lead in with_operand.rows for use in self._by_lead.get(lead, ())}
            meeting = [
                use
                for use in near
                if use not in spent and with_operand.gain(self.spans[use]) < reached.gain(self.spans[use])
            ]
            if not meeting:
                return False
            spent.update(meeting)
            for number, side in meeting:
                for vector in self.spans[number, 1 - side]:
                    reached.add(vector)
                    with_operand.add(vector)
            if reached.gain(operand) < len(operand):
                return True


def needed_refreshes(operands: Sequence[tuple[Span, Span]]) -> list[list[Use]]:
    """Each refresh, as the uses that take its result.

    A refresh only removes relations, so an operand that has passed the test need not take it again.
    """
    products = Products(operands)
    basis = max((vector.bit_length() for span in products.spans.values() for vector in span), default=0)
    refreshes: list[list[Use]] = []

    def cures(operand: Span, uses: list[Use], fresh: Span) -> bool:
        for use in uses:
            products.set(use, fresh)
        cured = not products.flawed(fresh) and not (products.uses_of(operand) and products.flawed(operand))
        for use in uses:
            products.set(use, operand)
        return cured

    for operand in dict.fromkeys(span for span in products.spans.values() if span):
        while (uses := sorted(products.uses_of(operand))) and products.flawed(operand):
            fresh = tuple(1 << basis + k for k in range(len(operand)))
            choices = [[use] for use in uses] + [uses]
            chosen = next((choice for choice in choices if cures(operand, choice, fresh)), None)
            # If no one refresh is enough, any product of the operand with itself needs one of its own.
            chosen = chosen or [next((use for use in uses if (use[0], 1 - use[1]) in uses), uses[0])]
            for use in chosen:
                products.set(use, fresh)
            refreshes.append(chosen)
            basis += len(operand)
    return refreshes


def place_refreshes(function: Function, word_bits: int) -> Function:
    return replace(function, body=_place(function.body, word_bits, function.independent))


def _place(block: Block, word_bits: int, independent: bool) -> Block:
    statements = [
        replace(each, body=_place(each.body, word_bits, False)) if isinstance(each, Loop) else each
        for each in block.statements
    ]
    products = [each for each in statements if isinstance(each, Op) and is_product(each)]
    if not products:
        return replace(block, statements=tuple(statements))
    lanes = _Lanes(block, word_bits, independent)
    spans = [(lanes.span(product.args[0]), lanes.span(product.args[1])) for product in products]
    # Nothing is known of how a secret from outside relates to the others, so each of its uses gets a refresh.
    unknown = [[(k, side)] for k, pair in enumerate(spans) for side in (0, 1) if pair[side] is None]
    groups = unknown + needed_refreshes([(a or (), b or ()) for a, b in spans])
    group_of = {(products[k], side): number for number, uses in enumerate(groups) for k, side in uses}
    refreshed: dict[int, Value] = {}
    placed: list[Statement] = []
    for statement in statements:
        args = list(statement.args)
        for side, arg in enumerate(args):
            if isinstance(statement, Op) and (group := group_of.get((statement, side))) is not None:
                if group not in refreshed:
                    refreshed[group] = Value(ValueType.WORD, SECRET, arg.label)
                    placed.append(Op((arg,), (refreshed[group],), statement.stage, "refresh"))
                args[side] = refreshed[group]
        placed.append(replace(statement, args=tuple(args)))
    results = list(block.results)
    if independent:
        taken = [lanes.span(param) for param in block.params]
        seen = Space(vector for span in (*taken, *chain(*spans)) for vector in span or ())
        for k, result in enumerate(results):
            span = lanes.span(result)
            if result.share is not None and (span is None or not all(map(seen.add, span))):
                results[k] = Value(ValueType.WORD, SECRET, result.label)
                placed.append(Op((result,), (results[k],), products[-1].stage, "refresh"))
    return Block(block.params, tuple(placed), tuple(results))


class _Lanes:
    """The vector in each lane of each secret. Lanes that every op treats alike are followed only once."""

    def __init__(self, block: Block, word_bits: int, independent: bool) -> None:
        ops = [each for each in block.statements if isinstance(each, Op)]
        self._constants = {op.results[0]: op.imm for op in ops if op.kind == "const"}
        self._width = max(self._period(op, word_bits) for op in ops if op.results[0].share is not None)
        self._basis = 0
        self._vectors = {p: self._fresh() for p in block.params if independent and p.share is not None}
        for statement in block.statements:
            if not statement.results or statement.results[0].share is None:
                continue
            if isinstance(statement, Load) and independent:
                self._vectors[statement.results[0]] = self._fresh()
            elif isinstance(statement, Op) and (vectors := self._follow(statement)) is not None:
                self._vectors[statement.results[0]] = vectors

    def span(self, value: Value) -> Span | None:
        return tuple(Space(self._vectors[value]).rows.values()) if value in self._vectors else None

    def _period(self, op: Op, word_bits: int) -> int:
        period = KINDS[op.kind].period or word_bits
        for constant in (self._constants[arg] for arg in op.args if arg in self._constants):
            while KINDS[op.kind].bilinear and repeat(constant & ones(period), period, word_bits) != constant:
                period *= 2
        return period

    def _fresh(self) -> list[int]:
        self._basis += self._width
        return [1 << bit for bit in range(self._basis - self._width, self._basis)]

    def _follow(self, op: Op) -> list[int] | None:
        if is_product(op) or op.kind in ("refresh", "share"):
            return self._fresh()
        secrets = [arg for arg in op.args if arg.share is not None]
        if any(arg not in self._vectors for arg in secrets):
            return None
        if len(secrets) == 2:
            return [x ^ y for x, y in zip(*(self._vectors[arg] for arg in secrets), strict=True)]
        if op.kind in ("xor", "not"):
            return self._vectors[secrets[0]]
        if any(arg.share is None and arg not in self._constants for arg in op.args):
            return None
        result = [0] * self._width
        for lane, vector in enumerate(self._vectors[secrets[0]]):
            args = (self._constants.get(arg, 1 << lane) & ones(self._width) for arg in op.args)
            for lead in _bits(KINDS[op.kind].evaluate(op, self._width, *args)):
                result[lead - 1] ^= vector
        return result


def _bits(mask: int) -> Iterator[int]:
    """The positions of the set bits, counted from 1 as `bit_length` counts."""
    while mask:
        yield (lead := mask.bit_length())
        mask ^= 1 << lead - 1
