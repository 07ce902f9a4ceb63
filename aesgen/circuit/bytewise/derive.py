"""Derives the bundled circuits on bytes with SymPy. Run as a module, it writes them into circuits/ again.

No refresh is written here: the composition test finds the products that need one.
"""

from collections.abc import Callable
from functools import reduce
from operator import xor

from aesgen.circuit.aes import SBOX_CONSTANT
from aesgen.circuit.bytewise import Step, byte_circuit
from aesgen.circuit.derive.field import affine, coordinate_rows, times
from aesgen.circuit.facade import Circuit
from aesgen.circuit.linear import set_bits
from aesgen.circuit.loading import SUFFIX
from aesgen.circuit.saving import save
from aesgen.data import data_folder

Map = Callable[[int], int]

# The thesis's choices, as elements of the AES field.
Z, Y = 0x5C, 0xFF  # roots of z^4 + z + 1 and of Y^2 + Y + LAMBDA
LAMBDA = 0xE  # a polynomial in z
BETA = 0x20  # its conjugates are a normal basis

_THESIS = (
    'Abdulaziz Miyajan, "An Efficient Leakage Free Countermeasure of AES against Side Channel Attacks" (2016)'
)
_COMMAND = "Derived by: python -m aesgen.circuit.bytewise.derive"


def power(element: int, exponent: int) -> int:
    return reduce(times, [element] * exponent, 1)


def _element(basis: tuple[int, ...]) -> Map:
    """Coordinates beyond the basis are ignored."""
    return lambda byte: reduce(xor, (basis[bit] for bit in set_bits(byte) if bit < len(basis)), 0)


def _coordinates(basis: tuple[int, ...]) -> Map:
    rows = coordinate_rows(basis)
    return lambda element: sum((row & element).bit_count() % 2 << bit for bit, row in enumerate(rows))


def _linear(output: str, wire: str, function: Map) -> Step:
    return Step(output, "linear", (wire,), tuple(function(1 << bit) for bit in range(8)))


def _step(output: str, op: str, *wires: str) -> Step:
    return Step(output, op, wires)


def _raise_directly(output: str, wire: str, squarings: int) -> list[Step]:
    return [_linear(output, wire, lambda byte: power(byte, 1 << squarings))]


def _raise_by_rotation(output: str, wire: str, squarings: int) -> list[Step]:
    basis = tuple(power(BETA, 1 << k) for k in range(8))
    return [
        _linear(f"{wire}_normal", wire, _coordinates(basis)),
        Step(f"{output}_normal", "rol", (f"{wire}_normal",), (squarings,)),
        _linear(output, f"{output}_normal", _element(basis)),
    ]


def _chain(square: Callable[[str, str, int], list[Step]], inverse: bool) -> list[Step]:
    """Rivain and Prouff's way to x^254."""
    x = "x1" if inverse else "x"
    steps = [
        *square("x2", x, 1),
        _step("x3", "mul256", x, "x2"),
        *square("x12", "x3", 2),
        _step("x15", "mul256", "x3", "x12"),
        *square("x240", "x15", 4),
        _step("x252", "mul256", "x240", "x12"),
        _step("y" if inverse else "x254", "mul256", "x252", "x2"),
    ]
    if inverse:
        return [_linear(x, "s", lambda byte: affine(byte, True)), *steps]
    return [*steps, _linear("s", "x254", affine)]


def _tower(inverse: bool) -> list[Step]:
    """The inverse of h Y + l is (h Y + h + l) / d, where d = lambda h^2 + l (h + l) lies in GF(16)."""
    nibbles = tuple(power(Z, k) for k in range(4))
    element, nibble = _element(nibbles), _coordinates(nibbles)
    split = _coordinates((*nibbles, *(times(Y, each) for each in nibbles)))

    def before(byte: int) -> int:
        return split(affine(byte, True) if inverse else byte)

    def after(value: int) -> int:
        return value if inverse else affine(value)

    x, y = ("s", "y") if inverse else ("x", "s")
    return [
        _linear("h", x, lambda byte: before(byte) >> 4),
        _linear("l", x, lambda byte: before(byte) & 0xF),
        _step("w", "xor", "h", "l"),
        _linear("hh", "h", lambda h: nibble(times(element(LAMBDA), power(element(h), 2)))),
        _step("lw", "mul16", "l", "w"),
        _step("d", "xor", "hh", "lw"),
        _linear("d2", "d", lambda d: nibble(power(element(d), 2))),
        _step("d3", "mul16", "d", "d2"),
        _linear("d12", "d3", lambda d: nibble(power(element(d), 4))),
        _step("d14", "mul16", "d12", "d2"),
        _step("eh", "mul16", "d14", "h"),
        _step("ew", "mul16", "d14", "w"),
        _linear("high", "eh", lambda h: after(times(Y, element(h)))),
        _linear("low", "ew", lambda w: after(element(w))),
        _step(y, "xor", "high", "low"),
    ]


def _with_constant(steps: list[Step], inverse: bool) -> list[Step]:
    """The wire s holds a value of the S-box less its constant."""
    if inverse:
        return [Step("s", "add", ("x",), (SBOX_CONSTANT,)), *steps]
    return [*steps, Step("y", "add", ("s",), (SBOX_CONSTANT,))]


def _mix_columns(inverse: bool) -> list[Step]:
    x = "w" if inverse else "x"
    premultiplication = [
        _step("q", "rot2", "x"),
        _step("d", "xor", "x", "q"),
        _linear("d4", "d", lambda byte: times(byte, 4)),
        _step("w", "xor", "x", "d4"),
    ]
    forward = [
        _step("r", "rot1", x),
        _step("t", "xor", x, "r"),
        _linear("t2", "t", lambda byte: times(byte, 2)),
        _step("h", "rot2", "t"),
        _step("u", "xor", "r", "h"),
        _step("y", "xor", "u", "t2"),
    ]
    return premultiplication + forward if inverse else forward


def derived_circuits() -> dict[str, Circuit]:
    chain = "x^254 with four products, after Rivain and Prouff (CHES 2010)"
    circuits = {}
    for inverse, suffix in ((False, ""), (True, "-inverse")):
        sboxes = {
            "addition-chain": (_chain(_raise_directly, inverse), f"{chain}."),
            "normal-basis": (_chain(_raise_by_rotation, inverse), f"{chain}, squaring in a normal basis."),
            "tower": (_tower(inverse), "Five products in GF(16), in the tower GF((2^4)^2)."),
        }
        found = {
            name: (_with_constant(steps, inverse), f"{idea} The method is from {_THESIS}.")
            for name, (steps, idea) in sboxes.items()
        }
        found["mix-columns-bytes"] = _mix_columns(inverse), f"The circuit mix-columns{suffix}, on bytes."
        for name, (steps, credit) in found.items():
            circuits[name + suffix] = byte_circuit(name + suffix, f"{credit} {_COMMAND}", "x", "y", steps)
    return circuits


if __name__ == "__main__":
    for circuit in derived_circuits().values():
        save(data_folder("circuits") / (circuit.name + SUFFIX), circuit.to_text(), force=True)
