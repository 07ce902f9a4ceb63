"""The rules that every program keeps, before masking and after each pass."""

from collections.abc import Iterable, Sequence

from aesgen.ir.ops import KINDS, SHIFT_BITS, SHUFFLE_BYTES, ones
from aesgen.ir.printer import format_statement
from aesgen.ir.program import (
    OTHER_SHARE,
    SECRET,
    SOME_SHARE,
    Block,
    Call,
    Function,
    Load,
    Lookup,
    Loop,
    Op,
    Program,
    Refill,
    Share,
    Statement,
    Store,
    Value,
    ValueType,
    secrets,
)

_WORD, _POINTER, _COUNT = ValueType.WORD, ValueType.POINTER, ValueType.COUNT
_CONVERSIONS = ("share", "refresh", "unmask")

# The types of the arguments and then the result, for the ops that do not work on words alone.
_SIGNATURES: dict[str, list[list[ValueType]]] = {
    "const": [[_WORD], [_COUNT]],
    "advance": [[_POINTER, _POINTER], [_COUNT, _COUNT]],
    "index": [[_POINTER, _COUNT, _POINTER]],
}


class InvalidProgram(Exception):
    """A fault of the generator, in a cipher or a pass. Nothing that a user gives should cause it."""


def validate(program: Program) -> None:
    """Raises InvalidProgram for the first rule that is broken, with its function and statement."""
    names: set[str] = set()
    for function in program.functions:
        checker = _Checker(program, function)
        checker.require(function.name not in names, "two functions have this name")
        names.add(function.name)
        checker.function()


def _types(values: Iterable[Value]) -> list[ValueType]:
    return [value.type for value in values]


def _can_unmask(statement: Statement) -> bool:
    if isinstance(statement, Loop):
        return statement.over_shares
    return isinstance(statement, Op) and statement.kind in ("unmask", "xor")


class _Checker:
    def __init__(self, program: Program, function: Function) -> None:
        self._program, self._function = program, function
        self._defined: set[Value] = set()
        self._statement: Statement | None = None
        indices = range(program.shares) if program.masked else ()
        self._shares: set[Share] = {None, SOME_SHARE, OTHER_SHARE, *indices}
        # The only share of a value is that value, so at order 0 masking lets the two stand for each other.
        self._has_secrets = not program.masked or program.shares > 1

    def require(self, holds: bool, rule: str) -> None:
        if not holds:
            self._fail(rule)

    def _fail(self, rule: str) -> None:
        place = f"function {self._function.name}"
        if self._statement:
            place += f", `{format_statement(self._function, self._statement)}` in {self._statement.stage}"
        raise InvalidProgram(f"{place}: {rule}")

    def function(self) -> None:
        function, body = self._function, self._function.body
        if function in self._program.entries:
            self.require(_WORD not in _types(body.params), "an entry takes only pointers and counts")
            self.require(not body.results, "an entry gives no results")
        arrays = [array.pointer for array in function.arrays]
        self.require(all(each.type == _POINTER for each in arrays), "an array is reached through a pointer")
        self._define(arrays)
        self._block(body, set(arrays))

    def _block(self, block: Block, around: set[Value]) -> None:
        loop = self._statement
        self._define(block.params)
        visible = {*around, *block.params}
        for statement in block.statements:
            self._statement = statement
            self.require(visible.issuperset(statement.args), "an argument is not defined here")
            self._check(statement, visible)
            self._define(statement.results)
            if self._has_secrets and any(value.made_public for value in statement.results):
                self.require(_can_unmask(statement), "only a sum of shares is made public")
            visible.update(statement.results)
        self._statement = loop
        self.require(visible.issuperset(block.results), "a result of the block is not defined in it")

    def _define(self, values: Iterable[Value]) -> None:
        for value in values:
            self.require(value not in self._defined, "a value is defined twice")
            self._defined.add(value)
            if value.share is SECRET:
                self.require(not self._program.masked, "an unmasked secret is left after masking")
            elif value.share not in self._shares:
                self.require(self._program.masked, "a share has a fixed index before masking")
                self._fail(f"there is no share {value.share} among {self._program.shares}")
            if value.share is not None:
                self.require(value.type == _WORD, "a pointer or a count depends on a secret")
                is_marked = value.made_public and self._has_secrets
                self.require(not is_marked, "a value is made public, yet is a secret or a share")

    def _check(self, statement: Statement, visible: set[Value]) -> None:
        match statement:
            case Op():
                self._op(statement)
            case Load():
                is_count = _types(statement.results) == [_COUNT]
                self._signature(statement, [_POINTER], [_COUNT if is_count else _WORD])
                self._access(statement, statement.results[0])
            case Store():
                self._signature(statement, [_POINTER, _WORD], [])
                self._access(statement, statement.args[1])
            case Refill():
                self._signature(statement, [], [])
                self.require(self._program.masked, "randoms are fetched before masking")
                self.require(statement.words > 0, "a refill fetches nothing")
            case Call(function=callee):
                self.require(callee not in self._program.entries, "only C may call an entry")
                self._passing(statement.args, callee.body.params, "the arguments")
                self._passing(callee.body.results, statement.results, "the callee's results")
            case Loop():
                self._loop(statement, visible)
            case _:
                self._fail("this kind of statement is unknown")

    def _signature(self, statement: Statement, args: list[ValueType], results: list[ValueType]) -> None:
        if _types(statement.args) != args or _types(statement.results) != results:
            self._fail(f"it must take ({', '.join(args)}) and give ({', '.join(results)})")

    def _op(self, op: Op) -> None:
        self.require(op.kind in KINDS, "this kind of op is unknown")
        signatures = _SIGNATURES.get(op.kind) or [[_WORD] * (KINDS[op.kind].arity + 1)]
        given = _types((*op.args, *op.results))
        *args, result = given if given in signatures else signatures[0]
        self._signature(op, args, [result])
        self.require(self._immediate_fits(op), "its immediate is out of range")
        if self._program.masked:
            self.require(op.kind not in _CONVERSIONS, "masking must replace this op")
        else:
            self.require(op.kind != "random", "randoms are drawn before masking")
        if self._has_secrets:
            self._secrecy(op)

    def _immediate_fits(self, op: Op) -> bool:
        bits = self._program.word_bits
        match op.kind:
            case "const":
                return 0 <= op.imm <= ones(bits)
            case "shl" | "shr":
                return 0 < op.imm < min(bits, SHIFT_BITS)
            case "shr32":
                return bits == 64 and 0 < op.imm < 32
            case "ror":
                return 0 < op.imm < bits
            case "byte":
                return 0 <= op.imm < bits // 8
            case "shuffle":
                return len(op.table) == SHUFFLE_BYTES and all(-1 <= k < SHUFFLE_BYTES for k in op.table)
        return True

    def _secrecy(self, op: Op) -> None:
        (result,), shares = op.results, {arg.share for arg in op.args} - {None}
        if result.share is None and (shares or op.kind == "random"):
            self.require(result.made_public, "a value made from secrets is public, but not `made_public`")
        if SECRET in shares:
            self.require(len(shares) == 1, "a whole secret meets a single share")
            self.require(result.share in (SECRET, None), "a whole secret becomes a single share")
        if op.kind in ("share", "refresh"):
            self.require(result.share is SECRET, "it must give a whole secret")
        elif result.share is SECRET:
            self.require(SECRET in shares, "a whole secret is made from none")
        if op.kind in ("sum", "middle-product") and self._program.shares > 1:
            self.require(not shares, "a secret meets carries, which cannot be masked")
        if isinstance(op, Lookup) and self._program.shares > 1:
            self.require(not shares, "a table is indexed by a secret, which cannot be masked")

    def _access(self, statement: Load | Store, word: Value) -> None:
        access = statement.access
        self.require(0 < access.size <= self._program.word_bits // 8, "the access does not fit a word")
        if self._program.masked:
            self.require(not access.stride, "an access to a whole sharing is left after masking")
            self.require(access.mask is None, "an access under a stored mask is left after masking")
        elif word.share is SECRET and access.mask is None:
            self.require(bool(access.stride), "a whole secret is in memory without a stride between shares")
        elif access.stride:
            is_shared = isinstance(statement, Store) and word.share is None
            self.require(is_shared, "an access to a whole sharing is not of a whole secret")
        if isinstance(statement, Store):
            self.require(not statement.args[0].readonly, "it stores through a read-only pointer")

    def _loop(self, loop: Loop, visible: set[Value]) -> None:
        if isinstance(loop.count, Value):
            self.require(loop.count in visible, "the count is not defined here")
            self.require(loop.count.type == _COUNT, "the count is a word or a pointer")
        else:
            self.require(loop.count > 0, "a loop runs at least once")
        if loop.is_rounds and not self._program.masked:
            inside = [each for each in loop.body.statements if not isinstance(each, Op)]
            opaque = (each for each in inside if not (isinstance(each, Loop) and each.is_rounds))
            self.require(isinstance(loop.count, int), "rounds have a count that varies")
            self.require(
                not any(secrets((*e.args, *e.results)) for e in opaque), "a secret leaves the rounds"
            )
        self._passing(loop.args, loop.body.params, "the arguments")
        self._block(loop.body, visible)
        self._passing(loop.body.results, loop.body.params, "the body's results")
        self._passing(loop.body.params, loop.results, "the carried values")

    def _passing(self, values: Sequence[Value], receivers: Sequence[Value], what: str) -> None:
        """A public value may stand in for a secret or a share, but never the other way round."""
        self.require(_types(values) == _types(receivers), f"{what} differ in number or type")
        if self._has_secrets:
            pairs = zip(values, receivers, strict=True)
            fit = all(value.share in (None, receiver.share) for value, receiver in pairs)
            self.require(fit, f"{what} are passed as public, or as other shares")
