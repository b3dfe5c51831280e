"""What wetread leaves on its host: after a kill, and in the process that imports it."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial

import numpy as np
import psutil
import pytest
import waiting
from dicom_simulated import write_series

from wetread.core.images import Grid, Image
from wetread.core.sequences import Sequence
from wetread.formats.scratch import scratch_folder, sweep

IMAGE = Image(np.ones((32, 32, 300), np.float32), Grid.centred((32, 32, 300), 0.5))
wait_for = partial(waiting.wait_for, seconds=60, pause=0.005)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def holds(folder, pattern):
    with suppress(OSError):  # it changes while it is searched
        return any(folder.rglob(pattern))


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kills")
    write_series(IMAGE, Sequence.T1, folder / "series")
    shutil.make_archive(folder / "cohort" / "a", "zip", folder / "series")
    return folder / "cohort"


@pytest.fixture
def start(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "wetread", *map(str, arguments)]
        started.append(psutil.Popen(command, stderr=subprocess.DEVNULL))
        return started[-1]

    yield start
    for process in started:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@pytest.mark.parametrize(
    ("command", "stop"),
    [("anatomy", signal.SIGHUP), ("batch", signal.SIGTERM), ("batch", signal.SIGKILL)],
)
def test_a_stopped_run_leaves_no_dicom_and_no_worker(start, cohort, tmp_path, command, stop):
    run = start(command, cohort if command == "batch" else cohort / "a.zip", "-o", tmp_path / "o")
    wait_for(lambda: holds(tmp_path / "tmp", "1.2.*"))
    children = run.children()
    run.send_signal(stop)
    assert run.wait() == (-stop if stop == signal.SIGKILL else 128 + stop)
    wait_for(lambda: all(map(is_gone, children)))
    assert not list((tmp_path / "tmp").iterdir())


def test_the_next_run_removes_the_dicom_that_a_kill_left(start, cohort, tmp_path):
    run = start("series", cohort / "a.zip")
    wait_for(lambda: holds(tmp_path / "tmp", "1.2.*"))
    run.kill(), run.wait()
    assert holds(tmp_path / "tmp", "1.2.*")
    start("--version").wait()
    assert not list((tmp_path / "tmp").iterdir())


def test_a_killed_label_leaves_no_worker_and_a_rerun_no_sentences(start, tmp_path):
    rows = (f"{n},Acute left subdural hematoma of {n} mm.\n" for n in range(200_000))
    (tmp_path / "many.csv").write_text("id,text\n" + "".join(rows))
    (tmp_path / "one.csv").write_text("id,text\n1,No hemorrhage.\n")
    output = tmp_path / "out" / "labels.csv"
    run = start("label", tmp_path / "many.csv", "-o", output, "--evidence", "--workers", 2)
    wait_for(lambda: holds(output.parent, "labels.csv") and len(run.children()) > 2)
    children = run.children()
    run.kill(), run.wait()
    wait_for(lambda: all(map(is_gone, children)))
    assert start("label", tmp_path / "one.csv", "-o", output).wait() == 0
    assert os.listdir(output.parent) == ["labels.csv"]


def test_a_sweep_spares_a_live_run_and_a_users_folder(tmp_path):
    (tmp_path / ".wetread-notes").mkdir()
    (tmp_path / ".wetread-notes" / "a").touch()
    with scratch_folder(tmp_path) as live:
        (live / "a").touch()
        sweep(tmp_path)
        assert len(list(tmp_path.rglob("a"))) == 2


CALLER = """
import logging, signal, sys, warnings
import dicomweb_client, highdicom, loky, nibabel, pydicom, pynetdicom, uvicorn
changed = []
def spy(owner, name):
    original = getattr(owner, name)
    def call(*arguments, **options):
        if sys._getframe(1).f_globals["__name__"].startswith("wetread"):
            changed.append(name)
        return original(*arguments, **options)
    setattr(owner, name, call)
spy(warnings, "filterwarnings"), spy(warnings, "simplefilter"), spy(signal, "signal")
loggers = [*map(logging.getLogger, ["", *logging.root.manager.loggerDict])]
state = lambda: [(g.level, g.disabled, g.propagate, g.handlers[:]) for g in loggers]
before = state()
import wetread
for name in wetread.__all__:
    getattr(wetread, name)
wetread.series(sys.argv[1] + "/a.zip")
wetread.batch(sys.argv[1], sys.argv[2], workers=1)
assert state() == before and not changed, changed
"""


def test_the_api_changes_no_logger_filter_or_signal_handler(cohort, tmp_path):
    subprocess.run([sys.executable, "-c", CALLER, cohort, tmp_path], check=True)


def test_commands_and_workers_print_no_value_that_pydicom_dislikes(tmp_path, run_wetread):
    small = Image(np.ones((4, 4, 4), np.float32), Grid.centred((4, 4, 4), 1))
    study = tmp_path / "cohort" / "a"
    for file in write_series(small, Sequence.T1, study, SpecificCharacterSet="ISO_IR 100"):
        file.write_bytes(file.read_bytes().replace(b"ISO_IR 100", b"SURNAME^AB"))
    code = "import sys, wetread; wetread.series(sys.argv[1])"
    unsilenced = subprocess.run([sys.executable, "-c", code, study], capture_output=True, text=True)
    assert "SURNAME" in unsilenced.stderr
    for arguments in (["series", study], ["batch", study.parent, "-o", tmp_path / "out"]):
        assert "SURNAME" not in run_wetread(*arguments).stderr
