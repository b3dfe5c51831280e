import csv

import numpy as np
import pytest

from wetread.core.errors import InputError
from wetread.diagnoses.table_rows import to_rows
from wetread.workflows.differential.probability_table import load_table, table
from wetread.workflows.differential.rank import differential

CASE = {"flair": "increased", "thalamus": "yes", "putamen": "no", "bilateral": "yes"}


def saved(rows, folder, **dialect):
    with (folder / "own.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return folder / "own.csv"


@pytest.mark.parametrize(("scope", "suffix"), [("brain", ".csv"), ("deep_gray", ".xlsx")])
def test_export_and_load_change_nothing(tmp_path, scope, suffix):
    shipped = table(tmp_path / f"table{suffix}", table=scope)
    loaded = load_table(tmp_path / f"table{suffix}")
    assert to_rows(loaded) == to_rows(shipped)
    assert loaded.provenance.sha256 == shipped.provenance.sha256
    case = {"text": "A girl of 9. A cystic cerebellar mass with an enhancing mural nodule."}
    before, after = (differential(case, table=each).ranking[0] for each in (shipped, loaded))
    assert (before.diagnosis, before.probability) == (
        after.diagnosis,
        pytest.approx(after.probability),
    )


def test_percentages_and_decimal_commas(tmp_path):
    rows = to_rows(load_table("deep_gray"))
    for row in rows:
        row["enhancement=yes"] = f"{100 * row['enhancement=yes']:g}%"
        row["t1=normal"] = str(row["t1=normal"]).replace(".", ",")
    loaded = load_table(saved(rows, tmp_path, delimiter=";"))
    for feature in ("enhancement", "t1"):
        np.testing.assert_allclose(
            loaded.overall(feature), load_table("deep_gray").overall(feature)
        )


def test_a_user_adds_a_disease_and_a_feature(tmp_path):
    rows = [row | {"Fever=yes": 0.02} for row in to_rows(load_table("deep_gray"))]
    like = next(row for row in rows if row["diagnosis"] == "percheron_infarct")
    new = {"diagnosis": "Malaria", "name": "<b>Malaria</b>", "share": "", "Fever=yes": 0.98}
    own = saved([*rows, like | new], tmp_path)
    assessment = differential(CASE | {"fever": "Y"}, tmp_path / "page.html", table=own)
    assert assessment.ranking[0].diagnosis == "malaria"
    assert assessment.ranking[0].supporting[0].finding == "fever"
    assert "&lt;b&gt;Malaria" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert differential(CASE, table=own).questions[0].feature == "fever"
    assert assessment.table.sha256 != load_table("deep_gray").provenance.sha256


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("enhancement=yes", "0"),
        ("enhancement=yes", "1"),
        ("enhancement=yes", "85"),
        ("enhancement=yes", "nan"),
        ("enhancement=yes", ""),
        ("t1=normal", "0.9"),
        ("symmetric=yes", "0.999"),
        ("prevalence", "often"),
        ("diagnosis", ""),
        ("format", "4"),
        ("scope", "spine"),
    ],
)
def test_a_bad_cell_is_refused_with_its_row_and_column(tmp_path, column, cell):
    rows = to_rows(load_table("deep_gray"))
    rows[2][column] = cell
    with pytest.raises(InputError, match=f"own.csv, row 4, column {column}"):
        load_table(saved(rows, tmp_path))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: row.pop("flair=decreased"), "column flair=decreased: is missing"),
        (lambda row: row.update({"flair=patchy": 0.1}), "column flair=patchy: the states are"),
        (lambda row: row.update({"fever": 0.1}), "column fever: is not understood"),
        (lambda row: row.update({"shape=round": 0.1}), "a column for each other state"),
        (lambda row: row.update(share=0.4), "column share: the shares of"),
    ],
)
def test_bad_columns_are_refused(tmp_path, change, message):
    rows = to_rows(load_table("deep_gray"))
    for row in rows:
        change(row)
    with pytest.raises(InputError, match=message):
        load_table(saved(rows, tmp_path))


def test_a_table_without_rows_is_refused(tmp_path):
    (tmp_path / "own.csv").write_text("diagnosis,prevalence,t1=normal\n")
    with pytest.raises(InputError, match="has no rows"):
        load_table(tmp_path / "own.csv")


@pytest.mark.parametrize("lacking", ["flair", "bilateral", "age"])
def test_a_feature_that_a_table_lacks_is_uninformative(tmp_path, lacking):
    rows = [
        {column: cell for column, cell in row.items() if not column.startswith(f"{lacking}=")}
        for row in to_rows(load_table("deep_gray"))
    ]
    own, case = saved(rows, tmp_path), CASE | {"age": 8}
    told, untold = (differential(each, table=own) for each in (case, case | {lacking: None}))
    assert told.ranking == untold.ranking
