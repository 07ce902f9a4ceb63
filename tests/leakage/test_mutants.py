"""The simulator and the prover each catch every fault that tests/mutants.py plants."""

from functools import cache

import pytest

from aesgen import leak, prove
from aesgen.errors import AesgenWarning
from aesgen.verify.symbolic import Binary
from tests.mutants import MUTANTS, Enumeration, small_library, with_first_resources

SLOW_TARGETS = [pytest.param(target, marks=pytest.mark.slow) for target in ("cortex-m0", "rv32e", "rv64i")]


@pytest.fixture(scope="module")
def sound_run(tmp_path_factory):
    """The run of a circuit as the generator writes it, in which no checker finds a leak."""

    @cache
    def run(circuit, target):
        folder = tmp_path_factory.mktemp("sound")
        with pytest.warns(AesgenWarning):
            small_library(circuit, with_first_resources(target, tmp_path_factory.mktemp("core"))).write(
                folder
            )
        original = Enumeration(folder)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Binary, "build", lambda *_: original.binary)  # spares the compiler
            assert not original.leaks and leak(folder, 2000).ok and prove(folder).ok
        return original

    return run


@pytest.mark.parametrize("target", ["cortex-m4", "rv32i", *SLOW_TARGETS])
@pytest.mark.parametrize("name", MUTANTS)
def test_mutant(name, target, sound_run, tmp_path, monkeypatch):
    mutant, folder = MUTANTS[name], tmp_path / "out"
    original = sound_run(mutant.circuit, target)
    mutated = mutant.mutate(original, folder)
    monkeypatch.setattr(Binary, "build", lambda *_: mutated.binary)
    simulated, proof = leak(folder, 2000), prove(folder)
    assert mutant.leak in mutated.leaks
    assert simulated.verdict == proof.verdict == "leaks"
    if mutant.leak == "branch":
        assert "condition" in simulated.secret_dependence
        assert any("not constant-time" in finding.reason for finding in proof.findings)
        return
    assert mutated.output == original.output, "no test vector would notice this fault"
    found = {point.resource.split()[0] for each in simulated.leaks for point in each.points}
    named = {probe.resource.split()[0] for finding in proof.findings for probe in finding.probes}
    if mutant.leak == "value":
        assert "value" in found
        assert prove(folder, leakage="value").verdict == "leaks"
    else:
        assert mutated.leaks == found == named == {mutant.leak}
