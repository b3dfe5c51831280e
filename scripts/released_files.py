"""Store a small file of each format, for tests/released. Run it with the release that is to write.

    python scripts/released_files.py tests/released

It needs the `train` and `dev` extras. Files that are there already stay as they are. The inputs
are the demo's simulated study and made-up reports.
"""

import csv
import gzip
import json
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import httpx2 as httpx
import numpy as np
import torch

import wetread
from wetread.mri.networks.export import to_onnx
from wetread.mri.networks.runtime import Network, shipped
from wetread.mri.networks.unet import UNet
from wetread.reports.priority import shipped_rules_text
from wetread.workflows.demo import write_demo_inputs, write_demo_tumor
from wetread.workflows.label import load_labeler

METHODS = ("adapted", "logistic", "svm", "forest", "mlp", "ensemble")
UNSEEN = ["Left frontal zorp. No fracture.", "There is an empyema.", "Mild atrophy."]
CASE = {"age": 60, "acuity": "subacute", "restricted_diffusion": "yes", "caudate": "yes"}


def study(work):
    """A batch's result and receipt. Gives the study's folder."""
    scans = shutil.copytree(
        write_demo_inputs(work / "demo")[0],
        work / "cohort" / "one",
        ignore=shutil.ignore_patterns("t[12]*", "gre*"),
    )
    wetread.batch(scans.parent, work / "batch", workers=1)
    shutil.copy(work / "batch/one/result.json", work / "out")
    shutil.copy(work / "batch/one/.receipt.json", work / "out/receipt.json")
    return scans


def settings(out):
    """Thresholds and priority rules, each with an edit of the user's, and the probability table."""
    thresholds = wetread.thresholds().replace("caudate = 4.0", "caudate = 7.25", 1)
    (out / "thresholds.toml").write_text(thresholds, "utf-8")
    rules = shipped_rules_text().replace('reason = "herniation"', 'reason = "our own words"', 1)
    (out / "priority.toml").write_text(rules, "utf-8")
    wetread.table(out / "table.csv")
    leader = wetread.differential(CASE, table=out / "table.csv").ranking[0].diagnosis
    (out / "whole_table.csv.gz").write_bytes(
        gzip.compress((out / "table.csv").read_bytes(), mtime=0)
    )
    (out / "table.csv").unlink()
    return {"case": CASE, "leader": leader}


def labelers(work, out):
    """A model of each method, with a finding of the user's own; and a table of labels."""
    with (work / "labelled.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "hemorrhage", "abscess"])
        for at in range(24):
            bleed = "Left frontal zorp." if at % 3 == 0 else "No bleed."
            abscess = "There is an empyema." if at % 4 == 0 else "No abscess."
            writer.writerow([f"{bleed} {abscess} Image {at}.", at % 3 == 0, at % 4 == 0])
    said = {}
    for method in METHODS:
        model = out / f"labeler_{method}.npz"
        wetread.train_labeler(
            work / "labelled.csv", model, method=method, findings="abscess=empyema"
        )
        said[method] = [
            [labels.findings[key].probability for key in ("hemorrhage", "abscess")]
            for labels in load_labeler(model).label(UNSEEN)
        ]
    wetread.label(work / "demo/simulated_reports.csv", out / "labels.csv")
    return {"texts": UNSEEN, "probabilities": said}


def network(out):
    """The FLAIR detector's plan and inputs, in a tiny network that has learned nothing."""
    torch.manual_seed(0)
    plan = shipped("flair").plan
    plan = replace(plan, architecture=replace(plan.architecture, widths=(2, 2)))
    (out / "flair.onnx").write_bytes(to_onnx(UNet(plan.architecture), plan))
    shape = (plan.architecture.channels, 8, 8, 8)
    given = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    return Network((out / "flair.onnx").read_bytes())(given)[:, 1, 2, 3].tolist()


@contextmanager
def served(folder):
    line = [sys.executable, "-m", "wetread", "serve", "--data", folder, "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for each in server.stdout if (found := re.search(r"http\S+", each)))
            with httpx.Client(base_url=f"{url}/api", timeout=60, trust_env=False) as http:
                yield lambda *request, **given: http.request(*request, **given).raise_for_status()
        finally:
            server.terminate()


def wait(ask, path):
    while ask("GET", path).json()["state"] in ("queued", "running"):
        time.sleep(0.5)


def diagnosed(ask, case, scans):
    """Gives the new case's path."""
    path = f"/cases/{ask('POST', '/cases', json=case).json()['id']}"
    for scan in scans:
        ask("PUT", f"{path}/files/{scan.name}", content=scan.read_bytes())
    ask("POST", f"{path}/diagnosis")
    wait(ask, path)
    return path


def room(work, scans, out):
    """A reading room with something in each table. Gives what its API showed."""
    with served(work / "room") as ask:
        new = {"name": "Simulated", "features": {"age": 67}, "history": "Rapid dementia."}
        diagnosed(ask, new, sorted(scans.iterdir()))
        ask("PATCH", "/cases/1/features", json={"enhancement": "no"})
        ask("PATCH", "/cases/1", json={"blinded": True, "final_diagnosis": "wernicke"})
        ask(
            "POST",
            "/cases/1/readings?reader=AB",
            json={"diagnoses": ["wernicke"], "group": "fellow"},
        )
        for accession, stage, text in [
            ("A1", "preliminary", "Normal head CT."),
            ("A1", "final", "Acute left subdural hematoma, 4 mm."),
            ("A2", "", "Old left frontal infarct."),
            ("A3", "", "The lungs are clear. No pleural effusion."),
        ]:
            ask("POST", "/reports", json={"accession": accession, "stage": stage, "text": text})
        ask("PUT", "/worklist/2/acknowledgement?reader=AB")
        for reader, state in (("AB", "uncertain"), ("CD", "absent")):
            ask("PUT", f"/reports/3/review?reader={reader}", json={"findings": {"edema": state}})
        later = diagnosed(
            ask, {"name": "Later"}, [write_demo_tumor(work / "later") / "flair.nii.gz"]
        )
        ask("POST", f"{later}/changes/1?reader=AB")
        wait(ask, f"{later}/changes/1?reader=AB")
        paths = ["/cases/1?reader=AB", "/reports/2", "/reports/3", "/reports/4"]
        shown = {path: ask("GET", path).json() for path in paths}
    shown[paths[0]]["result"] = {
        key: shown[paths[0]]["result"][key] for key in ("lesions", "brain")
    }
    with closing(sqlite3.connect(work / "room/wetread.sqlite")) as db:
        db.execute("VACUUM INTO ?", [str(work / "copy.sqlite")])
    (out / "room.sqlite.gz").write_bytes(
        gzip.compress((work / "copy.sqlite").read_bytes(), mtime=0)
    )
    [changes] = (work / "room").rglob("changes.json")
    shutil.copy(changes, out)
    for name, folder in (("view", work / "room/cases/1"), ("changes_view", changes.parent)):
        view = (folder / "view.json").read_text()  # it loses its pictures and most of each outline
        (out / f"{name}.json").write_text(re.sub(r'(?<=base64,)[^"]+|(?<=z)M[^"]+', "", view))
    return shown


def main():
    target = Path(sys.argv[1], wetread.__version__)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (out := work / "out").mkdir()
        scans = study(work)
        then = {"table": settings(out), "labelers": labelers(work, out), "network": network(out)}
        if not (target / "room.sql").exists():
            then["room"] = room(work, scans, out)
        (out / "then.json").write_text(json.dumps(then) + "\n")
        target.mkdir(exist_ok=True)
        for file in out.iterdir():
            if not (target / file.name).exists():
                shutil.copyfile(file, target / file.name)


if __name__ == "__main__":
    main()
