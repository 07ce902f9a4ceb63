"""Selects instructions. Shifts, NOTs and pointer steps fuse into their users; sums keep their order."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from aesgen.backends.assembly.aliasing import Accesses
from aesgen.backends.assembly.isa.base import Isa
from aesgen.backends.assembly.machine import Element, Immediate, Instruction, Shift, Variable
from aesgen.ir.ops import ones, repeat, rotate_right
from aesgen.ir.program import Access, Load, Lookup, Op, Statement, Store, Table, Value, ValueType
from aesgen.ir.stage import Stage
from aesgen.masking.exposure import Exposures

_CHEAP_CONSTANT = 2  # instructions; a dearer constant is spilled rather than made again
_SMALL_ADDEND = 256  # every ISA adds a number below this as an immediate


@dataclass(frozen=True)
class _Pending:
    """A value that is `op` of a variable, put off in the hope that its users can do that for free."""

    variable: Variable
    op: str = ""
    amount: int = 0


class Selector:
    """Selects for one block, a straight stretch at a time."""

    def __init__(self, isa: Isa, exposures: Exposures | None, fixed: dict[Value, int | Element]) -> None:
        self._isa, self._exposures = isa, exposures
        self._fixed = fixed  # constants and arrays, which inner blocks make for themselves
        self._pending: dict[Value, _Pending] = {}
        self._settled: dict[_Pending | int | Element | Table, Variable] = {}
        self._accesses = Accesses()
        self._steps: dict[Variable, dict[int, None]] = {}  # how far each pointer has been moved for accesses
        self._code: list[Instruction] = []
        self._stage = Stage.FRAME
        self._reads_flags: list[Instruction] = []  # the last to do so in this stretch
        self.randoms = 0

    def define(self, value: Value) -> Variable:
        variable = self._new(value)
        self._pending[value] = _Pending(variable)
        return variable

    def stretch(
        self, statements: Iterable[Statement], wanted: Iterable[Value], later: Collection[Value]
    ) -> tuple[list[Instruction], list[Variable]]:
        """The code of the statements, and the variables of `wanted`. `later` is what outlives them."""
        self._code, self._accesses, self.randoms = [], Accesses(), 0
        self._steps.clear()
        self._reads_flags.clear()
        for statement in statements:
            self._stage = statement.stage
            if isinstance(statement, Load) and statement.args[0].steady:
                self._load_mask(statement)
            elif isinstance(statement, Load):
                self._load(statement.results[0], statement.args[0], statement.access)
            elif isinstance(statement, Store):
                self._store(statement.args[0], statement.access, self.variable(statement.args[1]))
            elif isinstance(statement, Op) and not statement.results[0].steady:
                self._op(statement, later)
        return self._code, [self.variable(value) for value in wanted]

    def variable(self, value: Value) -> Variable:
        if value in self._fixed:
            return self._make_fixed(self._fixed[value], value)
        return self._settle(self._pending[value], value)

    def _settle(self, pending: _Pending, value: Value) -> Variable:
        remat = pending.variable.remat
        if pending.op == "add" and remat and isinstance(element := remat.imm, Element):
            return self._make_fixed(replace(element, offset=element.offset + pending.amount), value)
        if pending.op and pending not in self._settled:
            self._settled[pending] = self._unary(pending.op, pending.variable, pending.amount, value)
        return self._settled[pending] if pending.op else pending.variable

    def _make_fixed(self, content: int | Element | Table, value: Value) -> Variable:
        if content not in self._settled:
            variable = self._settled[content] = self._new(value)
            make = Instruction(
                "address" if isinstance(content, Element) else "const", variable, (), self._stage, content
            )
            if self._is_cheap(content):
                variable.remat = make
            else:
                self._code.append(make)
        return self._settled[content]

    def _is_cheap(self, content: int | Element | Table) -> bool:
        if isinstance(content, Table):
            return self._isa.symbol_instructions <= _CHEAP_CONSTANT
        return isinstance(content, Element) or len(self._isa.constant("", content)) <= _CHEAP_CONSTANT

    def _view(self, value: Value) -> _Pending:
        return self._pending.get(value) or _Pending(self.variable(value))

    def _op(self, op: Op, later: Collection[Value]) -> None:
        (result,) = op.results
        if op.kind == "const":
            self._fixed[result] = op.imm
        elif op.kind == "random":
            variable = self.define(result)
            fetch = Instruction("random", variable, (), op.stage, self.randoms * self._isa.word_bytes)
            self.randoms += 1
            if result in later:  # by then the pool has moved on
                self._code.append(fetch)
            else:
                variable.remat = fetch
        elif op.kind in ("xor", "and"):
            self._pending[result] = self._logic(op.kind, result, *op.args)
        elif op.kind == "sum":
            self._pending[result] = _Pending(self._sum(result, *op.args))
        elif op.kind == "middle-product":
            low, high, x = map(self.variable, op.args)
            sources = (low, x, self._emit("mul", result, (high, x)))
            self._pending[result] = _Pending(self._emit("add-high-product", result, sources))
        elif isinstance(op, Lookup):
            self._pending[result] = _Pending(self._lookup(op))
        elif op.kind == "double":
            self._pending[result] = _Pending(self._double(result, self.variable(op.args[0]), op.imm))
        elif op.kind == "index":
            self._pending[result] = _Pending(self._emit("add", result, tuple(map(self.variable, op.args))))
        else:
            self._pending[result] = self._defer("add" if op.kind == "advance" else op.kind, op, result)

    def _defer(self, kind: str, op: Op, result: Value) -> _Pending:
        source = self._view(op.args[0])
        if source.op == kind and kind in ("add", "ror"):
            amount = source.amount + op.imm
            if kind == "ror":
                amount %= self._isa.word_bits
            return _Pending(source.variable, kind if amount else "", amount)
        pending = _Pending(self.variable(op.args[0]), kind, op.imm)
        exceptions = {"add": True, "not": "and-not" in self._isa.features, "byte": not self._isa.scaled_index}
        fuses = exceptions.get(kind, self._isa.shifted_operands)
        if fuses and not (pending.variable.remat and pending.variable.remat.is_load):
            return pending
        return _Pending(self._settle(pending, result))

    def _logic(self, kind: str, result: Value, x: Value, y: Value) -> _Pending:
        if x in self._fixed:
            x, y = y, x
        left = self._view(x)
        turn = left.amount if left.op == "ror" else 0
        if isinstance(number := self._fixed.get(y), int):
            if kind == "and" and left.op == "shr" and left not in self._settled:  # mask first, shift later
                mask = number << left.amount & ones(self._isa.word_bits)
                if self._isa.takes_immediate(kind, mask):
                    return replace(left, variable=self._emit(kind, result, (left.variable,), mask))
            turned = rotate_right(number, -turn, self._isa.word_bits)
            if self._isa.takes_immediate(kind, turned):
                source = left.variable if turn else self.variable(x)
                return _Pending(self._emit(kind, result, (source,), turned), "ror" if turn else "", turn)
        right = self._view(y)
        # The checkers excuse two shares in one instruction only where their plain sum is given out.
        may_shift = not (result.made_public and self._exposures)
        # And they know a gadget by its products, so those must not be left rotated.
        is_product = kind == "and" and x.share is not None and y.share is not None
        if turn and right.op == "ror" and (may_shift or right.amount == turn) and not is_product:
            # Rotate one by the difference, and the result by the rest.
            difference = (right.amount - turn) % self._isa.word_bits
            shift = ("ror", difference) if difference else None
            return _Pending(
                self._emit(kind, result, (left.variable, right.variable), None, shift), "ror", turn
            )
        for plain, fused in ((x, right), (y, left)):
            if fused.op == "not" and kind == "and":
                return _Pending(self._emit("andn", result, (self.variable(plain), fused.variable)))
            if fused.op in ("shl", "shr", "ror") and fused not in self._settled and may_shift:
                sources = (self.variable(plain), fused.variable)
                return _Pending(self._emit(kind, result, sources, None, (fused.op, fused.amount)))
        return _Pending(self._emit(kind, result, (self.variable(x), self.variable(y))))

    def _sum(self, result: Value, x: Value, y: Value) -> Variable:
        for plain, other in ((x, y), (y, x)):
            if isinstance(number := self._fixed.get(other), int) and number < _SMALL_ADDEND:
                return self._emit("add", result, (self.variable(plain),), number)
            fused = self._view(other)
            if fused.op in ("shl", "shr", "ror") and fused not in self._settled:
                sources = (self.variable(plain), fused.variable)
                return self._emit("add", result, sources, None, (fused.op, fused.amount))
        return self._emit("add", result, (self.variable(x), self.variable(y)))

    def _unary(self, kind: str, source: Variable, amount: int, result: Value) -> Variable:
        if kind == "not":
            return self._emit(kind, result, (source,))
        if kind == "byte":
            return self._byte(result, source, amount)
        if kind == "ror" and "rotate" not in self._isa.features:
            low = self._emit("shr", result, (source,), amount)
            return self._emit(
                "xor", result, (low, self._emit("shl", result, (source,), self._isa.word_bits - amount))
            )
        by_register = self._isa.rotates_by_register and kind == "ror"
        if by_register or (kind == "add" and not self._isa.takes_immediate(kind, amount)):
            return self._emit(kind, result, (source, self._make_fixed(amount, Value())))
        return self._emit(kind, result, (source,), amount)

    def _byte(self, result: Value, word: Variable, number: int, scale: int = 0) -> Variable:
        """One byte of a word, shifted left by `scale`."""

        def shifted(x: Variable, left: int) -> Variable:
            return self._emit("shl" if left > 0 else "shr", result, (x,), abs(left)) if left else x

        if number == self._isa.word_bytes - 1 and not scale:
            return shifted(word, -8 * number)
        if self._isa.scaled_index:
            return self._emit("byte", result, (word,), number)
        if self._isa.takes_immediate("and", 0xFF << scale):
            return self._emit("and", result, (shifted(word, scale - 8 * number),), 0xFF << scale)
        low = shifted(word, -8 * number)
        return shifted(self._emit("byte", result, (low,), 0) if number < 3 else low, scale)

    def _lookup(self, op: Lookup) -> Variable:
        """Not a "load", as no store can change a table: it stays where the source has it."""
        (result,), index = op.results, self._view(op.args[0])
        scale = op.within.entry_bytes.bit_length() - 1
        if self._isa.scaled_index or not scale:
            offset = self.variable(op.args[0])
        elif index.op == "byte":
            offset, scale = self._byte(op.args[0], index.variable, index.amount, scale), 0
        else:
            offset, scale = self._emit("shl", result, (self.variable(op.args[0]),), scale), 0
        base = self._make_fixed(op.within, Value(ValueType.POINTER, None, op.within.name))
        return self._emit("lookup", result, (base, offset), op.imm, ("shl", scale) if scale else None)

    def _double(self, result: Value, x: Variable, reduction: int) -> Variable:
        """Shift each byte left, and add `reduction` to those that overflow."""
        isa = self._isa

        def emit(op: str, a: Variable, b: Variable | int) -> Variable:
            if isinstance(b, int) and (op in ("shl", "shr") or (op != "mul" and isa.takes_immediate(op, b))):
                return self._emit(op, result, (a,), b)
            return self._emit(op, result, (a, self._make_fixed(b, Value()) if isinstance(b, int) else b))

        def each(byte: int) -> int:
            return repeat(byte, 8, isa.word_bits)

        if "dsp" in isa.features:  # the addition leaves each byte's carry in a flag
            doubled = self._emit("add-bytes", result, (x,))
            self._code[-1].after = tuple(self._reads_flags)
            chosen = emit("select", emit("xor", doubled, each(reduction)), doubled)
            self._reads_flags = self._code[-1:]
            return chosen
        if "multiply" in isa.features and "and-not" in isa.features:
            lowest = self._make_fixed(each(1), Value())
            if isa.shifted_operands:
                carries = emit("mul", self._emit("and", result, (lowest, x), None, ("shr", 7)), reduction)
                return self._emit("xor", result, (carries, emit("and", x, each(0x7F))), None, ("shl", 1))
            carries = emit("mul", emit("and", emit("shr", x, 7), lowest), reduction)
            return emit("xor", carries, emit("andn", emit("shl", x, 1), lowest))
        tops = emit("and", x, each(0x80))
        doubled = emit("shl", emit("xor", x, tops), 1)
        if "multiply" in isa.features:
            return emit("xor", doubled, emit("mul", emit("shr", tops, 7), reduction))
        return emit("xor", doubled, emit("and", emit("sub", tops, emit("shr", tops, 7)), each(reduction)))

    def _pieces(self, access: Access) -> list[Access]:
        if access.aligned or "unaligned" in self._isa.features:
            return [access]
        return [Access(access.offset + k, 1) for k in range(access.size)]

    def _load_mask(self, load: Load) -> None:
        """From the frame, or else through the register of the pool: see tables.py."""
        table, variable = self._fixed.get(load.args[0]), self.define(load.results[0])
        offset: Immediate = load.access.offset
        if isinstance(table, Element):
            offset = replace(table, offset=table.offset + load.access.offset)
        variable.remat = Instruction("mask", variable, (), load.stage, offset)

    def _load(self, result: Value, pointer: Value, access: Access) -> None:
        word = None
        for piece in self._pieces(access):
            part = self._new(result)
            self._access("load", part, pointer, piece)
            if word:
                part = self._emit("shl", result, (part,), 8 * (piece.offset - access.offset))
                part = self._emit("xor", result, (word, part))
            word = part
        assert word
        self._pending[result] = _Pending(word)

    def _store(self, pointer: Value, access: Access, word: Variable) -> None:
        for piece in self._pieces(access):
            if piece.offset != access.offset:
                word = self._emit("shr", word.origin, (word,), 8)
            self._access("store", None, pointer, piece, word)

    def _access(
        self, op: str, result: Variable | None, pointer: Value, access: Access, *value: Variable
    ) -> None:
        root = self._view(pointer)
        offset = root.amount + access.offset
        steps = self._steps.setdefault(root.variable, {})
        bases = (*reversed(steps), 0, root.amount, offset)
        step = next(step for step in bases if self._isa.reaches(offset - step, access.size))
        steps[step] = None
        base = self._settle(_Pending(root.variable, "add" if step else "", step), pointer)
        self._code.append(
            Instruction(op, result, (base, *value), self._stage, offset - step, None, access.size)
        )
        self._accesses.add(self._code[-1], root.variable, offset)

    def _emit(
        self,
        op: str,
        result: Value,
        sources: tuple[Variable, ...],
        imm: Immediate | None = None,
        shift: Shift | None = None,
    ) -> Variable:
        variable, pair = self._new(result), len(sources) == 2
        commutes = pair and op in ("xor", "and", "add", "mul") and not shift
        tied = self._isa.two_operands and (pair != (op == "add")) and op not in ("sub", "lookup")
        self._code.append(Instruction(op, variable, sources, self._stage, imm, shift, 0, commutes, tied))
        return variable

    def _new(self, origin: Value) -> Variable:
        return Variable(origin, self._exposures.of(origin) if self._exposures else None)
