"""Tells whether two words are computed by the same steps, whatever those are named."""

from collections.abc import Hashable, Iterable, Sequence

from aesgen.words.steps import Body, Operand, Step


def are_alike(body: Body, these: Sequence[Operand], those: Sequence[Operand]) -> bool:
    numbers: dict[Hashable, int] = {}  # of each expression
    known: dict[Operand, Hashable] = {}

    def of(operands: Iterable[Operand]) -> tuple[Hashable, ...]:
        return tuple(known.get(each, each) for each in operands)

    def define(names: Iterable[str], *expression: Hashable) -> None:
        number = numbers.setdefault(expression, len(numbers))
        known.update((name, (number, position)) for position, name in enumerate(names))

    def follow(body: Body, depth: int) -> None:
        for each in body:
            if isinstance(each, Step):
                define([each.result], depth, each.op, of(each.operands))
            else:
                define(each.state, depth)
                follow(each.body, depth + 1)
                define(each.results, depth, each.passes, of(each.starts), of(each.nexts))

    follow(body, 0)
    return of(these) == of(those)
