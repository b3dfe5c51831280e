"""Many tasks on several workers, so that the death of a worker costs one task at most."""

import multiprocessing
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, closing
from typing import Generic

from threadpoolctl import threadpool_limits

from wetread.core.errors import InputError
from wetread.core.host.cores import THREAD_VARIABLES, allowed_cores
from wetread.core.host.memory import installed_memory
from wetread.workflows.workers.cluster import on_cluster
from wetread.workflows.workers.failures import DIED, Failure, Result, Task, unexpected

# The padding stops glibc from handing each task's memory back, only to fault it in again.
_ENVIRONMENT = {**dict.fromkeys(THREAD_VARIABLES, "1"), "MALLOC_TOP_PAD_": "67108864"}
_MEMORY_PER_WORKER = 2 << 30
_MOST_IN_ORDER = 4
"""Beyond so many processes, the one that reads and writes cannot keep up."""
_QUEUED = 3
"""Tasks for each worker while this process works too, so that none runs dry meanwhile."""


class _Queue(Generic[Task, Result]):
    """A worker and its tasks. Each is a pool of its own, since a death breaks a whole pool."""

    def __init__(self, work: Callable[[Task], Result]) -> None:
        from wetread.workflows.workers.process import Worker  # slow to import, and often not needed

        self.worker, self._work = Worker(_ENVIRONMENT), work
        self.tasks: deque[tuple[Task, Future[Result]]] = deque()
        self._died_before = False

    def add(self, task: Task) -> None:
        self.tasks.append((task, self.worker.submit(self._work, task)))

    def finished(self) -> Iterator[tuple[Task, Result | Failure]]:
        """Take off the tasks that are done. One whose worker dies gets a second try."""
        while self.tasks and self.tasks[0][1].done():
            task, future = self.tasks.popleft()
            error = future.exception()
            if not isinstance(error, BrokenExecutor):
                self._died_before = False
                yield task, unexpected(error) if error else future.result()
                continue
            waiting = [each for each, _ in self.tasks]
            self.tasks.clear()
            self.worker.stop()
            if self._died_before:
                self._died_before = False
                yield task, DIED
            else:
                self._died_before = True
                self.add(task)
            for each in waiting:
                self.add(each)


def _locally(
    work: Callable[[Task], Result], tasks: Iterator[Task], workers: int, also_here: bool = False
) -> Generator[tuple[Task, Result | Failure], None, None]:
    """With `also_here`, this process takes a task whenever the workers have enough."""
    queues = [_Queue(work) for _ in range(workers)]

    def finished(timeout: float | None) -> Iterator[tuple[Task, Result | Failure]]:
        wait([queue.tasks[0][1] for queue in queues if queue.tasks], timeout, FIRST_COMPLETED)
        for queue in queues:
            yield from queue.finished()

    with ExitStack() as stack:
        for queue in queues:
            stack.callback(queue.worker.stop)
            if also_here:  # the worker starts, and imports, while the first task is being read
                queue.worker.submit(id, work)
        for task in tasks:
            shortest = min(queues, key=lambda queue: len(queue.tasks))
            if len(shortest.tasks) < _QUEUED:
                shortest.add(task)
            else:
                with threadpool_limits(1):
                    result = work(task)
                yield task, result
            yield from finished(timeout=0)
            while not also_here and all(queue.tasks for queue in queues):
                yield from finished(timeout=None)
        while any(queue.tasks for queue in queues):
            yield from finished(timeout=None)


def run_tasks(
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    workers: int | None,
    scheduler: str | None,
) -> closing[Generator[tuple[Task, Result | Failure], None, None]]:
    """A context that gives each task with its result, as they finish. Leaving it stops the work.

    By default there is a worker for each core, as far as the memory goes.
    """
    if scheduler and workers:
        raise InputError("Give --workers for this machine or --scheduler for a cluster, not both.")
    if workers is not None and workers < 1:
        raise InputError("--workers must be 1 or more.")
    if scheduler:
        return closing(on_cluster(work, iter(tasks), scheduler))
    fitting = max(1, installed_memory() // _MEMORY_PER_WORKER)
    return closing(_locally(work, iter(tasks), workers or min(allowed_cores(), fitting)))


def in_order(
    work: Callable[[Task], Result], tasks: Iterable[Task], processes: int | None
) -> Iterator[Result]:
    """Like `map`, in this process and others: by default one a core.

    A task that fails in a worker is done again here, so that its error is raised.
    """
    processes = processes or min(allowed_cores(), _MOST_IN_ORDER)
    if processes < 2 or multiprocessing.current_process().daemon:  # a daemon may start none
        yield from map(work, tasks)
        return
    early: dict[int, Result] = {}
    due = 0
    numbered = _locally(lambda pair: work(pair[1]), enumerate(tasks), processes - 1, also_here=True)
    with closing(numbered):
        for (number, task), result in numbered:
            early[number] = work(task) if isinstance(result, Failure) else result
            while due in early:
                yield early.pop(due)
                due += 1
