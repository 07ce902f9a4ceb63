import json

import pytest

from aesgen.backends.assembly import schedule as schedule_function
from aesgen.backends.assembly.stored import stored_orders
from aesgen.data import data_folder
from aesgen.options import Options
from aesgen.pipeline import build


@pytest.mark.parametrize("path", sorted(data_folder("schedules").glob("*.json")), ids=lambda path: path.stem)
def test_every_stored_order_is_used(path):
    """If not, the generator has changed: delete the file, and run the command in it again."""
    stored = json.loads(path.read_bytes())
    flags = stored["command"].split()[2:]
    chosen = {flag[2:]: value for flag, value in zip(flags[::2], flags[1::2], strict=True)}
    options = {name: chosen[name] for name in ("target", "cipher", "layout", "leakage") if name in chosen}
    used = set()

    def watching(stretch):
        code = schedule_function(stretch)
        if code == [stretch.code[k] for k in stored_orders().get(stretch.fingerprint, ())]:
            used.add(stretch.fingerprint)
        return code

    build(Options(**options, order=int(chosen["order"]), modes=()), {}, scheduler=watching)
    assert used >= set(stored["orders"])


def test_an_order_that_breaks_a_dependency_is_not_used(monkeypatch):
    def reversing(stretch):
        monkeypatch.setitem(stored_orders(), stretch.fingerprint, [*range(len(stretch.code))][::-1])
        code = schedule_function(stretch)
        position = {each: k for k, each in enumerate(code)}
        assert all(
            position[p] < position[each] for each, some in stretch.predecessors().items() for p in some
        )
        return code

    build(Options(target="rv32i", circuit="boyar-peralta"), {}, scheduler=reversing)
