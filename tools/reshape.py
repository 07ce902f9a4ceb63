"""Searches for an AES S-box, or an inverse one, that is fast on unmasked vectors, and prints it.

    python tools/reshape.py boyar-peralta-shallow --steps 15000000 --seed 4 --name boyar-peralta-unmasked

Unlike `aesgen circuit optimize`, it may add products and refreshes, which cost nothing more at order 0.
"""

import argparse
import ctypes
import sys
from dataclasses import replace
from itertools import count

from annealers import compiled

from aesgen.ciphers.rounds import AFFINE_CONSTANT
from aesgen.circuit import Circuit, Gate
from aesgen.circuit.aes import as_either_sbox, as_sbox
from aesgen.circuit.tidy import tidied, with_gates_of, with_port_names
from aesgen.ir.builder import Builder
from aesgen.ir.gates import apply_circuit
from aesgen.ir.program import Access, Op

XOR, AND, AND_NOT = range(3)  # these are as in reshape.c
BITS, WIRES, MOST_GATES = 8, 192, 172


class Packed(ctypes.Structure):
    _fields_ = (
        ("count", ctypes.c_int),
        ("outputs", ctypes.c_uint8 * BITS),
        ("gates", ctypes.c_uint8 * 4 * WIRES),
    )


def packed(sbox: Circuit, before: int, after: int) -> Packed:
    """As the rounds compute it, without its constant."""
    b = Builder(32)
    pointer = b.source("planes")
    inputs = [b.load(pointer, Access(4 * k, 4)) for k in range(BITS)]
    outputs = apply_circuit(b, sbox, [[word] for word in inputs], None, before, after)
    ops = [each for each in b.statements if isinstance(each, Op)]
    if len(ops) > MOST_GATES or any(op.kind not in ("xor", "and") for op in ops):
        raise SystemExit(f"{sbox.name} must come to at most {MOST_GATES} XORs and ANDs, with no NOT")
    wires = dict(zip([*inputs, *(op.results[0] for op in ops)], count()))
    gates = [(wires[op.results[0]], XOR if op.kind == "xor" else AND, *map(wires.get, op.args)) for op in ops]
    return Packed(len(gates), tuple(wires[word] for (word,) in outputs), tuple(gates))


def unpacked(found: Packed, sbox: Circuit, before: int, after: int) -> Circuit:
    gates, names = [], (f"t{k}" for k in count())

    def add(op: str, *inputs: str) -> str:
        gates.append(Gate(next(names), op, inputs))
        return gates[-1].output

    def plus(constant: int, wires: list[str]) -> list[str]:
        return [add("not", wire) if constant >> k & 1 else wire for k, wire in enumerate(wires)]

    inputs = [f"x{k}" for k in range(BITS)]
    wires = dict(enumerate(plus(before, inputs)))
    for result, op, a, b in found.gates[: found.count]:
        first = add("not", wires[a]) if op == AND_NOT else wires[a]
        wires[result] = add("xor" if op == XOR else "and", first, wires[b])
    outputs = plus(after, [wires[wire] for wire in found.outputs])
    circuit = tidied(replace(sbox, inputs=tuple(inputs), outputs=tuple(outputs), gates=tuple(gates)))
    return with_gates_of(sbox, with_port_names(circuit, sbox.inputs, sbox.outputs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("circuit")
    parser.add_argument("--steps", type=int, default=15_000_000, help="for each of two passes")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--name", required=True)
    chosen = parser.parse_args()
    sbox, inverse = as_either_sbox(Circuit.load(chosen.circuit))
    constants = (AFFINE_CONSTANT, 0) if inverse else (0, AFFINE_CONSTANT)
    search, circuit = compiled("reshape"), packed(sbox, *constants)
    search.restype = ctypes.c_double
    price = search(ctypes.byref(circuit), ctypes.c_long(chosen.steps), ctypes.c_uint64(chosen.seed))
    print(f"{circuit.count} operations, priced {price:.1f}", file=sys.stderr)
    credit = " ".join([sbox.credit, "Reshaped by: python tools/reshape.py", *sys.argv[1:]])
    found = replace(unpacked(circuit, sbox, *constants), name=chosen.name, credit=credit)
    sys.stdout.write(as_sbox(found, inverse).to_text())


if __name__ == "__main__":
    main()
