"""Extracted features against a reader's: `evaluate features` (E10) and `train thresholds` (E6)."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from wetread.core.errors import InputError
from wetread.core.features import CLEAR_SIGNAL, IMAGING_STATES, FeatureValue, parse_value
from wetread.formats.files import write_bytes
from wetread.formats.tables.writing import check_output, write_table
from wetread.mri.features.extract import ThresholdedSignal
from wetread.mri.features.fitting import ReadCase, fit_thresholds
from wetread.mri.features.thresholds import Thresholds
from wetread.workflows.differential.case_tables import CaseTable
from wetread.workflows.mri.models import load_thresholds
from wetread.workflows.mri.result import RESULT_NAME, read_result


class FeatureScore(NamedTuple):
    """Sensitivity asks for the right state: dark signal read as bright is a miss."""

    feature: str
    cases: int
    abnormal: int
    unknown: int
    """Cases that the reader scored but the images could not; they are left out of the rest."""
    accuracy: float | None
    sensitivity: float | None
    specificity: float | None


class FittedThresholds(NamedTuple):
    """Both scores are on the cases that were fitted, so `after` flatters."""

    thresholds: Thresholds
    before: FeatureScore
    after: FeatureScore


def _read_cases(results: str | Path, reference: str | Path) -> list[tuple[ReadCase, Thresholds]]:
    table = CaseTable.read(reference, IMAGING_STATES)
    features = [feature for feature in IMAGING_STATES if feature in table.columns]
    if not features or table.id_column is None:
        raise InputError(
            f"{reference}: needs an id column and some of {', '.join(IMAGING_STATES)}."
        )
    seen = {name: table.parsed(name, partial(parse_value, name)) for name in features}
    cases: list[tuple[ReadCase, Thresholds]] = []
    for name, row in table.positions().items():
        measurements, used = read_result(Path(results) / name / RESULT_NAME)
        cases.append(((measurements, {name: seen[name][row] for name in features}), used))
    return cases


def _share(hits: list[bool]) -> float | None:
    return round(sum(hits) / len(hits), 4) if hits else None


def score_features(cases: Iterable[tuple[ReadCase, Thresholds]]) -> list[FeatureScore]:
    """One score for each imaging feature, then one for all together."""
    calls: dict[str, list[tuple[FeatureValue, FeatureValue, bool]]] = {
        f: [] for f in IMAGING_STATES
    }
    for (measurements, reference), thresholds in cases:
        found = ThresholdedSignal(measurements, thresholds).features().values
        for feature in filter(reference.get, IMAGING_STATES):
            abnormal = reference[feature] != CLEAR_SIGNAL.get(feature, "no")
            calls[feature].append((found[feature], reference[feature], abnormal))
    calls["all"] = [call for made in calls.values() for call in made]
    scores = []
    for feature, made in calls.items():
        hits = [(guess == truth, abnormal) for guess, truth, abnormal in made if guess is not None]
        positives = [hit for hit, abnormal in hits if abnormal]
        negatives = [hit for hit, abnormal in hits if not abnormal]
        rates = _share(positives + negatives), _share(positives), _share(negatives)
        scores.append(
            FeatureScore(feature, len(hits), len(positives), len(made) - len(hits), *rates)
        )
    return scores


def evaluate_features(
    results: str | Path,
    reference: str | Path,
    output: str | Path | None = None,
    *,
    thresholds: str | Path | None = None,
    overwrite: bool = False,
) -> list[FeatureScore]:
    """Score the features that wetread extracted against a reader's.

    Features are made afresh from the measurements, so corrections never count as hits.

    Parameters
    ----------
    results : path
        A folder with an ID/result.json for each study, as `batch` writes it.
    reference : path
        A table of a reader's imaging features, with an `id` column.
    output : path, optional
        A table to write the scores to.
    thresholds : path, optional
        Thresholds to use in place of those that each study was diagnosed with.
    overwrite : bool
        Replace an output that you made or edited.

    Returns
    -------
    list of FeatureScore
        One for each imaging feature, then one for all together.

    Raises
    ------
    InputError
        If `reference` has no ids or features, or one of its studies has no result.

    Examples
    --------
    >>> evaluate_features("results", "reader.csv")[-1].feature
    'all'
    """
    if output is not None:
        check_output(output, [reference, thresholds], overwrite=overwrite)
    other = None if thresholds is None else load_thresholds(thresholds)
    scores = score_features((case, other or used) for case, used in _read_cases(results, reference))
    if output is not None:
        write_table(output, FeatureScore._fields, scores, overwrite=overwrite)
    return scores


def train_thresholds(
    results: str | Path,
    reference: str | Path,
    output: str | Path,
    *,
    thresholds: str | Path | None = None,
    overwrite: bool = False,
) -> FittedThresholds:
    """Write the thresholds that best reproduce a reader's features.

    Parameters
    ----------
    results : path
        A folder with an ID/result.json for each study, as `batch` writes it.
    reference : path
        A table of a reader's imaging features, with an `id` column.
    output : path
        The TOML file to write, which `diagnose` takes as `thresholds`.
    thresholds : path, optional
        The thresholds to start from, in place of the shipped ones.
    overwrite : bool
        Replace an output that you made or edited.

    Returns
    -------
    FittedThresholds
        The thresholds, and the score of these cases before and after.

    Raises
    ------
    InputError
        If `reference` has no ids or features, or one of its studies has no result.

    Examples
    --------
    >>> fitted = train_thresholds("results", "reader.csv", "ours.toml")
    >>> fitted.after.accuracy >= fitted.before.accuracy
    True
    """
    check_output(output, [reference, thresholds], [".toml"], overwrite=overwrite)
    start = load_thresholds(thresholds)
    cases = [case for case, _ in _read_cases(results, reference)]
    fitted = fit_thresholds(cases, start)
    write_bytes(Path(output), fitted.to_toml().encode(), overwrite=overwrite)
    before, after = (score_features((c, each) for c in cases)[-1] for each in (start, fitted))
    return FittedThresholds(fitted, before, after)
