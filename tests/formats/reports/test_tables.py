"""Reports that a table spreads over rows, columns or sheets, or that it breaks."""

import csv
import json

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from split_reports import HTML, LINES, RTF, WORDS, cut

from wetread.formats.reports.columns import Columns
from wetread.workflows.reports.inputs import ReportInputs

TEXT = "\n".join(LINES)


def read(path, **columns):
    inputs = ReportInputs(path, Columns(**columns))
    return [report for report in inputs if report.status != "superseded"], inputs.warnings


def saved(folder, *rows):
    with (folder / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder / "a.csv"


def typed(folder, text):
    (folder / "a.csv").write_text(text)
    return read(folder / "a.csv")


def texts(path, **columns):
    return {report.id: report.text for report in read(path, **columns)[0]}


ROWS = [(name, at, f"{line} {name}") for name in ("A1", "A2") for at, line in enumerate(LINES, 8)]


@given(st.permutations(ROWS), st.sampled_from(["Accession", "note_id", "ORDER_PROC_ID"]))
def test_numbered_lines_in_any_order(tmp_path_factory, rows, id):
    path = saved(tmp_path_factory.mktemp("lines"), [id, "LINE", "NOTE_TEXT"], *rows)
    assert texts(path) == {id: "\n".join(f"{line} {id}" for line in LINES) for id in ("A1", "A2")}


def test_lines_without_numbers_and_interleaved(tmp_path):
    rows = [(name, line) for line in LINES for name in ("A1", "A2")]
    assert texts(saved(tmp_path, ["accession", "text"], *rows)) == {"A1": TEXT, "A2": TEXT}


@pytest.mark.parametrize("others", [[], ["P1"]])
def test_the_id_on_the_first_line_only(tmp_path, others):
    header = ["id", "text", "mrn"][: 2 + len(others)]
    rows = [["A1", LINES[0], *others], *(["", line, ""][: len(header)] for line in LINES[1:])]
    assert texts(saved(tmp_path, header, *rows)) == {"A1": TEXT}


def test_a_repeated_id_joins_only_an_addendum(tmp_path):
    rows = [["1", "Normal."], ["1", "Addendum: SDH."], ["2", "Normal."], ["2", "Edema."]]
    reports, _ = read(saved(tmp_path, ["id", "text"], *rows))
    assert [report.text for report in reports] == ["Normal.\nAddendum: SDH.", "Normal.", "Edema."]


def test_a_list_of_lines(tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": LINES}))
    assert texts(tmp_path / "a.jsonl") == {"1": TEXT}


def test_a_report_whose_id_is_missing_stands_alone(tmp_path):
    whole = "FINDINGS: SDH.\nIMPRESSION: SDH."
    for rows, count in ((["SDH."], 2), ([whole, whole], 3), (["Edema.", "SDH."], 1)):
        path = saved(tmp_path, ["id", "text"], ["A1", "Normal."], *(["", text] for text in rows))
        assert len(read(path)[0]) == count


@pytest.mark.parametrize("order", ["by text", "by line"])
def test_the_lines_of_a_report_and_of_its_addendum(tmp_path, order):
    addendum = ["ADDENDUM:", "The ward was told."]
    rows = [("A1", at, line) for text in (LINES, addendum) for at, line in enumerate(text, 1)]
    rows = sorted(rows, key=lambda row: row[1]) if order == "by line" else rows
    expected = f"{TEXT}\n\nADDENDUM:\nThe ward was told."
    assert texts(saved(tmp_path, ["accession", "line", "text"], *rows)) == {"A1": expected}


@pytest.mark.parametrize("markup", [RTF, HTML], ids=["rtf", "html"])
@pytest.mark.parametrize("numbers", ["line", "other"])
def test_markup_cut_over_rows(tmp_path, markup, numbers):
    widths = range(20, 180, 7) if numbers == "line" else [100, 200]
    for width in widths:
        rows = [("A1", at, piece) for at, piece in enumerate(cut(markup, width))]
        path = saved(tmp_path, ["accession", numbers, "text"], *rows)
        assert texts(path)["A1"].split() == WORDS, width


def test_markup_in_files_and_in_each_column(tmp_path):
    (tmp_path / "b.rtf").write_text(RTF)
    (tmp_path / "c.html").write_text(HTML)
    saved(tmp_path, ["id", "text", "impression"], ["a", "{\\rtf1 No fracture.}", "<p>SDH.</p>"])
    found = texts(tmp_path)
    assert found == {"a": "No fracture.\n\nIMPRESSION: SDH.", "b": TEXT, "c": TEXT}


def test_addenda_and_more_text_in_columns(tmp_path):
    header = ["accession", "Text", "Text 2", "Addendum 1", "Addendum 2", "Addendum Date", "Exam"]
    path = saved(
        tmp_path,
        header,
        ["A1", "No fracture.", "SDH.", "NULL", "Called.", "5/6/24", "CT HEAD"],
        ["A1", "", "", "Seen.", "", "", "CT HEAD"],
    )
    for named in ({}, {"text": "Text"}):
        (report,), _ = read(path, **named)
        assert report.text == "No fracture.\nSDH.\n\nADDENDUM: Called.\n\nADDENDUM: Seen."
        assert report.exam == "CT HEAD"


@pytest.mark.parametrize("text", ["No subdural hematoma.", "HISTORY: subdural hematoma."])
def test_an_impression_is_not_taken_for_a_repeat_of_other_words(tmp_path, text):
    path = saved(tmp_path, ["text", "impression"], [text, "subdural hematoma."])
    assert texts(path)["1"].endswith("IMPRESSION: subdural hematoma.")


BROKEN = [
    'text\n"A "dense" Acute SDH.\nNo fracture."\nNormal.\n',
    "id,text\nfirst,No fracture.\nThere is Acute SDH,left\nsecond,Normal.\n",
    "id,mrn,text\nA1,7,No fracture.\nIMPRESSION: Acute SDH.\nA2,8,Normal.\n",
    "id,mrn,text\nA1,7,No fracture.\nEdema, shift, Acute SDH\nA2,8,Normal.\n",
    "id,mrn,text\nA1,7,No fracture.\n\n5/6/24\nAcute SDH, left, 5 mm, new\nA2,8,Normal.\n",
    "id,mrn,text\nA1,7,No fracture.\nIMPRESSION: Acute SDH.,,\nA2,8,Normal.\n",
    "id;text\nA1;No fracture.\nAcute SDH; no shift\nA2;Normal.\n",
    "id\ttext\nA1\tNo fracture.\nIMPRESSION:\tAcute SDH\nA2\tNormal.\n",
    "id,text,mrn\nA1,No fracture.\nAcute SDH.,7\nA2,Normal.,8\n",
    "id,text,mrn\nA1,No fracture, Acute SDH.\nA2,Normal.,8\n",
    "id,text,mrn\nA1,No fracture, Acute SDH.,\nA2,Normal.,8\n",
    "id,text\nA1,No fracture, Acute SDH.\nA2,Normal.\n",
    "text,id\nAcute SDH.\nNo fracture.,A1\nNormal.,A2\n",
    "mrn,text,age\n7,No fracture.\nIMPRESSION: Acute SDH.,60\n8,Normal.,70\n",
    "mrn,text\n7,No fracture.\nIMPRESSION: Acute SDH.\n8,Normal.\n",
    'id,text\nA1,"No fracture.\nA "dense" Acute SDH.\nThe end."\nA2,"Normal."\n',
    'id,text\nA1,"No "new" fracture.\nAcute SDH."\nA2,"Normal."\n',
    'id,text\nA1,"No fracture. Scalp cut of 2"\nAcute SDH."\nA2,"Normal."\n',
    'id,text\nA1,"No fracture.\nAcute SDH.\nA2,"Normal."\n',
    'id,text,mrn\nA1,"No fracture.\nA \\"dense\\" Acute SDH.",7\nA2,"Normal.",8\n',
]


@pytest.mark.parametrize("table", BROKEN)
def test_a_broken_row_is_whole_or_unlabelled_and_keeps_its_text(tmp_path, table):
    (broken, sound), warnings = typed(tmp_path, table)
    assert "Acute SDH" in broken.text and "fracture" in broken.text
    assert broken.status.startswith("row 2 ") or "stray lines" in warnings[0]
    assert (sound.text, sound.status) == ("Normal.", "ok")


@pytest.mark.parametrize(
    "table",
    [
        "id,text\nbleed,SDH.\nold infarct,Gliosis.\nN/A,Normal.\n",
        "id, text, age\nA1, SDH., 5\n2b, Gliosis., 6\nA 3, Normal., 7\n",
        "id,text,note\nA1,SDH.\nB,Gliosis.\ncase 3,Normal.\n",
        "name,text\nDoe,SDH.\nVan der Test Jr.,Gliosis.\nRoe,Normal.\n",
        "id,text\n1,SDH.\n2.,Gliosis.\n3.,Normal.\n",
    ],
)
def test_sound_rows_are_not_taken_for_stray_lines(tmp_path, table):
    reports, warnings = typed(tmp_path, table)
    assert [(r.text, r.status) for r in reports] == [
        (text, "ok") for text in ("SDH.", "Gliosis.", "Normal.")
    ]
    assert not warnings


def test_what_is_passed_over_is_counted(tmp_path):
    _, warnings = typed(tmp_path, "Export\nid,age,text\n,years,\n1,5,a\nid,age,text\nTotal,5,\n")
    assert warnings == [
        "a.csv: passed over: line above the header (1), row of units (1), repeated header (1), "
        "row of totals (1)."
    ]


def test_every_sheet_of_reports_is_read(tmp_path):
    sheets = [
        [["Note"], ["Exported in May."]],
        [["Accession", "Report Text", "Site"], ["A1", "Normal.", "x"], ["A2", "Edema.", "y"]],
        [["Report", "Acc #"], ["SDH.", "A3"]],
        [["Accession", "Report Text", "Site"], ["A2", "Edema.", "y"]],
        [["Year", "Count"], ["2024", "3"]],
    ]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    reports, (warning,) = read(tmp_path / "a.xlsx", keep=["Site"])
    assert [(r.id, r.extra["Site"]) for r in reports] == [("A1", "x"), ("A2", "y"), ("A3", "")]
    assert "no column of reports (2), sheet that only repeats another (1)" in warning


def test_rows_that_share_a_plain_id_are_joined_where_they_read_as_lines(tmp_path):
    lines = [(5, "FINDINGS:"), (5, "Acute subdural hematoma."), (5, "No fracture.")]
    reports, _ = read(saved(tmp_path, ["id", "text"], *lines, (6, "Normal."), (6, "Old infarct.")))
    joined = "\n".join(line for _, line in lines)
    assert [report.text for report in reports] == [joined, "Normal.", "Old infarct."]


@pytest.mark.parametrize("names", [("id", "text"), ("text", "id"), ("text",)])
def test_a_broken_line_of_json_keeps_a_row_and_spoils_no_other(tmp_path, names):
    rows = [{"id": f"A{n}", "text": "Normal head CT."} for n in range(3)]
    lines = [json.dumps({name: row[name] for name in names}) for row in rows]
    lines[1] = lines[1].replace("}", ",}")
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    reports, warnings = read(tmp_path / "a.jsonl")
    assert [report.status for report in reports] == ["ok", "row 2 is not a JSON object", "ok"]
    assert warnings == []
