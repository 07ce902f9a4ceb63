"""What a traced function computes on. It has no value, and each operation on it is recorded."""

from collections.abc import Callable
from contextvars import ContextVar
from operator import index
from typing import Any, NoReturn

from aesgen.misuse import Misuse
from aesgen.words.recorder import Recorder
from aesgen.words.steps import NOT, Operand

RECORDER: ContextVar[Recorder | None] = ContextVar("recorder", default=None)
"""That of the function which is being traced."""

_BRANCH = "a branch or a comparison on a word would leak it: select with a mask, as in a ^ (mask & (a ^ b))"
_INDEX = (
    "a word is used as an index or a number, but has no value while it is traced. "
    "For an S-box, use Circuit.from_table(table).apply(words)"
)
_BITS = "a word is not a list: take its bits with >> and &"
_ARITHMETIC = "words have only ^ & | ~ + - << >> .rotl(n) and .rotr(n), and wrap around by themselves"


def _refusal(reason: str) -> Callable[..., NoReturn]:
    def refuse(word: "Word", *others: object) -> NoReturn:
        raise Misuse(word.recorder.explained(reason, word.operand))

    return refuse


def _binary(op: str, reflected: bool = False) -> Callable[["Word", "Word | int"], "Word"]:
    def method(word: "Word", other: "Word | int") -> "Word":
        return word.after(op, other, word) if reflected else word.after(op, word, other)

    return method


class Word:
    __slots__ = ("operand", "recorder")
    __array_ufunc__ = None  # NumPy's integers then leave an operation to the word

    def __init__(self, recorder: Recorder, operand: Operand) -> None:
        self.recorder, self.operand = recorder, operand

    def __repr__(self) -> str:
        return f"<word {self.operand} of {self.recorder.name}>"

    def __deepcopy__(self, memo: object) -> "Word":
        return self

    def after(self, op: str, *operands: "Word | int") -> "Word":
        if (recorder := RECORDER.get()) is None:
            raise Misuse(f"a word of {self.recorder.name} is used after its tracing has ended")
        return Word(recorder, recorder.step(op, *(operand_of(recorder, each) for each in operands)))

    def __invert__(self) -> "Word":
        return self.after(NOT, self)

    def __sub__(self, other: "Word | int") -> "Word":
        return ~(~self + other)

    def __rsub__(self, other: int) -> "Word":
        return ~(self + ~int(operand_of(self.recorder, other)))

    def __neg__(self) -> "Word":
        return 0 - self

    __xor__, __rxor__ = _binary("^"), _binary("^", reflected=True)
    __and__, __rand__ = _binary("&"), _binary("&", reflected=True)
    __or__, __ror__ = _binary("|"), _binary("|", reflected=True)
    __add__, __radd__ = _binary("+"), _binary("+", reflected=True)
    __lshift__, __rlshift__ = _binary("<<"), _binary("<<", reflected=True)
    __rshift__, __rrshift__ = _binary(">>"), _binary(">>", reflected=True)
    rotl, rotr = _binary("<<<"), _binary(">>>")

    __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refusal(_BRANCH)
    __index__ = __int__ = __float__ = __hash__ = _refusal(_INDEX)
    __getitem__ = __iter__ = _refusal(_BITS)
    __mul__ = __rmul__ = __mod__ = __rmod__ = __pow__ = __rpow__ = __abs__ = _refusal(_ARITHMETIC)
    __floordiv__ = __rfloordiv__ = __truediv__ = __rtruediv__ = __divmod__ = _refusal(_ARITHMETIC)


def operand_of(recorder: Recorder, value: Any) -> Operand:
    if not isinstance(value, Word):
        try:
            return index(value)
        except TypeError:
            raise Misuse(f"expected a word or an int, not a {type(value).__name__}") from None
    other = value.recorder
    if other.bits != recorder.bits:
        raise Misuse(
            f"mixed widths: {recorder.name} has words of {recorder.bits} bits, and this one of "
            f"{other.name} has {other.bits}"
        )
    if other is not recorder:
        raise Misuse(f"this word is from another tracing, of {other.name}: pass it as a parameter")
    return value.operand
