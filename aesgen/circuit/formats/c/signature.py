"""The ports of C code, by what its declarations say. What they leave open is refused."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from math import prod

from aesgen.circuit.formats.c.statements import Statements
from aesgen.circuit.formats.c.variables import Cell, Path, Variable
from aesgen.circuit.formats.ports import (
    Declared,
    Ports,
    add_ports,
    bus_of,
    check_left_out,
    is_usual_input,
    ports_by_names,
)
from aesgen.circuit.netlist import Malformed, check_count, quoted
from aesgen.errors import AesgenNote, AesgenWarning

LIST_THEM = "list the ports in lines such as '// INPUTS a x[0]' and '// OUTPUTS y[0]'"

_SHOWN = 8
_LIKE_A_CONSTANT = re.compile(r"^[A-Z_]{2}[^a-z]*+$|(?i:ones?\b|zero|mask|const)")
_LIKE_SCRATCH = re.compile(r"(?:t|te?mp|scratch|work|buf)\w?", re.I)


def ports_of_first_release(code: Statements, declared: Declared) -> Declared | None:
    """Release 0.1.0 went by the names alone. Where that gave the right ports, callers rely on its order."""
    with suppress(Malformed):
        if code.is_plain and len(declared) < 2:
            return ports_by_names(code.netlist, _last_wires(code), declared)
    return None


def _last_wires(code: Statements) -> dict[str, str]:
    """A constant counts only as part of a bus that is computed."""
    wires = {name: cell.wire for name, cell in code.assigned.items()}
    constants = [cell for each in code.variables.values() if each.type.const for cell in each.cells.values()]
    buses = set(map(bus_of, wires)) if constants else ()
    return wires | {
        cell.name: cell.wire for cell in constants if cell.written_on and bus_of(cell.name) in buses
    }


def add_ports_of_excerpt(code: Statements, declared: Declared, earlier: Declared | None) -> None:
    """Without a signature the names decide, helped by any array's size and any pointer that is written."""
    inputs: dict[str, int] = {}
    outputs: dict[str, int] = {}
    first = int("outputs" not in declared and _counts_from_one(code))
    for variable in code.variables.values():
        if variable.type.sizes and None not in variable.type.sizes and _is_read(variable.cells):
            cells = _cells(variable, (), variable.type.sizes)[first:] if variable.kind == "free" else []
            inputs |= {cell.name: variable.line for cell in cells if cell.read_on or not cell.wire}
            check_count(len(inputs), variable.line)
        if variable.dereferenced and variable.kind == "free":
            outputs |= {cell.name: cell.written_on for cell in variable.cells.values() if cell.written_on}
    wires, known = _last_wires(code), {"inputs": [*inputs.items()], "outputs": [*outputs.items()]}
    if earlier and _are_same(ports := ports_by_names(code.netlist, wires, declared, "// ", known), earlier):
        _note_order(ports, earlier, code, "that of the variables behind the macros")
        declared = earlier
    add_ports(code.netlist, wires, declared, "// ", known)
    if "outputs" in declared:
        return
    results = {wire for wire, _ in code.netlist.outputs}
    for variable in code.variables.values():
        sizes = variable.type.sizes
        if sizes and None not in sizes and any(cell.wire in results for cell in variable.cells.values()):
            cells = _cells(variable, (), sizes)[first:]
            if blank := [cell.name for cell in cells if not cell.wire and cell.name not in results]:
                cause = f"{quoted(blank[0])} is never written, so it is no output; is the file cut off?"
                code.netlist.remarks.append(AesgenWarning(f"{cause} If not, {LIST_THEM}"))


def _counts_from_one(code: Statements) -> bool:
    """Whether no array has an element 0 in use, not even one of results, which would then have no value."""
    arrays = [each for each in code.variables.values() if each.type.sizes]
    used = [path for each in arrays for path, cell in each.cells.items() if cell.wire]
    if not all(len(path) == 1 and path != (0,) for path in used):
        return False
    read = {wire for gate in code.netlist.gates.values() for wire in gate.inputs} if used else ()
    written = [each for each in arrays if None not in each.type.sizes and not _is_read(each.cells)]
    return any(cell.wire and cell.wire not in read for each in written for cell in each.cells.values())


def add_ports_of_function(
    code: Statements, parameters: list[Variable], declared: Declared, earlier: Declared | None
) -> None:
    netlist = code.netlist
    wires, ports = _last_wires(code), dict(declared)
    if len(declared) < 2:
        try:
            ports = _by_signature(parameters, declared) | declared
            _check_other_variables(code, declared)
            if "outputs" not in declared:
                free = [each for each in code.variables.values() if each.kind == "free"]
                outside = [cell.name for each in free for cell in each.cells.values() if cell.name in wires]
                check_left_out(netlist, outside, ports, "// ")
        except Malformed:
            if not (earlier and _fits_the_declarations(earlier, code)):
                raise
            check_left_out(netlist, wires, earlier, "// ")
            ports = earlier
            shown = " and ".join(f"the {side} {_shown(ports[side])}" for side in ("inputs", "outputs"))
            cause = f"the signature does not settle the ports, so the names do: {shown}"
            netlist.remarks.append(AesgenNote(f"{cause}; for others, {LIST_THEM}"))
            if "inputs" not in declared:
                _warn_of_undeclared(code)
        if earlier and _are_same(ports, earlier):
            _note_order(ports, earlier, code, "the signature's")
            ports = earlier
        elif earlier:
            _note_inputs(ports["inputs"], earlier["inputs"], code)
            _note_outputs(ports["outputs"], earlier["outputs"], code)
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


def _names(ports: Ports) -> list[str]:
    return [name for name, _ in ports]


def _shown(ports: Ports) -> str:
    return " ".join(_names(ports[:_SHOWN])) + (" ..." if len(ports) > _SHOWN else "")


def _are_same(ports: Declared, others: Declared) -> bool:
    return all(sorted(_names(ports[side])) == sorted(_names(others[side])) for side in ports)


def _note_order(ports: Declared, earlier: Declared, code: Statements, expected: str) -> None:
    for side, order in earlier.items():
        if _names(order) != _names(ports[side]):
            cause = f"the {side} come in the order {_shown(order)}, which is not {expected}"
            code.netlist.remarks.append(AesgenNote(f"{cause}; a line '// {side.upper()} ...' sets another"))


def _note_inputs(inputs: Ports, by_names: Ports, code: Statements) -> None:
    """If a parameter is there that may be a length or scratch."""
    read = set(_names(by_names))
    if idle := [name for name in _names(inputs) if name not in read and "[" not in name]:
        cause = f"the value of {quoted(idle[0])} is never used, but the signature makes it an input"
        code.netlist.remarks.append(AesgenNote(f"{cause}; a line '// INPUTS ...' sets others"))


def _warn_of_undeclared(code: Statements) -> None:
    free = [each for each in code.variables.values() if each.kind == "free" and not each.is_declared]
    read = [cell.name for each in free for cell in each.cells.values() if cell.read_on]
    if doubtful := [name for name in read if not is_usual_input(name)]:
        cause = f"{quoted(doubtful[0])} is no parameter and has no value, so it is read as a secret input"
        code.netlist.remarks.append(AesgenWarning(f"{cause}; if it is a constant, #define it in this file"))


def _note_outputs(outputs: Ports, by_names: Ports, code: Statements) -> None:
    """If a whole array is there that may be scratch, or a part of a run such as x0 to x3 is not."""
    buses, named_buses = (set(map(bus_of, _names(each))) for each in (outputs, by_names))
    scratch = [name for name in _names(outputs) if "[" in name and bus_of(name) not in named_buses]
    if scratch or any(bus_of(name) in buses for name in {*_names(by_names)} - {*_names(outputs)}):
        cause = f"the outputs are what the function writes, {_shown(outputs)}"
        code.netlist.remarks.append(AesgenNote(f"{cause}; a line '// OUTPUTS ...' sets others"))


def _fits_the_declarations(ports: Declared, code: Statements) -> bool:
    """Whether these lack nothing that C makes a port, and have no input that looks like a constant."""
    inputs, outputs = (set(_names(ports[side])) for side in ("inputs", "outputs"))
    has_results = any(map(_results, code.variables.values()))
    parameters = [each for each in code.variables.values() if each.kind == "parameter"]
    is_in_use = any(cell.wire for each in parameters for cell in each.cells.values())
    spare = int(_counts_from_one(code))
    for variable in code.variables.values():
        kind, cells = variable.type, variable.cells
        read = {cell.name for cell in cells.values() if cell.read_on}
        names = {cell.name for cell in cells.values() if cell.wire}
        are_lost = names.isdisjoint(outputs) or not has_results  # a result only for want of any other
        if variable.kind == "parameter" and (kind.sizes or kind.reference):
            is_scratch = _LIKE_SCRATCH.fullmatch(variable.name) and names.isdisjoint(outputs) and not read
            fits = _results(variable) <= outputs or bool(is_scratch)
        elif variable.kind == "parameter":
            fits = _results(variable) <= outputs and bool(
                read or _results(variable) or not is_in_use or (names and not has_results)
            )
        elif variable.kind == "local":
            fits = (not read or not is_in_use) and are_lost
        elif kind.const:
            fits = all(map(is_usual_input, read))
        else:
            doubtful = [name for name in read if _LIKE_A_CONSTANT.search(name) and not is_usual_input(name)]
            fits = variable.is_declared or not doubtful
        size = prod(filter(None, kind.sizes))
        is_whole = None in kind.sizes or not kind.sizes or len(names) >= size - spare
        if not (fits and read <= inputs) or (read and not is_whole):
            return False
    return True


def _results(variable: Variable) -> set[str]:
    """What is written to a parameter, and reaches the caller."""
    cells = variable.cells.items() if variable.kind == "parameter" else ()
    return {cell.name for path, cell in cells if cell.written_on and (path or variable.type.reference)}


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
            yield _cells(variable, (), kind.sizes), True, False
        elif "inputs" not in declared:
            cause = f"parameter {quoted(variable.name)} is neither read nor written"
            raise Malformed(line, f"{cause}: leave it out, or {LIST_THEM}")
    for path in sorted(arrays, key=lambda path: _declared_order(variable, path)):
        used = arrays[path]
        first = next(iter(used))
        # What is indexed is the caller's, even where a typedef hides that.
        is_shared = kind.reference or any(isinstance(step, int) for step in (path + first)[:1])
        is_output = is_shared and any(cell.written_on for cell in used.values())
        is_input = not is_shared or _is_read(used)
        given = (*variable.type_at(path).sizes, *[None] * len(first))[: len(first)]
        if any(len(indices) != len(first) for indices in used):
            raise Malformed(line, f"{quoted(variable.name)} has indices of unequal number")
        sizes = [size or 1 + max(int(indices[axis]) for indices in used) for axis, size in enumerate(given)]
        cells = _cells(variable, path, tuple(sizes))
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


def _is_read(cells: dict[Path, Cell]) -> bool:
    return any(cell.read_on for cell in cells.values())


def _cells(variable: Variable, path: Path, sizes: tuple[int | None, ...]) -> list[Cell]:
    ranges = [range(size or 0) for size in sizes]
    check_count(prod(map(len, ranges)), variable.line)
    return [variable.cell((*path, *indices), variable.line) for indices in product(*ranges)]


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
