"""C's variables. Each word of one is a cell, which holds a wire."""

from dataclasses import dataclass, field
from itertools import product
from math import prod
from typing import Literal, NamedTuple

from aesgen.circuit.formats.c.declarations import Type
from aesgen.circuit.netlist import Malformed, check_count, quoted

Path = tuple[int | str, ...]
"""The indices and members that lead from a variable to a cell. `s->w[2]` has (0, "w", 2)."""


@dataclass(slots=True)
class Cell:
    name: str
    wire: str = ""
    """Empty until it is read or written."""
    read_on: int = 0
    """The line that read it before any wrote it."""
    written_on: int = 0


@dataclass(slots=True, eq=False)
class Variable:
    name: str
    """Distinct from that of every other variable."""
    type: Type
    kind: Literal["parameter", "local", "free"]
    """A free one belongs to no function, or is not declared at all."""
    line: int
    is_declared: bool = False
    """Of a free one that a function uses: whether the file shows it to be a variable."""
    indexed: bool = False
    dereferenced: bool = False
    cells: dict[Path, Cell] = field(default_factory=dict)
    forks: dict[Path, int | str] | None = None
    """Each path that leads on to cells, with the first step that was taken from it."""

    def cell(self, path: Path, line: int) -> Cell:
        if path not in self.cells:
            if path or self.forks or self.type.sizes or self.type.members:
                self._check(path, line)
            self.cells[path] = Cell(self._name_of(path) if path else self.name)
        return self.cells[path]

    def array(self, path: Path, sizes: tuple[int | None, ...]) -> list[Cell]:
        """All the cells of the array there, in order."""
        ranges = [range(size or 0) for size in sizes]
        check_count(prod(map(len, ranges)), self.line)
        return [self.cell((*path, *indices), self.line) for indices in product(*ranges)]

    def read(self) -> list[str]:
        """The names of the cells that are read before they are written."""
        return [cell.name for cell in self.cells.values() if cell.read_on]

    def type_at(self, path: Path) -> Type:
        """That of the last member on the path, as far as the file tells."""
        found = self.type
        for step in path:
            if isinstance(step, str):
                found = found.members.get(step, Type())
        return found

    def _check(self, path: Path, line: int) -> None:
        """A cell is one word, inside its array, and under one name."""
        forks = self.forks = self.forks or {}
        sizes, name = list(self.type.sizes), quoted(self._name_of(path))
        for depth, step in enumerate(path):
            above = path[:depth]
            first = forks.setdefault(above, step)
            if above in self.cells or type(first) is not type(step):
                raise Malformed(line, f"{name} is part of what is also used as one word")
            if isinstance(step, str):
                if first != step and self.type_at(above).overlapping:
                    raise Malformed(line, f"{name} overlaps {quoted(first)} in a union: use only one of them")
                sizes = list(self.type_at(path[: depth + 1]).sizes)
            elif sizes and (size := sizes.pop(0)) is not None and step >= size:
                raise Malformed(line, f"{name} lies beyond its array of {size}")
        if path in forks or sizes or self.type_at(path).members:
            raise Malformed(line, f"{name} is more than one word: take its words one by one")

    def _name_of(self, path: Path) -> str:
        """`*p` is plain p, and `p->w[2]` is p.w[2]."""
        if path[:1] == (0,) and not self.indexed:
            path = path[1:]
        return self.name + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)


class Place(NamedTuple):
    """What a name or an expression stands for: a part of a variable, or a pointer to that."""

    variable: Variable
    path: Path = ()
    is_pointer: bool = False
    const: bool = False

    def decayed(self) -> "Place":
        """An array serves as a pointer to its first element."""
        return self if self.is_pointer else self._replace(path=(*self.path, 0), is_pointer=True)

    def element(self, index: int, line: int) -> "Place":
        path = self.decayed().path
        if path and isinstance(path[-1], int):
            path = (*path[:-1], path[-1] + index)
        elif index:
            raise Malformed(line, f"{quoted(self.variable.name)} is no array")
        return Place(self.variable, path, False, self.const)

    def member(self, name: str) -> "Place":
        return self._replace(path=(*self.path, name))
