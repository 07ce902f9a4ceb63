"""A gadget's insides involve all that its operands were made from, however far back."""

from collections import defaultdict
from functools import reduce
from operator import or_

import aesgen
from aesgen.ir.program import Op, Role
from aesgen.masking.exposure import FirstOrderIsw
from tests.circuit.circuits import chain


def test_they_involve_what_the_insides_of_each_gadget_in_an_operand_do():
    program = aesgen.compile(chain(300), target="c32").program
    function = max(program.functions, key=lambda each: len(each.body.statements))
    exposures = FirstOrderIsw(function.body, independent=True)
    insides, operands = {}, defaultdict(int)
    for op in (each for each in function.body.statements if isinstance(each, Op)):
        part = op.results[0].part
        if part and part.role == Role.CROSS:
            operands[part.gadget] |= reduce(or_, (exposures.of(arg).depends for arg in op.args))
        elif part and part.role != Role.OUTPUT:
            insides[part.gadget] = exposures.of(op.results[0])
    assert len(operands) == 75
    for gadget, direct in operands.items():
        earlier = (each.depends for each in insides.values() if each.masks & direct)
        assert insides[gadget].depends == reduce(or_, earlier, direct | insides[gadget].masks)
