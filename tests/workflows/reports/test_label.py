from importlib.resources import files

import pytest

import wetread
from wetread.core.reports import FINDINGS
from wetread.formats.tables.reading import read_table
from wetread.formats.tables.writing import write_table
from wetread.reports.priority import shipped_rules_text
from wetread.workflows.reports.prioritize import prioritize

ROWS = [
    ["007", "Acute <subdural> hematoma.", "TEST^PATIENT", "40"],
    ["=1+1", "", "TEST^PATIENT", "40"],
    ["009", "Normal. The patient is pregnant.", "TEST^PATIENT", "30"],
    ["010", "Possible infarct.", "TEST^PATIENT", "90"],
]


@pytest.fixture
def reports(tmp_path):
    write_table(tmp_path / "in.xlsx", ["id", "text", "name", "age"], ROWS)
    return tmp_path / "in.xlsx"


def column(path, name):
    return [row[name] for row in read_table(path, ["id"]).rows]


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".jsonl", ".xlsx"])
def test_one_row_per_report(reports, tmp_path, suffix):
    output = tmp_path / f"out{suffix}"
    summary = wetread.label(str(reports), output, evidence=True)
    assert summary.statuses == {"ok": 3, "empty": 1}
    assert column(output, "id")[::2] == ["007", "009"]
    assert column(output, "hemorrhage") == ["present", "", "absent", "absent"]
    assert column(output, "hemorrhage_evidence")[0] == ROWS[0][1]
    assert column(output, "priority") == ["critical", "", "normal", "urgent"]
    assert "name" not in read_table(output, ["id"]).columns


def test_explain_names_the_rules(run_wetread, reports, tmp_path):
    run_wetread("label", reports, "-o", tmp_path / "out.csv", "--explain", "--keep", "age")
    explained = column(tmp_path / "out.csv", "explanation")
    assert explained[1:3] == ["", ""]
    assert explained[3].startswith('"infarct": infarct, hedged [hedge ahead]\n"Possible infarct."')
    assert column(tmp_path / "out.csv", "age") == ["40", "40", "30", "90"]


def test_the_command_prints_csv(run_wetread, reports):
    result = run_wetread("label", reports, "-o", "-", "--keep", "age")
    header, first, second, *_ = result.stdout.splitlines()
    assert result.returncode == 0
    assert header.startswith("id,edema,edema_probability,") and header.endswith(",follow_up,age")
    assert first.endswith(",no,40") and second.startswith("'=1+1,,")
    assert "1 empty" in result.stderr


def test_bad_input_leaves_nothing(run_wetread, reports, tmp_path):
    result = run_wetread("label", reports, "-o", tmp_path / "new" / "out.csv", "--id-column", "x")
    assert result.returncode == 2
    assert "in.xlsx" in result.stderr and "Traceback" not in result.stderr
    assert list(tmp_path.iterdir()) == [reports]
    with pytest.raises(wetread.InputError, match="also an input"):
        wetread.label(reports, reports)


def test_the_page_highlights_and_escapes(reports, tmp_path):
    wetread.label([reports], tmp_path / "out.html")
    page = (tmp_path / "out.html").read_text("utf-8")
    assert 'title="hemorrhage">Acute &lt;subdural&gt; hematoma.</mark>' in page
    assert "TEST^PATIENT" not in page


def test_cohort_filters_keep_the_rows(reports, tmp_path):
    output = tmp_path / "out.csv"
    wetread.label(reports, output, min_age=18, max_age=89, exclude_words=["Pregnant"])
    assert column(output, "status") == ["ok", "empty", "excluded: word", "excluded: age"]
    assert column(output, "infarct") == ["absent", "", "", ""]
    assert wetread.label(reports, output, require_accession=True).statuses == {
        "excluded: no accession": 4
    }


def test_only_confident_labels(reports, tmp_path):
    output = tmp_path / "out.csv"
    wetread.label(reports, output, min_confidence=0.8)
    assert column(output, "infarct") == ["absent", "", "absent", ""]
    wetread.label(reports, output, min_confidence=1)
    assert set(column(output, "hemorrhage")) == {""}


def test_versions_across_files(tmp_path):
    header = ["Accession Number", "Study Instance UID", "Report Text"]
    write_table(tmp_path / "a.csv", header, [["01", "1.2", "Atrophy. No bleed."]])
    write_table(tmp_path / "b.csv", header, [["01", "1.2", "Addendum: thin SDH."]])
    output = tmp_path / "out.csv"
    wetread.label([tmp_path / "a.csv", tmp_path / "b.csv"], output)
    assert column(output, "status") == ["superseded", "ok"]
    assert column(output, "hemorrhage") == ["absent", "present"]
    assert column(output, "volume_loss") == ["present", "present"]
    assert (column(output, "accession"), column(output, "study_uid")) == (["01"] * 2, ["1.2"] * 2)


def test_workers_give_the_same_file(tmp_path, monkeypatch):
    monkeypatch.setattr("wetread.workflows.reports.inputs._BATCH_REPORTS", 10)
    rows = [[str(at), f"{ROWS[at % 4][1]} Image {at}."] for at in range(250)]
    write_table(tmp_path / "in.csv", ["id", "text"], rows)
    for workers in (1, 2):
        wetread.label(tmp_path / "in.csv", tmp_path / f"{workers}.csv", workers=workers)
    assert (tmp_path / "1.csv").read_bytes() == (tmp_path / "2.csv").read_bytes()


def test_the_demo_reports_show_every_priority(tmp_path):
    summary = wetread.label(str(files("wetread.reports") / "demo_reports.csv"), tmp_path / "o.csv")
    assert set(summary.priorities) == {"critical", "urgent", "routine", "normal"}


def test_edited_priority_rules(reports, tmp_path):
    rules, output = tmp_path / "rules.toml", tmp_path / "out.csv"
    rules.write_text(
        '[[rules]]\npriority = "critical"\nreason = "ours"\nall = ["infarct:uncertain"]'
    )
    wetread.label(reports, output, priority_rules=rules)
    assert column(output, "priority") == ["routine", "", "normal", "critical"]
    rules.write_text(shipped_rules_text().replace('"herniation"]', '"hernation"]'))
    with pytest.raises(wetread.InputError, match="hernation"):
        wetread.label(reports, output, priority_rules=rules)


def test_priorities_from_an_image_model(tmp_path):
    cases = [
        ({}, "normal"),
        ({"hemorrhage": 0.9}, "critical"),
        ({"hemorrhage": 0.3}, "urgent"),
        ({"hemorrhage": None}, "routine"),
        ({"tumor": 0.9}, "urgent"),
        ({"tumor": 0.9, "edema": 0.9, "mass_effect": 0.9}, "critical"),
        ({"pneumocephalus": 0.9}, "urgent"),
        ({"pneumocephalus": 0.9, "postsurgical": 0.9}, "routine"),
    ]
    source, output = tmp_path / "in.csv", tmp_path / "out.csv"
    rows = [["x", *(given.get(key, 0.01) for key in FINDINGS)] for given, _ in cases]
    write_table(source, ["id", *FINDINGS], rows)
    prioritize(source, output)
    assert column(output, "priority") == [priority for _, priority in cases]
    write_table(source, ["id", "edema"], [["x", 90]])
    with pytest.raises(wetread.InputError, match="row 2, column 'edema'"):
        prioritize(source, output)


def test_the_examination_and_the_warnings_reach_every_command(tmp_path, run_wetread):
    rows = "Export\nid,Exam Description,text\n1,MR LEFT KNEE,Lymphoma.\n2,CT HEAD,Lymphoma.\n"
    (tmp_path / "a.csv").write_text(rows)
    for command in (["label"], ["find", "--all"], ["batch-label", "--workers", 1]):
        output = tmp_path / f"{command[0]}.csv"
        done = run_wetread(*command, tmp_path / "a.csv", "-o", output)
        assert "line above the header (1)" in done.stderr
        knee, head = output.read_text().splitlines()[1:]
        assert "not of the head" in knee and "not of the head" not in head
