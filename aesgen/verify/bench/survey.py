"""The worst case of each public function, over the suites of `check`, which call them all."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial

from aesgen.errors import CannotRun
from aesgen.manifest import Manifest
from aesgen.progress import Progress
from aesgen.verify.bench.cost import CostModel
from aesgen.verify.build.image import Image
from aesgen.verify.check import run_suite, suites_for
from aesgen.verify.emulate import Fault, Machine
from aesgen.verify.emulate.workload import Generator


@dataclass(frozen=True)
class Depth:
    """The most bytes below the caller's stack pointer."""

    bytes: int  # without the random callback
    at_callback: int | None = None  # to which a callback adds its own; None if it is never called
    with_generator: int | None = None  # where that is the generator which aesgen offers


@dataclass
class Survey:
    stacks: dict[str, Depth] = field(default_factory=dict)  # by function, in the header's order
    longest_wait: int | None = None  # of an interrupt, if the kernels defer them
    not_run: list[str] = field(default_factory=list)  # why any of that is missing
    failure: str = ""  # of a suite, which leaves all of it out


def survey(
    image: Image,
    functions: list[str],
    manifest: Manifest,
    generator: Generator | None,
    generator_stack: int,
    progress: Progress,
) -> Survey:
    """`functions` are the folder's own. The image may have the generator beside them."""
    found, prefix = Survey(), manifest.options.prefix
    model = CostModel(manifest.target, image) if "defers_interrupts" in image.header.macros else None
    deepest: dict[str, int] = {}
    at_callback: dict[str, int] = {}

    @contextmanager
    def measuring(machine: Machine, trace: list[tuple[int, int]], function: str) -> Iterator[None]:
        trace.clear()
        yield
        for most, used in ((deepest, machine.stack_used), (at_callback, machine.stack_at_callback)):
            if used is not None:
                most[function] = max(most.get(function, 0), used)
        if model:
            found.longest_wait = max(found.longest_wait or 0, model.longest_wait(trace))

    @contextmanager
    def watch(machine: Machine) -> Iterator[None]:
        with ExitStack() as hooks:
            trace = hooks.enter_context(machine.tracing()) if model else []
            machine.around_calls, machine.is_brief = partial(measuring, machine, trace), True
            yield

    suites = suites_for(manifest.options, image.header)
    for done, suite in enumerate(suites):
        progress(f"stack: {suite.name}", done, len(suites))
        try:
            run_suite(suite, image, manifest, watch)
        except Fault as fault:
            return Survey(failure=f"`check` fails at {suite.name}: {fault}")
        except CannotRun as error:
            return Survey(not_run=[f"the stacks need the suite {suite.name}: {error}"])
    with_generator = {}
    if generator and generator.deepest_stack:
        users = (name for name in at_callback if not name.startswith(f"{generator.extra}_"))
        with_generator = {name: max(deepest[name], at_callback[name] + generator_stack) for name in users}
    for name in functions:
        if name in deepest:
            stack = Depth(deepest[name], at_callback.get(name), with_generator.get(name))
            found.stacks[f"{prefix}_{name}"] = stack
        else:
            found.not_run.append(f"this version has no test that calls {prefix}_{name}, to see its stack")
    return found
