"""A part of a library: a cipher, a mode or a user's circuit."""

from dataclasses import dataclass, field

from aesgen.circuit import Circuit
from aesgen.ir.program import Function


@dataclass(frozen=True)
class Component:
    """templates/<name>/ has its C API: api.h for the header, api.c, and perhaps selftest.c.

    The first component of a library also has example.c, for `--with cmake`.
    """

    name: str
    entries: list[Function]
    claimed: tuple[str, ...] = ()  # the C functions that the security claim is about
    constants: dict[str, int] = field(default_factory=dict)  # become macros of the header
    details: dict[str, object] = field(default_factory=dict)  # whatever else its templates need
    circuits: tuple[Circuit, ...] = ()  # those that went into it, for the credits
