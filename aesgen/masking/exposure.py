"""Which values one probe may see together, in a register, latch, port, bus or memory word.

The back ends ask here and keep the others apart. The answers err on the safe side, and `aesgen prove`
checks the result without them.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import NamedTuple

from aesgen.ir.ops import KINDS
from aesgen.ir.program import OTHER_SHARE, SOME_SHARE, Block, Load, Op, Role, Statement, Value


def owner(share: int) -> int:
    """A share index as a member of a bit set."""
    return 1 << share - OTHER_SHARE


VARYING = owner(SOME_SHARE) | owner(OTHER_SHARE)
ANYONE = -1


class View(NamedTuple):
    """A way to compute a value of a PINI1 product: from one raw value, and older values of one share."""

    raw: Value
    edge: int  # the bit of the random in `raw`
    owners: int


@dataclass(frozen=True, eq=False, slots=True)
class Exposure:
    """What a probe learns from one value. A public value has none."""

    owners: int  # the share indices that it may meet, whatever else is known; none for a gadget's insides
    depends: int = 0  # the sharings that it involves, as a bit set; in PINI1, the randoms of products
    masks: int = 0  # those whose uniform share hides it whole
    sums: tuple[tuple[int, int], ...] | None = None  # if known: the (share, sum of sharings) that make it
    views: tuple[View, ...] = ()
    replaces: "Exposure | None" = None  # if known: the word that it is stored over, behind a pointer


def unknown(owners: int = 0) -> Exposure:
    """Some value of which nothing else is known, and which is like no other."""
    return Exposure(owners, -1)


def common_owners(values: Iterable[Exposure]) -> int:
    owners = ANYONE
    for each in values:
        owners &= each.owners
    return owners


class Exposures(ABC):
    """The exposure of each value in one block."""

    follows_slots = False  # a slot's share index says too little, so its content is kept in mind across calls
    recurs = False  # it is a straight routine, and `in_earlier_run` is worth asking

    def __init__(self, block: Block, independent: bool) -> None:
        self._of: dict[Value, Exposure] = {}
        self._bits: dict[object, int] = {}  # one for each sharing: an input or a gadget's result
        self.inputs = 0  # the sharings that a value from before the block may involve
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

    def known_after(self, statement: Statement) -> int:
        """The sharings that a call or a loop may have left a trace of."""
        return self._after[statement]

    def in_earlier_run(self, value: Exposure) -> Exposure:
        """The same value as an earlier run of the block computed it."""
        return unknown()

    @abstractmethod
    def safe(self, values: Sequence[Exposure]) -> bool:
        """Whether one probe may see all of these, of which no two are the same."""

    @abstractmethod
    def company(self, values: Sequence[Exposure]) -> int:
        """The share indices of which any values from before the block may join these."""

    @abstractmethod
    def _derive(self, op: Op, value: Value) -> Exposure: ...

    def _name_inputs(self, params: list[Value], loads: list[Load]) -> None:
        """Only a model that knows more than share indices has use for independent inputs."""
        return

    def _take(self, value: Value) -> None:
        if value.share is not None and value not in self._of:
            self._of[value] = Exposure(owner(value.share_index), self._everything)

    @property
    def _everything(self) -> int:
        return (1 << len(self._bits)) - 1

    def _bit(self, sharing: object) -> int:
        return self._bits.setdefault(sharing, 1 << len(self._bits))

    def _args(self, op: Op) -> list[Exposure]:
        return [self._of[arg] for arg in op.args if arg in self._of]


ExposuresOf = Callable[[Block, bool], Exposures]
"""Is told whether the block's inputs are shared independently."""


class _Upstream(NamedTuple):
    """What the insides of one gadget involve."""

    sharings: int
    gadgets: int  # itself, and those whose own upstream is known to be among the sharings


class FirstOrderIsw(Exposures):
    """Two shares. Every input and gadget result has a uniform share of its own, independent of the others.

    So a value that is hidden by a sharing which the others do not involve can be left out. The rest are safe
    together if they have one share index, or if no sum of sharings shows both of its shares.
    """

    def __init__(self, block: Block, independent: bool) -> None:
        self._upstream: dict[int, _Upstream] = {}  # by the length of a gadget's bit, as such bits hash badly
        self._gadgets = 0  # the bits of those
        self._factors: dict[int, list[Value]] = defaultdict(list)  # the shares that each product takes
        for each in block.statements:
            if isinstance(each, Op) and (part := each.results[0].part) and part.role == Role.CROSS:
                self._factors[part.gadget] += each.args
        super().__init__(block, independent)

    def _name_inputs(self, params: list[Value], loads: list[Load]) -> None:
        names: dict[Value, object] = {value: ("param", k // 2) for k, value in enumerate(params)}
        for load in loads:
            if load.results[0].share in (0, 1):
                share = load.results[0].share_index
                names[load.results[0]] = (load.args[0], load.access.offset - share * load.access.size)
        for value, name in names.items():
            self.inputs |= self._bit(name)
            self._of[value] = self._sum(value, self._bit(name))

    def _sum(self, value: Value, sharings: int) -> Exposure:
        return Exposure(owner(value.share_index), sharings, sharings, ((value.share_index, sharings),))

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
            return self._inside(owners[value.part.role], sharing, self._factors[value.part.gadget])
        owners_, depends = 0 if role else owner(value.share_index), args[0].depends | args[-1].depends
        linear = all(arg.sums and len(arg.sums) == 1 for arg in args)
        if op.kind == "xor" and len(args) == 2:
            x, y = args
            if linear:
                return self._sum(value, x.depends ^ y.depends)
            return Exposure(owners_, depends, x.masks & ~y.depends | y.masks & ~x.depends)
        if len(args) == 2:
            sums = tuple(each for arg in args for each in arg.sums or ()) if linear else None
            return Exposure(owners_, depends, 0, sums)
        if op.kind in ("xor", "not"):
            return args[0]
        return Exposure(owners_, depends, args[0].masks if KINDS[op.kind].bijective else 0)

    def _inside(self, owners: int, sharing: int, factors: list[Value]) -> Exposure:
        """A gadget's insides count as involving all that its operands were made from."""
        if (number := sharing.bit_length()) not in self._upstream:
            self._upstream[number] = self._trace(sharing, factors)
            self._gadgets |= sharing
        return Exposure(owners, self._upstream[number].sharings, sharing)

    def _trace(self, sharing: int, factors: list[Value]) -> _Upstream:
        """The latest gadget goes first, as in a deep circuit it stands for most of the others."""
        if not factors or any(factor not in self._of for factor in factors):
            return _Upstream(self._everything, sharing)
        direct = reduce(or_, (self._of[factor].depends for factor in factors), sharing)
        sharings, gadgets = direct, sharing
        while left := direct & self._gadgets & ~gadgets:
            latest = self._upstream[left.bit_length()]
            sharings, gadgets = sharings | latest.sharings, gadgets | latest.gadgets
        return _Upstream(sharings, gadgets)

    def safe(self, values: Sequence[Exposure]) -> bool:
        rest = _unhidden(values, 0)
        if len(rest) < 2 or common_owners(rest):
            return True
        if any(each.sums is None for each in rest):
            return False
        sums = [pair for each in rest for pair in each.sums or ()]
        first, second = ([sharings for share, sharings in sums if share == side] for side in (0, 1))
        return _rank(first) + _rank(second) == _rank(first + second)

    def company(self, values: Sequence[Exposure]) -> int:
        return common_owners(_unhidden(values, self.inputs))


def _unhidden(values: Sequence[Exposure], involved: int) -> list[Exposure]:
    """Without those that look uniform beside the others, and beside any values of the `involved` sharings."""
    rest = list(values)
    while True:
        once, again = 0, involved
        for each in rest:
            again |= once & each.depends
            once |= each.depends
        fewer = [each for each in rest if each.masks & again == each.masks]
        if len(fewer) == len(rest):
            return rest
        rest = fewer


def _rank(vectors: Iterable[int]) -> int:
    basis: list[int] = []
    for vector in vectors:
        for known in basis:
            vector = min(vector, vector ^ known)
        if vector:
            basis.append(vector)
    return len(basis)


class Pini(Exposures):
    """Any number of shares. Each probe must be explained by one share index.

    In a PINI1 product only r_ij and r_ij ^ b_j are raw; the rest are values of share i. A probe may see one
    raw value, with values of share i or of share j that involve only earlier randoms.
    """

    def _derive(self, op: Op, value: Value) -> Exposure:
        part, args, depends = value.part, self._args(op), 0
        for arg in args:
            depends |= arg.depends
        plain = Exposure(owner(value.share_index), depends)
        if not part:
            return plain
        ends = owner(part.shares[0]) | owner(part.shares[1])
        match part.role:
            case Role.REFRESH:
                return Exposure(ends)
            case Role.RANDOM:
                return Exposure(0, self._bit(value), views=(View(value, self._bit(value), ends),))
            case Role.BLINDED:
                random = self._of[op.args[1]].views[0]
                views = (random._replace(raw=value), random._replace(owners=owner(part.shares[1])))
                return Exposure(0, depends, views=views)
            case Role.HALF:
                return replace(plain, views=(self._of[op.args[0]].views[0]._replace(owners=plain.owners),))
        return plain

    def safe(self, values: Sequence[Exposure]) -> bool:
        return bool(self.company(values))

    def company(self, values: Sequence[Exposure]) -> int:
        found = common_owners(values)
        for view in next((each.views for each in values if not each.owners), ()):
            owners = view.owners
            for each in values:
                older = each.owners if 0 <= each.depends < view.edge else 0
                owners &= next((own.owners for own in each.views if own.raw is view.raw), older)
            found |= owners
        return found
