"""What `check` counts as a kernel's stack, and the memory that it gives back."""

import gc
import subprocess
import sys

import pytest

import aesgen
from aesgen.collector import collector_paused
from aesgen.verify.emulate import load
from aesgen.verify.emulate.emulator import Emulator
from tests.verify.folders import generated, handwritten

SOURCE = """
int aesgen_source(void) { char deep[2000] = {1}; __asm__ volatile("" : : "r"(deep) : "memory"); return 0; }
"""
# The first writes below its frame before it calls the source, and the second after.
KERNELS = {
    "before": "sw zero, -40(sp); addi sp, sp, -16; sw ra, 0(sp); jalr a0; lw ra, 0(sp); addi sp, sp, 16; ret",
    "after": "addi sp, sp, -16; sw ra, 0(sp); jalr a0; lw ra, 0(sp); addi sp, sp, 16; sw zero, -80(sp); ret",
}


def test_a_random_source_in_the_library_is_not_part_of_a_kernel(tmp_path):
    with load(handwritten(tmp_path, "rv32i", SOURCE, KERNELS, "int aesgen_source(void);")) as machine:
        for kernel, depth in (("before", 40), ("after", 80)):
            machine.call(kernel, machine.address("source"))
            assert machine.kernel_stack_used == depth
            assert machine.stack_used >= 2000


@pytest.mark.slow
@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m4", "rv32e"])
def test_check_passes_with_the_mask_generator(tmp_path, target):
    report = aesgen.check(generated(tmp_path, target=target, with_="drbg", encrypt_only=True))
    assert report, str(report)


def test_check_leaves_no_emulator_behind(tmp_path):
    def emulators():
        return sum(type(each) is Emulator for each in gc.get_objects())

    aesgen.compile("affine", target="rv32i").write(tmp_path)
    gc.collect()
    before = emulators()
    with collector_paused():
        assert aesgen.check(tmp_path)
        assert emulators() == before


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it sets a limit on addresses")
def test_twenty_folders_fit_in_8_gigabytes_of_addresses(tmp_path):
    folders = [
        generated(tmp_path / name, target=name, order=0) for name in ("cortex-m4", "rv32i", "wasm128", "neon")
    ]
    command = [sys.executable, "-m", "aesgen", "check", *folders * 5]
    result = subprocess.run(["bash", "-c", 'ulimit -v 8000000; "$@"', "-", *command], capture_output=True)
    assert result.returncode == 0, result.stderr
