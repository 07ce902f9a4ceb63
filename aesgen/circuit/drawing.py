"""Pictures of a circuit: Graphviz source, or an SVG that needs no other tool. Products are shaded."""

from html import escape
from statistics import fmean

from aesgen.circuit.dag import levels
from aesgen.circuit.gates import GATE_KINDS
from aesgen.circuit.graph import GateGraph
from aesgen.errors import unknown

_COLUMN, _ROW = 76, 64  # the grid, in pixels
_BOX_WIDTH, _BOX_HEIGHT = 64, 30
_PORT, _PRODUCT, _LINEAR = "#cfe3f7", "#f9d9a8", "#ffffff"


def drawing(circuit: GateGraph, suffix: str) -> str:
    writers = {".svg": _svg, ".dot": _dot, ".gv": _dot}
    if suffix.lower() not in writers:
        raise unknown("kind of drawing", suffix, writers)
    return "\n".join([*writers[suffix.lower()](circuit), ""])


def _nodes(circuit: GateGraph) -> dict[str, tuple[str, str, int]]:
    """For each wire its operation, its colour and the width of its outline, which is bold for an output."""
    outputs = set(circuit.outputs)
    looks = dict.fromkeys(circuit.inputs, ("input", _PORT))
    looks |= {g.output: (g.op, _PRODUCT if GATE_KINDS[g.op].products else _LINEAR) for g in circuit.gates}
    return {wire: (*look, 3 if wire in outputs else 1) for wire, look in looks.items()}


def _dot(circuit: GateGraph) -> list[str]:
    nodes = (
        f'  "{wire}" [label="{wire}\\n{op}", fillcolor="{colour}", penwidth={pen}];'
        for wire, (op, colour, pen) in _nodes(circuit).items()
    )
    edges = (f'  "{wire}" -> "{gate.output}";' for gate in circuit.gates for wire in gate.inputs)
    return ["digraph circuit {", "  node [shape=box, style=filled];", *nodes, *edges, "}"]


def _svg(circuit: GateGraph) -> list[str]:
    """One row for each level, and within it each gate as near as may be to the middle of its operands."""
    operands = {gate.output: gate.inputs for gate in circuit.gates}
    rows = levels(circuit)
    width, height = _COLUMN * max(map(len, rows)), _ROW * len(rows)
    x: dict[str, int] = {}
    y: dict[str, int] = {}
    for level, wires in enumerate(rows):
        wires.sort(key=lambda wire: fmean([x[operand] for operand in operands.get(wire, ())] or [0]))
        for place, wire in enumerate(wires):
            x[wire], y[wire] = width * (2 * place + 1) // (2 * len(wires)), _ROW * level + _ROW // 2
    half = _BOX_HEIGHT // 2
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" font-family="sans-serif" font-size="11" text-anchor="middle">',
        f'<title>{escape(circuit.name)}</title><rect width="100%" height="100%" fill="white"/>',
    ]
    for wire, sources in operands.items():
        lines += (
            f'<path d="M{x[s]} {y[s] + half}L{x[wire]} {y[wire] - half}" stroke="#999"/>' for s in sources
        )
    for wire, (op, colour, pen) in _nodes(circuit).items():
        lines.append(
            f'<g transform="translate({x[wire]} {y[wire]})"><rect x="{-_BOX_WIDTH // 2}" y="{-half}" rx="5" '
            f'width="{_BOX_WIDTH}" height="{_BOX_HEIGHT}" fill="{colour}" stroke="black" '
            f'stroke-width="{pen}"/><text y="-2">{escape(wire)}</text><text y="10">{op}</text></g>'
        )
    return [*lines, "</svg>"]
