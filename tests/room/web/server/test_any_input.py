"""No request is answered with a 500, and no page fails on what requests have stored."""

import json
from urllib.parse import quote

from hypothesis import given, settings
from hypothesis import strategies as st

from wetread.core.features import FEATURES

AWKWARD = ["", "\0", "\ud800", '"', "*", "1e999", "-1", "9" * 30, "é" * 200, "a/../b", "\r\n", "%"]
TEXT = st.sampled_from(AWKWARD) | st.text(max_size=8)
ANYTHING = (
    TEXT | st.none() | st.booleans() | st.floats() | st.integers() | st.lists(TEXT, max_size=2)
)


def either(*usual):
    return st.sampled_from(usual) | st.sampled_from(usual) | ANYTHING


def body(**fields):
    return st.fixed_dictionaries({}, optional=fields) | st.dictionaries(TEXT, ANYTHING, max_size=1)


TYPED = st.dictionaries(
    st.sampled_from([*FEATURES, "\ud800"]), either("yes", "no", "normal", "high", 67), max_size=3
)
DIAGNOSIS = either("normal", "wernicke")
REPORT = st.fixed_dictionaries(
    {"text": st.just("Acute bleed.") | TEXT, "accession": st.just("A1") | TEXT},
    optional={
        "issued": st.sampled_from(["20240506", "00010101 00:00+2359", "99/99/99"]) | TEXT,
        "stage": st.sampled_from(["preliminary", "corrected", "addendum", "cancelled"]),
        "patient": TEXT,
    },
)
REQUESTS = {
    "POST /api/reports": REPORT,
    "PUT /api/reports/2/review": body(findings=body(edema=either("present")), revision=either(1)),
    "PUT /api/worklist/2/acknowledgement": body(revision=either(1)),
    "POST /api/cases": body(name=TEXT, features=TYPED),
    "PATCH /api/cases/1": body(name=TEXT, final_diagnosis=DIAGNOSIS),
    "PATCH /api/cases/1/features": TYPED,
    "POST /api/cases/1/files": ANYTHING,
    "POST /api/cases/1/bundles": ANYTHING,
    "POST /api/cases/1/readings": body(diagnoses=st.lists(DIAGNOSIS, max_size=4)),
    "POST /api/cases/1/diagnosis": body(series=st.dictionaries(TEXT, either(1), max_size=2)),
    "POST /api/differential": body(features=TYPED, compare=st.tuples(DIAGNOSIS, DIAGNOSIS)),
    "POST /api/imports": ANYTHING,
    "POST /api/session": body(token=ANYTHING),
    **dict.fromkeys(
        (f"GET /{page}" for page in ("worklist", "review", "differential", "cases/1")), st.none()
    ),
}
PARAMETERS = st.dictionaries(
    st.sampled_from(["reader", "name", "search", "after", "open", "skip", "age", "first"]),
    TEXT,
    max_size=2,
)
AFTERWARDS = ("/worklist", "/cases", "/cases/1", "/review", "/api/exports/labels.xlsx")


def test_no_input_gives_a_500(diagnosed):
    diagnosed.report("Acute bleed.")

    @settings(max_examples=200)
    @given(st.sampled_from(list(REQUESTS)), PARAMETERS, st.data())
    def ask(request, parameters, data):
        method, path = request.split()
        query = "&".join(f"{k}={quote(v, errors='surrogatepass')}" for k, v in parameters.items())
        content = json.dumps(data.draw(REQUESTS[request]))
        headers = {"Content-Type": "application/json"}
        reply = diagnosed.request(method, f"{path}?{query}", content=content, headers=headers)
        assert reply.status_code < 500, reply.text

    ask()
    assert [diagnosed.get(page).status_code for page in AFTERWARDS] == [200] * len(AFTERWARDS)
