"""A loop of rounds on one share. Each run of it is a batch: it draws new masks, and all its passes use them.

Word k of the state has one mask at the start of every pass, and one more XOR at the end brings it back.
"""

from dataclasses import replace

from aesgen.ir.builder import Builder
from aesgen.ir.ops import KINDS, is_product
from aesgen.ir.program import (
    SECRET,
    Access,
    Array,
    Block,
    Call,
    Function,
    Load,
    Loop,
    Op,
    Statement,
    Value,
    ValueType,
    secrets,
)
from aesgen.ir.stage import Stage
from aesgen.masking.precomputed.exposure import MASK, form_of, masked_word, plain_share
from aesgen.masking.precomputed.pads import Gates, Node
from aesgen.masking.precomputed.sbox import draw, table_pointer


def gates_of(loop: Loop) -> Gates | str:
    """Or why the masks cannot be the same in every pass, and safely so."""
    body = loop.body
    ops = [each for each in body.statements if isinstance(each, Op) and secrets(each.results)]
    if any(isinstance(each, Loop) for each in body.statements):
        return "has a loop in it"
    if not any(is_product(op) or op.kind == "refresh" for op in ops):
        return "has no product of secrets and no refresh, so it draws no randoms anyway"
    constants = _constants(body)
    padded = (op for op in ops if op.kind == "refresh" or _multiplies_what_varies(op, constants))
    gates = Gates(body, {op: k for k, op in enumerate(padded)})
    carried = zip(body.params, body.results, strict=True)
    gates.return_to_input_masks([result for param, result in carried if param.share is SECRET])
    return gates if gates.has_safe_steps() else "has a step that cannot be shown safe under masks that repeat"


def _multiplies_what_varies(op: Op, constants: dict[Value, int]) -> bool:
    return KINDS[op.kind].bilinear and constants.keys().isdisjoint(op.args)


def _constants(block: Block) -> dict[Value, int]:
    return {op.results[0]: op.imm for op in block.statements if isinstance(op, Op) and op.kind == "const"}


class Rounds:
    """`call` stands for the loop in the unmasked program. `written` is its function on two shares."""

    def __init__(self, loop: Loop, gates: Gates, name: str, word_bits: int) -> None:
        self._loop, self._gates, self._atoms, self._word_bits = loop, gates, gates.atoms, word_bits
        self._table = table_pointer("masks")
        self._accesses: dict[Node, Access] = {}
        taken = (*loop.body.params, *loop.body.captured)
        source = Function(name, Block(taken, (), loop.body.params))
        self.call = Call((*loop.args, *loop.body.captured), loop.results, loop.stage, source)

        block = self._around(taken)
        array = Array(Value(ValueType.POINTER, None, "masks"), len(self._accesses) * word_bits // 8, True)
        start = (
            Call((array.pointer,), (), Stage.MASKS, self._on_masks(f"{name}_masks")),
            Op((array.pointer,), (self._table,), Stage.MASKS, "advance"),
        )
        contract = "Draws masks, and runs a loop on one share. It takes and gives two shares of each secret."
        self.written = Function(name, replace(block, statements=start + block.statements), (array,), contract)

    def _around(self, taken: tuple[Value, ...]) -> Block:
        """Each secret's mask goes on before its shares meet, and is its second share afterwards."""
        atoms, statements, params = self._atoms, list[Statement](), list[Value]()
        second = atoms.random()
        outside = (atoms.secret() ^ second, second)  # nothing is known of how the sharings relate
        masks = dict(zip(secrets(taken), (wire.mask for wire in self._gates.inputs), strict=True))
        given: dict[Value, Value] = {}
        for value in taken:
            if value not in masks:
                given[value] = replace(value)
                params.append(given[value])
                continue
            x, y = (
                plain_share(atoms, atoms.function(value, of), k, value.label) for k, of in enumerate(outside)
            )
            mask = self._fetch(masks[value], statements, Stage.MASKS)
            half = masked_word(atoms, form_of(x) ^ form_of(mask), value.label)
            given[value] = masked_word(
                atoms, atoms.restate(form_of(half), form_of(y), form_of(mask)), value.label
            )
            statements += (
                Op((x, mask), (half,), Stage.MASKS, "xor"),
                Op((half, y), (given[value],), Stage.MASKS, "xor"),
            )
            params += x, y
        carried = self._loop.body.params
        ends = tuple(
            masked_word(atoms, atoms.secret() ^ masks[each].form, each.label)
            if each in masks
            else replace(each)
            for each in carried
        )
        args, body = tuple(given[each] for each in carried), self._one_pass(given)
        statements.append(replace(self._loop, args=args, results=ends, body=body, independent=False))
        results: list[Value] = []
        for each, end in zip(carried, ends, strict=True):
            results += (end, self._fetch(masks[each], statements, Stage.MASKS)) if each in masks else (end,)
        return Block(tuple(params), tuple(statements), tuple(results))

    def _one_pass(self, given: dict[Value, Value]) -> Block:
        body, gates, stage = self._loop.body, self._gates, self._loop.stage
        renamed = {value: given[value] for value in body.captured}
        words: dict[Node, Value] = {}
        for value, (word, _) in zip(secrets((*body.params, *body.captured)), gates.inputs, strict=True):
            words[word] = renamed.setdefault(value, masked_word(self._atoms, word.form, word.label))
        statements = [
            replace(each, args=tuple(renamed.get(arg, arg) for arg in each.args))
            for each in body.statements
            if not secrets(each.results)
        ]
        for node in gates.words:
            for arg in node.args:
                if arg not in words:
                    words[arg] = self._fetch(arg, statements, stage)
            args = (*(words[arg] for arg in node.args), *(renamed.get(arg, arg) for arg in node.public))
            words[node] = masked_word(self._atoms, node.form, node.label)
            statements.append(Op(args, (words[node],), stage, node.kind, node.imm))
        outputs = (words[word] for word, _ in gates.outputs)
        results = (
            next(outputs) if param.share is SECRET else renamed.get(result, result)
            for param, result in zip(body.params, body.results, strict=True)
        )
        return Block(
            tuple(renamed.get(each, each) for each in body.params), tuple(statements), tuple(results)
        )

    def _fetch(self, mask: Node, statements: list[Statement], stage: Stage) -> Value:
        size = self._word_bits // 8
        access = self._accesses.setdefault(mask, Access(len(self._accesses) * size, size))
        statements.append(
            Load((self._table,), (plain_share(self._atoms, mask.form, MASK, mask.label),), stage, access)
        )
        return statements[-1].results[0]

    def _on_masks(self, name: str) -> Function:
        b, constants = Builder(self._word_bits), _constants(self._loop.body)
        b.current_stage, table = Stage.MASKS, b.param("masks")
        nodes = [*(mask for _, mask in self._gates.inputs), *self._gates.masks]
        values = {node: draw(b, node.label) for node in nodes if not node.args}
        for node in nodes:
            if node.args:
                args = (
                    *(values[arg] for arg in node.args),
                    *(b.const(constants[arg]) for arg in node.public),
                )
                values[node] = b.op(node.kind, *args, imm=node.imm, label=node.label)
            if node in self._accesses:
                b.store(table, self._accesses[node], values[node])
        return b.function(name, contract="Draws and computes all the masks of one run of a loop.")
