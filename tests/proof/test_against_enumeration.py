"""Random programs: the prover never proves what leaks, and never calls a leak what is safe."""

import random
from itertools import combinations

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from aesgen.verify.prove.elimination import Eliminator
from aesgen.verify.prove.experiment import enumerate_exactly, sampling_finds_leak
from aesgen.verify.prove.lanes import Span, lane_map
from aesgen.verify.prove.pads import Pads
from aesgen.verify.prove.pini import Premises
from aesgen.verify.prove.strategy import compose, prove_trace
from tests.proof.gadgets import Symbolic, add, both, collecting_refresh, isw, pini, refresh

seeds = st.integers(0, 2**32)


def random_map(source, width):
    columns, constant = [source.getrandbits(width) for _ in range(width)], source.choice([0, 0, 1])

    def function(x):
        for_each_lane = [(x >> lane & 1) * column for lane, column in enumerate(columns)]
        result = constant
        for part in for_each_lane:
            result = result ^ part
        return result

    return function


def tangle(m, seed, width):
    """Any operations on any words."""
    source = random.Random(seed)
    words = [*m.sharing(2), m.random(), m.random()]
    words += [*m.sharing(source.choice([1, 2, 3])), m.public()] if width == 1 else []
    for _ in range(12):
        x, y, z = (source.choice(words[-source.choice([4, 99]) :]) for _ in range(3))
        match source.randrange(8):
            case 0 | 1:
                words.append(source.choice([m.and_, m.or_])(x, y))
            case 2 | 3:
                words.append(m.map(random_map(source, width), x))
            case 4:
                words.append(m.xor(m.and_(x, m.xor(y, z)), m.and_(m.not_(x), z)))
            case _:
                words.append(m.xor(x, y))
    m.words = words


@pytest.mark.parametrize("width", [1, 2, 3])
@settings(max_examples=100)
@given(seeds)
def test_each_method_on_any_words(width, seed):
    symbolic, exhaustive = both(lambda m: tangle(m, seed, width), width)
    graph, source = symbolic.graph, random.Random(seed)
    eliminator, pads = Eliminator(graph), Pads(graph)
    symbols = [k for k, word in enumerate(symbolic.words) if not isinstance(word, int)]
    for _ in range(12):
        chosen = source.sample(symbols, source.randint(1, 3))
        safe = exhaustive.is_safe([exhaustive.words[k] for k in chosen])
        words = [symbolic.words[k] for k in chosen]
        assert safe or not pads.safe(pads.tokens(words))
        residue = eliminator.residue({word: graph.identity} for word in words)
        assert safe == (residue is None or enumerate_exactly(residue, width))
        assert not (safe and residue and sampling_finds_leak(residue, width))


def circuit(m, seed, n, products, transitions=0, width=1, miswire=True):
    """Gadgets on related operands, with now and then a flaw."""
    source = random.Random(seed)
    words, seen, miswired = [], m._seen, source.randrange(6, 60 * n)

    def remember(value):
        words.append(seen(value))
        return source.choice(words[-12:]) if miswire and len(words) == miswired + 1 else value

    m._seen = remember
    sharings = [m.sharing(n) for _ in range(2 if width * n <= 4 else 1)]
    for gadget in products:
        for _ in range(2):
            a, b = source.sample(sharings * 2, 2)
            function = random_map(source, width)
            if a is not b:
                sharings.append(add(m, a, b))
            elif width > 1:
                sharings.append([m.map(lambda x, f=function: f(x) ^ f(0), share) for share in a])
        a, b = source.choice(sharings), source.choice(sharings)
        if gadget is isw:
            sharings.append(isw(m, a, b, source.random() > 0.05, source.shuffle))
        else:
            sharings.append(gadget(m, a, b) if gadget is pini else gadget(m, a))
    m.words = words
    for _ in range(transitions):
        at = source.randrange(4, len(words))
        m.transition(words[at - source.randint(1, 4)], words[at])


@pytest.mark.parametrize(("n", "width", "count"), [(2, 1, 5), (2, 2, 3), (3, 1, 2)])
@given(seeds, st.data())
def test_verdicts_on_gadgets(n, width, count, seed, data):
    kinds = data.draw(st.sampled_from([[isw, refresh], [pini, refresh], [isw, pini, collecting_refresh]]))
    gadgets = data.draw(st.lists(st.sampled_from(kinds), min_size=count, max_size=count))
    transitions = data.draw(st.integers(0, 2))
    symbolic, exhaustive = both(lambda m: circuit(m, seed, n, gadgets, transitions, width), width)
    secure = exhaustive.is_secure(n - 1)
    assert secure or compose(symbolic.trace)[1] is not None
    assert prove_trace(symbolic.trace, n - 1, flat=True).verdict == ("proved" if secure else "leaks")


@pytest.mark.slow
@pytest.mark.parametrize("kinds", [[isw, isw, refresh], [pini]], ids=["isw", "pini"])
@given(seeds, st.data())
def test_composition_against_the_flat_proof(kinds, seed, data):
    """On programs too large to enumerate, and with every transition that the premises allow."""
    m = Symbolic(2)
    circuit(
        m, seed, 3, data.draw(st.lists(st.sampled_from(kinds), min_size=3, max_size=3)), 0, 2, miswire=False
    )
    assume(compose(m.trace)[1] is None)
    if kinds == [pini]:
        premises = Premises(m.graph)
        for pair in filter(premises.allows, combinations([word for (word,) in m.trace.observations], 2)):
            m.transition(*pair)
    assert prove_trace(m.trace, 2, flat=True).verdict != "leaks"


@settings(max_examples=100)
@given(seeds)
def test_the_rank_of_a_span(seed):
    source, width = random.Random(seed), 4
    sparse = [[source.getrandbits(width) & source.getrandbits(width) for _ in range(width)] for _ in range(4)]
    maps = [lane_map(tuple(sources)) for sources in sparse if any(sources)]
    forms = [{term: source.choice(maps) for term in source.sample(range(3), 2)} for _ in range(3)]
    vectors = {0}
    for form in forms:
        for lane in range(width):
            vector = sum(lanes.sources[lane] << term * width for term, lanes in form.items())
            vectors |= {vector ^ other for other in vectors}
    assert 1 << Span(forms).rank == len(vectors)
