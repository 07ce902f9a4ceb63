"""Frames the kernels in files, with the templates."""

import re
import shlex
import textwrap
import unicodedata
from dataclasses import asdict
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from aesgen.backends.assembly import Assembly
from aesgen.backends.assembly.isa import ISAS
from aesgen.backends.c import CFunction, declarations
from aesgen.backends.c.dialects import DIALECTS
from aesgen.data import data_folder
from aesgen.ir.program import Program
from aesgen.manifest import Claim
from aesgen.options import Options, flag
from aesgen.pipeline.design import Design
from aesgen.pipeline.extras import EXTRAS
from aesgen.version import __version__

_COMMENT_WIDTH = 100


def render_files(
    design: Design,
    claim: Claim,
    constants: dict[str, int],
    program: Program,
    kernels: Assembly | list[CFunction],
) -> dict[str, str]:
    environment = _environment(data_folder("templates"))
    options, (first, *others) = design.options, design.components
    templates = {"{}.h": "header.h", "{}.c": f"{first.name}/api.c"}
    templates |= {f"{{}}_{part.name}.c": f"{part.name}/api.c" for part in others}
    known = environment.list_templates()
    if tested := [part for part in design.components if f"{part.name}/selftest.c.jinja" in known]:
        templates["{}_selftest.c"] = "selftest.c"
    templates |= (
        {"{}_kernels.S": "kernels.S"} if isinstance(kernels, Assembly) else {"{}_kernels.c": "kernels.c"}
    )
    for extra in options.extras:
        templates |= EXTRAS[extra].files_for(design.target)
    context = {
        "p": options.prefix,
        "P": options.prefix.upper(),
        "options": options,
        "target": design.target,
        "isa": ISAS.get(design.target.backend),
        "dialect": DIALECTS.get(design.target.backend),
        "components": design.components,
        "tested": tested,
        "circuits": [circuit for part in design.components for circuit in part.circuits],
        "claim": claim,
        "constants": constants,
        "kernels": kernels,
        "tables": program.tables,
        "signatures": {entry.name: declarations(entry) for entry in program.entries},
        "command": command_line(options),
        "version": __version__,
        "file_names": [name.format(options.prefix) for name in templates],
    }
    context |= {name: value for part in design.components for name, value in part.details.items()}
    return {
        name.format(options.prefix): environment.get_template(f"{template}.jinja").render(context)
        for name, template in templates.items()
    }


def command_line(options: Options) -> str:
    words = ["aesgen", "generate"] if options.circuit is None else ["aesgen", "compile", options.circuit]
    for name, value in asdict(options).items():
        if value is True:
            words.append(flag(name))
        elif value == () and name == "modes":
            words.append(f"{flag(name)}=none")
        elif name != "circuit" and value is not None and value is not False and value != ():
            words.append(f"{flag(name)}={','.join(value) if isinstance(value, tuple) else value}")
    return shlex.join(words)


def comment(text: str, indent: int = 0) -> str:
    """Lines for the inside of a C comment, which no text can end, nest or splice with the next line."""
    text = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    plain = re.sub(r"[^ -\[\]-~]", "_", " ".join(text.split()))
    plain = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", plain)
    lines = textwrap.wrap(plain, _COMMENT_WIDTH - indent, break_on_hyphens=False)
    return ("\n * " + " " * indent).join(lines)


@cache
def _environment(folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(folder),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["comment"] = comment
    return environment
