"""However a report is marked up, cut or added to, its priority does not fall."""

import csv
import html
import io

from hypothesis import given, settings
from hypothesis import strategies as st
from split_reports import continued, cut, obr, obx, oru

from wetread.core.reports import Priority
from wetread.formats.reports.columns import Columns
from wetread.workflows.reports.inputs import ReportInputs
from wetread.workflows.reports.labeler import ReportTexts, load_labeler

SENTENCES = [
    *("No skull fracture", "The sinuses are clear.", "No mass effect or midline shift."),
    *("Acute right subdural hematoma.", "Moderate hydrocephalus.", "Old left lacunar infarct."),
    *("A thin subarachnoid hemorrhage cannot be excluded.", "IMPRESSION: As above."),
]
ADDENDA = ["ADDENDUM:\nFindings: told to the ward.", "5/6/24 Addendum. Normal orbits.", "Signed."]


def table(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def forms(lines, width, addendum):
    text = "\n".join(lines)
    rtf = "{\\rtf1 " + "\\par ".join(lines) + "}"
    page = "<p>" + "<br>".join(map(html.escape, lines)) + "</p>"
    numbered = [("A1", at, line) for at, line in enumerate(lines)]
    return [
        table(["accession", "text"], ["A1", text]),
        table(["accession", "text"], ["A1", text], ["A1", addendum]),
        table(["accession", "text"], *(["A1", line] for line in lines)),
        table(["accession", "line", "text"], *reversed(numbered)),
        *(oru(obr(), *map(obx, cut(markup, width))) for markup in (rtf, page)),
        "".join(reversed(continued(lines, repeat_order=False))),
        oru(obr(), obx("~".join(lines))) + oru(obr(status="C"), obx(addendum), id="2"),
    ]


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from(SENTENCES), min_size=2, max_size=5, unique=True),
    st.integers(15, 90),
    st.sampled_from(ADDENDA),
)
def test_no_form_lowers_the_priority_or_loses_a_line(tmp_path_factory, lines, width, addendum):
    path, reports = tmp_path_factory.mktemp("forms") / "a.csv", []
    for content in forms(lines, width, addendum):
        path.write_text(content, newline="")
        (report,) = [each for each in ReportInputs(path, Columns()) if each.status == "ok"]
        assert all(line in report.text for line in lines)
        reports.append(report)
    batch = ReportTexts.of(reports).label(load_labeler())
    plain, *others = (list(Priority).index(rule.priority) for rule in batch.rules)
    assert max(others) <= plain
