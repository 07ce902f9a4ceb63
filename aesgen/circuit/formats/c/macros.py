"""C's preprocessor, as far as one file settles it."""

import re
import sys
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass

from aesgen.circuit.formats.c.conditions import value_of
from aesgen.circuit.formats.tokens import MAX_NESTING, TOO_DEEP, Source, Tokens, words_in
from aesgen.circuit.netlist import Malformed, Unreadable, quoted
from aesgen.errors import AesgenWarning

MAX_EXPANSION = 2_000_000
"""Tokens, for the macros of a file and again for its calls. A few lines can nest into any number."""

ASSIGNMENTS = frozenset(("=", "^=", "&=", "|="))
DIRECTIVE = re.compile(r"^ *+[#%].*", re.M)
TOKEN = re.compile(r"\w+|<<=?|>>=?|[-+*/^&|=!<>]=|&&|\|\||->|##|\S")

_BRANCHES = ("else", "elif", "elifdef", "elifndef")
_PARTS = re.compile(r" *+# *+(\w++) *+(\w*+)(?:\(([^()]*+)\))?(.*)")
_DEFINED = re.compile(r"\bdefined\b *+(\( *+)?(\w++)(?(1) *+\))")
_NOT_DEFINED = re.compile(rf"! *+{_DEFINED.pattern}")
_STANDARD_HEADER = re.compile(
    r"<c?(?:std(?:int|def|bool|lib|io)|inttypes|limits|string|assert|\w*intrin)(?:\.h)?>"
)
_CELL = re.compile(r"(?!\d)\w++(?:\.\w++|\[\d++\])*+")
_OF_THE_HEADERS = [
    *(f"#define UINT{bits}_MAX {(1 << bits) - 1}" for bits in (8, 16, 32, 64)),
    *(f"#define UINT{bits}_C(number) number" for bits in (8, 16, 32, 64)),
    "#define true 1",
    "#define false 0",
    "#define __attribute__(what)",
    "#define __declspec(what)",
]

_Token = tuple[str, int, frozenset[str]]
"""A word, its line, and the macros that it came from, which it does not call again."""


@dataclass(frozen=True)
class Macro:
    parameters: list[str] | None
    body: list[str]
    line: int


@dataclass
class _Condition:
    line: int
    holds: bool
    is_settled: bool
    """Whether this branch or an earlier one holds, so that no later one can."""
    assumed: bool = False
    """An #ifndef of a name that the file has not defined, such as an include guard."""
    is_doubtful: bool = False
    """Assumed, though a header that was included above may define the name."""


class Preprocessor:
    """Takes lines, and adds their tokens to `source`."""

    def __init__(self, ignored: Container[str] = ()) -> None:
        """The macros in `ignored` stay plain names."""
        self.source = Source()
        self.skipped: set[int] = set()
        """The lines that a condition leaves out."""
        self.remarks: list[AesgenWarning] = []
        self._ignored = ignored
        self._undefined = {"__cplusplus"}  # for certain, whatever a header or a compiler's flags say
        self._doubtful: set[str] = set()  # the macros that a header may have kept from being defined
        self._included_on = 0  # the line of the last header, which may define any name
        self.macros: dict[str, Macro] = {}
        self.first_assignment = sys.maxsize
        """The first line on which a macro assigns, which is then code and no title."""
        self._waiting = Source()  # the lines since the last directive, as a call may span several
        self._conditions: list[_Condition] = []
        self._skipping = 0  # how many of those do not hold
        self._expanded = 0
        for line in _OF_THE_HEADERS:
            self.add_line(line, 0)

    def add_line(self, text: str, line: int) -> None:
        if not DIRECTIVE.match(text):
            if self._skipping:
                self.skipped.add(line)
            else:
                self._waiting.add(words_in(text, TOKEN, line), line)
        elif parts := _PARTS.match(text):
            self._flush()
            self._directive(parts, line)

    def finish(self) -> None:
        self._flush()
        if self._conditions:
            line, cause = self._conditions[-1].line, "has no #endif; is the file cut off?"
            if self.source.words[-1:] != ["}"] or not all(each.assumed for each in self._conditions):
                raise Malformed(line, f"this {cause}")
            self.remarks.append(AesgenWarning(f"line {line} {cause}"))  # the top of a header

    def aliases(self) -> dict[str, str]:
        """The macros that are another name for one variable or element, and the name of its cell."""
        bodies = {name: "".join(macro.body) for name, macro in self.macros.items() if not macro.parameters}
        cells = {name: re.sub("[()*]", "", body).replace("->", ".") for name, body in bodies.items()}
        return {name: cell for name, cell in cells.items() if _CELL.fullmatch(cell)}

    def add_as_function(self, name: str) -> tuple[int, range]:
        """Parameters and a body that call this macro, which takes them as references do.

        Returns the position of the first parameter, and those of the body.
        """
        macro, start = self.macros[name], len(self.source.words)
        parameters = macro.parameters or []
        self.source.add(TOKEN.findall(", ".join(f"auto &{each}" for each in parameters) + ")"), macro.line)
        brace = len(self.source.words)
        self.add_line(f"{{ {name}({', '.join(parameters)}); }}", macro.line)
        self._flush()
        return start, range(brace, len(self.source.words))

    def _directive(self, parts: re.Match[str], line: int) -> None:
        keyword, name, parameters, rest = parts.groups()
        if keyword in ("if", "ifdef", "ifndef"):
            self._enter(self._condition(parts, line))
        elif keyword in (*_BRANCHES, "endif") and self._conditions:
            before = self._conditions.pop()
            self._skipping -= not before.holds
            if before.is_doubtful:
                self._doubtful |= {name for name, macro in self.macros.items() if macro.line > before.line}
                self._undefined &= {"__cplusplus"}
            if keyword == "endif":
                return
            if before.assumed:
                raise _undecided(parts[0], line)
            after = _Condition(line, False, True) if before.is_settled else self._condition(parts, line)
            if after.assumed:
                raise _undecided(parts[0], line)
            self._enter(after)
        elif keyword in _BRANCHES:
            raise _undecided(parts[0], line)
        elif keyword == "define" and not self._skipping and name not in self._ignored:
            names = None if parameters is None else parameters.replace(",", " ").split()
            self.macros[name] = Macro(names, words_in(rest, TOKEN, line), line)
            self._doubtful.discard(name)
        elif keyword == "undef" and not self._skipping:
            self.macros.pop(name, None)
            self._doubtful.discard(name)
            self._undefined.add(name)
        elif keyword.startswith("include") and not self._skipping and not _STANDARD_HEADER.search(rest):
            self._included_on = line
            self._undefined &= {"__cplusplus"}

    def _enter(self, condition: _Condition) -> None:
        self._conditions.append(condition)
        self._skipping += not condition.holds

    def _condition(self, parts: re.Match[str], line: int) -> _Condition:
        if self._skipping:
            return _Condition(line, False, True)
        keyword, name = parts[1].replace("elif", "if"), parts[2]
        tests = {"else": "1", "ifdef": f"defined {name}", "ifndef": f"!defined {name}"}
        test = tests.get(keyword, parts[0][parts.end(1) :].strip())
        if (value := self._value_of(test, line)) is not None:
            return _Condition(line, bool(value), bool(value))
        if not (found := _NOT_DEFINED.fullmatch(test)) or found[2] in self._doubtful:
            raise _undecided(parts[0], line)
        if self._included_on:
            cause = f"line {line} is read as if the header of line {self._included_on} did not define"
            self.remarks.append(AesgenWarning(f"{cause} {quoted(found[2])}; #undef or #define it below that"))
        return _Condition(line, True, True, assumed=True, is_doubtful=bool(self._included_on))

    def _value_of(self, test: str, line: int) -> int | None:
        def is_defined(found: re.Match[str]) -> str:
            if found[2] in self.macros:
                return found[2] if found[2] in self._doubtful else " 1 "
            return " 0 " if found[2] in self._undefined else found[2]

        given, source = Source(), Source()
        given.add(words_in(_DEFINED.sub(is_defined, test), TOKEN, line), line)
        words = [word for word, _ in self._expanded_from(given, self._doubtful)]
        source.add(["0" if word in self._undefined else word for word in words], line)
        tokens = Tokens(source)
        with suppress(Malformed):  # such as __has_include(<x.h>)
            value = value_of(tokens)
            return None if tokens.next else value
        return None

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, Source()
        if self.macros.keys().isdisjoint(waiting.words):
            self.source.words += waiting.words
            self.source.lines += waiting.lines
            return
        for word, line in self._expanded_from(waiting):
            self.source.add([word], line)

    def _expanded_from(self, source: Source, kept: Container[str] = ()) -> Iterator[tuple[str, int]]:
        none = frozenset[str]()
        stack = [(word, line, none) for word, line in zip(source.words, source.lines, strict=True)][::-1]
        while stack:
            word, line, origins = token = stack.pop()
            if word not in self.macros or word in origins or word in kept or not self._expand(token, stack):
                yield word, line

    def _expand(self, call: _Token, stack: list[_Token]) -> bool:
        """Put the macro's body on the stack in place of its arguments, unless this is no call of it."""
        name, line, origins = call
        macro, origins = self.macros[name], origins | {name}
        arguments: dict[str, list[_Token]] = {}
        if macro.parameters is not None:
            if not stack or stack[-1][0] != "(":
                return False
            given, length = _arguments(stack)
            self._spend(length, line)
            if len(given) != max(1, len(macro.parameters)):
                return False
            arguments = dict(zip(macro.parameters, given, strict=False))
            del stack[-length:]
        if len(origins) > MAX_NESTING:
            raise Unreadable(line, TOO_DEEP)
        if not ASSIGNMENTS.isdisjoint(macro.body):
            self.first_assignment = min(self.first_assignment, line)
        body: list[_Token] = []
        for before, word in zip(["", *macro.body], macro.body, strict=False):
            tokens = [] if word == "##" else arguments.get(word, [(word, line, origins)])
            if before == "##" and body and tokens:
                tokens = [(body.pop()[0] + tokens[0][0], line, origins), *tokens[1:]]
                self._spend(len(tokens[0][0]), line)
            self._spend(len(tokens), line)
            body += tokens
        stack += reversed(body)
        return True

    def _spend(self, tokens: int, line: int) -> None:
        self._expanded += tokens
        if self._expanded > MAX_EXPANSION:
            raise Unreadable(line, f"the macros expand past the limit of {MAX_EXPANSION:,} tokens")


def _arguments(stack: list[_Token]) -> tuple[list[list[_Token]], int]:
    """Those between the bracket on top of the stack and its partner, and how many tokens that is."""
    arguments: list[list[_Token]] = [[]]
    depth = 0
    for length, token in enumerate(reversed(stack), 1):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth == 0:
            return arguments, length
        if token[0] == "," and depth == 1:
            arguments.append([])
        elif length > 1:
            arguments[-1].append(token)
    raise Malformed(stack[-1][1], "this bracket is never closed; is the file cut off?")


def _undecided(text: str, line: int) -> Malformed:
    cause = f"conditional compilation that this file does not settle, {quoted(text.strip())}"
    return Malformed(line, f"{cause}: #define or #undef its names above, or keep only the lines that apply")
