"""Folders for the tests of `leak --core`."""

from dataclasses import replace
from pathlib import Path

from aesgen.manifest import NAME, Claim, Manifest
from tests.verify.folders import handwritten

OLD_SBOX = Path(__file__).parents[1] / "released" / "0.1.0" / "rv32i-sbox"


def snippet(path, body):
    """A circuit of one input, whose two shares are at a1. Its output is at a0."""
    declaration = "int aesgen_circuit(uint32_t *out, const uint32_t *in, aesgen_rng rng, void *state);"
    handwritten(path, "rv32i", "", {"circuit": f"{body}; li a0, 0; ret"}, declaration)
    manifest = Manifest.read(path)
    options = replace(manifest.options, order=1, leakage="value", gadget="isw")
    claim = Claim(1, "value", "isw", (), ("aesgen_circuit",), "")
    constants = {"order": 1, "shares": 2, "word_bits": 32, "inputs": 1, "outputs": 1}
    (path / NAME).write_text(replace(manifest, options=options, claim=claim, constants=constants).to_text())
    return path
