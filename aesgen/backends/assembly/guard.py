"""Follows what each register, slot, latch and bus holds, to tell when an instruction would mix shares."""

from collections import deque
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field

from aesgen.backends.assembly.frame import Frame
from aesgen.backends.assembly.machine import Line, Slot
from aesgen.backends.assembly.rules import Meeting, Passage, Place, Words
from aesgen.ir.program import Statement
from aesgen.masking.exposure import ANYONE, VARYING, Exposure, Exposures, common_owners, unknown


@dataclass(frozen=True)
class Footprint:
    """A block as its callers see it, in sets of share indices. No stale value crosses its edges."""

    needs: dict[Place, int] = field(default_factory=dict)  # what each place may hold on entry
    leaves: dict[Place, tuple[int, ...]] = field(default_factory=dict)  # and what it may hold on exit
    preserves: frozenset[Place] = frozenset()  # places that may still hold what they held on entry


@dataclass(frozen=True, eq=False, slots=True)
class _Leftover(Exposure):
    """What the last run of the routine left in a private slot. Only its end shows what that is."""

    slot: Slot = field(kw_only=True)


class _Contents(dict[Place, Words]):
    """Until a slot is written, it holds some older value of the share that it serves."""

    older = 0  # the sharings that such a value may involve

    def __missing__(self, place: Place) -> Words:
        if not isinstance(place, Slot) or place.owners == ANYONE:
            return ()
        if place.private:
            return self.setdefault(place, (_Leftover(0, slot=place),))
        return self.setdefault(place, (Exposure(place.owners, self.older),))


class Guard:
    def __init__(self, frame: Frame, exposures: Exposures | None, inherits: bool) -> None:
        self._frame, self._exposures = frame, exposures
        self._places: tuple[Place, ...] = (*frame.registers, *frame.places) if frame.rules else ()
        # What the caller left in each place. A block does not clear it, but says what it needs it to be.
        self._inherited = {Exposure(ANYONE): place for place in self._places if inherits}
        self.held = _Contents({place: (word,) for word, place in self._inherited.items()})
        self.held.older = exposures.inputs if exposures else 0
        self.overwritten: deque[tuple[str, Words]] = deque(maxlen=frame.stale_depth)  # by recent lines
        self._needs: dict[Place, int] = {}
        self._with_leftovers: list[Words] = []  # the meetings that wait for the end of the routine

    def fork(self) -> "Guard":
        other = copy(self)
        other.held, other.overwritten = copy(self.held), copy(self.overwritten)
        other._needs, other._with_leftovers = copy(self._needs), copy(self._with_leftovers)
        return other

    def passage(self, line: Line) -> Passage:
        passage = Passage(line, self.held, self._frame.ports(line), self._stale)
        for rule in self._frame.rules:
            rule.apply(passage)
        return passage

    def obstacles(self, passage: Passage) -> list[Place]:
        """The places that must be cleared first."""
        return [each.place for each in passage.meetings if not self._allows(each)]

    def follow(self, passage: Passage) -> None:
        if not self._places:
            return
        for _, own, others in passage.meetings:
            self._note_needs({*own, *others})
            if any(isinstance(word, _Leftover) for word in own + others):
                self._with_leftovers.append(own + others)
        self.held.update(passage.leaves)
        register = passage.line.result
        self.overwritten.append((register, self.held[register]))
        if passage.line.op != "return-from":  # which may leave its spare register as it is
            self.hold(register, passage.line.value)

    def safe(self, words: Sequence[Exposure]) -> bool:
        if common_owners(words):  # as most are
            return True
        inherited = self._inherited
        known = [w for w in dict.fromkeys(words) if w not in inherited and not isinstance(w, _Leftover)]
        if len(known) < 2 or common_owners(known):
            return True
        return self._exposures is not None and self._exposures.safe(known)

    def _allows(self, meeting: Meeting) -> bool:
        """What an instruction computes on is the masking's affair, so only other words can be in its way."""
        _, own, others = meeting
        inherited = self._inherited
        return self.safe(own + others) or all(word in own or word in inherited for word in others)

    def _note_needs(self, words: set[Exposure]) -> None:
        inherited = words & self._inherited.keys()
        if not inherited or len(words) == 1:
            return
        assert self._exposures
        allowed = self._exposures.company([*words - inherited])
        if len(inherited) > 1:  # they meet each other too, so all must be of one share
            allowed = allowed & ~VARYING or allowed
            allowed &= -allowed
        for word in inherited:
            self._need(self._inherited[word], allowed)

    def _need(self, place: Place, allowed: int) -> None:
        self._needs[place] = self._needs.get(place, ANYONE) & allowed

    def _stale(self, register: str) -> Words:
        return tuple(word for written, words in self.overwritten if written == register for word in words)

    def has_stale(self, after: int = 0) -> bool:
        """Whether a read could still give an overwritten share, so many instructions from now."""
        remaining = max(0, self._frame.stale_depth - after)
        return any(words for _, words in [*self.overwritten][::-1][:remaining])

    def clashes(self, place: Place, new: Exposure | None) -> bool:
        return new is not None and not self.safe((*self.held[place], new))

    def is_blank(self, place: Place) -> bool:
        return all(old in self._inherited for old in self.held[place])

    def hold(self, register: str, content: Exposure | None) -> None:
        if self._places and register in self._frame.registers:
            self.held[register] = (content,) if content else ()

    def receive(self, slot: Slot, content: Exposure | None) -> None:
        if content and self._exposures and self._exposures.follows_slots:
            self.held[slot] = (content,)

    def distrust(self, places: Iterable[Place]) -> None:
        """They may hold anything."""
        self.held.update((place, (unknown(),)) for place in places if place in self._places)

    def dirty(self) -> list[Place]:
        return [place for place in self._places if self.held[place]]

    def _owners(self, place: Place) -> list[int]:
        """Of what it holds, but for what it has held since the block began."""
        return [
            0 if word in self._inherited else word.owners
            for word in self.held[place]
            if self._inherited.get(word) != place
        ]

    def _preserves(self, place: Place) -> bool:
        return any(self._inherited.get(word) == place for word in self.held[place])

    def unfit(self, needs: dict[Place, int]) -> list[Place]:
        """The places that must be cleared before a block with these needs runs. Callers see to the rest."""
        found = []
        for place, allowed in needs.items():
            owners = self._owners(place)
            for each in owners:
                allowed &= each
            if owners and not allowed:
                found.append(place)
            elif self._preserves(place):
                self._need(place, allowed)
        return found

    def unfit_for_next_run(self) -> list[Place]:
        """The private slots that must be cleared before the routine returns."""
        found: list[Place] = []
        for words in self._with_leftovers:
            assert self._exposures
            slots = [word.slot for word in words if isinstance(word, _Leftover) and self.held[word.slot]]
            left = tuple(self._exposures.in_earlier_run(word) for slot in slots for word in self.held[slot])
            if left and not self.safe(words + left):
                found += slots
        return found

    def run(self, footprint: Footprint, statement: Statement, clobbers: Collection[Slot]) -> None:
        if not self._places:
            return
        assert self._exposures
        after = _Contents()
        after.older = self._exposures.known_after(statement)
        for place in self._places:
            left = (Exposure(owners, after.older) for owners in footprint.leaves.get(place, ()))
            after[place] = (*(self.held[place] if place in footprint.preserves else ()), *left)
        if self._exposures.follows_slots:
            slots = (place for place in self.held if isinstance(place, Slot) and place not in clobbers)
            after.update((slot, self.held[slot]) for slot in slots)
        self.held = after
        self.overwritten.clear()

    def footprint(self, over_shares: bool = False) -> Footprint:
        """In a loop over shares, the indices that vary mean nothing from one run to the next."""
        fixed = ~VARYING if over_shares else ANYONE
        needs = {place: self._needs.get(place, ANYONE) for place in self._places}
        return Footprint(
            {place: allowed & fixed for place, allowed in needs.items() if allowed != ANYONE},
            {at: tuple(dict.fromkeys(each & fixed for each in self._owners(at))) for at in self._places},
            frozenset(filter(self._preserves, self._places)),
        )
