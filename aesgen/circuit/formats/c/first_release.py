"""Release 0.1.0 ignored signatures. Where its ports agree with what C says, callers rely on them."""

from contextlib import suppress
from math import prod

from aesgen.circuit.formats.c.signature import LIST_THEM, ports_of_function
from aesgen.circuit.formats.c.statements import Statements
from aesgen.circuit.formats.c.variables import Variable
from aesgen.circuit.formats.ports import Declared, Ports, bus_of, check_left_out, ports_by_names
from aesgen.circuit.netlist import Malformed, quoted
from aesgen.errors import AesgenNote, AesgenWarning

_SHOWN = 8


def ports_of_first_release(code: Statements, declared: Declared) -> Declared | None:
    """None if that release refused the code, or had nothing to decide."""
    with suppress(Malformed):
        if code.is_plain and len(declared) < 2:
            return ports_by_names(code.netlist, code.last_wires(), declared)
    return None


def reconciled(
    earlier: Declared, code: Statements, parameters: list[Variable], declared: Declared
) -> Declared:
    """The signature's ports, in the earlier order if they are the same; the earlier ones if it has gaps."""
    try:
        ports = ports_of_function(code, parameters, declared)
    except Malformed:
        if not _agree_with_c(earlier, code, declared):
            raise
        check_left_out(code.netlist, code.last_wires(), earlier, "// ")
        shown = " and ".join(f"the {side} {_shown(earlier[side])}" for side in ("inputs", "outputs"))
        cause = f"the signature does not settle the ports, so they are those in use: {shown}"
        code.netlist.remarks.append(AesgenWarning(f"{cause}; for others, {LIST_THEM}"))
        return earlier
    if keeps_its_order(earlier, ports, code, "the signature's"):
        return earlier
    _note_inputs(ports["inputs"], earlier["inputs"], code)
    _note_outputs(ports["outputs"], earlier["outputs"], code)
    return ports


def keeps_its_order(earlier: Declared, ports: Declared, code: Statements, expected: str) -> bool:
    """Whether these are the same ports. If so, a note tells of any order other than the `expected` one."""
    if any(sorted(_names(ports[side])) != sorted(_names(earlier[side])) for side in ports):
        return False
    for side, order in earlier.items():
        if _names(order) != _names(ports[side]):
            cause = f"the {side} come in the order {_shown(order)}, which is not {expected}"
            code.netlist.remarks.append(AesgenNote(f"{cause}; a line '// {side.upper()} ...' sets another"))
    return True


def counts_from_one(code: Statements) -> bool:
    """Whether no array has an element 0 in use, not even one of results, which would then have no value."""
    arrays = [each for each in code.variables.values() if each.type.sizes]
    used = [path for each in arrays for path, cell in each.cells.items() if cell.wire]
    if not all(len(path) == 1 and path != (0,) for path in used):
        return False
    read = {wire for gate in code.netlist.gates.values() for wire in gate.inputs} if used else ()
    written = [each for each in arrays if None not in each.type.sizes and not each.read()]
    return any(cell.wire and cell.wire not in read for each in written for cell in each.cells.values())


def _agree_with_c(ports: Declared, code: Statements, declared: Declared) -> bool:
    """Whether these lack nothing that C makes a port, and have nothing that it says may be none."""
    inputs, outputs = (set(_names(ports[side])) for side in ("inputs", "outputs"))
    variables = code.variables.values()
    parameters = [each for each in variables if each.kind == "parameter"]
    values = [each for each in parameters if not (each.type.sizes or each.type.reference or _results(each))]
    own = [each for each in variables if each.kind == "local"] + values
    read = [each for each in variables if each.read()]
    results = {name for each in parameters for name in _results(each)}
    from_one = counts_from_one(code)

    loses_a_result = not results <= outputs
    invents_a_result = results and any(outputs.intersection(_used(each)) for each in own)
    loses_an_input = not all(inputs.issuperset(each.read()) and _is_whole(each, from_one) for each in read)
    idle = [each for each in values if not (each.read() if results else _used(each))]
    loses_a_value = idle and any(map(_used, parameters))
    # If the parameters bring inputs, a name that nothing declares may well be a constant from a header.
    undeclared = [each for each in read if each.kind != "parameter" and not each.is_declared]
    invents_an_input = undeclared and "inputs" not in declared and any(each.read() for each in parameters)
    return not (loses_a_result or invents_a_result or loses_an_input or loses_a_value or invents_an_input)


def _used(variable: Variable) -> list[str]:
    return [cell.name for cell in variable.cells.values() if cell.wire]


def _results(parameter: Variable) -> list[str]:
    """What is written to it, and reaches the caller."""
    cells = parameter.cells.items()
    return [cell.name for path, cell in cells if cell.written_on and (path or parameter.type.reference)]


def _is_whole(variable: Variable, lacks_element_0: bool) -> bool:
    sizes = variable.type.sizes
    return None in sizes or len(_used(variable)) + lacks_element_0 >= prod(filter(None, sizes))


def _note_inputs(inputs: Ports, by_names: Ports, code: Statements) -> None:
    """If a parameter is there that may be a length or scratch."""
    read = set(_names(by_names))
    if idle := [name for name in _names(inputs) if name not in read and "[" not in name]:
        cause = f"the value of {quoted(idle[0])} is never used, but the signature makes it an input"
        code.netlist.remarks.append(AesgenNote(f"{cause}; a line '// INPUTS ...' sets others"))


def _note_outputs(outputs: Ports, by_names: Ports, code: Statements) -> None:
    """If a whole array is there that may be scratch, or a part of a run such as x0 to x3 is not."""
    buses, named_buses = (set(map(bus_of, _names(each))) for each in (outputs, by_names))
    scratch = [name for name in _names(outputs) if "[" in name and bus_of(name) not in named_buses]
    if scratch or any(bus_of(name) in buses for name in {*_names(by_names)} - {*_names(outputs)}):
        cause = f"the outputs are what the function writes, {_shown(outputs)}"
        code.netlist.remarks.append(AesgenNote(f"{cause}; a line '// OUTPUTS ...' sets others"))


def _names(ports: Ports) -> list[str]:
    return [name for name, _ in ports]


def _shown(ports: Ports) -> str:
    return " ".join(_names(ports[:_SHOWN])) + (" ..." if len(ports) > _SHOWN else "")
