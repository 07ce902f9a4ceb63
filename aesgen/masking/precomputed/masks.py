"""The routine that a batch starts with. It draws every random, and computes the masks for the rounds."""

from dataclasses import replace
from typing import NamedTuple

from aesgen.ir.builder import Builder
from aesgen.ir.program import Access, Function, Op, Value
from aesgen.ir.stage import Stage
from aesgen.masking.precomputed.exposure import MASK
from aesgen.masking.precomputed.forms import Atoms, Form
from aesgen.masking.precomputed.sbox import Sbox, draw


class Tables(NamedTuple):
    """Pointers to the masks of the linear layers, and to those of the S-boxes."""

    linear: Value
    sboxes: Value


class Masks:
    """A mask is known by its form, so that none is computed twice."""

    def __init__(self, count: int, sbox: Sbox | None, word_bits: int) -> None:
        self.atoms = Atoms()
        second = self.atoms.random()
        self.outside = (self.atoms.secret() ^ second, second)  # all first and all second shares of ISW
        self._b = b = Builder(word_bits)
        b.current_stage = Stage.MASKS
        self._stored, self._tables = b.param("stored"), Tables(b.param("masks"), b.param("sbox_masks"))
        if not sbox:
            b.params.remove(self._tables.sboxes)
        self._values: dict[Form, Value] = {}
        self._accesses: dict[Form, Access] = {}
        self.state: list[Form] = []  # of each word, at an S-box's input and in the stored keys
        self.substituted: list[Form] = []  # and at its output, where the pads make them as good as new
        size = len(sbox.on_words.body.results) if sbox else count
        for group in range(count // size):
            fresh = [draw(b, f"mask{group * size + k}") for k in range(size)]
            self.state += map(self._random, fresh)
            if sbox:
                table = b.advance(self._tables.sboxes, group * sbox.table_bytes)
                self.substituted += map(self._random, b.call(sbox.on_masks, [table, *fresh]))
        self.sbox_bytes = count // size * sbox.table_bytes if sbox else 0
        self._draws = count + (count // size * sbox.pads if sbox else 0)
        # Every random is drawn by now, so nothing can fail between here and the last stored key.
        self.previous: list[Form] = []
        for k, mask in enumerate(self.state):
            self.previous.append(self._random(b.load(self._stored, self._word(k), MASK, f"old_mask{k}")))
            b.store(self._stored, self._word(k), self._values[mask])

    def _random(self, value: Value) -> Form:
        self._values[form := self.atoms.random()] = value
        return form

    def _word(self, number: int) -> Access:
        return Access(number * self._b.word_bytes, self._b.word_bytes)

    def add(self, p: Form, q: Form) -> Form:
        if p and q and p != q and p ^ q not in self._values:
            self._values[p ^ q] = self._b.xor(self._values[p], self._values[q])
        return p ^ q

    def apply(self, op: Op, mask: Form, constant: int | None) -> Form:
        """A linear op on one word, or else its AND with a constant."""
        form = self.atoms.function((op.kind, op.imm, op.table, constant), mask)
        others = () if constant is None else (self._b.const(constant),)
        self._values[form] = self._b.op(op.kind, self._values[mask], *others, imm=op.imm, table=op.table)
        return form

    def keep(self, mask: Form) -> Access:
        """Where it lies in the table of the linear layers."""
        if mask not in self._accesses:
            self._accesses[mask] = self._word(len(self._accesses))
            self._b.store(self._tables.linear, self._accesses[mask], self._values[mask])
        return self._accesses[mask]

    @property
    def linear_bytes(self) -> int:
        return len(self._accesses) * self._b.word_bytes

    def function(self, name: str) -> Function:
        function = self._b.function(name, contract="Draws and computes all the masks of one batch.")
        return replace(function, draws=self._draws)
