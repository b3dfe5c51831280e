"""Any file gives reports or a refusal, and neither repeats a patient's name."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wetread.core.errors import InputError
from wetread.formats.reports.columns import Columns
from wetread.formats.reports.files import sources

SECRET = "TEST^PATIENT"
FHIR = '{"resourceType": "DiagnosticReport", '
STARTS = {
    "a.csv": "id,Report Date,age,text\n",
    "a.txt": "",
    "a.jsonl": '{"text": "a"}\n',
    "a.json": '[{"text": ',
    "b.json": FHIR,
    "a.hl7": "MSH|^~\\&|||||||ORU\rOBX|1|",
}
PIECES = [
    *'|^~\\&\r\n,;\t"{}[]:\0\x0b\x1cé1',
    *("OBX|", "OBR|", "TXA|", "ADD|", "NTE|", "TX|||", "ED|||^TEXT^^Hex^", "CWE|IMP||", "\\XE9\\"),
    *('"text"', '"result"', '"presentedForm"', "null", "\\ud800", "Total", "1 Mar 24", SECRET),
]


def read(path):
    return [report for source in sources([path], Columns()) for report in source.reports()]


@pytest.mark.parametrize("name", STARTS)
@given(st.lists(st.sampled_from(PIECES), max_size=40), st.sampled_from(["utf-8", "cp1252"]))
def test_any_file(tmp_path_factory, name, pieces, encoding):
    path = tmp_path_factory.mktemp("any") / name
    path.write_bytes("".join([STARTS[name], *pieces]).encode(encoding))
    try:
        said = [report.status for report in read(path)]
    except InputError as error:
        said = [str(error)]
    assert not any(SECRET in each for each in said)


@pytest.mark.parametrize(
    ("name", "start", "repeated", "end"),
    [
        ("a.csv", "id,text\n", 'a","b\n', ""),
        ("a.hl7", STARTS["a.hl7"] + "TX|||", "\\Za\rADD|\n", ""),
        ("a.json", FHIR + '"text": {"div": "', "<a <p <style ", '"}}'),
    ],
)
def test_what_never_closes_is_not_read_over_and_over(tmp_path, name, start, repeated, end):
    """Linear work takes a tenth of a second here, and quadratic work minutes."""
    (tmp_path / name).write_text(start + repeated * 30_000 + end)
    before = time.process_time()
    assert read(tmp_path / name)
    assert time.process_time() - before < 10
