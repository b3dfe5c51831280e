"""Accuracy of the differential from words, from features and from images.

    python -m benchmarks.accuracy.differential DATA [--images]

DATA holds vignettes.csv and published_cases.csv; for --images, also studies/ and labelled/.
Each figure stands beside the paper's naive Bayes. Of the vignettes, the even rows were never read.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

import wetread
from wetread.core.anatomy import NUCLEI
from wetread.core.differential import ImageDetail
from wetread.core.features import Features
from wetread.core.lesions import Lesions
from wetread.core.signal import Signal
from wetread.diagnoses.networks import network_for
from wetread.diagnoses.ranking import rank
from wetread.diagnoses.table import without_stage
from wetread.metrics.bootstrap import bootstrap
from wetread.workflows.differential.case_tables import CaseTable
from wetread.workflows.differential.rank import assess

WRITTEN = Path(__file__).with_name("written_cases.tsv")
"""Model-written cases, from which no word's weight is learned. `none` is outside the table."""
# Most of these gliomas come without their grade, so either is accepted.
OF_STUDIES = {
    "glioma": "high_grade_glioma low_grade_glioma",
    "ms": "multiple_sclerosis",
    "stroke": "infarct",
    "infarct": "infarct",
    "head": "normal",
}
HEADER = (
    f"{'':34}first  top three           chance of first  warnings a case  emergencies warned of"
)


def mean(values):
    counts = np.column_stack([values, np.ones(len(values))])
    estimate = bootstrap(counts, lambda totals: totals[:, 0] / totals[:, 1], 2000)
    return f"{estimate.value:4.0%} ({estimate.low:.0%} to {estimate.high:.0%})"


def score(title, rows, table_name):
    table, given = wetread.load_table(table_name), CaseTable.read(rows)
    cases = given.cases(table)
    accepted = [
        [stage for at in table.accepted(row["diagnosis"]) for stage in table.stages_of(at)]
        for row in rows
    ]
    print(f"\n{title}, {len(rows)} cases, {table.name}\n{HEADER}")
    for method in ("patterns", "naive"):
        for prior in ("prevalence", "equal"):
            ranked = rank(network_for(table, method), cases, prior)
            truth = [
                own[row[own].argmax()] for row, own in zip(ranked.shown, accepted, strict=True)
            ]
            place = (ranked.shown > ranked.shown[np.arange(len(rows)), truth][:, None]).sum(axis=1)
            urgent = sum(bool(table.diagnoses[at].time_critical) for at in truth)
            warned = ranked.time_critical[np.arange(len(rows)), truth].sum()
            default = (method, prior) == ("patterns", table.default_prior)
            name = f"{method}, {prior}{' (default)' if default else ''}"
            print(
                f"{name:34}{np.mean(place == 0):5.0%}  {mean(place < 3):20}"
                f"{ranked.shown.max(axis=1).mean():15.0%}"
                f"{ranked.time_critical.sum(axis=1).mean():17.1f}{warned:16} of {urgent}"
            )


def poor_fits(title, rows):
    fits = [wetread.differential(text=row["text"]).fit for row in rows]
    print(f"{title}: nothing fits in {fits.count('poor')} of {len(fits)}, ", end="")
    print(f"and too little is known in {fits.count('too_little_known')}")


def without_the_tumor(result):
    """The ranking of a glioma's other white matter spots alone, if it has ten or more."""
    spots = tuple(
        one for one in result.lesions.each[1:] if list(one.signals) == [Signal.FLAIR_INCREASED]
    )
    if len(spots) < 10:
        return None
    detail = ImageDetail(lesions=Lesions(spots, result.lesions.searched))
    return assess(Features(dict.fromkeys(NUCLEI, "no")), detail=detail).ranking


def placed(name, ranking, truth):
    """The truth's place, the first choice's chance, and that of all its accepted grades."""
    keys = [without_stage(each.diagnosis) for each in ranking]
    chances = {key: each.probability for key, each in zip(keys, ranking, strict=True)}
    if place := min(map(keys.index, truth.split())):
        print(f"{name}, {truth}: number {place + 1}, behind {keys[0]}", flush=True)
    return place, chances[keys[0]], sum(map(chances.get, [keys[0]] if place else truth.split()))


def from_images(data):
    studies = {
        folder: OF_STUDIES[folder.name.split("_")[0]] for folder in sorted(data.glob("studies/*"))
    }
    studies |= dict.fromkeys(sorted(data.glob("labelled/*/t1.nii.gz")), "normal")
    places, beside_tumors = {}, []
    for path, truth in studies.items():
        result = wetread.diagnose(path) if path.is_dir() else wetread.diagnose(t1=path)
        name = path.relative_to(data)
        places.setdefault(truth, []).append(placed(name, result.differential, truth))
        if truth == OF_STUDIES["glioma"] and (ranking := without_the_tumor(result)):
            beside_tumors.append(placed(name, ranking, "small_vessel_disease"))
    places["all with disease"] = [p for truth in places if truth != "normal" for p in places[truth]]
    if beside_tumors:
        places["presumed small vessel disease"] = beside_tumors
    print(f"\nFrom images alone\n{'':38}studies  first  top three  chance of first  either grade")
    for truth, own in places.items():
        place, chance, together = np.transpose(own)
        shares = f"{np.mean(place == 0):7.0%}{np.mean(place < 3):11.0%}{chance.mean():17.0%}"
        print(f"{truth:38}{len(own):7}{shares}{together.mean():14.0%}")


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--images", action="store_true", help="Diagnose every study too.")
    arguments = parser.parse_args()
    vignettes = read_rows(arguments.data / "vignettes.csv")
    score("Published texts, never read", vignettes[1::2], "brain")
    score("Published texts, studied", vignettes[::2], "brain")
    lines = (line.split("\t") for line in WRITTEN.read_text(encoding="utf-8").splitlines())
    written = [{"diagnosis": key, "text": text} for key, text in lines]
    score("Model-written texts", [row for row in written if row["diagnosis"] != "none"], "brain")
    print()
    poor_fits("Published texts", vignettes)
    poor_fits("Model-written, outside the table", [r for r in written if r["diagnosis"] == "none"])
    for table in ("deep_gray", "brain"):
        score("The fifteen features", read_rows(arguments.data / "published_cases.csv"), table)
    if arguments.images:
        from_images(arguments.data)


if __name__ == "__main__":
    main()
