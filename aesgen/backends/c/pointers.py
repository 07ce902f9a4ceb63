"""Follows pointers through a program, to tell which may be const and which are known to be aligned."""

from dataclasses import dataclass

from aesgen.ir.program import Call, Loop, Op, Program, Store, Value, ValueType


@dataclass(frozen=True)
class Pointers:
    writable: set[Value]  # something is stored through them
    foreign: set[Value]  # they may lead into the caller's memory, where a vector need not be aligned


def follow_pointers(program: Program) -> Pointers:
    flows: list[tuple[Value, Value]] = []  # a pointer, and one that it is made from
    stored = []
    for function in program.functions:
        for each in function.body.walk():
            if isinstance(each, Store):
                stored.append(each.args[0])
            elif isinstance(each, Op) and each.results[0].type == ValueType.POINTER:
                flows += zip(each.results, each.args, strict=False)
            elif isinstance(each, Call | Loop):
                body = each.function.body if isinstance(each, Call) else each.body
                same = [
                    *zip(each.results, body.results if isinstance(each, Call) else body.params, strict=True)
                ]
                flows += [*zip(body.params, each.args, strict=True), *same, *((y, x) for x, y in same)]
                if isinstance(each, Loop):
                    flows += zip(body.params, body.results, strict=True)
    given = [param for entry in program.entries for param in entry.body.params]
    return Pointers(_reached(stored, flows), _reached(given, [(source, made) for made, source in flows]))


def _reached(starts: list[Value], edges: list[tuple[Value, Value]]) -> set[Value]:
    import networkx as nx

    graph = nx.DiGraph(edges)
    graph.add_nodes_from(starts)
    return {pointer for layer in nx.bfs_layers(graph, starts) for pointer in layer}
