"""Calls the C API of an output folder, in the same way on every machine.

with load("out") as machine:
    ctx, out = machine.new("ctx"), machine.buffer(16, offset=1)
    assert machine.call("init", ctx, key, len(key), *machine.rng) == 0
    assert machine.call("encrypt", ctx, out, block, 16) == 0
    print(out.read().hex(), machine.random.bytes_drawn)
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from aesgen.manifest import Manifest
from aesgen.verify.build.image import Image
from aesgen.verify.build.toolchain import build_image
from aesgen.verify.emulate.machine import Argument, Machine
from aesgen.verify.emulate.memory import Buffer, Fault
from aesgen.verify.emulate.randomness import RandomSource
from aesgen.verify.extra import require

__all__ = ["Argument", "Buffer", "Fault", "Machine", "RandomSource", "load", "start"]


def load(
    folder: str | Path,
    cc: str | None = None,
    flags: Sequence[str] = (),
    harness: Mapping[str, str] | None = None,
) -> Machine:
    """Build a folder and start it. The arguments are those of `build_image`."""
    manifest = Manifest.read(folder)
    return start(build_image(folder, manifest, cc, flags, harness), manifest)


def start(image: Image, manifest: Manifest) -> Machine:
    """A fresh machine for an image that is already built."""
    match manifest.target.build.machine:
        case "native":
            from aesgen.verify.emulate.native import NativeMachine

            return NativeMachine(image, manifest)
        case "wasm32":
            require("wasmtime")
            from aesgen.verify.emulate.wasm import WasmMachine

            return WasmMachine(image, manifest)
        case _:
            require("unicorn", "numpy")
            from aesgen.verify.emulate.emulator import Emulator

            return Emulator(image, manifest)
