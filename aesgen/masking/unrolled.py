"""Masking in straight lines: every share of every secret is a value of its own."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from aesgen.ir.ops import KINDS, is_product
from aesgen.ir.program import (
    SECRET,
    Access,
    Block,
    Call,
    Function,
    Load,
    Loop,
    Op,
    Program,
    Statement,
    Store,
    Value,
    ValueType,
)
from aesgen.ir.stage import Stage
from aesgen.masking import gadgets
from aesgen.masking.gadgets import Gadget, Sharing, Wiring


def mask_unrolled(program: Program, gadget: Gadget, capacity: int) -> Program:
    masked: dict[Function, Function] = {}
    for function in program.functions:
        masked[function] = unroll(function, program.shares, gadget, capacity, masked)
    return replace(program, entries=tuple(masked[entry] for entry in program.entries))


def unroll(
    function: Function, shares: int, gadget: Gadget, capacity: int, masked: dict[Function, Function]
) -> Function:
    return replace(function, body=_Unroller(shares, gadget, capacity, masked).block(function.body))


class _Unroller:
    """Linear work is gathered into one run for each share, as going from share to share costs cycles."""

    def __init__(self, shares: int, gadget: Gadget, capacity: int, masked: dict[Function, Function]) -> None:
        self._shares, self._gadget, self._capacity, self._masked = shares, gadget, capacity, masked
        self._sharings: dict[Value, Sharing] = {}
        self._numbers: Iterator[int] = count()
        self._done: list[Statement] = []
        self._runs: list[list[Statement]] = [[] for _ in range(shares)]
        self._randoms = 0  # drawn for the runs
        self._given_out: set[Value] = set()

    def block(self, block: Block, like: Sequence[Value] | None = None) -> Block:
        outer, self._done = self._done, []
        if self._shares == 1:
            self._given_out |= _given_out(block)
        params = self._define(block.params)
        for statement in block.statements:
            self._statement(statement)
        results = self._pass(block.results, like or block.results, Stage.FRAME)
        self._flush()
        statements, self._done = self._done, outer
        return Block(params, tuple(statements), results)

    def _statement(self, statement: Statement) -> None:
        match statement:
            case Op() if any(value.share is SECRET for value in (*statement.args, *statement.results)):
                self._op(statement)
            case Op():
                self._done.append(self._plain(statement))
            case Load(access=access) if statement.results[0].share is SECRET:
                for i, share in enumerate(self._define(statement.results)):
                    self._runs[i].append(replace(statement, results=(share,), access=_at(access, i)))
            case Store(args=(pointer, value), access=access) if access.stride:
                for i, share in enumerate(self._sharing(value, statement.stage)):
                    self._runs[i].append(replace(statement, args=(pointer, share), access=_at(access, i)))
            case Call(function=function):
                args = self._pass(statement.args, function.body.params, statement.stage)
                self._flush()
                results = self._define(statement.results)
                self._done.append(Call(args, results, statement.stage, self._masked[function]))
            case Loop(body=body):
                args = self._pass(statement.args, body.params, statement.stage)
                self._flush()
                body = self.block(body, like=body.params)
                self._done.append(
                    replace(statement, args=args, results=self._define(statement.results), body=body)
                )
            case _:
                self._flush()
                self._done.append(self._plain(statement))

    def _plain(self, statement: Statement) -> Statement:
        """With one share, an unmasked value is the share itself."""
        return replace(statement, args=tuple(self._sharings.get(arg, (arg,))[0] for arg in statement.args))

    def _op(self, op: Op) -> None:
        (result,) = op.results
        args = [self._sharings.get(arg, (arg,)) for arg in op.args]
        if self._shares == 1 and op.kind in ("share", "refresh", "unmask"):
            self._sharings[result] = args[0]
        elif op.kind == "share":
            self._draw(self._shares - 1)
            self._sharings[result] = gadgets.split(self._wiring(op), args[0][0], self._shares)
        elif op.kind == "refresh":
            sharing = self._sharing(op.args[0], op.stage)
            self._draw(self._shares * (self._shares - 1) // 2)
            self._sharings[result] = gadgets.refresh(self._wiring(op), sharing, self._runs)
        elif op.kind == "unmask":
            self._flush()
            total = args[0][0]
            for share in args[0][1:]:
                partial = result if share is args[0][-1] else replace(result)
                self._done.append(Op((total, share), (partial,), Stage.UNMASK, "xor"))
                total = partial
        elif is_product(op) and self._shares > 1:
            self._flush()
            self._sharings[result] = gadgets.product(self._wiring(op), self._gadget, args[0], args[1])
        else:
            self._linear(op, args)

    def _linear(self, op: Op, args: list[Sharing]) -> None:
        secret = max(args, key=len)
        # Adding a public value, or all ones, changes one share only.
        everywhere = len({len(arg) for arg in args}) == 1 if op.kind == "xor" else op.kind != "not"
        assert KINDS[op.kind].linear or KINDS[op.kind].bilinear or not everywhere or self._shares == 1
        shares = list(secret)
        for i in range(self._shares if everywhere else 1):
            shares[i] = Value(
                ValueType.WORD, i, op.results[0].label, made_public=op.results[0] in self._given_out
            )
            operands = tuple(arg[min(i, len(arg) - 1)] for arg in args)
            self._runs[i].append(replace(op, args=operands, results=(shares[i],)))
        self._sharings[op.results[0]] = shares

    def _wiring(self, op: Op) -> Wiring:
        return Wiring(op, next(self._numbers), self._done)

    def _draw(self, words: int) -> None:
        """No refill may fall inside the runs, or a failure could leave a stored key half refreshed."""
        if self._randoms + words > self._capacity:
            self._flush()
        self._randoms += words

    def _flush(self) -> None:
        """Write out the runs, starting from the side where the last statement left off."""
        last = next((value.share for each in self._done[-1:] for value in each.results[-1:]), None)
        for run in self._runs if last in (None, 0) else reversed(self._runs):
            self._done += run
            run.clear()
        self._randoms = 0

    def _define(self, values: Iterable[Value]) -> tuple[Value, ...]:
        defined: list[Value] = []
        for value in values:
            if value.share is SECRET:
                self._sharings[value] = [Value(ValueType.WORD, i, value.label) for i in range(self._shares)]
            defined += self._sharings.get(value, (value,))
        return tuple(defined)

    def _pass(self, values: Sequence[Value], params: Sequence[Value], stage: Stage) -> tuple[Value, ...]:
        passed: list[Value] = []
        for value, param in zip(values, params, strict=True):
            passed += (
                self._sharing(value, stage) if param.share is SECRET else self._sharings.get(value, (value,))
            )
        return tuple(passed)

    def _sharing(self, value: Value, stage: Stage) -> Sharing:
        """A public value is shared as itself and zeros."""
        sharing = self._sharings.get(value, (value,))
        if len(sharing) == self._shares:
            return sharing
        zero = Value()
        self._done.append(Op((), (zero,), stage, "const"))
        return [sharing[0]] + [zero] * (self._shares - 1)


def _given_out(block: Block) -> set[Value]:
    """With one share, unmasking takes no instruction. The one that computes the value is marked instead."""
    found: set[Value] = set()
    for op in reversed(block.statements):
        if isinstance(op, Op) and (op.kind == "unmask" or (op.kind == "refresh" and op.results[0] in found)):
            found.update(op.args)
    return found


def _at(access: Access, share: int) -> Access:
    return replace(access, offset=access.offset + share * access.stride, stride=0)
