"""A target: what one file in targets/ says about a processor. docs/targets.md explains each key."""

from dataclasses import asdict, dataclass, field, replace
from functools import cache

from aesgen.data import data_folder
from aesgen.errors import AesgenError, unknown
from aesgen.toml_files import from_toml

FORMAT = 1
ASSEMBLY_BACKENDS = ("thumb2", "thumb1", "riscv")  # each is a module in backends/assembly/isa/
FIRST_RESOURCES = ("register", "memory", "operand-latch", "result-latch", "bus")  # too few for a real core
STALE_READS = {f"stale-reads-{depth}": depth for depth in range(1, 9)}
THUMB_RESOURCES = ("joint-operands", "store-operand", "memory-operands", "flags")
# Each of these adds to "read-ports".
PORT_RESOURCES = ("held-port", "bus-port", "load-shifter", "branch-shadow", "jump-shadow", *STALE_READS)
RISCV_RESOURCES = ("read-ports", "write-port", *PORT_RESOURCES)
RESOURCES = (*FIRST_RESOURCES, *THUMB_RESOURCES, *RISCV_RESOURCES)
CONSTANT_TIME_MULTIPLY = "constant-time-multiply"  # of every width
FEATURES = (
    "and-not",
    "rotate",
    "unaligned",
    "shuffle",
    "multiply",
    "dsp",
    "16-registers",
    CONSTANT_TIME_MULTIPLY,
)
_RETIRED_FEATURES = ("ternary",)  # files of format 1 may name them, to no effect
_VECTOR_MACHINES = {"ssse3": (), "avx2": (), "avx512": (), "neon": ("aarch64",), "wasm128": ("wasm32",)}
MACHINES = ("native", "thumb", "riscv32", "riscv64", "aarch64", "wasm32")


@dataclass(frozen=True)
class Leakage:
    resources: tuple[str, ...] = ()
    caveat: str = ""  # what a claim on this core leaves out, beyond the general gaps


@dataclass(frozen=True)
class Cost:
    """Cycles by kind of instruction. With the defaults, a cost is a count of instructions."""

    unit: str = "instructions"
    load: int = 1
    pipelined_load: int = 1  # straight after a load that does not supply its address
    store: int = 1
    indexed_store: int = 1  # with a register offset, unless it follows a load
    per_word: int = 0  # added for each word of a multiple load or store
    taken_branch: int = 0  # added when the program counter jumps
    call: int = 0  # added to that for a call, or a pop of the program counter


@dataclass(frozen=True)
class Build:
    machine: str = "native"
    zig: tuple[str, ...] = ()  # flags for `zig cc`
    flags: tuple[str, ...] = ()  # flags for the user's GCC or clang
    cpu_features: tuple[str, ...] = ()  # what the host must have to run a native target


@dataclass(frozen=True)
class Target:
    format: int
    name: str
    backend: str
    word_bits: int
    layout: str  # the fastest one
    high_order_layout: str = ""  # the fastest above order 1, if that is another
    unmasked_sbox: str = ""  # the fastest bitsliced one at order 0, if that is not the smallest
    description: str = ""
    aliases: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    registers: tuple[str, ...] = ()  # those that generated code may use
    pool_gadgets: int = 256  # the most whose randoms are fetched at once; fewer take less stack
    leakage: Leakage = field(default_factory=Leakage)
    cost: Cost = field(default_factory=Cost)
    build: Build = field(default_factory=Build)

    @property
    def is_assembly(self) -> bool:
        return self.backend in ASSEMBLY_BACKENDS

    @staticmethod
    def parse(text: str, where: str) -> "Target":
        """Refuses what the format does not allow. Whether a back end can serve it is for `check_target`."""
        target = from_toml(Target, text, FORMAT, where, "target file")
        features = tuple(name for name in target.features if name not in _RETIRED_FEATURES)
        if target.backend in _VECTOR_MACHINES and "shuffle" not in features:
            features += ("shuffle",)  # a vector's shifts stop at 64 bits, so nothing else moves its lanes
        target = replace(target, features=features)
        for kind, names, known in (
            ("feature", target.features, FEATURES),
            ("leakage resource", target.leakage.resources, RESOURCES),
            ("machine", (target.build.machine,), MACHINES),
        ):
            for name in names:
                if name not in known:
                    raise AesgenError(f"{where}: {unknown(kind, name, known)}")
        if objection := target._contradiction():
            raise AesgenError(f"{where}: {objection}")
        return target

    def _contradiction(self) -> str:
        for name, cycles in asdict(self.cost).items():
            if name != "unit" and cycles < 0:
                return f"cost.{name} is {cycles}, and no instruction saves time"
        if not all(map(str.isprintable, self.build.flags + self.build.zig)):
            return "a flag of [build] has a line break or another control character"
        by_backend = {"thumb1": ("thumb",), "thumb2": ("thumb",), "riscv": (f"riscv{self.word_bits}",)}
        # Any code is native to some host.
        machines = (*(by_backend | _VECTOR_MACHINES).get(self.backend, MACHINES), "native")
        if self.build.machine not in machines:
            return (
                f"the machine {self.build.machine} cannot run {self.word_bits}-bit {self.backend} code; "
                f"set build.machine to {machines[0]}"
            )
        return ""


@cache
def bundled_targets() -> dict[str, Target]:
    paths = sorted(data_folder("targets").glob("*.toml"), key=lambda path: path.stem)
    return {path.stem: Target.parse(path.read_text("utf-8"), path.name) for path in paths}


def bundled_target(name: str) -> Target:
    for target in bundled_targets().values():
        if name == target.name or name in target.aliases:
            return target
    raise unknown("target", name, bundled_targets())
