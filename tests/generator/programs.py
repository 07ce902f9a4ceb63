"""Random circuits, and AES programs run in the interpreter."""

from dataclasses import replace

from hypothesis import strategies as st

from aesgen.circuit import Circuit, Gate
from aesgen.ir.interpreter import Interpreter, Numbers
from aesgen.options import Options
from aesgen.pipeline.design import resolve

ARITIES = {
    "xor": 2,
    "xnor": 2,
    "and": 2,
    "nand": 2,
    "or": 2,
    "nor": 2,
    "not": 1,
    "copy": 1,
    "mux": 3,
    "one": 0,
    "zero": 0,
}


@st.composite
def circuits(draw, most_gates=24):
    """With related operands, repeated and constant outputs, and unused wires."""
    inputs = [f"x{k}" for k in range(draw(st.integers(1, 6)))]
    wires, gates = list(inputs), []
    for number in range(draw(st.integers(0, most_gates))):
        op = draw(st.sampled_from(list(ARITIES)))
        gates.append(Gate(f"t{number}", op, tuple(draw(st.sampled_from(wires)) for _ in range(ARITIES[op]))))
        wires.append(gates[-1].output)
    outputs = [wires[-1], *draw(st.lists(st.sampled_from(wires), max_size=5))]
    return Circuit("random", tuple(inputs), tuple(outputs), tuple(gates), "lsb0")


def unmasked(**options):
    design = resolve(replace(Options(modes=()), **options), {})
    return design.program, design.components[0]


class Bytes(Interpreter):
    def __init__(self, program):
        super().__init__(program, Numbers(program.word_bits))

    def put(self, data):
        address = self.allocate(len(data))
        for k, byte in enumerate(data):
            self.write(address + k, byte, 1)
        return address

    def get(self, address, size):
        return bytes(self.read(address + k, 1) for k in range(size))
