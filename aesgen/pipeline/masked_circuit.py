"""A circuit masked for no target in particular, to count its cost and to try it out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from aesgen.ciphers.custom import circuit_entry
from aesgen.circuit import Circuit
from aesgen.errors import AesgenError, unknown
from aesgen.ir.interpreter import Interpreter, Numbers
from aesgen.ir.memory import Sharings
from aesgen.ir.ops import is_product
from aesgen.ir.printer import format_program
from aesgen.ir.program import Op, Program
from aesgen.masking import mask_program
from aesgen.masking.composition import place_refreshes
from aesgen.masking.gadgets import GADGETS
from aesgen.options import check_order

WORD_BITS = 32


@dataclass(frozen=True)
class MaskedCircuit:
    circuit: Circuit
    order: int
    gadget: str
    products: int
    refreshes: int

    @property
    def random_words(self) -> int:
        return (self.products + self.refreshes) * self.order * (self.order + 1) // 2

    @cached_property
    def program(self) -> Program:
        entry = circuit_entry(self.circuit, self._memory)
        return mask_program(Program(WORD_BITS, (entry,)), self.order, self.gadget)

    @property
    def _memory(self) -> Sharings:
        return Sharings(self.order + 1, WORD_BITS // 8)

    def evaluate(self, shares: Sequence[Sequence[int]], seed: int = 0) -> list[list[int]]:
        """From the shares of each input wire to those of each output wire, on 32-bit words."""
        memory, size = self._memory, WORD_BITS // 8
        if [len(wire) for wire in shares] != [memory.shares] * len(self.circuit.inputs):
            raise AesgenError(f"give {memory.shares} shares for each of {len(self.circuit.inputs)} inputs")
        machine = Interpreter(self.program, Numbers(WORD_BITS, seed))
        outputs = range(len(self.circuit.outputs))
        source, out = machine.allocate(memory.size(len(shares))), machine.allocate(memory.size(len(outputs)))
        for k, share in enumerate(share for wire in shares for share in wire):
            machine.write(source + k * size, share, size)
        machine.run("circuit", out, source)
        return [
            [machine.read(out + memory.size(k) + s * size, size) for s in range(memory.shares)]
            for k in outputs
        ]

    def to_text(self) -> str:
        return format_program(self.program)


def mask_circuit(circuit: Circuit, order: int, gadget: str) -> MaskedCircuit:
    check_order(order)
    if gadget not in GADGETS:
        raise unknown("gadget", gadget, GADGETS)
    entry = circuit_entry(circuit.flattened, Sharings(order + 1, WORD_BITS // 8))
    if order and not GADGETS[gadget].composes_freely:
        entry = place_refreshes(entry, WORD_BITS)
    statements = entry.body.statements
    refreshes = sum(isinstance(each, Op) and each.kind == "refresh" for each in statements)
    return MaskedCircuit(circuit.flattened, order, gadget, sum(map(is_product, statements)), refreshes)
