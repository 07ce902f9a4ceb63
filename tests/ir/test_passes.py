import pytest

import aesgen
from aesgen.ciphers.custom import circuit_entry
from aesgen.ir.memory import Sharings
from aesgen.ir.printer import format_program
from aesgen.ir.program import Program
from aesgen.masking import PASSES, SCHEMES, mask_program


def unmasked(order):
    """Its one product needs a refresh under ISW."""
    circuit = aesgen.Circuit.from_function(lambda a, b: [a & (a ^ b ^ b)], 2)
    return Program(32, (circuit_entry(circuit, Sharings(order + 1, 4)),))


def test_each_pass_is_shown_and_does_its_own_job():
    shown = {}
    result = mask_program(unmasked(1), 1, after_pass=shown.__setitem__)
    assert tuple(shown) == PASSES == ("refreshes", "masking", "refills")
    assert shown["refills"] is result
    texts = [format_program(program) for program in (unmasked(1), *shown.values())]
    assert ["refresh" in text for text in texts] == [False, True, False, False]
    assert [".secret" in text for text in texts] == [True, True, False, False]
    assert ["refill" in text for text in texts] == [False, False, False, True]


@pytest.mark.parametrize(
    ("gadget", "order", "refreshes"), [("isw", 0, 0), ("isw", 2, 1), ("pini", 2, 0), ("two-bit", 1, 0)]
)
def test_a_scheme_counts_its_gadgets(gadget, order, refreshes):
    assert SCHEMES[gadget].count(unmasked(order), order) == (1, refreshes)


@pytest.mark.parametrize("order", [0, 2])
def test_a_scheme_refuses_an_order_that_it_lacks(order):
    with pytest.raises(aesgen.AesgenError, match=f"two-bit does not exist at order {order}"):
        mask_program(unmasked(order), order, "two-bit")
