"""The bytesliced layout (Miyajan, 2016): a block stays in 128 bits of one vector, in the order of its bytes.

Every move of bytes is one shuffle, and the S-box is field arithmetic on all of them at once.
"""

from collections.abc import Callable
from itertools import product

from aesgen.circuit import Circuit
from aesgen.circuit.aes import as_mixcolumns, as_sbox, multiply
from aesgen.circuit.bytewise import FIELDS, ByteCircuit, Step
from aesgen.errors import AesgenError
from aesgen.ir.builder import Builder
from aesgen.ir.ops import ones, repeat
from aesgen.ir.program import Value
from aesgen.layouts.layout import Cell, Layout, Source, State, bundled_name
from aesgen.target import Target


class Bytesliced(Layout):
    words = group = period = 1
    default_sbox = "tower"
    default_mixcolumns = "mix-columns-bytes"

    def __init__(self, target: Target) -> None:
        self.word_bits = target.word_bits
        places = product(range(self.blocks), range(4), range(4))
        self._cells = [Cell(block, row, column) for block, column, row in places]

    def accept_sbox(self, circuit: Circuit, inverse: bool) -> Circuit:
        names = ("tower", "addition-chain", "normal-basis")
        _require_bytes(circuit, " or ".join(bundled_name(name, inverse) for name in names))
        as_sbox(circuit, inverse)
        return circuit

    def accept_mixcolumns(self, circuit: Circuit, inverse: bool) -> Circuit:
        _require_bytes(circuit, bundled_name(self.default_mixcolumns, inverse))
        as_mixcolumns(circuit, inverse)
        return circuit

    def pack(self, b: Builder, words: State) -> State:
        return words

    def unpack(self, b: Builder, state: State) -> State:
        return state

    def move(self, b: Builder, state: State, source: Source) -> State:
        taken = [source(cell) for cell in self._cells]
        table = tuple(cell.row % 4 + 4 * (cell.column % 4) if cell else -1 for cell in taken)
        crosses = any(cell and cell.block % self.blocks != k // 16 for k, cell in enumerate(taken))
        if crosses or table != table[:16] * self.blocks:
            raise ValueError("a shuffle treats all blocks alike and apart")
        return state if table[:16] == tuple(range(16)) else [b.op("shuffle", state[0], table=table[:16])]

    def constant(self, b: Builder, byte_at: Callable[[Cell], int]) -> State:
        return [b.const(int.from_bytes(map(byte_at, self._cells), "little"))]

    def double(self, b: Builder, state: State) -> State:
        return [_map_bytes(b, state[0], tuple(multiply(1 << bit, 2) for bit in range(8)))]

    def substitute(self, b: Builder, group: State, sbox: Circuit, before: int, after: int) -> State:
        return [self._apply(b, sbox, group[0], before, after)]

    def mix_columns(self, b: Builder, state: State, circuit: Circuit, drift: int) -> State:
        return [self._apply(b, circuit, state[0])]

    def _apply(self, b: Builder, circuit: Circuit, x: Value, before: int = 0, after: int = 0) -> Value:
        """A constant is put off until another step needs it, so that `before` and `after` cancel it."""
        assert isinstance(circuit, ByteCircuit)
        wires = {circuit.source: (x, before)}

        def settled(wire: str, more: int = 0) -> Value:
            word, constant = wires[wire]
            return b.xor(word, b.const(repeat(constant ^ more, 8, self.word_bits)))

        for step in circuit.steps:
            if step.op == "add":
                word, constant = wires[step.inputs[0]]
                wires[step.output] = word, constant ^ step.numbers[0]
            else:
                wires[step.output] = self._step(b, step, *map(settled, step.inputs)), 0
        return settled(circuit.result, after)

    def _step(self, b: Builder, step: Step, x: Value, *others: Value) -> Value:
        match step.op:
            case "xor":
                return b.xor(x, *others, label=step.output)
            case "linear":
                return _map_bytes(b, x, step.numbers, step.output)
            case "rol":
                left = step.numbers[0] % 8
                low = repeat(ones(left), 8, self.word_bits)
                parts = (
                    b.keep(b.shift(x, left), ones(self.word_bits) ^ low),
                    b.keep(b.shift(x, left - 8), low),
                )
                return b.xor(*parts, label=step.output)
            case op if op in FIELDS:
                return b.op("multiply", x, *others, imm=FIELDS[op], label=step.output)
        return self.move(b, [x], lambda cell: cell._replace(row=cell.row + int(step.op[-1])))[0]


def _map_bytes(b: Builder, x: Value, images: tuple[int, ...], label: str = "") -> Value:
    return b.op("map-bytes", x, imm=int.from_bytes(images, "little"), label=label)


def _require_bytes(circuit: Circuit, bundled: str) -> None:
    if not isinstance(circuit, ByteCircuit):
        raise AesgenError(
            f"{circuit.name} computes on bits, and --layout bytesliced needs a circuit on bytes: "
            f"use {bundled}, or another layout"
        )
