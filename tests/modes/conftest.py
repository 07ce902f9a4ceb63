from functools import cache

import pytest

import aesgen
from aesgen.errors import CannotRun
from aesgen.verify.emulate import load
from aesgen.verify.subjects.modes.reference import SEAL

# The inner loop of the Monte Carlo test for CBC (AESAVS, section 6.4.2), inside the machine.
MONTE_CARLO = """
typedef int (*cbc)(API(ctx) *, uint8_t *, uint8_t *, const uint8_t *, size_t);
int harness_monte_carlo(cbc function, API(ctx) *ctx, uint8_t *iv, uint8_t *in, uint8_t *out)
{
    uint8_t next[16];
    int result = 0;
    for (int i = 0; i < 16; i++) out[i] = iv[i];
    for (int round = 0; round < 1000; round++) {
        for (int i = 0; i < 16; i++) next[i] = out[i];
        result |= function(ctx, iv, out, in, 16);
        for (int i = 0; i < 16; i++) in[i] = next[i];
    }
    return result;
}
"""


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    """By default with every mode."""

    @cache
    def folder(target, order, bits=128, **options):
        path = tmp_path_factory.mktemp("modes")
        options = {"modes": tuple(SEAL), **options}
        aesgen.generate(target=target, order=order, cipher=f"aes{bits}", **options).write(path)
        return path

    return folder


@pytest.fixture(scope="session")
def machines(folders):
    @cache
    def machine(target, order, bits=128, **options):
        try:
            loaded = load(folders(target, order, bits, **options), harness={"monte_carlo": MONTE_CARLO})
        except CannotRun as reason:
            pytest.skip(str(reason))
        loaded.instruction_limit *= 100
        return loaded

    return machine


@pytest.fixture(scope="session", params=[("c32", 1, 128), ("c16", 0, 192), ("c64", 0, 256)], ids=str)
def host(request, machines):
    """Each key size, and batches of two blocks, one and four."""
    return machines(*request.param)


@pytest.fixture(scope="session")
def masked(machines):
    return machines("c32", 1, 128)


@pytest.fixture(scope="session")
def firmware(machines):
    return machines("cortex-m4", 1, 128)
