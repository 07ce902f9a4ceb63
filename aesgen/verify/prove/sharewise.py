"""A run with no product, in which a probe may see different shares of different secrets.

If each probe follows from randoms and at most one share of each secret, fewer probes than shares miss a
share of every secret. A memory word that holds the end of one share and the start of the next is one.
"""

from collections.abc import Iterable

from aesgen.verify.prove.graph import Graph, Kind, Share
from aesgen.verify.prove.trace import Observation


def needs_one_share_of_each(graph: Graph, observations: Iterable[Observation]) -> bool:
    if any(word.kind is Kind.NONLINEAR and word.origins for word in graph.words):
        return False  # the sets below would grow with the run
    needs: list[frozenset[Share]] = []
    for word in graph.words:
        if word in graph.shares:
            needs.append(frozenset([graph.shares[word]]))
        elif word.kind is Kind.SECRET:  # as good as several shares
            needs.append(frozenset([Share(word, 0), Share(word, 1)]))
        else:
            needs.append(frozenset().union(*(needs[operand.number] for operand in word.operands)))
    needed = (frozenset().union(*(needs[word.number] for word in seen)) for seen in observations)
    return all(len({secret for secret, _ in shares}) == len(shares) for shares in needed)
