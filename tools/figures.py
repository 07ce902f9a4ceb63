"""Measures the rows of the tables in docs/, and writes the figures into them.

    python tools/figures.py [PATTERN]

The pattern is a regular expression, and picks rows by kind and options, such as "^aes.*m4 --order 1".

A table is measured if a comment such as `<!-- figures: aes --modes none -->` comes before it. That gives
its kind, and options for all its rows. The columns Target, Order and Options add those of each row, and an
empty Target or Order is the one above. A column that the kind does not know is left as it is.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import aesgen
from aesgen.manifest import Manifest
from aesgen.verify.bench import BenchReport
from aesgen.verify.bench.counting import Counting
from aesgen.verify.bench.sizes import flash_and_static_ram
from aesgen.verify.emulate import load
from aesgen.verify.emulate.suite import always
from aesgen.verify.emulate.workload import Task
from aesgen.verify.subjects.drbg.api import drbg

ROOT = Path(__file__).parents[1]
AESGEN = [sys.executable, "-m", "aesgen"]
MARK = re.compile(r"<!-- figures: (\S+)(.*) -->")
GCC = {
    "thumb": "arm-none-eabi-gcc",
    "riscv32": "riscv64-unknown-elf-gcc",
    "riscv64": "riscv64-unknown-elf-gcc",
}
REQUESTS = {"16 bytes": 16, "88": 88, "320": 320, "1 KiB": 1024}  # column -> bytes a request
REQUESTS_A_RUN = 60
UPLINK_CALLS = ("drbg_init", "drbg_random", "init", "ctr_init", "ctr", "cmac", "wipe")

Figures = dict[str, float | None]  # by column; None where a figure does not apply


def aes(options: list[str]) -> Figures:
    report = bench(options)
    return {
        "True cost": report.true_cost.cost,
        "Cipher alone": report.headline.cost,
        "Random bytes": report.headline.random_bytes,
        "Decryption": cost_of(report, "decrypt"),
        "One block": cost_of(report, "one block"),
        "Key set-up": cost_of(report, "key set-up"),
        "CTR": cost_of(report, "ctr"),
        "Wrap": cost_of(report, "kw_wrap, .*"),
        "Unwrap into shares": cost_of(report, "kw_unwrap_shared, .*"),
        **sizes(report),
    }


def key_sizes(options: list[str]) -> Figures:
    """A library for all sizes names the figures of the longer keys, and one for one size names none."""
    report = bench(options)
    bits = "128" if report.options.cipher == "aes" else report.options.cipher.removeprefix("aes")
    figures: Figures = sizes(report)
    for direction in ("encrypt", "decrypt"):
        for size in ("128", "192", "256"):
            workload = direction if size == bits else f"{direction}, AES-{size}"
            figures[f"{direction.title()} {size}"] = cost_of(report, workload)
    return figures


def interrupts(options: list[str]) -> Figures:
    plain, deferred = bench(options), bench(["--interrupts", "defer", *options], stacks=True)
    more = 100 * (deferred.headline.cost / plain.headline.cost - 1)
    return {"Longest wait": deferred.longest_wait, "A block costs more by, in %": more}


def uplink(options: list[str]) -> Figures:
    report = bench(options)
    task = report.true_costs["uplink"]
    return {
        "Cycles": task.cost,
        "Random bytes": task.random_bytes,
        "Flash": report.flash_bytes,
        "Flash, linked": linked_flash(options, UPLINK_CALLS),
        "RAM": report.context_bytes + report.generator_bytes + (task.stack_bytes or 0),
    }


def authenticated(options: list[str]) -> Figures:
    report = bench(options)
    is_per_byte = report.headline.per == "byte"  # the headline of a mode's folder is a block of AES
    return {
        "64 bytes": cost_of(report, ".*, 64 bytes"),
        "16 KiB": cost_of(report, ".*, 16 KiB"),
        "Long message": report.headline.cost if is_per_byte else None,
        "True cost": next(true.cost for true in report.true_costs.values() if true.per == "byte"),
        **sizes(report),
    }


def function(options: list[str]) -> Figures:
    """Among the options is the name of one of examples/words/."""
    (example,) = {path.stem for path in (ROOT / "examples/words").glob("*.py")} & {*options}
    options = [option for option in options if option != example]
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, f"{example}.words"), f"{folder}/out"
        file.write_bytes(subprocess.check_output([sys.executable, ROOT / f"examples/words/{example}.py"]))
        report = aesgen.bench(out, write(["compile", str(file), *options], out))
    return {
        "True cost": report.true_cost.cost,
        "Without the generator": report.headline.cost,
        "Random bytes": report.headline.random_bytes,
        **sizes(report),
    }


def proof(options: list[str]) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        write(["generate", *options], folder)
        prover = subprocess.Popen([*AESGEN, "prove", folder], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(prover.pid, 0)  # which counts its own workers in
    if status:
        raise SystemExit("the proof failed")
    seconds, mebibytes = round(usage.ru_utime + usage.ru_stime), usage.ru_maxrss // 1024
    return {"CPU seconds": seconds, "MiB, in the largest process": mebibytes}


def generator(options: list[str]) -> Figures:
    """The cost of a byte, over many requests of one length."""
    with tempfile.TemporaryDirectory() as folder:
        flash = []
        for extras in ([], ["--with", "drbg"]):
            machine = load(folder, write(["compile", "affine", *options, *extras], folder))
            flash.append(flash_and_static_ram(machine.image)[0])
    figures: Figures = {"Flash": flash[1] - flash[0], "State": machine.size_of("drbg"), "Stack": 0}
    for column, length in REQUESTS.items():
        calls = [("drbg_random", (drbg(machine)[1], machine.new("drbg", 2), length))] * REQUESTS_A_RUN
        task = Task("requests", always, lambda *_, calls=calls: calls, "byte", REQUESTS_A_RUN * length)
        count = Counting(machine).measure_task(task, machine.rng)
        figures |= {column: count.cost, "Stack": max(figures["Stack"], count.stack_bytes)}
    return figures


KINDS: dict[str, Callable[[list[str]], Figures]] = {
    kind.__name__: kind
    for kind in (aes, key_sizes, interrupts, uplink, authenticated, function, proof, generator)
}


def bench(options: list[str], stacks: bool = False) -> BenchReport:
    """Microcontrollers are built with GCC, and hosts with Zig, unless the options end in `--cc`."""
    cc = None
    if options[-2] == "--cc":
        *options, _, cc = options
    with tempfile.TemporaryDirectory() as folder:
        default = write(["generate", *options], folder)
        return aesgen.bench(folder, cc or default, stacks=stacks)


def linked_flash(options: list[str], functions: tuple[str, ...]) -> int:
    """What --gc-sections keeps of the library for these. As in `bench`, memcpy and memset are left out."""
    with tempfile.TemporaryDirectory() as folder:
        cc = write(["generate", *options], folder)
        flags = [*Manifest.read(folder).target.build.flags, "-O2", "-ffreestanding", "-nostdlib"]
        flags += ["-ffunction-sections", "-Wl,-e,0,--gc-sections,--unresolved-symbols=ignore-all"]
        flags += [f"-Wl,--require-defined=aesgen_{name}" for name in functions]
        subprocess.run([cc, *flags, *Path(folder).glob("*.[cS]")], cwd=folder, check=True)
        table = subprocess.check_output([cc.replace("gcc", "size"), "a.out"], cwd=folder, text=True)
    return int(table.splitlines()[1].split()[0])


def write(command: list[str], folder: str) -> str | None:
    """Gives the compiler for the folder."""
    subprocess.run([*AESGEN, *command, "-o", folder], check=True, capture_output=True)
    return GCC.get(Manifest.read(folder).target.build.machine)


def cost_of(report: BenchReport, workload: str) -> float | None:
    return next((each.cost for name, each in report.figures.items() if re.fullmatch(workload, name)), None)


def sizes(report: BenchReport) -> Figures:
    if report.stack_bytes is None:  # on a host
        return {"Flash": None, "RAM": None}
    return {"Flash": report.flash_bytes, "RAM": report.context_bytes + report.stack_bytes}


def written(figure: float | None) -> str:
    if figure is None:
        return ""
    if figure >= 30 or figure == int(figure):
        return f"{int(figure + 0.5):,}"
    return f"{figure:.{1 if figure >= 2 else 2}f}"


def cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().strip("|").split("|")]


def measure_table(lines: list[str], start: int, pattern: str) -> None:
    """In place. `start` is the line of the comment, and the heading follows an empty line."""
    kind, common = MARK.fullmatch(lines[start]).groups()
    columns, above = cells(lines[start + 2]), {}
    for at in range(start + 4, len(lines)):
        if not lines[at].startswith("|"):
            break
        row = dict(zip(columns, cells(lines[at]), strict=True))
        if row.get("Target"):
            above["--target"] = re.search(r"`(.*?)`", row["Target"])[1]
        if row.get("Order"):
            above["--order"] = row["Order"]
        own = " ".join(re.findall(r"`(.*?)`", row.get("Options", "")))
        options = [*(word for pair in above.items() for word in pair), *shlex.split(f"{common} {own}")]
        if re.search(pattern, name := shlex.join([kind, *options])):
            print(name, flush=True)
            figures = KINDS[kind](options)
            row |= {column: written(figure) for column, figure in figures.items() if column in row}
            lines[at] = "|" + "".join(f" {cell} |" if cell else " |" for cell in row.values())


def measure_page(page: Path, pattern: str) -> None:
    lines = page.read_text("utf-8").split("\n")
    for at, line in enumerate(lines):
        if MARK.fullmatch(line):
            measure_table(lines, at, pattern)
            page.write_text("\n".join(lines), "utf-8")


if __name__ == "__main__":
    for each in sorted((ROOT / "docs").glob("*.md")):
        measure_page(each, sys.argv[1] if sys.argv[1:] else "")
