"""The two-bit pass, on programs in the interpreter."""

from functools import cache, partial
from itertools import product
from random import Random

import pytest
from hypothesis import given

from aesgen.ciphers.custom import circuit_entry
from aesgen.ir.memory import Sharings
from aesgen.ir.ops import is_product
from aesgen.ir.program import Program
from aesgen.masking import mask_program
from aesgen.masking.two_bit.colouring import ANY, PRODUCT, SUM, Gate, colour
from aesgen.verify.emulate.api import share, split, unshare
from aesgen.verify.prove.strategy import SINGLE_BITS, prove_trace
from aesgen.verify.subjects.aes import reference
from tests.generator.programs import Bytes, circuits, unmasked
from tests.proof.kernels import record

slow = partial(pytest.param, marks=pytest.mark.slow)


@cache
def masked(**options):
    plain, component = unmasked(**{"target": "c32", "order": 1, **options})
    return mask_program(plain, 1, "two-bit", options.get("optimize") == "size"), component


def keyed(program, key):
    machine = Bytes(program)
    keys = machine.allocate(1 << 16)
    machine.run("init_shared", keys, machine.put(share(key, 2, Random(1))))
    return machine, keys


@given(circuits())
def test_any_circuit_is_right_and_proved(circuit):
    random, entry = Random(0), circuit_entry(circuit, Sharings(2, 4))
    program = mask_program(Program(32, (entry,)), 1, "two-bit")
    words = [random.getrandbits(32) for _ in circuit.inputs]
    machine, outputs = Bytes(program), len(circuit.outputs)
    for _ in range(8):  # so that the masks vary
        source = machine.put(b"".join(share(word.to_bytes(4, "little"), 2, random) for word in words))
        machine.run("circuit", out := machine.allocate(8 * outputs), source)
        found = [unshare(wire, 2) for wire in split(machine.get(out, 8 * outputs), outputs)]
        assert [int.from_bytes(word, "little") for word in found] == circuit.simulate(words, 32)
    assert machine.random_words == 8 * (1 + outputs) * any(map(is_product, entry.body.statements))
    (trace,) = record(program, {"inputs": len(words), "outputs": outputs}, "aesgen")
    proof = prove_trace(trace, 1, probe_bits=1)
    assert (proof.verdict, proof.method) == ("proved", SINGLE_BITS)


@pytest.mark.parametrize(
    "options",
    [
        {},
        slow({"cipher": "aes192", "layout": "semi-fixsliced", "target": "cortex-m4"}),
        slow({"cipher": "aes256", "layout": "barrel"}),
        slow({"cipher": "aes192", "layout": "packed", "optimize": "size", "target": "c16"}),
        slow({"layout": "packed", "target": "avx2"}),
    ],
    ids=str,
)
def test_aes_on_shares(options):
    (program, component), random = masked(**options), Random(0)
    key, size = random.randbytes(component.constants["key_bytes"]), component.constants["batch_bytes"]
    machine, keys = keyed(program, key)
    for _, name in product(range(3), ("encrypt", "decrypt")):
        data, drawn = random.randbytes(size), machine.random_words
        machine.run(f"{name}_shared", keys, shares := machine.put(share(data, 2, random)))
        assert unshare(machine.get(shares, 2 * size), 2) == getattr(reference, name)(key, data)
        assert machine.random_words == drawn + 1


def test_each_batch_draws_one_word():
    machine, keys = keyed(masked()[0], bytes(16))
    assert machine.random_words == 1 + 10 * 8
    machine.run("encrypt", keys, out := machine.allocate(96), machine.put(bytes(96)), 3)
    assert machine.get(out, 96) == reference.encrypt(bytes(16), bytes(96))
    assert machine.random_words == 1 + 10 * 8 + 3


def test_a_uniform_sharing_comes_back_uniform():
    """The second share only changes by what the masks decide, so it maps one to one."""
    changes = set()
    for seed in range(3):
        machine, keys = keyed(masked()[0], bytes(16))  # each draws the same masks
        given = Random(seed).randbytes(64)
        machine.run("encrypt_shared", keys, shares := machine.put(given))
        changes.add(reference.xor_bytes(shifted_twice(given[32:]), machine.get(shares + 32, 32)))
    assert len(changes) == 1


def shifted_twice(blocks):
    """The ShiftRows that a fixsliced AES-128 has left to do at its end."""
    return bytes(blocks[at ^ 8 * (at & 1)] for at in range(len(blocks)))


def remaskings(gates, ways):
    asked = {pair for gate in gates.values() for pair in zip(gate.operands, ways[gate].operands, strict=True)}
    return sum(wanted != ways[gates[word]].result for word, wanted in asked)


@pytest.mark.parametrize(("inputs", "fewest"), [("abc", 0), ("abcd", 1)])
def test_the_colouring_finds_the_fewest_remaskings(inputs, fewest):
    """Three masks keep three words apart from each other, but not four."""
    gates = {name: Gate((), ANY) for name in inputs}
    gates |= {x + y: Gate((x, y), SUM if x == "a" else PRODUCT) for x in inputs for y in inputs if x < y}
    assert remaskings(gates, colour(list(gates.values()), gates)) == fewest
