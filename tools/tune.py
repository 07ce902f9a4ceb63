"""Searches for good instruction orders, and stores them in schedules/.

    python tools/tune.py --target cortex-m4 --order 1 --work 1000 --seed 1

Every long stretch of the rounds that has no stored order yet is annealed. A stored order is tied to the
shape of its stretch, so after a change to a circuit, a gadget or the selector, delete the file and run
the command in it again.
"""

import argparse
import ctypes
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from aesgen.backends.assembly.machine import Instruction
from aesgen.backends.assembly.schedule import FORMAT, schedule, stored_orders
from aesgen.backends.assembly.spill import SPARE_REGISTERS
from aesgen.backends.assembly.stretch import Stretch
from aesgen.data import data_folder
from aesgen.ir.stage import Stage
from aesgen.options import Options
from aesgen.pipeline import build
from aesgen.target import Cost, bundled_target

HOT_STAGES = {Stage.SBOX, Stage.MIX_COLUMNS}
SHORTEST = 40  # instructions; the greedy order does as well on less
ALU, LOAD, STORE = range(3)
LIVE_IN, ARRIVING, WANTED, LIVE_OUT, STORED, CONSTANT = (1 << bit for bit in range(6))


class Problem(ctypes.Structure):
    _numbers = ("count", "variables", "registers", "spare", "ends_block", "load", "pipelined_load", "store")
    _fields_ = (
        *((name, ctypes.c_int) for name in _numbers),
        *((name, ctypes.POINTER(ctypes.c_int)) for name in ("code", "before")),
        *((name, ctypes.c_char_p) for name in ("flags", "conflicts")),
    )


def integers(numbers):
    return (ctypes.c_int * len(numbers))(*numbers)


def describe(stretch: Stretch, cost: Cost) -> Problem:
    used = [variable for each in stretch.code for variable in (*each.sources, each.result) if variable]
    variables = {v: k for k, v in enumerate(dict.fromkeys([*used, *stretch.live_in, *stretch.wanted]))}
    made = {each.result for each in stretch.code}
    position = {each: k for k, each in enumerate(stretch.code)}
    gates, code, before = {}, [], []
    for each, earlier in stretch.predecessors().items():
        kind = LOAD if each.is_load else ALU if each.result else STORE
        sources = [*(variables[v] for v in each.sources), -1, -1]
        sources = [sources[0], sources[len(each.sources) - 1 if kind == STORE else 1]]
        gate = gates.setdefault((each.result or each.sources[-1]).origin.label, len(gates))
        code += [kind, variables.get(each.result, -1), *sources, each.commutes, each.tied, gate]
        code += [len(before), len(earlier)]
        before += [position[other] for other in earlier]

    def flags(v):
        kinds = {
            LIVE_IN: stretch.live_in,
            ARRIVING: stretch.arriving,
            WANTED: stretch.wanted,
            LIVE_OUT: stretch.live_out,
        }
        found = sum(flag for flag, members in kinds.items() if v in members)
        if v.remat and not v.remat.is_load:
            return found | CONSTANT
        return found if v in made or found & (LIVE_IN | ARRIVING) else found | STORED

    conflicts = stretch.conflict and bytes(stretch.conflict(x, y) for x in variables for y in variables)
    sizes = (len(stretch.code), len(variables), stretch.registers, SPARE_REGISTERS, stretch.ends_block)
    prices = (cost.load, cost.pipelined_load, cost.store)
    return Problem(*sizes, *prices, integers(code), integers(before), bytes(map(flags, variables)), conflicts)


def load_annealer():
    with tempfile.TemporaryDirectory() as scratch:
        library = Path(scratch) / "anneal.so"
        source = Path(__file__).with_name("anneal.c")
        subprocess.run(
            [sys.executable, "-m", "ziglang", "cc", "-O2", "-shared", "-o", library, source], check=True
        )
        anneal = ctypes.CDLL(str(library)).anneal
    anneal.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_double, ctypes.c_double, ctypes.c_uint64]
    anneal.restype = ctypes.c_double
    return anneal


def tune(options: Options, work: float, seed: int) -> dict[str, str]:
    """`work` is in thousands of simulated steps for each instruction of an S-box; other code gets less."""
    anneal, cost, found = load_annealer(), bundled_target(options.target).cost, {}

    def scheduler(stretch: Stretch) -> list[Instruction]:
        code, stages = schedule(stretch), {each.stage for each in stretch.code}
        if len(code) < SHORTEST or not stages & HOT_STAGES or stretch.fingerprint in stored_orders():
            return code
        position = {each: k for k, each in enumerate(stretch.code)}
        order, problem = integers([position[each] for each in code]), describe(stretch, cost)
        is_sbox = stages == {Stage.SBOX}
        steps = 1000 * work * len(code) / (1 if is_sbox else 5)
        heat = 0.6 * (options.order + 1) if is_sbox else 0
        price = anneal(ctypes.byref(problem), order, steps, heat, seed)
        print(f"{', '.join(sorted(stages))}: {len(code)} instructions, priced {price:.0f}", file=sys.stderr)
        stored_orders()[stretch.fingerprint] = list(order)
        found[stretch.fingerprint] = " ".join(map(str, order))
        return schedule(stretch)

    build(options, {}, scheduler=scheduler)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--target", required=True)
    parser.add_argument("--order", type=int, required=True)
    for name in ("cipher", "layout", "leakage"):
        parser.add_argument(f"--{name}")
    parser.add_argument("--work", type=float, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    chosen = vars(parser.parse_args())
    work, seed = chosen.pop("work"), chosen.pop("seed")
    path = data_folder("schedules") / ("-".join(str(v) for v in chosen.values() if v is not None) + ".json")
    if path.exists():
        parser.error(f"delete {path.name} first")
    orders = tune(Options(**chosen, modes=()), work, seed)
    command = " ".join(["python tools/tune.py", *sys.argv[1:]])
    path.write_text(json.dumps({"format": FORMAT, "command": command, "orders": orders}, indent=2) + "\n")


if __name__ == "__main__":
    main()
