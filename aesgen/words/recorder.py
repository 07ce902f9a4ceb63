"""Collects the steps of a function, from Python or from a text, and holds it to the limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from math import prod

from aesgen.misuse import Misuse
from aesgen.words.comparing import are_alike
from aesgen.words.function import WordFunction
from aesgen.words.names import check_function_name, check_parameter_name
from aesgen.words.steps import EACH, SHIFTS, Operand, Parameter, Repeat, Step, pruned, reached

WIDTHS = (32, 64)
MAX_PARAMETERS = 8
MAX_WORDS = 256  # of all parameters together, of a loop's state, and of the result
MAX_STEPS = 8192  # in the text
MAX_PRODUCTS = 1024  # in the text: each & or | of two words, and ten for each +
MAX_PASSES = 4096
MAX_DEPTH = 3  # of loops
MAX_RUN = 1_000_000  # steps that one call executes

_PRODUCTS_OF_A_SUM = 10
_HAS_MEMORY = (
    "the step of this loop does something else when it runs again, as if it changed a list or a counter "
    "outside itself: keep what changes in its state or its constants, or use a Python loop"
)


@dataclass
class _Scope:
    """The function's own body, or that of an open loop."""

    passes: int = 1
    starts: tuple[Operand, ...] = ()
    state: tuple[str, ...] = ()
    body: list[Step | Repeat] = field(default_factory=list)
    names: set[str] = field(default_factory=set)


class Recorder:
    def __init__(self, name: str, bits: int) -> None:
        check_function_name(name)
        if type(bits) is not int or bits not in WIDTHS:
            raise Misuse(f"bits must be 32 or 64, not {bits!r}")
        self.name, self.bits = name, bits
        self._parameters: list[Parameter] = []
        self._scopes = [_Scope()]
        self._numbers, self._spare_numbers = count(1), count(-1, -1)  # the latter for steps that are dropped
        self._steps = self._products = self._run = 0

    @property
    def depth(self) -> int:
        return len(self._scopes) - 1

    def parameter(self, parameter: Parameter) -> list[str]:
        check_parameter_name(parameter.name)
        if any(parameter.name == each.name for each in self._parameters):
            raise Misuse(f"there are two parameters named {parameter.name!r}: rename one")
        self._parameters.append(parameter)
        if len(self._parameters) > MAX_PARAMETERS:
            raise Misuse(f"a function takes at most {MAX_PARAMETERS} parameters: join some in one list")
        _check_words(parameter.words, f"the parameter {parameter.name}")
        _check_words(sum(each.words for each in self._parameters), "the parameters together")
        self._scopes[0].names.update(parameter.word_names)
        return parameter.word_names

    def step(self, op: str, *operands: Operand) -> Operand:
        operands = self._shift(op, *operands) if op in SHIFTS else self._checked(operands)
        if op in SHIFTS and not 0 < int(operands[1]) < self.bits:
            return 0 if operands[1] else operands[0]
        if op == EACH and not self.depth:
            raise Misuse(f"`{EACH}` belongs in a loop")
        if op == EACH and len(operands) != (passes := self._scopes[-1].passes):
            raise Misuse(f"{passes} passes have {len(operands)} constants: give one constant for each pass")
        if op == "+" or (op in "&|" and all(isinstance(each, str) for each in operands)):
            self._products += _PRODUCTS_OF_A_SUM if op == "+" else 1
        self._count_steps(1)
        (result,) = self._new_names(1)
        self._scopes[-1].body.append(Step(result, op, operands))
        return result

    def open_loop(self, passes: int, starts: Sequence[Operand]) -> tuple[str, ...]:
        """Gives the names of its state."""
        if not 0 < passes <= MAX_PASSES:
            raise Misuse(f"a loop has from 1 to {MAX_PASSES} passes: nest two loops for more")
        if self.depth == MAX_DEPTH:
            raise Misuse(f"loops nest at most {MAX_DEPTH} deep: write the innermost as a Python loop")
        _check_words(len(starts), "the state of a loop")
        self._scopes.append(scope := _Scope(passes, self._checked(starts)))
        self._count_steps(len(starts))
        scope.state = self._new_names(len(starts))
        return scope.state

    def one_pass(self, run: Callable[[], Sequence[Operand]]) -> Sequence[Operand]:
        """Records what `run` does in the open loop. A second run, which is dropped, must do the same."""
        scope, before = self._scopes[-1], (self._steps, self._products, self._run)
        nexts = run()
        if scope.passes == 1:
            return nexts
        length, after = len(scope.body), (self._steps, self._products, self._run, self._numbers)
        self._steps, self._products, self._run, self._numbers = *before, self._spare_numbers
        try:
            again = run()
        except Exception as error:
            raise Misuse(_HAS_MEMORY) from error
        if not are_alike(scope.body, nexts, again):
            raise Misuse(_HAS_MEMORY)
        del scope.body[length:]
        self._steps, self._products, self._run, self._numbers = after
        return nexts

    def close_loop(self, nexts: Sequence[Operand]) -> tuple[str, ...]:
        """Gives the names of its results."""
        scope, nexts = self._scopes[-1], self._checked(nexts)
        if len(nexts) != len(scope.state):
            raise Misuse(
                f"the state of this loop changes shape: a pass takes {len(scope.state)} words and gives "
                f"{len(nexts)}. Give back as many as it takes"
            )
        self._scopes.pop()
        results = self._new_names(len(nexts))
        loop = Repeat(scope.passes, scope.starts, scope.state, tuple(scope.body), nexts, results)
        self._scopes[-1].body.append(loop)
        return results

    def finish(self, results: Sequence[Operand]) -> WordFunction:
        if self.depth:
            raise Misuse("a loop has not ended")
        if not self._parameters:
            raise Misuse("the function needs a parameter, such as state=aesgen.Secret(4)")
        _check_words(len(results), "the result")
        results = self._checked(results)
        body = pruned(self._scopes[0].body, set(results))
        return WordFunction(self.name, self.bits, tuple(self._parameters), body, results)

    def explained(self, reason: str, word: Operand) -> str:
        """Why this word is no Python int. The usual reason misleads for one made from a loop's constants."""
        body = [each for scope in self._scopes for each in scope.body]
        given = [name for scope in self._scopes for name in scope.state]
        given += [name for each in self._parameters for name in each.word_names]
        if not self.depth or isinstance(word, int) or word in reached(body, given):
            return reason
        return (
            "the constant of a loop is a word, which has no value while it is traced: compute what a pass "
            "needs beforehand, as a row of constants; carry round keys in the state; or use a Python loop"
        )

    def _shift(self, op: str, word: Operand, amount: Operand) -> tuple[Operand, ...]:
        if isinstance(amount, str):
            reason = "a word is shifted or rotated by a word: the amount must be a Python int"
            raise Misuse(self.explained(reason, amount))
        if op in ("<<<", ">>>"):
            amount %= self.bits
        if amount < 0:
            raise Misuse(f"a word is shifted by {amount}: shift it the other way")
        return (*self._checked([word]), amount)

    def _checked(self, operands: Sequence[Operand]) -> tuple[Operand, ...]:
        """A negative constant is one in two's complement, so that ~5 means what it should."""
        for each in operands:
            if isinstance(each, int) and each >> self.bits not in (0, -1):
                shown = f"{each:#x}" if each.bit_length() <= 256 else f"of {each.bit_length()} bits"
                raise Misuse(f"mixed widths: the constant {shown} does not fit a word of {self.bits} bits")
            if isinstance(each, str) and not any(each in scope.names for scope in self._scopes):
                raise Misuse("a word from inside a loop is used after it: give it back as part of the state")
        return tuple(each % (1 << self.bits) if isinstance(each, int) else each for each in operands)

    def _new_names(self, words: int) -> tuple[str, ...]:
        names = tuple(f"v{next(self._numbers)}" for _ in range(words))
        self._scopes[-1].names.update(names)
        return names

    def _count_steps(self, steps: int) -> None:
        self._steps += steps
        self._run += steps * prod(scope.passes for scope in self._scopes)
        rolled = "write its rounds with aesgen.repeat, or split it in two"
        if self._steps > MAX_STEPS:
            raise Misuse(f"the function is past the limit of {MAX_STEPS:,} steps: {rolled}")
        if self._products > MAX_PRODUCTS:
            raise Misuse(
                f"the function is past the limit of {MAX_PRODUCTS:,} products, "
                f"where a + counts {_PRODUCTS_OF_A_SUM}: {rolled}"
            )
        if self._run > MAX_RUN:
            raise Misuse(f"one call would run more than {MAX_RUN:,} steps: make fewer passes in each call")


def _check_words(words: int, what: str) -> None:
    if not 0 < words <= MAX_WORDS:
        raise Misuse(f"{what} must have from 1 to {MAX_WORDS} words, not {words}")
