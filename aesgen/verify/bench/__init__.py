"""`aesgen bench`: the speed, randomness and memory of a folder. docs/checking.md has the method."""

import gc
from dataclasses import dataclass, field
from pathlib import Path

from aesgen.errors import CannotRun
from aesgen.manifest import Manifest, folder_path
from aesgen.options import Options
from aesgen.progress import Progress, silent
from aesgen.target import Target
from aesgen.verify.bench import timing, true_cost
from aesgen.verify.bench.counting import Count, Counting
from aesgen.verify.bench.sizes import flash_and_static_ram
from aesgen.verify.bench.stages import by_stage
from aesgen.verify.bench.survey import Depth, Survey, survey
from aesgen.verify.bench.true_cost import TrueCost, whole_call
from aesgen.verify.build.toolchain import build_image
from aesgen.verify.emulate import start
from aesgen.verify.emulate.workload import Baseline, Call, Figure, Generator, Workload
from aesgen.verify.report import FAILS, HOLDS, UNDECIDED, Report
from aesgen.verify.subjects import subjects


@dataclass(frozen=True)
class BenchReport(Report):
    folder: str
    options: Options
    unit: str  # of every cost
    true_costs: dict[str, TrueCost]  # with the masks counted in: the headline's, then those of the tasks
    figures: dict[str, Figure]  # by workload, the headline first
    flash_bytes: int
    context_bytes: int
    generator_bytes: int  # the state of the generator behind the true costs; 0 at order 0
    static_bytes: int  # RAM for tables
    stack_bytes: int | None  # the most of any workload, C included; None where the stack cannot be seen
    profile: dict[str, float]  # the headline's cost by stage, if it was asked for
    not_run: tuple[str, ...]  # why figures are missing
    command: str = ""  # that compiled the folder
    stacks: dict[str, Depth] = field(default_factory=dict)  # of each function, where the stack can be seen
    longest_wait: int | None = None  # of an interrupt, in `unit`; None unless the kernels defer them
    failure: str = ""  # of a suite that ran for those two: the figures are then those of wrong code

    @property
    def exit_status(self) -> int:
        return FAILS if self.failure else UNDECIDED if self.not_run else HOLDS

    @property
    def headline(self) -> Figure:
        """With randomness for free."""
        return next(iter(self.figures.values()))

    @property
    def true_cost(self) -> TrueCost:
        return next(iter(self.true_costs.values()))


def bench(
    folder: str | Path,
    cc: str | None = None,
    profile: bool = False,
    progress: Progress = silent,
    *,
    stacks: bool = False,
) -> BenchReport:
    """Build the folder as it is on disk, and measure every workload that applies to it.

    With `stacks`, the suites of `check` run too, for the stack of each function and the wait of an interrupt.
    """
    gc.collect()  # the emulator of the folder before, which Unicorn's hooks keep in a cycle
    folder = folder_path(folder)
    manifest = Manifest.read(folder)
    target, options = manifest.target, manifest.options
    workloads: list[Workload] = [
        item for subject in subjects() for item in subject.workloads if item.applies(options)
    ]
    workloads.sort(key=lambda workload: not workload.is_headline)
    if not workloads:
        raise CannotRun(f"this version has no workload for {options.cipher}")
    is_host, unit = target.build.machine == "native", _unit(target, workloads[0])
    generators = _generators(options, is_host)
    tasks = [whole_call(workloads[0], timing.LONG if is_host else true_cost.LENGTH)]
    tasks += [task for subject in subjects() for task in subject.tasks if task.applies(options)]
    progress(f"{folder}: build", 0, len(workloads))
    image = build_image(folder, manifest, cc)
    flash, static = flash_and_static_ram(image)
    functions = list(image.header.functions)

    # Linked only now, since their sections cannot be told from the library's.
    harness = timing.harness(_baseline(), generators) if is_host else None
    offered = _offered_generator() if options.order else None
    if offered and offered.extra and not offered.applies(options):
        image = true_cost.build_with(offered.extra, folder, manifest, cc, harness)
    elif harness:
        image = build_image(folder, manifest, cc, harness=harness)

    counts: list[Count] = []
    figures, not_run = {}, []
    with start(image, manifest) as machine:
        counting = Counting(machine)
        sources = {generator.name: generator.start(machine) for generator in generators}
        for workload in workloads:
            progress(f"{folder}: {workload.name}", len(counts), len(workloads))
            counts.append(count := counting.measure(workload, machine.rng))
            real = {
                name: counting.measure(workload, rng).cost for name, rng in sources.items() if not is_host
            }
            figures[workload.name] = Figure(workload.per, count.cost, count.random_bytes, real)
        progress(f"{folder}: true cost", len(counts), len(workloads))
        is_traced = machine.stack_used is not None
        deepest = offered.deepest_stack(machine) if is_traced and offered and offered.deepest_stack else 0
        supplied = [(task, offered.start(machine) if offered else machine.rng) for task in tasks]
        true_costs = {task.name: true_cost.counted(machine, task, rng, deepest) for task, rng in supplied}
        if is_host:
            baseline: Call | None = None
            try:
                baseline = _baseline().prepare(machine, timing.LONG) if unit != timing.NANOSECONDS else None
            except CannotRun as error:
                not_run.append(str(error))
            times = timing.Timing(machine, workloads, sources, supplied, baseline, unit, progress)
            figures = {name: times.figure(name, figure) for name, figure in figures.items()}
            true_costs = {name: times.true_cost(name, cost) for name, cost in true_costs.items()}
        context = machine.size_of("ctx") if "ctx" in image.header.types else 0
        generator_bytes = machine.size_of(offered.extra) if offered and offered.extra else 0

    has_stacks = stacks and is_traced
    worst = survey(image, functions, manifest, offered, deepest, progress) if has_stacks else Survey()
    if profile and not is_traced:
        not_run.append(f"a profile needs a trace of instructions, and {target.name} runs without one")
    return BenchReport(
        str(folder),
        options,
        unit,
        true_costs,
        figures,
        flash,
        context,
        generator_bytes,
        static,
        stack_bytes=max(count.stack_bytes or 0 for count in counts) if is_traced else None,
        profile=by_stage(folder, image, counts[0].by_address) if profile and is_traced else {},
        not_run=(*not_run, *worst.not_run),
        command=image.command,
        stacks=worst.stacks,
        longest_wait=worst.longest_wait,
        failure=worst.failure,
    )


def _generators(options: Options, is_host: bool) -> list[Generator]:
    if options.order == 0:
        return []
    found = [item for subject in subjects() for item in subject.generators if item.applies(options)]
    return [generator for generator in found if is_host or generator.host_source is None]


def _offered_generator() -> Generator:
    """The one that any folder can have."""
    (generator,) = [item for subject in subjects() for item in subject.generators if item.extra]
    return generator


def _baseline() -> Baseline:
    """There is one for all subjects, so that their figures compare."""
    (baseline,) = [subject.baseline for subject in subjects() if subject.baseline]
    return baseline


def _unit(target: Target, headline: Workload) -> str:
    if target.build.machine == "native":
        return f"times {_baseline().name}" if headline.has_baseline else timing.NANOSECONDS
    if target.build.machine == "wasm32":
        return "wasm instructions"
    return "modelled cycles" if target.cost.unit == "cycles" else target.cost.unit
