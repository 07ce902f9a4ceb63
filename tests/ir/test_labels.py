"""Labels are for readers: they say what a value is, decide nothing, and stay inside their comments."""

import re

import pytest

import aesgen
from aesgen.backends.assembly import assemble
from aesgen.backends.c import write_c
from aesgen.backends.c.order import in_order
from aesgen.ir.builder import SECRET, Builder
from aesgen.ir.memory import Sharings
from aesgen.ir.program import Access, Load, Program, Store, Value, ValueType
from aesgen.manifest import PUBLIC_MARK
from aesgen.masking import mask_program
from aesgen.target import bundled_target

AWKWARD = ["*/ escaped /*", "x\nescaped", "x\\", "x??/", PUBLIC_MARK, "stage: sbox", "\u2028\u202e"]


def lines_with(label, target, order):
    b, memory = Builder(32), Sharings(order + 1, 4)
    at = b.param("at")
    x, y = (b.load(at, memory.access(k), SECRET, label) for k in range(2))
    public = b.load(at, Access(64, 4), label=label)
    b.store(at, Access(0, 4), b.unmask(b.xor(b.and_(x, y, label), public, label=label)))
    program, core = mask_program(Program(32, (b.function("f"),)), order), bundled_target(target)
    functions = assemble(program, core, "p").routines if core.is_assembly else write_c(program, core)
    return [line for function in functions for line in function.text]


@pytest.mark.parametrize("order", [0, 1, 5])
@pytest.mark.parametrize("target", ["c32", "cortex-m4"])
@pytest.mark.parametrize("label", AWKWARD)
def test_a_label_is_written_as_one_plain_word(label, target, order):
    plain = "".join(each if each.isascii() and each.isalnum() else "_" for each in label)
    lines = lines_with(label, target, order)
    assert lines == lines_with(plain, target, order)
    assert any(plain in line for line in lines)


@pytest.mark.parametrize(("order", "sums"), [(0, 1), (1, 1), (2, 2), (5, 1)])
def test_only_the_sums_that_unmask_are_marked_public(order, sums):
    """At order 5 one instruction, in a loop, makes them all."""
    marked = [line for line in lines_with(PUBLIC_MARK, "cortex-m4", order) if PUBLIC_MARK in line]
    assert len(marked) == sums
    assert all(line.split()[0].startswith("eor") for line in marked)


@pytest.mark.parametrize("label", ["io", "passed", "out"])
@pytest.mark.parametrize("unaliased", [False, True])
def test_a_load_passes_a_store_only_if_its_pointer_has_no_alias(label, unaliased):
    b, word = Builder(32), Access(0, 4)
    other = b.param("other")
    loaded = b.load(Value(ValueType.POINTER, label=label, unaliased=unaliased), word)
    b.store(other, word, b.op("not", b.param("x", ValueType.WORD)))
    b.store(other, Access(4, 4), b.op("not", loaded))
    accesses = [type(each) for each in in_order(b.statements) if isinstance(each, Load | Store)]
    assert accesses == ([Store, Load, Store] if unaliased else [Load, Store, Store])


def test_the_sbox_names_its_own_inputs_and_gates():
    """Its first caller is the key schedule, but the rounds pass it the state."""
    library = aesgen.generate(target="cortex-m4", modes="none", encrypt_only=True)
    sbox = re.search(r"^sbox:(.*?)^\w+:", library.files["aesgen_kernels.S"], re.S | re.M)[1]
    labels = set(re.findall(r"// (\w+) share", sbox))
    gates = {gate.output for gate in aesgen.Circuit.load(library.manifest.options.sbox).gates}
    assert labels - gates
    assert labels - gates <= {f"sbox_in{k}" for k in range(8)}
