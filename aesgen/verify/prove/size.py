"""How much a proof will take, judged before anything is built."""

from pathlib import Path

from aesgen.errors import CannotRun
from aesgen.manifest import Manifest
from aesgen.verify.build.toolchain import sources

MOST_STEPS = 1_000_000  # in one pass of a kernel
_STEPS_PER_RANDOM = 20  # a pair of shares in a product, with its loads and stores
_BYTES_PER_STEP, _SECONDS_PER_STEP = 12_000, 0.002  # over all the runs of a folder, and with transitions


def steps(folder: Path, manifest: Manifest) -> int:
    """Of the longest pass. Loops show in the randoms that it draws, and straight code in its lines."""
    randoms = max(manifest.randomness.values(), default=0) * 8 // manifest.target.word_bits
    lines = sum(path.read_bytes().count(b"\n") for path in sources(folder))
    return max(lines, randoms * _STEPS_PER_RANDOM)


def check_size(folder: Path, manifest: Manifest, large: bool) -> None:
    if not large and (count := steps(folder, manifest)) > MOST_STEPS:
        raise CannotRun(
            f"a pass of this code has about {count:,} steps, and `prove` stops at {MOST_STEPS:,}. "
            f"It may take {count * _BYTES_PER_STEP / 2**30:.0f} GiB for each core, and "
            f"{count * _SECONDS_PER_STEP / 60:.0f} minutes of CPU time; give --large to go on"
        )
