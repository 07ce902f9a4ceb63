"""Each rule of the validator, on a small program that breaks it."""

import re
from dataclasses import replace

import pytest

import aesgen
from aesgen import masking
from aesgen.ir.program import (
    SECRET,
    SOME_SHARE,
    Access,
    Array,
    Block,
    Call,
    Function,
    Load,
    Lookup,
    Loop,
    Op,
    Program,
    Refill,
    Statement,
    Store,
    Table,
    Value,
    ValueType,
)
from aesgen.ir.stage import Stage
from aesgen.ir.validate import InvalidProgram, validate

AT, COUNT = Value(ValueType.POINTER), Value(ValueType.COUNT)
SOURCE = Value(ValueType.POINTER, readonly=True)
PUBLIC, WHOLE, SOME, FIRST, SECOND = (Value(share=share) for share in (None, SECRET, SOME_SHARE, 0, 1))
INNER, OUTER = Value(), Value()
WORD, SHARING = Access(0, 4), Access(0, 4, stride=4)


def op(kind, *args, gives=None, **more):
    return Op(args, (gives or Value(),), Stage.SBOX, kind, **more)


def load(value, access=WORD, pointer=AT):
    return Load((pointer,), (value,), Stage.SBOX, access)


def store(value, access=WORD, pointer=AT):
    return Store((pointer, value), (), Stage.SBOX, access)


def identity(share=None):
    word = Value(share=share)
    return Function("g", Block((word,), (), (word,)))


def call(function, args, results):
    return Call(args, results, Stage.SBOX, function)


def loop(*statements, count=2, args=(PUBLIC,), gives=(INNER,), results=(OUTER,)):
    return Loop(args, results, Stage.SBOX, count, Block((INNER,), statements, gives))


def program(statements, shares=2, masked=False, params=(AT, SOURCE, COUNT), results=(), arrays=()):
    return Program(32, (Function("f", Block(params, tuple(statements), results), arrays),), shares, masked)


def plain(*statements, **more):
    return program([load(PUBLIC), load(WHOLE, SHARING), load(SOME), *statements], **more)


def masked(*statements, **more):
    return program([load(PUBLIC), load(FIRST), load(SECOND), *statements], masked=True, **more)


def whole():
    return Value(share=SECRET)


def calling_an_entry():
    entry = Function("g", Block((), (), ()))
    caller = plain(call(entry, (), ()))
    return replace(caller, entries=(entry, *caller.entries))


def look_up(index):
    table = Table("table", tuple(range(256)), 1)
    return Lookup((index,), (replace(index),), Stage.SBOX, "lookup", 1, within=table)


BROKEN = [
    # Definitions.
    ("defined twice", plain(load(PUBLIC))),
    ("defined twice", plain(loop(load(PUBLIC)))),
    ("an argument is not defined", plain(op("not", OUTER), load(OUTER))),
    ("an argument is not defined", plain(loop(), op("not", INNER))),
    ("a result of the block is not defined", plain(loop(gives=(OUTER,)))),
    ("the count is not defined", plain(loop(count=Value(ValueType.COUNT)))),
    # Functions.
    ("two functions have", plain(*(call(identity(), (PUBLIC,), (Value(),)) for _ in range(2)))),
    ("an entry takes only", plain(params=(AT, Value()))),
    ("an entry gives no", plain(results=(PUBLIC,))),
    ("only C may call", calling_an_entry()),
    ("an array is reached", plain(arrays=(Array(Value(), 4),))),
    # Arity and types.
    ("kind of statement is unknown", plain(Statement((), (), Stage.SBOX))),
    ("kind of op is unknown", plain(op("nand", PUBLIC, PUBLIC))),
    ("must take (word, word) and give (word)", plain(op("xor", PUBLIC))),
    ("must take (word, word) and give (word)", plain(op("xor", PUBLIC, AT))),
    ("must take (word) and give (word)", plain(Op((PUBLIC,), (), Stage.SBOX, "not"))),
    ("must take (pointer, count)", plain(op("index", AT, WHOLE, gives=replace(AT)))),
    ("must take (pointer) and give (pointer)", plain(op("advance", AT, gives=replace(COUNT), imm=1))),
    ("must take (pointer) and give (word)", plain(load(Value(), pointer=PUBLIC))),
    ("must take (pointer, word) and give ()", plain(store(COUNT))),
    ("must take () and give ()", masked(Refill((AT,), (), Stage.RANDOM, 1))),
    ("immediate is out of range", plain(op("const", imm=1 << 32))),
    ("immediate is out of range", plain(op("shl", PUBLIC, imm=32))),
    ("immediate is out of range", plain(op("ror", PUBLIC, imm=0))),
    ("immediate is out of range", plain(op("byte", PUBLIC, imm=4))),
    ("immediate is out of range", plain(op("shuffle", PUBLIC, table=(16,) * 16))),
    ("does not fit a word", plain(load(Value(), Access(0, 8)))),
    ("read-only pointer", plain(store(PUBLIC, pointer=SOURCE))),
    ("a refill fetches nothing", masked(Refill((), (), Stage.RANDOM, 0))),
    # Calls and loops.
    ("the arguments differ", plain(call(identity(), (), (Value(),)))),
    ("the arguments differ", plain(call(identity(), (AT,), (Value(),)))),
    ("the callee's results differ", plain(call(identity(), (PUBLIC,), ()))),
    ("the arguments are passed as public", plain(call(identity(), (WHOLE,), (Value(),)))),
    ("the callee's results are passed as public", plain(call(identity(SECRET), (WHOLE,), (Value(),)))),
    ("or as other shares", masked(call(identity(0), (SECOND,), (Value(share=0),)))),
    ("the arguments differ", plain(loop(args=()))),
    ("the body's results are passed as public", plain(loop(gives=(WHOLE,)))),
    ("the carried values differ", plain(loop(results=()))),
    ("runs at least once", plain(loop(count=0))),
    ("the count is a word", plain(loop(count=PUBLIC))),
    # Before masking.
    ("fixed index before masking", plain(load(FIRST))),
    ("randoms are drawn before", plain(op("random", gives=replace(SOME)))),
    ("randoms are fetched before", plain(Refill((), (), Stage.RANDOM, 1))),
    ("a whole secret meets a single share", plain(op("xor", WHOLE, SOME, gives=whole()))),
    ("a whole secret becomes a single share", plain(op("not", WHOLE, gives=replace(SOME)))),
    ("a whole secret is made from none", plain(op("not", SOME, gives=whole()))),
    ("must give a whole secret", plain(op("share", PUBLIC))),
    ("without a stride", plain(store(WHOLE))),
    ("is not of a whole secret", plain(load(Value(), SHARING))),
    ("is not of a whole secret", plain(store(SOME, SHARING))),
    ("meets carries", plain(op("sum", PUBLIC, WHOLE, gives=whole()))),
    ("meets carries", plain(op("middle-product", PUBLIC, PUBLIC, WHOLE, gives=whole()))),
    ("a table is indexed by a secret", plain(look_up(WHOLE))),
    ("a pointer or a count depends", plain(params=(AT, Value(ValueType.COUNT, SECRET)))),
    # After it.
    ("no share 2 among 2", masked(load(Value(share=2)))),
    ("no share -4 among 2", masked(load(Value(share=-4)))),
    ("an unmasked secret is left", masked(load(WHOLE))),
    ("an unmasked secret is left", program([load(WHOLE)], shares=1, masked=True)),
    *(("masking must replace", masked(op(kind, FIRST))) for kind in ("share", "refresh", "unmask")),
    ("a whole sharing is left", masked(store(PUBLIC, SHARING))),
    # What is public.
    ("not `made_public`", plain(op("unmask", WHOLE))),
    ("not `made_public`", masked(op("xor", FIRST, SECOND))),
    ("not `made_public`", masked(op("random"))),
    ("only a sum of shares", masked(op("and", FIRST, SECOND, gives=Value(made_public=True)))),
    ("only a sum of shares", masked(load(Value(made_public=True)))),
    ("yet is a secret or a share", masked(op("xor", FIRST, SECOND, gives=Value(share=0, made_public=True)))),
]

SOUND = [
    plain(op("unmask", WHOLE, gives=Value(made_public=True)), store(PUBLIC, SHARING), store(WHOLE, SHARING)),
    plain(loop(store(INNER), count=COUNT), store(OUTER), call(identity(SECRET), (PUBLIC,), (whole(),))),
    plain(look_up(WHOLE), shares=1),
    masked(op("xor", FIRST, SECOND, gives=Value(made_public=True)), Refill((), (), Stage.RANDOM, 1)),
    program([load(FIRST), op("not", FIRST)], shares=1, masked=True),
]


@pytest.mark.parametrize(("rule", "broken"), BROKEN, ids=[rule for rule, _ in BROKEN])
def test_each_rule_can_fail(rule, broken):
    with pytest.raises(InvalidProgram, match=re.escape(rule)):
        validate(broken)


@pytest.mark.parametrize("sound", SOUND)
def test_their_sound_neighbours_pass(sound):
    assert validate(sound) is None


def test_an_error_names_the_function_and_the_statement_as_they_are_printed():
    with pytest.raises(InvalidProgram) as error:
        validate(masked(op("xor", FIRST, SECOND)))
    assert str(error.value) == (
        "function f, `%6 = xor %4.0, %5.1` in sbox: "
        "a value made from secrets is public, but not `made_public`"
    )


def test_the_tests_validate_what_they_mask(monkeypatch):
    idle = replace(masking.SCHEMES["isw"], mask=lambda program, compact, capacity: program)
    monkeypatch.setitem(masking.SCHEMES, "isw", idle)
    with pytest.raises(InvalidProgram, match="left after masking"):
        aesgen.compile("boyar-peralta", target="c32")
