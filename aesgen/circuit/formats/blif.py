"""The combinational part of the Berkeley Logic Interchange Format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache, reduce
from operator import and_

from aesgen.circuit.formats import yosys
from aesgen.circuit.formats.hierarchy import Instance, Module, chosen_top, flattened, listed, unused
from aesgen.circuit.formats.lowering import lowered, notes
from aesgen.circuit.formats.text import cut_off, last_line, numbered_lines, start_of
from aesgen.circuit.gates import GATE_KINDS
from aesgen.circuit.graph import GateGraph, counting_words
from aesgen.circuit.netlist import LATCH, Malformed, Netlist, quoted
from aesgen.circuit.synthesis import MAX_TABLE_INPUTS, circuit_of_tables
from aesgen.errors import AesgenWarning

SUFFIX = ".blif"
GATE = re.compile(r"\.(?:names|subckt)", re.I)

_START = re.compile(r"^ *+\.(?:model|inputs|outputs)\b(?! *+\()", re.M | re.I)  # not Verilog's .inputs(x)
_ANNOTATIONS = re.compile(
    r"\.(?:attr|cname|param|area|delay|and_gate_delay|wire|wire_load_slope"
    r"|(?:default_)?(?:input_arrival|input_drive|max_input_load|output_required|output_load))"
)
_FLATTEN = "flatten it to .names first, with 'flatten; techmap; write_blif' in Yosys"
_REFUSALS = {
    **dict.fromkeys((".latch", ".mlatch", ".clock", ".start_kiss"), LATCH),
    ".search": "this reads another file: put all the models in one",
    ".blackbox": "a black box, whose gates the file does not give",
}
_UNDEFINED = "$undef"  # Yosys's name for x, which it writes as a constant 0

_Statement = tuple[int, list[str]]


@dataclass
class _Node:
    line: int
    output: str
    inputs: list[str]
    cubes: list[str] = field(default_factory=list)
    value: str = "1"
    """What the output is where a cube matches."""


@dataclass
class _Model:
    """A fault in one matters only if the circuit needs it."""

    statements: list[_Statement] = field(default_factory=list)
    is_cut_off: bool = False
    rival_on: int = 0
    """The line that ends another model of the same name."""

    def operands(self, keyword: str) -> list[str]:
        return ["".join(words[1:2]) for _, words in self.statements if words[0].lower() == keyword]


def recognises(text: str) -> bool:
    return bool(_START.search(text))


def read(text: str, top: str | None) -> Netlist:
    models = _models(text)
    names = [name for name, model in models.items() if not model.operands(".blackbox")]
    tops = unused({name: models[name].operands(".subckt") for name in names})
    first = next(iter(names), None) if top is None else None
    others = []
    if top is None and len(tops) != 1 and names:  # then the format says that it is the first
        top, others = names[0], [name for name in tops if name != names[0]]
    top = chosen_top("model", names, tops, top)

    modules: dict[str, Module] = {}
    needed = [top]
    while needed:
        if (name := needed.pop()) not in modules:
            modules[name] = _module(name, models)
            if models[name].is_cut_off:
                raise cut_off(text, "'.end'")
            if models[name].rival_on and not name == top == first:
                raise Malformed(models[name].rival_on, f"there are two models named {quoted(name)}")
            needed += [instance.module for instance in modules[name].instances]
    _check_pins(modules)
    netlist = flattened(modules, top)
    if others:
        netlist.remarks.append(
            AesgenWarning(
                f"read its first model, {quoted(top)}; for {listed(others)}, give --top (top= in Python)"
            )
        )
    if line := models[top].rival_on:
        netlist.remarks.append(
            AesgenWarning(f"read its first model, and not the one of the same name that ends on line {line}")
        )
    if _UNDEFINED in netlist.gates and (output := yosys.undefined_output(netlist, _UNDEFINED)):
        netlist.remarks.append(yosys.read_as_zero(output))
    return netlist


def _models(text: str) -> dict[str, _Model]:
    """Each without its network of don't-cares, which only allows other values."""
    models: dict[str, _Model] = {}
    name, model = "", _Model()
    inside, skipping = True, False

    def close(line: int) -> None:
        first = models.setdefault(name, model)
        if [words for _, words in first.statements] != [words for _, words in model.statements]:
            first.rival_on = line

    for number, words in _statements(text):
        keyword = words[0].lower()
        if keyword == ".model":
            if inside and name:
                close(number)
            if name or not inside:
                model = _Model()
            name, inside, skipping = " ".join(words[1:]), True, False
        elif keyword == ".end" and inside:
            close(number)
            inside = False
        elif keyword == ".exdc":
            skipping = True
        elif inside and not skipping:
            model.statements.append((number, words))
    if inside:
        model.is_cut_off = True
        close(last_line(text))
    return models


def _module(name: str, models: dict[str, _Model]) -> Module:
    module = Module(netlist := Netlist(name))
    node = None
    for number, words in models[name].statements:
        keyword = words[0].lower()
        if node and not keyword.startswith("."):
            _add_row(node, words, number)
            continue
        if node:
            _add_node(netlist, node)
            node = None
        match keyword, words[1:]:
            case ".names", [*inputs, output]:
                node = _Node(number, output, inputs)
            case ".conn" | ".barbuf", [source, output]:
                netlist.add_gate(output, "copy", [source], number)
            case ".inputs", wires:
                for wire in wires:
                    netlist.add_input(wire, number)
            case ".outputs", wires:
                for wire in wires:
                    netlist.add_output(wire, number)
            case ".subckt" | ".gate", [kind, *pins] if yosys.is_gate(kind):
                yosys.add_cell(netlist, kind, _pins(pins, number), number)
            case ".subckt", [kind, *pins] if kind in models:
                module.instances.append(Instance(kind, _pins(pins, number), number))
            case ".subckt" | ".gate", [kind, *_]:
                cause = f"the file has no model {quoted(kind)}: {_FLATTEN}"
                raise Malformed(number, LATCH if yosys.holds_state(kind) else cause)
            case _ if not _ANNOTATIONS.fullmatch(keyword):
                raise Malformed(number, _REFUSALS.get(keyword, f"cannot read {quoted(' '.join(words))} here"))
    if node:
        _add_node(netlist, node)
    return module


def _pins(words: list[str], line: int) -> dict[str, str]:
    pins = {}
    for word in words:
        port, _, wire = word.partition("=")
        if not port or not wire or port in pins:
            raise Malformed(line, f"expected port=wire, once for each port, not {quoted(word)}")
        pins[port] = wire
    return pins


def _check_pins(modules: dict[str, Module]) -> None:
    ports = {
        name: {*module.netlist.inputs, *(wire for wire, _ in module.netlist.outputs)}
        for name, module in modules.items()
    }
    for module in modules.values():
        for instance in module.instances:
            for port in instance.pins:
                if port not in ports[instance.module]:
                    raise Malformed(instance.line, f"{quoted(instance.module)} has no port {quoted(port)}")
            for port in modules[instance.module].netlist.inputs:  # a name for the error, if it matters
                instance.pins.setdefault(port, f"{port}, an open pin of {instance.module}")


def _statements(text: str) -> Iterator[_Statement]:
    words: list[str] = []
    for number, line in numbered_lines(text, start_of(_START, text, "line .model or .inputs")):
        code = line.partition("#")[0].strip()
        words += code.removesuffix("\\").split()
        if code and words and not code.endswith("\\"):
            yield number, words
            words = []


def _add_row(node: _Node, words: list[str], line: int) -> None:
    cube, value = "".join(words[:-1]), words[-1]
    if len(cube) != len(node.inputs) or cube.strip("01-") or value not in ("0", "1"):
        expected = f"{len(node.inputs)} of 0, 1 and -, then 0 or 1"
        raise Malformed(line, f"expected a row of {expected}, not {quoted(' '.join(words))}")
    if node.cubes and value != node.value:
        raise Malformed(line, f"the rows of {quoted(node.output)} must all end in 0 or all in 1")
    node.cubes.append(cube)
    node.value = value


@lru_cache(maxsize=1024)
def _by_truth_table(width: int, cubes: tuple[str, ...], value: str) -> GateGraph | None:
    """Gates for a node, unless its cover has fewer products. An XOR's cover has some, but it needs none."""
    if width > MAX_TABLE_INPUTS:
        return None
    words, ones = counting_words(width), (1 << (1 << width)) - 1
    table = 0
    for cube in cubes:
        literals = (
            word if sign == "1" else ~word for word, sign in zip(words, cube, strict=True) if sign != "-"
        )
        table |= reduce(and_, literals, ones)
    gates = circuit_of_tables((table if value == "1" else table ^ ones,), width)
    cover_products = sum(width - cube.count("-") for cube in cubes) - 1
    return gates if gates.products <= max(0, cover_products) else None


def _add_node(netlist: Netlist, node: _Node) -> None:
    line = node.line
    if gates := _by_truth_table(len(node.inputs), tuple(node.cubes), node.value):
        netlist.add_node(node.output, gates, node.inputs, line)
        return

    @cache
    def literal(wire: str, sign: str) -> str:
        return wire if sign == "1" else netlist.add_inner_gate("not", [wire], line)

    terms = [
        netlist.add_chain(
            "and", [literal(w, c) for w, c in zip(node.inputs, each, strict=True) if c != "-"], line
        )
        for each in node.cubes
    ]
    netlist.add_gate(
        node.output, "copy" if node.value == "1" else "not", [netlist.add_chain("or", terms, line)], line
    )


def write(circuit: GateGraph) -> str:
    circuit = lowered(circuit, GATE_KINDS)
    lines = [*notes(circuit, "#"), f".model {circuit.name}"]
    lines += [" ".join((".inputs", *circuit.inputs)), " ".join((".outputs", *circuit.outputs))]
    for gate in circuit.gates:
        wires = list(dict.fromkeys(gate.inputs))
        words = dict(zip(wires, counting_words(len(wires)), strict=True))
        table = GATE_KINDS[gate.op].compute(*map(words.__getitem__, gate.inputs))
        lines.append(" ".join((".names", *wires, gate.output)))
        for row in range(1 << len(wires)):
            if table >> row & 1:
                lines.append(f"{''.join(str(row >> bit & 1) for bit in range(len(wires)))} 1".lstrip())
    return "\n".join([*lines, ".end", ""])
