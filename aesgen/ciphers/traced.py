"""A user's word-level function, on arrays of its own words."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from string import ascii_lowercase

from aesgen.ciphers.component import Component
from aesgen.ciphers.custom import SHARING_LEFT_OUT, Integers, sharing_entries
from aesgen.ciphers.interface import Request, WordCipher
from aesgen.errors import AesgenError
from aesgen.ir import Stage
from aesgen.ir.builder import Builder, routine
from aesgen.ir.program import Function, Value, ValueType
from aesgen.words import WordFunction
from aesgen.words.limbs import Limbs
from aesgen.words.lowering import Constants, lower
from aesgen.words.names import in_prototype


def traced_cipher(function: WordFunction, prefix: str) -> WordCipher:
    return WordCipher(lambda request: [_component(function, request, prefix)], share_bits=function.bits)


def _component(function: WordFunction, request: Request, prefix: str) -> Component:
    if request.target.word_bits > 64:
        raise AesgenError(
            f"a word-level function needs a scalar target, and {request.target.name} has vectors: use c64"
        )
    arrays = _Arrays(Limbs(function.bits, request.target.word_bits), request.shares)
    entry, table = _entry(function, arrays, request)
    names = in_prototype([each.name for each in function.parameters], prefix)
    return Component(
        "function",
        [entry, *sharing_entries(arrays.secret)],
        {"outputs": len(function.results), "lanes": function.bits},
        {"traced": function, "parameter_names": names, "loop_constants": table},
        left_out=SHARING_LEFT_OUT,
        on_shares=(function.name,),
    )


def _entry(function: WordFunction, arrays: "_Arrays", request: Request) -> tuple[Function, list[int]]:
    """The kernel, and the constants that it must be passed. No name in it is the user's."""
    b = Builder(arrays.limbs.word_bits)
    out = b.param("out")
    pointers = [b.source(f"in_{letter}") for letter in ascii_lowercase[: len(function.parameters)]]
    table = Constants(b.source("constants"))
    args = [
        limb
        for each, pointer in zip(function.parameters, pointers, strict=True)
        for limb in arrays.take(b, pointer, each.words, each.is_secret)
    ]
    with b.stage(Stage.FUNCTION):
        results = lower(b, function, args, request.shares, table, request.stores_masks)
    arrays.give(b, out, results)
    if not table.entries:
        b.params.remove(table.pointer)
    entry = b.function("function", contract=f"The function {function.name} on shares.", independent=True)
    return replace(entry, lanes=arrays.limbs.lanes, may_cancel=True), table.entries


class _Arrays:
    """The caller's. Where a word has several limbs, a loop converts them through scratch memory."""

    def __init__(self, limbs: Limbs, shares: int) -> None:
        self.limbs, word_bytes = limbs, limbs.word_bits // 8
        self.secret = Integers(limbs.bits // 8, word_bytes, shares)
        self._public = replace(self.secret, shares=None)
        self._interleaves = {
            True: self._conversion("interleave", limbs.interleave, self.secret),
            False: self._conversion("interleave_public", limbs.interleave, self._public),
        }
        self._deinterleave = self._conversion("deinterleave", limbs.deinterleave, self.secret)

    def take(self, b: Builder, pointer: Value, words: int, is_secret: bool) -> list[Value]:
        integers = self.secret if is_secret else self._public
        with b.stage(Stage.PACK):
            if self.limbs.count > 1:
                scratch = b.array("limbs", integers.size(words))
                self._interleaves[is_secret](b, scratch, pointer, words)
                pointer, integers = scratch, integers.as_words()
            return integers.load(b, pointer, words * self.limbs.count)

    def give(self, b: Builder, out: Value, results: Sequence[Value]) -> None:
        words = len(results) // self.limbs.count
        with b.stage(Stage.UNPACK):
            if self.limbs.count == 1:
                self.secret.store(b, out, results)
                return
            scratch = b.array("limbs", self.secret.size(words))
            self.secret.as_words().store(b, scratch, results)
            self._deinterleave(b, out, scratch, words)

    def _conversion(
        self, name: str, convert: Callable[[Builder, Sequence[Value]], list[Value]], integers: Integers
    ) -> Callable[[Builder, Value, Value, int], object]:
        is_inward = convert == self.limbs.interleave
        taken, given = (integers, integers.as_words())[:: 1 if is_inward else -1]

        def next_word(b: Builder, pointers: list[Value]) -> list[Value]:
            to, source = pointers
            given.store(b, to, convert(b, taken.load(b, source, self.limbs.count)))
            return [b.advance(pointer, integers.size(1)) for pointer in pointers]

        def each_word(b: Builder, args: list[Value]) -> list[Value]:
            with b.stage(Stage.PACK if is_inward else Stage.UNPACK):
                b.loop(args[2], args[:2], next_word)
            return []

        limb = f"limb j has bits j, j + {self.limbs.count}, and so on"
        call = routine(
            name, f"{'From words to limbs' if is_inward else 'From limbs to words'}: {limb}.", each_word
        )
        return lambda b, to, source, words: call(b, [to, source, b.const(words, ValueType.COUNT)])
