"""The ports of a C function, by what its signature says. What that leaves open is refused."""

from collections.abc import Iterator
from math import prod

from aesgen.circuit.formats.c.statements import Statements
from aesgen.circuit.formats.c.variables import Cell, Path, Variable
from aesgen.circuit.formats.ports import Declared, Ports, check_left_out
from aesgen.circuit.netlist import Malformed, check_count, quoted

LIST_THEM = "list the ports in lines such as '// INPUTS a x[0]' and '// OUTPUTS y[0]'"


def ports_of_function(code: Statements, parameters: list[Variable], declared: Declared) -> Declared:
    if len(declared) == 2:
        return declared
    ports = _by_signature(parameters, declared) | declared
    _check_other_variables(code, declared)
    if "outputs" not in declared:
        wires, free = code.last_wires(), [each for each in code.variables.values() if each.kind == "free"]
        outside = [cell.name for each in free for cell in each.cells.values() if cell.name in wires]
        check_left_out(code.netlist, outside, ports, "// ")
    return ports


def add_ports_of_function(code: Statements, ports: Declared) -> None:
    netlist, wires = code.netlist, code.last_wires()
    for name, line in ports["inputs"]:
        netlist.add_input(f"{name} in" if name in netlist.gates else name, line)
    inputs = set(netlist.inputs)
    for name, line in ports["outputs"]:
        wire = wires.get(name, name)
        if wire != name and (label := f"{name} out") not in netlist.gates:  # a name for the header
            wire = netlist.add_gate(
                label if name in inputs or name in netlist.gates else name, "copy", [wire], line
            )
        netlist.add_output(wire, line)


def _by_signature(parameters: list[Variable], declared: Declared) -> Declared:
    inputs: Ports = []
    outputs: Ports = []
    words = sum(prod(size or 1 for size in variable.type.sizes) for variable in parameters)
    check_count(words // 2, parameters[0].line)  # quick, and before any cell is made
    for variable in parameters:
        for cells, is_input, is_output in _arrays(variable, declared):
            inputs += [(cell.name, variable.line) for cell in cells if is_input]
            outputs += [(cell.name, variable.line) for cell in cells if is_output]
            check_count(max(len(inputs), len(outputs)), variable.line)
    if not outputs and "outputs" not in declared:
        raise Malformed(
            parameters[0].line, f"this returns nothing, and writes through no pointer: {LIST_THEM}"
        )
    return {"inputs": inputs, "outputs": outputs}


def _arrays(variable: Variable, declared: Declared) -> Iterator[tuple[list[Cell], bool, bool]]:
    """Each word or array in a parameter: its cells, and whether they are inputs and whether outputs."""
    kind, line = variable.type, variable.line
    arrays: dict[Path, dict[Path, Cell]] = {}
    for path, cell in variable.cells.items():
        members = max((depth + 1 for depth, step in enumerate(path) if isinstance(step, str)), default=0)
        arrays.setdefault(path[:members], {})[path[members:]] = cell
    if not arrays:
        if not kind.members and None not in kind.sizes and (kind.const or not kind.sizes):
            yield variable.array((), kind.sizes), True, False
        elif "inputs" not in declared:
            cause = f"parameter {quoted(variable.name)} is neither read nor written"
            raise Malformed(line, f"{cause}: leave it out, or {LIST_THEM}")
    for path in sorted(arrays, key=lambda path: _declared_order(variable, path)):
        used = arrays[path]
        first = next(iter(used))
        # What is indexed is the caller's, even where a typedef hides that.
        is_shared = kind.reference or any(isinstance(step, int) for step in (path + first)[:1])
        is_output = is_shared and any(cell.written_on for cell in used.values())
        is_input = not is_shared or any(cell.read_on for cell in used.values())
        given = (*variable.type_at(path).sizes, *[None] * len(first))[: len(first)]
        if any(len(indices) != len(first) for indices in used):
            raise Malformed(line, f"{quoted(variable.name)} has indices of unequal number")
        sizes = [size or 1 + max(int(indices[axis]) for indices in used) for axis, size in enumerate(given)]
        cells = variable.array(path, tuple(sizes))
        unsettled = (is_input and "inputs" not in declared) or (is_output and "outputs" not in declared)
        for cell in cells:
            if not cell.wire and unsettled and not is_input:
                raise Malformed(line, f"{quoted(cell.name)} is never written: {LIST_THEM}")
            if not cell.wire and unsettled and None in given:
                cause = f"{quoted(cell.name)} is never used, and may or may not be a port"
                raise Malformed(line, f"{cause}: give the array's size, or {LIST_THEM}")
        yield cells, is_input, is_output


def _declared_order(variable: Variable, path: Path) -> list[tuple[int, int, str]]:
    """Members as the struct has them, if the file tells; or else x2 before x10."""
    key = []
    for depth, step in enumerate(path):
        if isinstance(step, int):
            key.append((step, 0, ""))
        else:
            key.append((variable.type_at(path[: depth + 1]).place, len(step), step))
    return key


def _check_other_variables(code: Statements, declared: Declared) -> None:
    """One from outside the function may be a port, a constant from a header, or mere scratch."""
    read = {wire for gate in code.netlist.gates.values() for wire in gate.inputs}
    for variable in code.variables.values():
        for cell in variable.cells.values() if variable.kind == "free" else ():
            if cell.read_on and "inputs" not in declared:
                cause = f"{quoted(cell.name)} is no parameter, and has no value"
                raise Malformed(cell.read_on, f"{cause}: #define it in this file, or {LIST_THEM}")
            if cell.name in code.assigned and cell.wire not in read and "outputs" not in declared:
                cause = f"{quoted(cell.name)} is no parameter, and its value is never used"
                raise Malformed(cell.written_on, f"{cause}: declare it in the function, or {LIST_THEM}")
