"""Records a symbolic run of a masked program, which is what C and intrinsics are printed from."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations

from aesgen.errors import CannotRun
from aesgen.ir.interpreter import Interpreter
from aesgen.ir.ops import KINDS
from aesgen.ir.program import Lookup, Op, Program, Statement, Store
from aesgen.verify.prove import aegis_kernels, mode_kernels
from aesgen.verify.prove.graph import Function, Graph, Kind, Value, Word
from aesgen.verify.prove.lanes import LaneMap, affine_parts, lane_map
from aesgen.verify.prove.report import LEAKS, Finding
from aesgen.verify.prove.trace import Trace


class _SecretAddress(Exception):
    """Ends a run, whose trace has the finding."""


def record(program: Program, constants: Mapping[str, int], prefix: str) -> Iterator[Trace]:
    """The same sequences of calls as on machine code, on the kernels that the C functions wrap."""
    names = {entry.name for entry in program.entries}
    for needs, scenario in _SCENARIOS.items():
        if needs in names:
            caller = Caller(program, constants, prefix)
            with suppress(_SecretAddress):
                scenario(caller)
            yield caller.trace


class Caller:
    """Plays the C functions: it lays out buffers and calls the kernels."""

    def __init__(self, program: Program, constants: Mapping[str, int], prefix: str) -> None:
        self.program, self.constants, self._prefix = program, constants, prefix
        self.trace = Trace(program.word_bits, _describe)
        self.interpreter = Interpreter[Value](program, Symbols(self.trace))

    def shared(self, size: int, count: int = 1) -> int:
        """A buffer of `count` secrets of `size` bytes, each as its shares one after another."""
        shares, step = self.program.shares, self.program.word_bits // 8
        buffer = self.interpreter.allocate(count * shares * size)
        for start in range(buffer, buffer + count * shares * size, shares * size):
            for at in range(0, size, step):
                for position, share in enumerate(self.trace.graph.sharing(shares)):
                    self.interpreter.write(start + position * size + at, share, min(step, size - at))
        return buffer

    def public(self, content: bytes | int) -> int:
        """A buffer of these bytes, or of this many that may be anything."""
        size, step = content if isinstance(content, int) else len(content), self.program.word_bits // 8
        buffer = self.interpreter.allocate(size)
        for at in range(0, size, step):
            word: Value = (
                self.trace.graph.atom(Kind.PUBLIC)
                if isinstance(content, int)
                else int.from_bytes(content[at : at + step], "little")
            )
            self.interpreter.write(buffer + at, word, min(step, size - at))
        return buffer

    def round_keys(self) -> int:
        keys = self.interpreter.allocate(1 << 24)  # more than any key schedule
        self.call("init_shared", keys, self.shared(self.constants["key_bytes"]))
        return keys

    def allow_unmasking(self) -> None:
        """From now on, what the stage "unmask" computes is a fresh public word. That mark is trusted."""
        self.trace.unmasks = True

    def stands_for(self, *functions: str) -> None:
        """The kernels called are all that these C functions, of other names, do with shares."""
        self.trace.functions += [f"{self._prefix}_{name}" for name in functions]

    def call(self, entry: str, *arguments: int) -> None:
        self.trace.functions.append(f"{self._prefix}_{entry}")
        self.interpreter.run(entry, *arguments)


def _blocks(caller: Caller) -> None:
    keys = caller.round_keys()
    can_decrypt = any(entry.name == "decrypt_shared" for entry in caller.program.entries)
    for entry in ("encrypt_shared", "decrypt_shared" if can_decrypt else "encrypt_shared"):
        caller.call(entry, keys, caller.shared(caller.constants["batch_bytes"]))


def _refresh(caller: Caller) -> None:
    size = caller.constants["key_bytes"]
    caller.call("refresh_shares", caller.shared(size), size)


def _circuit(caller: Caller) -> None:
    size = caller.program.word_bits // 8
    out = caller.interpreter.allocate(caller.constants["outputs"] * caller.program.shares * size)
    caller.call("circuit", out, caller.shared(size, caller.constants["inputs"]))


def _block_keys(caller: Caller) -> None:
    data, keys = (caller.shared(caller.constants[name]) for name in ("batch_bytes", "batch_key_bytes"))
    caller.call("encrypt_with_keys_shared", data, keys)


_SCENARIOS: dict[str, Callable[[Caller], None]] = {
    "encrypt_shared": _blocks,
    "refresh_shares": _refresh,
    "circuit": _circuit,
    "encrypt_with_keys_shared": _block_keys,
    **mode_kernels.SCENARIOS,
    **aegis_kernels.SCENARIOS,
}


class Symbols:
    """The interpreter's domain of values. What an op does is read off its concrete semantics."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._graph: Graph = trace.graph
        self._maps: dict[object, tuple[LaneMap, int]] = {}
        self._products: dict[str, Function] = {}

    def apply(self, op: Op, args: Sequence[Value]) -> Value:
        graph, kind = self._graph, KINDS[op.kind]
        evaluate = partial(kind.evaluate, op, graph.width)
        words = [arg for arg in args if isinstance(arg, Word)]
        if not words:
            return evaluate(*args)
        if op.results[0].made_public and self._trace.unmasks:
            return graph.atom(Kind.PUBLIC)
        if isinstance(op, Lookup):
            sighting = self._trace.sighting((words[0],), ("address", (op,)))
            reason = "not constant-time: this address depends on a secret"
            self._trace.findings.append(Finding(LEAKS, reason, (sighting,)))
            self._trace.has_probes = False
            raise _SecretAddress
        if op.kind in ("xor", "and"):
            return (graph.xor if op.kind == "xor" else graph.and_)(*args)
        if len(words) == 1 and (kind.linear or kind.bilinear or op.kind == "not"):
            known = [arg if isinstance(arg, int) else None for arg in args]
            key = (op.kind, op.imm, op.table, *known)
            if key not in self._maps:
                self._maps[key] = affine_parts(
                    lambda x: evaluate(*(x if arg is None else arg for arg in known)), graph.width
                )
            return graph.affine(words[0], *self._maps[key])
        if kind.bilinear:
            name, granule = f"{op.kind}{op.imm, op.table}", kind.period or graph.width
            if name not in self._products:
                units = combinations([1 << lane for lane in range(granule)], 2)
                commutes = all(evaluate(x, y) == evaluate(y, x) for x, y in units)
                self._products[name] = Function(name, granule, evaluate, is_product=commutes)
            return graph.call(self._products[name], *words)
        # It might be a table look-up, so it must not pass as a mere function of its arguments.
        raise CannotRun(f"the prover does not know the operation {op.kind!r}; prove it on an assembly target")

    def random(self) -> Value:
        return self._graph.atom(Kind.RANDOM)

    def gather(self, parts: Sequence[tuple[Value, int]]) -> Value:
        total: Value = 0
        for source in dict.fromkeys(word for word, _ in parts):
            lanes = [0] * self._graph.width
            for byte, (word, taken) in enumerate(parts):
                if word == source:
                    lanes[8 * byte : 8 * byte + 8] = (1 << 8 * taken + bit for bit in range(8))
            total = self._graph.xor(total, self._graph.affine(source, lane_map(tuple(lanes))))
        return total

    def observe(self, statement: Statement, word: Value) -> None:
        self._trace.value(statement, word)


def _describe(statement: Statement) -> str:
    value = statement.args[1] if isinstance(statement, Store) else statement.results[0]
    action = statement.kind if isinstance(statement, Op) else type(statement).__name__.lower()
    share = f"share {value.share}" if value.share is not None and value.share >= 0 else ""
    hint = f"{value.label} {share}".strip()
    return f"`{action}` in {statement.stage or 'the program'}" + (f" ({hint})" if hint else "")
