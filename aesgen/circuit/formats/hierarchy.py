"""Files of several modules: which one is meant, and its gates with those of all that it uses."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import count

from aesgen.circuit.netlist import Malformed, Netlist, check_count, quoted

_MOST_LISTED = 20


@dataclass
class Instance:
    module: str
    pins: dict[str, str]
    """A port of that module -> the wire that it is connected to."""
    line: int


@dataclass
class Module:
    netlist: Netlist
    instances: list[Instance] = field(default_factory=list)


def listed(names: Collection[str]) -> str:
    shown = ", ".join(quoted(name) for name, _ in zip(names, range(_MOST_LISTED), strict=False))
    return shown if len(names) <= _MOST_LISTED else f"{shown} and {len(names) - _MOST_LISTED} more"


def unused(uses: Mapping[str, Iterable[str]]) -> list[str]:
    """The modules that no other one uses, in the file's order."""
    used = {other for name, others in uses.items() for other in others if other != name}
    return [name for name in uses if name not in used]


def chosen_top(
    kind: str, names: Collection[str], candidates: Collection[str], top: str | None, line: int = 1
) -> str:
    """The one of `names` that the user asked for, or else the only candidate."""
    if top is not None:
        if top not in names:
            others = f"choose from {listed(names)}" if names else "leave out --top"
            raise Malformed(line, f"there is no {kind} {quoted(top)}: {others}")
        return top
    if not names:
        raise Malformed(line, f"found no {kind} to read")
    if len(candidates) != 1:
        choices = listed(candidates or names)
        raise Malformed(line, f"which {kind} is meant? Name one of {choices} with --top (top= in Python)")
    return next(iter(candidates))


def flattened(modules: Mapping[str, Module], top: str) -> Netlist:
    """The netlist of `top`, which gains a copy of each instance. `modules` has just those that it needs."""
    _check_size(modules)
    flat, numbers = modules[top].netlist, count(1)
    waiting = modules[top].instances[::-1]
    while waiting:
        waiting += _add_instance(flat, waiting.pop(), modules, f"u{next(numbers)} ")[::-1]
    return flat


def _add_instance(
    flat: Netlist, instance: Instance, modules: Mapping[str, Module], prefix: str
) -> list[Instance]:
    """Returns the instances inside this one, which are still to be added."""
    module = modules[instance.module]

    def outside(wire: str) -> str:
        return instance.pins.get(wire, prefix + wire)

    for gate in module.netlist.gates.values():
        flat.add_gate(outside(gate.output), gate.op, map(outside, gate.inputs), instance.line)
    return [
        Instance(inner.module, {port: outside(wire) for port, wire in inner.pins.items()}, inner.line)
        for inner in module.instances
    ]


def _check_size(modules: Mapping[str, Module]) -> None:
    """A few lines can nest into more gates than there is memory for, so they are counted first."""
    uses = {name: [instance.module for instance in module.instances] for name, module in modules.items()}
    try:
        inner_first = list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        name = error.args[1][0]
        raise Malformed(modules[name].instances[0].line, f"{quoted(name)} contains itself") from None
    sizes: dict[str, int] = {}
    for name in inner_first:
        sizes[name] = len(modules[name].netlist.gates)
        for instance in modules[name].instances:
            sizes[name] += max(1, sizes[instance.module], len(instance.pins) // 4)
            check_count(sizes[name], instance.line)
