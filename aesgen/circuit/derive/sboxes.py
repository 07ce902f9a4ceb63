"""S-boxes that invert by way of the subfields, and the linear maps around them."""

from collections.abc import Callable, Sequence

from aesgen.circuit.aes import SBOX_CONSTANT
from aesgen.circuit.derive.field import LEVELS, Tower, affine, conjugate, coordinate_rows, times
from aesgen.circuit.graph import GateGraph, transpose
from aesgen.circuit.linear import add_constant, add_linear_map, product
from aesgen.circuit.netlist import Netlist
from aesgen.circuit.tidy import tidied

Wires = Sequence[str]
Terms = list[tuple[str, int]]
"""An element of the field, as the sum of those bytes whose wire is 1."""

_BITS = tuple(1 << bit for bit in range(8))


def sbox(tower: Tower, inverse: bool) -> GateGraph:
    """With 36 products: three products in GF(16) at 9 each, and 9 more to invert there."""

    def build(netlist: Netlist, wires: Wires) -> Wires:
        wires = add_constant(netlist, SBOX_CONSTANT if inverse else 0, wires)
        terms = [
            (wire, affine(bit, True) if inverse else bit) for wire, bit in zip(wires, _BITS, strict=True)
        ]
        result = _Arithmetic(netlist, tower).reciprocal(_coordinates(netlist, terms, tower.basis()), LEVELS)
        terms = [(wire, byte if inverse else affine(byte)) for wire, byte in result]
        wires = _coordinates(netlist, terms, _BITS)
        return add_constant(netlist, 0 if inverse else SBOX_CONSTANT, wires)

    return _on_bytes(build)


def basis_change(tower: Tower, back: bool) -> GateGraph:
    """From a byte to its coordinates in the tower, or back."""
    old, new = (tower.basis(), _BITS) if back else (_BITS, tower.basis())
    return _on_bytes(lambda netlist, wires: _coordinates(netlist, list(zip(wires, old, strict=True)), new))


def affine_map(inverse: bool) -> GateGraph:
    def build(netlist: Netlist, wires: Wires) -> Wires:
        wires = add_constant(netlist, SBOX_CONSTANT if inverse else 0, wires)
        wires = add_linear_map(netlist, transpose([affine(bit, inverse) for bit in _BITS], 8), wires)
        return add_constant(netlist, 0 if inverse else SBOX_CONSTANT, wires)

    return _on_bytes(build)


class _Arithmetic:
    """Operands are coordinates. Results are left as terms, so that linear steps merge before they cost."""

    def __init__(self, netlist: Netlist, tower: Tower) -> None:
        self._netlist, self._tower = netlist, tower

    def product(self, a: Wires, b: Wires, level: int) -> Terms:
        """Karatsuba's: (a0 e + a1 f)(b0 e + b1 f) needs only a0 b0, a1 b1 and (a0 + a1)(b0 + b1)."""
        if not level:
            return [(self._netlist.add_inner_gate("and", (*a, *b)), 1)]
        e, f = self._tower.pair(level)
        factors = (times(e, e ^ f), times(f, e ^ f), times(e, f))
        parts = zip(self._halves_and_sum(a), self._halves_and_sum(b), factors, strict=True)
        return [term for x, y, factor in parts for term in _scaled(self.product(x, y, level - 1), factor)]

    def reciprocal(self, a: Wires, level: int) -> Terms:
        """The conjugate of a over its norm, which lies one level down. In GF(4) that is just the square."""
        if level == 1:
            return self._square(a, level)
        below = self._tower.basis(level - 1)
        (e, f), (a0, a1) = self._tower.pair(level), _halves(a)
        e_bar, f_bar = conjugate(e, level), conjugate(f, level)
        norm = [
            *_scaled(self.product(a0, a1, level - 1), times(e, f_bar) ^ times(f, e_bar)),
            *_scaled(self._square(a0, level - 1), times(e, e_bar)),
            *_scaled(self._square(a1, level - 1), times(f, f_bar)),
        ]
        scale = self.reciprocal(_coordinates(self._netlist, norm, below), level - 1)
        wires = _coordinates(self._netlist, scale, below)
        return [
            *_scaled(self.product(wires, a0, level - 1), e_bar),
            *_scaled(self.product(wires, a1, level - 1), f_bar),
        ]

    def _square(self, a: Wires, level: int) -> Terms:
        return [(wire, times(byte, byte)) for wire, byte in zip(a, self._tower.basis(level), strict=True)]

    def _halves_and_sum(self, a: Wires) -> tuple[Wires, Wires, Wires]:
        low, high = _halves(a)
        return low, high, [self._netlist.add_inner_gate("xor", pair) for pair in zip(low, high, strict=True)]


def _halves(a: Wires) -> tuple[Wires, Wires]:
    return a[: len(a) // 2], a[len(a) // 2 :]


def _scaled(terms: Terms, factor: int) -> Terms:
    return [(wire, times(byte, factor)) for wire, byte in terms]


def _coordinates(netlist: Netlist, terms: Terms, basis: tuple[int, ...]) -> list[str]:
    rows = product(coordinate_rows(basis), transpose([byte for _, byte in terms], 8))
    return add_linear_map(netlist, rows, [wire for wire, _ in terms])


def _on_bytes(build: Callable[[Netlist, Wires], Wires]) -> GateGraph:
    netlist = Netlist(bit_order="lsb0")
    return tidied(netlist.circuit_of(build(netlist, [netlist.add_input(f"x{bit}") for bit in range(8)])))
