"""No command connects anywhere unless asked to."""

import re
import signal
import subprocess
import urllib.request
from pathlib import Path

import numpy as np
import psutil
import pytest
from dicom_simulated import write_series
from tracing import HAS_STRACE, connections, traced

from wetread.core.anatomy import Region
from wetread.core.images import LabelMap
from wetread.core.sequences import Sequence
from wetread.formats.nifti import open_nifti, write_volume
from wetread.formats.tables.writing import write_table
from wetread.mri.geometry import resample
from wetread.mri.simulate.heads import STRUCTURE_OF

pytestmark = pytest.mark.skipif(not HAS_STRACE, reason="needs strace")
SUPPORT = Path(__file__).with_name("support")
ASKED_TO_CONNECT = {"pull", "push"}
JOBS = """
series cohort/one
anatomy cohort/one -o anatomy
diagnose cohort/one -o result
changes cohort/one cohort/one -o changes
export dicom cohort/one result -o objects
batch cohort -o results --workers 2
thresholds -o thresholds.toml
evaluate features results cases.csv
train thresholds results cases.csv -o thresholds.toml
evaluate masks anatomy/regions.nii.gz result/t1/regions.nii.gz
train lesions cohort --healthy cohort -o model --sequence t1 --steps 1 --batch 1
train anatomy map.nii -o model --steps 1
table -o table.xlsx
differential --flair increased -o case.html
train differential cases.csv -o tuned.csv
evaluate differential cases.csv -o evaluation --resamples 100
label reports.csv -o labels.parquet
batch-label reports.csv -o labels.csv --workers 2
export labels labels.csv -o labels.hl7
find reports.csv -o found.xlsx
prioritize cases.csv -o priorities.csv
train labeler reports.csv -o labeler.npz
evaluate labels reports.csv -o scores --method shipped
""".strip().splitlines()


def run_traced(folder, script):
    done = subprocess.run(traced(folder, "-c", script), cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return connections(folder)


def test_the_trace_sees_a_connection(tmp_path):
    script = """
import socket
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname())
"""
    assert run_traced(tmp_path, script)


def test_every_command_is_traced(command_names):
    covered = {name for name in command_names for job in JOBS if job.startswith(f"{name} ")}
    # `serve` is traced below, and `demo` in its own test.
    assert covered | {"serve", "demo"} == command_names - ASKED_TO_CONNECT


def test_the_jobs_open_no_connection(demo_inputs, template_head, tmp_path):
    [t1] = open_nifti(demo_inputs[0] / "t1.nii.gz").images()  # the quickest to search
    write_series(resample(t1, t1.grid.binned((2, 2, 4))), Sequence.T1, tmp_path / "cohort" / "one")
    ids, materials = np.array([0, 24, 4, 2, 3, 8, 16, 26, *Region], "u1"), template_head.materials
    write_volume(LabelMap(ids[STRUCTURE_OF[materials.data]], materials.grid), tmp_path / "map.nii")
    write_table(
        tmp_path / "cases.csv",
        ["id", "t1", "diagnosis", "hemorrhage"],
        [["one", "increased", "wernicke", 0.9]],
    )
    reports = [[f"{'No' if n % 2 else 'Acute'} bleed, image {n}.", 1 - n % 2] for n in range(30)]
    write_table(tmp_path / "reports.csv", ["text", "hemorrhage"], reports)
    script = f"""
import sys
sys.path.append({str(SUPPORT)!r})
from remembering import remembering_networks
from wetread.cli import app
remembering_networks().start()
for job in {JOBS}:
    assert not app(job.split(), standalone_mode=False), job
"""
    assert run_traced(tmp_path, script) == []


def test_the_reading_room_only_listens(tmp_path):
    command = traced(tmp_path, "-m", "wetread", "serve", "--port", "0", "--data", tmp_path / "room")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as tracer:
        try:
            announced = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in tracer.stdout)
            address = next(filter(None, announced))[0]
            browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for page in ("/", "/worklist"):
                assert browser.open(address + page).status == 200
        finally:
            psutil.Process(tracer.pid).children()[0].send_signal(signal.SIGTERM)
    assert "listen(" in (tmp_path / "calls.log").read_text()
    assert connections(tmp_path) == []
