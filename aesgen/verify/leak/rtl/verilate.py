"""Builds the bench around a core with Verilator, and keeps the program in the user's cache."""

import hashlib
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from aesgen.errors import AesgenError, CannotRun
from aesgen.verify.host import processors
from aesgen.verify.leak.rtl.core import Core

_BENCH = Path(__file__).with_name("bench")
_TOOLS = ("verilator", "make", "g++")
_FLAGS = (
    *("--cc", "--exe", "--top-module", "bench", "--no-timing", "--no-MMD", "-O3"),
    *("--x-assign", "0", "--x-initial", "0"),  # every trace starts alike, counters included
    *("-Wno-fatal", "-Wno-lint", "-Wno-style", "-CFLAGS", "-std=c++17"),
)
_MAKE = ("-f", "Vbench.mk", "VM_PARALLEL_BUILDS=1", "OPT_FAST=-O2", "OPT_GLOBAL=-O0")
_CONTAINER = re.compile(r"^ +(?:VlUnpacked<)*(?:std::string|Vl(?:Queue|AssocArray|ClassRef)<).* (\w+);", re.M)
_MENTION = re.compile(r"^(?:.*\.varInsert\(.*&\(\w+\.| +vlSelf->)(\w+)(?:\), false,.*| = \w+;)$", re.M)
_MESSAGE_LINES = 12


def require_tools() -> None:
    if missing := [tool for tool in _TOOLS if not shutil.which(tool)]:
        raise CannotRun(
            f"--core needs Verilator 5, make and g++, and {missing[0]} is not on the PATH; "
            f"on Debian, run apt install {' '.join(_TOOLS)}"
        )


def bench_for(core: Core) -> Path:
    """The program appears whole or not at all, so two runs may build it at once."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "aesgen"
    try:
        program = cache / f"bench-{_key(core)}"
        if not program.exists():
            cache.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(prefix="aesgen-") as work, TemporaryDirectory(dir=cache) as landing:
                Path(shutil.copy(_build(core, Path(work)), landing)).replace(program)
    except OSError as error:
        raise CannotRun(
            f"cannot build the core: {error.filename}: {error.strerror}. XDG_CACHE_HOME moves the cache"
        ) from None
    return program


def _key(core: Core) -> str:
    version = subprocess.run(["verilator", "--version"], capture_output=True).stdout
    digest = hashlib.sha256(repr((version, platform.machine(), _FLAGS, _MAKE, core.defines)).encode())
    digest.update(
        repr([(core.sources.index(edit.source), edit.old, edit.new) for edit in core.edits]).encode()
    )
    found = (path for folder in (str(_BENCH), *core.include) for path in sorted(Path(folder).rglob("*")))
    named = [Path(name) for name in (core.wrapper, *core.sources)]
    for path in (*named, *filter(Path.is_file, found)):
        digest.update(os.fsencode(path.name) + hashlib.sha256(path.read_bytes()).digest())
    # An `include may reach any file, and only the preprocessor knows which.
    preprocess = ["verilator", "-E", "-P", *_options(core), *core.sources, core.wrapper]
    digest.update(subprocess.run(preprocess, capture_output=True).stdout)
    digest.update(Path(__file__).read_bytes())
    return digest.hexdigest()[:32]


def _options(core: Core) -> list[str]:
    return [*(f"-I{folder}" for folder in core.include), *(f"-D{name}" for name in core.defines)]


def _build(core: Core, work: Path) -> Path:
    shutil.copytree(_BENCH, work, dirs_exist_ok=True)  # make cannot take a path with a space in it
    sources = [_edited(core, source, work / f"source{at}") for at, source in enumerate(core.sources)]
    files = ["bench.vlt", *sources, core.wrapper, "bench.sv", "bench.cpp"]
    _run(["verilator", *_FLAGS, "--Mdir", ".", *_options(core), *files], work, AesgenError)
    _mend_signals(work)
    _run(["make", f"-j{processors()}", *_MAKE], work, CannotRun)
    return work / "Vbench"


def _edited(core: Core, source: str, folder: Path) -> str:
    if not (edits := [edit for edit in core.edits if edit.source == source]):
        return source
    text, copy = Path(source).read_bytes(), folder / Path(source).name
    for edit in edits:
        if (count := text.count(edit.old.encode())) != 1:
            raise AesgenError(f"an edit needs {edit.old!r} once in {source}, and it is there {count} times")
        text = text.replace(edit.old.encode(), edit.new.encode())
    folder.mkdir()
    copy.write_bytes(text)
    return str(copy)


def _mend_signals(work: Path) -> None:
    """The bench copies the model as plain bytes, and must find every signal in Verilator's list of them."""
    headers = "".join(path.read_text("latin-1") for path in work.glob("Vbench_*.h"))
    if found := _CONTAINER.search(headers):
        name = found[1].replace("__DOT__", ".")
        raise AesgenError(f"{name} is not made of wires; leave it out of the core, perhaps with a define")
    # Verilator 5.006 comments out arrays of several dimensions, and names genvars that it never declares.
    declared = set(re.findall(r"\w+", headers))
    for path in (*work.glob("Vbench__Syms*.cpp"), *work.glob("Vbench*Slow.cpp")):
        text = path.read_text("latin-1").replace("//UNSUP ", "")
        path.write_text(_MENTION.sub(lambda line: line[0] if line[1] in declared else "", text), "latin-1")


def _run(command: list[str], work: Path, failure: type[AesgenError]) -> None:
    result = subprocess.run(command, cwd=work, capture_output=True, text=True, errors="replace")
    if result.returncode:
        lines = result.stderr.splitlines()
        errors = [line for line in lines if "error" in line.lower()] or lines
        raise failure("\n".join([f"{command[0]} cannot build the core:", *errors[:_MESSAGE_LINES]]))
