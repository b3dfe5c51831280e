"""Reports in memory go in, and a data frame comes out."""

import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

import wetread

BLEED, NORMAL = "Acute left subdural hematoma.", "Normal head CT."
TEXTS = [BLEED, None, NORMAL]


@pytest.mark.parametrize(
    "data",
    [
        TEXTS,
        (BLEED, float("nan"), NORMAL),
        [BLEED.encode(), pd.NA, NORMAL],
        np.array(TEXTS),
        iter(TEXTS),
        pl.Series("anything", TEXTS),
        pl.DataFrame({"id": [1, None, 1], "Report Text": TEXTS}),
        pl.LazyFrame({"text": TEXTS}),
    ],
)
def test_each_item_keeps_its_row(data):
    labels = wetread.label(data)
    assert labels["status"].to_list() == ["ok", "empty", "ok"]
    assert labels["hemorrhage"].to_list() == ["present", None, "absent"]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_pandas_gives_pandas_with_its_index(dtype):
    column = pd.Series(TEXTS, index=["c", "a", "a"], dtype=dtype)
    for data in (column, column.to_frame("text").assign(id=[7, None, 9])):
        labels = wetread.label(data)
        assert labels.index.equals(column.index)
        assert labels["hemorrhage_probability"].isna().tolist() == [False, True, False]
        assert labels["priority"].iloc[0] == "critical"
    assert labels["id"].fillna("").tolist() == ["7", "", "9"]


def test_a_cohort_of_a_frame_keeps_its_places_and_warns_of_what_was_not_labelled(tmp_path):
    days = pd.to_datetime(["2024-03-05", None, "2024-03-01", "2024-01-01"])
    data = pd.DataFrame({"MRN": 7, "Exam Date": days, "text": [BLEED, None, BLEED, NORMAL]})
    data.index = ["w", "x", "y", "z"]
    options = {"where": "hemorrhage = 'present'", "first_per_patient": True}
    with pytest.warns(UserWarning) as said:
        cohort = wetread.label(data, **options)
        shared = wetread.label(data, pseudonymize=tmp_path / "a.key", **options)
    assert cohort["exam_date"].to_dict() == {"y": pd.Timestamp("2024-03-01")}
    assert "1 of 4 rows were passed over (1 empty)." in [str(each.message) for each in said]
    assert shared.index.tolist() == [0]


def test_a_named_index_counts_as_columns():
    data = pd.DataFrame({"id": ["a"], "MRN": ["07"], "Exam Date": ["2024-03-05"], "text": [BLEED]})
    labels = wetread.label(data.set_index(["id", "MRN"]), patients=True)
    assert labels[["id", "patient"]].to_numpy().tolist() == [["a", "07"]]


def test_versions_and_lines_are_settled_in_their_places():
    versions = {"accession": ["A1", "A1"], "status": ["final", "prelim"], "text": [NORMAL, BLEED]}
    assert wetread.label(pl.DataFrame(versions))["status"].to_list() == ["ok", "superseded"]
    lines = {"id": [1, 2, 1], "line": [2, 1, 1], "text": [BLEED, NORMAL, "No fracture."]}
    assert wetread.label(pl.DataFrame(lines))["priority"].to_list() == [None, "normal", "critical"]


def test_no_rows_and_no_labels_give_the_same_types():
    schema = wetread.label(BLEED).schema
    assert wetread.label([]).schema == wetread.label(None).schema == schema
    assert schema["edema_probability"] == schema["subdural_mm"] == pl.Float64
    assert list(wetread.label(pd.Series([])).columns) == schema.names()


def test_a_string_is_a_file_only_beside_an_output(tmp_path):
    table, output = tmp_path / "a.csv", tmp_path / "out.csv"
    table.write_text(f"id,mrn,date,text\n01,7,2024-03-01,{BLEED}\n")
    assert wetread.label([str(table), str(table)], str(output)).reports == 2
    assert wetread.label(pl.Series(TEXTS), output).reports == 3
    assert wetread.label(table, patients=True).select("id", "exam_date").rows() == [
        ("01", date(2024, 3, 1))
    ]
    for names in (str(table), ["a.csv", "b.hl7"], str(tmp_path)):
        with pytest.raises(wetread.InputError, match="names of files"):
            wetread.label(names)
    with pytest.raises(wetread.InputError, match="leave the output out") as refusal:
        wetread.label(TEXTS, output)
    assert BLEED not in str(refusal.value)
    with pytest.raises(wetread.InputError, match="data frame"):
        wetread.label({"text": TEXTS})


@pytest.mark.parametrize("column", [pl.Series(TEXTS), pd.Series(TEXTS, [5, 6, 7], "string")])
def test_the_labeler_takes_columns_too(column):
    labels = wetread.load_labeler().label(column)
    assert [each.status for each in labels] == ["ok", "empty", "ok"]


def test_pandas_is_not_needed():
    code = "import sys, wetread; sys.modules['pandas'] = None; wetread.label(['Normal brain.'])"
    subprocess.run([sys.executable, "-c", code], check=True)
