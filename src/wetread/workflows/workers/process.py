"""One worker process, which leaves nothing behind and never outlives its parent."""

import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import loky
import psutil

from wetread.core.host.process import collect_garbage_rarely, silence_libraries
from wetread.formats.scratch import discard, scratch_folder
from wetread.workflows.workers.failures import Result

_NICENESS = 10
_REMOVE = "import shutil, sys; shutil.rmtree(sys.argv[1], ignore_errors=True)"


def _end_with(parent: int, scratch: Path) -> None:
    """Wait for the parent to die, then clean up and exit.

    It asks the system, since on Windows `os.getppid` never changes, and a thread that waits on a
    pipe there can deadlock the import of SciPy.
    """
    with suppress(psutil.Error):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.1)
    with suppress(psutil.Error):
        for converter in psutil.Process().children(recursive=True):
            converter.kill()
    discard(scratch)
    if sys.platform != "win32":
        # The task may have written more meanwhile. Becoming another program ends its thread.
        with suppress(OSError):
            os.execl(sys.executable, sys.executable, "-I", "-c", _REMOVE, str(scratch.parent))
    os._exit(1)


def _prepare(parent: int, scratch: Path, background: bool) -> None:
    """Runs first in a worker."""
    threading.Thread(target=_end_with, args=(parent, scratch), daemon=True).start()
    tempfile.tempdir = str(scratch)
    silence_libraries()
    collect_garbage_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl+C, the parent stops its workers
    if background:
        if sys.platform == "win32":
            psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
        else:
            os.nice(_NICENESS)
            os.setpgid(0, 0)  # so that a terminal that closes is not taken for a crash


class Worker:
    """A process that starts with its first task, and does one task at a time.

    Its temporary files go with it. They lie in the temporary folder, or else `inside` another.
    """

    def __init__(
        self,
        environment: Mapping[str, str],
        inside: Path | None = None,
        background: bool = False,
    ) -> None:
        self._environment, self._inside, self._background = environment, inside, background
        self._pool: Any = None
        self._cleanup = ExitStack()

    def submit(self, work: Callable[..., Result], *arguments: object) -> Future[Result]:
        """If the process dies first, the future holds a `BrokenExecutor`."""
        if self._pool is None:
            self._start()
        future: Future[Result] = Future()
        try:
            future = self._pool.submit(work, *arguments)
        except BrokenExecutor as error:
            future.set_exception(error)
        return future

    def _start(self) -> None:
        scratch = self._cleanup.enter_context(scratch_folder(self._inside))
        # Unlike the standard library's pools, loky's is safe beside threads and in plain scripts.
        self._pool = loky.ProcessPoolExecutor(
            1,
            initializer=_prepare,
            initargs=(os.getpid(), scratch, self._background),
            env={**self._environment, "PYTHONSAFEPATH": "1"},  # no imports from the current folder
        )
        self._cleanup.callback(self._pool.shutdown, kill_workers=True)

    def stop(self) -> None:
        """Kill it and its children. A later task starts another."""
        self._pool = None
        self._cleanup.close()
