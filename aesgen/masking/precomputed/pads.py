"""The gates of an S-box or a round, on masked words and on masks, and the search for few pads.

With x = a ^ p and y = b ^ q, a product is ((w ^ x&q) ^ x&y) ^ y&p, and its mask is m ^ p&q. The order of
that sum is part of its security. Its start w, whose mask is m, is a random word: a pad. Or, if the product
only goes into one XOR, w may be the other operand of that XOR.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from aesgen.errors import AesgenError
from aesgen.ir.ops import is_product
from aesgen.ir.program import Block, Op, Value, secrets
from aesgen.masking.precomputed.forms import Atoms, Form

_ADDING = ("xor", "not")

Pads = Mapping[Op, int]
"""The number of the pad of each refresh and selection, and of each product that has one."""


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    kind: str  # that of an op, or "input"
    args: tuple["Node", ...]
    form: Form
    label: str
    imm: int = 0
    public: tuple[Value, ...] = ()  # its other operand


class Wire(NamedTuple):
    word: Node
    mask: Node


class Gates:
    """`masks` are computed once a batch, and `words` in every round."""

    def __init__(self, sbox: Block, pads: Pads) -> None:
        self.atoms = atoms = Atoms()
        self.masks: list[Node] = []
        self.words: list[Node] = []
        self.inputs = []
        taken = secrets((*sbox.params, *sbox.captured))
        for param in taken:
            mask = Node("input", (), atoms.random(), param.label)
            self.inputs.append(Wire(Node("input", (), atoms.secret() ^ mask.form, param.label), mask))
        self._pads, self._drawn = pads, dict[int, Node]()
        self._wires = dict(zip(taken, self.inputs, strict=True))
        self._waiting: dict[Value, Op] = {}  # the products that start from the other operand of their XOR
        for op in (each for each in sbox.statements if secrets(each.results)):
            assert isinstance(op, Op)
            if is_product(op) and op not in pads:
                self._waiting[op.results[0]] = op
            else:
                self._wires[op.results[0]] = self._gate(op, op.results[0].label)
        self.outputs = [self._wires[result] for result in secrets(sbox.results)]

    def _gate(self, op: Op, label: str) -> Wire:
        if op.kind != "refresh" and len(secrets(op.args)) == 1:
            return self._selection(op, label) if op in self._pads else self._on_one_secret(op, label)
        if op.kind == "and":
            return self._product(op, Wire(pad := self._pad(op), pad), label)
        for one, other in zip(op.args, reversed(op.args), strict=True):
            if one in self._waiting:
                return self._product(self._waiting[one], self._wires[other], label)
        x = self._wires[op.args[0]]
        y = Wire(pad := self._pad(op), pad) if op.kind == "refresh" else self._wires[op.args[1]]
        return self._sum(x, y, label)

    def _sum(self, x: Wire, y: Wire, label: str) -> Wire:
        return Wire(
            self._xor(self.words, x.word, y.word, label), self._xor(self.masks, x.mask, y.mask, label)
        )

    def _on_one_secret(self, op: Op, label: str) -> Wire:
        """A public word that is added leaves the mask as it is. A linear map applies to both."""
        (x,) = (self._wires[arg] for arg in secrets(op.args))
        word = self._mapped(self.words, op, x.word, label)
        return Wire(word, x.mask if op.kind in _ADDING else self._mapped(self.masks, op, x.mask, label))

    def _selection(self, op: Op, label: str) -> Wire:
        """The AND of x = a ^ p and a public c that varies is (w ^ x&c) ^ p&c, whose mask is the pad w."""
        (x,), pad = (self._wires[arg] for arg in secrets(op.args)), self._pad(op)
        word, mask = (self._mapped(self.words, op, node, label) for node in x)
        total = self._xor(self.words, pad, word, label)
        form = self.atoms.restate(total.form, mask.form, pad.form)
        return Wire(self._add(self.words, "xor", (total, mask), form, label), pad)

    def _mapped(self, nodes: list[Node], op: Op, node: Node, label: str) -> Node:
        form = node.form if op.kind in _ADDING else self.atoms.function(op, node.form)
        public = tuple(arg for arg in op.args if arg.share is None)
        nodes.append(Node(op.kind, (node,), form, label, op.imm, public))
        return nodes[-1]

    def return_to_input_masks(self, nexts: Sequence[Value]) -> None:
        """Give each of a loop's next secrets the mask of its input. A public word may stand for one."""
        for k, (value, (_, mask)) in enumerate(zip(nexts, self.inputs, strict=False)):
            if value.share is None:
                self.words.append(Node("xor", (mask,), mask.form, mask.label, public=(value,)))
                self.outputs.insert(k, Wire(self.words[-1], mask))
        for k, ((word, old), (_, new)) in enumerate(zip(self.outputs, self.inputs, strict=False)):
            if old.form == new.form:
                continue
            label = word.label
            if not self.atoms.can_change(word.form, old.form, new.form):
                pad = self._add(self.masks, "random", (), self.atoms.random(), label)
                word, old = self._sum(Wire(word, old), Wire(pad, pad), label)
            change = self._xor(self.masks, old, new, label)
            form = self.atoms.restate(word.form, change.form, new.form)
            self.outputs[k] = Wire(self._add(self.words, "xor", (word, change), form, label), new)

    def _product(self, op: Op, start: Wire, label: str) -> Wire:
        (x, p), (y, q), name = self._wires[op.args[0]], self._wires[op.args[1]], op.results[0].label
        mask = self._xor(self.masks, start.mask, self._and(self.masks, p, q, name), label)
        total = self._xor(self.words, start.word, self._and(self.words, x, q, name), name)
        total = self._xor(self.words, total, self._and(self.words, x, y, name), name)
        last = self._and(self.words, y, p, name)
        form = self.atoms.restate(total.form, last.form, mask.form)
        return Wire(self._add(self.words, "xor", (total, last), form, label), mask)

    def _pad(self, op: Op) -> Node:
        if (number := self._pads[op]) not in self._drawn:
            self._drawn[number] = self._add(
                self.masks, "random", (), self.atoms.random(), op.results[0].label
            )
        return self._drawn[number]

    def _xor(self, nodes: list[Node], x: Node, y: Node, label: str) -> Node:
        return self._add(nodes, "xor", (x, y), x.form ^ y.form, label)

    def _and(self, nodes: list[Node], x: Node, y: Node, label: str) -> Node:
        """Named by its operands, as a word and its complement have one form but not the same products."""
        return self._add(nodes, "and", (x, y), self.atoms.function((x, y), x.form, y.form), label)

    def _add(self, nodes: list[Node], kind: str, args: tuple[Node, ...], form: Form, label: str) -> Node:
        nodes.append(Node(kind, args, form, label))
        return nodes[-1]

    def has_safe_steps(self) -> bool:
        """Each word is safe, and so are the operands of each together."""
        safe = self.atoms.safe
        return all(safe([word.form]) and safe(arg.form for arg in word.args) for word in self.words)

    def are_safe(self) -> bool:
        """Each word is, and so are the operands of each together.

        And the outputs' masks are uniform beside those of the inputs, which makes any linear layer safe.
        """
        atoms = self.atoms
        return atoms.independent(
            [atoms.secret() ^ wire.mask.form for wire in (*self.inputs, *self.outputs)]
        ) and all(
            atoms.independent([word.form]) and atoms.independent([arg.form for arg in word.args])
            for word in reversed(self.words)
        )


def choose_pads(sbox: Block) -> Pads:
    """From a pad for each product, greedily drop pads and then merge them."""
    ops = [op for op in sbox.statements if isinstance(op, Op)]
    pads = {op: k for k, op in enumerate(ops) if op.kind in ("and", "refresh")}
    if not Gates(sbox, pads).are_safe():
        raise AesgenError("--gadget precomputed found no safe pads for this S-box: use --gadget isw")
    uses = Counter([*(arg for op in ops for arg in op.args), *sbox.results])
    products = {op.results[0]: op for op in pads if op.kind == "and" and uses[op.results[0]] == 1}
    for op in (op for op in ops if op.kind == "xor"):
        for product in (products[arg] for arg in reversed(op.args) if arg in products):
            fewer = {each: pad for each, pad in pads.items() if each is not product}
            if Gates(sbox, fewer).are_safe():
                pads = fewer
                break
    for op in list(pads):
        for pad in sorted({pad for pad in pads.values() if pad < pads[op]}):
            if Gates(sbox, merged := {**pads, op: pad}).are_safe():
                pads = merged
                break
    return pads
