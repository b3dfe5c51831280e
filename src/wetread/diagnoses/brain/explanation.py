"""Why a diagnosis leads in the whole-brain table, and what to ask next."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wetread.core.differential import Answer, FindingWeight, Question
from wetread.core.features import WORDING, Features
from wetread.diagnoses.brain.network import BrainNetwork
from wetread.diagnoses.evidence import Cases
from wetread.diagnoses.information import mean_effects, mutual_information, orders_of_learning
from wetread.diagnoses.ranking import Ranked, rank
from wetread.diagnoses.table import Floats

_MOST_QUESTIONS = 3
_LEAST_BITS = 0.01
_NAMED_PARTS = 3
_UNSAID, _WORDING = "no mention of {} and the like", "words such as {}"
_AGES = (10, 30, 50, 70)  # one of each band


@dataclass(frozen=True)
class _Finding:
    """One feature; or all that is unsaid, or all the words, as one finding of many parts."""

    features: Sequence[str]
    words: Sequence[str]
    logs: Floats
    """Parts by components: their log-likelihoods."""
    phrase: str = "{}"


def weigh_findings(
    network: BrainNetwork, features: Features, priors: Floats, targets: list[list[int]]
) -> list[list[FindingWeight]]:
    """For each target, a set of stages, the factor by which each finding changes its odds."""
    findings = list(_findings(network, features))
    if not findings:
        return [[] for _ in targets]
    turns = orders_of_learning(len(findings))
    logs = np.array([each.logs.sum(axis=0) for each in findings])
    learned = np.pad(logs[turns.argsort(axis=1)].cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
    scaled = np.exp(np.maximum(learned - learned.max(axis=2, keepdims=True), -600))
    joint = scaled @ network.shares * priors

    weighed = []
    for target in targets:
        effects = mean_effects(joint, turns, target)
        # By component, how far a log-likelihood counts for the target rather than for the field.
        lead = network.shares[:, target].mean(axis=1) - network.shares @ priors / priors.sum()
        heaviest = np.argsort(-np.abs(effects)).tolist()
        weighed.append([_named(findings[at], float(effects[at]), lead) for at in heaviest])
    return weighed


def _findings(network: BrainNetwork, features: Features) -> Iterator[_Finding]:
    declared = network.table.features
    for part in network.terms(Cases.of(network.table, [features])):
        weights = part.weights[0]
        used = np.flatnonzero(weights).tolist()
        if not used:
            continue
        if part.state == "":
            [name] = part.features
            words = declared[name].in_words(features.values[name])
            yield _Finding([name], [words], part.weights @ part.logs)
            continue
        names, logs = [part.features[at] for at in used], weights[used, None] * part.logs[used]
        if part.state is None:
            yield _Finding(names, [declared[name].in_words("yes") for name in names], logs, _UNSAID)
            continue
        for name, own in zip(names, logs, strict=True):
            sure = max(features.soft.get(name, {"": 1}).values()) >= 0.9
            words = declared[name].in_words(part.state)
            yield _Finding([name], [words if sure else f"{words} (in doubt)"], own[None])
    if network.weighs_wording and (wording := features.wording):
        quoted = [f"“{word}”" for word in wording]
        yield _Finding([WORDING] * len(quoted), quoted, network.word_logs(wording), _WORDING)


def _named(finding: _Finding, effect: float, lead: Floats) -> FindingWeight:
    """By the parts that pull most in its direction."""
    telling = [0]
    if len(finding.words) > 1:
        telling = np.argsort(-np.sign(effect) * (finding.logs @ lead))[:_NAMED_PARTS].tolist()
    return FindingWeight(
        tuple(dict.fromkeys(finding.features[at] for at in telling)),
        finding.phrase.format(", ".join(finding.words[at] for at in telling)),
        math.exp(effect),
    )


def next_questions(
    network: BrainNetwork, features: Features, ranked: Ranked, leaders: list[list[int]]
) -> tuple[Question, ...]:
    """The unknown features that say most about which leader, if any, is right."""
    table = network.table
    found = network.findings(Cases.of(table, [features]))
    # Components by leaders, with all other diagnoses as one more.
    joint = ranked.components[0][:, None] * network.shares * table.priors(ranked.prior)
    rest = np.delete(joint, np.concatenate(leaders), axis=1).sum(axis=1)
    joint = np.column_stack([*(joint[:, each].sum(axis=1) for each in leaders), rest])
    joint /= joint.sum()

    inside = (network.parents < 0) | (found.yes[0, network.parents] > 0)
    ruled_out = (network.parents >= 0) & (found.no[0, network.parents] > 0)
    chances = np.where(inside[:, None], network.chances_within, network.chances)
    yes, no = chances @ joint, (1 - chances) @ joint
    still_open = np.flatnonzero((found.yes[0] == 0) & (found.no[0] == 0) & ~ruled_out)
    names = [*network.others, *(network.binary[at] for at in still_open)]
    others = [network.frequencies(name) @ joint for name in network.others]
    binary = np.stack([yes, no], axis=1)[still_open]
    outcomes = dict(zip(names, [*others, *binary], strict=True))
    informations = [*map(mutual_information, others), *mutual_information(binary)]
    bits = {
        name: float(each)
        for name, each in zip(names, informations, strict=True)
        if features.values.get(name) is None and each >= _LEAST_BITS
    }
    best = sorted(bits, key=bits.__getitem__, reverse=True)[:_MOST_QUESTIONS]
    leading = _leading_after(network, features, ranked, best)
    questions = []
    for name in best:
        feature = table.features[name]
        states = zip(feature.states, outcomes[name].sum(axis=1).tolist(), strict=True)
        answers = tuple(Answer(state, chance, *next(leading)) for state, chance in states)
        questions.append(Question(name, feature.label, feature.sequence, bits[name], answers))
    return tuple(questions)


def _leading_after(
    network: BrainNetwork, features: Features, now: Ranked, names: list[str]
) -> Iterator[tuple[str, str, float]]:
    """For each state of each feature, the key, name and chance of the diagnosis that would lead.

    Each is ranked in earnest, so that it shows what giving that answer would show.
    """
    table = network.table
    cases = [
        replace(features, values={**features.values, name: value})
        for name in names
        for value in (_AGES if name == "age" else table.features[name].states)
    ]
    for row in rank(network, Cases.of(table, cases), now.prior).shown:
        first = table.diagnoses[int(row.argmax())]
        yield first.key, first.name, float(row.max())
