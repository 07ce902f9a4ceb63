"""Order, cones and depth, by NetworkX. It is slow to import, so what `Circuit` needs imports this late."""

from collections.abc import Callable, Collection, Mapping
from itertools import chain

import networkx as nx

from aesgen.circuit.gates import GATE_KINDS, Gate, GateKind
from aesgen.circuit.graph import GateGraph


def depth_first_order(gates: Mapping[str, Gate]) -> list[Gate]:
    """The gates as they stand, except that each is preceded by whatever it needs. `gates` is by output.

    A cycle leaves one of its gates before an operand.
    """
    wires = nx.dfs_postorder_nodes(_fan_in(gates.values()))
    return [gates[wire] for wire in wires if wire in gates]


def output_cone(circuit: GateGraph) -> set[str]:
    """The outputs, and every wire that they depend on."""
    graph = _fan_in(circuit.gates)
    graph.add_nodes_from(circuit.outputs)
    return set(chain.from_iterable(nx.bfs_layers(graph, list(circuit.outputs))))


def depth(circuit: GateGraph, weight: Callable[[GateKind], int]) -> int:
    """The heaviest path to an output."""
    cone = output_cone(circuit)
    graph: nx.DiGraph[str] = nx.DiGraph()
    for gate in circuit.gates:
        if gate.output in cone:
            graph.add_edges_from(
                ((wire, gate.output) for wire in gate.inputs), weight=weight(GATE_KINDS[gate.op])
            )
    return int(nx.dag_longest_path_length(graph))


def levels(circuit: GateGraph) -> list[list[str]]:
    """The wires by their distance from the inputs and constants, each level in the circuit's order."""
    wires = (*circuit.inputs, *(gate.output for gate in circuit.gates))
    position = {wire: index for index, wire in enumerate(wires)}
    graph = _fan_in(circuit.gates).reverse()
    graph.add_nodes_from(circuit.inputs)
    return [sorted(level, key=position.__getitem__) for level in nx.topological_generations(graph)]


def _fan_in(gates: Collection[Gate]) -> "nx.DiGraph[str]":
    """An edge from each gate to each operand. A search meets gates and operands in their own order."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(gate.output for gate in gates)
    graph.add_edges_from((gate.output, wire) for gate in gates for wire in gate.inputs)
    return graph
