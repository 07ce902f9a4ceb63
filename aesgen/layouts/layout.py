"""What a cipher may ask of a layout."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from aesgen.circuit import Circuit
from aesgen.circuit.aes import as_mixcolumns, as_sbox
from aesgen.circuit.bytewise import ByteCircuit
from aesgen.errors import AesgenError
from aesgen.ir.builder import Builder
from aesgen.ir.program import Value

State = list[Value]
"""The words that hold one batch of blocks."""


class Cell(NamedTuple):
    """One byte of a batch. In memory it is byte 16 * block + 4 * column + row."""

    block: int
    row: int
    column: int


Source = Callable[[Cell], Cell | None]
"""For each cell, the cell whose byte it takes, or None for zero. Coordinates wrap round."""


class Layout(ABC):
    """A layout may put off ShiftRows. A state with drift d still lacks d applications of it."""

    word_bits: int
    words: int  # in a state
    group: int  # the words that one run of an S-box circuit takes
    period: int  # the drift grows by one a round, and is cleared when it reaches this
    default_sbox = "boyar-peralta"  # bundled circuits; their inverses end in -inverse
    default_mixcolumns = "mix-columns"

    @property
    def batch_bytes(self) -> int:
        return self.words * self.word_bits // 8

    @property
    def blocks(self) -> int:
        return self.batch_bytes // 16

    def accept_sbox(self, circuit: Circuit, inverse: bool) -> Circuit:
        """The circuit in the form that `substitute` takes. A wrong one is refused."""
        return as_sbox(_on_bits(circuit, self.default_sbox, inverse), inverse)

    def accept_mixcolumns(self, circuit: Circuit, inverse: bool) -> Circuit:
        circuit = as_mixcolumns(_on_bits(circuit, self.default_mixcolumns, inverse), inverse)
        if len(circuit.inputs) > max(self.words, 8):
            raise AesgenError(
                f"{circuit.name} has a wire for each bit of a column, so it needs --layout barrel"
            )
        return circuit

    @abstractmethod
    def pack(self, b: Builder, words: State) -> State:
        """From the batch's bytes, as little-endian words."""

    @abstractmethod
    def unpack(self, b: Builder, state: State) -> State: ...

    @abstractmethod
    def move(self, b: Builder, state: State, source: Source) -> State: ...

    @abstractmethod
    def constant(self, b: Builder, byte_at: Callable[[Cell], int]) -> State: ...

    @abstractmethod
    def double(self, b: Builder, state: State) -> State:
        """Multiply every byte by x in the AES field."""

    @abstractmethod
    def substitute(self, b: Builder, group: State, sbox: Circuit, before: int, after: int) -> State:
        """Replace each byte v of one group of words by sbox(v ^ before) ^ after."""

    @abstractmethod
    def mix_columns(self, b: Builder, state: State, circuit: Circuit, drift: int) -> State: ...

    def shift_rows(self, b: Builder, state: State, times: int = 1) -> State:
        return self.move(b, state, lambda cell: cell._replace(column=cell.column + times * cell.row))


def bundled_name(forward: str, inverse: bool) -> str:
    """Of a bundled circuit, or of its inverse."""
    return f"{forward}-inverse" if inverse else forward


def _on_bits(circuit: Circuit, bundled: str, inverse: bool) -> Circuit:
    if isinstance(circuit, ByteCircuit):
        raise AesgenError(
            f"{circuit.name} computes on bytes, so it needs --layout bytesliced on a vector target such as "
            f"ssse3; here, use a circuit on bits such as {bundled_name(bundled, inverse)}"
        )
    return circuit
