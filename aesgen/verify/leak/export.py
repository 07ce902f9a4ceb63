"""Saves traces as a NumPy file: a row for each trace and a column for each point.

Even rows are of the fixed group, and odd rows of the random one.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.lib.format import write_array_header_1_0
from numpy.typing import NDArray

from aesgen.errors import AesgenError
from aesgen.verify.leak.replay import Samples


@contextmanager
def exporter(
    path: Path, traces: int, position: NDArray[np.intp]
) -> Iterator[Callable[[int, int, Samples], None]]:
    """`position` gives each point's probe. Yields a sink for (first trace, first probe, samples).

    The file is in column order, as samples arrive, and appears only once it is whole.
    """
    size = traces * len(position)
    if size > shutil.disk_usage(path.parent).free:
        raise AesgenError(f"no room for {path}, of {size / 1e9:.1f} GB; export fewer --traces, or a --window")
    points = np.argsort(position, kind="stable")
    starts = np.searchsorted(position[points], np.arange(position.max() + 2))
    try:
        with TemporaryDirectory(dir=path.parent) as scratch:
            partial = Path(scratch) / path.name
            with partial.open("wb") as file:
                header = {"descr": "|u1", "fortran_order": True, "shape": (traces, len(position))}
                write_array_header_1_0(file, header)
                offset = file.tell()

                def sink(trace: int, first: int, samples: Samples) -> None:
                    columns = np.stack((samples[:, 0], samples[:, 1]), axis=2)
                    for point in points[starts[first] : starts[first + len(samples)]].tolist():
                        file.seek(offset + point * traces + trace)
                        file.write(columns[position[point] - first].tobytes())

                yield sink
            partial.replace(path)
    except OSError as error:
        raise AesgenError(f"cannot write {path}: {error.strerror}") from None
