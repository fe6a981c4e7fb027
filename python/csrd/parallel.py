"""Applies a plain function to tasks in worker processes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial
from typing import Any

from csrd.workers import OpenWorker, Result, Task, run_tasks


def map_tasks(
    work: Callable[[Task], Result], tasks: Iterable[Task], jobs: int | None
) -> AbstractContextManager[Iterator[tuple[Task, Result]]]:
    """As `run_tasks`, for work that needs nothing opened. Leaving the block ends the workers."""
    open_worker: OpenWorker[Task, Result] = partial[Any](nullcontext, work)
    return closing(run_tasks(open_worker, tasks, jobs))
