"""What a word-level function spends on masks, and that it is no less than the prover needs."""

import pytest

import aesgen
from aesgen import Public, Secret, repeat, trace
from aesgen.masking import composition


def randoms(function, bits=32, options=None, **parameters):
    """The random words of one call, at order 1."""
    library = aesgen.compile(trace(function, bits=bits, name="f", **parameters), **options or {})
    return 8 * library.manifest.randomness["function"] // library.manifest.constants["word_bits"]


def looped(step, passes=6):
    return lambda x: repeat(step, x, range(passes))


def simon(s, c):
    return [s[1] ^ (s[0].rotl(1) & s[0].rotl(8)) ^ c, s[0]]


def chi(s, c):
    return [(s[k] ^ ~s[k - 1] & s[k - 2]).rotl(k) ^ c for k in range(len(s))]


def drifts(s, c):
    """Its operands are independent in the first pass, and related from the second on."""
    return [s[0].rotl(3), s[0], s[2] ^ s[0] & s[1]]


@pytest.mark.parametrize("target", ["c32", "c64"])
@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: [x[0].rotl(1) & x[1].rotl(8)], 1),
        (lambda x: [x[0].rotl(1) & x[0].rotl(8)], 2),
        (lambda x: [(x[0] ^ x[1].rotl(1)) & (x[0] ^ x[2].rotl(1))], 1),
        (lambda x: [x[0] << 16 & x[1] >> 16, x[0] & ~x[0], x[1] | x[1], x[2] & 0xFF00 | 5], 0),
        (looped(lambda s, c: simon(s[:2], c) + s[2:]), 12),
        (looped(chi), 18),
        (looped(chi, 2000), 6000),
        (looped(drifts, 1), 1),
        (looped(drifts), 12),
        (looped(lambda s, c: [s[1] ^ c, s[2] & c, s[0].rotl(1)]), 0),
    ],
)
def test_refreshes_go_only_where_they_are_needed(function, expected, target):
    assert randoms(function, options={"target": target}, x=Secret(3)) == expected


def test_what_is_public_costs_no_randoms():
    def function(x, p):
        counted = repeat(lambda s, c: [s[0] ^ s[1], (s[1] + c) & s[1].rotl(1)], [x[0], p[0]], range(5))
        return [*counted, x[0] & (p[0] + p[1]), x[0] | p[0] & p[1]]

    assert randoms(function, x=Secret(1), p=Public(2)) == randoms(function, 64, x=Secret(1), p=Public(2)) == 0


@pytest.mark.parametrize("gadget", ["isw", "pini"])
def test_a_public_addend_gets_no_shares(gadget):
    def cost(function):
        return randoms(function, options={"gadget": gadget}, x=Secret(2), p=Public(1))

    products, refreshes = 9, 4 * (gadget == "isw")  # the refreshes are those of `passes & passes << n`
    assert cost(lambda x, p: [x[0] + p[0]]) == cost(lambda x, p: [p[0] + x[0]]) == products + refreshes
    assert cost(lambda x, p: [x[0] + x[1]]) == products + refreshes


def test_a_public_word_in_a_loops_state_gets_shares_only_for_a_product():
    def cost(place):
        def function(x, p):
            start = [*x[:place], *p, *x[place:]]
            return repeat(lambda s, c: [s[0] & s[1], s[0] ^ x[1], s[2] ^ s[1]], start, range(4))

        return randoms(function, options={"gadget": "pini"}, x=Secret(2), p=Public(1))

    assert (cost(2), cost(1)) == (4, 5)


def verdict(function, folder, **options):
    aesgen.compile(trace(function, name="f", x=Secret(3)), **options).write(folder)
    assert aesgen.check(folder).ok
    return aesgen.prove(folder).verdict


@pytest.mark.sampled(2)
@pytest.mark.parametrize("room", [composition._MOST_WORK, 0], ids=["followed", "too long"])
def test_a_refresh_across_passes_is_enough(tmp_path, monkeypatch, room):
    monkeypatch.setattr(composition, "_MOST_WORK", room)
    assert verdict(looped(drifts), tmp_path, order=2) == "proved"


def test_without_that_refresh_it_leaks(tmp_path, monkeypatch):
    monkeypatch.setattr(composition, "needed_refreshes", lambda *arguments: [])
    assert verdict(looped(drifts, 2), tmp_path) == "leaks"


def test_a_word_and_its_complement_do_not_share_a_refresh(tmp_path):
    def function(x):
        return [x[0] & x[0].rotl(1), ~x[0] & x[0].rotl(2), x[0] & x[0].rotl(3), ~x[0] & x[0].rotl(4)]

    assert verdict(function, tmp_path, order=2) == "proved"


@pytest.mark.slow
def test_a_constant_of_a_loop_may_clear_a_factor(tmp_path):
    step = looped(lambda s, c: [s[1], s[2], s[0] ^ (s[1] & c) & s[2]], 3)
    assert verdict(step, tmp_path, order=2) == "proved"


def cancels(x, p):
    return repeat(lambda s, c: [(s[0] ^ s[1] ^ p[0]) & s[2], s[0], s[1] ^ c], [x[0], x[0], x[1]], range(2))


VANISHING = {
    "in one pass": cancels,
    "in other lanes": lambda x, p: [(x[0] | 0xFFFF0000) & (x[1] | 0xFFFF)],
    "selected": lambda x, p: [(((x[0] << 1 | x[0] >> 31) ^ x[0].rotl(1)) & p[0]) & x[1], x[0] & p[0] & x[1]],
    "a shift": lambda x, p: [(x[0] & 1 ^ p[0]) & p[0] << 1 & x[1]],
    "a loop's constant": lambda x, p: repeat(lambda s, c: [s[0] & (p[0] & c) & s[1], s[0]], x, [0, 1]),
    "a loop's start": lambda x, p: repeat(lambda s, c: [s[0] & s[2] & s[1], s[0], p[0]], [*x, 0], [0, 1]),
}


@pytest.mark.sampled(2)
@pytest.mark.parametrize("gadget", ["isw", "pini"])
@pytest.mark.parametrize("name", VANISHING)
def test_a_factor_that_vanishes_leaves_its_product_whole(tmp_path, name, gadget):
    function = trace(VANISHING[name], name="f", x=Secret(2), p=Public(1))
    aesgen.compile(function, order=2, gadget=gadget).write(tmp_path)
    (proof,) = aesgen.prove(tmp_path).proofs
    assert (proof.method, proof.findings) == (f"{gadget.upper()} composition", ())
    assert aesgen.check(tmp_path).ok


def test_pini_refreshes_nothing_that_a_parameter_selects():
    def function(x, p):
        return [x[0] & (p[0].rotl(1) ^ ~p[1]) & x[1]]

    assert randoms(function, options={"gadget": "pini"}, x=Secret(2), p=Public(2)) == 1


@pytest.mark.slow
def test_the_spare_lanes_of_a_product_compose_too(tmp_path):
    def function(x):
        product = x[0] & x[1]
        return [(product ^ x[2].rotl(1)) & product]

    aesgen.compile(trace(function, x=Secret(3)), target="c64", order=2).write(tmp_path)
    (proof,) = aesgen.prove(tmp_path).proofs
    assert (proof.method, proof.findings) == ("ISW composition", ())


def selected_twice(x, p):
    s = repeat(lambda s, c: [s[0] & p[0] ^ s[1], (s[0] & p[0]) >> 5 & p[1]], x, range(3))
    return repeat(simon, s, range(2))


WITH_PUBLIC_WORDS = {
    "selected before the loop": selected_twice,
    "selected in the loop": lambda x, p: repeat(lambda s, c: simon([s[0], s[1] & p[0] | c], c), x, [3, 0, 5]),
    "selected after the loop": lambda x, p: repeat(
        lambda s, c: [s[0] & p[0] ^ s[1].rotl(1), s[0] | p[1]], repeat(simon, x, range(2)), range(25)
    ),
    "in the place of a secret": lambda x, p: repeat(
        lambda s, c: [*simon(s, c), s[2] ^ s[3], c], [*x, p[0], x[0]], range(3)
    ),
}


@pytest.mark.sampled(2)
@pytest.mark.parametrize("name", WITH_PUBLIC_WORDS)
def test_precomputed_masks_with_public_words_are_proved(tmp_path, name):
    function = trace(WITH_PUBLIC_WORDS[name], name="f", x=Secret(2), p=Public(2))
    aesgen.compile(function, target="rv32i", gadget="precomputed").write(tmp_path)
    assert aesgen.check(tmp_path).ok and aesgen.prove(tmp_path).ok


SELECTED_FACTORS = {
    "cortex-m4": lambda x: repeat(
        lambda s, c: [s[0] & c & s[1], s[0]], [x[0] ^ x[1].rotl(1), x[1]], [0x1234, 0x5678]
    ),
    "rv32i": lambda x: repeat(lambda s, c: [s[1] ^ s[0] & c & s[1].rotl(1), s[0]], x, [1, 2, 3]),
}


@pytest.mark.parametrize("target", SELECTED_FACTORS)
def test_precomputed_masks_with_a_constant_on_a_factor(tmp_path, target):
    function = trace(SELECTED_FACTORS[target], name="f", x=Secret(2))
    aesgen.compile(function, target=target, gadget="precomputed").write(tmp_path)
    assert aesgen.prove(tmp_path).ok


def test_the_claim_on_precomputed_masks_speaks_of_loops():
    header = aesgen.compile(trace(looped(chi), name="f", x=Secret(3)), gadget="precomputed").files["aesgen.h"]
    assert "passes" in header and "AES-128" not in header and "rounds" not in header


@pytest.mark.parametrize("gadget", ["precomputed", "two-bit"])
def test_the_advice_at_order_2_can_be_followed(gadget):
    function = trace(looped(chi), name="f", x=Secret(3))
    with pytest.raises(aesgen.AesgenError, match=r"use --order 1, or leave out --gadget$"):
        aesgen.compile(function, target="rv32i", order=2, gadget=gadget)
    assert aesgen.compile(function, target="rv32i", order=2).manifest.options.gadget == "pini"


@pytest.mark.sampled(3)
@pytest.mark.parametrize("target", ["cortex-m4", "rv32i", "c32"])
def test_precomputed_masks_serve_every_pass(tmp_path, target):
    def function(x):
        return repeat(lambda s, c: simon(s, c ^ x[2]), x[:2], range(5))

    assert verdict(function, tmp_path, target=target, gadget="precomputed") == "proved"
    options = {"gadget": "precomputed"}
    assert (
        randoms(looped(chi, 3), 32, options, x=Secret(3))
        == randoms(looped(chi), 32, options, x=Secret(3))
        > 0
    )


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: chi(x, 0), "two passes or more"),
        (looped(lambda s, c: s[::-1]), "loop 1 has no product of secrets"),
        (looped(lambda s, c: looped(lambda t, d: t[::-1])(chi(s, c))), "loop 2 has no product of secrets"),
    ],
)
def test_precomputed_masks_need_a_loop_with_products(function, reason):
    with pytest.raises(aesgen.AesgenError, match=f"{reason}.*: use --gadget isw"):
        randoms(function, options={"gadget": "precomputed"}, x=Secret(3))
