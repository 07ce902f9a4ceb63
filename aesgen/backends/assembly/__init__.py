"""Assembly for any ISA: select, schedule, spill, allocate, and keep conflicting values apart throughout."""

from collections.abc import Sequence
from dataclasses import dataclass

from aesgen.backends.assembly import runtime
from aesgen.backends.assembly.blocks import LEAVE, REFILL, Compiler, Scheduler
from aesgen.backends.assembly.frame import Frame
from aesgen.backends.assembly.isa import ISAS
from aesgen.backends.assembly.listing import listing, plain
from aesgen.backends.assembly.machine import Line
from aesgen.backends.assembly.revise import Reviser, revise
from aesgen.backends.assembly.schedule import schedule
from aesgen.backends.assembly.tables import table_addresses
from aesgen.collector import collector_paused
from aesgen.errors import unknown
from aesgen.ir.program import Function, Program
from aesgen.masking.exposure import ExposuresOf
from aesgen.progress import Progress, silent
from aesgen.target import Target

__all__ = ["Assembly", "Reviser", "Scheduler", "assemble", "revise", "schedule"]


@dataclass(frozen=True)
class Routine:
    name: str
    contract: str
    is_entry: bool
    directives: list[str]
    text: list[str]


@dataclass(frozen=True)
class Assembly:
    directives: tuple[str, ...]
    routines: list[Routine]
    stack_bytes: int
    has_wipe: bool  # C must leave it to a kernel to wipe shares
    is_long: bool  # a plain call may not reach across it


@collector_paused()
def assemble(
    program: Program,
    target: Target,
    prefix: str,
    exposures: ExposuresOf | None = None,
    reserve: Sequence[str] = (),
    compact: bool = False,
    scheduler: Scheduler = schedule,
    progress: Progress = silent,
    reviser: Reviser = revise,
    defers_interrupts: bool = False,
) -> Assembly:
    """With `exposures`, no conflicting values follow each other in the resources that the target names."""
    isa = ISAS[target.backend](target)
    for register in reserve:
        if register not in isa.registers or register == isa.link:
            raise unknown(
                "register to reserve",
                register,
                [r for r in isa.registers if r not in (*isa.arguments, isa.link)],
            )
    usable = [register for register in target.registers if register not in reserve]
    resources = target.leakage.resources if exposures else ()
    # Early loads take more registers, whose instructions are longer and which need clearing.
    groups_loads = target.cost.pipelined_load < target.cost.load and not compact
    for far in (False, True):  # slots beyond the reach of one instruction cost a register
        frame = Frame(program, isa, usable, resources, far, groups_loads, defers_interrupts)
        compiler = Compiler(frame, exposures, scheduler, reviser, table_addresses(program))
        code = {}
        for done, function in enumerate(program.functions):
            progress("allocating registers", done, len(program.functions))
            code[function] = (compiler.entry if function in program.entries else compiler.routine)(function)
        if frame.is_near:
            break

    routines = _routines(program, code, frame, prefix, is_long=False)
    if is_long := sum(len(each.text) for each in routines) >= isa.call_reach:
        routines = _routines(program, code, frame, prefix, is_long=True)
    return Assembly(isa.directives, routines, frame.stack_bytes, frame.has_wipe, is_long)


def _routines(
    program: Program, code: dict[Function, list[Line]], frame: Frame, prefix: str, is_long: bool
) -> list[Routine]:
    isa = frame.isa

    def routine(name: str, contract: str, text: list[str], is_entry: bool = False) -> Routine:
        landing = [f"    {isa.landing}"] if isa.landing and (is_entry or is_long) else []
        return Routine(name, contract, is_entry, isa.function_directives(name), landing + text)

    routines = []
    for function, lines in code.items():
        is_entry = function in program.entries
        name, text = function.name, listing(lines, frame, is_long, is_entry)
        if is_entry:
            name, text = f"{prefix}_kernel_{name}", plain(isa.enter(frame.saved, frame.size)) + text
        routines.append(routine(name, function.contract, text, is_entry))
    if frame.pool:
        routines.append(
            routine(REFILL, runtime.REFILL_CONTRACT, listing(runtime.refill(frame), frame, False))
        )
    leave = [*listing(runtime.leave(frame), frame, False), *plain(isa.leave(frame.saved, frame.size))[1:]]
    routines.append(routine(LEAVE, runtime.LEAVE_CONTRACT, leave))
    if frame.has_wipe:
        routines.append(
            routine(f"{prefix}_kernel_wipe", runtime.WIPE_CONTRACT, plain(isa.wipe(frame.defers)), True)
        )
    return routines
