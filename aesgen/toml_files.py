"""What the readers of a user's TOML files have in common."""

import tomllib
from pathlib import Path
from typing import TypeVar

from aesgen.errors import AesgenError
from aesgen.schema import from_table
from aesgen.text import decoded, plain

T = TypeVar("T")


def text_of(path: Path) -> str:
    try:
        return decoded(path.read_bytes())
    except OSError as error:
        raise AesgenError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise AesgenError(f"cannot read {path}: {error}. Save it as UTF-8") from None


def from_toml(kind: type[T], text: str, format: int, where: str, what: str) -> T:
    """Build the dataclass `kind` from a file of that format. Errors call it `where`, and a `what`."""
    try:
        table = tomllib.loads(plain(text))
    except (ValueError, RecursionError) as error:
        raise AesgenError(f"{where}: not a valid {what}: {error}") from None
    if type(table.get("format")) is int and table["format"] != format:
        advice = "upgrade aesgen" if table["format"] > format else f"the {what} is damaged"
        raise AesgenError(f"{where}: format {table['format']!r} is not {format}; {advice}")
    return from_table(kind, table, where)
