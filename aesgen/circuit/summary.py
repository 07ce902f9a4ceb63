"""The figures that describe a circuit."""

from collections import Counter

from aesgen.circuit.aes import identify
from aesgen.circuit.byte_graph import ByteGraph
from aesgen.circuit.dag import depth
from aesgen.circuit.graph import GateGraph
from aesgen.circuit.tidy import without_unused_gates


def summary(circuit: GateGraph) -> dict[str, object]:
    used = without_unused_gates(circuit)
    function, order = identify(circuit) or (None, circuit.bit_order)
    return {
        "name": circuit.name,
        "credit": circuit.credit,
        "computes": function,
        "bit_order": order,
        "bit_order_from": "declaration" if circuit.bit_order else "evaluation" if order else None,
        "inputs": len(circuit.inputs),
        "outputs": len(circuit.outputs),
        "input_names": circuit.inputs,
        "output_names": circuit.outputs,
        "gates": len(circuit.gates),
        "by_kind": dict(Counter(gate.op for gate in circuit.gates).most_common()),
        "products": circuit.products,
        "field_products": circuit.field_products if isinstance(circuit, ByteGraph) else None,
        "depth": depth(used, lambda kind: kind.cost),
        "product_depth": depth(used, lambda kind: kind.products),
    }
