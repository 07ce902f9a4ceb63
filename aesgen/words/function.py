"""A word-level function as users hold it. Its evaluation on numbers is the reference of `check`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import index

from aesgen.errors import AesgenError
from aesgen.words.steps import EACH, NOT, OPERATIONS, SHIFTS, Body, Operand, Parameter, Repeat, Step

MAGIC, FORMAT = "aesgen-words", 1


@dataclass(frozen=True, repr=False)
class WordFunction:
    """From lists of words to one list of words. `aesgen.trace` makes one."""

    name: str
    bits: int
    parameters: tuple[Parameter, ...]
    body: tuple[Step | Repeat, ...]
    results: tuple[Operand, ...]

    def __repr__(self) -> str:
        taken = ", ".join(f"{each.name}[{each.words}]" for each in self.parameters)
        return f"<WordFunction {self.name}({taken}): {len(self.results)} words of {self.bits} bits>"

    def evaluate(self, /, *lists: Iterable[int], **named: Iterable[int]) -> list[int]:
        """Takes a list of numbers for each parameter."""
        names = [each.name for each in self.parameters]
        if len(lists) > len(names) or set(named) != set(names[len(lists) :]):
            raise AesgenError(f"{self.name} takes one list for each of: {', '.join(names)}")
        given = dict(zip(names, lists, strict=False)) | named
        values: dict[str, int] = {}
        for each in self.parameters:
            values.update(zip(each.word_names, self._numbers(each, given[each.name]), strict=True))
        self._run(self.body, values, 0)
        return _values_of(self.results, values)

    def _numbers(self, parameter: Parameter, given: Iterable[int]) -> list[int]:
        try:
            numbers = [index(number) for number in given]
        except TypeError:
            numbers = []
        if len(numbers) != parameter.words or any(number >> self.bits for number in numbers):
            raise AesgenError(
                f"{parameter.name} must be a list of {parameter.words} whole numbers "
                f"from 0 to 2^{self.bits} - 1"
            )
        return numbers

    def _run(self, body: Body, values: dict[str, int], number: int) -> None:
        """`number` is that of the pass, in the loop whose body this is."""
        for each in body:
            if isinstance(each, Repeat):
                state = _values_of(each.starts, values)
                for inner in range(each.passes):
                    values.update(zip(each.state, state, strict=True))
                    self._run(each.body, values, inner)
                    state = _values_of(each.nexts, values)
                values.update(zip(each.results, state, strict=True))
            elif each.op == EACH:
                values[each.result] = int(each.operands[number])
            else:
                result = OPERATIONS[each.op](self.bits, *_values_of(each.operands, values))
                values[each.result] = result % (1 << self.bits)

    def to_text(self) -> str:
        """A file for `aesgen compile`."""
        writer = _Writer(self.parameters)
        lines = [f"{MAGIC} {FORMAT}", f"function {self.name}", f"bits {self.bits}"]
        lines += [f"{'secret' if p.is_secret else 'public'} {p.name} {p.words}" for p in self.parameters]
        lines += ["", *writer.body(self.body, ""), f"return {writer.listed(self.results)}", "end"]
        return "".join(f"{line}\n" for line in lines)

    def names_in_text(self) -> dict[Operand, str]:
        """Of each word, as `to_text` numbers them."""
        writer = _Writer(self.parameters)
        list(writer.body(self.body, ""))
        return dict(writer.names)


def _values_of(operands: Iterable[Operand], values: dict[str, int]) -> list[int]:
    return [values[operand] if isinstance(operand, str) else operand for operand in operands]


class _Writer:
    """Numbers the words as they appear."""

    def __init__(self, parameters: Iterable[Parameter]) -> None:
        given: dict[Operand, str] = {name: name for each in parameters for name in each.word_names}
        self.names: dict[Operand, str] = defaultdict(lambda: f"v{len(self.names) - len(given) + 1}", given)

    def listed(self, operands: Iterable[Operand], separator: str = ", ") -> str:
        return separator.join(self.names[each] if isinstance(each, str) else hex(each) for each in operands)

    def body(self, body: Body, indent: str) -> Iterator[str]:
        listed = self.listed
        for each in body:
            if isinstance(each, Repeat):
                yield f"{indent}repeat {each.passes} times with {listed(each.state)} = {listed(each.starts)}"
                yield from self.body(each.body, indent + "    ")
                yield f"{indent}end with {listed(each.results)} = {listed(each.nexts)}"
            else:
                yield f"{indent}{listed([each.result])} = {self._expression(each)}"

    def _expression(self, step: Step) -> str:
        if step.op == EACH:
            return f"{EACH} {self.listed(step.operands)}"
        if step.op == NOT:
            return f"{NOT}{self.listed(step.operands)}"
        if step.op in SHIFTS:
            return f"{self.listed(step.operands[:1])} {step.op} {step.operands[1]}"
        return self.listed(step.operands, f" {step.op} ")
