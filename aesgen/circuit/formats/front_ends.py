"""Which front ends of Yosys may read a design. Its own silently misreads some, and slang is stricter."""

import re

_DECLARATION = re.compile(r"\b(?:input|output)\b((?:(?!\b(?:input|output)\b)[^;()]|\([^;()]*+\))*+)")
_RANGE = re.compile(r"\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]")
_ARRAY = re.compile(r"@\s*+@|[\w$]\s*+@\s*+(?:,|$)")  # where @ stands for a range
_OWN_TYPE = re.compile(r"\b(?:typedef|struct|union|enum|type)\b")
_PLAIN_LOAD = re.compile(r'\$readmem[hb]\s*+\(\s*+"[^"]*+"\s*+,\s*+(\w++)\s*+[,)]')
_WRITTEN_OR_NESTED = re.compile(r"\b(\w++)\s*+(?:@\s*+@|@?\s*+<?=(?!=))")

SLANG, SYSTEM_VERILOG, VERILOG = "slang", "read_verilog -sv", "read_verilog"


def front_ends_for(code: str) -> tuple[str, ...]:
    """In the order to try. Plain Verilog has no types, and leaves words such as `byte` and `type` free."""
    code = _RANGE.sub("@", code)
    declarations = _DECLARATION.findall(code)
    if any(map(_ARRAY.search, declarations)) or not _loads_tables_plainly(code):
        return (SLANG,)
    if _OWN_TYPE.search(code) or any("`" in declaration for declaration in declarations):
        return SLANG, VERILOG  # arrays of structs would lose bits, and a macro may hide an array
    return SYSTEM_VERILOG, VERILOG, SLANG


def _loads_tables_plainly(code: str) -> bool:
    """Yosys's own front end lets an earlier write win over the file, and turns some rows round."""
    if "$readmem" not in code:
        return True
    tables = _PLAIN_LOAD.findall(code)
    return len(tables) == code.count("$readmem") and set(tables).isdisjoint(_WRITTEN_OR_NESTED.findall(code))
