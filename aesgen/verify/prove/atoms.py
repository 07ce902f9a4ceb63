"""The inputs of a symbolic run, and the words that take the place of its results."""

from collections.abc import Sequence

from aesgen.verify.prove.graph import Graph, Kind, Value, Word
from aesgen.verify.prove.verdict import Verdict


class Atoms:
    """The part of an executor's domain that is the same however it computes."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    @property
    def is_keying(self) -> bool:
        return self._graph.is_keying

    @is_keying.setter
    def is_keying(self, is_keying: bool) -> None:
        self._graph.is_keying = is_keying

    def random(self) -> Value:
        return self._graph.atom(Kind.RANDOM)

    def sharing(self, secret: str, shares: int) -> Sequence[Value]:
        return self._graph.sharing(shares)

    def public(self) -> Value:
        return self._graph.atom(Kind.PUBLIC)

    def fixed(self) -> Value:
        return self.public()

    def verdict(self, shares: int, genuine: bool, alone: bool) -> Verdict:
        return Verdict(self._graph, shares, genuine)

    def is_key_material(self, value: Word) -> bool:
        return not value.is_enciphered
