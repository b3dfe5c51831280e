import polars as pl
import pytest

import wetread
from wetread.diagnoses.table import without_stage
from wetread.formats.tables.reading import read_table
from wetread.formats.tables.writing import write_table
from wetread.reports.search import CaseSearch
from wetread.workflows.reports.find import disease_names

CASES = [
    ("Acute infarct of the left thalamus.", "infarct_acute", "thalamus"),
    ("Symmetric T2 hyperintensity of the putamina and caudate nuclei.", "", "caudate putamen"),
    ("Findings are typical of Wernicke's encephalopathy.", "wernicke", ""),
    ("Pulvinar sign, in keeping with Creutzfeldt-Jakob disease.", "creutzfeldt_jakob", "thalamus"),
    ("Calcification of the globus pallidus.", "calcium_deposition", "pallidum"),
    ("Frontal glioblastoma, sparing the basal ganglia.", "high_grade_glioma", ""),
    ("Lesion of the putamen. The thalami are normal.", "", "putamen"),
    ("Thalami: Bilateral restricted diffusion.", "", "thalamus"),
    ("The basal ganglia and thalami are normal.", None, None),
    ("Parietal lesion, the thalami and basal ganglia are unremarkable.", None, None),
    ("No lesion in the caudate, putamen or thalamus.", None, None),
    ("No evidence of toxoplasmosis or lymphoma.", None, None),
    ("INDICATION: Wilson disease. FINDINGS: Normal.", None, None),
    ("Possible lymphoma.", None, None),
    ("Subdural hematoma compressing the left thalamus.", None, None),
    ("Calcified pineal gland. Lesion in Wernicke's area.", None, None),
    ("Dilated perivascular spaces in the basal ganglia.", "perivascular_space", ""),
    ("Left thalamic infarct.\nADDENDUM: There is no infarct.", None, None),
    ("", None, None),
]


@pytest.fixture
def found(tmp_path):
    source = tmp_path / "in.csv"
    write_table(source, ["id", "text"], [[str(at), case[0]] for at, case in enumerate(CASES)])

    def run(**options):
        wetread.find(source, tmp_path / "out.csv", **options)
        return {
            CASES[int(row["id"])][0]: row for row in read_table(tmp_path / "out.csv", ["id"]).rows
        }

    return run


def test_asserted_diagnoses_and_lesions(found):
    expected = {text: (keys, nuclei) for text, keys, nuclei in CASES if keys is not None}
    assert {text: (row["diagnoses"], row["nuclei"]) for text, row in found().items()} == expected


def test_options(found):
    assert list(found(diagnoses=["infarct"])) == [CASES[0][0]]
    assert list(found(diagnoses=["lymphoma"], uncertain=True)) == ["Possible lymphoma."]
    assert CASES[2][0] not in found(nuclei_only=True)
    every = found(all_rows=True, evidence=True)
    assert (len(every), every[""]["status"]) == (len(CASES), "empty")
    assert every[CASES[6][0]]["evidence"] == "Lesion of the putamen."
    with pytest.raises(wetread.InputError, match="lymphoma"):
        found(diagnoses=["limphoma"])


def test_every_diagnosis_is_found_by_its_name_and_not_when_denied():
    names = {each.key: each.name.partition(" (")[0] for each in wetread.load_table().diagnoses}
    del names["normal"]
    for wording, found in (("Findings of {}.", True), ("No evidence of {}.", False)):
        hits = CaseSearch(names=disease_names()).search(
            [wording.format(name) for name in names.values()]
        )
        wrong = [
            key
            for key, own in zip(names, hits, strict=True)
            if (without_stage(key) in map(without_stage, own.diagnoses)) != found
        ]
        assert wrong == []


def test_a_disease_without_phrases_is_found_by_its_name():
    search = CaseSearch(names={"zorb": "zorb disease"})
    seen, denied = search.search(["Findings of Zorb disease.", "No evidence of Zorb disease."])
    assert (seen.diagnoses, denied.diagnoses) == ({"zorb"}, set())


def test_a_data_frame_is_searched(tmp_path):
    reports = pl.DataFrame({"id": ["a", "b"], "text": [None, "Left thalamic glioblastoma."]})
    summary = wetread.find(reports, tmp_path / "found.csv")
    assert summary.statuses == {"empty": 1, "found": 1}
    assert "b,high_grade_glioma,thalamus" in (tmp_path / "found.csv").read_text()


@pytest.mark.parametrize(
    ("typed", "found"), [("Multiple sclerosis", 1), ("MS", 1), ("GBM", 0), ("Acute infarct", 0)]
)
def test_a_diagnosis_may_be_given_by_a_name(typed, found, tmp_path):
    reports = pl.Series(["Plaques of multiple sclerosis.", "Old left frontal infarct."])
    summary = wetread.find(reports, tmp_path / "found.csv", diagnoses=[typed])
    assert summary.statuses["found"] == found
