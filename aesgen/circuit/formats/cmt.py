"""The style of Peralta's Circuit Minimization Team, in which + is XOR, x is AND and # is XNOR."""

import re

from aesgen.circuit.formats.lowering import lowered, notes
from aesgen.circuit.formats.ports import add_ports, declared_ports
from aesgen.circuit.formats.text import line_at, numbered_lines, start_of, unknown_gate
from aesgen.circuit.graph import GateGraph
from aesgen.circuit.netlist import Malformed, Netlist, quoted
from aesgen.errors import AesgenWarning

SUFFIX = ".cmt"
GATE = re.compile("=")

_WRITTEN = {"xor": "+", "and": "x", "xnor": "#"}
_OPS = {sign: op for op, sign in _WRITTEN.items()} | {"&": "and"}
_OPS |= {op: op for op in ("xor", "xnor", "and", "nand", "or", "nor")}
_NAME = r"[\w\[\].']++"
_OPERAND = rf"(?:[~!] *+|not ++)?{_NAME}"
_ONE_STEP = (
    rf"(?:{_OPERAND}(?:(?: *+[^\w\s,(] *+| ++(?:x|xn?or|n?and|n?or) ++){_OPERAND})?|\w++\([^()\n]*+\))[ ;]*+$"
)
# One step that is assigned to an odd name, or by an odd sign, is refused, not taken for a title.
_START = re.compile(
    rf"^ *+(?:[\w\[\]]++ *+=|{_NAME} *+(?:[:<^+&]?=|<-|←) *+(?![2-9]|\d\d){_ONE_STEP})", re.M | re.I
)
_LIKE_A_GATE = re.compile(  # unlike a tally such as 'AND-depth = 6'
    r"^ *+[^\s=#%][^\n=]*?(?:=|<-|←) *+(?:[^\s\d=]|[01] *+[+x#&])", re.M
)
_SIGN = re.compile(
    r"^ *+[\w\[\]]++ *+= *+[\w\[\]]++(?: *+[+#]| ++(?:x|xn?or|n?and|n?or) ) *+!?\w", re.M | re.I
)
_C_SIGN = re.compile(r"^ *+[\w\[\]]++ *+(?:[\^&|]=|=[^\n=^|~]*+[\^|~])", re.M)
_EQUATIONS = re.compile(r"^ *+(?:INORDER|OUTORDER) *+=", re.M)
_TOKEN = re.compile(r"[\w\[\]]+|\S")
_END = re.compile(r"end|#.*", re.I)
_CONSTANTS = {"0": "zero", "1": "one"}


def recognises(text: str) -> bool:
    declared, text = declared_ports(text)
    signs = _SIGN.search(text) or _EQUATIONS.search(text) or (declared and ";" not in text)
    return bool(signs) and not _C_SIGN.search(text)


def read(text: str, top: str | None) -> Netlist:
    declared, text = declared_ports(text)
    if found := _EQUATIONS.search(text):
        raise Malformed(
            line_at(text, found.start()), "ABC equations, where + is OR: write BLIF from ABC instead"
        )
    netlist = Netlist()
    names = []
    start = start_of(_START, text, "gate such as 't1 = a + b'")
    if found := _LIKE_A_GATE.search(text, 0, start):
        cause = f"line {line_at(text, found.start())} is read as a title"
        netlist.remarks.append(AesgenWarning(f"{cause}; if it is a gate, write it as 't1 = a + b'"))
    for number, line in numbered_lines(text, start):
        if not _END.fullmatch(line.strip()):
            names += [_add_gate(netlist, part, number) for part in line.split(";") if part.strip()]
    add_ports(netlist, {name: name for name in names}, declared)
    return netlist


def _add_gate(netlist: Netlist, statement: str, line: int) -> str:
    def wire(word: str) -> str:
        if not (word[0].isalnum() or word[0] == "_"):
            raise Malformed(line, f"expected a wire, not {quoted(word)}")
        return netlist.add_inner_gate(_CONSTANTS[word], (), line) if word in _CONSTANTS else word

    match _TOKEN.findall(statement):
        case [output, "=", a]:
            op, operands = "copy", [a]
        case [output, "=", sign, a] if sign.lower() in ("!", "not"):
            op, operands = "not", [a]
        case [output, "=", a, sign, b]:
            if sign.lower() not in _OPS:
                raise unknown_gate(sign, _OPS, line)
            op, operands = _OPS[sign.lower()], [a, b]
        case _:
            raise Malformed(line, f"expected a gate such as 't1 = a + b', not {quoted(statement.strip())}")
    if wire(output) != output:
        raise Malformed(line, f"the constant {output} cannot be assigned to")
    return netlist.add_gate(output, op, [wire(word) for word in operands], line)


def write(circuit: GateGraph) -> str:
    forms = {op: f"{{}} {sign} {{}}" for op, sign in _WRITTEN.items()} | {"not": "!{}", "copy": "{}"}
    circuit = lowered(circuit, forms)
    lines = [
        *notes(circuit, "//"),
        " ".join(("INPUTS", *circuit.inputs)),
        " ".join(("OUTPUTS", *circuit.outputs)),
    ]
    lines += [f"{gate.output} = {forms[gate.op].format(*gate.inputs)}" for gate in circuit.gates]
    return "\n".join([*lines, ""])
