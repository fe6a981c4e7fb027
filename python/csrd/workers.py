"""Runs tasks in spawned worker processes."""

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar, cast

from csrd.errors import CsrdError, RunError

Task = TypeVar("Task")
Result = TypeVar("Result")
OpenWorker = Callable[[], AbstractContextManager[Callable[[Task], Result]]]

# How far workers may run ahead of the oldest unfinished task.
_MOST_WAITING_RESULTS = 1024


def usable_cores() -> list[int]:
    """The cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def pin_to_one_core(core: int | None = None) -> None:
    """Keeps this thread, and those that it starts, on one core, so that they share a cache."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {usable_cores()[0] if core is None else core})


def _serve(open_worker: OpenWorker[Any, Any], pipe: Connection, core: int | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides when to stop.
    if core is not None:
        pin_to_one_core(core)
    try:
        with open_worker() as work, suppress(EOFError, BrokenPipeError):
            gc.freeze()  # Spares the collector from walking the imported modules again and again.
            while True:
                pipe.send(work(pipe.recv()))
    except (CsrdError, OSError) as error:
        pipe.send(error)


class _Worker:
    def __init__(self, open_worker: OpenWorker[Any, Any], core: int | None) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(open_worker, theirs, core), daemon=True)
        self.process.start()
        theirs.close()

    def result(self) -> Any:
        try:
            result = self.pipe.recv()
        except (EOFError, ConnectionResetError):
            self.process.join()
            raise RunError(f"a worker died with status {self.process.exitcode}") from None
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def run_tasks(
    open_worker: OpenWorker[Task, Result], tasks: Iterable[Task], jobs: int | None = None
) -> Iterator[tuple[Task, Result]]:
    """Yields each task with its result, in task order.

    Each of up to `jobs` processes enters `open_worker()` once and applies what it yields to one
    task after another. Tasks are taken only as workers come free.
    """
    cores = usable_cores()
    jobs = jobs or len(cores)
    pin = jobs == len(cores)
    numbered = enumerate(tasks)
    workers: list[_Worker] = []
    idle: list[_Worker] = []
    running: dict[Connection, tuple[_Worker, int, Task]] = {}
    finished: dict[int, tuple[Task, Result]] = {}
    due = 0
    try:
        while True:
            while len(running) < jobs and len(finished) < _MOST_WAITING_RESULTS:
                if (item := next(numbered, None)) is None:
                    break
                if not idle:
                    workers.append(_Worker(open_worker, cores[len(workers)] if pin else None))
                    idle.append(workers[-1])
                worker = idle.pop()
                with suppress(BrokenPipeError):  # A dead worker shows when its result is read.
                    worker.pipe.send(item[1])
                running[worker.pipe] = (worker, *item)
            if due in finished:
                yield finished.pop(due)
                due += 1
            elif running:
                for pipe in wait(running):
                    worker, number, task = running.pop(cast(Connection, pipe))
                    finished[number] = (task, worker.result())
                    idle.append(worker)
            else:
                return
    finally:
        for worker in workers:
            worker.close()
