"""The ports of C statements that have no signature."""

from aesgen.circuit.formats.c.first_release import counts_from_one, keeps_its_order
from aesgen.circuit.formats.c.signature import LIST_THEM
from aesgen.circuit.formats.c.statements import Statements
from aesgen.circuit.formats.ports import Declared, add_ports, ports_by_names
from aesgen.circuit.netlist import check_count, quoted
from aesgen.errors import AesgenWarning


def add_ports_of_excerpt(code: Statements, declared: Declared, earlier: Declared | None) -> None:
    """The names decide, helped by any array's size and any pointer that is written."""
    inputs: dict[str, int] = {}
    outputs: dict[str, int] = {}
    first = int("outputs" not in declared and counts_from_one(code))
    for variable in code.variables.values():
        if variable.type.sizes and None not in variable.type.sizes and variable.read():
            cells = variable.array((), variable.type.sizes)[first:] if variable.kind == "free" else []
            inputs |= {cell.name: variable.line for cell in cells if cell.read_on or not cell.wire}
            check_count(len(inputs), variable.line)
        if variable.dereferenced and variable.kind == "free":
            outputs |= {cell.name: cell.written_on for cell in variable.cells.values() if cell.written_on}
    wires, known = code.last_wires(), {"inputs": [*inputs.items()], "outputs": [*outputs.items()]}
    if earlier:
        ports = ports_by_names(code.netlist, wires, declared, "// ", known)
        if keeps_its_order(earlier, ports, code, "that of the variables behind the macros"):
            declared = earlier
    add_ports(code.netlist, wires, declared, "// ", known)
    if "outputs" in declared:
        return
    results = {wire for wire, _ in code.netlist.outputs}
    for variable in code.variables.values():
        sizes = variable.type.sizes
        if sizes and None not in sizes and any(cell.wire in results for cell in variable.cells.values()):
            cells = variable.array((), sizes)[first:]
            if blank := [cell.name for cell in cells if not cell.wire and cell.name not in results]:
                cause = f"{quoted(blank[0])} is never written, so it is no output; is the file cut off?"
                code.netlist.remarks.append(AesgenWarning(f"{cause} If not, {LIST_THEM}"))
