"""One Verilog module of `assign` statements and gate primitives. `hdl` reads the rest of the language."""

import re

from aesgen.circuit.formats.expressions import FORMS, OPERATOR, Expressions, Term, Unsized, take_plain_gate
from aesgen.circuit.formats.lowering import identifier_for, lowered, notes
from aesgen.circuit.formats.ports import add_ports, declared_ports
from aesgen.circuit.formats.pragmas import without_remarks
from aesgen.circuit.formats.text import count_in, cut_off, line_at, numbered_lines, start_of
from aesgen.circuit.formats.tokens import Tokens, source_of
from aesgen.circuit.graph import GateGraph
from aesgen.circuit.netlist import Malformed, Netlist, check_count, quoted

SUFFIX = ".v"
GATE = OPERATOR

_HEADER = r"(?:macro)?module\s++(?:(?:automatic|static)\s++)?\S[^\s(;#]*+\s*+(?:[(;#`]|import\b)"
_START = re.compile(rf"^ *+(?:{_HEADER}|assign\s[^\n=]*+=)", re.M | re.I)
_GATE_ABOVE = re.compile(  # the first `assign` of an excerpt
    r"^ *+(?:(?:wire|logic)\s[^\n=;]*+=|(?:n?and|x?n?or|not|buf)\b *+\w*+ *+\([^;()]*+\) *+;)", re.M | re.I
)
_FIRST_CODE = re.compile(
    r"^ *+(?:`|//|/\*|\(\*|assign\s[^\n=]*+=|(?:(?:macro)?module|package|interface|primitive|typedef|import"
    r"|parameter|localparam|function|task|timeunit)\b)",
    re.M,
)
_MODULE_END = re.compile(r"\bendmodule\b", re.I)
_MODULE = re.compile(rf"(?:^ *+|\bendmodule\b[^\n]*?\b){_HEADER}", re.M | re.I)
_INCLUDE = re.compile(r'^ *+`include *+"', re.M)
_DIRECTIVE = re.compile(r"(?:^|\bendmodule) *+`", re.M)
_TOKEN = re.compile(r"\\\S+|[0-9]*'\w+|[\w$]+|~\^|\^~|&&|\|\||\S")
_IGNORED = re.compile(r"`(?:timescale[ \w.]*+/ *+[0-9.]++ *+\w++|default_nettype +\w+|resetall\b)")
_SIZED = re.compile(r"([0-9]+)'([bodh])([0-9a-f_]{1,4000})", re.I)
_BASES = {"b": 2, "o": 8, "d": 10, "h": 16}
_PRIMITIVES = ("and", "nand", "or", "nor", "xor", "xnor", "not", "buf")
_STATE = ("always", "always_ff", "always_latch", "reg", "initial")


def recognises(text: str) -> bool:
    code = _code(text)
    return bool(_START.search(code) or _INCLUDE.search(code))


def has_module(text: str) -> bool:
    """Whether it is more than an excerpt, or the start of a file."""
    return bool(_MODULE_END.search(_code(text)))


def end_of_title(text: str) -> int:
    return found.start() if (found := _FIRST_CODE.search(text)) else 0


def read(text: str, top: str | None) -> Netlist:
    code = _code(text)
    start = start_of(_START, code, "module or assign statement")
    if not _MODULE.search(code) and (found := _GATE_ABOVE.search(code, 0, start)):
        start = found.start()
    if found := _DIRECTIVE.search(code):
        raise Malformed(line_at(code, found.start()), "a preprocessor directive")
    if (end := _MODULE_END.search(code)) and (found := _MODULE.search(code, end.start())):
        raise Malformed(line_at(code, found.start()), "a second module")
    reader = _Reader(Tokens(source_of(numbered_lines(code, start), _TOKEN)))
    tokens, netlist = reader.tokens, reader.netlist
    if not reader.keyword("module"):  # an excerpt
        while tokens.next:
            reader.item()
        named = {wire: wire for wire in netlist.gates if " " not in wire}
        add_ports(netlist, named, declared_ports(text)[0], "// ")
        return netlist
    reader.header()
    while not reader.keyword("endmodule"):
        if not tokens.next:
            raise cut_off(code, "'endmodule'")
        reader.item()
    reader.add_ports()
    return netlist


def _code(text: str) -> str:
    return _IGNORED.sub("", without_remarks(text))


class _Reader:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens, self.netlist = tokens, Netlist()
        self._expressions = Expressions(tokens, self.netlist, self._operand)
        self._ports: dict[str, tuple[str, int]] = {}  # name -> direction, once known, and line
        self._vectors: dict[str, range] = {}  # name -> its indices, from the least significant

    def keyword(self, *words: str) -> str:
        return self.tokens.take().lower() if self.tokens.next.lower() in words else ""

    def header(self) -> None:
        tokens = self.tokens
        self.netlist.name = self._name()
        if tokens.accept("(") and not tokens.accept(")"):
            direction, indices = "", None
            while True:
                if stated := self.keyword("input", "output"):
                    direction, indices = stated, self._shape()
                line, name = tokens.line, self._declare(indices)
                self._ports[name] = direction, line
                if not tokens.accept(","):
                    break
            tokens.expect(")")
        tokens.expect(";")

    def item(self) -> None:
        tokens, line = self.tokens, self.tokens.line
        self._refuse_state()
        if not (kind := self.keyword("assign", "input", "output", "wire", "logic", *_PRIMITIVES)):
            raise Malformed(line, f"unknown gate or statement {quoted(tokens.next)}")
        indices = None if kind == "assign" else self._shape()
        while True:
            if kind == "assign" and (gate := take_plain_gate(tokens, self._is_scalar)):
                self.netlist.add_gate(gate[0], gate[1], gate[2:], line)
            elif kind == "assign":
                self._assign(self._target(), line)
            elif kind in _PRIMITIVES:
                self._primitive(kind, line)
            else:
                name = self._declare(indices)
                if kind in ("input", "output"):
                    self._ports[name] = kind, line
                if tokens.next == "=":
                    self._assign(self._bits(name), line)
            if not tokens.accept(","):
                break
        tokens.expect(";")

    def add_ports(self) -> None:
        """In the order of the module's header, and within a vector from the lowest index."""
        for name, (direction, line) in self._ports.items():
            if not direction:
                raise Malformed(line, f"port {quoted(name)} is declared as neither input nor output")
            for wire in self._bits(name)[:: self._vectors.get(name, range(0)).step]:
                (self.netlist.add_input if direction == "input" else self.netlist.add_output)(wire, line)
        self.netlist.ascending = [name for name in self._ports if self._vectors.get(name, range(0)).step < 0]

    def _refuse_state(self) -> None:
        if self.tokens.next in _STATE:
            raise Malformed(self.tokens.line, f"{quoted(self.tokens.next)} may make a latch")

    def _shape(self) -> range | None:
        self._refuse_state()
        self.keyword("wire", "logic")
        return self._range() if self.tokens.accept("[") else None

    def _range(self) -> range:
        tokens = self.tokens
        left = right = count_in(tokens.take(), tokens.line)
        if tokens.accept(":"):
            right = count_in(tokens.take(), tokens.line)
        tokens.expect("]")
        step = 1 if right <= left else -1
        return range(right, left + step, step)

    def _declare(self, indices: range | None) -> str:
        name = self._name()
        if indices:
            self._vectors[name] = indices
        return name

    def _assign(self, wires: list[str], line: int) -> None:
        self.tokens.expect("=")
        value = self._expressions.parse()
        if len(value) != len(wires):
            raise Malformed(line, f"{len(value)} bits are assigned to {len(wires)}: make the widths equal")
        for wire, term in zip(wires, value, strict=True):
            self.netlist.add_gate(wire, *term, line)

    def _primitive(self, op: str, line: int) -> None:
        tokens = self.tokens
        if tokens.next != "(":
            self._name()
        tokens.expect("(")
        outputs, operands = self._target(), []
        while tokens.accept(","):
            operands += [self._expressions.wire(term) for term in self._expressions.parse()]
        tokens.expect(")")
        if len(outputs) != 1:
            raise Malformed(line, f"{op} drives one bit, not {len(outputs)}")
        op = "copy" if op == "buf" else op
        self.netlist.add_gate(outputs[0], op, self.netlist.narrowed(op, operands, line), line)

    def _name(self) -> str:
        token = self.tokens.next
        if not (token[:1].isalpha() or token[:1] in ("_", "\\")):
            raise self.tokens.unexpected("a name")
        return self.tokens.take().removeprefix("\\")

    def _is_scalar(self, token: str) -> bool:
        return token.isidentifier() and token not in self._vectors

    def _bits(self, name: str) -> list[str]:
        return [f"{name}[{index}]" for index in self._vectors[name]] if name in self._vectors else [name]

    def _target(self) -> list[str]:
        line, terms = self.tokens.line, self._operand()
        if any(op != "copy" for op, _ in terms):
            raise Malformed(line, "only wires can be assigned to")
        return [inputs[0] for _, inputs in terms]

    def _operand(self) -> list[Term]:
        tokens = self.tokens
        if tokens.accept("{"):
            parts = [self._expressions.parse()]
            width = len(parts[0])
            while tokens.accept(","):
                parts.append(self._expressions.parse())
                check_count(width := width + len(parts[-1]), tokens.line)
            tokens.expect("}")
            if Unsized in map(type, parts):
                raise Malformed(tokens.line, "in a concatenation, 0 and 1 have 32 bits: write 1'b0")
            return [term for part in reversed(parts) for term in part]
        if tokens.next[:1].isdigit():
            return self._constant()
        name = self._name()
        wires = [f"{name}[{index}]" for index in self._range()] if tokens.accept("[") else self._bits(name)
        return [("copy", (wire,)) for wire in wires]

    def _constant(self) -> list[Term]:
        line, token = self.tokens.line, self.tokens.take()
        if token in ("0", "1"):
            return Unsized([("one" if token == "1" else "zero", ())])
        found = _SIZED.fullmatch(token)
        try:
            width, value = (
                (count_in(found[1], line), int(found[3], _BASES[found[2].lower()])) if found else (0, 0)
            )
        except ValueError:
            width = 0
        if not width:
            raise Malformed(line, f"expected a constant such as 1'b0 or 8'h63, not {quoted(token)}")
        return [("one" if value >> bit & 1 else "zero", ()) for bit in range(width)]


def write(circuit: GateGraph) -> str:
    forms = FORMS | {"mux": "{0} ? {2} : {1}", "zero": "1'b0", "one": "1'b1"}
    circuit = lowered(circuit, forms)
    names = {wire: f"{wire[0]}[{wire[1:]}]" for wire in (*circuit.inputs, *circuit.outputs)}
    shape = "[0:{}]" if circuit.bit_order == "msb0" else "[{}:0]"
    ports = [
        f"{direction} {shape.format(len(wires) - 1)} {name}"
        for direction, name, wires in (("input", "x", circuit.inputs), ("output", "y", circuit.outputs))
        if wires
    ]
    lines = [*notes(circuit, "//"), f"module {identifier_for(circuit)}({', '.join(ports)});"]
    lines += [f"  wire {gate.output};" for gate in circuit.gates if gate.output not in names]
    for gate in circuit.gates:
        value = forms[gate.op].format(*(names.get(wire, wire) for wire in gate.inputs))
        lines.append(f"  assign {names.get(gate.output, gate.output)} = {value};")
    return "\n".join([*lines, "endmodule", ""])
