import pytest

from wetread.reports.labeler import Labeler
from wetread.room.reports import reports

BLEED, NORMAL = "Acute left subdural hematoma.", "Normal head CT."
CHRONIC = "Old right cerebellar infarct."


def acknowledgement(receipt):
    return f"/api/worklist/{receipt['id']}/acknowledgement"


def test_the_worklist_goes_by_priority_and_then_by_waiting_time(client):
    texts = [NORMAL, CHRONIC, BLEED, "", "A tiny bleed cannot be excluded.", BLEED]
    sent = [{"text": text, "accession": f"A{n}"} for n, text in enumerate(texts, 1)]
    client.json("POST", "/api/reports/batch", {"reports": sent})
    items = client.json("GET", "/api/worklist")["items"]
    assert [item["name"] for item in items] == ["A3", "A6", "A5", "A4", "A2", "A1"]
    assert items[3]["priority"] == "unranked"
    assert items[0]["findings"]["hemorrhage"]["evidence"] == BLEED
    assert f'data-findings="hemorrhage">{BLEED}</mark>' in client.get("/worklist").text
    assert client.names(finding="hemorrhage") == ["A3", "A6", "A5"]
    assert client.names(search="cerebellar") == client.names(priority="routine") == ["A2"]
    assert client.names(after=client.json("GET", "/api/worklist", limit=4)["after"]) == ["A2", "A1"]


def test_acknowledging_and_undoing_it(client):
    first, _ = client.report(BLEED, "A1"), client.report(BLEED, "A2")
    client.json("PUT", acknowledgement(first), reader="AB")
    assert (client.names(), client.names(show="acknowledged")) == (["A2"], ["A1"])
    assert client.json("GET", f"/api/reports/{first['id']}")["acknowledged_by"] == "AB"
    client.json("DELETE", acknowledgement(first))
    assert client.names() == ["A1", "A2"]


def test_a_correction_replaces_its_predecessor_and_must_be_seen_again(client):
    first = client.report(NORMAL, stage="final")
    client.json("PUT", acknowledgement(first), {"revision": 1})
    corrected = client.report(BLEED, stage="corrected")
    assert (corrected["id"], corrected["outcome"]) == (first["id"], "updated")
    assert client.put(acknowledgement(first), json={"revision": 1}).status_code == 409
    assert client.names(priority="critical") == ["A1"] and client.names(search="normal") == []

    assert client.report(NORMAL, stage="final", issued="20240507")["outcome"] == "duplicate"
    stored = client.json("GET", f"/api/reports/{first['id']}")
    assert stored["text"] == BLEED
    assert [version["text"] for version in stored["versions"]] == [NORMAL, BLEED]


def test_a_resend_does_not_reopen(client):
    receipt = client.report(BLEED)
    client.json("PUT", acknowledgement(receipt))
    assert client.report(BLEED) == {**receipt, "outcome": "duplicate"}
    assert client.report(BLEED, stage="final")["outcome"] == "updated"
    assert client.names() == []


def test_a_correction_may_go_back_to_an_earlier_text(client):
    for day, text in enumerate([BLEED, NORMAL, BLEED], 1):
        receipt = client.report(text, stage="corrected", issued=f"2024050{day}")
    assert (receipt["outcome"], receipt["priority"]) == ("updated", "critical")


@pytest.mark.parametrize(
    ("first", "text", "stage", "priority"),
    [
        (NORMAL, "On review there is a thin acute subdural hematoma.", "addendum", "critical"),
        (BLEED, "Discussed with the ward.", "addendum", "critical"),
        (BLEED, NORMAL, "preliminary", "critical"),
        (BLEED, "", "corrected", "critical"),
        (NORMAL, "", "corrected", "unranked"),
        (NORMAL, NORMAL, "cancelled", "unranked"),
    ],
)
def test_later_messages_about_a_final_report(client, first, text, stage, priority):
    client.report(first, stage="final")
    assert client.report(text, stage=stage)["priority"] == priority
    assert client.names() == ["A1"]


def test_two_patients_with_one_accession_are_kept_apart(client):
    client.report(BLEED, patient="TEST0001")
    assert client.report(NORMAL, patient="TEST0002")["outcome"] == "new"
    assert client.files_with(b"TEST0001") == []


def test_a_text_that_trips_the_labeler_is_unranked_and_costs_no_other(client, monkeypatch):
    label = Labeler.label
    monkeypatch.setattr(
        Labeler, "label", lambda s, texts, exams: 1 / 0 if "x" in texts else label(s, texts)
    )
    batch = {"reports": [{"text": "x"}, {"text": BLEED}]}
    receipts = client.json("POST", "/api/reports/batch", batch)
    assert [receipt["priority"] for receipt in receipts] == ["unranked", "critical"]


def upload(client, name, content):
    job = client.post("/api/imports", params={"name": name}, content=content).json()
    client.work()
    return client.json("GET", f"/api/jobs/{job['id']}")


def test_files_are_imported_once_and_not_kept(client, oru):
    table = f"Export\n\nPatient Name;Report Text\nTEST^PATIENT;{BLEED}\n;{NORMAL}\n".encode(
        "utf-16"
    )
    assert "2 new" in upload(client, "export é.csv", table)["message"]
    assert "2 already here" in upload(client, "again.csv", table)["message"]
    assert "1 new" in upload(client, "other.csv", f"text\n{CHRONIC}\n")["message"]
    messages = oru("A1", NORMAL, "P") + oru("A1", BLEED)
    assert "1 new, 1 updated" in upload(client, "feed.hl7", messages)["message"]
    assert client.names(priority="critical") == ["1", "A1"]
    assert client.files_with(b"TEST^PATIENT") == []


def test_a_bad_file_fails_with_its_own_name_and_a_remedy(client):
    job = upload(client, "wrong.csv", "a,b\n1,2\n")
    assert job["state"] == "failed" and job["message"].startswith("wrong.csv")
    assert "'text'" in job["message"] and "--" not in job["message"]


def test_a_deleted_report_leaves_no_trace(client):
    id = client.report(f"{BLEED} Zyxwvut.")["id"]
    client.report(NORMAL, "A2")
    client.json("PUT", f"/api/reports/{id}/review", {})
    assert client.files_with(b"zyxwvut")
    client.json("DELETE", f"/api/reports/{id}")
    assert client.files_with(b"zyxwvut") == [] and client.names() == ["A2"]


@pytest.mark.parametrize(
    ("earlier", "stage"),
    [("final", "preliminary"), ("corrected", "final"), ("corrected", "")],
)
def test_a_bleed_in_a_newer_version_of_a_lower_stage_is_not_hidden(client, earlier, stage):
    for accession, issued, priority in (
        ("A1", "20240507", "critical"),
        ("A2", "20240505", "normal"),
    ):
        client.json(
            "PUT",
            acknowledgement(client.report(NORMAL, accession, stage=earlier, issued="20240506")),
        )
        assert client.report(BLEED, accession, stage=stage, issued=issued)["priority"] == priority
    assert client.names() == ["A1"]


def test_a_cancelled_report_gives_way_to_the_next(client):
    for stage in ("final", "cancelled"):
        client.report(NORMAL, stage=stage)
    id = client.report(BLEED, stage="preliminary")["id"]
    assert client.json("GET", f"/api/reports/{id}")["text"] == BLEED


def test_accessions_that_a_spreadsheet_rounded_join_nothing(client):
    table = f"accession,text\n1.23457E+11,{BLEED}\n1.23457E+11,{NORMAL}\n"
    assert "2 new" in upload(client, "a.csv", table)["message"]
    assert "2 already here" in upload(client, "a.csv", table)["message"]


def test_past_the_most_versions_each_report_stands_alone(client, monkeypatch):
    monkeypatch.setattr(reports, "MOST_VERSIONS", 2)
    batch = {"reports": [{"text": f"{BLEED} {n} mm.", "accession": "1"} for n in range(4)]}
    for outcomes in (["new", "updated", "new", "new"], ["duplicate"] * 4):
        assert [r["outcome"] for r in client.json("POST", "/api/reports/batch", batch)] == outcomes


def test_a_misspelled_finding_is_not_an_empty_list(client):
    assert client.get("/api/worklist?finding=haemorrhage").status_code == 422


def test_a_failed_import_stays_on_the_worklist_until_it_is_dismissed(client):
    upload(client, "wrong.csv", "a,b\n1,2\n")
    assert "Not imported. wrong.csv" in client.get("/worklist").text
    client.json("DELETE", "/api/imports")
    assert "wrong.csv" not in client.get("/worklist").text


def test_a_large_file_is_labelled_ahead_just_as_a_small_one_is(make_client, tmp_path, monkeypatch):
    texts = ["Acute left subdural hematoma, 4 mm.", "<p>Normal brain.</p>", "", "Clear lungs."]
    rows = [f"A{1 + n % 7},{text!r}".replace("'", '"') for n, text in enumerate(texts * 3)]
    monkeypatch.setattr("wetread.workflows.reports.inputs._BATCH_REPORTS", 2)
    shown = []
    for limit in (10**6, 0):
        monkeypatch.setattr("wetread.room.jobs.imports._PARALLEL_BYTES", limit)
        client = make_client()
        client.post("/api/imports?name=a.csv", content="\n".join(["accession,text", *rows]))
        client.work()
        items = client.json("GET", "/api/worklist")["items"]
        shown.append([[each[key] for key in ("name", "reason", "findings")] for each in items])
        for each in items:
            client.json("DELETE", f"/api/reports/{each['id']}")
    assert len(shown[0]) == 7
    assert shown[0] == shown[1]
