"""Random traced functions compute what they do on numbers, on C and on both ISAs, and are proved."""

import warnings
from random import Random

import pytest
from hypothesis import Phase, given, settings

import aesgen
from aesgen.errors import AesgenWarning
from aesgen.words.reading import parse
from tests.words.random_functions import recipe_from, recipes, selecting_recipe

UNSHRUNK = [Phase.generate]  # a seed does not shrink


@given(recipes())
def test_tracing_and_the_text_keep_the_function(recipe):
    function, source = recipe.traced(), Random(1)
    read = parse(function.to_text(), "the text")
    assert read.to_text() == function.to_text()
    for _ in range(4):
        state, tweak = ([source.getrandbits(recipe.bits) for _ in range(n)] for n in (recipe.secrets, 1))
        expected = recipe.on_numbers(state, tweak)
        assert function.evaluate(state=state, tweak=tweak) == read.evaluate(state, tweak) == expected


def is_small(recipe):
    text = recipe.traced().to_text()
    return "&" in text and "repeat" in text and "+" not in text and len(text) < 700


def check_and_prove(recipe, folder, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", AesgenWarning)
        aesgen.compile(recipe.traced(), **options).write(folder)
        for report in (aesgen.check(folder), aesgen.prove(folder)):
            assert report.ok, f"{report}\n{recipe.traced().to_text()}"


@pytest.mark.parametrize("target", ["c32", "cortex-m4", "rv32i"])
@settings(max_examples=1, phases=UNSHRUNK)
@given(recipes().filter(is_small))
def test_a_small_one_is_correct_and_proved(tmp_path_factory, target, recipe):
    check_and_prove(recipe, tmp_path_factory.mktemp("words"), target=target)


CONFIGURATIONS = [
    *({"target": target} for target in ("c16", "c64", "cortex-m0", "cortex-m4", "rv32i", "rv32e", "rv64i")),
    *({"target": target, "order": 0} for target in ("c64", "cortex-m4", "rv32i")),
    {"target": "c32", "order": 2},
    {"target": "cortex-m4", "order": 2},
    {"target": "rv32i", "order": 2, "leakage": "value"},
    {"target": "cortex-m4", "optimize": "size"},
    {"target": "rv32i", "gadget": "pini"},
    {"target": "c32", "order": 5},
]


@pytest.mark.slow
@pytest.mark.parametrize("options", CONFIGURATIONS, ids=lambda each: "-".join(map(str, each.values())))
@settings(max_examples=4, phases=UNSHRUNK)
@given(recipes())
def test_many_are_correct_and_proved(tmp_path_factory, options, recipe):
    check_and_prove(recipe, tmp_path_factory.mktemp("words"), **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "target"),
    [(285, "cortex-m4"), (1142, "cortex-m4"), (1088, "rv32i"), (1173, "rv32i"), (1326, "rv32i")],
)
def test_precomputed_masks_that_need_more_than_one_restating(tmp_path, seed, target):
    check_and_prove(recipe_from(seed), tmp_path, target=target, gadget="precomputed")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_precomputed_masks_on_a_selected_factor(tmp_path, seed):
    check_and_prove(selecting_recipe(seed), tmp_path, target="rv32i", gadget="precomputed")
