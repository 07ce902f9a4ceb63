"""`aesgen check`: is a folder what the generator writes, and does it work?"""

import gc
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Literal

from aesgen.errors import CannotRun
from aesgen.manifest import Manifest, folder_path
from aesgen.options import Options
from aesgen.progress import Progress, silent
from aesgen.verify.build.header import Header
from aesgen.verify.build.image import Image
from aesgen.verify.build.toolchain import BuildError, build_image
from aesgen.verify.check import assembly, freshness
from aesgen.verify.emulate import Fault, Machine, start
from aesgen.verify.emulate.suite import Suite
from aesgen.verify.report import FAILS, HOLDS, UNDECIDED, Report
from aesgen.verify.subjects import subjects


@dataclass(frozen=True)
class Step:
    name: str
    status: Literal["passed", "failed", "not run"]
    detail: str


@dataclass(frozen=True)
class CheckReport(Report):
    folder: str
    target: str
    order: int
    steps: tuple[Step, ...]
    command: str = ""  # that compiled the folder

    @property
    def exit_status(self) -> int:
        statuses = {step.status for step in self.steps}
        return FAILS if "failed" in statuses else UNDECIDED if "not run" in statuses else HOLDS

    def __str__(self) -> str:
        verdict = {HOLDS: "passed", FAILS: "FAILED", UNDECIDED: "COULD NOT RUN"}[self.exit_status]
        lines = [f"{self.folder} ({self.target}, order {self.order}): {verdict}"]
        for step in self.steps:
            first, *more = step.detail.split("\n")
            lines.append(f"  {step.status:7}  {step.name}: {first}")
            lines += [f"    {line}" for line in more]
        return "\n".join(lines)


def check(folder: str | Path, cc: str | None = None, progress: Progress = silent) -> CheckReport:
    """Generate the folder again and compare, then build it as it is on disk and run every suite that applies.

    `cc` names a compiler to use instead of Zig. Only a folder with no sound manifest raises an error.
    """
    folder = folder_path(folder)
    manifest = Manifest.read(folder)
    target, options = manifest.target, manifest.options
    header = Header.read(folder, options.prefix)
    suites = suites_for(options, header)
    steps: list[Step] = []
    images: list[Image] = []
    stack_used: list[int] = []
    called: set[str] = set()

    def attempt(name: str, action: Callable[[], str]) -> Step:
        progress(f"{folder}: {name}", min(len(steps), len(suites) + 2), len(suites) + 2)
        try:
            steps.append(Step(name, "passed", action()))
        except (Fault, BuildError) as error:
            steps.append(Step(name, "failed", str(error)))
        except CannotRun as error:
            steps.append(Step(name, "not run", str(error)))
        return steps[-1]

    def build() -> str:
        images.append(build_image(folder, manifest, cc))
        return f"no warning from {images[0].command}"

    @contextmanager
    def noting(machine: Machine) -> Iterator[None]:
        try:
            yield
        finally:
            called.update(machine.called)
            if machine.kernel_stack_used is not None:
                stack_used.append(machine.kernel_stack_used)

    attempt("regenerate", partial(freshness.compare, folder, manifest))
    if attempt("build", build).status == "passed":
        statuses = set()
        for suite in suites:
            statuses.add(attempt(suite.name, partial(run_suite, suite, images[0], manifest, noting)).status)
            if "not run" in statuses:
                break  # the rest would say the same
        if statuses <= {"passed"}:  # a suite that stopped early has left out functions that it does test
            attempt("functions", partial(_all_called, header, options.prefix, called))
        if target.is_assembly:
            attempt("stack", partial(assembly.stack_bound, images[0], manifest, stack_used))
        if target.is_assembly and options.reserve:
            attempt("reserved registers", partial(assembly.reserved_registers, images[0], manifest))
    gc.collect()  # Unicorn's hooks keep each emulator, with all its memory, in a cycle
    return CheckReport(
        str(folder), target.name, options.order, tuple(steps), images[0].command if images else ""
    )


def suites_for(options: Options, header: Header) -> list[Suite]:
    return [
        suite
        for subject in subjects()
        for suite in subject.suites
        if suite.applies(options) and (suite.needs is None or suite.needs in header.functions)
    ]


def run_suite(
    suite: Suite, image: Image, manifest: Manifest, watch: Callable[[Machine], AbstractContextManager[None]]
) -> str:
    """On a fresh machine, within `watch`, and with the same inputs every time."""
    gc.collect()  # the emulator of the suite before
    with start(image, manifest) as machine, watch(machine):
        return suite.run(machine, Random(suite.name))


def _all_called(header: Header, prefix: str, called: set[str]) -> str:
    """Code that no subject knows of must not pass for tested."""
    if not header.functions:
        raise CannotRun(f"{prefix}.h declares no function, so nothing was tested")
    if missed := [f"{prefix}_{name}" for name in header.functions if name not in called]:
        raise CannotRun(f"this version has no test that calls {', '.join(missed)}")
    return f"all {len(header.functions)} that the header declares were called"
