import csv
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from dicom_simulated import write_series

import wetread
from wetread.core.errors import InputError
from wetread.core.images import Grid, Image
from wetread.core.sequences import Sequence
from wetread.formats.files import write_bytes
from wetread.formats.nifti import write_volume
from wetread.formats.template import read_template
from wetread.mri.geometry import resample
from wetread.workflows.batch import diagnose as module
from wetread.workflows.batch import label as labelling
from wetread.workflows.batch import state as batch_state
from wetread.workflows.batch.cohort import read_cohort
from wetread.workflows.mri.diagnose import diagnose
from wetread.workflows.workers.failures import Failure
from wetread.workflows.workers.tasks import run_tasks


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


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
        yield json.loads(wait_for(lambda: file.exists() and file.read_text()))["address"]
    finally:
        for process in [each for own in started for each in (own, *own.children(recursive=True))]:
            process.kill()


def test_kill_9_then_a_rerun_finishes_with_the_results_of_single_runs(
    cohort, single, tmp_path, run_wetread
):
    (cohort / "c" / "t1.nii.gz").rename(cohort / "c" / "SURNAME_t1.nii.gz").write_text("corrupt")
    out = tmp_path / "out"
    arguments = ["batch", cohort, "-o", out, "--workers", "1"]
    first = psutil.Popen([sys.executable, "-m", "wetread", *arguments], stderr=subprocess.DEVNULL)
    wait_for((out / "a" / batch_state.RECEIPT).exists)
    workers = first.children()
    first.kill()
    first.wait()
    wait_for(
        lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers)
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


def test_bids_sessions_are_studies(tmp_path):
    for folder in ("sub-1/ses-a/anat", "sub-1/ses-b/anat", "sub-2/anat", "code", "derivatives/x"):
        (tmp_path / "bids" / folder).mkdir(parents=True)
    (tmp_path / "bids/dataset_description.json").write_text("{}")
    ids = [member.id for member in read_cohort(tmp_path / "bids", tmp_path / "out")]
    assert ids == ["sub-1_ses-a", "sub-1_ses-b", "sub-2"]


def test_folders_that_name_their_patient_get_other_ids(tmp_path):
    image, folder = (
        Image(np.ones((2, 2, 2), np.float32), Grid.centred((2, 2, 2), 1)),
        tmp_path / "in",
    )
    for name in ("Test_Patient_2024", "TEST0001", "case7", "test_3"):
        write_series(image, Sequence.T1, folder / name)
    write_series(image, Sequence.T1, folder / "P0042", PatientName="P0042", PatientID="P0042")
    shutil.make_archive(folder / "PATIENT, TEST", "zip", folder / "case7")
    ids = [member.id for member in read_cohort(folder, tmp_path / "out")]
    assert [name for name in ids if not name.startswith("study-")] == ["P0042", "case7"]
    assert "TEST0001" in [member.id for member in read_cohort(folder, tmp_path / "out", True)]


def test_what_may_be_a_study_is_not_left_out_in_silence(tmp_path, monkeypatch):
    (tmp_path / "in/a").mkdir(parents=True)
    for name in ("b.7z", "c.tar.gz", "d_t1.nii", "notes.txt"):
        (tmp_path / "in" / name).touch()
    monkeypatch.setattr(module, "run_tasks", lambda *_: nullcontext([]))
    [warning] = wetread.batch(tmp_path / "in", tmp_path / "out").warnings
    assert "left out: 3." in warning


def test_there_are_no_more_workers_than_a_containers_memory_allows(tmp_path, monkeypatch):
    (tmp_path / "limit").write_text(f"{3 << 30}\n")
    monkeypatch.setattr("wetread.core.host.memory._CONTAINER_LIMITS", [tmp_path / "limit"])
    monkeypatch.setattr("wetread.workflows.workers.tasks.allowed_cores", lambda: 8)
    with run_tasks(lambda _: os.getpid(), range(3), None, None) as finished:
        assert len({worker for _, worker in finished}) == 1


def export_named_by_accession(cohort, study="test"):
    image = Image(np.ones((2, 2, 2), np.float32), Grid.centred((2, 2, 2), 1))
    write_series(image, Sequence.T1, cohort / "0012345", study)
    return cohort


def test_an_id_does_not_follow_from_the_folders_name_but_stays_the_same(tmp_path):
    def id_of(cohort):
        return read_cohort(cohort, tmp_path / "out")[0].id

    first = id_of(export_named_by_accession(tmp_path / "first"))
    assert id_of(export_named_by_accession(tmp_path / "exported_again")) == first
    assert id_of(export_named_by_accession(tmp_path / "other", "another UID")) != first

    of_release_0_4 = f"study-{hashlib.sha256(b'0012345').hexdigest()[:10]}"
    assert first != of_release_0_4
    (tmp_path / "out" / of_release_0_4).mkdir(parents=True)
    assert id_of(tmp_path / "first") == of_release_0_4


def test_the_table_of_ids_leads_to_the_studies_and_stays_out_of_the_results(tmp_path, monkeypatch):
    cohort, output = export_named_by_accession(tmp_path / "in"), tmp_path / "out"
    monkeypatch.setattr(module, "run_tasks", lambda *_: nullcontext([]))
    with pytest.raises(InputError, match="would be shared"):
        wetread.batch(cohort, output, ids=output / "ids.csv")
    wetread.batch(cohort, output, ids=tmp_path / "ids.csv")
    [member] = read_cohort(tmp_path / "ids.csv", output)
    assert ([member.id], member.path) == (list(summary(output)), cohort / "0012345")


@pytest.mark.parametrize("rows", ["../x,s", "a,s\nA,t", ",s", "summary.csv,s", "a,out/a", "a,."])
def test_ids_and_paths_that_would_do_harm_are_refused(tmp_path, rows):
    (tmp_path / "cohort.csv").write_text(f"id,path\n{rows}\n")
    with pytest.raises(InputError):
        wetread.batch(tmp_path / "cohort.csv", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.fixture
def reports(tmp_path, monkeypatch):
    monkeypatch.setattr("wetread.workflows.reports.inputs._BATCH_REPORTS", 10)
    texts = ["No hemorrhage.", "Acute left subdural hematoma.", "", "Old right cerebellar infarct."]
    rows = "".join(f"{number:03},{texts[number % 4]}\n" for number in range(45))
    (tmp_path / "reports.csv").write_text(f"id,text\n{rows}")
    wetread.label(tmp_path / "reports.csv", tmp_path / "single.csv", evidence=True)
    return tmp_path / "reports.csv"


@pytest.mark.parametrize("on_dask", [False, True])
def test_sharded_labels_equal_a_single_run_and_resume(reports, tmp_path, on_dask, request):
    where = {"scheduler": request.getfixturevalue("scheduler")} if on_dask else {"workers": 1}
    out = tmp_path / "labels.csv"
    labelling.batch_label(reports, out, evidence=True, **where)
    assert out.read_text() == (tmp_path / "single.csv").read_text()
    before = {(file, file.stat().st_mtime_ns) for file in Path(f"{out}.shards").glob("*.shard")}
    reports.write_text(reports.read_text().replace("044,No hemorrhage.", "044,Skull fracture."))
    labelling.batch_label(reports, out, evidence=True, **where)
    after = {(file, file.stat().st_mtime_ns) for file in Path(f"{out}.shards").glob("*.shard")}
    assert (len(before & after), len(after)) == (4, 5)
    assert "Skull fracture." in out.read_text()


def test_a_failed_shard_keeps_its_rows_without_labels(reports, tmp_path, monkeypatch):
    def first_fails(work, tasks, _):
        return ((task, work(task) if n else Failure("died")) for n, task in enumerate(tasks))

    monkeypatch.setattr("wetread.workflows.workers.tasks._locally", first_fails)
    counts = labelling.batch_label(reports, tmp_path / "labels.csv")
    assert (counts.statuses["failed"], counts.reports) == (10, 45)
    first = next(csv.DictReader((tmp_path / "labels.csv").open()))
    assert (first["id"], first["priority"], first["hemorrhage"]) == ("000", "", "")


@pytest.mark.parametrize(
    ("person", "name"),
    [
        ("TÉST^PATIENT", "Test 2024"),
        ("TE^ST", "st_te"),
        ("=試験^患者", "試験患者"),
        ("A^TEST", "0012345"),
    ],
)
def test_a_name_is_found_however_it_is_spelled_or_packed(tmp_path, person, name):
    image = Image(np.ones((2, 2, 2), np.float32), Grid.centred((2, 2, 2), 1))
    headers = {"PatientName": person, "SpecificCharacterSet": "ISO_IR 192"}
    write_series(image, Sequence.T1, tmp_path / "series", **headers)
    shutil.make_archive(tmp_path / "in" / name / "1", "zip", tmp_path / "series")
    shutil.make_archive(tmp_path / "in" / name, "zip", tmp_path / "in" / name)
    ids = [member.id for member in read_cohort(tmp_path / "in", tmp_path / "out")]
    assert [own[:6] for own in ids] == ["study-"] * 2


def test_a_mistyped_file_fails_its_study_but_a_finding_does_not(tmp_path):
    (tmp_path / "a.csv").write_text("id,path,flair\na,s,s/flair.ni\nb,s,increased\nc,s,n/a\n")
    members = read_cohort(tmp_path / "a.csv", tmp_path / "out")
    assert [bool(member.fault) for member in members] == [True, False, False]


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
