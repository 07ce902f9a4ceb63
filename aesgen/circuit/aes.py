"""The functions of FIPS 197, and the checks that a circuit computes one of them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, reduce
from operator import xor

from aesgen.circuit.graph import BIT_ORDERS, GateGraph, Graph
from aesgen.errors import AesgenError

MODULUS = 0x11B  # x^8 + x^4 + x^3 + x + 1
SBOX_CONSTANT = 0x63

_SBOXES = ("the AES S-box", "the inverse AES S-box")
_MIXCOLUMNS = ("MixColumns", "InvMixColumns")


def multiply(a: int, b: int) -> int:
    """The product in GF(2^8)."""
    product = 0
    for bit in range(8):
        if b >> bit & 1:
            product ^= a
        a = (a << 1) ^ MODULUS if a & 0x80 else a << 1
    return product


def affine_linear_part(byte: int) -> int:
    """The S-box's affine map without its constant: the XOR of five rotations."""
    return reduce(xor, (byte * 0x101 >> 8 - turn & 0xFF for turn in range(5)))


@cache
def sbox_table(inverse: bool = False) -> tuple[int, ...]:
    if inverse:
        return tuple(sbox_table().index(byte) for byte in range(256))
    powers = [1]
    while len(powers) < 255:
        powers.append(multiply(powers[-1], 3))  # 3 generates the multiplicative group
    reciprocal = {0: 0} | {power: powers[-exponent] for exponent, power in enumerate(powers)}
    return tuple(affine_linear_part(reciprocal[byte]) ^ SBOX_CONSTANT for byte in range(256))


def mix_column(column: int, inverse: bool = False) -> int:
    """MixColumns on one column, whose lowest byte is row 0."""
    factors = (14, 11, 13, 9) if inverse else (2, 3, 1, 1)
    rows = column.to_bytes(4, "little")
    mixed = (reduce(xor, (multiply(rows[(r + k) % 4], factors[k]) for k in range(4))) for r in range(4))
    return int.from_bytes(bytes(mixed), "little")


def as_sbox(circuit: Graph, inverse: bool = False) -> Graph:
    """`circuit` as lsb0, once it has given the S-box's value on all 256 inputs."""
    return _sbox(circuit, inverse)[1]


def as_mixcolumns(circuit: Graph, inverse: bool = False) -> Graph:
    """`circuit` as lsb0, once it is shown to be MixColumns: on 8 planes, or on 32 wires at 8 * row + bit."""
    return _mixcolumns(circuit, inverse)[1]


def as_either_sbox(circuit: Graph) -> tuple[Graph, bool]:
    """`circuit` as lsb0, and whether it is the inverse S-box."""
    with suppress(AesgenError):
        return as_sbox(circuit, inverse=True), True
    return as_sbox(circuit), False


def identify(circuit: GateGraph) -> tuple[str, str] | None:
    """The part of AES that the circuit computes, if any, and the bit order in which it does."""
    for check, names in ((_sbox, _SBOXES), (_mixcolumns, _MIXCOLUMNS)):
        for inverse in (False, True):
            with suppress(AesgenError):
                return names[inverse], check(circuit, inverse)[0]
    return None


def _sbox(circuit: Graph, inverse: bool) -> tuple[str, Graph]:
    what = _SBOXES[inverse]
    _require_width(circuit, 8, what)
    return _matching(circuit.flattened, range(256), sbox_table(inverse).__getitem__, what)


def _mixcolumns(circuit: Graph, inverse: bool) -> tuple[str, Graph]:
    what = _MIXCOLUMNS[inverse]
    _require_width(circuit, 32, what)
    if circuit.products:
        raise AesgenError(f"{circuit.name} cannot serve as {what}: it has products, and may only add")
    # Zero and the unit vectors settle an affine function.
    columns = [0, *(1 << bit for bit in range(32))]
    return _matching(circuit, columns, lambda column: mix_column(column, inverse), what)


def _require_width(circuit: GateGraph, bits: int, what: str) -> None:
    inputs, outputs = (len(wires) * circuit.rows for wires in (circuit.inputs, circuit.outputs))
    if (inputs, outputs) != (bits, bits):
        raise AesgenError(
            f"{circuit.name} is not {what}: it maps {inputs} bits to {outputs}, not {bits} to {bits}"
        )


def _in_each_bit_order(circuit: Graph) -> dict[str, Graph]:
    """The circuit as lsb0 under each bit order that it may have."""
    orders = [circuit.bit_order] if circuit.bit_order else BIT_ORDERS
    readings = {order: replace(circuit, bit_order=order).with_bit_order("lsb0") for order in orders}
    if len(circuit.inputs) > 8 and "msb0" in orders:  # as FIPS 197 writes a column
        inputs, outputs = (
            tuple(wires[at ^ 7] for at in range(len(wires))) for wires in (circuit.inputs, circuit.outputs)
        )
        readings["msb0 within each byte"] = replace(circuit, inputs=inputs, outputs=outputs, bit_order="lsb0")
    return readings


def _matching(
    circuit: Graph, values: Sequence[int], function: Callable[[int], int], what: str
) -> tuple[str, Graph]:
    faults = {}
    for order, reading in _in_each_bit_order(circuit).items():
        results = zip(values, reading.evaluate_all(values), strict=True)
        faults[order] = [(value, result) for value, result in results if result != function(value)]
        if not faults[order]:
            return order, reading
    order = min(faults, key=lambda order: len(faults[order]))
    value, result = faults[order][0]
    raise AesgenError(
        f"{circuit.name} is not {what}: read as {order}, input {value:#04x} gives {result:#04x} instead of "
        f"{function(value):#04x}" + ("" if circuit.bit_order else ", and no other bit order fits")
    )
