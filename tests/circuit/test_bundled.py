"""The files in circuits/ compute what they say, at the sizes that the docs give."""

import shlex
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from typer.testing import CliRunner

import aesgen
from aesgen.circuit import Circuit, Gate, bundled_circuits
from aesgen.circuit.aes import as_mixcolumns, as_sbox, identify, mix_column, multiply, sbox_table
from aesgen.circuit.search.optimize import optimize
from aesgen.circuit.summary import summary
from aesgen.cli import app
from aesgen.errors import AesgenError
from tests.circuit.circuits import table

SBOXES = {  # name -> most gates, products
    "boyar-peralta": (108, 32),
    "boyar-peralta-inverse": (109, 32),
    "boyar-peralta-shallow": (110, 32),
    "boyar-peralta-shallow-inverse": (110, 32),
    "boyar-peralta-unmasked": (117, 34),
    "boyar-peralta-unmasked-inverse": (122, 36),
    "boyar-peralta-2010": (115, 32),
    "tower-bits": (121, 36),
    "tower-bits-inverse": (119, 36),
    "canright": (119, 36),
    "canright-inverse": (124, 36),
}
MIXCOLUMNS = {
    "mix-columns": 27,
    "mix-columns-inverse": 48,
    "mix-columns-32": 91,
    "mix-columns-32-inverse": 90,
}


def test_our_definitions_of_the_steps_make_up_aes():
    sbox, key, block = sbox_table(), bytes(range(16)), bytes(range(100, 116))
    round_key, state = list(key), [a ^ b for a, b in zip(key, block, strict=True)]
    constant = 1
    for number in range(10):
        word = [sbox[round_key[12 + (row + 1) % 4]] ^ (constant if row == 0 else 0) for row in range(4)]
        for at in range(16):
            round_key[at] ^= word[at] if at < 4 else round_key[at - 4]
        constant = multiply(constant, 2)
        state = bytes(sbox[state[(at + 4 * (at % 4)) % 16]] for at in range(16))
        if number < 9:
            columns = [int.from_bytes(state[at : at + 4], "little") for at in range(0, 16, 4)]
            assert [mix_column(mix_column(column), inverse=True) for column in columns] == columns
            state = b"".join(mix_column(column).to_bytes(4, "little") for column in columns)
        state = [a ^ b for a, b in zip(state, round_key, strict=True)]
    assert bytes(state) == Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(block)
    assert [sbox_table(inverse=True)[value] for value in sbox] == list(range(256))


@pytest.mark.parametrize("name", bundled_circuits())
def test_each_file_has_its_name_a_credit_and_a_bit_order(name):
    circuit = Circuit.load(name)
    assert (circuit.name, bool(circuit.credit), bool(circuit.bit_order)) == (name, True, True)
    assert Circuit.parse(circuit.to_text()) == circuit


@pytest.mark.parametrize("name", SBOXES)
def test_sboxes(name):
    circuit = Circuit.load(name)
    assert table(circuit.with_bit_order("lsb0")) == list(sbox_table(name.endswith("inverse")))
    assert circuit.size <= SBOXES[name][0]
    assert circuit.products == SBOXES[name][1]
    assert aesgen.mask(circuit, order=2).refreshes == 0


@pytest.mark.parametrize("name", ["boyar-peralta-shallow", "boyar-peralta-shallow-inverse"])
def test_the_shallow_sboxes_are(name):
    assert summary(Circuit.load(name))["depth"] <= 28


def test_a_search_for_depth_finds_some():
    found = optimize(Circuit.load("boyar-peralta"), seed=1, steps=5000, moves=0, depth=24).circuit
    assert summary(found)["depth"] < summary(Circuit.load("boyar-peralta"))["depth"] - 3


@pytest.mark.parametrize("name", MIXCOLUMNS)
def test_mixcolumns(name):
    circuit, inverse = Circuit.load(name), name.endswith("inverse")
    before, after = (0xBCA14D8E, 0x455313DB) if inverse else (0x455313DB, 0xBCA14D8E)
    assert as_mixcolumns(circuit, inverse).evaluate(before) == after
    assert circuit.size <= MIXCOLUMNS[name]


def test_the_bit_order_is_found_by_evaluation():
    unknown = replace(Circuit.load("boyar-peralta-2010"), bit_order=None)
    with pytest.raises(AesgenError, match="declares no bit order: give --bit-order"):
        unknown.evaluate(0x53)
    assert identify(unknown) == ("the AES S-box", "msb0")
    assert as_sbox(unknown).evaluate(0x53) == 0xED


@pytest.mark.parametrize(("flip", "order"), [(0, "lsb0"), (31, "msb0"), (7, "msb0 within each byte")])
def test_the_bit_order_of_a_column_is_found(flip, order):
    flat = Circuit.load("mix-columns").flattened
    inputs, outputs = (tuple(wires[at ^ flip] for at in range(32)) for wires in (flat.inputs, flat.outputs))
    shuffled = replace(flat, inputs=inputs, outputs=outputs, bit_order=None)
    assert identify(shuffled) == ("MixColumns", order)
    assert as_mixcolumns(shuffled) == flat


def test_an_sbox_that_is_wrong_on_one_input_is_refused_with_it():
    values = list(sbox_table())
    values[0xA7] ^= 1
    with pytest.raises(AesgenError, match="input 0xa7 gives 0x5d instead of 0x5c"):
        as_sbox(replace(Circuit.from_table(values), bit_order=None))


def test_other_functions_are_refused():
    with pytest.raises(AesgenError, match="not the inverse AES S-box"):
        as_sbox(Circuit.load("canright"), inverse=True)
    with pytest.raises(AesgenError, match="maps 32 bits to 32, not 8 to 8"):
        as_sbox(Circuit.load("mix-columns"))
    with pytest.raises(AesgenError, match="not MixColumns: read as lsb0, input 0x01 gives"):
        as_mixcolumns(Circuit.load("mix-columns-inverse"))


def test_a_product_that_unit_vectors_would_miss_is_refused():
    flat = Circuit.load("mix-columns").flattened
    extra = (Gate("p", "and", flat.inputs[:2]), Gate("q", "xor", ("p", flat.outputs[0])))
    with pytest.raises(AesgenError, match="it has products"):
        as_mixcolumns(replace(flat, gates=flat.gates + extra, outputs=("q", *flat.outputs[1:])))


@pytest.mark.parametrize("value", [-1, 256, "1", 1.0])
def test_evaluate_refuses_what_does_not_fit(value):
    with pytest.raises(AesgenError, match=r"from 0 to 2\^8 - 1"):
        Circuit.load("affine").evaluate(value)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "boyar-peralta",
        "boyar-peralta-inverse",
        "boyar-peralta-shallow",
        "boyar-peralta-shallow-inverse",
        "mix-columns-32",
        "mix-columns-32-inverse",
    ],
)
def test_the_recorded_command_finds_the_file_again(name, tmp_path):
    circuit = Circuit.load(name)
    command = shlex.split(circuit.credit.rpartition("Optimised by: aesgen ")[2])
    assert CliRunner().invoke(app, [*command, "-o", str(tmp_path / "again")]).exit_code == 0
    assert Circuit.load(tmp_path / "again") == circuit
