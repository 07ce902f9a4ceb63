"""Straight-line C, such as bitsliced code: statements like `t2 = a & ~b;`, bare or in functions.

`macros` makes the tokens, `outline` finds functions, and `statements` runs one. The ports come from
`signature` or `excerpt`, and `first_release` keeps what callers rely on.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress

from aesgen.circuit.formats.c.excerpt import add_ports_of_excerpt
from aesgen.circuit.formats.c.first_release import ports_of_first_release, reconciled
from aesgen.circuit.formats.c.macros import ASSIGNMENTS, DIRECTIVE, Preprocessor
from aesgen.circuit.formats.c.outline import Function, Outline
from aesgen.circuit.formats.c.signature import LIST_THEM, add_ports_of_function, ports_of_function
from aesgen.circuit.formats.c.statements import Statements
from aesgen.circuit.formats.c.variables import Variable
from aesgen.circuit.formats.expressions import FORMS, OPERATOR
from aesgen.circuit.formats.hierarchy import chosen_top, listed, unused
from aesgen.circuit.formats.lowering import identifier_for, lowered, notes
from aesgen.circuit.formats.ports import Declared, declared_ports
from aesgen.circuit.formats.text import last_line, line_at, without_c_comments
from aesgen.circuit.formats.tokens import Source
from aesgen.circuit.graph import GateGraph
from aesgen.circuit.netlist import Malformed, Netlist, quoted
from aesgen.errors import AesgenNote, AesgenWarning

SUFFIX = ".c"
GATE = OPERATOR

_START = re.compile(  # of the code, below any title. What we must refuse has to count too
    r"^(?: *+\w++ *+\([^\n;]*+(?<=\));|[^\n={]*+(?:\{|(?<=[\w\]) ^&|])=(?!=))"
    r"| *+(?:if|for|while|switch) *+\(| *+(?:\+\+|--)[\w\[\]]++ *+;"
    r"| *+\*?[\w\[\].]++ *+(?:(?:<<|>>|[-+*/%])=|(?:\+\+|--) *+;))",
    re.M,
)
_LITERAL = re.compile(  # or, as group 1, a comment
    r"""(//[^\n]*|/\*.*?(?:\*/|\Z))|(?<!\\)"(?:[^"\\\n]|\\[^\n])*+"|'(?:[^'\\\n]|\\[^\n])'""", re.S
)
_MACRO = re.compile(r"^ *+# *+define ++\w++\(", re.M)
_CONTINUED = re.compile(r"^(?:[^\n]*\\ *+\n)++[^\n]*+", re.M)
_CONTINUATION = re.compile(r"\\ *+\n")
_CODE = re.compile(r"\n *+(?!//)\S")
_NAMESPACE = re.compile(r"\b\w++::")


def recognises(text: str) -> bool:
    text = without_c_comments(text)
    has_code = _START.search(DIRECTIVE.sub("", text)) or _MACRO.search(text)
    return ("=" in text or "return" in text) and bool(has_code)


def read(text: str, top: str | None) -> Netlist:
    remarks = _swallowed_line(text) if "\\" in text else []
    declared, text = declared_ports(_without_literals(_joined(text)))
    text = _NAMESPACE.sub("", text) if "::" in text else text
    run = _Run(text, top, declared)
    code, declared, earlier = run.code, run.declared, None
    if run.aliases and run.is_alone:  # release 0.1.0 took them for variables, and went by their names
        with suppress(Malformed):
            unexpanded = _Run(text, top, declared, ignored=run.aliases).code
            for side, ports in (ports_of_first_release(unexpanded, declared) or {}).items():
                earlier = (earlier or {}) | {side: [(run.aliases.get(name, name), at) for name, at in ports]}
    elif run.parameters and run.is_alone:
        earlier = ports_of_first_release(code, declared)
    if run.parameters and earlier:
        add_ports_of_function(code, reconciled(earlier, code, run.parameters, declared))
    elif run.parameters:
        add_ports_of_function(code, ports_of_function(code, run.parameters, declared))
    else:
        add_ports_of_excerpt(code, declared, earlier)
    code.netlist.name = top or ""
    code.netlist.remarks += remarks
    return code.netlist


class _Run:
    """The gates of the function that is meant, or of the statements outside any, still without ports."""

    def __init__(self, text: str, top: str | None, declared: Declared, ignored: Container[str] = ()) -> None:
        preprocessor = Preprocessor(ignored)
        outline = _outline(text, preprocessor)
        is_named, top = top is not None, _top(outline, preprocessor, top)
        foreign = preprocessor.skipped | _lines_of_others(outline, preprocessor.source, top, declared)
        kept = {side: [port for port in ports if port[1] not in foreign] for side, ports in declared.items()}
        self.declared = {side: ports for side, ports in kept.items() if ports or not declared[side]}
        if top is not None and top not in outline.functions:
            outline.add_macro(top, *preprocessor.add_as_function(top))
        self.aliases, self.is_alone = (
            preprocessor.aliases(),
            outline.has_one_function or not outline.functions,
        )
        listed_inputs = {name for name, _ in self.declared.get("inputs", ())}
        self.code = code = Statements(preprocessor.source, outline, listed_inputs)
        self.parameters: list[Variable] = []
        if top is None:
            code.run_loose_statements()
        elif is_named or len(outline.functions) == 1:
            self._call(outline.functions[top])
        else:
            with _advising_another(top):
                self._call(outline.functions[top])
        code.check_constants()
        inputs = [each for each in code.variables.values() if each.read()]
        for variable in inputs:  # a member may be narrower than the widest of its struct
            for bits in filter(None, (variable.type_at(path).bits for path in variable.cells)):
                code.lanes.add_type(bits, variable.line)
        code.netlist.remarks += preprocessor.remarks
        code.netlist.remarks += code.lanes.check({variable.type.bits for variable in inputs}, code.netlist)
        for side in sorted(declared.keys() - self.declared.keys()):
            if (line := declared[side][0][1]) not in preprocessor.skipped:
                cause = f"line {line} lists the {side} of another function, not those of {quoted(top)}"
                code.netlist.remarks.append(AesgenNote(cause))

    def _call(self, function: Function) -> None:
        parameters, fault = [], None
        try:
            parameters = self.code.parameters_of(function)
        except Malformed as error:
            fault = Malformed(error.line, f"cannot read the signature ({error})")
        variables = self.code.run_function(function, parameters)
        self.parameters = variables if parameters else []
        if fault and len(self.declared) < 2:
            if not (self.is_alone and self.code.is_plain):  # else release 0.1.0 read it
                raise Malformed(fault.line, f"{fault}: {LIST_THEM}")
            remark = f"{fault}, so the names decide, and what is unused is no port; for others, {LIST_THEM}"
            self.code.netlist.remarks.append(AesgenWarning(remark))


@contextmanager
def _advising_another(top: str) -> Iterator[None]:
    """The function that nothing calls may be a test of the one that is meant."""
    try:
        yield
    except Malformed as fault:
        advice = f"To read another function than {quoted(top)}, give --top (top= in Python)"
        raise type(fault)(fault.line, f"{fault}. {advice}") from None


def _outline(text: str, preprocessor: Preprocessor) -> Outline:
    code = DIRECTIVE.sub("", text)
    start = _START.search(code)
    first_line = line_at(code, start.start()) if start else last_line(text) + 1
    lines = text.split("\n")
    ending = "" if any(";" in line for line in lines[first_line - 1 :]) else ";"  # a statement on each line
    for number, line in enumerate(lines, 1):
        is_statement = ending and number >= first_line and not DIRECTIVE.match(line)
        preprocessor.add_line(line + ending if is_statement else line, number)
    preprocessor.finish()
    return Outline(preprocessor.source, min(first_line, preprocessor.first_assignment))


def _lines_of_others(outline: Outline, source: Source, top: str | None, declared: Declared) -> set[int]:
    """The lists of ports that stand above or in a function which is neither `top` nor a helper."""
    if top is None or not declared:
        return set()
    others = set(unused(_uses(outline, source))) - {top}
    names = list(outline.functions)
    ends = [source.lines[function.body[-1]] for function in outline.functions.values()]
    lines = {line for ports in declared.values() for _, line in ports}
    return {line for line in lines if (at := bisect_left(ends, line)) < len(ends) and names[at] in others}


def _uses(outline: Outline, source: Source) -> dict[str, list[str]]:
    return {name: source.words[each.body.start : each.body.stop] for name, each in outline.functions.items()}


def _without_literals(text: str) -> str:
    """A string may hold a brace, or what looks like the start of a comment."""
    return _LITERAL.sub(lambda found: found[1] or '""', text) if '"' in text or "'" in text else text


def _joined(text: str) -> str:
    """A line that ends in a backslash goes on in the next. The lines after those keep their numbers."""
    if "\\" not in text:
        return text
    return _CONTINUED.sub(lambda found: _CONTINUATION.sub("", found[0]) + "\n" * found[0].count("\n"), text)


def _swallowed_line(text: str) -> list[AesgenWarning]:
    """Few mean a comment to go on. In Shift JIS and Big5, its last byte may be half of a character."""
    for found in _LITERAL.finditer(text):
        if found[0].startswith("//") and found[0].rstrip().endswith("\\") and _CODE.match(text, found.end()):
            line = line_at(text, found.start())
            cause = f"the comment on line {line} ends in a backslash, so line {line + 1} is part of it"
            return [
                AesgenWarning(f"{cause}; if that is code, remove the backslash or save the file as UTF-8")
            ]
    return []


def _top(outline: Outline, preprocessor: Preprocessor, top: str | None) -> str | None:
    """The function or macro that is meant, or None for the statements outside any."""
    words = preprocessor.source.words
    uses = _uses(outline, preprocessor.source)
    macros = {
        name: macro.body
        for name, macro in preprocessor.macros.items()
        if macro.parameters and not ASSIGNMENTS.isdisjoint(macro.body)
    }
    if top is None and outline.computes:
        mentions = Counter(words) if uses else Counter()
        if idle := [name for name in uses if mentions[name] == 1]:
            cause = f"there are statements outside any function, and nothing calls {listed(idle)}"
            raise Malformed(1, f"{cause}: remove the one, or name the other with --top (top= in Python)")
        return None
    if top is None and not uses and outline.constants:
        return None
    return chosen_top("function", [*uses, *macros], unused(uses or macros), top)


def write(circuit: GateGraph) -> str:
    forms = FORMS | {"zero": "0", "one": "~0"}
    circuit = lowered(circuit, forms)
    names = {wire: f"{wire[0]}[{wire[1:]}]" for wire in (*circuit.inputs, *circuit.outputs)}
    lines = [
        *notes(circuit, "//"),
        " ".join(("// INPUTS", *map(names.__getitem__, circuit.inputs))),
        " ".join(("// OUTPUTS", *map(names.__getitem__, circuit.outputs))),
        "#include <stdint.h>",
        "",
        f"void {identifier_for(circuit)}(uint32_t *restrict y, const uint32_t *x)",
        "{",
    ]
    for gate in circuit.gates:
        value = forms[gate.op].format(*(names.get(wire, wire) for wire in gate.inputs))
        lines.append(f"    {names.get(gate.output, 'uint32_t ' + gate.output)} = {value};")
    return "\n".join([*lines, "}", ""])
