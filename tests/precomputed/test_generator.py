"""`--gadget precomputed`: its test of safety, its pads, its programs, and the folders that it writes."""

import re
import subprocess
from collections import Counter, defaultdict
from itertools import product
from random import Random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

import aesgen
from aesgen.ciphers.aes.stored_masks import StoredMasksAes
from aesgen.errors import AesgenError
from aesgen.ir.builder import SECRET, Builder
from aesgen.masking import mask_program, random_words
from aesgen.masking.composition import place_refreshes
from aesgen.masking.exposure import unknown
from aesgen.masking.precomputed import exposure
from aesgen.masking.precomputed.forms import Atoms
from aesgen.masking.precomputed.pads import Gates, choose_pads
from aesgen.verify.emulate import load
from aesgen.verify.subjects.aes.reference import xor_bytes
from tests.generator.programs import Bytes, unmasked
from tests.verify.folders import generated

PRECOMPUTED = {"gadget": "precomputed"}


def test_no_words_are_called_safe_that_enumeration_shows_to_leak():
    """Each word comes with its truth table, over two secret bits and then four random ones."""
    random, verdicts, cases = Random(1), Counter(), list(product((0, 1), repeat=6))
    for _ in range(600):
        atoms = Atoms()
        words = [(atoms.secret() if k < 2 else atoms.random(), [case[k] for case in cases]) for k in range(6)]
        for _ in range(8):
            (x, u), (y, v) = random.sample(words, 2)
            if random.random() < 0.3:
                words.append((atoms.function("and", x, y), [i & j for i, j in zip(u, v, strict=True)]))
            else:
                words.append((x ^ y, [i ^ j for i, j in zip(u, v, strict=True)]))
        forms, tables = zip(*random.sample(words[6:], random.randint(1, 3)), strict=True)
        seen = list(zip(*tables, strict=True))
        is_safe = len({tuple(sorted(seen[at : at + 16])) for at in range(0, 64, 16)}) == 1
        verdicts[atoms.safe(forms), is_safe] += 1
    assert verdicts[True, False] == 0
    assert min(verdicts[True, True], verdicts[False, False]) > 100


def small_sbox(body):
    b = Builder(32)
    results = body(b, *(b.param(name, "word", SECRET) for name in "ab"))
    return place_refreshes(b.function("sbox", results, independent=True), 32).body


@pytest.mark.parametrize(
    ("names", "is_safe"),
    [
        *((names, True) for names in ("x&q x", "x&q q", "x&y y", "first second", "second result")),
        *((names, False) for names in ("x&q y&p", "x&q x&y", "x&q y", "x&q p", "x&y p", "r result")),
        ("first result", False),
    ],
)
def test_pairs_within_a_product(names, is_safe):
    sbox = small_sbox(lambda b, x, y: [b.and_(x, y)])
    gates = Gates(sbox, choose_pads(sbox))
    nodes = [*gates.inputs[0], *gates.inputs[1], gates.masks[0], *gates.words]
    named = dict(
        zip(["x", "p", "y", "q", "r", "x&q", "first", "x&y", "second", "y&p", "result"], nodes, strict=True)
    )
    assert gates.atoms.safe(named[name].form for name in names.split()) == is_safe


def test_a_word_times_its_own_complement_takes_a_pad_first():
    sbox = small_sbox(lambda b, x, y: [b.and_(x, b.op("not", x))])
    pads = choose_pads(sbox)
    assert ([op.kind for op in pads], len(set(pads.values()))) == (["refresh", "and"], 2)


def test_a_product_does_not_start_from_its_own_factor():
    sbox = small_sbox(lambda b, x, y: [b.xor(b.and_(x, y), x)])
    assert not Gates(sbox, {}).are_safe()
    assert len(choose_pads(sbox)) == 1


@pytest.mark.parametrize(
    ("target", "layout", "key_bytes", "sbox"),
    [
        ("c32", "fixsliced", 16, "boyar-peralta"),
        ("c16", "semi-fixsliced", 24, "tower-bits"),
        ("c64", "barrel", 32, "canright"),
        ("ssse3", "packed", 16, "boyar-peralta-shallow"),
        ("c64", "fixsliced", 24, "boyar-peralta"),
        ("avx2", "fixsliced", 32, "boyar-peralta"),
    ],
)
@pytest.mark.sampled(3)
def test_both_directions_are_right_and_renew_every_stored_word(target, layout, key_bytes, sbox):
    options = {"target": target, "layout": layout, "sbox": sbox, "inverse_sbox": f"{sbox}-inverse"}
    program, aes = unmasked(**options, cipher=f"aes{8 * key_bytes}", **PRECOMPUTED)
    machine, size = Bytes(mask_program(program, 1, "precomputed")), aes.constants["batch_bytes"]
    key, plain, mask = (Random(k).randbytes(n) for k, n in enumerate((key_bytes, size, size)))
    context, stored = machine.allocate(aes.details["context_bytes"]), aes.details["context_bytes"]
    assert stored == size * (1 + key_bytes // 4 + 7)
    machine.run("init", context, machine.put(key))
    before, data = machine.get(context, stored), machine.put(plain)
    machine.run("encrypt", context, data, data, 1)
    encrypted = machine.get(data, size)
    assert encrypted == Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(plain)
    change = xor_bytes(before, machine.get(context, stored))
    assert change == change[:size] * (stored // size)
    assert all(any(change[at : at + 4]) for at in range(0, size, 4))
    shares = machine.put(xor_bytes(encrypted, mask) + mask)
    machine.run("decrypt_shared", context, shares)
    assert xor_bytes(machine.get(shares, size), machine.get(shares + size, size)) == plain
    for entry in ("encrypt", "decrypt_shared"):
        assert random_words(machine.program.entry(entry).body) * program.word_bits // 8 <= 48 * size // 16


def test_a_cipher_whose_masks_would_cancel_is_refused(monkeypatch):
    """Without its S-box, a round would add two words under the keys' masks."""
    monkeypatch.setattr(StoredMasksAes, "_substitute_and_shift", lambda self, number, b, values: values)
    with pytest.raises(AesgenError, match="masks cancel in add-round-key"):
        aesgen.generate(**PRECOMPUTED)


@pytest.mark.parametrize(
    ("options", "way_out"),
    [
        ({"order": 0}, "--order 1"),
        ({"order": 2}, "--order 1"),
        ({"optimize": "size"}, "--optimize latency"),
        ({"cipher": "aegis128l"}, "--gadget isw"),
        ({"target": "ssse3", "layout": "bytesliced"}, "another layout"),
    ],
)
def test_refusals(options, way_out):
    with pytest.raises(AesgenError, match=f"precomputed.*{way_out}"):
        aesgen.generate(**PRECOMPUTED, **options)


@pytest.mark.parametrize("call", [aesgen.compile, aesgen.mask])
def test_a_lone_circuit_is_refused(call):
    with pytest.raises(AesgenError, match=r"precomputed.*--gadget isw"):
        call("boyar-peralta", **PRECOMPUTED)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    options = {"target": "cortex-m4", "encrypt_only": True, "with_": "drbg"}
    return generated(tmp_path_factory.mktemp("precomputed"), **options, **PRECOMPUTED)


def test_the_c_builds_without_a_warning_or_an_optimiser(tmp_path):
    aesgen.generate(target="c32", gadget="precomputed", modes="none", encrypt_only=True).write(tmp_path)
    command = ["gcc", "-O0", "-Wall", "-Wextra", "-Werror", "-c", "aesgen_kernels.c"]
    subprocess.run(command, cwd=tmp_path, check=True)


def test_the_header_gives_the_trade(folder):
    header = " ".join((folder / "aesgen.h").read_text().replace("\n *", " ").split())
    assert "or the old and new content of one register" in header
    assert "second-order attack" in header


def stores_of_the_sbox(folder):
    """For each slot, what goes there in turn."""
    text, stores = (folder / "aesgen_kernels.S").read_text(), defaultdict(list)
    sbox = text[text.index("\nsbox_one_share:") : text.index(".size sbox_one_share")]
    for offset, label in re.findall(r"str \w+, \[sp, #(\d+)\] +// (\w+)", sbox):
        stores[offset].append(label)
    return [labels for labels in stores.values() if set(labels) != {"clear"}]


def test_no_slot_goes_from_a_wire_to_the_same_in_the_next_round(folder):
    stores = stores_of_the_sbox(folder)
    assert any(labels[1:] == ["clear"] for labels in stores)
    assert all(labels[0] != labels[-1] for labels in stores)


@pytest.mark.slow
def test_a_result_is_not_cleared_with_its_slot(tmp_path, monkeypatch):
    monkeypatch.setattr(exposure._OneShare, "in_earlier_run", lambda self, value: unknown())
    aesgen.generate(target="cortex-m4", modes=(), encrypt_only=True, **PRECOMPUTED).write(tmp_path)
    assert all(labels[-1] != "clear" for labels in stores_of_the_sbox(tmp_path))
    machine = load(tmp_path)
    assert machine.call("selftest", *machine.rng) == 0


@pytest.mark.slow
def test_masks_beyond_the_reach_of_one_load(tmp_path):
    machine = load(generated(tmp_path, target="rv64i", **PRECOMPUTED))
    assert machine.call("selftest", *machine.rng) == 0


@pytest.mark.slow
def test_the_goals_for_speed(folder):
    report = aesgen.bench(folder)
    assert report.figures["encrypt"].cost <= 3400
    assert report.true_costs["encrypt"].cost <= 3900


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"target": "c32"},
        {"target": "ssse3"},
        {"target": "cortex-m4", "with_": "drbg"},
        {"target": "cortex-m0"},
        {"target": "rv32i"},
        {"target": "cortex-m4", "modes": "cmac,ccm,gcm", "optimize": "latency", "encrypt_only": True},
    ],
    ids=str,
)
def test_checked_and_proved(tmp_path, options):
    aesgen.generate(**options, **PRECOMPUTED).write(tmp_path)
    assert aesgen.check(tmp_path).ok
    assert aesgen.prove(tmp_path).ok
