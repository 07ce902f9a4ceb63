"""The marks that give out a tag's verdict."""

from collections import defaultdict
from unittest.mock import MagicMock

import pytest

from aesgen.verify.prove.graph import Graph, Kind
from aesgen.verify.prove.verdict import Verdict, misused_sum
from aesgen.verify.subjects import subjects


@pytest.mark.parametrize("genuine", [False, True])
def test_a_number_takes_the_place_of_nothing_but_a_sum_of_two_bits(genuine):
    graph = Graph(32)
    (x, y), mask = graph.sharing(2), graph.atom(Kind.RANDOM)
    low, other = graph.and_(x, 1), graph.and_(y, 1)
    both = graph.xor(low, other)
    halves = [graph.and_(graph.xor(bit, mask), 0xFFFF) for bit in (low, other)]
    for sound in (both, graph.xor(both, 1), graph.xor(*halves)):
        assert Verdict(graph, 2, genuine)(sound) == int(genuine)
    assert not graph.given_away
    cancelled = graph.xor(graph.invert(graph.xor(graph.xor(mask, low), mask)), low)
    for wider in (
        graph.and_(x, 3),
        graph.xor(x, y),
        graph.xor(low, graph.and_(y, 3)),
        graph.xor(both, 0xFFFFFFFE),
        graph.xor(both, mask),
        graph.xor(both, graph.atom(Kind.PUBLIC)),
        cancelled,
    ):
        assert Verdict(graph, 2, genuine)(wider) is None


def shares_of_a_bit(graph):
    """Refreshed with whole words, which come last."""
    (x, y, z), r, s, t = graph.sharing(3), *(graph.atom(Kind.RANDOM) for _ in range(3))
    triples = ((x, r, s), (y, r, t), (z, s, t))
    return [graph.xor(graph.xor(graph.and_(share, 1), one), other) for share, one, other in triples], s


def test_a_partial_sum_may_be_any_word_and_the_verdict_comes_once():
    graph = Graph(32)
    (first, second, third), _ = shares_of_a_bit(graph)
    verdict = Verdict(graph, 3, genuine=False)
    partial = verdict(graph.xor(first, second))
    assert (partial.kind, partial.live) == (Kind.PUBLIC, graph.ones)
    assert verdict(graph.xor(partial, third)) == 0
    assert verdict(graph.xor(partial, third)) is None
    assert verdict(graph.and_(graph.sharing(3)[0], 1)) is None
    assert misused_sum(graph) is None


@pytest.mark.parametrize("use", ["mask", "factor", "moved", "one bit"])
def test_the_masks_in_a_partial_sum_may_serve_nothing_else(use):
    graph = Graph(32)
    (first, second, third), mask = shares_of_a_bit(graph)
    verdict = Verdict(graph, 3, genuine=False)
    verdict(graph.xor(verdict(graph.xor(first, second)), third))
    operand, secret = graph.and_(third, 0xFF00) if use == "moved" else mask, graph.sharing(3)[0]
    if use == "one bit":  # many of those make a word
        secret = graph.and_(secret, 1)
    misuse = (graph.and_ if use == "factor" else graph.xor)(operand, secret)
    assert misused_sum(graph) is misuse


def test_a_partial_sum_is_no_mask():
    graph = Graph(32)
    first, second = (graph.and_(share, 1) for share in graph.sharing(2))
    verdict = Verdict(graph, 2, genuine=False)
    partial = verdict(first)
    zero = graph.xor(partial, first)
    assert verdict(graph.xor(partial, second)) == 0 and misused_sum(graph) is None
    misuse = graph.xor(graph.and_(graph.sharing(2)[0], 1), zero)
    assert misused_sum(graph) is misuse


def test_without_masks_too_only_one_bit_becomes_a_number():
    graph = Graph(32)
    (x,), (y,) = graph.sharing(1), graph.sharing(1)
    verdict = Verdict(graph, 1, genuine=True)
    words = (x, graph.and_(x, 3), graph.and_(graph.xor(x, y), 1), graph.and_(y, 1))
    assert [verdict(word) for word in words] == [None, None, 1, None]


def test_a_result_leaves_no_trace():
    """A new word made from a random alone would look like part of a public sharing."""
    graph = Graph(32)
    x, y = graph.sharing(2)
    result = graph.xor(graph.and_(graph.xor(x, graph.atom(Kind.RANDOM)), 0xFF), graph.and_(y, 0xFF))
    assert Verdict(graph, 2, genuine=True)(result) is None
    assert not graph.given_away and graph.words[-1] is result


def test_each_function_that_checks_a_tag_gets_a_good_one_and_a_forgery():
    caller = MagicMock(constants=defaultdict(lambda: 16), shares=2, is_format_1=False)
    for subject in subjects():
        for scenario in subject.scenarios:
            if any(word in str(scenario.needs) for word in ("cmac", "ccm", "gcm", "kw", "aegis", "ascon")):
                scenario.run(caller)
    verdicts = defaultdict(set)
    for call in caller.call_verifying.call_args_list:
        verdicts[call.args[0]].add(call.kwargs.get("genuine", True))
    assert len(verdicts) == 11 and all(seen == {False, True} for seen in verdicts.values()), verdicts


def test_a_product_with_a_public_word_does_not_encipher_a_key():
    graph = Graph(32)
    (x, y), (other, _), public = graph.sharing(2), graph.sharing(2), graph.atom(Kind.PUBLIC)
    assert not graph.xor(graph.and_(x, public), graph.and_(y, public)).is_enciphered
    assert graph.and_(x, other).is_enciphered
