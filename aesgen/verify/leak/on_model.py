"""The test in aesgen's own model of a processor."""

from dataclasses import replace
from pathlib import Path

from aesgen.errors import AesgenError, CannotRun
from aesgen.progress import Progress
from aesgen.verify.claim import claimed, left_out
from aesgen.verify.leak.assessment import Assessment
from aesgen.verify.leak.report import LeakReport
from aesgen.verify.leak.tape import Tape
from aesgen.verify.leak.timeline import Timeline
from aesgen.verify.symbolic import Binary


def assess(
    binary: Binary,
    setup: LeakReport,
    window: tuple[int, int] | None,
    export: Path | None,
    large: bool,
    progress: Progress,
) -> tuple[LeakReport, Timeline]:
    manifest, header = binary.manifest, binary.image.header
    tape = Tape.record(binary, setup.resources, window[1] if window else None, large)
    if not tape.calls:
        raise CannotRun(f"no scenario calls a function that the header in {binary.folder} declares")
    start = window[0] if window else 0
    if start >= len(tape):
        raise AesgenError(
            f"there is no point {start} to test: a trace has {len(tape)}; choose a --window within them"
        )
    called = [function for _, function in tape.calls]
    in_window = dict.fromkeys(called[called.index(tape.function(start)) :])
    setup = replace(
        setup,
        window=(start, len(tape)),
        left_out={} if window else left_out(manifest, header, called),
        functions=tuple(name for name in in_window if name not in binary.absent),
        untested=() if window else tuple(name for name in claimed(manifest, header) if name not in called),
    )
    return Assessment(binary, tape, setup, progress).run(export)
