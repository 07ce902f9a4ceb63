"""Each cipher, mode and extra has one home in subjects/, and nothing else in verify/ knows of it."""

import ast
import re
import sys
from collections import Counter
from pathlib import Path

import grimp
import networkx
import pytest

import aesgen
from aesgen import verify
from aesgen.verify import subjects
from tests.verify.folders import handwritten

ROOT = Path(verify.__file__).parent
LAYERS = ("build", "isa", "emulate", "symbolic", "check", "bench", "prove", "leak")


def files(*folders, suffixes=(".py",)):
    return [path for name in folders for path in (ROOT / name).rglob("*") if path.suffix in suffixes]


@pytest.fixture(scope="module")
def imports():
    """Late ones included."""
    return grimp.build_graph("aesgen", cache_dir=None)


def test_the_drivers_and_their_layers_name_no_subject():
    name = re.compile(r"(?<![a-z])(aes(?!gen)|aegis|chacha|drbg|ctr|cbc|cmac|ccm|gcm|two.bit)", re.IGNORECASE)
    found = {path: name.findall(path.read_text()) for path in files(*LAYERS, suffixes=(".py", ".c"))}
    assert len(found) > 30
    assert {path: names for path, names in found.items() if names} == {}


def test_subjects_import_no_driver_and_no_generator(imports):
    drivers = [f"verify.{name}" for name in ("check", "bench", "prove", "leak")]
    for name in (*drivers, "backends", "masking", "pipeline"):
        assert not imports.find_shortest_chains("aesgen.verify.subjects", f"aesgen.{name}")


def test_no_import_cycle(imports):
    modules = imports.find_descendants("aesgen.verify")
    graph = networkx.DiGraph({name: imports.find_modules_directly_imported_by(name) for name in modules})
    assert graph.has_edge("aesgen.verify.emulate", "aesgen.verify.emulate.emulator")
    assert list(networkx.simple_cycles(graph)) == []


def test_no_two_classes_share_a_name():
    trees = [ast.parse(path.read_text()) for path in files(*LAYERS, "subjects")]
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


NEW_SUBJECT = """
from aesgen.verify.emulate.suite import Suite, expect
from aesgen.verify.emulate.workload import Workload
from aesgen.verify.subjects import Subject

def applies(options):
    return options.cipher == "nought"

def gives_zero(machine, random):
    expect(machine.call("nought") == 0, "it gave something else")
    return "zero"

SUBJECT = Subject(
    suites=(Suite("nought", applies, gives_zero),),
    workloads=(Workload("nought", applies, lambda *given: ("nought", ()), "call", 0, is_headline=True),),
)
"""


def test_a_new_cipher_needs_one_module(tmp_path, monkeypatch):
    code, declared = {"nought": "li a0, 0; ret"}, "int aesgen_nought(void);"
    folder = handwritten(tmp_path / "out", "rv32i", "", code, declared, cipher="nought")
    monkeypatch.setattr("aesgen.verify.check.freshness.compare", lambda *given: "written by hand")

    def statuses():
        return {step.name: step.status for step in aesgen.check(folder).steps}

    assert statuses()["functions"] == "not run"
    (tmp_path / "nought.py").write_text(NEW_SUBJECT)
    monkeypatch.setattr(subjects, "__path__", [*subjects.__path__, str(tmp_path)])
    try:
        assert [statuses()[step] for step in ("nought", "functions")] == ["passed", "passed"]
        assert aesgen.bench(folder).headline.cost == 2
    finally:
        sys.modules.pop(f"{subjects.__name__}.nought", None)
