"""GHASH by the core's multiplier."""

import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import aesgen
from aesgen.data import data_folder
from aesgen.verify.emulate import load
from aesgen.verify.subjects.modes.reference import multiply

ONES = b"\xff" * 16
BLOCKS = st.binary(min_size=16, max_size=16)
KERNEL = """
int API(kernel_ghash)(const API(source) *, void *, void *, const void *, size_t);
int harness_ghash(void *total, void *key, const void *in) { return API(kernel_ghash)(0, total, key, in, 1); }
"""


@pytest.fixture(scope="module")
def unmasked(folders):
    return load(folders("cortex-m4", 0, modes=("gcm",), encrypt_only=True), harness={"ghash": KERNEL})


@given(block=st.just(ONES) | BLOCKS, key=BLOCKS)
@example(block=ONES, key=b"\x41" + ONES[1:])  # its series starts with 128 ones, which fill every column
def test_no_carry_spoils_a_product_of_integers(unmasked, block, key):
    total = unmasked.buffer(bytes(16))
    assert unmasked.call("harness_ghash", total, unmasked.buffer(key), block) == 0
    assert total.read() == multiply(block, key)


def test_c_has_no_use_for_the_features_of_a_multiplier(tmp_path):
    text = (data_folder("targets") / "c32.toml").read_text()
    with_features = re.sub(r"(?m)^features = .*", 'features = ["dsp", "constant-time-multiply"]', text)
    assert with_features != text
    (file := tmp_path / "mine.toml").write_text(with_features)
    assert aesgen.generate(target=str(file), order=0, modes="gcm", encrypt_only=True).files


@pytest.mark.parametrize(
    ("target", "order", "multiplies"),
    [("cortex-m4", 0, True), ("cortex-m4", 1, False), ("cortex-m3", 0, False)],
)
def test_the_multiplier_is_used_only_where_it_is_constant_time_and_meets_no_share(
    folders, target, order, multiplies
):
    folder = folders(target, order, modes=("gcm",), encrypt_only=True)
    assert (
        bool(re.search(r"^ +(muls?|smmla) ", (folder / "aesgen_kernels.S").read_text(), re.M)) == multiplies
    )
