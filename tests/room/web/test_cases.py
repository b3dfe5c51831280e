import csv
import io
import json
import re
import shutil
from unittest.mock import ANY

import pytest
from dicom_exports import write
from hypothesis import given
from hypothesis import strategies as st

import wetread
from wetread.core.errors import InputError
from wetread.room.cases import case_files
from wetread.room.cases.cases import rank_afresh
from wetread.room.jobs import studies as study_jobs
from wetread.room.store import cases

CASE = "/api/cases/1"
NOTHING = {"flair": "normal", "restricted_diffusion": "no"}


def table(client, name, **parameters):
    text = client.get(f"/api/exports/{name}.csv", params=parameters).text
    return list(csv.DictReader(io.StringIO(text)))


def test_the_result_is_that_of_the_command_line(diagnosed):
    written = json.loads((diagnosed.room.case_folder(1) / "result" / "result.json").read_text())
    shown = diagnosed.json("GET", CASE)["result"]
    assert shown["features"] == {**written["features"], "sex": "female", "acuity": "subacute"}
    assert shown["measurements"] == written["measurements"] and shown.keys() == written.keys()
    unknown = diagnosed.json("PATCH", f"{CASE}/features", {"sex": None, "acuity": None})["result"]
    assert unknown == written


def test_a_correction_reranks_and_can_be_undone(diagnosed):
    before = diagnosed.json("GET", CASE)
    after = diagnosed.json("PATCH", f"{CASE}/features", {"Enhancement": "Yes"})["result"]
    assert after["differential"] != before["result"]["differential"]
    assert after["overrides"][0] == {
        "feature": "enhancement",
        "extracted": None,
        "value": "yes",
        "implied": False,
    }
    assert "overridden; was unknown" in diagnosed.get(f"{CASE}/page").text
    assert diagnosed.json("PATCH", f"{CASE}/features", {"enhancement": None}) == before
    diagnosed.json("PATCH", f"{CASE}/features", NOTHING)
    assert diagnosed.json("DELETE", f"{CASE}/features") == {**before, "revision": ANY}
    assert diagnosed.patch(f"{CASE}/features", json={"t1": "purple"}).status_code == 422


def test_a_case_with_missing_sequences_is_never_normal(diagnosed):
    case = diagnosed.json("PATCH", f"{CASE}/features", NOTHING)
    assert case["result"]["differential"][0]["diagnosis"] == "normal"
    assert case["priority"] != "normal"


def test_blinding_hides_every_result_until_this_reader_has_answered(diagnosed):
    leader = diagnosed.json("GET", CASE)["result"]["differential"][0]["name"]
    diagnosed.json("PATCH", CASE, {"final_diagnosis": "wernicke", "blinded": True})

    def seen_by(reader):
        paths = ["/cases", "/cases/1", "/worklist", "/api/cases", CASE, f"{CASE}/page"]
        pages = [diagnosed.get(path, params={"reader": reader}).text for path in paths]
        # The list to choose from names every diagnosis.
        text = "".join(page.split("<datalist")[0] for page in pages)
        signs = (leader, "Wernicke", "wernicke", 'outline increased" d=', "restricted diffusion")
        return {sign for sign in signs if sign in text}

    assert seen_by("AB") == set() and diagnosed.names(search=leader) == []
    assert diagnosed.patch(f"{CASE}/features", json=NOTHING).status_code == 409
    readings = f"{CASE}/readings?reader=AB"
    assert diagnosed.post(readings, json={"diagnoses": ["wernicke"] * 2}).status_code == 422
    assert diagnosed.post(readings, json={"diagnoses": ["wernicke"]}).status_code == 201
    assert len(seen_by("ab")) == 5 and seen_by("CD") == seen_by("") == set()
    assert diagnosed.post(readings, json={"diagnoses": [leader]}).status_code == 409


def test_exports_feed_train_and_evaluate(diagnosed, tmp_path):
    assert table(diagnosed, "cases") == []
    diagnosed.json("PATCH", f"{CASE}/features", {"enhancement": "yes"})
    diagnosed.json("PATCH", CASE, {"final_diagnosis": "Wernicke encephalopathy", "blinded": True})
    reading = {"diagnoses": ["normal", "wernicke"], "group": "resident"}
    diagnosed.json("POST", f"{CASE}/readings", reading, reader="=AB")
    [corrected], [extracted] = (
        table(diagnosed, "cases"),
        table(diagnosed, "cases", features="extracted"),
    )
    assert (corrected["enhancement"], extracted["enhancement"]) == ("yes", "")
    assert extracted["acuity"] == "subacute" and "Zyxwvut" not in corrected.values()
    assert table(diagnosed, "readers")[0]["reader"] == "'=AB"

    for name in ("cases", "readers"):
        (tmp_path / f"{name}.csv").write_bytes(diagnosed.get(f"/api/exports/{name}.csv").content)
    cases, readers = tmp_path / "cases.csv", tmp_path / "readers.csv"
    assert wetread.train_differential(cases).cases == 1
    assert "resident" in repr(wetread.evaluate_differential(cases, readers=readers, resamples=100))


def test_a_deleted_case_leaves_no_trace(diagnosed):
    diagnosed.json("PATCH", CASE, {"blinded": True})
    diagnosed.json("POST", f"{CASE}/readings", {"diagnoses": ["normal"]}, reader="Zyxwvut")
    assert diagnosed.files_with(b"zyxwvut") and diagnosed.files_with(b"left_putamen")
    diagnosed.json("DELETE", CASE)
    assert diagnosed.files_with(b"zyxwvut") == diagnosed.files_with(b"left_putamen") == []
    assert not list(diagnosed.room.folder.glob("*/*"))
    assert diagnosed.put(f"{CASE}/files/late.nii", content=b"x").status_code == 404
    assert diagnosed.json("POST", "/api/cases", {}) == {"id": 2}


def test_a_failed_second_diagnosis_keeps_the_result_and_its_readings(diagnosed):
    diagnosed.json("PATCH", CASE, {"blinded": True, "final_diagnosis": "wernicke"})
    diagnosed.json("POST", f"{CASE}/readings", {"diagnoses": ["normal"]}, reader="AB")
    diagnosed.json("PATCH", CASE, {"blinded": False})
    before = diagnosed.json("PATCH", f"{CASE}/features", NOTHING)
    diagnosed.put(f"{CASE}/files/flair.nii.gz", content=b"no image")
    diagnosed.json("POST", f"{CASE}/diagnosis", {"series": {"dwi": "none", "adc": "none"}})
    diagnosed.work()
    case = diagnosed.json("GET", CASE)
    assert case["state"] == "failed" and case["message"].startswith("flair.nii.gz")
    assert (case["result"], case["series"]) == (before["result"], before["series"])
    assert case["priority"] in ("unranked", "urgent") and "diagnosed again" in case["reason"]
    assert (diagnosed.room.case_folder(1) / "result" / "result.json").exists()
    assert len(table(diagnosed, "cases")) == len(table(diagnosed, "readers")) == 1
    page = diagnosed.get("/cases/1").text
    assert "this is the earlier result" in page and "Let wetread choose" not in page


def test_a_scan_of_unknown_kind_can_be_named_by_the_user(client, demo_inputs):
    client.json("POST", "/api/cases", {"history": "Fever for two days."})
    client.put(f"{CASE}/files/scan.nii.gz", content=(demo_inputs[0] / "flair.nii.gz").read_bytes())
    client.json("POST", f"{CASE}/diagnosis")
    client.work()
    case = client.json("GET", CASE)
    assert "Choose the series" in case["message"] and "--" not in case["message"]
    client.json("POST", f"{CASE}/diagnosis", {"series": {"flair": case["series"][0]["series"]}})
    client.work()
    result = client.json("GET", CASE)["result"]
    assert list(result["sequences"]) == ["flair"] and result["features"]["fever"] == "yes"
    assert result == json.loads((client.room.case_folder(1) / "result/result.json").read_text())


def test_the_demo_is_offered_and_added_once(client, demo_inputs, monkeypatch):
    def copy_inputs(folder):
        return shutil.copytree(demo_inputs[0], folder / "study"), demo_inputs[1]

    monkeypatch.setattr(study_jobs, "write_demo_inputs", copy_inputs)
    monkeypatch.setattr(study_jobs, "write_demo_tumor", lambda folder: copy_inputs(folder / "2")[0])
    monkeypatch.setattr(study_jobs, "run_diagnosis", lambda *arguments: "passed over")
    assert "Load the demo" in client.get("/").text
    lists = []
    for _ in range(2):
        client.json("POST", "/api/demo")
        client.work()
        lists.append(client.names())
    assert lists[0] == lists[1]
    assert {"Simulated study", "Second simulated study", "demo-1"} <= set(lists[0])
    assert client.get("/").url.path == "/worklist"

    own = client.report("Normal head CT.")["id"]
    for id, exported in ((1, ["demo-1"]), (own, ["A1"])):
        client.json("PUT", f"/api/reports/{id}/review", {})
        assert [row["id"] for row in table(client, "labels")] == exported


def test_the_limits_of_a_case(client, monkeypatch):
    for age in ("old", "9 months"):
        assert client.post("/api/cases", json={"features": {"age": age}}).status_code == 422
    client.json("POST", "/api/cases", {})
    assert client.post(f"{CASE}/diagnosis").status_code == 409
    monkeypatch.setattr(case_files, "MOST_BYTES", 10)
    names = ["a/b", "a", "a/b/c", "%2E%2E/x", "c"]
    statuses = [client.put(f"{CASE}/files/{name}", content=b"12345").status_code for name in names]
    assert statuses == [204, 422, 422, 422, 204]
    assert client.put(f"{CASE}/files/d", content=b"1").status_code == 413


def test_a_bundle_adds_each_of_its_files_or_says_why_not(client):
    def send(listed, content):
        body = json.dumps(listed).encode() + b"\n" + content
        return client.post(f"{CASE}/bundles", content=body).status_code

    client.json("POST", "/api/cases", {})
    assert send([["a/1", 2], ["empty", 0], ["a/2", 3]], b"1\n345") == 204
    assert send([["b", 2]], b"123") == send([["c", 1], ["../d", 1]], b"12") == 422
    assert send([[f"e{n}", 0] for n in range(201)], b"") == 413
    assert send([["f", 1], ["a", 1], ["g", 1]], b"678") == 422
    with client.room.database.reading() as db:
        assert (cases.get(db, 1).files, cases.get(db, 1).bytes) == (4, 6)
    folder = client.room.case_folder(1) / "input"
    stored = {f.relative_to(folder).as_posix(): f for f in folder.rglob("*") if f.is_file()}
    contents = {name: file.read_bytes() for name, file in stored.items()}
    assert contents == {"a/1": b"1\n", "empty": b"", "a/2": b"345", "f": b"6"}


@given(st.text("./\\a: \0é") | st.text())
def test_no_name_leads_out_of_the_folder(name):
    try:
        path = case_files.relative_path(name)
    except InputError:
        return
    assert path.as_posix() == name and not path.is_absolute() and ".." not in path.parts


@pytest.mark.parametrize("pair", [("wernicke", "percheron_infarct"), ("", ""), ("normal",) * 2])
def test_the_differential_without_images(client, pair):
    features = {"age": 50, "flair": "increased", "thalamus": "yes", "bilateral": True}
    answer = client.json("POST", "/api/differential", {"features": features, "compare": pair})
    expected = wetread.differential(features)
    assert answer["differential"] == expected.to_json()["differential"]
    first, second = (answer["comparison"][side]["diagnosis"] for side in ("first", "second"))
    assert first == (pair[0] or expected.ranking[0].diagnosis) != second
    ratios = [each.likelihood_ratio for each in wetread.compare(expected.features, first, second)]
    assert [each["likelihood_ratio"] for each in answer["comparison"]["evidence"]] == ratios


def test_a_correction_that_makes_a_case_critical_reopens_it(diagnosed):
    seen = diagnosed.json("PATCH", f"{CASE}/features", NOTHING)
    diagnosed.json("PUT", "/api/worklist/1/acknowledgement")
    stroke = {"acuity": "acute", "restricted_diffusion": "yes", "flair": "increased"}
    stroke |= {"thalamus": "yes", "caudate": "no", "putamen": "no"}
    assert diagnosed.json("PATCH", f"{CASE}/features", stroke)["priority"] == "critical"
    assert diagnosed.names() == ["Zyxwvut"]
    stale = diagnosed.put("/api/worklist/1/acknowledgement", json={"revision": seen["revision"]})
    assert stale.status_code == 409


def test_the_extracted_export_ranks_as_the_page_did(diagnosed, tmp_path):
    with diagnosed.room.database.writing() as db:  # so that the doubt is large enough to matter
        case = cases.get(db, 1)
        case.result["inputs"]["soft"] |= {"restricted_diffusion": {"yes": 0.55, "no": 0.45}}
        cases.save(db, case)
    diagnosed.json("PATCH", CASE, {"final_diagnosis": "wernicke"})
    shown = diagnosed.json("PATCH", f"{CASE}/features", {"fever": "yes"})["result"]["differential"]
    diagnosed.json("PATCH", f"{CASE}/features", {"enhancement": "yes"})
    export = diagnosed.get("/api/exports/cases.csv?features=extracted")
    assert "cases-extracted.csv" in export.headers["content-disposition"]
    [row] = csv.DictReader(io.StringIO(export.text))

    def chances(row):
        ranked = wetread.differential([row])
        by_key = dict(zip(ranked.diagnoses, ranked.probabilities[0], strict=True))
        return [by_key[each["diagnosis"]] for each in shown[:5]]

    expected = pytest.approx([each["probability"] for each in shown[:5]], rel=1e-3)
    assert chances(row) == expected != chances({**row, "soft_evidence": ""})
    with pytest.raises(InputError, match="column soft_evidence"):
        chances({**row, "soft_evidence": "[1]"})


@pytest.mark.parametrize("pair", [("bilateral", "symmetric"), ("both_sides", "mirror_image")])
def test_of_one_sided_and_symmetric_the_later_click_wins(diagnosed, pair):
    bilateral, symmetric = pair
    for name, state in ((bilateral, "no"), (symmetric, "yes"), (bilateral, "no")):
        features = diagnosed.json("PATCH", f"{CASE}/features", {name: state})["result"]["features"]
        assert features[name] == state
        assert (features[bilateral], features[symmetric]) != ("no", "yes")
    both = diagnosed.patch(f"{CASE}/features", json={bilateral: "no", symmetric: "yes"})
    assert both.status_code == 422


@pytest.mark.parametrize("typed", ["CJD", "GBM", "NF1", "stroke"])
def test_a_final_diagnosis_may_be_abbreviated(client, typed):
    client.json("POST", "/api/cases", {})
    assert client.json("PATCH", CASE, {"final_diagnosis": typed})["final_diagnosis"]


def test_two_studies_in_one_upload_can_be_told_apart(client, tmp_path):
    client.json("POST", "/api/cases", {})
    for sequence, day in (("t1", "20200304"), ("flair", "20240506")):
        dates = {"StudyDate": day, "AcquisitionDate": day, "AcquisitionTime": "093000"}
        for file in write(tmp_path / day, sequence, study=day, **dates):
            client.put(f"{CASE}/files/{day}/{file.name}", content=file.read_bytes())
    client.json("POST", f"{CASE}/diagnosis")
    client.work()
    page = client.get("/cases/1").text
    assert "The study holds 2 studies" in page
    assert re.search("Study 1 .*2020-03-04.*T1", page) and re.search(
        "Study 2 .*2024-05-06.*FLAIR", page
    )


def test_a_bad_field_of_the_differential_says_so_and_the_rest_is_ranked(client):
    page = client.get("/differential?age=54M&thalamus=yes&flair=increased")
    assert page.is_success and "thalamus involved" in page.text.lower()
    assert re.search(r'value="54M" aria-invalid[^<]*<small class="fault"[^>]*>Age must', page.text)


def test_another_table_lowers_no_open_case(diagnosed, monkeypatch):
    def standing():
        case = diagnosed.json("GET", "/api/cases/1")
        return case["priority"], case["reason"]

    monkeypatch.setattr(
        "wetread.room.cases.cases.case_priority", lambda *_: ("critical", "by one table")
    )
    rank_afresh(diagnosed.room)
    monkeypatch.setattr(
        "wetread.room.cases.cases.case_priority", lambda *_: ("routine", "by another")
    )
    monkeypatch.setattr("wetread.room.cases.cases.__version__", "later")
    rank_afresh(diagnosed.room)
    diagnosed.json("PATCH", "/api/cases/1", {"name": "Renamed"})
    assert standing() == ("critical", "by one table; kept from an earlier table")
    diagnosed.json("PATCH", "/api/cases/1/features", {"acuity": "chronic"})
    assert standing() == ("routine", "by another")
