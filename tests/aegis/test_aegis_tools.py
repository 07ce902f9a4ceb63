"""`check`, `bench`, `prove` and `leak` on AEGIS, and what they make of a broken output."""

from random import Random

import pytest

import aesgen
from aesgen.ir.builder import Builder
from aesgen.verify.emulate import Fault, load
from aesgen.verify.prove.graph import Kind
from aesgen.verify.prove.verdict import Verdict
from aesgen.verify.subjects.aegis import AEGIS
from aesgen.verify.subjects.chunked.errors import failing_source, late_ad
from aesgen.verify.subjects.chunked.suites import ad_in_pieces, forgeries
from tests.proof.test_joins import only_scenarios
from tests.verify.folders import generated

slow = pytest.mark.slow


def output(folder, target, order, cipher="aegis128l", **options):
    return generated(folder, cipher=cipher, target=target, order=order, **options)


@pytest.mark.parametrize(
    ("target", "order", "cipher"),
    [
        ("c64", 1, "aegis256"),
        ("rv32i", 0, "aegis128l"),
        pytest.param("cortex-m0", 1, "aegis128x2", marks=slow),
        pytest.param("cortex-m4", 3, "aegis128l", marks=slow),
    ],
)
@pytest.mark.sampled(2)
def test_check_passes(tmp_path, target, order, cipher):
    assert aesgen.check(output(tmp_path, target, order, cipher)).ok


@pytest.mark.parametrize(
    ("suite", "old", "new", "complaint"),
    [
        (forgeries, "if (status != 0 && len != 0) wipe(out, len);", "", "did not zero its output"),
        (ad_in_pieces, "ad_len += len", "ad_len = len", "the tag after aegis_finish"),
        (late_ad, "|| state->progress.len != 0", "", "aegis_ad_update returned 0"),
        (failing_source, "return stream_take(ABSORB", "return take(ABSORB", "ad_update changed the state"),
    ],
    ids=["forgery", "pieces", "late", "failure"],
)
@pytest.mark.sampled(2)
def test_check_notices_a_fault(tmp_path, suite, old, new, complaint):
    source = output(tmp_path, "c64", 1, "aegis256") / "aesgen.c"
    assert old in source.read_text()
    source.write_text(source.read_text().replace(old, new))
    with load(tmp_path) as machine, pytest.raises(Fault, match=complaint):
        suite(AEGIS, machine, Random(0))


@pytest.mark.parametrize(
    ("target", "order", "goal"),
    [("cortex-m4", 0, 75), ("rv32i", 0, 60), pytest.param("cortex-m4", 1, 280, marks=slow)],
)
def test_the_modelled_cost_of_a_byte(tmp_path, target, order, goal):
    assert 0 < aesgen.bench(output(tmp_path, target, order)).figures["aegis encrypt"].cost <= goal


@pytest.mark.slow
def test_the_masked_program_is_proved(tmp_path):
    report = aesgen.prove(output(tmp_path, "ssse3", 1))
    assert report.verdict == "proved"
    assert {"aesgen_aegis_encrypt", "aesgen_aegis_decrypt"} <= {
        name for proof in report.proofs for name in proof.functions
    }


@slow
@pytest.mark.parametrize(
    ("target", "order", "leakage"),
    [
        ("cortex-m4", 1, "transition"),
        ("rv32i", 1, "transition"),
        ("cortex-m4", 2, "transition"),
        ("ssse3", 2, "value"),
    ],
)
def test_whole_messages_are_proved(tmp_path, target, order, leakage):
    report = aesgen.prove(output(tmp_path, target, order))
    assert (report.verdict, report.leakage) == ("proved", leakage)


@pytest.mark.parametrize("order", [1, pytest.param(2, marks=slow)])
def test_a_forgery_may_give_out_the_verdict_and_no_more(tmp_path, monkeypatch, order):
    only_scenarios(monkeypatch, "aegis forgery")
    if order > 1:  # at order 1, the proofs of whole messages show that sound code passes
        assert not aesgen.prove(output(tmp_path / "sound", "c64", order)).proofs[0].findings
    keep = Builder.keep
    monkeypatch.setattr(Builder, "keep", lambda b, x, lanes: keep(b, x, 3 if lanes == 1 else lanes))
    aesgen.generate(cipher="aegis128l", target="c64", order=order).write(tmp_path / "two bits")
    report = aesgen.prove(tmp_path / "two bits")
    assert report.verdict == "leaks" and "only one verdict" in report.findings[0].reason


@slow
def test_a_forgery_is_not_proved_if_a_mask_of_its_verdict_serves_elsewhere(tmp_path, monkeypatch):
    only_scenarios(monkeypatch, "aegis forgery")
    judge = Verdict.__call__

    def giving_all_away(verdict, value):
        verdict._graph.given_away.update(word for word in verdict._graph.words if word.kind is Kind.RANDOM)
        return judge(verdict, value)

    monkeypatch.setattr(Verdict, "__call__", giving_all_away)
    (finding,) = aesgen.prove(output(tmp_path, "c64", 1)).proofs[0].findings
    assert finding.verdict == "unknown" and "also masks something else" in finding.reason


@slow
def test_no_leak_is_simulated(tmp_path):
    assert aesgen.leak(output(tmp_path, "cortex-m4", 1), traces=1000).ok


@slow
def test_code_that_ignores_transitions_leaks_them(tmp_path):
    folder = output(tmp_path, "cortex-m4", 1, leakage="value")
    assert aesgen.prove(folder, leakage="transition").verdict == "leaks"
