"""`prove` and `leak` follow a key from one context into the next, and find code that unmasks it there."""

from dataclasses import replace

import pytest

import aesgen
from aesgen.ciphers.aes.modes import MODES
from aesgen.ciphers.aes.modes.handing import give_block, take_semiblock
from aesgen.ciphers.aes.modes.reveal import compare_block
from aesgen.ir.builder import Builder
from aesgen.verify import subjects
from aesgen.verify.prove.size import steps
from aesgen.verify.subjects import ladder
from tests.verify.folders import edit

slow = pytest.mark.slow
M4 = {"target": "cortex-m4", "layout": "packed"}
UNWRAPPING = {"modes": ("kw",), "decrypt_only": True}
DERIVING = {"modes": ("cmac",), "encrypt_only": True}
CHAINS = {"unwrapped key": UNWRAPPING, "derived key": DERIVING}


@pytest.fixture
def only(monkeypatch):
    """Runs just the scenario of this name. A proof then ends as unknown, for the functions that it missed."""

    def choose(name):
        chosen = tuple(each for each in ladder.SUBJECT.scenarios if each.name == name)
        monkeypatch.setattr(subjects, "subjects", lambda: [subjects.Subject(scenarios=chosen)])

    return choose


def written(folder, **options):
    aesgen.generate(**options).write(folder)
    return folder


def first_proof(folder):
    return aesgen.prove(folder, large=True).proofs[0]


@slow
def test_a_whole_folder(tmp_path):
    report = aesgen.prove(written(tmp_path, target="c16", modes=("cmac", "kw")))
    assert report.ok, report
    for function in ("kw_unwrap_shared", "cmac_shared"):
        chain = ("aesgen_init_shared", f"aesgen_{function}", "aesgen_encrypt_shared")
        assert chain in [proof.functions for proof in report.proofs]


@slow
@pytest.mark.parametrize("scenario", CHAINS)
@pytest.mark.parametrize(
    "options",
    [
        M4,
        {"target": "rv32i", "optimize": "latency"},
        {**M4, "gadget": "precomputed"},
        {**M4, "gadget": "two-bit", "leakage": "value"},
        {**M4, "order": 2},
        {"target": "c16", "order": 2, "optimize": "size"},
        {"target": "ssse3", "layout": "bytesliced"},
        {**M4, "order": 0},
    ],
    ids=str,
)
def test_the_chain_is_proved(tmp_path, only, scenario, options):
    only(scenario)
    proof = first_proof(written(tmp_path, **options, **CHAINS[scenario]))
    assert (proof.verdict, len(proof.functions)) == ("proved", 3), proof


def whole(b, secret):
    return b.share(b.unmask(secret))


def one_bit(b, secret):
    bit = b.unmask(b.keep(secret, 1))
    return b.xor(b.keep(secret, 0xFFFFFFFE), bit)


def plant(monkeypatch, kernel, method, fault):
    """That kernel is written with another method of the builder. It still gives the right bytes."""

    def faulty(blocks):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Builder, method, fault)
            return kernel(blocks)

    def swapped(kernels):
        return tuple(faulty if each is kernel else each for each in kernels)

    for name, mode in MODES.items():
        changed = replace(mode, kernels=swapped(mode.kernels), inverse_kernels=swapped(mode.inverse_kernels))
        monkeypatch.setitem(MODES, name, changed)


def all_lanes(b, x, y, label=""):
    """The verdict keeps the lanes beside it, which say where the two differ."""
    return x if b._constants.get(y) == 1 else b.op("and", x, y, label=label)


@slow
@pytest.mark.parametrize(
    ("scenario", "fault"),
    [
        ("unwrapped key", (take_semiblock, "refresh", whole)),
        ("unwrapped key", (take_semiblock, "refresh", one_bit)),
        ("unwrapped key", (compare_block, "and_", all_lanes)),
        ("derived key", (give_block, "refresh", whole)),
    ],
    ids=["the key", "a bit of it", "more than the verdict", "a derived key"],
)
def test_a_marked_unmasking_is_not_trusted(tmp_path, monkeypatch, only, scenario, fault):
    only(scenario)
    plant(monkeypatch, *fault)
    proof = first_proof(written(tmp_path, **M4, **CHAINS[scenario]))
    assert proof.verdict == "leaks"
    assert "only one verdict may come out" in proof.findings[0].reason


@slow
@pytest.mark.parametrize("is_faulty", [False, True])
def test_the_simulator_sees_a_key_that_c_puts_together(tmp_path, only, is_faulty):
    only("unwrapped key")
    folder = written(tmp_path, **M4, **UNWRAPPING)
    if is_faulty:
        last = "    if (status != 0) clear_shares"
        edit(
            folder / "aesgen_kw.c",
            last,
            "*(volatile uint8_t *)number = key_shares[0] ^ key_shares[16];" + last,
        )
    report = aesgen.leak(folder, traces=400)
    assert "aesgen_kw_unwrap_shared" in report.functions
    assert (report.verdict == "leaks") == is_faulty, report


def test_the_size_of_a_proof_counts_the_passes_of_an_unwrapping(tmp_path):
    def size(modes):
        library = aesgen.generate(optimize="size", modes=modes, decrypt_only=True)
        return steps(tmp_path, library.manifest)

    assert size(("kw",)) * 7 == size(()) * 15
