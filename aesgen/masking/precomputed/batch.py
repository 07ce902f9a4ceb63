"""Writes a batch again, with every secret as one word under a mask.

Word k of the state has the mask `Masks.state[k]` wherever it enters an S-box, a routine or a loop, and so
has word k of each stored key. Where the linear layers leave another mask, one more XOR changes it.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from aesgen.errors import AesgenError
from aesgen.ir.ops import KINDS, is_product
from aesgen.ir.program import (
    SECRET,
    Array,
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
    secrets,
)
from aesgen.ir.stage import Stage
from aesgen.masking.precomputed.exposure import MASK, form_of, masked_word, plain_share, renewed_word
from aesgen.masking.precomputed.forms import Form
from aesgen.masking.precomputed.masks import Masks, Tables
from aesgen.masking.precomputed.sbox import Sbox, table_pointer


class _Masked(NamedTuple):
    word: Value
    mask: Form


class _Shared(NamedTuple):
    """As ISW has it, outside the batch."""

    first: Value
    second: Value


class Batch:
    """It takes and gives two shares of each secret, as any function does."""

    def __init__(self, source: Function, word_bits: int) -> None:
        sboxes = [each for each in Program(word_bits, (source,)).functions if each.independent]
        if len(sboxes) > 1:
            raise _unsupported("second S-box", Stage.SBOX)
        self.sbox = Sbox(sboxes[0], word_bits) if sboxes else None
        self.masks = Masks(source.stored_masks, self.sbox, word_bits)
        self._routines: dict[Function, Function] = {}
        tables = _table_pointers()
        block = _Writer(self, tables).outermost(source.body)
        self.written = self._after_masks(source, block, tables)

    def _after_masks(self, source: Function, block: Block, tables: Tables) -> Function:
        sizes = (self.masks.linear_bytes, self.masks.sbox_bytes)
        arrays = [
            Array(Value(ValueType.POINTER, None, table.label), size, for_masks=True)
            for table, size in zip(tables, sizes, strict=True)
            if size
        ]
        pointers = [array.pointer for array in arrays]
        routine = self.masks.function(f"{source.name}_masks")
        fill = Call((block.params[0], *pointers), (), Stage.MASKS, routine)
        filled = [
            Op((pointer,), (table,), Stage.MASKS, "advance")
            for pointer, table in zip(pointers, tables, strict=False)
        ]
        body = replace(block, statements=(fill, *filled, *block.statements))
        return replace(source, body=body, arrays=(*source.arrays, *arrays))

    def routine(self, source: Function) -> Function:
        if source not in self._routines:
            tables = _table_pointers()
            block = _Writer(self, tables).inner(source.body)
            self._routines[source] = replace(source, body=replace(block, params=(*tables, *block.params)))
        return self._routines[source]


def _table_pointers() -> Tables:
    return Tables(table_pointer("masks"), table_pointer("sbox_masks"))


class _Writer:
    def __init__(self, batch: Batch, tables: Tables) -> None:
        self._batch, self._tables = batch, tables
        self._masks, self._atoms = batch.masks, batch.masks.atoms
        self._secrets: dict[Value, _Masked | _Shared] = {}
        self._constants: dict[Value, int] = {}
        # One run for each statement of the source. A word changes its mask in the run that made it.
        self._runs: list[list[Statement]] = [[]]
        self._made: dict[Value, tuple[list[Statement], Stage]] = {}
        self._sbox_calls = count()

    def outermost(self, block: Block) -> Block:
        params: list[Value] = []
        for param in block.params:
            params += self._define_shared(param) if param.share is SECRET else [param]
        self._write(block)
        results: list[Value] = []
        for word, mask in map(self._masked, block.results):
            results += word, self._fetch(mask, self._runs[-1], block.statements[-1].stage)
        return self._block(params, results)

    def inner(self, block: Block) -> Block:
        params = self._receive(block.params, self._masks.state)
        self._write(block)
        return self._block(params, self._pass(block.results, self._masks.state))

    def _block(self, params: Sequence[Value], results: Sequence[Value]) -> Block:
        return Block(tuple(params), tuple(each for run in self._runs for each in run), tuple(results))

    def _write(self, block: Block) -> None:
        for statement in block.statements:
            self._runs.append([])
            self._statement(statement)
            self._made |= dict.fromkeys(statement.results, (self._runs[-1], statement.stage))

    def _statement(self, statement: Statement) -> None:
        add, state = self._runs[-1].append, self._masks.state
        match statement:
            case Call(function=function) if function.independent:
                self._substitute(statement)
            case Call(function=function):
                args = (*self._tables, *self._pass(statement.args, state))
                results = self._receive(statement.results, state)
                add(Call(args, results, statement.stage, self._batch.routine(function)))
            case Loop(body=body):
                args, body = self._pass(statement.args, state), _Writer(self._batch, self._tables).inner(body)
                add(replace(statement, args=args, results=self._receive(statement.results, state), body=body))
            case _ if not secrets((*statement.args, *statement.results)):
                if isinstance(statement, Op) and statement.kind == "const":
                    self._constants[statement.results[0]] = statement.imm
                add(statement)
            case Load():
                self._load(statement)
            case Store(args=(pointer, value), access=access) if access.mask is not None:
                word = self._under(value, state[access.mask], self._runs[-1], statement.stage)
                add(replace(statement, args=(pointer, word), access=replace(access, mask=None)))
            case Op() if self._is_share_by_share(statement):
                self._on_each_share(statement)
            case Op():
                self._secrets[statement.results[0]] = self._op(statement)
            case _:
                raise _unsupported("store", statement.stage)

    def _substitute(self, call: Call) -> None:
        """The groups of words that make up a state take their turns, each with masks of its own."""
        sbox, masks, size = self._batch.sbox, self._masks, len(call.args)
        assert sbox
        group = next(self._sbox_calls) % (len(masks.state) // size)
        args, table = self._pass(call.args, masks.state[group * size :]), table_pointer("sbox_masks")
        results = self._receive(call.results, masks.substituted[group * size :])
        self._runs[-1] += (
            Op((self._tables.sboxes,), (table,), call.stage, "advance", group * sbox.table_bytes),
            Call((table, *args), results, call.stage, sbox.on_words),
        )

    def _load(self, load: Load) -> None:
        (result,), access = load.results, load.access
        if access.mask is None:
            for k, share in enumerate(self._define_shared(result)):
                at = replace(access, offset=access.offset + k * access.stride, stride=0)
                self._runs[-1].append(replace(load, results=(share,), access=at))
        else:
            word = self._receive(load.results, [self._masks.previous[access.mask]])
            self._runs[-1].append(replace(load, results=word, access=replace(access, mask=None)))

    def _is_share_by_share(self, op: Op) -> bool:
        """Whether it is linear, and on secrets that are not yet under a mask."""
        public = [arg for arg in op.args if arg.share is None]
        if not all(isinstance(self._secrets[arg], _Shared) for arg in secrets(op.args)):
            return False
        return op.kind == "and" and public[0] in self._constants if public else KINDS[op.kind].linear

    def _on_each_share(self, op: Op) -> None:
        for k, share in enumerate(self._define_shared(op.results[0])):
            args = tuple(self._shared(arg)[k] if arg.share is SECRET else arg for arg in op.args)
            self._runs[-1].append(replace(op, args=args, results=(share,)))

    def _op(self, op: Op) -> _Masked:
        masks, run, label = self._masks, self._runs[-1], op.results[0].label
        operands = [self._secrets[arg] for arg in secrets(op.args)]
        match op.kind, operands:
            case "refresh", [_Masked(word, mask)] if mask in masks.previous:
                new = masks.state[masks.previous.index(mask)]
                change = self._fetch(masks.add(mask, new), run, op.stage)
                run.append(Op((word, change), (renewed_word(word, change),), op.stage, "xor"))
                return _Masked(run[-1].results[0], new)
            case "xor", [_Masked(x, p), _Masked(y, q)]:
                return _Masked(self._xor(x, y, run, op.stage, label), masks.add(p, q))
            case "xor", [_Shared() as shared, _Masked(word, mask)]:
                return _Masked(self._absorb(shared, word, mask, run, op.stage), mask)
            case _, [_Masked(word, mask)]:
                form = form_of(word)
                if op.kind not in ("xor", "not"):  # which add a public word, and leave the mask as it is
                    constant = next((self._constants.get(arg) for arg in op.args if arg.share is None), None)
                    if not KINDS[op.kind].linear and (op.kind != "and" or constant is None):
                        raise _unsupported(f"`{op.kind}`", op.stage)
                    form, mask = self._atoms.function(op, form), masks.apply(op, mask, constant)
                args = tuple(word if arg.share is SECRET else arg for arg in op.args)
                run.append(replace(op, args=args, results=(masked_word(self._atoms, form, label),)))
                return _Masked(run[-1].results[0], mask)
        raise _unsupported("product" if is_product(op) else f"`{op.kind}`", op.stage)

    def _under(self, value: Value, mask: Form, run: list[Statement], stage: Stage) -> Value:
        secret = self._secrets[value]
        if isinstance(secret, _Shared):
            return self._absorb(secret, self._fetch(mask, run, stage), mask, run, stage)
        if secret.mask == mask:
            return secret.word
        masks, (word, old), way = self._masks, secret, [mask]
        if masks.substituted and not self._atoms.can_change(form_of(word), old, mask):
            # As when `old` is `mask` with its lanes moved: some lanes of their sum would add up to zero.
            way.insert(0, masks.substituted[masks.state.index(mask)])
        for new in way:
            change = self._fetch(masks.add(old, new), run, stage)
            word, old = self._xor(word, change, run, stage, value.label, new), new
        return word

    def _absorb(self, shared: _Shared, word: Value, mask: Form, run: list[Statement], stage: Stage) -> Value:
        """The word's mask goes on before the shares meet."""
        half = self._xor(shared.first, word, run, stage, shared.first.label)
        return self._xor(half, shared.second, run, stage, half.label, mask)

    def _xor(
        self, x: Value, y: Value, run: list[Statement], stage: Stage, label: str, mask: Form = 0
    ) -> Value:
        """If a `mask` is given, it is known to be that of the sum."""
        u, v = form_of(x), form_of(y)
        form = self._atoms.restate(u, v, mask) if mask else u ^ v
        if not self._atoms.safe((u, v)):
            raise _unsupported("sum of two words whose masks cancel", stage)
        run.append(Op((x, y), (masked_word(self._atoms, form, label),), stage, "xor"))
        return run[-1].results[0]

    def _fetch(self, mask: Form, run: list[Statement], stage: Stage) -> Value:
        value = plain_share(self._atoms, mask, MASK, "mask")
        run.append(Load((self._tables.linear,), (value,), stage, self._masks.keep(mask)))
        return value

    def _pass(self, values: Sequence[Value], masks: Sequence[Form]) -> tuple[Value, ...]:
        wanted, start = iter(masks), (self._runs[0], Stage.MASKS)
        passed = list(values)
        for k, value in enumerate(values):
            if value.share is SECRET:
                passed[k] = self._under(value, next(wanted), *self._made.get(value, start))
        return tuple(passed)

    def _receive(self, values: Sequence[Value], masks: Sequence[Form]) -> tuple[Value, ...]:
        for value, mask in zip(secrets(values), masks, strict=False):
            word = masked_word(self._atoms, self._atoms.secret() ^ mask, value.label)
            self._secrets[value] = _Masked(word, mask)
        return tuple(self._masked(value).word if value.share is SECRET else value for value in values)

    def _define_shared(self, value: Value) -> _Shared:
        """Nothing is known of how sharings relate, so each is some function of one and the same."""
        shares = (
            plain_share(self._atoms, self._atoms.function(value, whole), k, value.label)
            for k, whole in enumerate(self._masks.outside)
        )
        shared = self._secrets[value] = _Shared(*shares)
        return shared

    def _shared(self, value: Value) -> _Shared:
        secret = self._secrets[value]
        assert isinstance(secret, _Shared)
        return secret

    def _masked(self, value: Value) -> _Masked:
        secret = self._secrets[value]
        assert isinstance(secret, _Masked)
        return secret


def _unsupported(what: str, stage: Stage) -> AesgenError:
    return AesgenError(f"--gadget precomputed cannot mask the {what} in {stage}: use --gadget isw")
