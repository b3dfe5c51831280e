import re

import pytest

from wetread.room.reports.details import offered_filters

BLEED = "Acute subdural hematoma."


def test_a_search_finds_the_reports_words_and_not_the_rules(client):
    assert "stable" in client.report(BLEED)["reason"]
    client.report("Stable small meningioma.", "A2")
    assert client.names(search="stable") == ["A2"]


@pytest.mark.parametrize(
    "deciding",
    ["Thrombosis of the superior sagittal sinus.", "There is an abscess in the left frontal lobe."],
)
def test_the_sentence_behind_the_priority_is_marked(client, deciding):
    assert client.report(f"No fracture. {deciding} No hemorrhage.")["priority"] == "urgent"
    marked = re.findall(r"<mark[^>]*>(.*?)</mark>", client.get("/worklist").text)
    assert marked == [deciding] * 2  # in the row, and in the text


def test_undoing_an_acknowledgement_spares_a_colleagues(client):
    address = f"/api/worklist/{client.report(BLEED)['id']}/acknowledgement"
    mine = {"If-Match": client.put(address, params={"reader": "AB"}).headers["ETag"]}
    assert "ETag" not in client.put(address, params={"reader": "CD"}).headers
    assert client.delete(address, headers=mine).is_success and client.names() == ["A1"]
    client.json("PUT", address, reader="CD")
    refused = client.delete(address, headers=mine)
    assert refused.status_code == 409 and "by CD" in refused.text and client.names() == []


def test_pages_lead_both_ways_and_an_emptied_one_gives_way_to_the_first(client):
    for number in range(1, 6):
        client.report(BLEED, f"A{number}")

    def follow(page, link):
        address = re.search(f'id="{link}" href="(.*?)"', page)[1]
        return client.get("/worklist" + address.replace("&amp;", "&"))

    def names(response):
        return re.findall(r"<b>(A\d)</b>", response.text)

    second = follow(client.get("/worklist?limit=2").text, "more")
    last = follow(second.text, "more")
    assert names(last) == ["A5"] and names(follow(last.text, "less")) == ["A3", "A4"]
    assert names(follow(second.text, "less")) == ["A1", "A2"]
    client.json("PUT", "/api/worklist/5/acknowledgement")
    assert names(client.get(last.url)) == ["A1", "A2"]


def test_the_worklist_shows_and_filters_by_the_details(client):
    left = "Acute left subdural hematoma, 12 mm thick, with 6 mm of midline shift."
    client.report("Acute right subdural hematoma, 4 mm thick.", "A1")
    id = client.report(left, "A2")["id"]
    client.report("Acute subarachnoid hemorrhage.", "A3")
    assert client.names(detail="subdural") == ["A1", "A2"]
    assert client.names(detail="subdural_mm:10") == client.names(detail="midline_shift") == ["A2"]
    assert client.names(detail=["subdural", "hemorrhage_side:right"], search="acute") == ["A1"]
    assert client.json("GET", f"/api/reports/{id}")["details"]["midline_shift_mm"] == 6
    assert '"tag">subdural 12 mm<' in client.get(f"/worklist?open={id}").text
    for offered, _ in offered_filters():
        client.names(detail=offered)
    for wrong in ("subdurals", "subdural:absent", "subdural_mm:thick"):
        assert client.get("/api/worklist", params={"detail": wrong}).status_code == 422

    client.json("PUT", f"/api/reports/{id}/review", {"findings": {"hemorrhage": "absent"}})
    assert client.names(detail="subdural") == ["A1"]
