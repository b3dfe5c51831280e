"""Seconds, processor seconds and peak memory of a process together with all that it starts."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import psutil

WETREAD = (sys.executable, "-m", "wetread")
PATIENCE_SECONDS = 1800


@dataclass
class Usage:
    seconds: float = 0
    cpu: float = 0
    memory: list[float] = field(default_factory=list)
    """Resident megabytes, summed over the processes, as they were sampled."""
    note: str = ""

    @property
    def megabytes(self):
        return max(self.memory, default=0)


def family(process):
    with suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return []


@contextmanager
def watch(process, born=None):
    """The usage while the context lasts, or since the process was `born`. It is filled in last."""
    usage, spent, ended = Usage(), {}, threading.Event()

    def sample(members):
        resident = 0
        for member in members:
            with suppress(psutil.Error):
                spent[member.pid] = sum(member.cpu_times()[:2])
                resident += member.memory_info().rss
        usage.memory.append(resident / 2**20)

    def follow(members):
        # Sampling takes a core from what it measures, so it slows down after the first moments.
        while not ended.wait(0.01 if len(usage.memory) < 30 else 0.1):
            if len(usage.memory) % 4 == 0:  # looking for children reads every process
                members = family(process)
            sample(members)

    sample(members := family(process))
    before = 0 if born else sum(spent.values())
    follower = threading.Thread(target=follow, args=[members])
    follower.start()
    start = born or time.perf_counter()
    try:
        yield usage
    finally:
        usage.seconds = time.perf_counter() - start
        ended.set()
        follower.join()
        sample(family(process))
        usage.cpu = sum(spent.values()) - before


def _run(line):
    """In an empty folder, which takes any output with a relative name."""
    with tempfile.TemporaryDirectory() as folder:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        born = time.perf_counter()
        process = psutil.Popen(list(map(str, line)), cwd=folder, text=True, **pipes)
        limit = threading.Timer(PATIENCE_SECONDS, lambda: [each.kill() for each in family(process)])
        limit.start()
        try:
            with watch(process, born) as usage:
                printed, errors = process.communicate()
        finally:
            limit.cancel()
    if process.returncode:
        raise RuntimeError(f"status {process.returncode}, {errors.strip().rpartition(chr(10))[2]}")
    return usage, printed


def whole_process(*line, repeats=1):
    """The median run, with the highest peak of all runs."""
    runs = sorted((_run(line)[0] for _ in range(repeats)), key=lambda usage: usage.seconds)
    return replace(runs[repeats // 2], memory=max((run.memory for run in runs), key=max))


def fresh_call(function, *arguments):
    """A function of calls.py in a new process, which times itself."""
    paths = [str(Path(__file__).resolve().parents[2]), *filter(None, [os.getenv("PYTHONPATH")])]
    line = [
        "env",
        f"PYTHONPATH={os.pathsep.join(paths)}",
        sys.executable,
        "-m",
        "benchmarks.speed.calls",
    ]
    usage, printed = _run([*line, function, json.dumps(arguments, default=str)])
    usage.seconds, usage.cpu = json.loads(printed.splitlines()[-1])
    return usage
