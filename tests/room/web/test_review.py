import csv
import io

import wetread
from wetread.room import exports
from wetread.room.reports.review import desk

CLEAR = "FINDINGS: No hemorrhage, mass effect or infarct. The skull is intact."


def sent(client, reports):
    """Their ids. One request for all is much quicker than one for each."""
    numbered = [{"accession": f"A{n}", **report} for n, report in enumerate(reports, 1)]
    return [each["id"] for each in client.json("POST", "/api/reports/batch", {"reports": numbered})]


def test_the_most_uncertain_report_comes_first(client):
    texts = [CLEAR, "Hypodensity may be an infarct or edema.", "Acute subdural hematoma."]
    for number, text in enumerate(texts, 1):
        client.report(text, f"A{number}")
    distances = []
    while (desk := client.json("GET", "/api/review"))["report"]:
        findings = desk["report"]["findings"]
        distances.append(abs(findings[desk["question"]]["probability"] - 0.5))
        assert distances[-1] == min(abs(f["probability"] - 0.5) for f in findings.values())
        client.json("PUT", f"/api/reports/{desk['report']['id']}/review", {})
    assert distances == sorted(distances) != distances[::-1] and desk["reviewed"] == 3


def test_a_correction_raises_the_priority_and_belongs_to_the_text_that_was_read(client):
    id = client.report(CLEAR)["id"]
    client.json("PUT", f"/api/worklist/{id}/acknowledgement")
    review = f"/api/reports/{id}/review"
    assert client.put(review, json={"findings": {"bleed": "present"}}).status_code == 422
    client.json("PUT", review, {"findings": {"hemorrhage": "present"}, "revision": 1})
    assert client.names(priority="critical", finding="hemorrhage") == ["A1"]

    client.report("Normal head CT.", stage="corrected")
    assert client.put(review, json={"revision": 2}).status_code == 409
    assert client.json("GET", "/api/review")["report"]["text"] == "Normal head CT."
    [row] = csv.DictReader(io.StringIO(client.get("/api/exports/labels.csv").text))
    assert (row["text"], row["hemorrhage"], row["edema"]) == (CLEAR, "present", "absent")


def test_too_few_reviews_train_nothing(client):
    job = client.json("POST", "/api/labelers")
    client.work()
    assert "Review some more" in client.json("GET", f"/api/jobs/{job['id']}")["message"]
    assert client.put("/api/labelers/in-use", json={"id": job["id"]}).status_code == 404


def test_retrain_compare_adopt_and_go_back(client, tmp_path):
    """This site writes "code zorb" for a bleed, which no shipped model can know."""
    said = ("Fine.", "Code zorb.")
    texts = [f"FINDINGS: Study {n} is compared with before. {said[n % 2]}" for n in range(60)]
    for n, id in enumerate(sent(client, [{"text": text} for text in texts])):
        findings = {"hemorrhage": "present" if n % 2 else "absent"}
        client.json("PUT", f"/api/reports/{id}/review", {"findings": findings})
    unseen = client.report("FINDINGS: This is compared with before. Code zorb.", "B1")["id"]

    def state():
        client.work()
        return client.json("GET", f"/api/reports/{unseen}")["findings"]["hemorrhage"]["state"]

    client.json("POST", "/api/labelers")
    assert state() == "absent"
    [model] = client.json("GET", "/api/labelers")["trained"]
    assert model["training"] + model["held_out"] == 60
    assert (model["before"]["all"]["f1"], model["after"]["all"]["f1"]) == (0, 1)
    assert "Adopt" in client.get("/review/models").text

    client.json("PUT", "/api/labelers/in-use", {"id": model["id"]})
    assert state() == "present" and "B1" in client.names(priority="critical")
    assert client.json("GET", "/api/review")["reviewed"] == 60
    client.json("PUT", "/api/labelers/in-use", {"id": 0})
    assert state() == "absent" and "B1" in client.names(priority="critical")

    (tmp_path / "labels.csv").write_bytes(client.get("/api/exports/labels.csv").content)
    summary = wetread.train_labeler(tmp_path / "labels.csv", tmp_path / "model.npz")
    assert summary.trained["hemorrhage"] == (60, 30)


def test_no_patient_or_text_is_on_both_sides_and_none_changes_sides(client):
    reports = [{"text": f"{CLEAR} Note {n % 70}.", "patient": f"P{n // 2}"} for n in range(80)]
    for id in sent(client, reports):
        client.json("PUT", f"/api/reports/{id}/review", {})
    reviews = exports.reviewed(client.room)
    training, held = exports.split(reviews)
    assert training and held
    for field in ("patient_key", "text"):
        assert not {getattr(r, field) for r in training} & {getattr(r, field) for r in held}
    assert all(review in training for review in exports.split(reviews[:40])[0])


def test_an_addendum_takes_away_nothing_that_a_reviewer_found(client):
    id = client.report(CLEAR)["id"]
    client.json("PUT", f"/api/reports/{id}/review", {"findings": {"hemorrhage": "present"}})
    assert client.report("Discussed with the ward.", stage="addendum")["priority"] == "critical"
    again = client.json("GET", "/api/review")["report"]
    assert (again["reviewed"], again["findings"]["hemorrhage"]["state"]) == (False, "present")


def test_two_readers_who_were_offered_one_report_do_not_overwrite_each_other(client):
    review = f"/api/reports/{client.report(CLEAR)['id']}/review"
    for state, status in (("present", 204), ("absent", 409)):
        verdict = {"findings": {"volume_loss": state}, "revision": 1, "reviewed": False}
        assert client.put(review, json=verdict).status_code == status
    assert client.names(finding="volume_loss") == ["A1"]


def test_a_second_review_never_overwrites_one_unseen_and_each_can_be_withdrawn(client):
    report = f"/api/reports/{client.report(CLEAR)['id']}"
    review = f"{report}/review"
    client.json("PUT", review, {"findings": {"edema": "present"}, "follows": 0}, reader="AB")
    [first] = client.json("GET", report)["reviews"]
    for state, status in (("uncertain", 204), ("absent", 409)):
        second = {"findings": {"edema": state}, "follows": first["id"]}
        assert client.put(review, json=second, params={"reader": "CD"}).status_code == status
    assert [each["reviewer"] for each in client.json("GET", report)["reviews"]] == ["CD", "AB"]

    def exported():
        rows = csv.DictReader(io.StringIO(client.get("/api/exports/labels.csv").text))
        return [(row["reviewer"], row["edema"]) for row in rows]

    assert exported() == [("CD", "uncertain")]
    assert client.delete(review, params={"reader": "AB"}).status_code == 409
    client.json("DELETE", review, reader="cd")
    assert exported() == [("AB", "present")]
    client.json("DELETE", review, reader="AB")
    assert exported() == [] and client.json("GET", "/api/review")["waiting"] == 1
    assert client.json("GET", report)["priority"] == "normal"


def test_back_goes_through_the_readers_own_reviews(client):
    for number, reader in enumerate(("AB", "AB", "CD"), 1):
        id = client.report(CLEAR, f"A{number}")["id"]
        client.json("PUT", f"/api/reports/{id}/review", {}, reader=reader)
    back = [desk(client.room, "AB", id=shown).previous for shown in (None, 2, 1)]
    assert back == [2, 1, None] and desk(client.room, "EF").previous is None
