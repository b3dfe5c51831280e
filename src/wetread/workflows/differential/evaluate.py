"""Score the system, and any readers, against known diagnoses (Appendices E11 and E12)."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wetread import __version__
from wetread.core.differential import Method, Prior, TableProvenance
from wetread.core.errors import InputError
from wetread.core.host.paths import as_paths
from wetread.diagnoses.networks import network_for
from wetread.diagnoses.ranking import rank
from wetread.diagnoses.table import PREVALENCE_WEIGHTS, Floats, ProbabilityTable
from wetread.formats.files import atomic_folder, check_folder
from wetread.formats.tables.writing import write_table
from wetread.metrics import ranks
from wetread.metrics.calibration import Calibration, calibration
from wetread.workflows.differential.case_tables import CaseSource, CaseTable
from wetread.workflows.differential.probability_table import TableSource, load_table
from wetread.workflows.differential.reader_tables import read_readers

SYSTEM = "wetread"
JSON_FORMAT = 1
MOST_RESAMPLES = 100_000
_OUTPUTS = ("index.html", "evaluation.json", "accuracy.csv", "confusion.csv")
_Groups = Mapping[str, Sequence[ranks.ReaderChoices]]


@dataclass(frozen=True)
class Stratum:
    """A line of Table E3: the cases of one diagnosis, or of one prevalence class."""

    key: str
    name: str
    prevalence: str
    cases: int
    top: Mapping[str, tuple[float, ...] | None]
    """By group, accuracy in the first one, two and three; None if it read none of these cases."""


@dataclass(frozen=True)
class Miss:
    """A case whose true diagnosis the system did not put in its first three."""

    id: str
    diagnosis: str
    rank: int
    first_three: tuple[str, ...]


@dataclass(frozen=True)
class Evaluation:
    cases: int
    groups: tuple[ranks.Performance, ...]
    """The system first, if the cases have features."""
    readers: tuple[ranks.Performance, ...]
    """The members of groups that have several."""
    comparisons: tuple[ranks.AreaDifference, ...]
    by_prevalence: tuple[Stratum, ...]
    by_diagnosis: tuple[Stratum, ...]
    confusion: Mapping[str, tuple[tuple[str, str, int], ...]]
    """By group: true diagnosis, first choice, and how often."""
    calibration: Calibration | None
    misses: tuple[Miss, ...]
    table: TableProvenance
    method: Method
    prior: Prior
    resamples: int
    warnings: tuple[str, ...]


def evaluate_differential(
    cases: CaseSource,
    output: str | Path | None = None,
    *,
    readers: str | Path | Iterable[str | Path] = (),
    table: TableSource = None,
    prior: Prior | None = None,
    method: Method = "patterns",
    resamples: int = 2000,
    overwrite: bool = False,
) -> Evaluation:
    """Score the differential, and any readers, against known diagnoses.

    Parameters
    ----------
    cases : path, data frame or list
        As for `differential`, each with its known `diagnosis`.
    output : path, optional
        A folder for the page and the tables.
    readers : path or paths, optional
        Tables of `id`, `reader`, `group` and `diagnosis_1` to `diagnosis_3`.
    table, prior, method
        As for `differential`.
    resamples : int
        For the bootstrap intervals; from 100 to 100,000.
    overwrite : bool
        Also replace an output that you made or edited.

    Returns
    -------
    Evaluation
        Accuracy by group, diagnosis and prevalence, with calibration and the misses.

    Raises
    ------
    InputError
        If a file cannot be read, or names a diagnosis that the table lacks.

    Examples
    --------
    >>> evaluate_differential("cases.csv").groups[0].top[2].value  # doctest: +SKIP
    0.86
    """
    reader_files = as_paths(readers)
    if not 100 <= resamples <= MOST_RESAMPLES:
        raise InputError(f"The number of resamples must be from 100 to {MOST_RESAMPLES}.")
    if output is not None:
        check_folder(output, _OUTPUTS, [cases, table, *reader_files], overwrite=overwrite)
    whole = load_table(table)
    loaded, prior = whole.by_disease, prior or whole.default_prior
    given = CaseTable.read(cases, loaded.states)
    truth, size = given.truth(loaded), len(loaded.keys)

    groups: dict[str, Sequence[ranks.ReaderChoices]] = {}
    calibrated, misses, warnings = None, [], []
    if not reader_files or given.has_features(loaded):
        known = given.cases(loaded)
        by_stage = rank(network_for(whole, method), known, prior).probabilities
        chances = np.column_stack([by_stage[:, own].sum(axis=1) for own in whole.diseases])
        order, truth = ranks.top_choices(chances), given.truth(loaded, chances)
        groups[SYSTEM] = [ranks.ReaderChoices(SYSTEM, np.arange(len(truth)), order)]
        calibrated, misses = calibration(chances, truth), _misses(given, loaded, chances, truth)
        warnings = list(given.warnings(loaded, known))
    groups |= read_readers(reader_files, given, loaded, taken=SYSTEM if groups else "")

    members = [reading for group in groups.values() if len(group) > 1 for reading in group]
    tests = (ranks.compare_areas(groups, *pair, truth, size) for pair in combinations(groups, 2))
    by_prevalence, by_diagnosis = _strata(groups, loaded, truth)
    evaluation = Evaluation(
        cases=len(truth),
        groups=tuple(ranks.performance(*group, truth, size, resamples) for group in groups.items()),
        readers=tuple(ranks.performance(r.reader, [r], truth, size, resamples) for r in members),
        comparisons=tuple(filter(None, tests)),
        by_prevalence=by_prevalence,
        by_diagnosis=by_diagnosis,
        confusion={name: _confusion(group, loaded, truth) for name, group in groups.items()},
        calibration=calibrated,
        misses=tuple(misses),
        table=whole.provenance,
        method=method,
        prior=prior,
        resamples=resamples,
        warnings=tuple(warnings),
    )
    if output is not None:
        _write(evaluation, loaded, Path(output), overwrite=overwrite)
    return evaluation


def _misses(
    given: CaseTable, table: ProbabilityTable, chances: Floats, truth: NDArray[np.intp]
) -> list[Miss]:
    place, order = ranks.rank_of_truth(chances, truth), ranks.top_choices(chances)
    ids, keys = given.ids, np.array(table.keys, dtype=object)
    return [
        Miss(ids[at], keys[truth[at]], int(place[at]), tuple(keys[order[at]]))
        for at in np.flatnonzero(place > ranks.TOP)
    ]


def _strata(
    groups: _Groups, table: ProbabilityTable, truth: NDArray[np.intp]
) -> tuple[tuple[Stratum, ...], tuple[Stratum, ...]]:
    hits = {name: ranks.hits_by_diagnosis(g, truth, len(table.keys)) for name, g in groups.items()}

    def stratum(key: str, name: str, prevalence: str, positions: list[int]) -> Stratum:
        totals = {group: own[positions].sum(axis=0) for group, own in hits.items()}
        top = {g: tuple((n[:-1] / n[-1]).tolist()) if n[-1] else None for g, n in totals.items()}
        return Stratum(key, name, prevalence, int(np.isin(truth, positions).sum()), top)

    by_prevalence, by_diagnosis = [], []
    present = [(at, table.diagnoses[at]) for at in np.unique(truth).tolist()]
    for prevalence in PREVALENCE_WEIGHTS:
        own = {at: each for at, each in present if each.prevalence == prevalence}
        if own:
            name = prevalence.replace("_", " ").capitalize()
            by_prevalence.append(stratum(prevalence, name, prevalence, list(own)))
        lines = [stratum(each.key, each.name, prevalence, [at]) for at, each in own.items()]
        by_diagnosis += sorted(lines, key=lambda line: line.name)
    return tuple(by_prevalence), tuple(by_diagnosis)


def _confusion(
    group: Sequence[ranks.ReaderChoices], table: ProbabilityTable, truth: NDArray[np.intp]
) -> tuple[tuple[str, str, int], ...]:
    matrix = ranks.confusion(group, truth, len(table.keys))
    return tuple(
        (table.keys[true], table.keys[chosen], int(matrix[true, chosen]))
        for true, chosen in np.argwhere(matrix)
    )


def _write(
    evaluation: Evaluation, table: ProbabilityTable, output: Path, *, overwrite: bool = False
) -> None:
    from wetread.pages.differential_evaluation import evaluation_page

    page = evaluation_page(evaluation, {each.key: each.name for each in table.diagnoses})
    result = {"format": JSON_FORMAT, **asdict(evaluation), "wetread": __version__}
    with atomic_folder(output, last="index.html", overwrite=overwrite) as folder:
        (folder / "index.html").write_text(page, encoding="utf-8")
        (folder / "evaluation.json").write_text(json.dumps(result, indent=2), encoding="utf-8")
        write_table(
            folder / "accuracy.csv",
            ["group", "stratum", "prevalence", "cases", "top_1", "top_2", "top_3"],
            (
                (group, line.key, line.prevalence, line.cases, *top)
                for line in evaluation.by_prevalence + evaluation.by_diagnosis
                for group, top in line.top.items()
                if top is not None
            ),
        )
        write_table(
            folder / "confusion.csv",
            ["group", "diagnosis", "first_choice", "count"],
            ((group, *cell) for group, cells in evaluation.confusion.items() for cell in cells),
        )
