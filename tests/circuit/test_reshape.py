"""The S-boxes of unmasked x86, and the tool that finds them."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import aesgen
from aesgen.circuit import Circuit
from aesgen.circuit.aes import sbox_table
from aesgen.circuit.summary import summary
from tests.circuit.circuits import table

RESHAPED = ["boyar-peralta-unmasked", "boyar-peralta-unmasked-inverse"]


def found_by(command):
    root = Path(__file__).parents[2]
    text = subprocess.check_output([sys.executable, *shlex.split(command)], cwd=root, encoding="utf-8")
    return Circuit.parse(text)


@pytest.mark.parametrize("name", RESHAPED)
def test_they_are_shallow(name):
    assert summary(Circuit.load(name))["depth"] <= 19


@pytest.mark.parametrize("target", ["ssse3", "avx2", "avx512"])
def test_they_are_the_default_at_order_0_alone(target):
    for order, sboxes in enumerate([RESHAPED, ["boyar-peralta", "boyar-peralta-inverse"]]):
        options = aesgen.generate(target=target, order=order, modes=(), encrypt_only=True).manifest.options
        assert [options.sbox, options.inverse_sbox] == sboxes


@pytest.mark.slow
@pytest.mark.parametrize("name", ["boyar-peralta", "boyar-peralta-inverse"])
def test_a_short_search_keeps_the_function_and_saves_depth(name):
    found = found_by(f"tools/reshape.py {name} --steps 200000 --name found")
    assert table(found) == list(sbox_table(name.endswith("inverse")))
    assert summary(found)["depth"] < summary(Circuit.load(name))["depth"] - 5


@pytest.mark.slow
@pytest.mark.parametrize("name", RESHAPED)
def test_the_recorded_command_finds_the_file_again(name):
    circuit = Circuit.load(name)
    assert found_by(circuit.credit.rpartition("Reshaped by: python ")[2]) == circuit
