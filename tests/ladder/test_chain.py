"""`prove` and `leak` follow a key from one context into the next, and find code that unmasks it there."""

from dataclasses import replace

import pytest

import aesgen
from aesgen.ciphers.aes.modes import MODES
from aesgen.ciphers.aes.modes.handing import give_block, take_semiblock
from aesgen.ciphers.aes.modes.reveal import compare_block
from aesgen.ir.builder import Builder
from aesgen.verify import subjects
from aesgen.verify.prove.graph import Atoms, Graph, Kind, misused_random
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


def test_a_verdict_is_a_sum_of_single_bits():
    graph = Graph(32)
    bits_in_sum, (x, y), mask = Atoms(graph).bits_in_sum, graph.sharing(2), graph.atom(Kind.RANDOM)
    low, other = graph.and_(x, 1), graph.and_(y, 1)
    assert bits_in_sum(graph.xor(low, 1)) == 1
    assert bits_in_sum(graph.xor(low, other)) == 2
    assert bits_in_sum(graph.xor(graph.xor(low, graph.and_(mask, 0xFFFFFFFE)), mask)) == 2
    halves = [graph.and_(graph.xor(bit, mask), 0xFFFF) for bit in (low, other)]
    assert bits_in_sum(graph.xor(*halves)) == 2
    for wider in (graph.and_(x, 3), graph.xor(x, y), graph.xor(low, graph.and_(y, 3)), graph.xor(low, y)):
        assert bits_in_sum(wider) is None
    assert not graph.given_away


@pytest.mark.parametrize("use", ["mask", "factor", "moved", "one bit"])
def test_the_masks_in_a_partial_sum_of_a_verdict_may_serve_nothing_else(use):
    graph = Graph(32)
    (x, y, z), r, s, t = graph.sharing(3), *(graph.atom(Kind.RANDOM) for _ in range(3))
    first, second, third = (
        graph.xor(graph.xor(graph.and_(share, 1), one), other)
        for share, one, other in ((x, r, s), (y, r, t), (z, s, t))
    )
    assert list(map(Atoms(graph).bits_in_sum, (graph.xor(first, second), graph.xor(third, 1)))) == [2, 1]
    assert misused_random(graph) is None
    operand = graph.and_(third, 0xFF00) if use == "moved" else s
    secret = graph.and_(graph.sharing(3)[0], 1) if use == "one bit" else x  # many of those make a word
    misuse = (graph.and_ if use == "factor" else graph.xor)(operand, secret)
    assert misused_random(graph) is misuse


def test_the_size_of_a_proof_counts_the_passes_of_an_unwrapping(tmp_path):
    def size(modes):
        library = aesgen.generate(optimize="size", modes=modes, decrypt_only=True)
        return steps(tmp_path, library.manifest)

    assert size(("kw",)) * 7 == size(()) * 15
