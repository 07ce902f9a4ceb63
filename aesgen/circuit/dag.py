"""Order, depth and levels, by NetworkX. That is slow to import, so the readers import this module late."""

from collections.abc import Callable, Collection, Mapping

import networkx as nx

from aesgen.circuit.gates import GATE_KINDS, Gate, GateKind
from aesgen.circuit.graph import GateGraph
from aesgen.collector import collector_paused


def depth_first_order(gates: Mapping[str, Gate]) -> list[Gate]:
    """The gates as they stand, except that each is preceded by whatever it needs. `gates` is by output.

    A cycle leaves one of its gates before an operand.
    """
    wires = nx.dfs_postorder_nodes(_fan_in(gates.values()))
    return [gates[wire] for wire in wires if wire in gates]


@collector_paused()
def depth(circuit: GateGraph, weight: Callable[[GateKind], int]) -> int:
    """The heaviest path through the gates, whether or not it ends at an output."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_weighted_edges_from(
        (wire, gate.output, weight(GATE_KINDS[gate.op])) for gate in circuit.gates for wire in gate.inputs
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
