import re
from urllib.parse import urlencode

from wetread.workflows.differential.words import LONGEST_TEXT


def test_one_diagnosis_chosen_twice_shows_no_numbers(client):
    asked = {"thalamus": "yes", "first": "wernicke", "second": "wernicke"}
    page = client.get("/differential", params=asked).text
    assert "Choose two different" in page and "Where they differ most" not in page


def test_the_longest_text_is_read_to_its_end(client):
    last = "An extra-axial mass with a dural tail."
    filler = "Ventricles, sulci: normal.\n"
    text = filler * ((LONGEST_TEXT - len(last)) // len(filler)) + last
    page = client.get("/differential", headers={"X-Query": urlencode({"text": text})}).text
    assert re.search(r'id="leader"[^>]*><a href="#answer">Meningioma', page)
    for screen in (page, client.get("/cases").text):  # a browser would cut a paste off in silence
        assert "maxlength" not in re.search("<textarea[^>]*>", screen)[0]
