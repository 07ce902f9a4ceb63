"""Follows what each register, latch and bus last held, to tell when the next value would conflict."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from aesgen.errors import AesgenError
from aesgen.ir.program import Statement
from aesgen.masking.exposure import ANYONE, VARYING, Exposure, Exposures

OPERAND_A, OPERAND_B, RESULT = LATCHES = ("operand A", "operand B", "result")
BUS, LOADS, STORES = ("bus", "last load", "last store")
MEMORY = "memory"

# What the caller left behind. A block does not clear it, but says what it needs it to be.
_INHERITED = Exposure(ANYONE, ANYONE)


def places_of(resources: Iterable[str], registers: Iterable[str]) -> tuple[str, ...]:
    """Where the resources that a target file names can hold a value."""
    places: dict[str, tuple[str, ...]] = {
        "register": tuple(registers),
        MEMORY: (),  # nothing to follow, as the frame gives each slot to one share index for good
        "operand-latch": (OPERAND_A, OPERAND_B),
        "result-latch": (RESULT,),
        "bus": (BUS, LOADS, STORES),
    }
    found: list[str] = []
    for resource in resources:
        if resource not in places:
            raise AesgenError(
                f"the register allocator cannot keep shares apart in the leakage resource {resource!r}; "
                f"it knows {', '.join(places)}"
            )
        found += places[resource]
    return tuple(found)


@dataclass(frozen=True)
class Footprint:
    """A block as its callers see it, in sets of share indices."""

    needs: dict[str, int] = field(default_factory=dict)  # what each place may hold on entry
    leaves: dict[str, tuple[int, ...]] = field(default_factory=dict)  # and what it may hold on exit
    preserves: frozenset[str] = frozenset()  # places that may still hold what they held on entry


class Guard:
    def __init__(self, places: Iterable[str], exposures: Exposures | None, inherits: bool) -> None:
        self._exposures = exposures
        initial = (_INHERITED,) if inherits else ()
        # A place has several contents after an instruction that may or may not have changed it.
        self._contents: dict[str, tuple[Exposure, ...]] = dict.fromkeys(places, initial)
        self._needs: dict[str, int] = {}

    def clashes(self, place: str, new: Exposure | None) -> bool:
        if new is None or self._exposures is None:
            return False
        conflict = self._exposures.conflict
        return any(old is not _INHERITED and conflict(old, new) for old in self._contents.get(place, ()))

    def is_blank(self, place: str) -> bool:
        return all(old is _INHERITED for old in self._contents.get(place, ()))

    def hold(self, place: str, content: Exposure | None) -> None:
        """It holds a parameter from the start."""
        if place in self._contents:
            self._contents[place] = (content,) if content else ()

    def write(self, place: str, new: Exposure | None, surely: bool = True) -> None:
        if place not in self._contents:
            return
        old = self._contents[place]
        if new and _INHERITED in old:
            self._needs[place] = self._needs.get(place, ANYONE) & new.live_in_owners
        kept = () if surely else tuple(each for each in old if each is not new)
        self._contents[place] = (*kept, new) if new else kept

    def unfit(self, needs: dict[str, int]) -> list[str]:
        """The places that must be cleared before a block with these needs runs."""
        return [
            place
            for place, allowed in needs.items()
            if any(old is not _INHERITED and not old.owners & allowed for old in self._contents[place])
        ]

    def run(self, footprint: Footprint, statement: Statement) -> None:
        for place, old in self._contents.items():
            if place in footprint.needs and _INHERITED in old:
                self._needs[place] = self._needs.get(place, ANYONE) & footprint.needs[place]
            assert self._exposures
            left = (self._exposures.leftover(owners, statement) for owners in footprint.leaves.get(place, ()))
            self._contents[place] = (*(old if place in footprint.preserves else ()), *left)

    def footprint(self, over_shares: bool = False) -> Footprint:
        """In a loop over shares, the indices that vary mean nothing from one run to the next."""
        fixed = ~VARYING if over_shares else ANYONE
        return Footprint(
            {place: allowed & fixed for place, allowed in self._needs.items() if allowed != ANYONE},
            {
                place: tuple(dict.fromkeys(each.owners & fixed for each in old if each is not _INHERITED))
                for place, old in self._contents.items()
            },
            frozenset(place for place, old in self._contents.items() if _INHERITED in old),
        )
