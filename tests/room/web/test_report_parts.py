"""Reports that reach the room in pieces, in markup, or beside others like them."""

from itertools import permutations

import pytest
from split_reports import LINES, RTF, WORDS, continued, cut, obr, obx, oru

from wetread.room.reports.labelling import Labelling, relabel
from wetread.room.reports.reports import file_inbox
from wetread.room.web.listeners import mllp

BLEED, NORMAL = "Acute left subdural hematoma.", "Normal head CT."


def send(client, *messages):
    for message in messages:
        assert b"MSA|AA" in mllp.answer(client.room, message.encode())
        file_inbox(client.room)
    return items(client)


def items(client, **wanted):
    return client.json("GET", "/api/worklist", **wanted)["items"]


def upload(client, content):
    job = client.post("/api/imports", params={"name": "a.csv"}, content=content).json()
    client.work()
    return client.json("GET", f"/api/jobs/{job['id']}")["message"]


@pytest.mark.parametrize("repeat_order", [True, False])
def test_pieces_in_any_order_and_across_restarts(make_client, repeat_order):
    for first, *others in permutations(continued(cut(RTF, 60), repeat_order)):
        assert send(make_client(), first)[0]["priority"] in ("unranked", "critical")
        client = make_client()
        (item,) = send(client, *others, first, others[-1])
        stored = client.json("GET", f"/api/reports/{item['id']}")
        assert (item["name"], item["priority"]) == ("A1", "critical")
        assert [version["text"].split() for version in stored["versions"]] == [WORDS]
        assert client.files_with(b"TEST^PATIENT") == client.files_with(b"TEST0001") == []
        client.json("DELETE", f"/api/reports/{item['id']}")


@pytest.mark.parametrize(("start", "priority"), [(BLEED, "critical"), (NORMAL, "unranked")])
def test_a_first_piece_does_not_wait_unseen_for_the_rest(client, start, priority):
    (item,) = send(client, continued([start, "The end."])[0])
    assert (item["priority"], item["status"]) == (priority, "continued in another message")


def test_two_orders_under_one_scanner_or_number(client):
    sent = [("F1", BLEED), ("F2", NORMAL), ("F2", "Addendum: Called.")]
    found = send(client, *(oru(obr(order, f18="CT73521"), obx(text)) for order, text in sent))
    assert [item["priority"] for item in found] == ["critical", "normal"]


def test_another_part_of_the_body_comes_last_and_stays_so(client):
    client.report("No fracture or hematoma.", "A1", exam="CT LEFT KNEE")
    found = send(client, oru(obr("A2"), obx(NORMAL)), oru(obr("A3", "XR CHEST"), obx("Normal.")))
    assert [item["priority"] for item in found] == ["normal", "other", "other"]
    with client.room.database.writing() as db:
        again = relabel(db, found[-1]["id"], Labelling(client.room, []))
    assert (again.priority, again.reason) == ("other", "not of the head")
    assert client.names(priority="other") == ["A1", "A3"]


def test_lines_that_repeat_are_kept(client):
    lines = ["Edema:", "None.", "Fracture:", "None.", *LINES[2:]]
    table = "accession,text\n" + "".join(f'A1,"{line}"\n' for line in lines)
    upload(client, table)
    assert "6 already here" in upload(client, table)
    assert client.json("GET", "/api/reports/1")["text"] == "\n".join(lines)


def test_an_import_tells_what_it_could_not_read_and_keeps_it(client):
    message = upload(client, f'id,text\n1,"No fracture.\nA "dense" one. {BLEED}"\nTotal,1\n')
    assert "1 could not be read" in message and "row of totals (1)" in message
    (item,) = items(client, search="dense")
    assert (item["priority"], item["status"]) == (
        "critical",
        "row 2 has a quote that is not closed",
    )


def test_two_files_without_ids_that_share_a_row(client):
    for other in ("Old infarct.", "Atrophy."):
        assert "2 new" in upload(client, f"text\n{NORMAL}\n{other}\n")


def test_both_an_id_and_an_accession_are_kept(client):
    upload(client, f"id,accession,text\n17,CT9001,{BLEED}\n")
    assert client.names(search="CT9001") == client.names(search="17") == ["17"]
    assert "CT9001" in client.get("/worklist").text


def test_markup_sent_to_the_api(client):
    item = client.json("GET", f"/api/reports/{client.report(RTF)['id']}")
    assert item["findings"]["hemorrhage"]["evidence"] == LINES[2]
