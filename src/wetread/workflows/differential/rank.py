"""Features to a differential, for one case or a table of them."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wetread import __version__
from wetread.core.differential import Assessment, FindingWeight, ImageDetail, Method, Prior
from wetread.core.errors import InputError
from wetread.core.features import Features, feature_name
from wetread.diagnoses.assessment import LEADERS, assess_case, weigh_findings
from wetread.diagnoses.brain.fit import fit_poorly
from wetread.diagnoses.brain.network import BrainNetwork
from wetread.diagnoses.evidence import Cases
from wetread.diagnoses.networks import network_for
from wetread.diagnoses.ranking import rank
from wetread.diagnoses.table import Floats, ProbabilityTable
from wetread.formats.files import write_bytes
from wetread.formats.tables.writing import TABLE_SUFFIXES, Cell, check_output, write_table
from wetread.metrics.ranks import top_choices
from wetread.workflows.differential.case_tables import TEXT, CaseSource, CaseTable
from wetread.workflows.differential.probability_table import TableSource, load_table

JSON_FORMAT = 1


@dataclass(frozen=True, eq=False)
class RankedCases:
    ids: tuple[str, ...]
    diagnoses: tuple[str, ...]
    probabilities: Floats
    """Cases by diagnoses, in the order of `ids` and `diagnoses`. Where the stages of a disease
    share one entry, its whole probability stands at the likeliest stage, and 0 at the others."""
    time_critical: NDArray[np.bool_]
    """Likewise: whether the diagnosis is plausible and cannot wait."""
    statuses: tuple[str, ...]
    warnings: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def columns(self) -> list[str]:
        ranks = range(1, min(LEADERS, len(self.diagnoses)) + 1)
        ranked = [f"{what}_{rank}" for what in ("diagnosis", "probability") for rank in ranks]
        return ["id", *ranked, "time_critical", "status"]

    def rows(self) -> Iterator[tuple[Cell, ...]]:
        keys = np.array(self.diagnoses, dtype=object)
        best = top_choices(self.probabilities, LEADERS)
        chances = np.take_along_axis(self.probabilities, best, axis=1).round(6)
        flagged = keys[self.time_critical.nonzero()[1]].tolist()
        ends = self.time_critical.sum(axis=1).cumsum().tolist()
        alerts = (" ".join(flagged[start:end]) for start, end in pairwise([0, *ends]))
        columns = *keys[best.T].tolist(), *chances.T.tolist()
        return zip(self.ids, *columns, alerts, self.statuses, strict=True)


def assess(
    features: Features,
    overrides: Mapping[str, object] | None = None,
    *,
    table: TableSource = None,
    prior: Prior | None = None,
    method: Method = "patterns",
    detail: ImageDetail | None = None,
) -> Assessment:
    """Rank and explain one case.

    Parameters
    ----------
    features : Features
        What is known of the case.
    overrides : mapping, optional
        Corrections by feature, as typed. None or "unknown" withdraws a feature.
    table, prior, method
        As for `differential`.
    detail : ImageDetail, optional
        What the images add, for the draft.

    Returns
    -------
    Assessment
        The ranking, the findings for and against each leader, cautions and a draft.

    Raises
    ------
    InputError
        If a feature, a value, the table, the prior or the method is not understood.

    Examples
    --------
    >>> case = Features({"flair": "increased", "thalamus": "yes"})
    >>> assess(case, {"enhancement": "Y"}).features.values["enhancement"]
    'yes'
    """
    return assess_case(
        load_table(table), features, overrides or {}, prior, method, detail or ImageDetail()
    )


def compare(
    features: Features,
    first: str,
    second: str,
    *,
    table: TableSource = None,
    method: Method = "patterns",
) -> tuple[FindingWeight, ...]:
    """Weigh each finding of a case for one diagnosis against another.

    Parameters
    ----------
    features : Features
        What is known of the case.
    first, second : str
        The two diagnoses, by key or by display name.
    table, method
        As for `differential`.

    Returns
    -------
    tuple of FindingWeight
        Heaviest first. A `likelihood_ratio` above 1 favours `first`.

    Raises
    ------
    InputError
        If the table lacks either diagnosis, or the two are the same.

    Examples
    --------
    >>> compare(Features({"age": 6}), "leigh", "wernicke")[0].likelihood_ratio > 1
    True
    """
    loaded = load_table(table)
    own, other = (loaded.stages_of(loaded.position(name)) for name in (first, second))
    if own == other:
        raise InputError("Name two different diagnoses to compare.")
    only_these = np.isin(np.arange(len(loaded.keys)), own + other) * loaded.priors(
        loaded.default_prior
    )
    return tuple(weigh_findings(network_for(loaded, method), features, only_these, [own])[0])


def differential(
    cases: CaseSource | Mapping[str, object] | Features | None = None,
    output: str | Path | None = None,
    *,
    table: TableSource = None,
    prior: Prior | None = None,
    method: Method = "patterns",
    overwrite: bool = False,
    **features: object,
) -> Assessment | RankedCases:
    """Rank the diagnoses of one case or of many, without images.

    Parameters
    ----------
    cases : path, data frame, list, mapping or Features, optional
        A file, a pandas or polars frame or column, or a list of texts or mappings holds many
        cases; a mapping or `Features`, one.
    output : path, optional
        A table to write. For one case it may also be a page (.html) or .json.
    table : path, "deep_gray" or ProbabilityTable, optional
        Your own probability table, or the paper's scope. The default covers the whole brain.
    prior : {"equal", "prevalence"}, optional
        How likely each diagnosis is beforehand. The default is "prevalence" for the whole brain,
        and "equal" for the deep gray.
    method : {"patterns", "naive"}
        Whether features may depend on each other. "naive" is the paper's naive Bayes.
    overwrite : bool
        Also replace an output that you made or edited.
    **features
        One case as keywords, in place of `cases`. A feature that is left out is unknown. `text`
        takes a history, findings or a report; a feature that is given as well wins over it.

    Returns
    -------
    Assessment or RankedCases
        For one case, the ranking with its explanation; for many, their probabilities.

    Raises
    ------
    InputError
        If a file or a value cannot be read. The message names its row and column.

    Examples
    --------
    >>> case = differential(t1="increased", flair="normal", pallidum="yes", symmetric="yes")
    >>> case.ranking[0].diagnosis
    'manganese_deposition'
    >>> case = differential(text="An enhancing extra-axial mass with a dural tail.")
    >>> case.ranking[0].diagnosis, case.features.quotes["dural_tail"]
    ('meningioma', ('dural tail',))
    """
    single = cases is None or isinstance(cases, Mapping | Features)
    if output is not None:
        suffixes = (*TABLE_SUFFIXES, ".html", ".json") if single else TABLE_SUFFIXES
        check_output(output, [cases, table], suffixes, overwrite=overwrite)
    loaded = load_table(table)
    if cases is not None and features:
        raise InputError("Give either a table of cases or one case's features, not both.")
    if cases is None or isinstance(cases, Mapping):
        cases = _one_case(cases or features, loaded)
    if isinstance(cases, Features):
        assessment = assess(cases, table=loaded, prior=prior, method=method)
        if output is not None:
            _write_one(assessment, Path(output), loaded, overwrite=overwrite)
        return assessment
    given = CaseTable.read(cases, loaded.states)
    known = given.cases(loaded)
    ranked = _rank(given.ids, known, loaded, prior, method)
    ranked = replace(ranked, warnings=given.warnings(loaded, known))
    if output is not None:
        write_table(output, ranked.columns, ranked.rows(), overwrite=overwrite)
    return ranked


def _one_case(typed: Mapping[str, object], table: ProbabilityTable) -> Features:
    named = {feature_name(name): value for name, value in typed.items()}
    named.pop("id", None)
    text = named.pop(TEXT, None)
    given = Features.parse(named, table.states)
    if text is None:
        return given
    from wetread.workflows.differential.words import read_case  # it loads the report reader

    return read_case(str(text), table, given.values)


def _rank(
    ids: list[str], cases: Cases, table: ProbabilityTable, prior: Prior | None, method: Method
) -> RankedCases:
    network = network_for(table, method)
    ranked, doubted = rank(network, cases, prior), cases.doubts(table)
    if isinstance(network, BrainNetwork):
        doubted["nothing fits well"] = fit_poorly(network, cases, ranked)
    statuses = np.select(list(doubted.values()), list(doubted), default="ok")
    for array in (ranked.shown, ranked.time_critical):
        array.flags.writeable = False
    return RankedCases(
        tuple(ids), table.keys, ranked.shown, ranked.time_critical, tuple(statuses.tolist()), ()
    )


def _write_one(
    assessment: Assessment, output: Path, table: ProbabilityTable, *, overwrite: bool = False
) -> None:
    if output.suffix.lower() == ".json":
        result = {"format": JSON_FORMAT, **assessment.to_json(), "wetread": __version__}
        write_bytes(output, json.dumps(result, indent=2).encode(), overwrite=overwrite)
    elif output.suffix.lower() == ".html":
        from wetread.pages.render import render

        write_bytes(
            output, render("differential.html", assessment=assessment).encode(), overwrite=overwrite
        )
    else:
        cases = Cases.of(table, [assessment.features])
        ranked = _rank(["1"], cases, table, assessment.prior, assessment.method)
        write_table(output, ranked.columns, ranked.rows(), overwrite=overwrite)
