"""What every pass over a whole program needs."""

from collections.abc import Callable
from dataclasses import replace

from aesgen.ir.program import Block, Call, Function, Loop, Program, Statement, Value


def rewrite_functions(program: Program, rewrite: Callable[[Function], Function]) -> Program:
    """Rewrite each function after those that it calls, whose new forms it then sees."""
    new: dict[Function, Function] = {}

    def redirect(statement: Statement) -> Statement:
        if isinstance(statement, Call):
            return replace(statement, function=new[statement.function])
        if isinstance(statement, Loop):
            return replace(statement, body=redirect_all(statement.body))
        return statement

    def redirect_all(block: Block) -> Block:
        return replace(block, statements=tuple(map(redirect, block.statements)))

    for function in program.functions:
        new[function] = rewrite(replace(function, body=redirect_all(function.body)))
    return replace(program, entries=tuple(new[entry] for entry in program.entries))


def replace_values(block: Block, new: Callable[[Value], Value]) -> Block:
    """With each word as `new` gives it, which must be the same at every mention."""

    def statement(old: Statement) -> Statement:
        if isinstance(old, Loop):
            old = replace(old, body=replace_values(old.body, new))
        return replace(old, args=tuple(map(new, old.args)), results=tuple(map(new, old.results)))

    return Block(
        tuple(map(new, block.params)), tuple(map(statement, block.statements)), tuple(map(new, block.results))
    )
