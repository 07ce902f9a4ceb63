"""The rule for masks that serve every round: known answers, and random programs against enumeration."""

import inspect
import random
import textwrap
from collections import Counter

import pytest

from aesgen.verify.prove import flat
from aesgen.verify.prove.elimination import Eliminator
from aesgen.verify.prove.restating import Restating, forms, rule, statements
from aesgen.verify.prove.strategy import prove_trace
from tests.proof.gadgets import Symbolic, both, isw, refresh
from tests.proof.test_against_enumeration import random_map

slow = pytest.mark.slow


def product(m, a, b, start):
    """Each of the three is a masked word and its mask, and so is the result."""
    (x, p), (y, q), (total, mask) = a, b, start
    for one, other in ((x, q), (x, y), (y, p)):
        total = m.xor(total, m.and_(one, other))
    return total, m.xor(mask, m.and_(p, q))


def masked(m, shares, mask):
    return m.xor(m.xor(shares[0], mask), shares[1]), mask


def remasked(m, a, mask):
    return m.xor(a[0], m.xor(a[1], mask)), mask


def rounds(m, count, merged=False):
    """(a, b, c) becomes (c + ab, b + ac, a). Gives the state before each round, and a pad."""
    masks, r = [m.random() for _ in range(3)], m.random()
    s = r if merged else m.random()
    states = [[masked(m, m.sharing(2), mask) for mask in masks]]
    for _ in range(count):
        a, b, c = states[-1]
        ab, ac = product(m, a, b, (r, r)), product(m, a, c, (s, s))
        m.transition(ab[0], ac[0])
        results = tuple(map(m.xor, c, ab)), tuple(map(m.xor, b, ac))
        states.append([remasked(m, *pair) for pair in zip((*results, a), masks, strict=True)])
    return states, r


def known_answers(m):
    """In a third round, where elimination alone is stuck."""
    states, r = rounds(m, 2)
    (x, p), (y, q) = state = states[2][:2]
    xq, xy, yp = m.and_(x, q), m.and_(x, y), m.and_(y, p)
    first = m.xor(r, xq)
    second = m.xor(first, xy)
    result = m.xor(second, yp)
    other = masked(m, m.sharing(2), m.random())[0]
    m.safe = {
        "x&q, x": [xq, x],
        "x&q, q": [xq, q],
        "x&y, y": [xy, y],
        "the pad and the first sum": [r, first],
        "the first two sums": [first, second],
        "the second sum and the result": [second, result],
        "a whole instruction": [second, yp, result],
        "a stale second sum, and the result in a later sum": [second, other, m.xor(result, other)],
    }
    m.leaking = {
        "x&q ^ x&y before the pad": [m.xor(xq, xy)],
        "no start": [product(m, *state, (0, 0))[0]],
        "a start from q": [product(m, *state, (q, q))[0]],
        "a start from x": [product(m, *state, (x, p))[0]],
        "x&q, y&p": [xq, yp],
        "x&q, x&y": [xq, xy],
        "x&q, y": [xq, y],
        "x&q, p": [xq, p],
        "x&y, p": [xy, p],
        "the pad and the result": [r, result],
        "the first sum and the result": [first, result],
        "a slot that is not cleared between rounds": [states[1][0][0], x],
    }


def test_known_answers():
    symbolic, exhaustive = both(known_answers)
    restating = Restating(symbolic.graph)
    for name, words in symbolic.safe.items():
        assert exhaustive.is_safe(exhaustive.safe[name]) and restating.proves(words), name
    for name, words in symbolic.leaking.items():
        assert not exhaustive.is_safe(exhaustive.leaking[name]) and not restating.proves(words), name


@pytest.mark.parametrize("merged", [False, True])
def test_the_verdict_on_many_rounds(merged, monkeypatch):
    symbolic = Symbolic(8)
    rounds(symbolic, 6, merged)
    assert both(lambda m: rounds(m, 6, merged))[1].is_secure(1) != merged
    if not merged:
        monkeypatch.delattr(flat, "Eliminator")  # its memory grows with the square of a run
    assert prove_trace(symbolic.trace, 1).verdict == ("leaks" if merged else "proved")


def test_isw_products_may_come_before_and_after(monkeypatch):
    """As a key is set up, and as a tag is compared."""
    m = Symbolic(8)
    key, other = m.sharing(2), m.sharing(2)
    for _ in range(4):
        key = isw(m, key, other)
    a, b = (masked(m, shares, m.random()) for shares in (key, other))
    tag = product(m, a, b, (m.random(),) * 2)
    for _ in range(4):
        tag = isw(m, tag, other)
    monkeypatch.delattr(flat, "Eliminator")
    assert prove_trace(m.trace, 1).verdict == "proved"


def test_a_refresh_may_meet_a_product_of_its_output():
    """Half of the lanes are empty, so the name that the output's hidden word gets would hide too much."""
    m = Symbolic(8)
    a = [m.map(lambda x: x & 15, m.xor(*pair)) for pair in zip(m.sharing(2), m.sharing(2), strict=True)]
    r, (other, _) = m.random(), m.sharing(2)
    outputs = [m.xor(share, r) for share in a]
    restating = Restating(m.graph)
    assert all(restating.proves([r, m.and_(output, other)]) for output in outputs)
    assert not restating.proves(outputs)


def test_a_public_addend_does_not_hide_a_step():
    def program(m):
        states, r = rounds(m, 2)
        (x, p), (y, q) = states[2][:2]
        second = m.xor(m.xor(r, m.and_(x, q)), m.and_(x, y))
        result = m.xor(m.xor(second, m.and_(y, p)), m.public())
        m.sets = [[second, result], [r, result]]

    symbolic, exhaustive = both(program)
    assert list(map(exhaustive.is_safe, exhaustive.sets)) == [True, False]
    assert list(map(Restating(symbolic.graph).proves, symbolic.sets)) == [True, False]


def test_a_partial_sum_may_meet_a_later_sum_of_its_product():
    """The product is added to the word that its factor came from, which the probe does not see."""

    def program(m):
        states, r = rounds(m, 2)
        (x, p), (y, q) = states[2][:2]
        second = m.xor(m.xor(r, m.and_(x, q)), m.and_(x, y))
        total = m.xor(m.xor(second, m.and_(y, p)), y)
        change = m.xor(m.xor(m.xor(r, m.and_(p, q)), q), states[2][2][1])
        m.sets = [[second, total, change], [second, total, q], [second, total, r]]

    symbolic, exhaustive = both(program)
    assert list(map(exhaustive.is_safe, exhaustive.sets)) == [True, False, False]
    assert list(map(Restating(symbolic.graph).proves, symbolic.sets)) == [True, False, False]


def test_a_product_of_public_words_is_no_new_secret():
    """Even where one of them is what is left of two masked words."""
    m = Symbolic(8)
    word, _ = masked(m, m.sharing(2), m.random())
    left, pad, selector = m.xor(m.xor(word, m.public()), word), m.random(), m.public()
    assert Restating(m.graph).proves([pad, m.xor(pad, m.and_(left, selector))])


def test_related_words_need_masks_that_are_related_alike():
    """Three hidden words add up to zero, and their masks do or nearly do. Random programs miss this."""

    def program(m):
        a, b, f, g = *m.sharing(1), *m.sharing(1), m.random(), m.random()
        x, y, moved = m.xor(a, f), m.xor(b, g), m.map(lambda word: word >> 1, f)
        m.sets = [[x, y, m.xor(x, y)], [x, y, m.xor(m.xor(a, moved), y)]]

    symbolic, exhaustive = both(program, width=2)
    assert list(map(exhaustive.is_safe, exhaustive.sets)) == [True, False]
    assert list(map(Restating(symbolic.graph).proves, symbolic.sets)) == [True, False]


def test_a_product_of_masks_does_not_make_a_key_fit_to_give_out():
    """The prover ignores a public mark on a word that is not enciphered."""
    m = Symbolic()
    key, q = masked(m, m.sharing(2), m.random()), m.random()
    assert not m.xor(key[0], m.and_(key[1], q)).is_enciphered
    assert m.and_(key[0], q).is_enciphered


def test_randoms_that_serve_two_rounds_leak_at_order_2():
    def program(m):
        randoms = [m.random() for _ in range(3)]
        for a, b in [(m.sharing(3), m.sharing(3)) for _ in range(2)]:
            m.random = iter(randoms).__next__
            isw(m, a, b)

    m = Symbolic()
    program(m)
    assert prove_trace(m.trace, 2).verdict == "leaks"


def scheme(m, seed, width):
    """Gates on words whose masks and pads come back, with now and then a wrong operand."""
    source, seen = random.Random(seed), m._seen
    m.words = words = []
    miswired = {source.randrange(10, 150) for _ in range(2)}

    def remember(value):
        words.append(seen(value))
        return source.choice(words[-12:]) if len(words) in miswired else value

    m._seen = remember
    masks = [m.random() for _ in range(2)]
    pads = [m.random() for _ in range(3 if width == 1 else 1)]
    wires = [(m.xor(*m.sharing(1), mask), mask) for mask in masks]
    public, fresh = m.public(), 3 if width == 1 else 1
    for _ in range(12):
        a, b, c = (source.choice(wires[-source.choice([3, 99]) :]) for _ in range(3))
        side = source.choice([1, 1, -1])
        match source.randrange(12):
            case 0 | 1 | 2:
                wires.append(product(m, a, b, (source.choice(pads),) * 2))
            case 3:
                wires.append(product(m, a, b, c))
            case 4 | 5:
                wires.append(remasked(m, a, source.choice(masks)))
            case 6:
                wires.append((m.not_(a[::side][0]), a[::side][1])[::side])
            case 7:
                function = random_map(source, width)
                wires.append((m.map(function, a[0]), m.map(lambda x, f=function: f(x) ^ f(0), a[1])))
            case 8:
                wires.append(source.choice([(m.xor(a[0], public), a[1]), [m.and_(x, public) for x in a]]))
            case 9 | 10 if fresh:
                fresh -= 1
                wires.append(isw(m, a[::side], b) if source.randrange(3) else refresh(m, a))
            case _:
                wires.append(tuple(map(m.xor, a, b)))


def trials(seeds, width):
    """For some words of each program: whether they are safe, whether the rule says so, and the words."""
    for seed in seeds:
        symbolic, exhaustive = both(lambda m, seed=seed: scheme(m, seed, width), width)
        source, restating = random.Random(seed), Restating(symbolic.graph)
        numbers = [k for k, word in enumerate(symbolic.words) if not isinstance(word, int)]
        for _ in range(60):
            near = numbers[source.randrange(len(numbers)) :][: source.choice([4, 10, 999])]
            chosen = source.sample(near, source.randint(1, min(4, len(near))))
            words = [symbolic.words[k] for k in chosen]
            is_safe = exhaustive.is_safe([exhaustive.words[k] for k in chosen])
            yield is_safe, restating.proves(words), symbolic.graph, words


@pytest.mark.parametrize("seeds", [20, pytest.param(500, marks=slow)])
@pytest.mark.parametrize("width", [1, 2])
def test_what_restating_proves_is_safe(width, seeds):
    counts = Counter()
    for is_safe, is_proved, graph, words in trials(range(seeds), width):
        assert is_safe or not is_proved
        counts["leaking"] += not is_safe
        counts["proved"] += is_proved and len(words) > 1
        if is_proved and counts["new"] < seeds:
            counts["new"] += Eliminator(graph).residue({word: graph.identity} for word in words) is not None
    assert counts["leaking"] > 5 * seeds < counts["proved"] and counts["new"] >= seeds // 4


_PRODUCT, _RESTATED = (statements.Statements, "_product"), (statements.Statements, "_restated")
_SKETCH = rule._Sketcher, "sketch"
FAULTS = {
    "no cross terms": (*_PRODUCT, "if one.hidden and other.mask", "if False"),
    "no hidden product": (*_PRODUCT, "if x.hidden and y.hidden", "if False"),
    "a product with one public factor as public": (*_PRODUCT, "hidden) or has", "hidden) and has"),
    "no product of masks": (*_PRODUCT, "if x.mask and y.mask", "if False"),
    "constants dropped": (*_PRODUCT, "if not one.hidden and one.constant", "if False"),
    "products named by one factor": (*_PRODUCT, ", (y.hidden, y.constant)", ""),
    "factors with cross terms": (*_RESTATED, "not x.cross and not y.cross", "True"),
    "maps ignored": (*_RESTATED, "x.mapped(word.lanes, word.constant)", "x"),
    "a shift forgotten": (*_SKETCH, ", shift))", ",))"),
    "cross terms ignored": (*_SKETCH, " and not statement.cross", ""),
    "one blank for all": (
        *_SKETCH,
        "statement.hidden, len(",
        "next(iter(self.blanks), statement.hidden), len(",
    ),
    "one number for all products": (*_SKETCH, "len(self._numbers)", "0"),
    "new secrets as public": (
        rule,
        "has_secret",
        "not isinstance(term, Word) or",
        "isinstance(term, Word) and",
    ),
    "a step without its start": (rule, "_as_steps", "if u in words", "if True"),
    "a secret addend dropped": (rule, "_without_public_addends", "if each.origins]", "if each.origins][:1]"),
    "a name spelled as nothing": (rule, "spelled_out", "times(lanes, term) if", "ZERO if"),
    "what joins a word dropped": (rule, "_without_each_other", "return parts if", "return parts[:1] if"),
    "one factor opened": (rule, "_opened", "word.operands if", "word.operands[:1] if"),
    "tangled randoms used": (forms, "_eliminate", " and term not in tangled", ""),
    "other rows left alone": (forms, "_eliminate", "if random in other", "if False"),
    "unmasked lanes dropped": (forms, "_eliminate", "add_multiple({}, row[random].relations, row)", "{}"),
    "secrets under products ignored": (rule, "residues", "tangle.has_blank for", "False for"),
    "one operand opened": (forms, "_open", "in tangle.operands", "in tangle.operands[:1]"),
    "inner tangles forgotten": (forms.Tangle, "__init__", "tangle.randoms for", "() for"),
}


@slow
@pytest.mark.parametrize("fault", FAULTS)
def test_the_random_programs_expose_a_wrong_rule(fault, monkeypatch):
    owner, name, right, wrong = FAULTS[fault]
    function = getattr(owner, name)
    source, scope = textwrap.dedent(inspect.getsource(function)), {}
    assert right in source
    exec(source.replace(right, wrong), function.__globals__, scope)
    monkeypatch.setattr(owner, name, scope[name])
    cases = (case for seed in range(300) for width in (1, 2) for case in trials([seed], width))
    assert any(is_proved and not is_safe for is_safe, is_proved, *_ in cases)
