"""A symbolic word is the very function that the program computes, whatever the graph rewrote."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import aesgen
from aesgen.ir.interpreter import Interpreter, Numbers
from aesgen.pipeline import regenerate
from aesgen.verify.prove import machine_code, masked_program
from aesgen.verify.prove.graph import Graph, Kind
from aesgen.verify.prove.trace import Trace
from aesgen.verify.symbolic import exact_operations


def evaluated(graph, draw):
    """A function from a value to its number, where `draw` gives those of the atoms in turn."""
    numbers = {}
    for word in graph.words:
        operands = [numbers[operand] for operand in word.operands]
        if word.kind is Kind.XOR:
            numbers[word] = operands[0] ^ operands[1]
        elif word.kind is Kind.AFFINE:
            numbers[word] = word.lanes(operands[0]) ^ word.constant
        else:
            numbers[word] = word.function.evaluate(*operands) if operands else draw()
        assert not numbers[word] & ~word.live
    return lambda value: numbers.get(value, value)


@pytest.mark.parametrize(("bit", "kind"), [(31, Kind.AFFINE), (30, Kind.NONLINEAR)])
def test_adding_the_top_bit_only_flips_it(bit, kind):
    symbols = machine_code.MachineSymbols(Graph(32))
    assert symbols.apply("add", symbols.random(), 1 << bit).kind is kind


@settings(max_examples=150)
@given(st.integers(0, 2**32))
def test_machine_operations(seed):
    source, graph, exact = random.Random(seed), Graph(32), exact_operations(32)
    symbols, inputs = machine_code.MachineSymbols(graph), [source.getrandbits(32) for _ in range(3)]
    pairs = [(symbols.random(), number) for number in inputs]
    constants = [0, 1, 8, 24, 0xFF, 0xFF00, 0xFF00FF, 0xFFFFFF00, 0xFFFFFFFF, 0x01010101, 0x1B, 1 << 31]

    def apply(operation, a, b):
        number = exact[operation](a[1], b[1])
        is_known = isinstance(a[0], int) and isinstance(b[0], int)
        pairs.append((number if is_known else symbols.apply(operation, a[0], b[0]), number))
        return pairs[-1]

    for _ in range(40):
        a, b, c = source.choice(pairs[-4:]), source.choice(pairs), source.choice(pairs[:3])
        constant = (source.choice(constants),) * 2
        match source.randrange(5):
            case 0:  # a byte is stored
                mask = 0xFF << source.choice([0, 8, 16, 24])
                apply("xor", apply("and", a, (mask ^ graph.ones,) * 2), apply("and", b, (mask, mask)))
            case 1:  # a cross term of PINI1
                other = apply("and", apply("xor", a, (graph.ones,) * 2), c)
                apply("xor", apply("and", a, apply("xor", b, c)), other)
            case 2:
                apply(source.choice(list(exact)), *source.sample([a, constant], 2))
            case 3:
                apply(
                    source.choice(["mul", "sub", "add", "or"]),
                    apply("and", a, constant),
                    source.choice([b, constant]),
                )
            case _:
                apply(source.choice(list(exact)), a, b)
    number_of = evaluated(graph, iter(inputs).__next__)
    assert [number_of(value) for value, _ in pairs] == [number for _, number in pairs]


@pytest.mark.parametrize(("target", "gadget"), [("c64", "pini"), ("ssse3", "isw")])
def test_a_masked_key_schedule(target, gadget):
    library = aesgen.generate(target=target, gadget=gadget, layout="packed", encrypt_only=True, modes=())
    program = regenerate(library.manifest).program
    trace = Trace(program.word_bits)

    def round_keys(domain):
        interpreter = Interpreter(program, domain)
        keys, key = interpreter.allocate(4096), interpreter.allocate(32)
        for at in range(0, 32, 8):
            interpreter.write(key + at, domain.random(), 8)
        interpreter.run("init_shared", keys, key)
        size = program.word_bits // 8
        return [interpreter.read(keys + k * size, size) for k in range(11 * 8 * 2)]

    symbolic = round_keys(masked_program.ProgramSymbols(trace))
    number_of = evaluated(trace.graph, Numbers(program.word_bits).random)
    assert list(map(number_of, symbolic)) == round_keys(Numbers(program.word_bits))
