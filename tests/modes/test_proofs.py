"""`prove` and `leak` reach the kernels of the modes."""

import re
import shutil

import pytest

import aesgen
from aesgen.ciphers.aes.modes import reveal
from aesgen.ir.interpreter import Interpreter
from tests.proof.test_joins import only_scenarios
from tests.verify.folders import edit

MODES = {"modes": ("cmac", "ccm", "gcm"), "encrypt_only": True}
slow = pytest.mark.slow


def proved_functions(folder):
    report = aesgen.prove(folder)
    assert report.ok, report
    return {function.removeprefix("aesgen_") for proof in report.proofs for function in proof.functions}


@slow
@pytest.mark.parametrize(("target", "order"), [("c16", 1), ("c32", 2), ("c64", 1), ("ssse3", 1)])
def test_every_kernel_of_a_masked_program(folders, target, order, monkeypatch):
    folder, ran, run = folders(target, order, **MODES), set(), Interpreter.run
    monkeypatch.setattr("aesgen.verify.prove.workers.MOST_WORKERS", 1)  # so that `ran` is filled here
    monkeypatch.setattr(Interpreter, "run", lambda self, name, *args: ran.add(name) or run(self, name, *args))
    kernels = {
        name
        for mode in MODES["modes"]
        for name in re.findall(r"aesgen_kernel_(\w+)", (folder / f"aesgen_{mode}.c").read_text())
    }
    assert {"cmac", "ccm_decrypt", "gcm_encrypt"} <= proved_functions(folder)
    assert {"ghash", "ghash_groups", "compare_block"} <= kernels <= ran


@slow
@pytest.mark.parametrize(("target", "order"), [("cortex-m4", 1), ("cortex-m4", 2), ("rv32i", 1)])
def test_machine_code(folders, target, order):
    called = {"cmac_update", "cmac_finish_verify", "ccm_encrypt", "gcm_finish", "gcm_decrypt"}
    assert called <= proved_functions(folders(target, order, layout="fixsliced", **MODES))


@pytest.mark.parametrize(
    ("scenario", "verdict", "reason"),
    [
        ("cmac whole", "leaks", "only one verdict"),
        pytest.param("gcm other verdicts", "leaks", "only one verdict", marks=slow),
        pytest.param("ccm decrypt", "unknown", "depends on data", marks=slow),
    ],
)
def test_a_verdict_of_two_bits_is_not_proved(tmp_path, monkeypatch, scenario, verdict, reason):
    only_scenarios(monkeypatch, scenario)
    unmask = reveal._unmask
    monkeypatch.setattr(reveal, "_unmask", lambda b, word, bits: unmask(b, word, b.xor(bits, b.const(2))))
    aesgen.generate(target="c64", modes=scenario.split()[:1], encrypt_only=True).write(tmp_path)
    report = aesgen.prove(tmp_path)
    assert report.verdict == verdict and reason in report.findings[0].reason


@slow
def test_the_simulator_finds_no_leak(folders):
    report = aesgen.leak(folders("cortex-m4", 1, **MODES), traces=1000)
    assert report.ok, report
    assert "aesgen_gcm_decrypt" in report.functions


@slow
def test_c_that_combines_shares_is_found_out(folders, tmp_path):
    folder = shutil.copytree(folders("cortex-m4", 1, modes=("cmac",), encrypt_only=True), tmp_path / "faulty")
    ending = "    wipe(work, sizeof *work);\n    return status;"
    combine = "*(volatile uint32_t *)work->shared = work->shared[0][0] ^ work->shared[0][4];"
    edit(folder / "aesgen_cmac.c", ending, combine + ending)
    assert aesgen.prove(folder).verdict == "leaks"
