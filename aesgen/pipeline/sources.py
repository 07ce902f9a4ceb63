"""Reads the user's own files. The manifest keeps their text, and of their paths only the last part."""

import inspect
import os
from collections.abc import Mapping
from pathlib import Path

from aesgen.circuit import Circuit, bundled_circuits
from aesgen.errors import AesgenError
from aesgen.pipeline.choices import choose
from aesgen.target import bundled_targets
from aesgen.text import decoded, plain
from aesgen.words import WordFunction, reading

PathLike = str | os.PathLike[str]

_LARGEST_TARGET_FILE = 1 << 20


class Sources(dict[str, str]):
    """Option -> text. Each method returns the name by which the manifest knows its argument."""

    def target(self, target: PathLike) -> str:
        if not isinstance(target, str | os.PathLike):
            raise AesgenError(f"the target must be a name or a path, not {target!r}")
        name = os.fspath(target)
        bundled = any(target in (each.name, *each.aliases) for each in bundled_targets().values())
        if bundled or not (os.path.isfile(name) or name.endswith(".toml") or os.path.dirname(name)):
            return name
        try:
            with open(name, "rb") as file:
                content = file.read(_LARGEST_TARGET_FILE + 1)
            if len(content) > _LARGEST_TARGET_FILE:
                raise AesgenError(f"{name} is larger than 1 MiB, so it is no target file")
            text = decoded(content)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise AesgenError(f"cannot read the target file {name}: {reason}") from None
        self["target"] = plain(text)
        return Path(name).name

    def computation(
        self,
        source: Circuit | WordFunction | PathLike,
        bit_order: str | None,
        format: str | None,
        top: str | None,
    ) -> tuple[str | None, str | None]:
        """What `compile` is given. If that is a word-level function, also returns the function's name."""
        if source is None or inspect.isfunction(source):
            raise AesgenError(
                "compile needs a circuit, the name of a bundled one, what aesgen.trace returns, or a path"
            )
        if isinstance(source, str | os.PathLike) and holds_function(source):
            source = reading.load(os.fspath(source))
        if not isinstance(source, WordFunction):
            return self.circuit("circuit", source, bit_order, format, top), None
        if bit_order or format or top:
            raise AesgenError(
                "--bit-order, --format and --top are for circuits, not word-level functions: leave them out"
            )
        self["circuit"] = source.to_text()
        return f"{source.name}.words", source.name

    def circuit(
        self,
        option: str,
        circuit: Circuit | PathLike | None,
        bit_order: str | None,
        format: str | None,
        top: str | None = None,
    ) -> str | None:
        if circuit is None or (option != "circuit" and circuit in bundled_circuits()):
            return None if circuit is None else str(circuit)
        if isinstance(circuit, Circuit):
            self[option] = circuit.to_text()
            return circuit.name
        if not isinstance(circuit, str | os.PathLike):
            raise AesgenError(f"{option} must be a circuit, a name or a path, not {circuit!r}")
        self[option] = Circuit.load(circuit, bit_order, format, top).to_text()
        return Path(circuit).name


def holds_function(source: PathLike) -> bool:
    """Whether it names a file of a word-level function. A bundled circuit wins over a file of its name."""
    return source not in bundled_circuits() and reading.holds_function(os.fspath(source))


def load_circuit(option: str, name: str, sources: Mapping[str, str]) -> Circuit:
    """The user's own, if its text was kept for this option, or else the bundled one of that name."""
    if option in sources:
        return Circuit.parse(sources[option], name)
    return Circuit.load(choose("circuit", name, bundled_circuits()))
