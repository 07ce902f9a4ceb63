"""Faults that show only in some calls, or from some starting states.

Each mutant adds two shares in t0, as far as its condition leaves ones in t2. A run on numbers first shows
that t0 then gives the secret away.
"""

import random
import re
import shutil
from functools import cache
from itertools import product

import pytest

import aesgen
from aesgen.progress import silent
from aesgen.verify.prove import machine_code
from aesgen.verify.prove.strategy import prove_trace
from aesgen.verify.subjects import scenarios_for
from aesgen.verify.symbolic import RNG, Binary, Caller, Observer, Scenario
from tests.proof.test_folders import compiled
from tests.verify.folders import edit, generated

slow = pytest.mark.slow
ONES = 2**32 - 1
SMALL = {"layout": "packed", "optimize": "size", "encrypt_only": True}


class Numbers:
    """Every secret word is the same, and every unknown word is all ones."""

    is_keying, apply = False, None  # numbers need no operation of a domain

    def __init__(self, secret, seed):
        self.secret, self._source = secret, random.Random(seed)

    def random(self):
        return self._source.getrandbits(32)

    def public(self):
        return ONES

    def sharing(self, secret, shares):
        mask = self.random()
        return self.secret ^ mask, mask


def witnessed(binary, scenario, secret, seed):
    executor, seen = binary.executor(Numbers(secret, seed), Observer()), []
    t0 = binary.isa.number("t0")
    executor.before[binary.image.symbols["witness"].address] = lambda: seen.append(executor.registers[t0])
    scenario.run(Caller(binary, executor))
    return seen


def assert_caught(folder, name, monkeypatch):
    binary = Binary.build(folder)
    (scenario,) = (each for each in scenarios_for(binary) if each.name == name)
    runs = [witnessed(binary, scenario, secret, seed) for seed, secret in enumerate((0, 0, ONES, ONES))]
    assert any(a == b != c == d for a, b, c, d in zip(*runs, strict=True))
    monkeypatch.setattr(Binary, "build", lambda *_: binary)
    for module in ("prove.folder", "leak.tape"):
        monkeypatch.setattr(f"aesgen.verify.{module}.scenarios_for", lambda _: [scenario])
    assert aesgen.prove(folder).verdict == "leaks"
    assert aesgen.leak(folder, 1000).verdict == "leaks"


def combining(shares, condition):
    sum_ = f"lw t0, 0({shares}); lw t1, 4({shares}); and t1, t1, t2; xor t0, t0, t1"
    return f"{condition}; {sum_}; .global witness; witness:"


def plant(folder, *edits):
    path = folder / "aesgen_kernels.S"
    text = path.read_text()
    for after, lines in edits:
        text, count = re.subn(rf"^{after}.*\n", rf"\g<0>{lines}\n", text, count=1, flags=re.M)
        assert count
    path.write_text(text)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    @cache
    def make(kind):
        folder = tmp_path_factory.mktemp(kind) / "out"
        if kind == "circuit":
            return compiled(folder, target="rv32i", leakage="value")
        return generated(folder, target="rv32i", leakage="value", modes=("ctr",), **SMALL)

    return make


ENTRY, KEEP_INPUT = "aesgen_kernel_circuit:", ("aesgen_kernel_circuit:", "mv tp, a2")
CIRCUIT_MUTANTS = {
    "a register that is not zero": [(ENTRY, combining("a2", "mv t2, s11"))],
    "a dirty stack": [(ENTRY, combining("a2", "lw t2, -2000(sp)"))],
    "dirty output": [(ENTRY, combining("a2", "lw t2, 0(a1); xor t1, a1, a2; bnez t1, 9f; li t2, 0; 9:"))],
    "in place": [(ENTRY, combining("a2", "xor t2, a1, a2; seqz t2, t2; neg t2, t2"))],
    "a second call": [
        (ENTRY, "lw t0, 4(a2); xor t0, t0, tp; lw tp, 0(a2); .global witness; witness:"),
    ],
    "what the callback leaves": [
        KEEP_INPUT,
        (r"refill:\n(?:.*\n)*?\s+jalr ", combining("tp", "mv t2, a7")),
    ],
    "a failed source": [KEEP_INPUT, (r"\.Lfailed:", combining("tp", "li t2, -1"))],
}


@pytest.mark.parametrize("name", CIRCUIT_MUTANTS)
def test_a_fault_in_a_circuit(name, original, tmp_path, monkeypatch):
    folder = shutil.copytree(original("circuit"), tmp_path / "mutant")
    plant(folder, *CIRCUIT_MUTANTS[name])
    assert_caught(folder, "circuit", monkeypatch)


def test_a_source_may_fail_with_a_negative_number(original, tmp_path):
    folder = shutil.copytree(original("circuit"), tmp_path / "mutant")
    code = (folder / "aesgen_kernels.S").read_text()
    (folder / "aesgen_kernels.S").write_text(code.replace("bnez a0, .Lfailed", "bgtz a0, .Lfailed"))
    with pytest.raises(aesgen.AesgenError, match="returned 0 instead of -3"):
        aesgen.prove(folder)


@pytest.mark.parametrize(
    ("kernel", "condition", "scenario"),
    [
        pytest.param("encrypt", "li t2, -1", "plain blocks", id="key shares in the plain kernel"),
        pytest.param("encrypt", "slti t2, a4, 2; addi t2, t2, -1", "plain blocks", id="batches", marks=slow),
        pytest.param(
            "encrypt_shared", "slli t2, a2, 31; srai t2, t2, 31", "shared blocks", id="unaligned", marks=slow
        ),
    ],
)
def test_a_fault_in_a_cipher(kernel, condition, scenario, original, tmp_path, monkeypatch):
    folder = shutil.copytree(original("cipher"), tmp_path / "mutant")
    plant(folder, (f"aesgen_kernel_{kernel}:", combining("a1", condition)))
    assert_caught(folder, scenario, monkeypatch)


@slow
def test_a_fault_in_the_second_chunk_of_ctr(original, tmp_path, monkeypatch):
    folder = shutil.copytree(original("cipher"), tmp_path / "mutant")
    count = "        count(chunk, size / 16, &counter);\n"
    lines = combining("%0", "li t2, -1")
    fault = f'if (done >= CHUNK_BYTES) __asm__("{lines}" : : "r"(ctx->round_keys) : "t0", "t1", "t2");\n'
    edit(folder / "aesgen_ctr.c", count, count + fault)
    assert_caught(folder, "ctr", monkeypatch)


def two_shares_meet(size, skew, shares, word):
    return any((skew + at) // word == (skew + at + size) // word for at in range((shares - 1) * size))


@pytest.mark.parametrize(
    ("target", "order"),
    [
        ("cortex-m4", 1),
        *(
            pytest.param(*case, marks=slow)
            for case in (
                ("cortex-m4", 2),
                ("cortex-m0", 3),
                ("rv32i", 1),
                ("rv32i", 3),
                ("rv64i", 1),
                ("rv64i", 2),
            )
        ),
    ],
)
def test_a_refresh_leaks_exactly_where_a_word_holds_two_shares_of_a_byte(target, order, tmp_path):
    binary = Binary.build(generated(tmp_path, target=target, order=order, **SMALL))
    word, verdicts = binary.isa.word_bytes, {}
    for size, skew in product(range(1, 2 * word), range(word)):

        def refresh(caller, size=size, skew=skew):
            caller.expect_the_worst()
            shares = caller.shared("x", size, skew=skew, bytewise=True)
            caller.call("refresh_shares", shares, (order + 1) * size, *RNG)

        trace = machine_code.record(
            binary, Scenario("", "", refresh), binary.manifest.claim.resources, silent
        )
        verdicts[size, skew] = prove_trace(trace, order).verdict
    meeting = {layout for layout in verdicts if two_shares_meet(*layout, order + 1, word)}
    assert {layout for layout, verdict in verdicts.items() if verdict != "proved"} == meeting
    assert {size for size, _ in meeting} == set(range(1, word))
    if order == 1:  # with more probes, the search for a witness may give up first
        assert {verdicts[layout] for layout in meeting} == {"leaks"}
