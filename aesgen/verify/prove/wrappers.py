"""Runs a scenario on a folder of C, whose kernels have no machine code until the user compiles them.

The C around the kernels is compiled for a stand-in processor and executed, so the calls are the real ones.
Each kernel is interpreted as a masked program, on the same memory. C may move and combine public words,
but it must not read a share: no probe in it then sees anything.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

from aesgen.errors import CannotRun
from aesgen.ir.interpreter import Interpreter
from aesgen.ir.program import Function, Program, Refill, Statement, ValueType
from aesgen.manifest import Manifest
from aesgen.progress import Progress
from aesgen.verify.build.toolchain import build_image, built_for
from aesgen.verify.prove.atoms import Atoms
from aesgen.verify.prove.graph import FROM_SHARES, Graph, Kind, Value, Word
from aesgen.verify.prove.machine_code import run_scenario
from aesgen.verify.prove.masked_program import ProgramSymbols, SecretAddress, describe
from aesgen.verify.prove.report import UNKNOWN, Finding
from aesgen.verify.prove.trace import Place, Trace
from aesgen.verify.symbolic import Binary, Caller, Executor, Observer, Scenario
from aesgen.verify.symbolic.memory import Change, Crash, Memory

STAND_IN = "cortex-m4"


def build_wrappers(scratch: Path, files: Mapping[str, str], manifest: Manifest, program: Program) -> Binary:
    """The library in `files`. In the place of each kernel is a function that returns its first argument."""
    prefix = manifest.options.prefix
    kernels = "".join(
        f"int {prefix}_kernel_{entry.name}(int status) {{ return status; }}\n" for entry in program.entries
    )
    for name, text in {**files, f"{prefix}_kernels.c": kernels}.items():
        (scratch / name).write_text(text, "utf-8")
    return Binary(scratch, manifest, build_image(scratch, built_for(STAND_IN, manifest)))


def record(binary: Binary, program: Program, scenario: Scenario, order: int, progress: Progress) -> Trace:
    def describe_place(place: Place) -> str:
        return str(binary.site(place)) if isinstance(place, int) else describe(place)

    trace = Trace(program.word_bits, describe_place)
    trace.has_probes = scenario.has_probes
    taints, symbols = _Taints(trace.graph), ProgramSymbols(trace)
    executor = binary.executor(taints, _Watcher(trace, bool(order) and scenario.has_probes, progress))
    interpreter = _Kernels(program, symbols, executor)
    executor.memory = _SharedMemory(binary, executor, interpreter, taints)
    for entry in program.entries:
        address = binary.image.symbols[f"{binary.manifest.options.prefix}_kernel_{entry.name}"].address
        executor.before[address] = partial(_run_kernel, entry, binary, executor, interpreter, symbols)
    caller = Caller(binary, executor)
    with suppress(SecretAddress):
        run_scenario(scenario, caller, trace)
    return trace


class _SourceFailed(Exception):
    pass


class _Kernels(Interpreter[Value]):
    """They draw from the executor's random source, which may fail."""

    def __init__(self, program: Program, symbols: ProgramSymbols, executor: Executor) -> None:
        super().__init__(program, symbols)
        self._executor = executor

    def _statement(self, statement: Statement, args: list[Any], values: dict[Any, Any]) -> list[Any]:
        if type(statement) is Refill and not self._executor.draw():
            raise _SourceFailed
        return super()._statement(statement, args, values)


def _run_kernel(
    entry: Function,
    binary: Binary,
    executor: Executor,
    interpreter: Interpreter[Value],
    symbols: ProgramSymbols,
) -> None:
    source, *arguments = executor.arguments(1 + len(entry.body.params))
    for k, (argument, param) in enumerate(zip(arguments, entry.body.params, strict=True)):
        if param.readonly and (copy := _copy_of_constants(argument, binary, interpreter)):
            arguments[k] = copy
        elif type(argument) is not int or (
            param.type is ValueType.POINTER and argument not in executor.memory.ram
        ):
            raise Crash(f"C gives the kernel {entry.name} a {param.label} that the prover cannot follow")
    drawn, symbols.unmasked = interpreter.random_words, executor.unmasked
    try:
        interpreter.run(entry.name, *arguments)
        executor.set_register(binary.isa.arguments[0], 0)
    except _SourceFailed:
        executor.set_register(binary.isa.arguments[0], binary.image.header.macros["err_rng"] % 2**32)
    except ValueError as error:
        raise Crash(f"the kernel {entry.name} fails: {error}") from None
    if interpreter.random_words > drawn and executor.memory.read(source, 4) != executor.random_address:
        raise Crash(f"C does not give the kernel {entry.name} the caller's random source")


def _copy_of_constants(pointer: object, binary: Binary, interpreter: Interpreter[Value]) -> int | None:
    """If it points into the image's read-only data: where the interpreter has that, from there on."""
    for segment in binary.image.segments:
        if type(pointer) is int and pointer in segment.addresses and not segment.writable:
            data = segment.data[pointer - segment.address :]
            copy = interpreter.allocate(len(data))
            interpreter.memory.update((copy + k, (byte, 0)) for k, byte in enumerate(data))
            return copy
    return None


class _Taints(Atoms):
    """The executor's domain. One word stands for all that is public in C, and one for the rest."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self._public, self._secret = (Word(-1, kind, (), graph.ones) for kind in (Kind.PUBLIC, Kind.SECRET))

    def of(self, values: Sequence[Value]) -> Word:
        is_secret = any(isinstance(value, Word) and value.origins for value in values)
        return self._secret if is_secret else self._public

    def stored(self, value: Value) -> Value:
        """What a kernel is to see of a word that C stores: any word of its kind."""
        is_taint = value is self._public or value is self._secret
        return self._graph.atom(value.kind) if isinstance(value, Word) and is_taint else value

    def apply(self, operation: str, a: Value, b: Value) -> Value:
        return self.of([a, b])

    def random(self) -> Value:
        raise CannotRun("the C around the kernels calls the random source itself; prove it with --cc")


class _SharedMemory(Memory):
    """RAM is the interpreter's memory, byte by byte. The rest is the image."""

    def __init__(
        self, binary: Binary, executor: Executor, interpreter: Interpreter[Value], taints: _Taints
    ) -> None:
        super().__init__(binary.isa.bits, binary.image.segments, executor.operate)
        self._bytes, self._taints = interpreter.memory, taints
        self.word_bytes = interpreter.program.word_bits // 8

    def read(self, address: int, size: int) -> Value:
        if address not in self.ram:
            return cast(Value, super().read(address, size))
        unwritten = self._taints.of([]) if self.unwritten else 0
        parts = [self._bytes.get(address + k, (unwritten, 0)) for k in range(size)]
        known = [word >> 8 * k & 0xFF for word, k in parts if isinstance(word, int)]
        if len(known) == size:
            return int.from_bytes(known, "little")
        return self._taints.of([word for word, _ in parts])

    def write(self, address: int, size: int, value: Value, origin: int = 0) -> list[Change]:
        if address not in self.ram:
            return super().write(address, size, value, origin)
        for start in range(0, size, self.word_bytes):  # a word of the program may be narrower than C's
            word = self._taints.stored(value)
            for at in range(start, min(start + self.word_bytes, size)):
                self._bytes[address + at] = (
                    (word >> 8 * at & 0xFF, 0) if isinstance(word, int) else (word, at - start)
                )
        return []

    def forget_stack(self) -> None:
        for address in [
            at for at, (word, _) in self._bytes.items() if at in self.stack and type(word) is int
        ]:
            del self._bytes[address]

    def copy(self, to: int, source: int, size: int) -> None:
        self._bytes.update(
            {to + k: self._bytes[source + k] for k in range(size) if source + k in self._bytes}
        )


class _Watcher(Observer):
    def __init__(self, trace: Trace, has_probes: bool, progress: Progress) -> None:
        self._trace, self._has_probes, self._progress = trace, has_probes, progress

    def value(self, address: int, value: Value) -> None:
        if self._has_probes and isinstance(value, Word) and value.origins & FROM_SHARES:
            self._has_probes = False  # once is enough
            reason = "the C around the kernels reads a share; what a compiler makes of that needs --cc"
            sighting = self._trace.sighting((value,), ("value", (address,)))
            self._trace.findings.append(Finding(UNKNOWN, reason, (sighting,)))

    def call(self, function: str) -> None:
        self._trace.functions.append(function)
        self._progress(f"running {function}", 0, 1)
