"""Why a diagnosis leads, what to ask next, and whether the leaders fit at all."""

import numpy as np

from wetread.core.differential import Answer, FindingWeight, Question
from wetread.core.features import SIDES, Features
from wetread.diagnoses.deep_gray.inference import Mixture
from wetread.diagnoses.evidence import Cases, Observed, code_weights
from wetread.diagnoses.information import mean_effects, mutual_information, orders_of_learning
from wetread.diagnoses.table import Floats, ProbabilityTable, normalised

_DRAWS = 400
_LEAST_BITS = 0.01
_POOR_FIT = 0.1


def weigh_findings(
    model: Mixture, features: Features, priors: Floats, targets: list[list[int]]
) -> list[list[FindingWeight]]:
    """For each target, the factor by which each finding changes its odds, heaviest first.

    The rivals are those with a prior above 0.
    """
    known = [name for name in model.table.features if features.values.get(name) is not None]
    groups: list[tuple[str, ...]] = [(name,) for name in known if name not in SIDES]
    groups += filter(None, [tuple(name for name in SIDES if name in known)])
    turns, steps = orders_of_learning(len(groups)), len(groups) + 1
    hidden = turns[:, None, :] >= np.arange(steps)[:, None]
    weights = _repeated(_seen(model, features), len(turns) * steps)
    for at, group in enumerate(groups):
        for feature in group:
            weights[feature][hidden[..., at].ravel()] = 1
    joint = (model.likelihoods(weights) * priors).reshape(len(turns), steps, -1)
    said = [_finding(model.table, features, group) for group in groups]
    weighed = []
    for target in targets:
        effects = mean_effects(joint, turns, target)
        heaviest, ratios = np.argsort(-np.abs(effects)), np.exp(effects).tolist()
        weighed.append([FindingWeight(groups[at], said[at], ratios[at]) for at in heaviest])
    return weighed


def _seen(model: Mixture, features: Features) -> Observed:
    return Cases.of(model.table, [features]).weights(model.table, model.blur_age)


def next_questions(
    model: Mixture, features: Features, priors: Floats, leaders: list[int]
) -> tuple[Question, ...]:
    """The unknown features, by expected information about which leader, if any, is right."""
    table = model.table
    seen = _seen(model, features)
    questions = []
    for name, feature in table.features.items():
        if features.values.get(name) is not None:
            continue
        states = feature.states
        joint = model.likelihoods(_repeated(seen, len(states)) | {name: np.eye(len(states))})
        joint *= priors
        joint /= joint.sum()
        rest = np.delete(joint, leaders, axis=1).sum(axis=1)
        bits = float(mutual_information(np.column_stack([joint[:, leaders], rest])))
        answers = []
        for state, row in zip(states, joint, strict=True):
            best, chance = table.diagnoses[int(row.argmax())], float(row.sum())
            answers.append(Answer(state, chance, best.key, best.name, float(row.max()) / chance))
        if bits >= _LEAST_BITS:
            questions.append(Question(name, feature.label, feature.sequence, bits, tuple(answers)))
    return tuple(sorted(questions, key=lambda question: -question.bits))


def fits(model: Mixture, features: Features, leaders: list[int]) -> bool:
    return any(typicality(model, features, leader) >= _POOR_FIT for leader in leaders)


def typicality(model: Mixture, features: Features, diagnosis: int) -> float:
    """The share of the diagnosis's patients whose findings would be no likelier than these."""
    table, alone = model.table, model.only(diagnosis)
    seen = Cases.of(table, [Features(features.values)]).weights(table)
    random = np.random.default_rng(0)
    components = random.choice(len(alone.shares), _DRAWS, p=alone.shares[:, 0])
    drawn = _repeated(seen, _DRAWS)
    for block, chances in alone.blocks.items():
        bounds = normalised(chances).cumsum(axis=1)[components, :-1]
        cells = (random.random((_DRAWS, 1)) > bounds).sum(axis=1)
        sizes = [len(table.states[feature]) for feature in block]
        for feature, size, codes in zip(block, sizes, np.unravel_index(cells, sizes), strict=True):
            if features.values.get(feature) is not None:
                drawn[feature] = code_weights(codes, size)
    return float(np.mean(alone.likelihoods(drawn) <= alone.likelihoods(seen) * (1 + 1e-9)))


def _repeated(weights: Observed, times: int) -> Observed:
    return {feature: np.repeat(row, times, axis=0) for feature, row in weights.items()}


def _finding(table: ProbabilityTable, features: Features, group: tuple[str, ...]) -> str:
    words = [table.features[name].in_words(features.values[name]) for name in group]
    if words[0] == "not bilateral" and features.involved_nuclei:
        words = ["one-sided"]
    if any(max(features.soft[name].values()) < 0.9 for name in group if name in features.soft):
        return f"{', '.join(words)} (borderline)"
    return ", ".join(words)
