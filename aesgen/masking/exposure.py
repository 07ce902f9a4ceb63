"""Which pairs of values may follow each other in a register, latch, bus or memory word.

A transition shows both values to one probe. The back ends ask here and keep the other pairs apart.
The answers err on the safe side, and `aesgen prove` checks the result without them.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from aesgen.ir.ops import KINDS
from aesgen.ir.program import OTHER_SHARE, SOME_SHARE, Block, Load, Op, Part, Role, Statement, Value


def owner(share: int) -> int:
    """A share index as a member of a bit set."""
    return 1 << share - OTHER_SHARE


VARYING = owner(SOME_SHARE) | owner(OTHER_SHARE)
ANYONE = -1


@dataclass(frozen=True, eq=False, slots=True)
class Exposure:
    """What a probe learns from one value. A public value has none."""

    owners: int  # the share indices that it may meet, whatever else is known; none for a gadget's insides
    live_in_owners: int  # the same, for the values that are live into its block
    depends: int = 0  # the sharings that it involves, as a bit set
    masks: int = 0  # those whose uniform share hides it whole
    sums: tuple[tuple[int, int], ...] | None = None  # if known: the (share, sum of sharings) that make it
    part: Part | None = None
    hides: Value | None = None  # for half a PINI1 term, the raw value that it is made from
    value: Value | None = None


class Exposures(ABC):
    """The exposure of each value in one block."""

    def __init__(self, block: Block, independent: bool) -> None:
        self._of: dict[Value, Exposure] = {}
        self._bits: dict[object, int] = {}  # one for each sharing: an input or a gadget's result
        self._inputs = 0
        self._after: dict[Statement, int] = {}
        loads = [each for each in block.statements if isinstance(each, Load)]
        if independent:
            self._name_inputs([value for value in block.params if value.share is not None], loads)
        for value in (*block.params, *block.captured):
            self._take(value)
        for statement in block.statements:
            for value in statement.results:
                if value.share is not None and isinstance(statement, Op):
                    self._of[value] = self._derive(statement, value)
                else:
                    self._take(value)
            self._after[statement] = self._everything

    def of(self, value: Value) -> Exposure | None:
        return self._of.get(value)

    def leftover(self, owners: int, statement: Statement) -> Exposure:
        """Whatever a call or a loop left behind."""
        return Exposure(owners, owners, self._after[statement])

    @abstractmethod
    def conflict(self, x: Exposure, y: Exposure) -> bool: ...

    @abstractmethod
    def _derive(self, op: Op, value: Value) -> Exposure: ...

    def _name_inputs(self, params: list[Value], loads: list[Load]) -> None:
        """Only a model that knows more than share indices has use for independent inputs."""
        return

    def _take(self, value: Value) -> None:
        if value.share is not None and value not in self._of:
            self._of[value] = Exposure(owner(value.share_index), owner(value.share_index), self._everything)

    @property
    def _everything(self) -> int:
        return (1 << len(self._bits)) - 1

    def _bit(self, sharing: object) -> int:
        return self._bits.setdefault(sharing, 1 << len(self._bits))

    def _args(self, op: Op) -> list[Exposure]:
        return [self._of[arg] for arg in op.args if arg in self._of]


class FirstOrderIsw(Exposures):
    """Two shares. Every input and gadget result has a uniform share of its own, independent of the others.

    So two values are safe together if they have one share index, if one is hidden by a sharing that the
    other does not involve, or if no sum of sharings shows both of its shares.
    """

    def _name_inputs(self, params: list[Value], loads: list[Load]) -> None:
        names: dict[Value, object] = {value: ("param", k // 2) for k, value in enumerate(params)}
        for load in loads:
            if load.results[0].share in (0, 1):
                share = load.results[0].share_index
                names[load.results[0]] = (load.args[0], load.access.offset - share * load.access.size)
        for value, name in names.items():
            self._inputs |= self._bit(name)
            self._of[value] = self._sum(value, self._bit(name))

    def _sum(self, value: Value, sharings: int) -> Exposure:
        return self._make(owner(value.share_index), sharings, sharings, ((value.share_index, sharings),))

    def _make(
        self, owners: int, depends: int, masks: int, sums: tuple[tuple[int, int], ...] | None = None
    ) -> Exposure:
        return Exposure(owners, ANYONE if masks & ~self._inputs else owners, depends, masks, sums)

    def _derive(self, op: Op, value: Value) -> Exposure:
        args, role = self._args(op), value.part.role if value.part else None
        if value.part and role != Role.CROSS:
            sharing = self._bit(value.part.gadget)
            if role == Role.OUTPUT:
                return self._sum(value, sharing)
            owners = {
                Role.RANDOM: owner(0),
                Role.TERM: owner(1),
                Role.BLINDED: 0,
                Role.REFRESH: owner(0) | owner(1),
            }
            return self._make(owners[value.part.role], self._everything, sharing)
        owners_, depends = 0 if role else owner(value.share_index), args[0].depends | args[-1].depends
        linear = all(arg.sums and len(arg.sums) == 1 for arg in args)
        if op.kind == "xor" and len(args) == 2:
            x, y = args
            if linear:
                return self._sum(value, x.depends ^ y.depends)
            return self._make(owners_, depends, x.masks & ~y.depends | y.masks & ~x.depends)
        if len(args) == 2:
            sums = tuple(each for arg in args for each in arg.sums or ()) if linear else None
            return self._make(owners_, depends, 0, sums)
        if op.kind in ("xor", "not"):
            return args[0]
        return self._make(owners_, depends, args[0].masks if KINDS[op.kind].bijective else 0)

    def conflict(self, x: Exposure, y: Exposure) -> bool:
        if x is y or x.owners & y.owners or x.masks & ~y.depends or y.masks & ~x.depends:
            return False
        if x.sums is None or y.sums is None:
            return True
        spans = [{0}, {0}]
        for share, sharings in x.sums + y.sums:
            spans[share] |= {known ^ sharings for known in spans[share]}
        return len(spans[0] & spans[1]) > 1


class Pini(Exposures):
    """Any number of shares. Each probe must be explained by one share index.

    In a PINI1 product only r_ij and r_ij ^ b_j are raw; the rest are values of share i. A raw value may
    meet those that it is computed from or into, and values of share i or j from before its gadget.
    """

    def _derive(self, op: Op, value: Value) -> Exposure:
        part, depends = value.part, 0
        for arg in self._args(op):
            depends |= arg.depends
        if part and part.role in (Role.RANDOM, Role.BLINDED, Role.REFRESH):
            ends = owner(part.shares[0]) | owner(part.shares[1])
            if part.role == Role.REFRESH:
                return Exposure(ends, ends)
            return Exposure(0, ends, depends | self._bit(part.gadget), part=part, value=value)
        hides = op.args[0] if part and part.role == Role.HALF else None
        return Exposure(owner(value.share_index), owner(value.share_index), depends, hides=hides)

    def conflict(self, x: Exposure, y: Exposure) -> bool:
        if x is y or x.owners & y.owners:
            return False
        raw, other = (x, y) if x.part else (y, x)
        if not raw.part:
            return True
        if other.part:
            same_pair = other.part.gadget == raw.part.gadget and other.live_in_owners == raw.live_in_owners
            return not (same_pair and other.part.role != raw.part.role)
        older = other.depends < self._bit(raw.part.gadget)
        return not (other.hides is raw.value or (older and other.owners & raw.live_in_owners))
