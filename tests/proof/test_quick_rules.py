"""The rules that clear a probe without a flat proof, against enumeration."""

import random
from itertools import combinations

import pytest

from aesgen.verify.prove.elimination import Eliminator
from aesgen.verify.prove.graph import Function, Kind
from aesgen.verify.prove.isw import Gadgets, randoms_of_public_sharings
from aesgen.verify.prove.pads import NearestPads
from aesgen.verify.prove.pini import Premises
from aesgen.verify.prove.sharewise import needs_one_share_of_each
from aesgen.verify.prove.strategy import compose, prove_trace
from aesgen.verify.prove.trace import Trace
from aesgen.verify.prove.two_shares import TwoShares
from tests.proof.gadgets import Symbolic, add, both, isw, pini, refresh
from tests.proof.test_against_enumeration import circuit
from tests.proof.test_pini_rule import is_pini_with, product

slow = pytest.mark.slow


def add_public(m, a):
    """As a plaintext is split into shares and added to a key."""
    first, masks = m.public(), [m.random() for _ in a[1:]]
    for mask in masks:
        first = m.xor(first, mask)
    return add(m, a, [first, *masks])


def programs(seeds, shares, width, count, kinds):
    """Each on the prover's words and on every case, with a source of choices."""
    for seed in range(seeds):
        source = random.Random(seed)
        gadgets = [source.choice(choice) for choice in kinds[:count]]
        yield *both(lambda m, s=seed, g=gadgets: circuit(m, s, shares, g, width=width), width), source


def some_words(source, symbolic, exhaustive, most):
    """Neighbours more often than not, as in real code."""
    numbers = [k for k, word in enumerate(symbolic.words) if not isinstance(word, int)]
    near = numbers[source.randrange(len(numbers)) :][: source.choice([6, 12, 99])]
    chosen = source.sample(near, source.randint(1, min(most, len(near))))
    return [symbolic.words[k] for k in chosen], [exhaustive.words[k] for k in chosen]


ANY = [isw, isw, refresh]


@pytest.mark.parametrize("seeds", [25, pytest.param(600, marks=slow)])
@pytest.mark.parametrize(
    ("width", "kinds"),
    [(1, [ANY] * 5), (2, [ANY] * 2), (1, [ANY, [add_public], ANY, [*ANY, pini]])],
    ids=["bits", "lanes", "public"],
)
def test_what_two_shares_proves_is_safe(width, kinds, seeds):
    proved = leaking = 0
    for symbolic, exhaustive, source in programs(seeds, 2, width, len(kinds), kinds):
        rule = TwoShares(Gadgets.find(symbolic.graph))
        for _ in range(100):
            words, tables = some_words(source, symbolic, exhaustive, 5)
            is_proved, is_safe = rule.proves(words), exhaustive.is_safe(tables)
            assert is_safe or not is_proved
            proved, leaking = proved + (is_proved and len(words) > 1), leaking + (not is_safe)
    assert proved > 10 * seeds < leaking


def select(m, a):
    """The product with a public word, share by share."""
    selector = m.public()
    return [m.and_(share, selector) for share in a]


@pytest.mark.parametrize("seeds", [25, pytest.param(600, marks=slow)])
def test_what_the_nearest_pads_prove_is_safe(seeds):
    proved = leaking = 0
    kinds = [ANY, [refresh], [select, add_public], [*ANY, pini], [refresh, select]]
    for symbolic, exhaustive, source in programs(seeds, 2, 1, len(kinds), kinds):
        rule = NearestPads(symbolic.graph)
        for _ in range(100):
            words, tables = some_words(source, symbolic, exhaustive, 4)
            is_proved, is_safe = rule.proves(words), exhaustive.is_safe(tables)
            assert is_safe or not is_proved
            proved, leaking = proved + (is_proved and len(words) > 1), leaking + (not is_safe)
    assert proved > 5 * seeds < leaking


def test_a_pad_must_be_new_and_seen_in_one_form():
    def program(m):
        a, r, s = m.sharing(2), m.random(), m.random()
        secret = m.xor(*a)
        by_r, by_s = m.xor(secret, r), m.xor(secret, s)
        m.cases_to_judge = [
            (True, [by_r, by_s]),
            (True, [m.and_(by_r, by_s), m.xor(by_r, m.public())]),
            (True, [by_r, s, m.xor(by_r, s)]),
            (False, [by_r, r]),
            (False, [by_r, m.xor(a[0], r), m.xor(a[1], r)]),
            (False, [secret, r, by_r]),
            (False, [m.xor(m.and_(secret, r), r)]),
            (False, [m.xor(m.and_(secret, s), r), r]),
        ]

    symbolic, exhaustive = both(program)
    rule, expected = NearestPads(symbolic.graph), [is_safe for is_safe, _ in symbolic.cases_to_judge]
    assert [exhaustive.is_safe(tables) for _, tables in exhaustive.cases_to_judge] == expected
    assert [rule.proves(words) for _, words in symbolic.cases_to_judge] == expected


def around_a_product(m):
    """Probes that meet a gadget's random again, each after whether it is safe."""
    a, b, other = (m.sharing(2) for _ in range(3))
    r, fresh, draw = m.random(), m.random(), m.random
    m.random = lambda: r
    c = isw(m, a, b)
    m.random = lambda: fresh
    isw(m, c, other)
    m.random = draw
    by_other, later = m.xor(c[1], other[1]), m.and_(c[1], other[0])
    m.cases_to_judge = [
        (True, [r, c[0]]),
        (True, [r, by_other]),
        (False, [r, c[1]]),
        (False, [r, m.xor(c[1], a[1])]),
        (False, [r, by_other, other[1]]),
        (False, [r, m.xor(c[1], m.map(lambda x: x & 1, other[1]))]),
        (False, [r, fresh, m.xor(fresh, later)]),
        (False, [m.xor(r, later)]),
    ]


def test_an_output_beside_its_random_needs_another_mask():
    symbolic, exhaustive = both(around_a_product, width=2)
    rule = TwoShares(Gadgets.find(symbolic.graph))
    expected = [is_safe for is_safe, _ in symbolic.cases_to_judge]
    assert [exhaustive.is_safe(tables) for _, tables in exhaustive.cases_to_judge] == expected
    assert [rule.proves(words) for _, words in symbolic.cases_to_judge] == expected


@pytest.mark.parametrize(("shares", "kinds"), [(2, [ANY, [add_public], ANY]), (3, [[add_public], ANY])])
def test_the_randoms_of_public_sharings_may_be_given_away(shares, kinds):
    composed = 0
    for symbolic, exhaustive, source in programs(12, shares, 1, len(kinds), kinds):
        graph = symbolic.graph
        gadgets = Gadgets(graph, randoms_of_public_sharings(graph))
        eliminator = Eliminator(graph, gadgets.products, gadgets.public_randoms)
        for _ in range(60):
            words, tables = some_words(source, symbolic, exhaustive, 3)
            is_proved = eliminator.residue({word: graph.identity} for word in words) is None
            assert exhaustive.is_safe(tables) or not (is_proved or gadgets.within_one_share(words))
        if compose(symbolic.trace)[1] is None:
            assert exhaustive.is_secure(shares - 1)
            composed += bool(Gadgets.find(graph).public_randoms)
    assert composed


def test_a_random_that_was_given_away_masks_nothing():
    """It splits a public word, and then serves a product too."""

    def program(m):
        a, b, r = m.sharing(2), m.sharing(2), m.random()
        m.xor(m.public(), r)
        m.random = lambda: r
        c = isw(m, a, b)
        m.transition(c[1], m.xor(r, m.and_(a[0], a[0])))

    symbolic, exhaustive = both(program)
    assert not exhaustive.is_secure(1)
    assert prove_trace(symbolic.trace, 1).verdict == "leaks"


def largest_allowed_sets(shares):
    """Each is grown from an allowed pair, in a shuffled order, until no word of the product may join it."""
    m = Symbolic()
    words = product(m, shares)
    allows, source, found = Premises(m.graph).allows, random.Random(0), set()
    for pair in combinations(words, 2):
        chosen = {words[name]: name for name in pair}
        if allows(tuple(chosen)):
            for name in source.sample(list(words), len(words)):
                if words[name] not in chosen and allows((*chosen, words[name])):
                    chosen[words[name]] = name
            found.add(tuple(sorted(chosen.values())))
    return sorted(found)


@pytest.mark.parametrize("shares", [2, 3])
def test_every_allowed_set_keeps_the_product_pini(shares):
    sets = largest_allowed_sets(shares)
    assert min(map(len, sets)) > 2
    assert is_pini_with(sets, shares)


@pytest.mark.parametrize("seeds", [6, pytest.param(150, marks=slow)])
def test_any_two_allowed_sets_are_safe_in_a_chain_of_products(seeds):
    larger = 0
    for symbolic, exhaustive, source in programs(seeds, 3, 1, 2, [[pini], [pini, refresh]]):
        premises = Premises(symbolic.graph)
        drawn = (some_words(source, symbolic, exhaustive, 5) for _ in range(200))
        allowed = [tables for words, tables in drawn if premises.allows(tuple(words))]
        allowed = sorted(allowed, key=len)[-16:] if premises.are_edges_sound else []
        assert all(exhaustive.is_safe(x + y) for x, y in combinations(allowed, 2))
        larger += sum(len(tables) > 2 for tables in allowed)
    assert larger > seeds


def test_one_share_of_each_secret_is_safe():
    def program(m, seed):
        source = random.Random(seed)
        m.words = [*refresh(m, m.sharing(3)), *m.sharing(3), *m.sharing(3)]
        for _ in range(2):
            m.words.append(m.xor(*source.sample(m.words, 2)))
            m.transition(*source.sample(m.words, 2))

    verdicts = set()
    for seed in range(12):
        symbolic, exhaustive = both(lambda m, seed=seed: program(m, seed))
        is_proved = needs_one_share_of_each(symbolic.graph, symbolic.trace.observations)
        verdicts.add((is_proved, exhaustive.is_secure(2)))
    assert {(True, True), (False, False)} <= verdicts and (True, False) not in verdicts


@pytest.mark.parametrize("with_products", [False, True])
def test_a_random_that_serves_two_gadgets_cancels(with_products):
    def program(m):
        a, b, c, d = (m.sharing(2) for _ in range(4))
        r = m.random()
        m.random = lambda: r
        x, y = (isw(m, a, b), isw(m, c, d)) if with_products else (refresh(m, a), refresh(m, b))
        m.xor(m.xor(x[1], y[1]), 0 if with_products else m.xor(a[0], b[0]))

    symbolic = Symbolic(2)
    program(symbolic)
    assert prove_trace(symbolic.trace, 1).verdict == "leaks"


def test_the_two_cross_products_of_a_square_cancel():
    """In a field they are one word, and no identity of Boolean algebra removes the product."""

    def in_gf4(x, y):
        z = (x if y & 1 else 0) ^ (x << 1 if y & 2 else 0)
        return z ^ 7 if z & 4 else z

    trace, times = Trace(2), Function("times", 2, in_gf4, is_product=True)
    graph = trace.graph
    (a0, a1), r = graph.sharing(2), graph.atom(Kind.RANDOM)
    cross = graph.call(times, a0, a1)
    first = graph.xor(r, cross)
    second = graph.xor(first, cross)
    graph.xor(graph.call(times, a0, a0), r)
    graph.xor(graph.call(times, a1, a1), second)
    trace.value(0, graph.xor(first, second))
    assert prove_trace(trace, 1).verdict == "leaks"
