"""Other people's circuits load as they are, and have their published figures."""

import random
import re

from aesgen.circuit import Circuit
from aesgen.circuit.aes import multiply
from aesgen.circuit.formats import FORMATS
from aesgen.circuit.summary import summary

ASCON = [4, 11, 31, 20, 26, 21, 9, 2, 27, 5, 8, 18, 29, 3, 6, 28]
ASCON += [30, 19, 7, 14, 0, 13, 17, 24, 16, 12, 1, 25, 22, 10, 15, 23]


def files(outside_data):
    folders = ("derived", "formats", "nist-2020", "nist-2026")
    paths = [path for folder in folders for path in sorted(outside_data.glob(f"circuits/{folder}/*"))]
    found = [path for path in paths if "LICENSE" not in path.name]
    assert len(found) >= 29
    return found


def test_the_parts_of_aes_are_recognised_with_the_figures_in_their_names(outside_data):
    keys = {"g": "gates", "xor": "gates", "a": "products", "ad": "product_depth"}
    keys |= dict.fromkeys(("d", "gd", "depth"), "depth")
    for path in files(outside_data):
        if "aes" not in (name := path.name.lower()):
            continue
        facts = summary(Circuit.load(path))
        inverse = "inv" in name or "rev" in name
        names = (
            ("the AES S-box", "the inverse AES S-box") if "sbox" in name else ("MixColumns", "InvMixColumns")
        )
        assert facts["computes"] == names[inverse], name
        for key, figure in re.findall(r"-([a-z]+)=?(\d+)", name):
            if key in keys and path.suffix not in (".blif", ".json"):  # Yosys split the XNORs
                assert facts[keys[key]] == int(figure), name


def test_the_others_compute_their_functions(outside_data):
    rng, mask = random.Random(1), 2**64 - 1
    for name, function in {
        "formats/adder64.txt": lambda value: (value + (value >> 64)) & mask,
        "formats/neg64.txt": lambda value: -value & mask,
        "formats/zero_equal.txt": lambda value: int(value == 0),
        "nist-2020/gf256-84310-mult.slp": lambda value: multiply(value & 255, value >> 8),
        "derived/ascon-sbox.slp": ASCON.__getitem__,
        "derived/present-sbox.slp": lambda value: int("C56B90AD3EF84712"[value], 16),
        "derived/gift-sbox.slp": lambda value: int("1A4C6F392DB7508E"[value], 16),
    }.items():
        circuit = Circuit.load(outside_data / "circuits" / name, bit_order="lsb0")
        values = [0, *(rng.getrandbits(len(circuit.inputs)) for _ in range(300))]
        assert circuit.evaluate_all(values) == list(map(function, values)), name


def test_they_convert_to_every_format(outside_data):
    rng = random.Random(1)
    for path in files(outside_data)[::2]:
        circuit = Circuit.load(path)
        words = [rng.getrandbits(4096) for _ in circuit.inputs]
        for format in FORMATS:
            again = Circuit.parse(circuit.to_text(format))
            assert again.simulate(words, 4096) == circuit.simulate(words, 4096), (path.name, format)
            assert again.products == circuit.products
