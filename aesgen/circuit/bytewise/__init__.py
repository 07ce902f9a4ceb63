"""Circuits whose wires are bytes, as the bytesliced layout takes them. docs/bytesliced.md describes them."""

from collections.abc import Sequence

from aesgen.circuit.byte_graph import FIELDS, Step, byte_graph
from aesgen.circuit.facade import ByteCircuit, Circuit, as_circuit

__all__ = ["FIELDS", "ByteCircuit", "Step", "byte_circuit"]


def byte_circuit(name: str, credit: str, source: str, result: str, steps: Sequence[Step]) -> Circuit:
    return as_circuit(byte_graph(name, credit, source, result, steps))
