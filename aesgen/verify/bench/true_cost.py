"""What a device pays: whole calls, with their masks from the generator that aesgen offers."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from aesgen.manifest import Manifest
from aesgen.verify.bench.counting import Counting
from aesgen.verify.build.image import Image
from aesgen.verify.build.toolchain import build_image, sources
from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.api import Rng, succeed
from aesgen.verify.emulate.workload import Task, Workload

LENGTH = 1024  # bytes, in an emulator


@dataclass(frozen=True)
class TrueCost:
    """The cost and the random bytes are for one `per`."""

    per: str
    cost: float | None  # in the report's unit; None if it could not be measured
    random_bytes: float
    stack_bytes: int | None = None  # with the generator at its deepest; None where the stack cannot be seen
    nanoseconds: float | None = None  # on a host


def whole_call(workload: Workload, length: int) -> Task:
    """One call on `length` bytes, unless the workload has a length of its own."""
    length = length if workload.length is None else workload.length
    return Task(
        workload.name,
        workload.applies,
        lambda machine, rng: [workload.prepare(machine, rng, length)],
        workload.per,
        workload.units(length),
    )


def counted(machine: Machine, task: Task, rng: Rng, generator_stack: int) -> TrueCost:
    """The stack is the worst case: any request may be the one that refills the generator, or reseeds it."""
    count = Counting(machine).measure_task(task, rng)
    # From a run of its own, as the machine sees only the seeds of a real generator.
    calls, stack = task.prepare(machine, machine.rng), count.stack_bytes
    drawn = machine.random.bytes_drawn
    for function, arguments in calls:
        succeed(machine, function, *arguments)
        if stack is not None and machine.stack_at_callback is not None:
            stack = max(stack, machine.stack_at_callback + generator_stack)
    return TrueCost(task.per, count.cost, (machine.random.bytes_drawn - drawn) / task.units, stack)


def build_with(
    extra: str, folder: Path, manifest: Manifest, cc: str | None, harness: Mapping[str, str] | None
) -> Image:
    """The folder as it is on disk, beside what `--with extra` would have added to it."""
    from aesgen.pipeline.rendering import render_extra

    declarations, files = render_extra(extra, manifest.options, manifest.target)
    header = f"{manifest.options.prefix}.h"
    files[header] = (folder / header).read_text("utf-8", "replace") + declarations
    with TemporaryDirectory(prefix="aesgen-") as scratch:
        added = Path(scratch)
        for name, text in files.items():
            (added / name).write_text(text, "utf-8")
        everything = [*sources(folder.resolve()), *sources(added)]
        return build_image(added, manifest, cc, harness=harness, files=everything)
