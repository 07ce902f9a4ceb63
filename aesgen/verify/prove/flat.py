"""The flat proof: every set of probes, with no theorem of composition."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import chain, combinations, combinations_with_replacement, product
from math import comb

from aesgen.progress import Progress
from aesgen.verify.prove.elimination import Eliminator, Row
from aesgen.verify.prove.experiment import enumerate_exactly, sampling_finds_leak
from aesgen.verify.prove.graph import Word
from aesgen.verify.prove.isw import Gadgets
from aesgen.verify.prove.lanes import keep
from aesgen.verify.prove.pads import NearestPads, Pads
from aesgen.verify.prove.report import LEAKS, UNKNOWN, Finding
from aesgen.verify.prove.restating import Restating
from aesgen.verify.prove.trace import Observation, Trace, maximal, parts
from aesgen.verify.prove.two_shares import TwoShares

Probes = tuple[Observation, ...]


class FlatProver:
    def __init__(self, trace: Trace, probe_bits: int, progress: Progress) -> None:
        """A probe sees `probe_bits` neighbouring lanes."""
        self._trace, self._graph, self._progress = trace, trace.graph, progress
        graph, width = trace.graph, trace.graph.width
        self._windows = [
            keep((1 << probe_bits) - 1 << at & graph.ones, width) for at in range(0, width, probe_bits)
        ]
        self._halves: dict[Word, tuple[Word, Word]] = {}  # p or q -> its other form, and its random
        self._views: dict[Word, Word] = {}  # r or s -> that random
        for a, _, r, s, p, q, z in graph.selections:
            self._views[r] = self._views[s] = r
            for half, restated in ((p, graph.and_(a, z)), (q, graph.and_(graph.invert(a), z))):
                if isinstance(restated, Word):
                    self._halves[half] = restated, r
        self._gadgets = Gadgets.find(graph)

    @cached_property
    def observations(self) -> list[Observation]:
        return maximal(self._trace.observations)

    @cached_property
    def _eliminator(self) -> Eliminator:
        """Its size grows with the square of the run's, and most proofs at order 1 do without."""
        return Eliminator(self._graph, self._gadgets.products, self._gadgets.public_randoms)

    @cached_property
    def _restating(self) -> Restating:
        return Restating(self._graph)

    @cached_property
    def _nearest_pads(self) -> NearestPads:
        return NearestPads(self._graph)

    def sets(self, size: int) -> Iterator[Probes]:
        """Sets of `size` probes. If all of these are safe, so is every set of that size."""
        if size <= 1 or len(self.observations) <= 1:
            yield from self.singles(self._trace.observations)
            return
        size = min(size, len(self.observations))
        pads = Pads(self._graph)
        groups = self._groups(pads)
        total = comb(len(groups) + size - 1, size)
        for done, chosen in enumerate(combinations_with_replacement(groups, size)):
            if done % 1024 == 0:
                self._progress(f"trying each set of {size} probes", done, total)
            tokens = 0
            for group in chosen:
                tokens |= group
            if not pads.safe(tokens):
                picks = (combinations(groups[group], count) for group, count in Counter(chosen).items())
                yield from (tuple(chain(*pick)) for pick in product(*picks))

    def singles(self, observations: Collection[Observation]) -> Iterator[Probes]:
        """The probes among these that no quick test clears."""
        is_clear = self._gadgets.within_one_share
        if self._graph.share_count == 2:
            is_clear = TwoShares(self._gadgets).proves
        left = []
        for done, seen in enumerate(observations):
            if done % 1024 == 0:
                self._progress("trying each probe", done, len(observations))
            if not is_clear(seen):
                left.append(seen)
        left = maximal(left)
        for done, seen in enumerate(left):
            if done % 1024 == 0:
                self._progress("eliminating randoms", done, len(left))
            yield (seen,)

    def clears(self, word: Word, lanes: int) -> bool:
        """Whether elimination proves these lanes of the word safe, even together."""
        return self._eliminator.residue([{word: keep(lanes, self._graph.width)}]) is None

    def judge(self, probes: Probes) -> Finding | None:
        """None if the probes are proved safe."""
        is_one_on_two = len(probes) == 1 and self._graph.share_count == 2
        if is_one_on_two and (self._restating.proves(probes[0]) or self._nearest_pads.proves(probes[0])):
            return None
        if self._residue(probes) is None:
            return None
        # Several words are blamed only if no probe on fewer of them does the harm.
        for position, seen in enumerate(probes):
            for part in parts(seen):
                fewer = (*probes[:position], part, *probes[position + 1 :])
                if part in self._trace.observations and (finding := self.judge(fewer)):
                    return finding
        for windows in product(range(len(self._windows)), repeat=len(probes)):
            rows = self._residue(probes, windows)
            if rows is not None and (outcome := self._settle(rows)):
                return Finding(*outcome, tuple(map(self._trace.sighting, probes)))
        return None

    def _residue(self, probes: Probes, windows: tuple[int, ...] = ()) -> list[Row] | None:
        maps = [self._windows[window] for window in windows] or [self._graph.identity] * len(probes)
        pairs = zip(probes, maps, strict=True)
        return self._eliminator.residue(
            {word: lanes} for seen, lanes in pairs for word in self._restated(seen)
        )

    def _settle(self, rows: list[Row]) -> tuple[str, str] | None:
        independent = enumerate_exactly(rows, self._graph.width)
        if independent:
            return None
        if independent is not None:
            return LEAKS, "this depends on a secret, as trying every case shows"
        if sampling_finds_leak(rows, self._graph.width):
            return LEAKS, "this depends on a secret, as sampling shows"
        return UNKNOWN, "this could be neither proved safe nor shown to leak"

    def _restated(self, seen: Observation) -> Observation:
        """The halves of a PINI1 cross term equal a & z and ~a & z. That form is better, but beside a view."""
        if not self._halves:
            return seen
        views = [self._views.get(word) for word in seen]
        halves = ((word, self._halves.get(word)) for word in seen)
        return tuple(half[0] if half and half[1] not in views else word for word, half in halves)

    def _groups(self, pads: Pads) -> dict[int, list[Observation]]:
        """Sets of tokens, each with some observations that need no others."""
        exact: dict[int, list[Observation]] = {}
        for seen in self.observations:
            exact.setdefault(pads.tokens(self._restated(seen)), []).append(seen)
        groups: dict[int, list[Observation]] = {}
        roomy: list[int] = []
        for tokens in sorted(exact, key=int.bit_count, reverse=True):
            group = next((wider for wider in roomy if tokens & wider == tokens), tokens)
            if group not in groups and pads.safe(group):
                roomy.append(group)
            groups.setdefault(group, []).extend(exact[tokens])
        return groups
