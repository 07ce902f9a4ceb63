"""The figures that describe a circuit."""

from collections import Counter
from collections.abc import Callable

from aesgen.circuit.aes import identify
from aesgen.circuit.byte_graph import ByteGraph
from aesgen.circuit.gates import GATE_KINDS, GateKind
from aesgen.circuit.graph import GateGraph


def levels(circuit: GateGraph, weight: Callable[[GateKind], int]) -> dict[str, int]:
    """For each wire, the heaviest path that leads to it."""
    level = dict.fromkeys(circuit.inputs, 0)
    for gate in circuit.gates:
        level[gate.output] = weight(GATE_KINDS[gate.op]) + max((level[w] for w in gate.inputs), default=0)
    return level


def summary(circuit: GateGraph) -> dict[str, object]:
    def depth(weight: Callable[[GateKind], int]) -> int:
        return max(map(levels(circuit, weight).__getitem__, circuit.outputs))

    function, order = identify(circuit) or (None, circuit.bit_order)
    return {
        "name": circuit.name,
        "credit": circuit.credit,
        "computes": function,
        "bit_order": order,
        "bit_order_from": "declaration" if circuit.bit_order else "evaluation" if order else None,
        "inputs": len(circuit.inputs),
        "outputs": len(circuit.outputs),
        "gates": len(circuit.gates),
        "by_kind": dict(Counter(gate.op for gate in circuit.gates).most_common()),
        "products": circuit.products,
        "field_products": circuit.field_products if isinstance(circuit, ByteGraph) else None,
        "depth": depth(lambda kind: kind.cost),
        "product_depth": depth(lambda kind: kind.products),
    }
