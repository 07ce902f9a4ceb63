"""The kernels that take associated data and messages into a running state, as those of AEGIS and Ascon."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from aesgen.ir.builder import Builder
from aesgen.ir.program import Function, Value

T = TypeVar("T")
Step = Callable[[Builder, Value, list[Value]], T]
"""The work on one chunk, given the state and the chunk's place in each buffer."""


def chunk_entries(
    builder: Callable[[], Builder],
    each_chunk: Callable[[Builder, Value, list[Value], Step[T]], None],
    crypt: Callable[[bool, Builder, Value, list[Value]], T],
    absorb: Step[T],
    noun: str,
) -> list[Function]:
    """`crypt` is a step, once it is told whether to decrypt. `noun` is what the cipher calls a chunk."""
    entries = []
    for name, verb, step in (
        ("encrypt", "Encrypts", partial(crypt, False)),
        ("decrypt", "Decrypts", partial(crypt, True)),
        ("absorb", "Takes in", absorb),
    ):
        b = builder()
        state, outputs = b.param("state"), [] if step is absorb else [b.param("out")]
        each_chunk(b, state, [*outputs, b.source("in")], step)
        entries.append(b.function(name, contract=f"{verb} one {noun} or more."))
    return entries
