"""The table layouts as programs: what they compute, where they exist, and what they say of themselves."""

from random import Random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

import aesgen
from aesgen.circuit import Circuit
from aesgen.circuit.aes import mix_column, multiply, sbox_table
from aesgen.errors import AesgenError
from aesgen.ir.printer import format_program
from aesgen.ir.program import Lookup
from aesgen.layouts import LAYOUTS, Cell
from aesgen.masking import mask_program
from aesgen.pipeline.rounds import layouts_for
from aesgen.target import bundled_target, bundled_targets
from tests.generator.programs import Bytes, unmasked
from tests.generator.test_layouts import through

TABLES = ["sbox-table", "t-table"]
DATA = Random(1).randbytes(16)

pytestmark = pytest.mark.parametrize("name", TABLES)


@pytest.mark.parametrize("optimize", ["speed", "size"])
@pytest.mark.parametrize(("key_bytes", "target"), [(16, "cortex-m4"), (24, "rv32i"), (32, "c32")])
def test_against_cryptography(name, key_bytes, target, optimize):
    key, plain = Random(key_bytes).randbytes(key_bytes), Random(2).randbytes(64)
    options = {"layout": name, "order": 0, "cipher": f"aes{8 * key_bytes}", "optimize": optimize}
    program, aes = unmasked(target=target, **options)
    machine = Bytes(mask_program(program, 0))
    keys, data = machine.allocate(aes.details["context_bytes"]), machine.put(plain)
    machine.run("init", keys, machine.put(key))
    assert max(at for at in machine.memory if at < data) == keys + aes.details["context_bytes"] - 1
    machine.run("encrypt", keys, data, data, 4)
    assert machine.get(data, 64) == Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(plain)
    machine.run("decrypt", keys, data, data, 4)
    assert machine.get(data, 64) == plain


@pytest.mark.parametrize("target", ["cortex-m4", "rv32i"])
def test_moves_constants_and_doubling(name, target):
    layout = LAYOUTS[name].build(bundled_target(target))
    cells = [Cell(0, row, column) for column in range(4) for row in range(4)]

    def at(cell):
        return DATA[4 * (cell.column % 4) + cell.row % 4] if cell else 0

    def source(cell):
        return Cell(0, cell.row + 1, cell.column + cell.row) if cell.column < 3 else None

    moved = through(layout, DATA, lambda b, state: layout.move(b, state, source))
    assert moved == bytes(at(source(cell)) for cell in cells)
    assert through(layout, DATA, lambda b, state: layout.constant(b, at)) == DATA
    assert through(layout, DATA, layout.double) == bytes(multiply(byte, 2) for byte in DATA)


@pytest.mark.parametrize("inverse", [False, True])
def test_the_steps_that_every_layout_offers(name, inverse):
    layout, suffix = LAYOUTS[name].build(bundled_target("c32")), "-inverse" * inverse
    sbox = layout.accept_sbox(Circuit.load(layout.default_sbox + suffix), inverse)
    mixing = layout.accept_mixcolumns(Circuit.load(layout.default_mixcolumns + suffix), inverse)

    def substitute(b, state):
        return [layout.substitute(b, [word], sbox, 0x12, 0xA7)[0] for word in state]

    assert through(layout, DATA, substitute) == bytes(sbox_table(inverse)[v ^ 0x12] ^ 0xA7 for v in DATA)
    columns = (mix_column(int.from_bytes(DATA[at : at + 4], "little"), inverse) for at in range(0, 16, 4))
    mixed = b"".join(column.to_bytes(4, "little") for column in columns)
    assert through(layout, DATA, lambda b, state: layout.mix_columns(b, state, mixing, 0)) == mixed


@pytest.mark.parametrize(("optimize", "rounds_written"), [("speed", 10), ("size", 2)])
def test_rolled_or_unrolled(name, optimize, rounds_written):
    program, _ = unmasked(target="cortex-m4", layout=name, order=0, optimize=optimize)
    cipher = next(function for function in program.functions if function.name == "cipher")
    assert sum(isinstance(each, Lookup) for each in cipher.body.walk()) == 16 * rounds_written
    assert f"lookup[{name.replace('-', '_')}:1]" in format_program(program)


@pytest.mark.parametrize("encrypt_only", [False, True])
def test_only_the_tables_and_keys_that_are_needed(name, encrypt_only):
    program, aes = unmasked(target="c32", layout=name, order=0, encrypt_only=encrypt_only)
    table_bytes = sum(len(table.entries) * table.entry_bytes for table in program.tables)
    sizes = {"sbox-table": [(512, 176), (256, 176)], "t-table": [(2304, 320), (1024, 176)]}
    assert (table_bytes, aes.details["context_bytes"]) == sizes[name][encrypt_only]


def test_never_a_default_and_never_masked(name):
    for target in bundled_targets().values():
        assert (name in layouts_for("aes256", target, 0)[1:]) == (target.word_bits == 32)
        assert name not in [*layouts_for("aes256", target, 1), *layouts_for("aegis256", target, 0)]


@pytest.mark.parametrize(
    ("options", "way_out"),
    [
        ({"order": 1}, "use --order 0"),
        ({"target": "c64"}, "--target c32"),
        ({"sbox": "canright"}, "no use for canright"),
    ],
)
def test_refusals(name, options, way_out):
    with pytest.raises(AesgenError, match=way_out):
        aesgen.generate(**{"target": "c32", "layout": name, "order": 0, **options})


def test_the_header_and_the_claim_warn(name):
    library = aesgen.generate(target="c32", layout=name, order=0, modes=(), prefix="fast")
    assert "indexes memory by secrets" in library.manifest.claim.statement
    assert "No branch or address" not in library.manifest.claim.statement
    assert "indexes memory by secrets" in library.files["fast.h"]
    assert ".data.fast_tables" in library.files["fast.h"]
