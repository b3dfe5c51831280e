"""summary.csv and the cohort's page, from the results of a batch."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wetread.core.anatomy import Region
from wetread.core.features import FEATURES
from wetread.core.lesions import Site
from wetread.formats.files import atomic_folder
from wetread.formats.tables.writing import write_table
from wetread.pages.render import render
from wetread.workflows.batch.cohort import PAGE, SUMMARY
from wetread.workflows.mri.result import RESULT_NAME
from wetread.workflows.workers.failures import Failure

DOUBTFUL_SCORE = 0.85
UNFINISHED = Failure("the batch had not finished when this was written. Run it again.")
_RANKS = range(1, 6)
_BRAIN = ("lesion_count", "lesion_ml", "midline_shift_mm", "ventricles_ml", "brain_ml")
COLUMNS = (
    "id", "status", "error", "alerts",
    *(f"{kind}_{rank}" for rank in _RANKS for kind in ("diagnosis", "probability")),
    *FEATURES,
    "quality", "doubtful", "sequences", "warnings",
    *(f"{region.key}_ml" for region in Region),
    *_BRAIN, "largest_lesion", "largest_lesion_ml",
    *(f"{site}_lesion_{measure}" for site in Site for measure in ("count", "ml")),
)  # fmt: skip
_Row = dict[str, Any]


@dataclass(frozen=True)
class BatchSummary:
    studies: int
    reused: int
    """Up to date from an earlier run."""
    failures: Mapping[str, str]
    """The cause, by id."""
    table: Path
    page: Path
    warnings: Sequence[str] = ()


def _lesions(result: _Row) -> _Row:
    """Empty where nothing could be searched, and for a result of 0.2.0."""
    brain = result.get("brain", {})
    row = {name: brain.get(name) for name in _BRAIN}
    if row["lesion_count"] is None:
        return row
    for site in Site:
        load = brain["by_site"].get(site, {"count": 0, "volume_ml": 0})
        row |= {f"{site}_lesion_count": load["count"], f"{site}_lesion_ml": load["volume_ml"]}
    for largest in result["lesions"][:1]:
        row |= {"largest_lesion": largest["place"], "largest_lesion_ml": largest["volume_ml"]}
    return row


def _row(folder: Path) -> _Row:
    result = json.loads((folder / RESULT_NAME).read_bytes())
    quality, leaders = result["quality"], result["differential"][: len(_RANKS)]
    names = {one["diagnosis"]: one["name"] for one in result["differential"]}
    row = {
        "status": "ok",
        "alerts": " ".join(result["alerts"]),
        **result["features"],
        "quality": quality["score"],
        "doubtful": "yes" if quality["score"] < DOUBTFUL_SCORE or quality["dropped"] else "no",
        "sequences": " ".join(name for name, one in result["sequences"].items() if one["used"]),
        "warnings": " ".join(text for text in result["warnings"] if text not in result["alerts"]),
        "leaders": [(one["name"], one["probability"]) for one in leaders[:3]],
        "time_critical": [names[key] for key in result["explanation"]["time_critical"]],
        **{f"{key}_ml": one["volume_ml"] for key, one in result["measurements"].items()},
        **_lesions(result),
    }
    for rank, one in enumerate(leaders, 1):
        row[f"diagnosis_{rank}"] = one["diagnosis"]
        row[f"probability_{rank}"] = round(one["probability"], 4)
    return row


def _doubt(row: _Row) -> tuple[bool, bool, float]:
    """Failed first, then doubtful, then by score."""
    return row["status"] == "ok", row.get("doubtful") == "no", row.get("quality", 0)


def _failed_row(folder: Path, failure: Failure) -> _Row:
    error = failure.cause
    if (folder / RESULT_NAME).exists():
        error += " Its folder keeps the result of an earlier run, which may be out of date."
    return {"status": "failed", "error": error}


def summarise(
    output: Path, outcomes: Mapping[str, Failure | None], reused: int, overwrite: bool
) -> BatchSummary:
    """Write the table and the page. An outcome of None is a result that is up to date."""
    rows = []
    for name, failure in outcomes.items():
        try:
            row = _failed_row(output / name, failure) if failure else _row(output / name)
        except (OSError, ValueError, KeyError, TypeError):
            row = {"status": "failed", "error": "its result.json is unreadable. Delete its folder."}
        rows.append({**row, "id": name})
    page = render("cohort.html", rows=sorted(rows, key=_doubt), doubtful_score=DOUBTFUL_SCORE)
    with atomic_folder(output, overwrite=overwrite) as folder:
        write_table(folder / SUMMARY, COLUMNS, ([row.get(c) for c in COLUMNS] for row in rows))
        (folder / PAGE).write_bytes(page.encode(errors="replace"))
    failures = {row["id"]: row["error"] for row in rows if row["status"] == "failed"}
    return BatchSummary(len(rows), reused, failures, output / SUMMARY, output / PAGE)
