"""Applies a Boolean circuit to words, so that each lane computes one instance of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from aesgen.circuit import Circuit
from aesgen.errors import AesgenError
from aesgen.ir.builder import Builder
from aesgen.ir.program import Value

Plane = list[Value]
"""The words that hold one wire."""

RotateRows = Callable[[Plane, int], Plane]


@dataclass(frozen=True)
class _Wire:
    """A NOT is put off until a product or an output needs it, as most of them cancel on the way."""

    words: Plane
    inverted: bool = False

    def __invert__(self) -> "_Wire":
        return _Wire(self.words, not self.inverted)


def apply_circuit(
    b: Builder,
    circuit: Circuit,
    inputs: Sequence[Plane],
    rotate_rows: RotateRows | None = None,
    input_constant: int = 0,
    output_constant: int = 0,
) -> list[Plane]:
    """The outputs of the circuit. Bit k of each constant is added to input or output k."""
    gates = _Gates(b, circuit.name, len(inputs[0]) if inputs else 1, rotate_rows)
    wires = {
        name: _Wire(words, bool(input_constant >> k & 1))
        for k, (name, words) in enumerate(zip(circuit.inputs, inputs, strict=True))
    }
    for each in circuit.gates:
        wires[each.output] = gates.apply(each.op, [wires[name] for name in each.inputs], each.output)
    return [
        gates.settle(~wires[name] if output_constant >> k & 1 else wires[name])
        for k, name in enumerate(circuit.outputs)
    ]


@dataclass(frozen=True)
class _Gates:
    b: Builder
    circuit_name: str
    plane_words: int
    rotate_rows: RotateRows | None

    def apply(self, op: str, args: list[_Wire], label: str) -> _Wire:
        match op, args:
            case "zero", []:
                return _Wire([self.b.const(0)] * self.plane_words)
            case "copy", [x]:
                return x
            case "xor", [x, y]:
                return self._xor(x, y, label)
            case "and", [x, y]:
                return self._and(x, y, label)
            case "nor", [x, y]:
                return self._and(~x, ~y, label)
            case "mux", [select, x, y]:
                return self._xor(x, self._and(select, self._xor(x, y, label), label), label)
            case "rot1" | "rot2" | "rot3", [x] if self.rotate_rows:
                return _Wire(self.rotate_rows(x.words, int(op[-1])), x.inverted)
            case _ if op in _COMPLEMENTS:
                return ~self.apply(_COMPLEMENTS[op], args, label)
        raise AesgenError(f"the {op} gate {label!r} of {self.circuit_name!r} has no meaning on single bits")

    def settle(self, wire: _Wire) -> Plane:
        return [self.b.op("not", word) for word in wire.words] if wire.inverted else wire.words

    def _xor(self, x: _Wire, y: _Wire, label: str) -> _Wire:
        words = [self.b.xor(u, v, label=label) for u, v in zip(x.words, y.words, strict=True)]
        return _Wire(words, x.inverted != y.inverted)

    def _and(self, x: _Wire, y: _Wire, label: str) -> _Wire:
        return _Wire([self.b.and_(u, v, label) for u, v in zip(self.settle(x), self.settle(y), strict=True)])


_COMPLEMENTS = {"one": "zero", "not": "copy", "xnor": "xor", "nand": "and", "or": "nor"}
