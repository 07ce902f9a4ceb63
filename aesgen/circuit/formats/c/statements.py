"""Runs straight-line C on wires. Each call of a function adds its gates anew."""

import re

from aesgen.circuit.formats.c.declarations import (
    Type,
    integer,
    is_type_name,
    read_declarator,
    read_index,
    read_type,
    starts_declaration,
    type_named,
)
from aesgen.circuit.formats.c.lanes import WORD_LEVEL, Lanes, LaneTokens
from aesgen.circuit.formats.c.macros import ASSIGNMENTS, MAX_EXPANSION
from aesgen.circuit.formats.c.outline import CONTROL, Function, Outline
from aesgen.circuit.formats.c.variables import Cell, Place, Variable
from aesgen.circuit.formats.expressions import Expressions, Term, take_plain_gate
from aesgen.circuit.formats.hierarchy import listed
from aesgen.circuit.formats.ports import bus_of
from aesgen.circuit.formats.tokens import MAX_NESTING, TOO_DEEP, Source
from aesgen.circuit.netlist import Malformed, Netlist, Unreadable, quoted
from aesgen.errors import AesgenWarning

_COMPOUND = {"^=": "xor", "&=": "and", "|=": "or"}
_ON_TRUTH_VALUES = frozenset(("!", "&&", "||", "?"))
_GATE_CALL = re.compile(r"(xn?or|n?and|n?or|not)[1-9]?|_mm(?:256|512)?_(xor|and|or|andnot)_si[0-9]+", re.I)
_OPERAND = re.compile(r"[\w(~!*-]")
_UNKNOWN = Type()

Scope = dict[str, Place]


class Statements:
    def __init__(self, source: Source, outline: Outline, listed_inputs: set[str]) -> None:
        self.netlist, self.lanes = Netlist(), Lanes()
        self.variables: dict[str, Variable] = {}
        self.assigned: dict[str, Cell] = {}
        """The cells that have been written, other than the helpers' own and constants, in that order."""
        self.is_plain = True
        """Whether it has been without calls and structs."""
        self._words, self._outline, self._listed_inputs = source.words, outline, listed_inputs
        self._tokens = LaneTokens(source)
        self._expressions = Expressions(self._tokens, self.netlist, self._operand, self._opens_operand)
        self._types = dict(outline.types)
        self._globals: Scope = {}
        self._scopes = [self._globals]
        self._calls: list[str] = []
        self._has_signature = False
        self._returned: list[Term] | None = None
        self._tokens_run = 0

    def run_loose_statements(self) -> None:
        for position in self._outline.statements:
            self._tokens.go_to(position)
            self._statement()
        self._keep_result(self._returned)
        self._note_complement(range(len(self._words)))

    def run_function(self, function: Function, parameters: list[tuple[str, Type]]) -> list[Variable]:
        """Returns the parameters, and then the result if there is one."""
        self._has_signature = bool(parameters)
        scope, line = {}, self._line_of(function.parameters)
        for name, declared in parameters:
            place = Place(self._variable(name, declared, line, is_parameter=True), const=declared.const)
            scope[name] = place.decayed() if declared.sizes else place
        result = self._keep_result(self._run_body(function, scope))
        return [place.variable for place in scope.values()] + result

    def parameters_of(self, function: Function) -> list[tuple[str, Type]]:
        tokens, parameters = self._tokens, dict[str, Type]()
        back = tokens.position
        tokens.go_to(function.parameters)
        if tokens.ahead(2) == ["void", ")"]:
            tokens.take()
        while not tokens.accept(")"):
            if parameters:
                tokens.expect(",")
            if not starts_declaration(tokens.ahead(2)):  # as in the call of a macro that makes the head
                raise tokens.unexpected("a type and a name")
            name, declared = read_declarator(tokens, self._read_type())
            if name in parameters:
                raise Malformed(tokens.line, f"there are two parameters named {quoted(name)}")
            parameters[name] = declared
        tokens.go_to(back)
        return list(parameters.items())

    def last_wires(self) -> dict[str, str]:
        """That of each cell that is assigned. A constant counts only as part of a bus that is computed."""
        wires = {name: cell.wire for name, cell in self.assigned.items()}
        fixed = [cell for each in self.variables.values() if each.type.const for cell in each.cells.values()]
        buses = set(map(bus_of, wires)) if fixed else ()
        return wires | {
            cell.name: cell.wire for cell in fixed if cell.written_on and bus_of(cell.name) in buses
        }

    def check_constants(self) -> None:
        """A `const` without a value may get one in another file. It is an input if nothing else can be."""
        inputs = [each for each in self.variables.values() if each.read()]
        doubtful = [each for each in inputs if each.kind == "free" and each.name in self._outline.valued]
        consts = [
            each for each in inputs if each.kind == "free" and each.type.const and not each.type.pointer
        ]
        if len(consts) < len(inputs):
            doubtful += consts
        for cell in (cell for each in doubtful for cell in each.cells.values()):
            if cell.read_on and cell.name not in self._listed_inputs:
                raise Malformed(
                    cell.read_on,
                    f"{quoted(cell.name)} may be a constant or an input: give its value with #define or "
                    "const, or list all inputs in a line '// INPUTS a b'",
                )
        if unlisted := [name for each in consts for name in each.read() if name not in self._listed_inputs]:
            cause = f"nothing but const variables is read, so they are the inputs: {listed(unlisted)}"
            self.netlist.remarks.append(AesgenWarning(f"{cause}; give any that is a constant its value"))

    def _line_of(self, position: int) -> int:
        self._tokens.go_to(position)
        return self._tokens.line

    def _keep_result(self, value: list[Term] | None) -> list[Variable]:
        if not value:
            return []
        result = self.variables.get("result")
        if result and result.kind == "local" and list(result.cells) == [()]:  # `return result;` is common
            result.type, result.kind = Type(reference=True), "parameter"
        else:
            name = "return value" if result else "result"
            result = self._variable(name, Type(reference=True), self._tokens.line, is_parameter=True)
        self._write(Place(result), value)
        return [result]

    def _run_body(self, function: Function, scope: Scope) -> list[Term]:
        """What it returns, which may be nothing."""
        outer, self._scopes = self._scopes, [self._globals, scope]
        self._tokens.go_to(function.body.start)
        line = self._tokens.line
        self._statement()
        value, self._returned, self._scopes = self._returned or [], None, outer
        if value:
            self.lanes.add_type(function.result.bits, line)
        for position in function.body:
            if self._words[position] in _ON_TRUTH_VALUES:
                self.lanes.add_truth_value(self._line_of(position))
                break
        self._note_complement(function.body)
        return value

    def _note_complement(self, positions: range) -> None:
        if not self.lanes.complement_on:
            lines = (self._line_of(position) for position in positions if self._words[position] == "~")
            self.lanes.complement_on = next(lines, 0)

    # Statements

    def _statement(self) -> None:
        tokens = self._tokens
        if gate := take_plain_gate(tokens, str.isidentifier):
            name, op, a, b = gate
            self._write(self._named(name), [(op, (self._read(self._named(a)), self._read(self._named(b))))])
        elif tokens.next == "{" or tokens.ahead(2) == ["do", "{"]:
            self._block()
            return
        elif tokens.next in CONTROL:
            raise Malformed(tokens.line, f"{quoted(tokens.next)}: only straight-line code is a circuit")
        elif tokens.accept("return"):
            self._returned = [] if tokens.next == ";" else self._expressions.parse()
        elif tokens.ahead(3) == ["(", "void", ")"] and tokens.ahead(5)[4] == ";":  # says that it is unused
            tokens.go_to(tokens.position + 4)
        elif tokens.next != ";":
            base = self._read_type() if starts_declaration(tokens.ahead(2)) else None
            while True:
                if base:
                    self._declaration(base)
                else:
                    self._assignment()
                if not tokens.accept(","):
                    break
        tokens.expect(";")

    def _block(self) -> None:
        tokens = self._tokens
        once = tokens.accept("do")
        tokens.expect("{")
        self._scopes.append({})
        while self._returned is None and not tokens.accept("}"):
            self._statement()
        self._scopes.pop()
        if once and self._returned is None:
            if tokens.ahead(5) != ["while", "(", "0", ")", ";"]:
                raise Malformed(
                    tokens.line, "'do' without 'while (0);': only straight-line code is a circuit"
                )
            tokens.go_to(tokens.position + 5)

    def _read_type(self) -> Type:
        start = self._tokens.position
        found = read_type(self._tokens, self._types)
        words = [word for word in self._words[start : self._tokens.position] if word != "const"]
        if len(words) == 1 and not is_type_name(words[0], self._types):
            self._types[words[0]] = _UNKNOWN  # so that a cast to it is seen as one
        return found

    def _declaration(self, base: Type) -> None:
        tokens, line = self._tokens, self._tokens.line
        name, declared = read_declarator(tokens, base)
        if (declared.pointer and tokens.next not in (",", ";")) or declared.reference:
            raise Malformed(line, f"{quoted(name)} is another name for a variable: use the variable itself")
        if tokens.next == "=" and declared.static and not declared.const:
            raise Malformed(line, f"{quoted(name)} keeps its value between calls, as a latch does")
        values = self._initial_values(declared) if tokens.accept("=") else []
        scope = self._scopes[-1]
        if name not in scope:
            scope[name] = Place(self._variable(name, declared, line), const=declared.const)
        for index, value in enumerate(values):
            place = Place(scope[name].variable)
            self._write(place.element(index, line) if declared.sizes else place, value)

    def _initial_values(self, declared: Type) -> list[list[Term]]:
        tokens = self._tokens
        if not declared.sizes:
            return [self._expressions.parse()]
        tokens.expect("{")
        values = []
        while not tokens.accept("}"):
            values.append(self._expressions.parse())
            if tokens.next != "}":
                tokens.expect(",")
        return values + [[("zero", ())]] * ((declared.sizes[0] or 0) - len(values))

    def _assignment(self) -> None:
        tokens = self._tokens
        if tokens.ahead(2)[1] == "(" and tokens.next in self._outline.functions:
            self._call()
            return
        if tokens.ahead(2)[1] == "(" and tokens.next.isidentifier():
            raise self._unknown_function()
        if self._is_bracketed_assignment():  # as macros have them
            tokens.take()
            self._assignment()
            tokens.expect(")")
            return
        place = self._place()
        if tokens.accept("="):
            self._write(place, self._expressions.parse())
        elif tokens.next in _COMPOUND:
            op = _COMPOUND[tokens.take()]
            old: list[Term] = [("copy", (self._read(place),))]
            self._write(place, self._expressions.combine(op, [old, self._expressions.parse()]))
        else:
            raise tokens.unexpected("=, ^=, &= or |=")

    def _is_bracketed_assignment(self) -> bool:
        depth = 0
        for position in range(self._tokens.position, len(self._words)):
            word = self._words[position]
            depth += (word == "(") - (word == ")")
            if depth <= 0 or word in ASSIGNMENTS:
                break
        return depth > 0

    # Variables

    def _variable(self, name: str, declared: Type, line: int, is_parameter: bool = False) -> Variable:
        if name in self.variables or self._calls:
            name = f"{name} v{len(self.variables)}"
        is_local = self._calls or (self._has_signature and len(self._scopes) > 1)
        variable = Variable(
            name, declared, "parameter" if is_parameter else "local" if is_local else "free", line
        )
        variable.indexed = bool(declared.sizes) and not declared.pointer
        self.variables[name] = variable
        self.lanes.add_type(declared.bits, line)
        return variable

    def _named(self, name: str) -> Place:
        for scope in reversed(self._scopes):
            if name in scope:
                return scope[name]
        if len(self._scopes) > 1 and name in self._outline.constants:
            self._declare_constant(*self._outline.constants.pop(name))
        if name not in self._globals:
            distinct = f"{name} v{len(self.variables)}" if name in self.variables else name
            declared = self._outline.globals.get(name, _UNKNOWN)
            variable = self.variables[distinct] = Variable(distinct, declared, "free", self._tokens.line)
            if name in self._outline.globals:
                variable.is_declared, variable.indexed = True, bool(declared.sizes) and not declared.pointer
                self.lanes.add_type(declared.bits, variable.line)
            self._globals[name] = Place(variable)
        return self._globals[name]

    def _declare_constant(self, type_at: int, name_at: int) -> None:
        """One from outside the function, on its first use, as the file's others may be masks."""
        back, scopes, calls = self._tokens.position, self._scopes, self._calls
        self._scopes, self._calls = [self._globals, self._globals], []
        self._tokens.go_to(type_at)
        base = self._read_type()
        self._tokens.go_to(name_at)
        self._declaration(base)
        self._scopes, self._calls = scopes, calls
        self._tokens.go_to(back)

    def _place(self) -> Place:
        tokens = self._tokens
        if tokens.accept("*"):
            return self._target_of(self._place())
        if tokens.accept("&"):
            return self._place()._replace(is_pointer=True)
        if tokens.accept("("):
            place = self._place()
            tokens.expect(")")
        elif tokens.next.isidentifier():
            place = self._named(tokens.take())
        else:
            raise tokens.unexpected("a name, 0 or 1")
        while tokens.next in ("[", ".", "->"):
            if len(place.path) > MAX_NESTING:
                raise Unreadable(tokens.line, TOO_DEEP)
            if (sign := tokens.take()) == "[":
                place.variable.indexed |= len(place.path) == place.is_pointer
                place = place.element(read_index(tokens), tokens.line)
                tokens.expect("]")
            else:
                self.is_plain = False
                place = (self._target_of(place) if sign == "->" else place).member(tokens.take())
        return place

    def _target_of(self, pointer: Place) -> Place:
        pointer.variable.dereferenced = True
        return pointer.element(0, self._tokens.line)

    def _cell(self, place: Place) -> Cell:
        if place.is_pointer:
            raise Malformed(
                self._tokens.line, f"a pointer to {quoted(place.variable.name)} is used as a word"
            )
        return place.variable.cell(place.path, self._tokens.line)

    def _read(self, place: Place) -> str:
        cell = self._cell(place)
        if not cell.wire:
            cell.wire, cell.read_on = cell.name, self._tokens.line
        return cell.wire

    def _write(self, place: Place, value: list[Term]) -> None:
        """A cell that has had a value before gets a new wire."""
        cell, line, variable = self._cell(place), self._tokens.line, place.variable
        if place.const:
            raise Malformed(line, f"{quoted(cell.name)} is const, but is written")
        is_new = not cell.wire and cell.name not in self._listed_inputs
        wire = cell.name if is_new else f"{cell.name} {len(self.netlist.gates)}"
        cell.wire, cell.written_on = self.netlist.add_gate(wire, *value[0], line), line
        is_constant = variable.type.const and not value[0][1]
        if not (is_constant or (self._calls and variable.kind == "local")):
            self.assigned[cell.name] = cell

    # Operands

    def _cast(self) -> list[str]:
        """The words of the cast that starts here, if one does."""
        _, *words = self._tokens.ahead(7)
        end = words.index(")") if ")" in words[:-1] else 0
        is_cast = all(is_type_name(word, self._types) for word in words[:end])
        return words[:end] if is_cast and _OPERAND.match(words[end + 1]) else []  # (s8) & x is none

    def _opens_operand(self) -> bool:
        """Whether the bracket here is that of a cast, or of a variable, as in (*s).x."""
        words = self._tokens.ahead(5)
        after = words[3:] if words[1] in ("*", "&") else words[2:4]
        return bool(self._cast()) or (after[0] == ")" and after[1] in ("[", ".", "->"))

    def _operand(self) -> list[Term]:
        tokens, line = self._tokens, self._tokens.line
        if tokens.next == "(" and (words := self._cast()):
            bits = type_named(words, self._types).bits
            self.lanes.add_type(bits, line)
            self.lanes.casts.setdefault(bits, line)
            tokens.go_to(tokens.position + len(words) + 2)
            return self._expressions.unary()
        first, second = tokens.ahead(2)
        if first.isidentifier() and second == "(":
            if first not in self._outline.functions:
                return self._gate_call()
            if not (value := self._call()):
                raise Malformed(line, f"{quoted(first)} returns nothing")
            return value
        negative = first == "-"
        if not (number := integer(second if negative else first)) or (negative and number[0] != 1):
            return [("copy", (self._read(self._place()),))]
        inverted = negative or (number[0] == 0 and self._words[tokens.position - 1] == "~")
        if inverted and number[1] == "u":  # which no conversion widens
            self.lanes.runs_of_ones.setdefault(32, line)
        tokens.go_to(tokens.position + 1 + negative)
        return [("one" if negative else self.lanes.constant(number[0], first, line), ())]

    def _unknown_function(self) -> Malformed:
        name = self._tokens.next
        advice = "define it in this file, or call XOR, XNOR, AND, NAND, OR, NOR or NOT"
        if _GATE_CALL.fullmatch(name):
            advice = f"define it in this file, or assign its result, as in y = {name}(a, b)"
        elif re.search("rot|ro[lr]|shift|sh[lr]|s[lr]li", name, re.I):
            advice = f"if it moves bits between lanes, {WORD_LEVEL}"
        return Malformed(self._tokens.line, f"unknown function {quoted(name)}: {advice}")

    def _gate_call(self) -> list[Term]:
        tokens, line = self._tokens, self._tokens.line
        if not (found := _GATE_CALL.fullmatch(tokens.next)):
            raise self._unknown_function()
        self.is_plain = False
        tokens.go_to(tokens.position + 2)
        wires = [self._expressions.wire(self._expressions.parse()[0])]
        while tokens.accept(","):
            wires.append(self._expressions.wire(self._expressions.parse()[0]))
        tokens.expect(")")
        op = (found[1] or found[2]).lower()
        if op == "andnot":
            op, wires[0] = "and", self.netlist.add_inner_gate("not", wires[:1], line)
        return [(op, self.netlist.narrowed(op, wires, line))]

    def _call(self) -> list[Term]:
        tokens, line = self._tokens, self._tokens.line
        function = self._outline.functions[tokens.take()]
        self.is_plain = False
        self._tokens_run += function.body.stop - function.parameters
        if function.name in self._calls:
            raise Malformed(line, f"{quoted(function.name)} calls itself")
        if self._tokens_run > MAX_EXPANSION:
            raise Unreadable(line, f"the calls expand past the limit of {MAX_EXPANSION:,} tokens")
        scope: Scope = {}
        values = []
        tokens.expect("(")
        for index, (name, declared) in enumerate(self.parameters_of(function)):
            if index:
                tokens.expect(",")
            if declared.sizes or (declared.reference and not declared.const):
                scope[name] = self._address(declared)
            else:
                values.append((name, declared, self._expressions.parse()))
        tokens.expect(")")
        back = tokens.position
        self._calls.append(function.name)
        for name, declared, value in values:
            scope[name] = Place(self._variable(name, declared, line), const=declared.const)
            self._write(Place(scope[name].variable), value)
        result = self._run_body(function, scope)
        self._calls.pop()
        tokens.go_to(back)
        return result

    def _address(self, declared: Type) -> Place:
        """An argument that the function may write through."""
        place = self._place()
        if declared.sizes and self._tokens.accept("+"):
            place = place.element(read_index(self._tokens), self._tokens.line)._replace(is_pointer=True)
        elif declared.sizes:
            place = place.decayed()
        self.lanes.add_type(declared.bits, self._tokens.line)
        return place._replace(const=place.const or declared.const)
