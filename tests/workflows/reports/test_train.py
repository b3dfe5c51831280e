import numpy as np
import pytest
from typer.testing import CliRunner

import wetread
from wetread.cli import app
from wetread.formats.tables.reading import read_table
from wetread.formats.tables.writing import write_table
from wetread.workflows.reports.labeler import load_labeler

FILLERS = ["The orbits are normal.", "Mild atrophy.", "No fracture.", "Sinuses are clear."]


def local_reports(path, count):
    """A site that writes "zorp" for a bleed, and labels abscesses."""
    dice, rows = np.random.default_rng(0), []
    for at in range(count):
        bleed, abscess = at % 3 == 0, at % 4 == 0
        sentences = [
            "Left frontal zorp." if bleed else "No bleed.",
            "There is an empyema." if abscess else "No abscess.",
            *dice.choice(FILLERS, 2),
        ]
        text = f"{' '.join(dice.permutation(sentences))} Image {at}."
        rows.append([text, int(bleed), "present" if abscess else "absent", at // 2])
    write_table(path, ["text", "Hemorrhage", "abscess", "MRN"], rows)
    return path


def test_a_hundred_labels_adapt_the_model_and_add_a_finding(run_wetread, tmp_path):
    source, model = local_reports(tmp_path / "in.csv", 100), tmp_path / "model.npz"
    result = run_wetread("train", "labeler", source, "-o", model, "--finding", "abscess=empyema")
    assert result.returncode == 0, result.stderr
    texts = [
        "No fracture. Left frontal zorp.",
        "No empyema or zorp. Old infarct.",
        "Cerebellar abscess.",
    ]
    assert load_labeler().label(texts)[0].findings["hemorrhage"].state == "absent"
    first, second, third = load_labeler(model).label(texts)
    assert (first.findings["hemorrhage"].state, first.priority) == ("present", "critical")
    assert texts[0][slice(*first.findings["hemorrhage"].evidence)] == "Left frontal zorp."
    assert (second.findings["infarct"].state, second.findings["abscess"].state) == (
        "present",
        "absent",
    )
    assert second.findings["hemorrhage"].state == "absent"
    assert third.findings["abscess"].state == "present"
    wetread.label(source, tmp_path / "out.csv", model=model)
    assert "abscess_probability" in read_table(tmp_path / "out.csv", ["id"]).columns
    with np.load(model) as stored:
        assert not any(b"zorp" in stored[name].tobytes().replace(b"\0", b"") for name in stored)


@pytest.mark.parametrize("method", ["logistic", "svm", "forest", "mlp", "ensemble"])
def test_the_papers_methods_learn_and_survive_saving(tmp_path, method):
    source, model = local_reports(tmp_path / "in.csv", 60), tmp_path / "model.npz"
    summary = wetread.train_labeler(source, model, method=method)
    assert summary.trained == {"hemorrhage": (60, 20)}
    texts = [
        f"{start} No abscess. Mild atrophy. No fracture."
        for start in ("Left frontal zorp.", "No bleed.")
    ]
    states = [labels.findings["hemorrhage"].state for labels in load_labeler(model).label(texts)]
    assert states == ["present", "absent"]


def test_evaluation_writes_the_page_and_tables(tmp_path):
    source = local_reports(tmp_path / "in.csv", 60)
    result = wetread.evaluate_labels(source, tmp_path / "out", methods=["adapted", "logistic"])
    assert result.summary("shipped")["f1"] == 0
    assert result.summary("adapted")["f1"] > 0.9 < result.summary("logistic")["auroc"]
    assert list(result.learning_curve["adapted"]) == [25, 48]
    page = (tmp_path / "out" / "index.html").read_text("utf-8")
    assert "60 reports in 30 groups" in page
    assert page.count("<img") == 6
    assert len(read_table(tmp_path / "out" / "scores.csv").rows) == 3


def test_duplicates_do_not_leak_labels_across_folds(tmp_path):
    dice = np.random.default_rng(1)
    words = ["".join(dice.choice(list("bcdfgkqxz"), 8)) for _ in range(60)]
    rows = [[f"Normal head. {word}", at % 2] for at, word in enumerate(words)] * 3
    write_table(tmp_path / "in.csv", ["text", "tumor"], rows[:99])
    result = wetread.evaluate_labels(tmp_path / "in.csv", tmp_path / "out", methods=["svm"])
    assert result.summary("svm")["auroc"] < 0.65


@pytest.mark.parametrize(
    ("header", "cell", "message"),
    [("edema", "perhaps", "column 'edema'"), ("other", "1", "no labelled reports")],
)
def test_bad_labels_are_refused(tmp_path, header, cell, message):
    write_table(tmp_path / "in.csv", ["text", header], [["Normal.", cell]])
    with pytest.raises(wetread.InputError, match=message):
        wetread.train_labeler(tmp_path / "in.csv", tmp_path / "model.npz")
    assert not (tmp_path / "model.npz").exists()


def test_a_damaged_model_is_refused(tmp_path):
    model = tmp_path / "model.npz"
    wetread.train_labeler(local_reports(tmp_path / "in.csv", 12), model)
    model.write_bytes(model.read_bytes()[:-200])
    with pytest.raises(wetread.InputError, match="damaged"):
        load_labeler(model)


@pytest.mark.parametrize(
    "command", ["train labeler -o model.npz", "evaluate labels -o out --method shipped"]
)
def test_what_the_reader_passed_over_is_said(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    source = local_reports(tmp_path / "in.csv", 30)
    source.write_text("An export\n" + source.read_text())
    done = CliRunner().invoke(app, f"{command} in.csv", catch_exceptions=False)
    assert "passed over: line above the header (1)" in done.stderr


def test_folds_go_by_any_record_number_and_by_no_placeholder(tmp_path):
    rows = [
        ["N/A", f"H{1 + at // 2}" if at < 20 else "unknown", f"Normal. Image {at}.", at % 2]
        for at in range(24)
    ]
    write_table(tmp_path / "in.csv", ["accession", "Hospital Number", "text", "tumor"], rows)
    wetread.evaluate_labels(tmp_path / "in.csv", tmp_path / "out", methods=["shipped"])
    assert "24 reports in 14 groups" in (tmp_path / "out" / "index.html").read_text("utf-8")
