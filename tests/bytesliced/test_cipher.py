"""Bytesliced AES passes `check` on every vector target, with every S-box and key size."""

from itertools import cycle

import pytest

import aesgen
from aesgen.circuit import Circuit
from tests.extras.tools import require_processor
from tests.verify.folders import generated

TARGETS = ("ssse3", "avx2", "avx512", "neon", "wasm128")
SBOXES = ("tower", "addition-chain", "normal-basis")
QUICK = [
    ("ssse3", "tower", 128, 1, "speed"),
    ("avx2", "normal-basis", 192, 0, "speed"),
    ("neon", "addition-chain", 256, 1, "size"),
    ("wasm128", "tower", 128, 5, "speed"),
]
_SETTINGS = zip(cycle((128, 192, 256, 192)), cycle((1, 2, 3, 0, 4, 7, 31)), cycle(("speed", "speed", "size")))
SLOW = [(target, sbox, *next(_SETTINGS)) for target in TARGETS for sbox in SBOXES]


@pytest.mark.parametrize(
    ("target", "sbox", "bits", "order", "optimize"),
    QUICK + [pytest.param(*case, marks=pytest.mark.slow) for case in SLOW],
)
@pytest.mark.sampled(4)
def test_check(tmp_path, target, sbox, bits, order, optimize):
    require_processor(target)
    options = {"target": target, "cipher": f"aes{bits}", "order": order, "optimize": optimize}
    generated(tmp_path, layout="bytesliced", sbox=sbox, inverse_sbox=f"{sbox}-inverse", **options)
    report = aesgen.check(tmp_path)
    assert report.ok, report


def test_a_users_own_circuit_is_kept_in_the_manifest(tmp_path):
    (path := tmp_path / "mine.circuit").write_text(Circuit.load("tower").to_text().replace("d14", "inverse"))
    library = aesgen.generate(target="ssse3", layout="bytesliced", sbox=path, modes=())
    assert "/* inverse share 1 */" in library.files["aesgen_kernels.c"]
    library.write(tmp_path / "out")
    path.unlink()
    assert aesgen.generate(from_=tmp_path / "out").files == library.files
