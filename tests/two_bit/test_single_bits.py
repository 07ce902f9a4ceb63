"""The proof for probes on single bits, against brute force."""

from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from aesgen.verify.prove.single_bits import SingleBits
from tests.proof.gadgets import both

WIDTH = 2
MAPS = (lambda x: x >> 1, lambda x: x << 1 & 3, lambda x: x & 1, lambda x: x ^ 1, lambda x: x ^ x >> 1)


def start(m):
    """Two masks, and two secrets under them."""
    word = m.random()
    m0, m1 = (m.map(lambda x, bit=bit: (x >> bit & 1) * 3, word) for bit in (0, 1))
    (a0, a1), (b0, b1) = m.sharing(2), m.sharing(2)
    return m0, m1, m.xor(m.xor(a0, m0), a1), m.xor(m.xor(b0, m1), b1), a0, b1


def product(m, x, y, p, q):
    first = m.xor(m.and_(x, y), m.and_(m.not_(x), q))
    return m.xor(first, m.xor(m.and_(p, y), m.or_(p, q)))


def verdicts(program):
    """For each word, whether it is proved, and whether it is safe."""
    symbolic, exhaustive = both(program, WIDTH)
    shapes = SingleBits(symbolic.graph)
    return [
        (shapes.proves(word), all(exhaustive.is_safe([cases >> lane & 1]) for lane in range(WIDTH)))
        for word, cases in zip(symbolic.words, exhaustive.words, strict=True)
        if not isinstance(word, int)
    ]


@settings(max_examples=200)
@given(st.integers(0, 2**32))
def test_nothing_that_leaks_is_proved(seed):
    def program(m):
        random, words = Random(seed), list(start(m))
        for _ in range(14):
            x, y = random.choices(words, k=2)
            match random.randrange(7):
                case 0:
                    words.append(product(m, x, y, *random.sample(words[:2], 2)))
                case 1:
                    words.append(m.map(random.choice(MAPS), x))
                case 2:
                    words.append(m.not_(x))
                case 3:
                    words.append(random.choice([m.and_, m.or_])(x, y))
                case _:
                    words.append(m.xor(x, y))
        m.words = words

    assert (True, False) not in verdicts(program)


def test_known_answers():
    def program(m):
        m0, m1, a, b, *_ = start(m)
        ab = product(m, a, b, m0, m1)
        m.words = [ab, product(m, m.xor(ab, b), a, m.xor(m0, m1), m0), m.xor(a, m.map(MAPS[0], b))]
        m.words += [m.xor(ab, a), m.xor(a, m.map(MAPS[0], a)), m.and_(a, m0)]
        m.words += [m.xor(m.and_(a, b), m.and_(a, m1))]

    assert verdicts(program) == [(True, True)] * 3 + [(False, False)] * 4
