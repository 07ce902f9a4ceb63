"""The plain AES that judges generated code is itself judged by FIPS 197 and by OpenSSL."""

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from hypothesis import given
from hypothesis import strategies as st

from aesgen.verify.subjects.aes import reference
from aesgen.verify.subjects.aes.suites import EXAMPLES, EXPANDED_KEYS

# From Appendix A: the first word that is computed, and the last four.
EXPANSIONS = {
    16: ("a0fafe17", "d014f9a8c9ee2589e13f0cc8b6630ca6"),
    24: ("fe0c91f7", "e98ba06f448c773c8ecc720401002202"),
    32: ("9ba35411", "fe4890d1e6188d0b046df344706c631e"),
}


@pytest.mark.parametrize("size", EXPANSIONS)
def test_key_expansion(size):
    round_keys = reference.expand_key(bytes.fromhex(EXPANDED_KEYS[size]))
    assert len(round_keys) == size // 4 + 7
    assert (b"".join(round_keys)[size : size + 4].hex(), round_keys[-1].hex()) == EXPANSIONS[size]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example[0])
def test_examples(example):
    key, plain, cipher = map(bytes.fromhex, example[1:])
    assert reference.encrypt(key, plain) == cipher
    assert reference.decrypt(key, cipher) == plain


@given(st.sampled_from([16, 24, 32]), st.integers(0, 3), st.randoms(use_true_random=False))
def test_agrees_with_openssl(size, blocks, random):
    key, data = random.randbytes(size), random.randbytes(16 * blocks)
    oracle = Cipher(algorithms.AES(key), modes.ECB())
    assert reference.encrypt(key, data) == oracle.encryptor().update(data)
    assert reference.decrypt(key, data) == oracle.decryptor().update(data)
