from functools import reduce
from operator import xor
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import aesgen
from aesgen.ciphers.custom import circuit_entry
from aesgen.ir.memory import Sharings
from aesgen.ir.program import Program, Refill
from aesgen.masking import POOL_WORDS, mask_program
from aesgen.masking.pool import pool_words, random_words
from aesgen.verify.subjects.aes.reference import xor_bytes
from tests.generator.programs import Bytes, circuits, unmasked


def run_on_shares(circuit, order, gadget, compact):
    random, memory = Random(order), Sharings(order + 1, 4)
    program = mask_program(Program(32, (circuit_entry(circuit, memory),)), order, gadget, compact)
    shares = [[random.getrandbits(32) for _ in range(order + 1)] for _ in circuit.inputs]
    machine = Bytes(program)
    source = machine.put(b"".join(share.to_bytes(4, "little") for wire in shares for share in wire))
    out = machine.allocate(memory.size(len(circuit.outputs)))
    machine.run("circuit", out, source)
    found = [
        reduce(xor, (machine.read(out + memory.size(wire) + 4 * s, 4) for s in range(order + 1)))
        for wire in range(len(circuit.outputs))
    ]
    assert found == circuit.simulate([reduce(xor, wire) for wire in shares], 32)
    return machine.random_words


@settings(max_examples=150)
@given(circuits(), st.integers(0, 6), st.sampled_from(["isw", "pini"]), st.booleans())
def test_masking_keeps_the_function_and_draws_what_it_says(circuit, order, gadget, compact):
    assert run_on_shares(circuit, order, gadget, compact) == aesgen.mask(circuit, order, gadget).random_words


@pytest.mark.parametrize("order", range(32))
def test_shares_recombine_at_every_order(order):
    circuit = aesgen.Circuit.from_function(lambda a, b, c: [a & a ^ ~b, (a | b) & c], 3)
    assert (
        run_on_shares(circuit, order, "pini" if order % 3 == 0 else "isw", compact=order % 2) >= order * order
    )


def test_a_masked_circuit_evaluates_shares():
    masked = aesgen.mask(aesgen.Circuit.load("boyar-peralta"), order=2)
    shares = masked.evaluate([[7, 9, 7 ^ 9 ^ 0x53 >> bit & 1] for bit in range(8)])
    assert sum((reduce(xor, wire) & 1) << bit for bit, wire in enumerate(shares)) == 0xED
    assert (masked.products, masked.refreshes, masked.random_words) == (32, 0, 96)
    assert masked.to_text().count("= random") == 96


@pytest.mark.parametrize(("order", "per_block"), [(0, 0), (1, 832), (2, 2480), (3, 4944)])
def test_random_bytes_of_aes128(order, per_block):
    """32 products and 8 key words a round, the first key, and the sharing of the input."""
    program = mask_program(unmasked(order=order)[0], order)
    assert random_words(program.entry("encrypt").body) * 4 == 2 * per_block


@pytest.mark.parametrize("order", [1, 3, 4, 9, 31])
def test_the_pool_is_bounded(order):
    program = mask_program(unmasked(order=order, layout="barrel", encrypt_only=True)[0], order)
    assert max(map(pool_words, program.entries)) <= max(POOL_WORDS, order * (order + 1) // 2)
    assert any(isinstance(each, Refill) for function in program.functions for each in function.body.walk())


@pytest.mark.parametrize(("order", "optimize"), [(1, "speed"), (2, "size"), (5, "speed")])
def test_every_stored_key_share_changes_on_every_batch(order, optimize):
    program, aes = unmasked(order=order, optimize=optimize)
    machine, size = (
        Bytes(mask_program(program, order, compact=optimize == "size")),
        aes.details["context_bytes"],
    )
    keys, block = machine.allocate(size), machine.put(bytes(32))
    machine.run("init", keys, machine.put(bytes(16)))
    before = machine.get(keys, size)
    machine.run("encrypt", keys, block, block, 1)
    change = xor_bytes(before, machine.get(keys, size))
    words = [int.from_bytes(change[at : at + 4], "little") for at in range(0, size, 4)]
    assert all(words)
    assert not any(reduce(xor, words[at : at + order + 1]) for at in range(0, len(words), order + 1))
