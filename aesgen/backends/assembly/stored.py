"""The results of tools/tune.py. Nothing in them is trusted: each is checked where it is used."""

import json
from functools import cache

from aesgen.data import data_folder
from aesgen.errors import AesgenError

FORMAT = 2  # format 1 has orders, and no revisions


def _entries(kind: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for path in sorted(data_folder("schedules").glob("*.json")):
        try:
            table = json.loads(path.read_bytes())
            is_known = 1 <= table["format"] <= FORMAT
        except (ValueError, TypeError, KeyError):
            raise AesgenError(f"{path} is damaged: restore it, or delete it and lose only speed") from None
        if is_known:
            found |= table.get(kind, {})
    return found


@cache
def stored_orders() -> dict[str, list[int]]:
    return {name: [*map(int, order.split())] for name, order in _entries("orders").items()}


@cache
def stored_revisions() -> dict[str, str]:
    return _entries("revisions")
