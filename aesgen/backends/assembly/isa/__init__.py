"""One module for each instruction set, which calls its subclass of `Isa` by the name `ISA`."""

from importlib import import_module

from aesgen.backends.assembly.isa.base import Isa
from aesgen.target import ASSEMBLY_BACKENDS

# The names are in target.py, as the checkers need them too and may import no back end.
ISAS: dict[str, type[Isa]] = {name: import_module(f"{__name__}.{name}").ISA for name in ASSEMBLY_BACKENDS}
