"""What a comment in generated code says of a value."""

import re

from aesgen.ir.program import Value
from aesgen.manifest import PUBLIC_MARK

_NOT_IN_LABELS = re.compile(r"[^A-Za-z0-9_]")


def plain_label(value: Value) -> str:
    """Labels come from users' files. They keep nothing that could end a comment, or spell a mark in one."""
    return _NOT_IN_LABELS.sub("_", value.label)


def marked(value: Value, comment: str) -> str:
    """For the instruction or statement that computes the value."""
    return f"{PUBLIC_MARK} {comment}".rstrip() if value.made_public else comment


def describe(value: Value) -> str:
    label = plain_label(value)
    return label if value.share is None else f"{label} share {value.share_name}"
