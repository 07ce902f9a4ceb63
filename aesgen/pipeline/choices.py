"""Picks from a registry by the names that the user gave."""

from collections.abc import Collection

from aesgen.errors import AesgenError, unknown


def choose(kind: str, name: str, known: Collection[str]) -> str:
    if not isinstance(name, str) or name not in known:
        raise unknown(kind, name, known)
    return name


def choose_some(kind: str, names: Collection[str], known: Collection[str]) -> tuple[str, ...]:
    """In a fixed order, so that the output does not depend on how they were listed."""
    if list(names) == ["none"]:
        return ()
    if "none" in names:
        raise AesgenError(f"'none' cannot be combined with another {kind}")
    chosen = {choose(kind, name, [*known, "none"]) for name in names}
    return tuple(name for name in known if name in chosen)
