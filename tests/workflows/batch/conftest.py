import json
import os
import subprocess
import sys

import psutil
import pytest
from waiting import wait_for


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """A real Dask scheduler with two workers, on loopback."""
    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        file,
    ]
    settings = {**os.environ, "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}
    started = [
        psutil.Popen(
            [sys.executable, "-m", "dask", *role, *common],
            env=settings,
            cwd=file.parent,
            stderr=subprocess.DEVNULL,
        )
        for role in (["scheduler", "--port", "0"], ["worker", "--nworkers", "2", "--nthreads", "1"])
    ]
    try:
        yield json.loads(wait_for(lambda: file.exists() and file.read_text(), 120))["address"]
    finally:
        for process in [each for own in started for each in (own, *own.children(recursive=True))]:
            process.kill()
