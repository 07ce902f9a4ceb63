"""A program as text, for looking between passes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from aesgen.ir.program import (
    Block,
    Call,
    Function,
    Load,
    Lookup,
    Loop,
    Op,
    Program,
    Refill,
    Statement,
    Store,
    Value,
)


def format_program(program: Program) -> str:
    return "".join(f"{line}\n" for function in program.functions for line in _Printer().function(function))


def format_statement(function: Function, statement: Statement) -> str:
    """With its values numbered as they are in the text of the program."""
    printer = _Printer()
    printer.function(function)
    return printer.statement(statement)


class _Printer:
    def __init__(self) -> None:
        self._numbers: dict[Value, int] = defaultdict(lambda: len(self._numbers))

    def function(self, function: Function) -> list[str]:
        lines = [f"function {function.name}({self.names(function.body.params)})"]
        lines += [f"  {self.names([array.pointer])} = array {array.size}" for array in function.arrays]
        return [*lines, *self.block(function.body, "  ")]

    def statement(self, statement: Statement) -> str:
        results = f"{self.names(statement.results)} = " if statement.results else ""
        return f"{results}{self._action(statement)} {self.names(statement.args)}".rstrip()

    def names(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self._name, values))

    def _name(self, value: Value) -> str:
        name = f"%{self._numbers[value]}"
        return name if value.share is None else f"{name}.{value.share_name}"

    def block(self, block: Block, indent: str) -> Iterator[str]:
        for statement in block.statements:
            yield indent + self.statement(statement)
            if isinstance(statement, Loop):
                yield f"{indent}  take {self.names(statement.body.params)}"
                yield from self.block(statement.body, indent + "  ")
        yield f"{indent}give {self.names(block.results)}".rstrip()

    def _action(self, statement: Statement) -> str:
        match statement:
            case Lookup(within=within, imm=size):
                return f"lookup[{within.name}:{size}]"
            case Op(kind=kind, imm=imm, table=table):
                return f"{kind}[{table or hex(imm)}]" if imm or table or kind == "const" else kind
            case Load(access=access) | Store(access=access):
                return f"{type(statement).__name__.lower()}[{access.offset}:{access.offset + access.size}]"
            case Refill(words=words):
                return f"refill[{words}]"
            case Call(function=function):
                return f"call[{function.name}]"
            case Loop(count=count):
                return f"loop[{self.names([count]) if isinstance(count, Value) else count}]"
        return type(statement).__name__
