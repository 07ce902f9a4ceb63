"""The pairs that the composition accepts, against the definition of PINI."""

from itertools import combinations

import pytest

from aesgen.verify.prove.pini import Premises
from aesgen.verify.prove.strategy import compose, prove_trace
from tests.proof.gadgets import Exhaustive, Symbolic, attacks, is_pini, pini


def product(m, n):
    """Its named words: (name, i, j), where inputs and outputs have j = i."""
    a, b, parts = m.sharing(n), m.sharing(n), {}
    for name, shares in zip("abc", (a, b, pini(m, a, b, parts)), strict=True):
        parts.update({(name, i, i): share for i, share in enumerate(shares)})
    return parts


def allowed_pairs(n):
    m = Symbolic()
    words = product(m, n)
    premises = Premises(m.graph)
    return [(x, y) for x, y in combinations(words, 2) if premises.allows((words[x], words[y]))]


def is_pini_with(probes, n):
    """Each output position gives away every word of its share, and so covers any transition among them."""
    m = Exhaustive(2 * n + n * (n - 1) // 2)
    words = product(m, n)
    outputs = [[word for (name, i, _), word in words.items() if name in "abz" and i == k] for k in range(n)]
    seen = [tuple(words[name] for name in probe) for probe in probes]
    return all(is_pini(m.needs(found), *sizes) for found, *sizes in attacks(seen, outputs))


@pytest.mark.parametrize("n", [2, 3])
def test_every_allowed_pair_keeps_the_product_pini(n):
    assert is_pini_with(allowed_pairs(n), n)


@pytest.mark.slow
def test_with_four_shares():
    """Each probe sees a view with all the inputs and cross terms of one share that may meet it.

    Every other allowed pair is a function of such a probe, or of an output position.
    """
    merged = {}
    for pair in allowed_pairs(4):
        view, other = sorted(pair, key=lambda name: name[0] not in "rs")
        if (view[0] == "s" or (view[0] == "r" and view[1] < view[2])) and other[0] in "abz":
            merged.setdefault((view, other[1]), [view]).append(other)
    assert len(merged) == 6 * 3 * 2  # edges, views, ends
    assert is_pini_with(list(merged.values()), 4)


@pytest.mark.parametrize(
    "pair",
    ["s01 p01", "r01 q01", "r01 s01", "r01 s10", "p01 q01", "z01 z02", "r02 a00", "s02 b22", "r02 z01"],
)
def test_what_the_allocator_relies_on_is_allowed(pair):
    x, y = ((name[0], int(name[1]), int(name[2])) for name in pair.split())
    assert {(x, y), (y, x)} & set(allowed_pairs(3))


@pytest.mark.parametrize(
    "pair",
    [
        "s01 q01",
        "r01 p01",
        "r01 z01",
        "s01 s10",
        "s01 z10",
        "z01 z10",
        "r01 r02",
        "r01 a22",
        "r01 c00",
        "a00 b11",
    ],
)
def test_refused_pairs_really_break_pini(pair):
    x, y = ((name[0], int(name[1]), int(name[2])) for name in pair.split())
    assert not {(x, y), (y, x)} & set(allowed_pairs(3))
    assert not is_pini_with([(x, y)], 3)


def test_a_view_may_not_meet_what_a_later_product_computes():
    m = Symbolic()
    a, b, parts = m.sharing(3), m.sharing(3), {}
    later = pini(m, pini(m, a, b, parts), b)
    assert compose(m.trace)[1] is None
    m.transition(parts["r", 0, 1], later[0])
    assert compose(m.trace)[1] is not None


def test_a_random_may_serve_one_edge_only():
    m = Symbolic()
    a, b, r = m.sharing(3), m.sharing(3), m.random()
    m.random = lambda: r
    pini(m, a, b)
    assert compose(m.trace)[1] is not None
    assert prove_trace(m.trace, 2).verdict == "leaks"


def test_the_random_of_a_refresh_may_meet_any_share():
    m = Symbolic()
    a, r = m.sharing(3), m.random()
    pini(m, a, [m.xor(a[0], r), m.xor(a[1], r), a[2]])
    m.transition(r, a[2])
    assert compose(m.trace)[1] is None
