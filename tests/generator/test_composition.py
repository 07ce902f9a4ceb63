import pytest

import aesgen
from aesgen.ir.builder import SECRET, Builder
from aesgen.ir.interpreter import Interpreter
from aesgen.ir.ops import KINDS, is_product
from aesgen.ir.program import Op, ValueType
from aesgen.masking.composition import Space, needed_refreshes, place_refreshes
from tests.generator.programs import unmasked


@pytest.mark.parametrize(
    ("function", "refreshes"),
    [
        (lambda a, b, c: [a & b], 0),
        (lambda a, b, c: [a & a], 1),
        (lambda a, b, c: [a & ~a], 1),
        (lambda a, b, c: [a & (a ^ b)], 0),
        (lambda a, b, c: [a & b, a & (a ^ b)], 1),
        (lambda a, b, c: [a & b, (a ^ b) & (b ^ c), (a ^ b) & c], 1),
        (lambda a, b, c: [a & b & a, a & c, b & c], 0),
    ],
)
def test_known_answers(function, refreshes):
    circuit = aesgen.Circuit.from_function(function, 3)
    assert aesgen.mask(circuit).refreshes == refreshes
    assert aesgen.mask(circuit, gadget="pini").refreshes == 0


@pytest.mark.parametrize("name", ["boyar-peralta", "boyar-peralta-inverse", "boyar-peralta-2010"])
def test_the_default_sboxes_need_no_refresh(name):
    assert aesgen.mask(name).refreshes == 0


def refreshes_in(body, independent=True):
    b = Builder(32)
    result = body(b, b.param("x", ValueType.WORD, SECRET), b.param("y", ValueType.WORD, SECRET))
    function = place_refreshes(b.function("f", [result], independent=independent), 32)
    return sum(isinstance(each, Op) and each.kind == "refresh" for each in function.body.statements)


def test_a_probe_sees_a_whole_word():
    assert refreshes_in(lambda b, x, y: b.and_(x, b.rotate(x, 5))) == 1
    assert refreshes_in(lambda b, x, y: b.and_(x, b.rotate(y, 5))) == 0
    assert refreshes_in(lambda b, x, y: b.and_(b.keep(x, 0xFF), b.rotate(b.keep(x, 0xFF00), 8))) == 0


def test_secrets_from_outside_may_be_related():
    assert refreshes_in(lambda b, x, y: b.and_(x, y), independent=False) >= 1


class Vectors:
    """Follows an unmasked program as the composition test sees it. A public word is a number."""

    def __init__(self, bits):
        self.bits, self.basis, self.operands = bits, 0, []

    def fresh(self):
        self.basis += self.bits
        return tuple(1 << k for k in range(self.basis - self.bits, self.basis))

    def apply(self, op, args):
        secrets = [arg for arg in args if isinstance(arg, tuple)]
        if op.kind in ("share", "refresh"):
            return self.fresh()
        if not secrets:
            return KINDS[op.kind].evaluate(op, self.bits, *args)
        if is_product(op):
            self.operands.append(tuple(tuple(Space(arg).rows.values()) for arg in args))
            return self.fresh()
        if op.kind in ("xor", "not", "unmask"):
            return tuple(x ^ y for x, y in zip(*secrets, strict=True)) if secrets[1:] else secrets[0]
        lanes = [0] * self.bits
        for lane, vector in enumerate(secrets[0]):
            image = KINDS[op.kind].evaluate(op, self.bits, *(1 << lane if a in secrets else a for a in args))
            lanes = [each ^ vector * (image >> k & 1) for k, each in enumerate(lanes)]
        return tuple(lanes)

    def observe(self, statement, word):
        pass


def flat_refreshes(layout):
    program, aes = unmasked(target="c16", layout=layout)
    domain = Vectors(16)
    machine = Interpreter(program, domain)
    keys, key, data = (
        machine.allocate(aes.details["context_bytes"]),
        machine.allocate(16),
        machine.allocate(16),
    )
    for at in range(0, 16, 2):
        machine.write(key + at, 0, 2)
        machine.write(data + at, 0, 2)
    # An unmasked program has a secret in the place of its first share; the others only need to be there.
    for array in program.entry("init").arrays:
        for at in range(0, array.size, 2):
            machine.write(machine._arrays[array.pointer] + at, 0, 2)
    for at in range(0, aes.details["context_bytes"], 2):
        machine.write(keys + at, 0, 2)
    machine.run("init", keys, key)
    machine.run("encrypt", keys, data, data, 1)
    assert len(domain.operands) == 20 * 32
    return needed_refreshes(domain.operands)


def test_the_whole_cipher_and_its_key_schedule_pass_the_flat_test():
    assert flat_refreshes("packed") == []
