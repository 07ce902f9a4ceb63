"""Inputs and outputs for the formats that need not declare them.

A wire that is read but never driven may be an input, or a slip; one that is never read may be an output, or
the last line of a file that was cut off. The names decide, and where they leave doubt the file is refused.
"""

import re
from collections.abc import Iterable, Mapping

from aesgen.circuit.formats.text import without_c_comments
from aesgen.circuit.netlist import Malformed, Netlist, quoted
from aesgen.errors import AesgenNote

Ports = list[tuple[str, int]]
"""Each name and its line."""
Declared = dict[str, Ports]
"""Under "inputs" and "outputs", if the file lists them."""

_USUAL_INPUTS = ("u", "x", "i", "in", "input")
_USUAL_OUTPUTS = ("s", "y", "w", "z", "r", "o", "out", "output")
_INDEXED = re.compile(r"(.*[^0-9\[])\[?([0-9]{1,9})\]?")
_LIST = re.compile(  # in a comment only capitals count, so that prose does not
    r"^ *+(?:// *+(?=(?:IN|OUT)PUTS(?!:)))?(?i:(inputs|outputs))\b:?+"
    r"((?: *+[\w\[\]]++(?:(?:\.|->)[\w\[\]]++)*+ *+,?+)*+) *+;? *+$",
    re.M,
)


def declared_ports(text: str) -> tuple[Declared, str]:
    """The lines such as 'INPUTS a b' or '// OUTPUTS y', and the text without them or any comment."""
    declared: Declared = {}
    line, position = 1, 0
    for found in _LIST.finditer(text):
        line, position = line + text.count("\n", position, found.start()), found.start()
        names = [(name, line) for name in found[2].replace(",", " ").replace("->", ".").split()]
        declared.setdefault(found[1].lower(), []).extend(names)
    return declared, without_c_comments(_LIST.sub("", text))


def ascending_note(vectors: list[str]) -> AesgenNote:
    return AesgenNote(
        f"the indices of {quoted(vectors[0])} ascend, so its most significant bit is its first wire; "
        "Yosys's BLIF and AIGER files start from the other end"
    )


def add_ports(
    netlist: Netlist,
    variables: Mapping[str, str],
    declared: Declared,
    comment: str = "",
    known: Declared | None = None,
) -> None:
    """`variables` has the wire that holds the last value of each name that the file assigns to.

    `known` has ports that the file shows to be such, though it may have others.
    """
    ports = ports_by_names(netlist, variables, declared, comment, known)
    for name, line in ports["inputs"]:
        netlist.add_input(name, line)
    for name, line in ports["outputs"]:
        netlist.add_output(variables.get(name, name), line)
    if "inputs" not in declared and (late := _arrays_from_one({name for name, _ in ports["inputs"]})):
        cause = f"{quoted(late[0] + '[0]')} is never used, so it is no input"
        netlist.remarks.append(AesgenNote(f"{cause}; a line '{comment}INPUTS ...' can make it one"))
    if "outputs" not in declared:
        check_left_out(netlist, variables, ports, comment)


def ports_by_names(
    netlist: Netlist,
    variables: Mapping[str, str],
    declared: Declared,
    comment: str = "",
    known: Declared | None = None,
) -> Declared:
    read = {
        wire: netlist.driven_on[gate.output]
        for gate in reversed(netlist.gates.values())
        for wire in gate.inputs
    }
    ports, known = dict(declared), known or {}
    if "inputs" not in declared:
        free = {wire: line for wire, line in reversed(read.items()) if wire not in netlist.driven_on}
        ports["inputs"] = _inputs({**dict(known.get("inputs", ())), **free}, variables, comment)
    if "outputs" not in declared:
        unread = {name: netlist.driven_on[wire] for name, wire in variables.items() if wire not in read}
        inputs = [name for name, _ in ports["inputs"]]
        ports["outputs"] = _outputs({**dict(known.get("outputs", ())), **unread}, variables, inputs, comment)
    return ports


def _arrays_from_one(inputs: set[str]) -> list[str]:
    arrays = sorted(name.removesuffix("[1]") for name in inputs if name.endswith("[1]"))
    return [array for array in arrays if f"{array}[0]" not in inputs]


def check_left_out(netlist: Netlist, variables: Iterable[str], ports: Declared, comment: str) -> None:
    """A value that is used again may be a result as well, unless the names set the results apart."""
    inputs, outputs = ({name for name, _ in ports[side]} for side in ("inputs", "outputs"))
    names = [name for name in variables if name not in outputs]
    advice = f"list the outputs in a line '{comment}OUTPUTS y z'"
    if inputs & outputs and (changed := [name for name in names if name in inputs]):
        cause = f"{quoted(changed[0])} changes in place and is then used, so it may or may not be an output"
        raise Malformed(ports["outputs"][0][1], f"{cause}: {advice}")
    are_apart = inputs & outputs or any(_word(_split(name)[0]) in _USUAL_OUTPUTS for name in outputs)
    if not are_apart and (doubtful := [name for name in names if name[0] not in "tT_"]):
        cause = f"{quoted(doubtful[0])} is used again, so it is no output"
        netlist.remarks.append(AesgenNote(f"{cause}; if it is one, {advice}"))


def _inputs(free: dict[str, int], variables: Mapping[str, str], comment: str) -> Ports:
    buses = _buses(sorted(free, key=free.__getitem__))
    computed = _buses(name for name in variables if name not in free)
    usual = any(len(names) > 1 and _word(stem) in _USUAL_INPUTS for stem, names in buses.items())
    for stem, names in buses.items():
        if stem in computed or not _complete(names) or (usual and len(names) == 1):
            name = names[-1] if stem not in computed else names[0]
            raise Malformed(
                free[name],
                f"wire {quoted(name)} is used but never driven, and its name does not complete a run of "
                f"inputs; if it is one, list them all in a line '{comment}INPUTS a b c'",
            )
    return [(name, free[name]) for _, names in sorted(buses.items()) for name in names]


def _outputs(unread: dict[str, int], variables: Mapping[str, str], inputs: list[str], comment: str) -> Ports:
    in_place = {_split(name)[0] for name in inputs}
    outputs = []
    for stem, names in _buses({**variables, **dict.fromkeys(inputs)}).items():
        if ends := [name for name in names if name in unread]:
            usual = _word(stem) in _USUAL_OUTPUTS or stem in in_place
            if not _complete(names) or not (usual or ends == names):
                raise Malformed(
                    unread[ends[0]],
                    f"wire {quoted(ends[0])} is never used, and its name does not complete a run of outputs; "
                    f"is the file cut off? If not, list them in a line '{comment}OUTPUTS y z'",
                )
            outputs += [(name, unread[ends[0]]) for name in names]
    return outputs


def bus_of(name: str) -> str:
    return _split(name)[0]


def _split(name: str) -> tuple[str, int]:
    """x3 is bit 3 of the bus 'x#'. A name without a number is a bus by itself."""
    found = _INDEXED.fullmatch(name) if len(name) < 200 else None
    return (found[1] + "#", int(found[2])) if found else (name, 0)


def _word(stem: str) -> str:
    return stem.rstrip("#_").lower()


def _buses(names: Iterable[str]) -> dict[str, list[str]]:
    buses: dict[str, list[str]] = {}
    for name in names:
        buses.setdefault(_split(name)[0], []).append(name)
    return {stem: sorted(members, key=_split) for stem, members in buses.items()}


def _complete(names: list[str]) -> bool:
    numbers = [_split(name)[1] for name in names]
    return numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(names)))
