"""A proof that is too large, or that runs out of memory, decides nothing. Workers change no result."""

import os
import signal

import pytest

import aesgen
from aesgen.errors import CannotRun
from aesgen.progress import silent
from aesgen.verify.isa.microcode import UnknownInstruction
from aesgen.verify.prove import workers
from aesgen.verify.prove.workers import side_by_side
from tests.proof.test_folders import compiled
from tests.verify.commands import run

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr("aesgen.verify.prove.workers.processors", lambda: 2)


def raising(error):
    def job(*_):
        raise error

    return job


def test_a_large_proof_is_refused_with_an_estimate(tmp_path, monkeypatch, capsys):
    folder = compiled(tmp_path / "out", target="rv32i")
    monkeypatch.setattr("aesgen.verify.prove.size.MOST_STEPS", 100)
    status, out, error = run(monkeypatch, capsys, "prove", folder)
    assert (status, out) == (3, "")
    assert "GiB" in error and "minutes" in error and "--large" in error
    assert aesgen.prove(folder, large=True).ok


@pytest.mark.slow
def test_the_highest_order_is_too_large(tmp_path):
    aesgen.generate(target="cortex-m4", order=31, encrypt_only=True, modes="none").write(tmp_path)
    with pytest.raises(CannotRun, match="--large"):
        aesgen.prove(tmp_path)


@pytest.mark.parametrize("command", ["prove", "leak", "check"])
def test_running_out_of_memory_exits_3(command, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("aesgen.manifest.Manifest.read", raising(MemoryError()))
    status, out, error = run(monkeypatch, capsys, command, compiled(tmp_path / "out", target="c32"))
    assert (status, out) == (3, "")
    assert error.startswith("aesgen: out of memory")


@forks
def test_results_come_in_order_from_other_processes():
    results = side_by_side([lambda _, k=k: (k, os.getpid()) for k in range(9)], silent)
    assert [k for k, _ in results] == list(range(9))
    assert os.getpid() not in {process for _, process in results}


def test_without_fork_the_jobs_run_here(monkeypatch):
    monkeypatch.setattr(workers.multiprocessing, "get_all_start_methods", lambda: ["spawn"])
    assert side_by_side([lambda _: os.getpid()] * 2, silent) == [os.getpid()] * 2


@forks
@pytest.mark.parametrize(
    ("job", "kind", "message"),
    [
        (raising(MemoryError()), MemoryError, None),
        (lambda _: os.kill(os.getpid(), signal.SIGKILL), CannotRun, "want of memory"),
        (raising(UnknownInstruction(4, "odd")), UnknownInstruction, "^the instruction .*odd"),
        (raising(KeyError("a bug")), RuntimeError, "KeyError: 'a bug'"),
    ],
    ids=["out of memory", "killed", "our error", "a bug"],
)
def test_a_worker_that_fails_gives_no_result(job, kind, message):
    with pytest.raises(kind, match=message):
        side_by_side([lambda _: 0, job, lambda _: 0], silent)
