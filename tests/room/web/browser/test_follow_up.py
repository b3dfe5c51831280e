import numpy as np
from follow_ups import with_balls
from playwright.sync_api import expect

from wetread.core.images import Volume
from wetread.formats.nifti import open_nifti, write_volume

PAIR = "/api/cases/2/changes/1"
IN_OUTLINE = """(tile) => {
  const { x, y, width, height } = tile.querySelector(".crosshair").getBBox();
  const outline = document.querySelector(`#outlines-${tile.dataset.key} .gained`);
  return outline.isPointInFill(new DOMPoint(x + width / 2, y + height / 2));
}"""


def add_follow_up(client, study, folder):
    """Case 2 is case 1 with a new plaque."""
    [flair] = open_nifti(study / "flair.nii.gz").images()
    painted = with_balls(flair, np.array([(27, 30, 8)]), 8, [1.6])
    write_volume(Volume(painted.data, painted.grid), folder / "flair.nii.gz")
    client.json("POST", "/api/cases", {"name": "Follow-up"})
    assert client.post(PAIR).status_code == 409  # it has no diagnosis yet
    for file in (folder / "flair.nii.gz", study / "dwi.nii.gz"):
        client.put(f"/api/cases/2/files/{file.name}", content=file.read_bytes())
    client.json("POST", "/api/cases/2/diagnosis")
    client.work()


def test_a_case_is_compared_with_an_earlier_one(diagnosed, demo_inputs, host, page, tmp_path):
    add_follow_up(diagnosed, demo_inputs[0], tmp_path)
    page.goto(f"{host(diagnosed).url}/cases/2")
    page.select_option("#earlier", label="Zyxwvut")
    page.click("#compare button")
    expect(page.locator("#state")).to_contain_text("Waiting")
    diagnosed.work()
    expect(page.locator(".tally")).to_contain_text("1 new")

    tiles = page.locator(".tile:visible figcaption")
    page.click(".groups >> text=DWI")
    expect(tiles).to_have_text(["Earlier DWI", "Later DWI", "Later less earlier"])
    page.click("#lesions tbody tr >> nth=0")
    expect(tiles).to_have_text(["Earlier FLAIR", "Later FLAIR", "Later less earlier"])
    assert page.locator("[data-key=flair-later]").evaluate(IN_OUTLINE)
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.goto("about:blank")

    assert diagnosed.json("POST", PAIR)["state"] == "ready"  # asking again costs nothing
    assert "one new lesion" in diagnosed.get(f"{PAIR}/page").text
    diagnosed.json("PATCH", "/api/cases/1", {"blinded": True})
    assert diagnosed.get(PAIR).status_code == diagnosed.get(f"{PAIR}/page").status_code == 409
    diagnosed.json("PATCH", "/api/cases/1", {"blinded": False})
    diagnosed.json("POST", "/api/cases/1/diagnosis")
    assert diagnosed.json("GET", PAIR)["outdated"]

    diagnosed.json("POST", PAIR)
    diagnosed.json("DELETE", "/api/cases/1")
    assert not list(diagnosed.room.case_folder(2).glob("changes/*"))
    with diagnosed.room.database.reading() as db:
        assert not db.execute("SELECT * FROM jobs WHERE kind = 'changes'").fetchall()
