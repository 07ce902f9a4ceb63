"""The leakage model: for each resource, a watcher that says which words one probe on it sees together.

It is written apart from the allocator's, so that a mistake in either shows. docs/cores.md has the rules.
"""

from collections.abc import Collection

from aesgen.errors import AesgenError
from aesgen.verify.isa.microcode import Isa
from aesgen.verify.symbolic.domain import Observer
from aesgen.verify.symbolic.model import operands, ports, transitions
from aesgen.verify.symbolic.model.watcher import Watcher

__all__ = ["Watcher", "watchers"]

_WATCHERS: dict[str, type[Watcher]] = {
    "register": transitions.Registers,
    "memory": transitions.MemoryWords,
    "operand-latch": transitions.OperandLatches,
    "result-latch": transitions.ResultLatch,
    "bus": transitions.Bus,
    "write-port": transitions.WritePort,
    "flags": transitions.Flags,
    "joint-operands": operands.JointOperands,
    "store-operand": operands.StoreOperand,
    "memory-operands": operands.MemoryOperands,
    **dict.fromkeys(ports.RESOURCES, ports.ReadPorts),
}


def watchers(isa: Isa, resources: Collection[str], observer: Observer) -> list[Watcher]:
    if lacking := [resource for resource in resources if resource not in _WATCHERS]:
        raise AesgenError(
            f"the checkers have no model of the leakage resource {lacking[0]!r}, so they can say "
            f"nothing of it; they know {', '.join(_WATCHERS)}"
        )
    kinds = dict.fromkeys(kind for resource, kind in _WATCHERS.items() if resource in resources)
    return [kind(isa, resources, observer) for kind in kinds]
