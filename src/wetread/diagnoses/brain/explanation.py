"""Why a diagnosis leads in the whole-brain table, what to ask next, and whether it fits at all."""

from dataclasses import dataclass, replace

import numpy as np

from wetread.core.differential import Answer, FindingWeight, Question
from wetread.core.features import LESION, WORDING, Features
from wetread.diagnoses.brain.network import BrainNetwork
from wetread.diagnoses.evidence import Cases
from wetread.diagnoses.information import mean_effects, mutual_information, orders_of_learning
from wetread.diagnoses.ranking import Ranked, rank
from wetread.diagnoses.table import Floats

_MOST_QUESTIONS = 3
_LEAST_BITS = 0.01
_NAMED_PARTS = 3
_UNSAID, _WORDING = "no mention of {} and the like", "words such as {}"
_EXPECTED = 0.15
_LEAST_EXPLAINED = 0.5


@dataclass(frozen=True)
class _Finding:
    features: tuple[str, ...]
    words: str
    logs: Floats
    """Its log-likelihood under each component."""


def weigh_findings(
    network: BrainNetwork, features: Features, priors: Floats, targets: list[list[int]]
) -> list[list[FindingWeight]]:
    """For each target, a set of stages, the factor by which each finding changes its odds."""
    findings, unsaid = _findings(network, features)
    # What is unsaid is one finding, and so are the words. Each is named anew for each target.
    pooled = {}
    for parts, phrase in ((unsaid, _UNSAID), (_words(network, features), _WORDING)):
        if parts:
            pooled[len(findings)] = parts, phrase
            findings.append(_Finding((), "", np.sum([each.logs for each in parts], axis=0)))
    if not findings:
        return [[] for _ in targets]
    turns = orders_of_learning(len(findings))
    logs = np.array([each.logs - each.logs.max() for each in findings])
    learned = np.pad(logs[turns.argsort(axis=1)].cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
    scaled = np.exp(np.maximum(learned - learned.max(axis=2, keepdims=True), -600))
    joint = scaled @ network.shares * priors

    weighed = []
    for target in targets:
        effects = mean_effects(joint, turns, target)
        for at, (parts, phrase) in pooled.items():
            named = _most_telling(network, parts, target, priors, effects[at])
            names = tuple(dict.fromkeys(each.features[0] for each in named))
            words = phrase.format(", ".join(each.words for each in named))
            findings[at] = replace(findings[at], features=names, words=words)
        weighed.append(
            [
                FindingWeight(findings[at].features, findings[at].words, float(np.exp(effects[at])))
                for at in np.argsort(-np.abs(effects))
            ]
        )
    return weighed


def _findings(network: BrainNetwork, features: Features) -> tuple[list[_Finding], list[_Finding]]:
    """Those that are known, and those that count by being left unsaid."""
    known: list[_Finding] = []
    unsaid: list[_Finding] = []
    for terms in network.terms(Cases.of(network.table, [features])):
        weights = terms.weights[0]
        if terms.state == "" and weights.any():
            [name] = terms.features
            words = network.table.features[name].in_words(features.values[name])
            known.append(_Finding((name,), words, weights @ terms.logs))
        elif terms.state != "":
            for at in np.flatnonzero(weights):
                name = terms.features[at]
                words = network.table.features[name].in_words(terms.state or "yes")
                if max(features.soft.get(name, {"": 1}).values()) < 0.9:
                    words += " (in doubt)"
                finding = _Finding((name,), words, weights[at] * terms.logs[at])
                (known if terms.state else unsaid).append(finding)
    return known, unsaid


def _words(network: BrainNetwork, features: Features) -> list[_Finding]:
    if not network.weighs_wording or not features.wording:
        return []
    pairs = zip(features.wording, network.word_logs(features.wording), strict=True)
    return [_Finding((WORDING,), f"“{word}”", logs) for word, logs in pairs]


def _most_telling(
    network: BrainNetwork, parts: list[_Finding], target: list[int], priors: Floats, effect: float
) -> list[_Finding]:
    """The parts of a pooled finding that pull most in its direction."""
    logs = np.array([each.logs for each in parts]) @ network.shares
    pull = logs[:, target].mean(axis=1) - logs @ priors / priors.sum()
    return [parts[at] for at in np.argsort(-np.sign(effect) * pull)[:_NAMED_PARTS]]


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
    outcomes = {name: network.frequencies(name) @ joint for name in network.others}
    yes, no = chances @ joint, (1 - chances) @ joint
    for at in np.flatnonzero((found.yes[0] == 0) & (found.no[0] == 0) & ~ruled_out):
        outcomes[network.binary[at]] = np.array([yes[at], no[at]])
    bits = {
        name: mutual_information(outcome)
        for name, outcome in outcomes.items()
        if features.values.get(name) is None
    }
    best = sorted(bits, key=bits.__getitem__, reverse=True)[:_MOST_QUESTIONS]
    return tuple(
        _question(network, features, ranked, name, outcomes[name].sum(axis=1), bits[name])
        for name in best
        if bits[name] >= _LEAST_BITS
    )


def _question(
    network: BrainNetwork, features: Features, now: Ranked, name: str, chances: Floats, bits: float
) -> Question:
    """Each answer is ranked in earnest, so that it shows what giving it would show."""
    table, feature = network.table, network.table.features[name]
    values = (10, 30, 50, 70) if name == "age" else feature.states
    cases = [replace(features, values={**features.values, name: value}) for value in values]
    answers = []
    shown = rank(network, Cases.of(table, cases), now.prior).shown
    for state, chance, row in zip(feature.states, chances, shown, strict=True):
        first = table.diagnoses[int(row.argmax())]
        answers.append(Answer(state, float(chance), first.key, first.name, float(row.max())))
    return Question(name, feature.label, feature.sequence, bits, tuple(answers))


def explained_share(network: BrainNetwork, features: Features, ranked: Ranked, at: int) -> float:
    """How much of what is unusual in the images the diagnosis would lead one to expect."""
    table = network.table
    component = int((ranked.components[0] * network.shares[:, at]).argmax())
    seen = np.flatnonzero(network.findings(Cases.of(table, [features])).yes[0])
    seen = np.array(
        [
            column
            for column in seen
            if (each := table.features[network.binary[column]]).part == "imaging"
            and not each.second_disease
            and each.name != LESION
        ],
        dtype=int,
    )
    # Squared, so that one striking finding outweighs many that most lesions show.
    surprise = np.log(np.median(network.chances_within[seen], axis=1)) ** 2
    expected = network.chances[seen, component] >= _EXPECTED
    expected |= network.chances_within[seen, component] >= 2 * _EXPECTED
    return float(surprise @ expected / surprise.sum()) if len(seen) else 1.0


def fits(network: BrainNetwork, features: Features, ranked: Ranked, leaders: list[int]) -> bool:
    return any(explained_share(network, features, ranked, at) >= _LEAST_EXPLAINED for at in leaders)
