"""The operands of a marked XOR meet in the ALU. That is excused, and nothing else is."""

import pytest

from aesgen.progress import silent
from aesgen.verify.prove.machine_code import MachineSymbols, Recorder
from aesgen.verify.prove.strategy import prove_trace
from aesgen.verify.symbolic import Binary
from tests.proof.gadgets import Exhaustive, Symbolic, isw
from tests.verify.folders import handwritten

# t0 and t1 hold the shares of a product, and t2 its random. t3 and t4 hold the shares of an input.
BODIES = {
    "marked": ("xor t5, t0, t1 // <public>", "proved"),
    "unmarked": ("xor t5, t0, t1", "leaks"),
    "key": ("xor t5, t3, t4 // <public>", "leaks"),
    "product": ("and t5, t0, t1 // <public>", "leaks"),
    "neighbour": ("mv t6, t2; xor t5, t0, t1 // <public>", "leaks"),
    "swapped": ("mv t6, t2; xor t5, t1, t0 // <public>", "leaks"),
    "overwritten": ("xor t5, t0, t1 // <public>\nnop; nop; mv t0, t1", "leaks"),
}


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marks")
    handwritten(folder, "rv32i", assembly={name: f"{body}\nnop; jr ra" for name, (body, _) in BODIES.items()})
    return Binary.build(folder)


def words(m):
    a, b, r = m.sharing(2), m.sharing(2), m.random()
    m.random = lambda: r
    return [*isw(m, a, b), r, *a]


def verdict(binary, name, is_trusted=True):
    m = Symbolic(32)
    symbols, recorder = MachineSymbols(m.graph), Recorder(m.trace, silent)
    recorder.boundary = lambda *_: None  # a body does not clear up after itself
    executor = binary.executor(symbols, recorder, ["register", "read-ports"])
    for number, word in enumerate(words(m)):
        executor.set_register(binary.isa.number(f"t{number}"), word)
    if is_trusted:
        executor.unmasked = lambda value: value if symbols.is_key_material(value) else symbols.public()
    executor.call(binary.image.symbols[f"aesgen_{name}"].address)
    return prove_trace(m.trace, 1).verdict


@pytest.mark.parametrize("name", BODIES)
def test_what_a_mark_excuses(binary, name):
    assert verdict(binary, name) == BODIES[name][1]


def test_a_mark_that_is_not_trusted_excuses_nothing(binary):
    assert verdict(binary, "marked", is_trusted=False) == "leaks"


def test_the_operands_show_their_sum_alone_but_a_neighbour_leaks():
    m = Exhaustive(5)
    c0, c1, r, *_ = words(m)
    seen = m.distributions(m.secrets, [c0, c1])
    assert (seen[0, 0] == seen[0, 1]).all() and (seen[0, 0] == seen[1, 0]).all()
    assert m.is_safe([c0, r]) and not m.is_safe([c1, r])
