"""From a name, a path or a text to a circuit."""

import codecs
import os
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

from aesgen.circuit.formats import FORMATS, byte_text, detected_format, format_named
from aesgen.circuit.formats.text import declared_bit_order, line_at
from aesgen.circuit.graph import GateGraph
from aesgen.circuit.netlist import MAX_GATES, Malformed, check_count, one_line
from aesgen.circuit.tidy import constants_folded
from aesgen.collector import collector_paused
from aesgen.data import data_folder
from aesgen.errors import AesgenError, unknown

SUFFIX = ".circuit"
MAX_FILE_BYTES = 256 << 20

_BYTE_ORDER_MARKS = {  # UTF-32 first, as its mark begins like that of UTF-16
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_REPLACEMENTS = {
    "\r\n": "\n",
    "\r": "\n",
    "\ufeff": "",
    "\u200b": "",
    "\x1a": "",
    "\xa0": " ",
    "\t": " ",
    "\f": " ",
}
_FENCE = re.compile(r"^```\w*$", re.M)  # around a circuit copied from Markdown


def bundled_circuits() -> list[str]:
    return sorted(path.stem for path in data_folder("circuits").glob(f"*{SUFFIX}"))


def load(name_or_path: str | os.PathLike[str], bit_order: str | None, format: str | None) -> GateGraph:
    """A bundled name wins over a file of that name, which is still there as ./NAME or as a Path."""
    where = os.fspath(name_or_path)
    path = data_folder("circuits") / (where + SUFFIX) if name_or_path in bundled_circuits() else Path(where)
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > MAX_FILE_BYTES
            data = b"" if too_large else file.read(MAX_FILE_BYTES + 1)  # a pipe has no size
    except FileNotFoundError:
        if path.suffix or path.name != where:
            raise AesgenError(f"cannot read the circuit {where}: there is no such file") from None
        raise unknown("circuit", where, bundled_circuits()) from None
    except (OSError, ValueError) as error:
        raise AesgenError(f"cannot read the circuit {where}: {getattr(error, 'strerror', error)}") from None
    if too_large or len(data) > MAX_FILE_BYTES:
        raise AesgenError(f"{where} is past the limit of {MAX_FILE_BYTES >> 20} MiB for a circuit file")
    return parse(_decoded(data), where, bit_order, format)


@collector_paused()
def parse(text: str, where: str, bit_order: str | None, format: str | None) -> GateGraph:
    for odd, plain in _REPLACEMENTS.items():
        text = text.replace(odd, plain)
    text = _FENCE.sub("", text) if "```" in text else text
    try:
        if "\0" in text:
            raise Malformed(line_at(text, text.index("\0")), "this is not a text file; unpack it first")
        if format in (None, "aesgen") and byte_text.recognises(text):
            return byte_text.read(text, where)
        reader = detected_format(text) if format is None else format_named(format)
        # Counting is much quicker than reading, so a file past the limit is refused at once.
        if len(text) > MAX_GATES and (
            excess := next(islice(reader.GATE.finditer(text), MAX_GATES, None), None)
        ):
            check_count(MAX_GATES + 1, line_at(text, excess.start()))
        netlist = reader.read(text)
        netlist.name = one_line(netlist.name) or Path(where).name.partition(".")[0]
        circuit = netlist.circuit()
    except Malformed as fault:
        raise AesgenError(f"{where}, line {fault.line}: {fault}") from None
    if reader is not FORMATS["aesgen"]:
        circuit = replace(constants_folded(circuit), bit_order=declared_bit_order(text))
    declared = circuit.bit_order
    circuit = replace(circuit, bit_order=bit_order or declared)
    if declared not in (None, circuit.bit_order):
        raise AesgenError(
            f"{where} declares the bit order {declared}, not {bit_order}: leave out --bit-order"
        )
    return circuit


def _decoded(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    if data[:2].count(0) == 1:  # UTF-16 without a mark
        return data.decode("utf-16-le" if data[0] else "utf-16-be", "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
