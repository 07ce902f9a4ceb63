"""Each suite of `check` fails on the fault that it is there for."""

from random import Random

import pytest

from aesgen.verify.emulate import Fault, load, start
from aesgen.verify.subjects.aes import errors as aes_errors
from aesgen.verify.subjects.aes import suites as aes
from aesgen.verify.subjects.keyed import refresh
from tests.verify.folders import generated

# Function -> its parameters. Each is replaced by one that calls the real one as REAL.
BLOCKS = "aesgen_ctx *ctx, uint8_t *out, const uint8_t *in, size_t len"
FUNCTIONS = {
    "encrypt": BLOCKS,
    "decrypt": BLOCKS,
    "init": "aesgen_ctx *ctx, const uint8_t *key, size_t len, aesgen_rng rng, void *state",
    "encrypt_shared": "aesgen_ctx *ctx, uint8_t *shares, size_t len",
    "refresh_shares": "uint8_t *shares, size_t len, aesgen_rng rng, void *state",
    "wipe": "aesgen_ctx *ctx",
}

# The function, its faulty body, the suite, and the complaint.
FAULTS = [
    ("decrypt", "int r = REAL; out[15] ^= 1; return r;", aes.fips_197, "decrypt, Appendix B"),
    ("encrypt", "int r = REAL; out[len - 1] ^= len > 64; return r;", aes.random_blocks, "encrypt of"),
    ("encrypt", "if (out == in) out[0] ^= 1; return REAL;", aes.random_blocks, "in place"),
    ("decrypt", "int r = REAL; out[0] ^= (uintptr_t)in % 4 == 3; return r;", aes.random_blocks, "offset 3"),
    ("encrypt", "out[len] = 0; return REAL;", aes.random_blocks, "past a buffer"),
    ("encrypt", "aesgen_ctx c = *ctx; ctx = &c; return REAL;", aes.random_blocks, "refresh the key"),
    (
        "encrypt_shared",
        "int r = REAL; for (len /= 2; len--;) shares[len] ^= shares[len + AESGEN_BATCH_BYTES], "
        "shares[len + AESGEN_BATCH_BYTES] = 0; return r;",
        aes.on_shares,
        "fresh mask",
    ),
    ("encrypt", "len &= ~(size_t)15; return REAL;", aes_errors.bad_arguments, "returned 0, not -2"),
    ("decrypt", "if (len == 17) out[0] ^= 1; return REAL;", aes_errors.bad_arguments, "wrote to a buffer"),
    ("encrypt", "if (len) *(volatile uint8_t *)out |= 0; return REAL;", aes_errors.bad_arguments, "crashed"),
    ("init", "return ctx && len != 16 ? -2 : REAL;", aes_errors.bad_arguments, "after init with a short key"),
    ("encrypt", "int r = REAL; return r == -3 ? 0 : r;", aes_errors.failing_source, "returned 0, not -3"),
    ("decrypt", "int r = REAL; out[len - 1] |= r != 0; return r;", aes_errors.failing_source, "did not zero"),
    ("encrypt", "int r = REAL; if (r) (void)!REAL; return r;", aes_errors.failing_source, "went on"),
    ("wipe", "REAL; ((uint8_t *)ctx)[40] = 1;", aes_errors.wipe, "not zero"),
    ("refresh_shares", "return shares[0] ? 0 : REAL;", refresh.refresh_shares, "fresh mask"),
    ("refresh_shares", "int r = REAL; shares[0] ^= 1; return r;", refresh.refresh_shares, "the secret"),
]


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """One library with every fault, of which `harness_choose` switches one on."""
    folder = generated(tmp_path_factory.mktemp("faulty"), target="c32", cipher="aes128", order=1)
    renames = "".join(f"#define aesgen_{name} real_{name}\n" for name in FUNCTIONS)
    (folder / "aesgen.c").write_text(renames + (folder / "aesgen.c").read_text())
    harness = "static int fault;\nvoid harness_choose(int index) { fault = index; }\n"
    for name, parameters in FUNCTIONS.items():
        kind = "void" if name == "wipe" else "int"
        real = f"real_{name}({', '.join(text.split()[-1].strip('*') for text in parameters.split(','))})"
        bodies = [
            f"if (fault == {i}) {{ {body} }} else" for i, (of, body, *_) in enumerate(FAULTS) if of == name
        ]
        bodies.append("REAL;" if name == "wipe" else "return REAL;")
        harness += f"{kind} real_{name}({parameters});\n{kind} aesgen_{name}({parameters})\n"
        harness += "{\n" + "\n".join(bodies).replace("REAL", real) + "\n}\n"
    with load(folder, harness={"faults": harness}) as machine:
        return machine.image, machine.manifest


@pytest.mark.parametrize("index", range(len(FAULTS)), ids=[f"{case[0]}: {case[3]}" for case in FAULTS])
def test_a_fault_is_found(faulty, index):
    *_, suite, complaint = FAULTS[index]
    with start(*faulty) as machine:
        machine.call("harness_choose", index)
        with pytest.raises(Fault, match=complaint):
            suite(machine, Random(0))
