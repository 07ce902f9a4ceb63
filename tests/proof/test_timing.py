"""Multiplications and divisions of a share, whose time may give it away."""

from functools import cache

import pytest

import aesgen
from aesgen.progress import silent
from aesgen.target import bundled_target
from aesgen.verify.build.image import Segment
from aesgen.verify.prove.machine_code import MachineSymbols, Recorder
from aesgen.verify.prove.strategy import prove_trace
from aesgen.verify.prove.trace import Trace
from aesgen.verify.symbolic import Executor
from tests.machine.snippets import CORES, assemble
from tests.proof.test_folders import compiled
from tests.verify.folders import edit

CODE = 0x10000
# Register 1 has a share, 2 a mask, 3 public data, and 4 a known number.
# The verdicts are on a core whose multiplier may stop early, and on one whose multiplier does not.
ANSWERS = {
    "thumb-2": {
        "udiv r0, r1, r4": ("leaks", "leaks"),
        "udiv r0, r4, r2": ("leaks", "leaks"),
        "udiv r0, r3, r4": ("proved", "proved"),
        "umull r0, r5, r1, r4": ("unknown", "proved"),
        "umull r0, r1, r4, r1": ("unknown", "proved"),
        "smmla r0, r3, r2, r2": ("unknown", "proved"),
        "smull r0, r5, r3, r2": ("unknown", "proved"),
        "umlal r0, r1, r3, r4": ("unknown", "proved"),
        "umull r1, r2, r3, r4": ("proved", "proved"),
        "mul r0, r1, r4": ("proved", "proved"),
        "uadd8 r0, r1, r1": ("proved", "proved"),
    },
    "rv32i": {
        ".insn r 0x33, 6, 1, x5, x6, x4": ("leaks", "leaks"),  # rem; x6 has the share
        ".insn r 0x33, 0, 1, x5, x6, x4": ("unknown", "proved"),  # mul
        ".insn r 0x33, 1, 1, x5, x4, x6": ("unknown", "proved"),  # mulh
        ".insn r 0x33, 0, 1, x5, x3, x4": ("proved", "proved"),
    },
}


@cache
def assembled(name):
    core = CORES[name]
    return dict(
        zip(ANSWERS[name], assemble(core, [f"{text}; {core.ending}" for text in ANSWERS[name]]), strict=True)
    )


def verdict(name, text, target):
    trace, core = Trace(32), CORES[name]
    symbols, code = (
        MachineSymbols(trace.graph),
        Segment(".text", CODE, assembled(name)[text], False, True, True),
    )
    executor = Executor(core.isa, [code], symbols, Recorder(trace, silent, bundled_target(target).features))
    share = symbols.sharing("a", 2)[0]
    values = {1 if core.is_arm else 6: share, 3: symbols.public(), 4: 7}
    for number, value in (values | ({2: symbols.random()} if core.is_arm else {})).items():
        executor.set_register(number, value)
    executor.observer.call("snippet")
    executor.call(CODE)
    return prove_trace(trace, 0).verdict


@pytest.mark.parametrize(("name", "text"), [(name, text) for name in ANSWERS for text in ANSWERS[name]])
def test_known_answer(name, text):
    assert (verdict(name, text, "cortex-m3"), verdict(name, text, "cortex-m4")) == ANSWERS[name][text]


@pytest.mark.parametrize(("target", "expected"), [("cortex-m3", "unknown"), ("cortex-m4", "proved")])
def test_a_folder_is_held_to_its_own_target(tmp_path, target, expected):
    folder = compiled(tmp_path / "out", target=target, order=0)
    entry = "aesgen_kernel_circuit:\n"
    edit(folder / "aesgen_kernels.S", entry, f"{entry}ldr r3, [r2]\numull r3, r12, r3, r3\n")
    assert aesgen.prove(folder).verdict == expected
