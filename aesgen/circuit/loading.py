"""From a name, a path or a text to a circuit."""

import os
import warnings
from dataclasses import replace
from itertools import islice
from pathlib import Path

from aesgen.circuit.formats import (
    Reader,
    aiger,
    byte_text,
    detected_format,
    hdl,
    native,
    reader_named,
    verilog,
)
from aesgen.circuit.formats.directives import LiveCode
from aesgen.circuit.formats.hierarchy import chosen_top
from aesgen.circuit.formats.ports import ascending_note
from aesgen.circuit.formats.text import declared_bit_order, line_at, readable
from aesgen.circuit.graph import GateGraph
from aesgen.circuit.netlist import MAX_GATES, NO_LINE, Malformed, Netlist, Unreadable, check_count, one_line
from aesgen.circuit.tidy import constants_folded
from aesgen.collector import collector_paused
from aesgen.data import data_folder
from aesgen.errors import AesgenError, AesgenNote, unknown
from aesgen.text import decoded

SUFFIX = ".circuit"
MAX_FILE_BYTES = 256 << 20


def bundled_circuits() -> list[str]:
    return sorted(path.stem for path in data_folder("circuits").glob(f"*{SUFFIX}"))


def load(
    name_or_path: str | os.PathLike[str], bit_order: str | None, format: str | None, top: str | None
) -> GateGraph:
    """A bundled name wins over a file of that name, which is still there as ./NAME or as a Path."""
    where = os.fspath(name_or_path)
    if name_or_path in bundled_circuits():
        text = (data_folder("circuits") / (where + SUFFIX)).read_text("utf-8")
        return parse(text, where, bit_order, format, top)
    content = _content(where)
    try:
        text = aiger.as_ascii(content) if aiger.is_binary(content) else decoded(content)
    except Malformed as fault:
        raise AesgenError(f"{where}: {fault}") from None
    except ValueError as error:
        raise AesgenError(f"{where}: {error}; unpack it first") from None
    return parse(text, where, bit_order, format, top, Path(where).parent)


def _content(where: str) -> bytes:
    path = Path(where)
    if "\n" in where and not os.path.exists(where):
        raise AesgenError(
            "this is a text of several lines, not a name or a path: save it to a file, and name that. "
            "aesgen.compile also takes a circuit or a traced function itself"
        )
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > MAX_FILE_BYTES
            content = b"" if too_large else file.read(MAX_FILE_BYTES + 1)  # a pipe has no size
    except FileNotFoundError:
        if path.suffix or path.name != where:
            raise AesgenError(f"cannot read the circuit {where}: there is no such file") from None
        raise unknown("circuit", where, bundled_circuits()) from None
    except (OSError, ValueError) as error:
        raise AesgenError(f"cannot read the circuit {where}: {getattr(error, 'strerror', error)}") from None
    if too_large or len(content) > MAX_FILE_BYTES:
        raise AesgenError(f"{where} is past the limit of {MAX_FILE_BYTES >> 20} MiB for a circuit file")
    return content


@collector_paused()
def parse(
    text: str,
    where: str,
    bit_order: str | None,
    format: str | None,
    top: str | None,
    folder: Path | None = None,
) -> GateGraph:
    """`folder` holds the files that Verilog includes."""
    try:
        text = readable(text)
        if format in (None, "aesgen") and byte_text.recognises(text):
            return byte_text.read(text, where)
        reader = detected_format(text) if format is None else reader_named(format)
        netlist = _read(reader, _live_code(text, where, folder) if reader is verilog else text, top, folder)
        netlist.name = one_line(netlist.name) or Path(where).name.partition(".")[0]
        circuit = netlist.circuit()
    except Malformed as fault:
        place = where if fault.line == NO_LINE else f"{where}, line {fault.line}"
        raise AesgenError(f"{place}: {fault}") from None
    if reader is not native:
        circuit = replace(constants_folded(circuit), bit_order=declared_bit_order(text))
    declared = circuit.bit_order
    circuit = replace(circuit, bit_order=bit_order or declared)
    if declared not in (None, circuit.bit_order):
        raise AesgenError(
            f"{where} declares the bit order {declared}, not {bit_order}: leave out --bit-order"
        )
    ascending = [ascending_note(netlist.ascending)] if netlist.ascending and not declared else []
    for remark in (*netlist.remarks, *ascending):
        warnings.warn(f"{where}: {remark}", type(remark), stacklevel=2)
    return circuit


def _live_code(text: str, where: str, folder: Path | None) -> str:
    """The note comes at once, as it may explain an error."""
    end = verilog.end_of_title(text)
    code = LiveCode(text[:end].replace("`", " ") + text[end:], folder)  # a title may quote a directive
    if lines := code.regions:
        others = f", and {len(lines) - 1} more" if lines[1:] else ""
        note = f"left out the translate_off region on line {lines[0]}{others}, as synthesis does"
        warnings.warn(f"{where}: {note}", AesgenNote, stacklevel=3)
    return code.text


def _read(reader: Reader, text: str, top: str | None, folder: Path | None) -> Netlist:
    # Counting is much quicker than reading, so a file past the limit is refused at once.
    if len(text) > MAX_GATES and (excess := next(islice(reader.GATE.finditer(text), MAX_GATES, None), None)):
        check_count(MAX_GATES + 1, line_at(text, excess.start()))
    try:
        netlist = reader.read(text, top)
    except RecursionError:
        raise Unreadable(1, "calls, blocks or brackets are nested too deeply: give the parts names") from None
    except Malformed as fault:
        if reader is not verilog or isinstance(fault, Unreadable) or not verilog.has_module(text):
            raise
        if not hdl.is_installed():
            advice = 'such Verilog needs Yosys, from the extra hdl: run pip install ".[hdl]"'
            raise Malformed(fault.line, f"{fault}; {advice}") from None
        netlist = hdl.read(text, top, folder)
    if top is not None:
        chosen_top("module", [netlist.name] if netlist.name else [], [], top)
    return netlist
