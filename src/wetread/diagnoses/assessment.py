"""One case, ranked and explained."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from wetread.core.differential import (
    Assessment,
    Candidate,
    FindingWeight,
    Fit,
    ImageDetail,
    Method,
    Prior,
    Question,
)
from wetread.core.features import LARGE_LESION, Features, parse_values
from wetread.core.lesions import Lesions
from wetread.diagnoses.brain import explanation as brain
from wetread.diagnoses.brain.fit import outside_kinds, unexplained
from wetread.diagnoses.brain.from_lesions import lesion_features
from wetread.diagnoses.brain.network import BrainNetwork
from wetread.diagnoses.cautions import cautions
from wetread.diagnoses.deep_gray import explanation as deep_gray
from wetread.diagnoses.deep_gray.inference import Mixture
from wetread.diagnoses.draft.paragraph import draft_findings
from wetread.diagnoses.draft.report import draft_report
from wetread.diagnoses.evidence import Cases
from wetread.diagnoses.networks import network_for
from wetread.diagnoses.overrides import apply_overrides
from wetread.diagnoses.ranking import Ranked, rank
from wetread.diagnoses.table import Floats, ProbabilityTable

LEADERS = 5
_LARGE_ML = 20.0
_WORTH_SHOWING = 1.25  # a likelihood ratio, or its inverse


def assess_case(
    table: ProbabilityTable,
    extracted: Features,
    overrides: Mapping[str, object],
    prior: Prior | None,
    method: Method,
    detail: ImageDetail,
) -> Assessment:
    network = network_for(table, method)
    if table.scope == "brain" and detail.lesions is not None:
        extracted = extracted.filled_from(lesion_features(detail.lesions, extracted, detail))
    elif method != "naive" and LARGE_LESION in table.features:
        extracted = _with_extent(extracted, detail.extension_ml)
    Cases.of(table, [extracted])  # refuses a feature that nothing declares
    wanted = parse_values(overrides, table.states)
    features, record = apply_overrides(extracted, wanted, table.declared)
    cases = Cases.of(table, [features])
    ranked = rank(network, cases, prior)
    # The deep gray's features cannot show a lesion elsewhere, but normal must not lead beside it.
    if table.scope == "deep_gray" and detail.lesions and _lie_elsewhere(detail.lesions):
        ranked = replace(ranked, abnormal=np.ones(1, np.bool_))

    ranking = _ranking(table, ranked.shown[0], ranked.probabilities[0])
    leaders = [table.position(candidate.diagnosis) for candidate in ranking[:LEADERS]]
    targets = [table.stages_of(at) for at in leaders]
    weighed = weigh_findings(network, features, table.priors(ranked.prior), targets)
    for place, (at, findings) in enumerate(zip(leaders, weighed, strict=True)):
        ranking[place] = replace(
            ranking[place],
            presentation="" if method == "naive" else _presentation(ranked, at),
            supporting=tuple(e for e in findings if e.likelihood_ratio >= _WORTH_SHOWING),
            opposing=tuple(e for e in findings if e.likelihood_ratio <= 1 / _WORTH_SHOWING),
        )
    other = ranked.under("prevalence" if ranked.prior == "equal" else "equal")[0]
    fit, outside = _fit(network, features, cases, ranked, leaders[:3])
    declared = {name: table.declared[name] for name in features.values}
    assessment = Assessment(
        features=features,
        overrides=record,
        method=method,
        prior=ranked.prior,
        ranking=tuple(ranking),
        other_ranking=tuple(_ranking(table, ranked.shown[0], other)),
        fit=fit,
        cautions=cautions(table, features, detail, fit, ranking[0], outside),
        time_critical=tuple(
            each for each in ranking if ranked.time_critical[0, table.position(each.diagnosis)]
        ),
        questions=_questions(network, features, ranked, leaders),
        findings=draft_findings(features, declared, detail, record),
        table=table.provenance,
        declared=declared,
        also=_second_diseases(table, features, ranking),
    )
    if detail.lesions is None:
        return assessment
    return replace(assessment, findings=draft_report(assessment, detail, detail.lesions))


def _lie_elsewhere(lesions: Lesions) -> bool:
    return any(one.share_outside_nuclei for one in lesions.each)


def weigh_findings(
    network: BrainNetwork | Mixture, features: Features, priors: Floats, targets: list[list[int]]
) -> list[list[FindingWeight]]:
    """For each target, the factor by which each finding changes its odds, heaviest first."""
    if isinstance(network, BrainNetwork):
        return brain.weigh_findings(network, features, priors, targets)
    return deep_gray.weigh_findings(network, features, priors, targets)


def _questions(
    network: BrainNetwork | Mixture, features: Features, ranked: Ranked, leaders: list[int]
) -> tuple[Question, ...]:
    table = network.table
    if isinstance(network, BrainNetwork):
        return brain.next_questions(network, features, ranked, list(map(table.stages_of, leaders)))
    return deep_gray.next_questions(network, features, table.priors(ranked.prior), leaders)


def _fit(
    network: BrainNetwork | Mixture,
    features: Features,
    cases: Cases,
    ranked: Ranked,
    leaders: list[int],
) -> tuple[Fit, str]:
    """With the kind of disease outside the table that the case's words speak of, if any."""
    if isinstance(network, BrainNetwork) and (kind := outside_kinds(network, cases, ranked)[0]):
        return "poor", kind
    if cases.doubts(network.table)["too little is known to rank"][0]:
        return "too_little_known", ""
    if isinstance(network, BrainNetwork):
        return "poor" if unexplained(network, cases, ranked)[0] else "good", ""
    return "good" if deep_gray.fits(network, features, leaders) else "poor", ""


def _with_extent(features: Features, millilitres: float | None) -> Features:
    """The fifteen features cannot tell a lacune from the edge of a tumor that fills a lobe."""
    if millilitres is None or not features.involved_nuclei:
        return features
    large = 1 - 1 / (1 + (millilitres / _LARGE_ML) ** 4)
    state, weights = "yes" if large > 0.5 else "no", {"yes": large, "no": 1 - large}
    return features.filled_from(Features({LARGE_LESION: state}, {LARGE_LESION: weights}))


def _ranking(table: ProbabilityTable, shown: Floats, chances: Floats) -> list[Candidate]:
    """An entry for each disease, under the stage that `shown` gives it."""
    candidates = []
    for stages in table.diseases:
        each = table.diagnoses[max(stages, key=shown.__getitem__)]
        by_stage = {table.keys[at]: float(chances[at]) for at in stages}
        candidates.append(
            Candidate(
                diagnosis=each.key,
                name=each.name,
                probability=sum(by_stage.values()),
                prevalence=each.prevalence,
                time_critical=each.time_critical,
                distinguishing=each.distinguishing,
                confirmation=each.confirmation,
                sources=each.sources,
                stages=by_stage if len(stages) > 1 else {},
            )
        )
    return sorted(candidates, key=lambda candidate: -candidate.probability)


def _presentation(ranked: Ranked, diagnosis: int) -> str:
    joint = ranked.components[0] * ranked.table.shares[:, diagnosis]
    return ranked.table.presentations[int(joint.argmax())].name


def _second_diseases(
    table: ProbabilityTable, features: Features, ranking: list[Candidate]
) -> tuple[Candidate, ...]:
    keys = [
        key
        for name, feature in table.features.items()
        if (key := feature.second_disease) in table.keys and features.values.get(name) == "yes"
    ]
    named = {key: table.diagnoses[table.position(key)].name for key in keys}
    return tuple(
        replace(each, diagnosis=key, name=name)
        for key, name in named.items()
        for each in ranking[1:]
        if each.covers(key)
    )
