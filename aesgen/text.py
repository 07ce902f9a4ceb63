"""The one place where the bytes of a user's file become text."""

import re

# Left to choose among all code pages, the detector would take a few accents for another script.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# It would also call a short text binary for one control character, such as Ctrl-Z, so it is shown spaces.
# The first six are part of many a letter in UTF-16 and UTF-32, so they become controls that it allows.
_WITHOUT_CONTROLS = bytes.maketrans(bytes([*range(1, 9), *range(14, 32)]), b"\f\f\x7f\x7f\x7f\x7f".ljust(26))

_PLAINER = {
    "\r\n": "\n",
    "\r": "\n",
    "\ufeff": "",
    "\xef\xbb\xbf": "",  # the same mark, in a file whose later bytes are not UTF-8
    "\u200b": "",
    "\x1a": "",
    "\xa0": " ",
}
_FENCE = re.compile(r"^```\w*$", re.M)
_COLOUR = re.compile(r"\x1b\[[0-9;]*+m")


def decoded(content: bytes) -> str:
    """Raises ValueError if the bytes are not text."""
    import chardet  # slow to import, and most commands read no file of the user's

    shown = content.translate(_WITHOUT_CONTROLS)
    encoding = chardet.detect(shown, include_encodings=_ENCODINGS, max_bytes=len(shown) + 1)["encoding"]
    if encoding is None:
        raise ValueError("this is not a text file")
    return content.decode(encoding, "replace").rstrip("\x1a")  # DOS ends a file with that


def plain(text: str) -> str:
    """Without what editors, web pages, Markdown and terminals add to a text. Line numbers stay."""
    for odd, usual in _PLAINER.items():
        text = text.replace(odd, usual)
    return _COLOUR.sub("", _FENCE.sub("", text) if "```" in text else text)
