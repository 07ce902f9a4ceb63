"""Which loads and stores must keep their order."""

from collections import defaultdict

from aesgen.backends.assembly.machine import Instruction, Variable

_MOST_EDGES = 64  # beyond this, an access waits for one earlier access that waited for all the rest


class Accesses:
    """Accesses through one pointer are told apart by their offsets. Different pointers may be equal."""

    def __init__(self) -> None:
        self._by_byte: dict[tuple[Variable, int], list[Instruction]] = defaultdict(list)
        # What a load or a store through each pointer waits for, of the accesses through the others.
        self._foreign: dict[tuple[Variable, str], list[Instruction]] = {}
        self._all: list[tuple[Variable, Instruction]] = []

    def add(self, access: Instruction, pointer: Variable, offset: int) -> None:
        def matters(other: Instruction, op: str) -> bool:
            return "store" in (op, other.op)

        key = (pointer, access.op)
        if key not in self._foreign:
            self._foreign[key] = [
                each for at, each in self._all if at is not pointer and matters(each, access.op)
            ]
        spots = [self._by_byte[pointer, offset + k] for k in range(access.size)]
        near = [each for spot in spots for each in spot if matters(each, access.op)]
        access.after = tuple(dict.fromkeys([*self._foreign[key], *near]))
        if len(self._foreign[key]) > _MOST_EDGES:
            self._foreign[key] = [access]
        for spot in spots:
            spot.append(access)
        for (other, op), waits in self._foreign.items():
            if other is not pointer and matters(access, op):
                waits.append(access)
        self._all.append((pointer, access))
