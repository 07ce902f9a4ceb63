"""aesgen.json: all that is needed to write an output folder again, to check it and to prove it."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePosixPath

from aesgen.errors import AesgenError
from aesgen.options import Options
from aesgen.schema import from_table
from aesgen.target import Target, bundled_target
from aesgen.text import decoded
from aesgen.version import __version__

FORMAT = 2  # 1 has no `left_out`, and its assembly marks public results in another way
NAME = "aesgen.json"
STAGING = ".aesgen-writing"  # is in a folder only during a write, or after one that was killed
NARROW_PROBES = {"two-bit": 1}  # gadget -> the bits that a probe sees. Any other claim is about whole words
PUBLIC_MARK = "<public>"  # starts the comment of an instruction that unmasks on purpose


@dataclass(frozen=True)
class Claim:
    order: int
    leakage: str
    gadget: str
    resources: tuple[str, ...]  # those whose transitions are covered
    functions: tuple[str, ...]  # the C functions that the claim is about, with their prefix
    statement: str
    probe_bits: int | None = None  # how much of a word one probe sees; None for all of it
    left_out: dict[str, str] = field(default_factory=dict)  # the header's other functions, each with why


class _Constants(dict[str, int]):
    def __missing__(self, name: str) -> int:
        raise AesgenError(f"{NAME} is damaged: it lacks the constant {name!r}. Restore it, or generate again")


@dataclass(frozen=True)
class Manifest:
    format: int
    version: str  # of the generator
    options: Options
    claim: Claim
    constants: dict[str, int]  # the header's macros, in lower case and without the prefix
    randomness: dict[str, int]  # random bytes that one pass of each kernel draws
    files: dict[str, str]  # name -> SHA-256
    sources: dict[str, str] = field(default_factory=dict)  # option -> the text of the user's own file

    @property
    def target(self) -> Target:
        with blaming_a_later(self.version):
            if "target" in self.sources:
                return Target.parse(self.sources["target"], f"the target in {NAME}")
            return bundled_target(self.options.target)

    def to_text(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"

    @staticmethod
    def read(folder: str | os.PathLike[str]) -> "Manifest":
        path = folder_path(folder) / NAME
        try:
            table = json.loads(decoded(path.read_bytes()))
        except OSError as error:
            raise AesgenError(
                f"cannot read {path}: {error.strerror}. Name a folder that aesgen wrote"
            ) from None
        except (ValueError, RecursionError) as error:
            raise AesgenError(f"{path} is damaged: {error}. Restore it, or generate again") from None
        format = table.get("format") if isinstance(table, dict) else None
        if type(format) is int and format > FORMAT:
            raise AesgenError(f"{path} has format {format}, not 1 to {FORMAT}; upgrade aesgen")
        if type(format) is int and format < 1:
            raise AesgenError(
                f"{path} is damaged: there is no format {format}. Restore it, or generate again"
            )
        with blaming_a_later(table.get("version") if isinstance(table, dict) else None):
            manifest = from_table(Manifest, table, f"{path} is damaged")
        for name in manifest.files:
            parts = PurePosixPath(name).parts
            if not parts or name.startswith("/") or ".." in parts or set(name) & set("\\:\0"):
                raise AesgenError(f"{path} is damaged: the file {name!r} lies outside the folder")
        return replace(manifest, constants=_Constants(manifest.constants))


@contextmanager
def blaming_a_later(version: object) -> Iterator[None]:
    """What is not understood in a folder of a later version is no fault of the folder."""
    try:
        yield
    except AesgenError as error:
        if _numbers(str(version)) <= _numbers(__version__):
            raise
        cause = str(error).rpartition(" is damaged: ")[2]
        raise AesgenError(
            f"aesgen {version} wrote this folder, and this is {__version__}; upgrade aesgen ({cause})"
        ) from None


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,9}", version)[:3]]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def folder_path(folder: object) -> Path:
    if not isinstance(folder, str | os.PathLike):
        raise AesgenError(
            f"expected the path of a folder that aesgen wrote, not a {type(folder).__name__}: "
            'call library.write("out") first, and give "out"'
        )
    return Path(folder)
