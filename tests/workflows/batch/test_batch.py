import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
from waiting import wait_for

import wetread
from wetread.core.errors import InputError
from wetread.formats.files import write_bytes
from wetread.formats.nifti import write_volume
from wetread.formats.template import read_template
from wetread.mri.geometry import resample
from wetread.workflows.batch import diagnose as module
from wetread.workflows.batch import state as batch_state
from wetread.workflows.mri.diagnose import diagnose
from wetread.workflows.workers.failures import Failure
from wetread.workflows.workers.tasks import run_tasks


def summary(folder):
    with (folder / "summary.csv").open() as file:
        return {row["id"]: row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    """A small real study, and its result from `diagnose`."""
    folder, template = tmp_path_factory.mktemp("single"), read_template()
    (folder / "study").mkdir()
    write_volume(resample(template, template.grid.binned(2)), folder / "study/t1.nii.gz")
    wetread.diagnose(folder / "study", folder / "result")
    return folder


@pytest.fixture
def cohort(single, tmp_path):
    for name in "abc":
        shutil.copytree(single / "study", tmp_path / "cohort" / name)
    return tmp_path / "cohort"


def test_kill_9_then_a_rerun_finishes_with_the_results_of_single_runs(
    cohort, single, tmp_path, run_wetread
):
    (cohort / "c" / "t1.nii.gz").rename(cohort / "c" / "SURNAME_t1.nii.gz").write_text("corrupt")
    out = tmp_path / "out"
    arguments = ["batch", cohort, "-o", out, "--workers", "1"]
    first = psutil.Popen([sys.executable, "-m", "wetread", *arguments], stderr=subprocess.DEVNULL)
    wait_for((out / "a" / batch_state.RECEIPT).exists, 120)
    workers = first.children()
    first.kill()
    first.wait()
    wait_for(
        lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers), 120
    )
    assert not (out / "b" / "result.json").exists()
    made = (out / "a" / "result.json").stat().st_mtime_ns
    done = run_wetread(*arguments)
    assert done.returncode == 3, done.stderr
    assert (out / "a" / "result.json").stat().st_mtime_ns == made
    assert [row["status"] for row in summary(out).values()] == ["ok", "ok", "failed"]
    assert "not a NIfTI" in summary(out)["c"]["error"]
    assert "SURNAME" not in done.stderr + (out / "summary.csv").read_text()
    assert not list(out.rglob(".wetread-*"))
    page = (out / "b" / "index.html").read_text()
    assert "<h1>Brain MRI · b</h1>" in page and '<a href="../index.html">' in page
    for name in ("result.json", "t1/regions.nii.gz", "t1/abnormal.nii.gz"):
        assert (out / "b" / name).read_bytes() == (single / "result" / name).read_bytes()


def test_dask_gives_the_same_result(cohort, single, scheduler, tmp_path):
    shutil.rmtree(cohort / "c")
    assert not wetread.batch(cohort, tmp_path / "out", scheduler=scheduler).failures
    for name in "ab":
        assert (tmp_path / "out" / name / "result.json").read_text() == (
            single / "result/result.json"
        ).read_text()


@pytest.mark.parametrize("on_dask", [False, True])
def test_a_killed_worker_costs_its_own_task_only(on_dask, request):
    def work(number):
        if number == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        if number == 2:
            raise KeyError("TEST^PATIENT")
        return number

    where = (None, request.getfixturevalue("scheduler")) if on_dask else (2, None)
    with run_tasks(work, range(6), *where) as finished:
        results = dict(finished)
    assert "killed" in results.pop(1).cause
    assert "PATIENT" not in results.pop(2).cause
    assert results == {0: 0, 3: 3, 4: 4, 5: 5}


@pytest.fixture
def quick(monkeypatch, single):
    """Work in this process, copying a result in place of diagnosing. Gives the studies run."""
    ran = []

    def diagnose(study, output, **options):
        ran.append(output.name)
        shutil.copytree(single / "result", output, dirs_exist_ok=True)
        result = json.loads((output / "result.json").read_text())
        result["quality"]["score"] = {"b": 0.5}.get(output.name, 0.95)
        write_bytes(output / "result.json", json.dumps(result).encode())

    monkeypatch.setattr("wetread.workflows.mri.diagnose.diagnose", diagnose)
    monkeypatch.setattr(
        "wetread.workflows.workers.tasks._locally",
        lambda work, tasks, _: ((t, work(t)) for t in tasks),
    )

    def run(*arguments, **options):
        ran.clear()
        wetread.batch(*arguments, **options)
        return "".join(ran)

    return run


def test_a_rerun_redoes_just_what_is_missing_or_changed(quick, cohort, tmp_path):
    table, out = tmp_path / "cohort.csv", tmp_path / "out"
    table.write_text("ID,Path,Age\na,cohort/a,60\nb,cohort/b,\nc,cohort/c,\n")
    assert quick(table, out) == "abc"
    assert quick(table, out) == ""
    table.write_text(table.read_text().replace("60", "61"))
    assert quick(table, out) == "a"
    shutil.copy(cohort / "a/t1.nii.gz", cohort / "b/flair.nii.gz")
    (out / "c/t1/regions.nii.gz").write_bytes(b"")
    assert quick(table, out) == "bc"
    assert quick(table, out, prior="prevalence") == "abc"
    shutil.rmtree(cohort / "a")
    quick(table, out, prior="prevalence")
    assert summary(out)["b"]["doubtful"] == "yes"


def test_after_a_full_disk_the_rest_is_done(quick, cohort, tmp_path, monkeypatch):
    out = tmp_path / "out"
    with monkeypatch.context() as full:
        full.setattr(
            shutil,
            "disk_usage",
            lambda _: SimpleNamespace(free=0 if (out / "a").exists() else 1e12),
        )
        assert quick(cohort, out) == "a"
    assert "disk is full" in summary(out)["b"]["error"]
    assert quick(cohort, out) == "bc"


def test_a_study_that_now_fails_keeps_its_old_result_and_leads_the_page(
    quick, cohort, tmp_path, monkeypatch
):
    (cohort / "a").rename(cohort / "<i>a #1")
    out = cohort / "results"
    quick(cohort, out)
    (cohort / "c/t1.nii.gz").touch()
    monkeypatch.setattr(module, "_diagnose", lambda _: Failure("<b>refused"))
    quick(cohort, out)
    assert (out / "c/result.json").exists()
    assert "result of an earlier run" in summary(out)["c"]["error"]
    page = (out / "index.html").read_text()
    assert page.index("&lt;b&gt;refused") < page.index("./b/") < page.index("./%3Ci%3Ea%20%231/")
    assert len(summary(out)) == 3


def test_an_unmounted_share_costs_no_result_and_no_work(quick, cohort, tmp_path, monkeypatch):
    table, out = tmp_path / "cohort.csv", tmp_path / "out"
    table.write_text("id,path\na,cohort/a\nb,cohort/b\n")
    quick(table, out)
    cohort.rename(tmp_path / "away")
    with monkeypatch.context() as real:
        real.setattr("wetread.workflows.mri.diagnose.diagnose", diagnose)
        quick(table, out)
    assert [row["status"] for row in summary(out).values()] == ["failed", "failed"]
    (tmp_path / "away").rename(cohort)
    assert quick(table, out) == ""
    assert [row["status"] for row in summary(out).values()] == ["ok", "ok"]


def test_a_corrected_mask_goes_only_when_asked(quick, cohort, tmp_path, monkeypatch):
    out = tmp_path / "out"
    for name in "bc":
        shutil.rmtree(cohort / name)
    quick(cohort, out)
    mask = out / "a/t1/regions.nii.gz"
    mask.write_text("corrected")
    assert (quick(cohort, out), summary(out)["a"]["status"]) == ("", "ok")
    with monkeypatch.context() as real:
        real.setattr("wetread.workflows.mri.diagnose.diagnose", diagnose)
        quick(cohort, out, prior="prevalence")
    assert summary(out)["a"]["error"].startswith("t1/regions.nii.gz: was edited")
    assert mask.read_text() == "corrected"
    assert quick(cohort, out, overwrite=True) == "a"


def test_a_stopped_rerun_leaves_a_summary_that_says_so(quick, cohort, tmp_path):
    def stop_after_two(step, done, total):
        if done == 2:
            raise KeyboardInterrupt

    quick(cohort, tmp_path / "out")
    with pytest.raises(KeyboardInterrupt):
        quick(cohort, tmp_path / "out", prior="prevalence", progress=stop_after_two)
    rows = summary(tmp_path / "out")
    assert rows["a"]["status"] == "ok" and "not finished" in rows["c"]["error"]


def test_two_batches_do_not_share_a_folder(cohort, tmp_path):
    with batch_state.locked(tmp_path / "out"), pytest.raises(InputError, match="another batch"):
        wetread.batch(cohort, tmp_path / "out")


def test_there_are_no_more_workers_than_a_containers_memory_allows(tmp_path, monkeypatch):
    (tmp_path / "limit").write_text(f"{3 << 30}\n")
    monkeypatch.setattr("wetread.core.host.memory._CONTAINER_LIMITS", [tmp_path / "limit"])
    monkeypatch.setattr("wetread.workflows.workers.tasks.allowed_cores", lambda: 8)
    with run_tasks(lambda _: os.getpid(), range(3), None, None) as finished:
        assert len({worker for _, worker in finished}) == 1


def test_dask_workers_log_nothing_of_a_task_that_fails(scheduler):
    import distributed

    def work(name):
        raise KeyError(name)

    with run_tasks(work, ["TEST^PATIENT"], None, scheduler) as finished:
        assert "KeyError" in dict(finished)["TEST^PATIENT"].cause
    with distributed.Client(scheduler, set_as_default=False) as client:
        logs = client.get_worker_logs()
    assert any(logs.values())
    assert "PATIENT" not in str(logs)
