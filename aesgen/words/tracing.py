"""Turns a Python function on lists of words into a word-level function, by running it once."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from aesgen.misuse import Misuse
from aesgen.words.function import WordFunction
from aesgen.words.recorder import MAX_PASSES, MAX_STEPS, Recorder
from aesgen.words.steps import EACH, Operand, Parameter
from aesgen.words.word import RECORDER, Word, operand_of


@dataclass(frozen=True)
class _Words:
    words: int

    def __post_init__(self) -> None:
        if type(self.words) is not int:
            raise Misuse(f"{type(self).__name__} takes a number of words, not {self.words!r}")


class Secret(_Words):
    """A parameter of so many words, which arrives in shares."""


class Public(_Words):
    """A parameter of so many words, which anyone may know."""


def trace(
    function: Callable[..., Iterable[Any]],
    /,
    bits: int | Secret | Public = 32,
    name: str | Secret | Public | None = None,
    *surplus: object,
    **parameters: Secret | Public,
) -> WordFunction:
    """The word-level function that `function` computes, on words of 32 or 64 bits.

    Each of its parameters is given as `Secret(words)` or `Public(words)`, and becomes a list of words.
    It returns one list. `name` replaces its own name.
    """
    if isinstance(bits, _Words) or surplus:
        raise Misuse("name each parameter, as in trace(f, state=aesgen.Secret(2), tweak=aesgen.Public(1))")
    if isinstance(name, _Words):
        parameters, name = {**parameters, "name": name}, None
    if not callable(function):
        raise Misuse(f"trace takes a Python function, not a {type(function).__name__}")
    recorder = Recorder(getattr(function, "__name__", repr(function)) if name is None else name, bits)
    lists = {
        each.name: [Word(recorder, word) for word in recorder.parameter(each)]
        for each in _in_order(function, parameters)
    }
    outer = RECORDER.set(recorder)
    try:
        return recorder.finish(_operands(recorder, function(**lists), f"{recorder.name} must return"))
    finally:
        RECORDER.reset(outer)


def _in_order(function: Callable[..., object], given: dict[str, Secret | Public]) -> list[Parameter]:
    for name, each in given.items():
        if not isinstance(each, _Words):
            raise Misuse(f"{name} must be aesgen.Secret(words) or aesgen.Public(words), not {each!r}")
    try:
        signature = inspect.signature(function)
        signature.bind_partial(**given)  # first, as a mistyped name leaves another missing
        signature.bind(**given)
    except (TypeError, ValueError) as error:
        raise Misuse(f"give each parameter by its name, as Secret or Public: {error}") from None
    names = dict.fromkeys([*signature.parameters, *given])
    return [Parameter(n, given[n].words, isinstance(given[n], Secret)) for n in names if n in given]


def repeat(
    step: Callable[[list[Any], Any], Iterable[Any]],
    state: Iterable[Any],
    constants: Iterable[int | Sequence[int]],
) -> list[Any]:
    """Does `state = step(state, constant)` for each constant, as a loop in the generated code.

    One trace of `step` serves all passes, so it gets the constant as a public word, or a row of constants as
    a tuple of them. Outside `trace` this is a Python loop, in which ints do not wrap around.
    """
    if (recorder := RECORDER.get()) is None:  # the function is being run on something else, such as ints
        for constant in constants:
            state = step(list(state), constant)
        return list(state)
    starts = _operands(recorder, state, "the state of a loop must be")
    if not isinstance(constants, Iterable) or isinstance(constants, Word):
        raise Misuse("repeat takes one constant for each pass, such as range(12)")
    rows = list(islice(constants, MAX_PASSES + 1))
    if not rows:
        return [Word(recorder, each) for each in starts]
    words = [Word(recorder, name) for name in recorder.open_loop(len(rows), starts)]
    columns = tuple(Word(recorder, recorder.step(EACH, *column)) for column in _columns(recorder, rows))
    given = columns if _is_list(rows[0]) else columns[0]
    must = "the state of this loop changes shape: a pass must return"
    nexts = recorder.one_pass(lambda: _operands(recorder, step(list(words), given), must))
    return [Word(recorder, name) for name in recorder.close_loop(nexts)]


def _columns(recorder: Recorder, rows: list[Any]) -> list[tuple[Operand, ...]]:
    table = [
        _operands(recorder, row if _is_list(row) else [row], "a row of constants must be") for row in rows
    ]
    if len({(_is_list(row), len(numbers)) for row, numbers in zip(rows, table, strict=True)}) > 1:
        raise Misuse("the rows of constants differ in length: give each pass as many")
    if any(isinstance(each, str) for row in table for each in row):
        raise Misuse("the constants of a loop must be ints: carry words in its state, or use a Python loop")
    return list(zip(*table, strict=True))


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, Word | str | set | frozenset | dict)


def _operands(recorder: Recorder, words: Any, must: str) -> list[Operand]:
    if not _is_list(words):
        found = "nothing" if words is None else f"a {type(words).__name__.lower()}"
        raise Misuse(f"{must} a list of words, not {found}")
    words = list(islice(words, MAX_STEPS + 1))
    if any(map(_is_list, words)):
        raise Misuse(f"{must} one flat list of words, not a list of lists")
    return [operand_of(recorder, each) for each in words]
