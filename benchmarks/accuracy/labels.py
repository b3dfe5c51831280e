"""The shipped labeler on real texts, and what adapting gains at a simulated site.

python -m benchmarks.accuracy.labels DATA
"""

import csv
import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import wetread
from benchmarks.accuracy.labels_details import show_whole_reports
from corpus.reference import reference
from corpus.texts import all_texts
from wetread import load_labeler
from wetread.core.reports import FINDINGS, NOT_OF_THE_HEAD
from wetread.formats.tables.writing import write_table

CORPUS = Path(__file__).parents[2] / "corpus"
# Shorthand that the rules do not know.
DIALECT = {
    "hematoma": "hmt",
    "infarct": "ifx",
    "craniotomy": "crny",
    "edema": "edm",
    "fracture": "frx",
    "volume loss": "pvl",
}


def show(title: str, rows: list[dict], folder: Path) -> None:
    columns = ["text", *FINDINGS]
    write_table(folder / "in.jsonl", columns, ([row[name] for name in columns] for row in rows))
    result = wetread.evaluate_labels(folder / "in.jsonl", folder, methods=["shipped"])
    means = result.summary("shipped")
    print(
        f"{title:<12}{len(rows):>4} texts  macro-F1 {means['f1']:.3f}  "
        f"micro-F1 {means['micro_f1']:.3f}  AUROC {means['auroc']:.3f}"
    )
    if title == "all":
        for key, each in result.scores["shipped"].items():
            print(
                f"  {key:<16}{each.positives:>4} present  F1 {each.f1:.3f}  AUROC {each.auroc:.3f}"
            )


def calibration(rows: list[dict]) -> None:
    said = load_labeler().label_batch([row["text"] for row in rows]).probabilities
    truth = np.array([[row[key] for key in FINDINGS] for row in rows])
    said, truth = said[truth != ""], truth[truth != ""] == "present"
    bins = np.digitize(said, [0.02, 0.1, 0.5, 0.9])
    for at in np.unique(bins):
        inside = bins == at
        print(
            f"{inside.sum():>5} labels: mean probability {said[inside].mean():.3f}, "
            f"present {truth[inside].mean():.3f}"
        )


def adaptation(folder: Path) -> None:
    rows = []
    for line in (CORPUS / "american.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        text = re.sub(
            "|".join(DIALECT), lambda word: DIALECT[word[0].lower()], row["text"], flags=re.I
        )
        states = dict.fromkeys(row["present"], "present") | dict.fromkeys(row["uncertain"], "")
        rows.append([text, *(states.get(key, "absent") for key in FINDINGS)])
    write_table(folder / "site.jsonl", ["text", *FINDINGS], rows)
    result = wetread.evaluate_labels(folder / "site.jsonl", folder, methods=["adapted", "logistic"])
    print(f"simulated site, macro-F1: shipped {result.summary('shipped')['f1']:.3f}")
    for method, points in result.learning_curve.items():
        print(f"  {method:<10}", "  ".join(f"{size}: {f1:.3f}" for size, f1 in points.items()))


def rows_of(path: Path) -> list[dict]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def split(rows: list[dict]) -> dict[str, list[dict]]:
    """The later half of the head reports and of the others is unseen: nobody reads its texts.

    The halves go by the file's order, which keeps each author's reports together.
    """
    halves: dict[str, list[dict]] = {"unseen": [], "studied": []}
    for exam in ("head", "other"):
        some = [row for row in rows if row["exam"] == exam]
        halves["studied"] += some[: len(some) // 2]
        halves["unseen"] += some[len(some) // 2 :]
    return halves


def whole_reports(title: str, rows: list[dict]) -> None:
    labelled = list(zip(rows, load_labeler().label([row["text"] for row in rows]), strict=True))
    heads = [(row, labels) for row, labels in labelled if row["exam"] == "head"]
    others = Counter(labels.status for row, labels in labelled if row["exam"] == "other")
    print(f"{title}: {len(heads)} head reports")
    show_whole_reports(heads)
    print(f"  other parts: {others[NOT_OF_THE_HEAD]} of {others.total()} set aside; {dict(others)}")
    print(f"  head reports not labelled: {sum(not labels.priority for _, labels in heads)}")


def held_out() -> None:
    """The model-written head texts that nothing was trained on."""
    texts = [each for each in all_texts() if each.held_out and each.exam == "head"]
    labels = load_labeler().label([each.text for each in texts])
    print(f"corpus: {len(texts)} held-out texts")
    show_whole_reports(list(zip(map(reference, texts), labels, strict=True)))


def main() -> None:
    rows = rows_of(Path(sys.argv[1]) / "reports.csv")
    with tempfile.TemporaryDirectory() as name:
        for title, half in split(rows_of(Path(sys.argv[1]) / "head_ct.csv")).items():
            whole_reports(title, half)
        held_out()
        show("all", rows, Path(name))
        for kind in sorted({row["kind"] for row in rows}):
            show(kind, [row for row in rows if row["kind"] == kind], Path(name))
        calibration(rows)
        adaptation(Path(name))


if __name__ == "__main__":
    main()
