"""Runs jobs side by side in forked processes, which inherit all that the jobs need."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from multiprocessing.sharedctypes import Synchronized
from traceback import format_exc
from typing import Any, TypeVar, cast

from aesgen.errors import AesgenError, CannotRun
from aesgen.progress import Progress, silent
from aesgen.verify.host import processors

Result = TypeVar("Result")

MOST_WORKERS = 4  # each holds a whole run in memory
_OUT_OF_MEMORY = 3  # a worker's exit status


def side_by_side(jobs: Sequence[Callable[[Progress], Result]], progress: Progress) -> list[Result]:
    """Their results, in order. Where this process cannot fork, it does the jobs itself."""
    count = min(len(jobs), processors(), MOST_WORKERS)
    can_fork = "fork" in multiprocessing.get_all_start_methods()
    if count < 2 or not can_fork or multiprocessing.current_process().daemon:
        return [job(progress) for job in jobs]
    context = multiprocessing.get_context("fork")
    taken = context.Value("i", 0)
    workers: dict[Connection, BaseProcess] = {}
    try:
        for _ in range(count):
            reader, writer = context.Pipe(duplex=False)
            worker = context.Process(
                target=_work, args=(jobs, taken, writer, [*workers, reader]), daemon=True
            )
            worker.start()
            workers[reader] = worker
            writer.close()
        return _gather(dict(workers), len(jobs), progress)
    finally:
        for reader, process in workers.items():
            process.kill()
            process.join()
            reader.close()


def _gather(workers: dict[Connection, BaseProcess], count: int, progress: Progress) -> list[Any]:
    results: dict[int, Any] = {}
    while len(results) < count:
        progress(f"proving {count} runs", len(results), count)
        for reader in cast(list[Connection], wait(workers)):
            try:
                number, result = reader.recv()
            except EOFError:
                _check_end(workers.pop(reader))
                continue
            if isinstance(result, _Failure):
                raise result.error()
            results[number] = result
    return [results[number] for number in range(count)]


def _check_end(worker: BaseProcess) -> None:
    worker.join()
    if worker.exitcode == _OUT_OF_MEMORY:
        raise MemoryError
    if worker.exitcode:
        raise CannotRun(f"a worker ended with status {worker.exitcode}, most likely for want of memory")


class _Failure:
    """An exception on its way between processes. Pickle would call its constructor, with wrong arguments."""

    def __init__(self, error: Exception) -> None:
        is_ours = isinstance(error, AesgenError)
        self._kind, self._message = (type(error), str(error)) if is_ours else (RuntimeError, format_exc())

    def error(self) -> Exception:
        return self._kind.__new__(self._kind, self._message)


def _work(
    jobs: Sequence[Callable[[Progress], object]],
    taken: "Synchronized[int]",
    writer: Connection,
    readers: list[Connection],
) -> None:
    for reader in readers:  # so that a worker whose parent is gone ends at its next result
        reader.close()
    try:
        while True:
            with taken.get_lock():
                number, taken.value = taken.value, taken.value + 1
            if number >= len(jobs):
                return
            writer.send((number, jobs[number](silent)))
    except MemoryError:
        os._exit(_OUT_OF_MEMORY)  # with no memory, anything else might fail too
    except (KeyboardInterrupt, BrokenPipeError):
        os._exit(1)
    except Exception as error:
        writer.send((number, _Failure(error)))
