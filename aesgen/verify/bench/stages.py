"""Names the stage that an instruction belongs to, from the `// stage:` comments of its source."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from aesgen.verify.build.image import Image
from aesgen.verify.build.toolchain import sources

_STAGE = re.compile(r"\s*(?://|/\*) stage: *(.*?)\s*(?:\*/)?\s*$")


def by_stage(folder: Path, image: Image, costs: Mapping[int, float]) -> dict[str, float]:
    """The dearest first. Code under no such comment goes by its file's name."""
    stages = {path.name: _stage_of_each_line(path) for path in sources(folder)}
    totals: dict[str, float] = defaultdict(float)
    for address, cost in costs.items():
        file, line = image.source_line(address) or ("unknown", 0)
        if file in stages:
            stage = stages[file][min(line, len(stages[file]) - 1)]
        else:
            stage = "memcpy, memset" if file == "runtime.c" else file
        totals[stage] += cost
    return {
        stage: cost for stage, cost in sorted(totals.items(), key=lambda item: (-item[1], item[0])) if cost
    }


def _stage_of_each_line(path: Path) -> list[str]:
    stages = [path.name]  # for line 0, which is what compilers give to code of no line
    for line in path.read_text("utf-8", "replace").split("\n"):
        stages.append(match[1] if (match := _STAGE.match(line)) else stages[-1])
    return stages
