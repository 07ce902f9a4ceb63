"""The generator's side of docs/cores.md."""

import re
from dataclasses import replace
from functools import cache

import pytest

import aesgen
from aesgen.backends.assembly import ISAS, assemble
from aesgen.backends.assembly.emitter import Emitter
from aesgen.backends.assembly.frame import Frame
from aesgen.backends.assembly.guard import Guard
from aesgen.ciphers.custom import circuit_entry
from aesgen.data import data_folder
from aesgen.errors import AesgenWarning
from aesgen.ir.memory import Sharings
from aesgen.ir.program import Program
from aesgen.masking import SCHEMES, mask_program
from aesgen.masking.exposure import owner, unknown
from aesgen.pipeline.targets import lacking_resources
from aesgen.target import FIRST_RESOURCES, THUMB_RESOURCES, bundled_target, bundled_targets
from aesgen.verify.emulate import load
from tests.verify.commands import run

SLOW = pytest.mark.slow


@cache
def masked(circuit):
    return mask_program(Program(32, (circuit_entry(aesgen.Circuit.load(circuit), Sharings(2, 4)),)), 1)


def target_file(folder, like, resources):
    text = (data_folder("targets") / f"{like}.toml").read_text()
    path = folder / "core.toml"
    path.write_text(re.sub(r"resources = \[[^]]*]", f"resources = {list(resources)}", text))
    return path


@pytest.mark.parametrize(
    ("core", "base", "resource"),
    [
        *(("cortex-m0", (), resource) for resource in (*FIRST_RESOURCES, *THUMB_RESOURCES)),
        *(("rv32e", (), resource) for resource in ("read-ports", "write-port")),
        *(
            ("rv32e", ("read-ports",), resource)
            for resource in ("stale-reads-1", "bus-port", "load-shifter", "jump-shadow")
        ),
        ("rv32e", ("read-ports", "stale-reads-1"), "stale-reads-4"),
    ],
)
def test_the_allocator_acts_on_every_leakage_resource(core, base, resource):
    core, program = bundled_target(core), masked("canright")

    def code(*resources):
        target = replace(core, leakage=replace(core.leakage, resources=resources))
        return assemble(program, target, "p", SCHEMES["isw"].exposures).routines[0].text

    assert code(*base, resource) != code(*base)


@pytest.mark.parametrize(("resources", "clears"), [(["read-ports"], 0), (["read-ports", "held-port"], 1)])
def test_a_load_does_not_separate_two_shares_in_the_held_port(resources, clears):
    core, program = bundled_target("rv32i"), masked("affine")
    frame = Frame(program, ISAS["riscv"](core), core.registers, resources, False, False)
    emit = Emitter(frame, Guard(frame, None, False))
    for share, register in enumerate(("a0", "a1")):
        emit.guard.hold(register, unknown(owner(share)))
    emit.plain("xor", "t0", "t1", "a0")
    emit.plain("load", "t2", "sp", imm=0)
    emit.plain("xor", "t0", "t1", "a1")
    assert len(emit.lines) == 3 + clears


@pytest.mark.parametrize(
    ("target", "order", "optimize"),
    [
        ("vexriscv", 1, "speed"),
        ("cortex-m0", 2, "size"),
        *(
            pytest.param(target, order, optimize, marks=SLOW)
            for target in ("cortex-m0", "cortex-m4", "rv32e", "rv64i", "rv32-zbkb", "vexriscv")
            for order, optimize in ((1, "size"), (2, "speed"), (3, "size"), (5, "speed"))
        ),
    ],
)
def test_a_circuit_with_no_stored_schedule_is_proved(tmp_path, target, order, optimize):
    aesgen.compile("canright", target=target, order=order, optimize=optimize).write(tmp_path)
    report = aesgen.prove(tmp_path)
    assert report.ok and report.resources == bundled_target(target).leakage.resources


def test_every_bundled_core_has_the_resources_of_its_kind():
    assert not [
        name for name, each in bundled_targets().items() if each.is_assembly and lacking_resources(each)
    ]


def test_an_old_target_file_keeps_its_resources_and_draws_a_warning(tmp_path):
    path = target_file(tmp_path, "rv32i", FIRST_RESOURCES)
    with pytest.warns(AesgenWarning, match="too few for a real core: add read-ports, stale-reads-1, "):
        claim = aesgen.compile("affine", target=path).manifest.claim
    assert claim.resources == FIRST_RESOURCES
    assert "too few" in claim.statement and "RTL" not in claim.statement


@pytest.mark.parametrize(("leakage", "warns"), [("transition", True), ("value", False)])
def test_the_command_warns_where_transitions_are_claimed(tmp_path, monkeypatch, capsys, leakage, warns):
    path = target_file(tmp_path, "cortex-m4", FIRST_RESOURCES)
    status, _, error = run(
        monkeypatch, capsys, "compile", "affine", "--target", path, "--leakage", leakage, "-o", tmp_path / "o"
    )
    assert status == 0 and error.startswith("warning: The leakage resources") == warns


@pytest.mark.parametrize(
    ("like", "resource", "message"),
    [
        ("cortex-m4", "read-ports", "thumb2 backend has no leakage resource 'read-ports'"),
        ("rv32i", "flags", "riscv backend has no leakage resource 'flags'"),
        ("rv32i", "bus-port", "'bus-port' needs 'read-ports'"),
    ],
)
def test_a_resource_that_does_not_apply_is_an_error(tmp_path, like, resource, message):
    with pytest.raises(aesgen.AesgenError, match=message):
        aesgen.compile("affine", target=target_file(tmp_path, like, [resource]))


def test_the_claim_says_where_its_rules_come_from_and_what_it_leaves_out():
    riscv = aesgen.compile("affine", target="vexriscv").manifest.claim.statement
    assert "not about gates" in riscv and "instruction cache hits" in riscv and "0.1.0" in riscv
    arm = aesgen.generate(target="cortex-m0", optimize="size", encrypt_only=True, modes="none")
    assert "published simulators" in arm.manifest.claim.statement
    assert "aesgen_refresh_shares is covered for shares of at least 4 bytes" in arm.manifest.claim.statement


def test_the_wiping_kernel_zeros_just_its_bytes(tmp_path):
    aesgen.compile("affine", target="cortex-m0").write(tmp_path)
    with load(tmp_path) as machine:
        for start in range(4):
            for length in range(14):
                memory = machine.buffer(b"\xff" * 20)
                machine.call("kernel_wipe", memory.address + start, length)
                assert memory.read() == (b"\xff" * start + bytes(length)).ljust(20, b"\xff")
