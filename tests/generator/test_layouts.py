from random import Random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from aesgen.ir.builder import Builder
from aesgen.ir.interpreter import Interpreter, Numbers
from aesgen.ir.program import Program, ValueType
from aesgen.layouts import LAYOUTS, Cell
from aesgen.masking import mask_program
from aesgen.target import bundled_target
from tests.generator.programs import Bytes, unmasked

BITSLICED = ["fixsliced", "semi-fixsliced", "barrel", "packed"]
WORDS = ["c16", "cortex-m4", "rv32i", "c64", "ssse3", "avx2"]


def through(layout, data, step):
    b, size = Builder(layout.word_bits), layout.word_bits // 8
    words = [b.param("word", ValueType.WORD) for _ in range(layout.words)]
    function = b.function("f", layout.unpack(b, step(b, layout.pack(b, words))))
    machine = Interpreter(Program(layout.word_bits, (function,)), Numbers(layout.word_bits))
    results = machine.call(
        function, [int.from_bytes(data[k : k + size], "little") for k in range(0, len(data), size)]
    )
    return b"".join(word.to_bytes(size, "little") for word in results)


@pytest.mark.parametrize("target", WORDS[:5])
@pytest.mark.parametrize("name", ["barrel", "packed"])
def test_moves_and_constants_follow_the_map(name, target):
    layout = LAYOUTS[name].build(bundled_target(target))
    data = Random(1).randbytes(layout.batch_bytes)
    cells = [
        Cell(block, row, column) for block in range(layout.blocks) for column in range(4) for row in range(4)
    ]

    def at(cell):
        return data[16 * (cell.block % layout.blocks) + 4 * (cell.column % 4) + cell.row % 4] if cell else 0

    for source in (
        lambda c: c._replace(column=c.column + c.row),
        lambda c: Cell(c.block, c.row + 1, c.column + 3),
        lambda c: c._replace(column=3) if c.column < 2 else None,
    ):
        moved = through(layout, data, lambda b, state, source=source: layout.move(b, state, source))
        assert moved == bytes(at(source(cell)) for cell in cells)
    assert through(layout, data, lambda b, state: layout.constant(b, at)) == data


@pytest.mark.parametrize("number", range(len(WORDS)))
@pytest.mark.parametrize("layout", BITSLICED)
def test_aes_in_every_layout_and_word_size(layout, number):
    key = Random(number).randbytes((16, 24, 32)[(number + BITSLICED.index(layout)) % 3])
    program, aes = unmasked(target=WORDS[number], layout=layout, order=0, cipher=f"aes{8 * len(key)}")
    machine, plain = Bytes(mask_program(program, 0)), Random(2).randbytes(aes.constants["batch_bytes"])
    keys, data = machine.allocate(aes.details["context_bytes"]), machine.put(plain)
    machine.run("init", keys, machine.put(key))
    machine.run("encrypt", keys, data, data, 1)
    assert machine.get(data, len(plain)) == Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(plain)
    machine.run("decrypt_shared", keys, data)
    assert machine.get(data, len(plain)) == plain
