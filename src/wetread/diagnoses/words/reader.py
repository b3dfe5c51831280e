"""A history, findings or a whole report as features, each with the words that gave it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress

from wetread.core.features import LESION, YES_NO, Feature, Features, FeatureValue
from wetread.diagnoses.words.age import stated_age, stated_sex
from wetread.diagnoses.words.mentions import Mention, settled
from wetread.diagnoses.words.parts import may_speak_of, parts
from wetread.diagnoses.words.phrases import GappedPhrases, slot, split_phrases
from wetread.diagnoses.words.sentences import (
    Sentence,
    Word,
    sentences,
    shared_words,
    without_asides,
)
from wetread.diagnoses.words.signals import signals
from wetread.diagnoses.words.subject import are_of_another, is_unassessed

CharacterRanges = Sequence[tuple[int, int]]
Beliefs = Callable[[str, CharacterRanges], list[float | None]]
"""For words of a text: 1 if asserted, 0 if denied, between if in doubt; None if only supposed."""

_UNLESS = "unless"
_FULL_ACCOUNT = {"history": 45, "imaging": 70}
"""With this many words, a text is taken to mention what a radiologist would. A shorter one
still mentions what matters most, so its fullness is the root of its share."""
_MOST_QUOTES = 2
_DOUBTFUL = {"yes": 0.625, "no": 0.375}


class CaseReader:
    """`beliefs` settles denial and doubt. The report reader gives it, by way of a workflow."""

    def __init__(self, declared: Mapping[str, Feature], beliefs: Beliefs) -> None:
        self._declared, self._beliefs = declared, beliefs
        phrases = {("", _UNLESS): shared_words()["phrases"]["ignored"]}
        self._by_signal: dict[str, Feature] = {}
        for name, feature in declared.items():
            phrases |= {(name, state): text for state, text in feature.said.items()}
            for phrase in split_phrases(feature.said.get("yes", "")):
                if "=" in phrase:
                    self._by_signal[phrase] = feature
        self._finder = GappedPhrases(phrases)

    def read(self, text: str) -> tuple[Features, list[str]]:
        """With the words that it asserts, in their plain spelling, but for numbers and the like."""
        text = without_asides(text)
        parsed = sentences(text)
        words: Counter[str] = Counter()
        found: list[Mention] = []
        for sentence, part in zip(parsed, parts(parsed), strict=True):
            words[part] += len(sentence)
            found += self._mentions(sentence, part)
        plain = [word for sentence in parsed for word in _plain_words(sentence)]
        ends = [each.sentence[at] for each in found for at in (each.places[0], each.places[-1])]
        beliefs = self._beliefs(text, [(word.start, word.end) for word in (*ends, *plain)])
        asserted = [word.text for word in compress(plain, beliefs[len(ends) :])]
        mentions: dict[str, list[Mention]] = defaultdict(list)
        for mention in settled(list(_with_beliefs(found, beliefs[: len(ends)]))):
            mentions[mention.feature.name].append(mention)

        values: dict[str, FeatureValue] = {}
        soft, quotes = {}, {}
        for name, own in mentions.items():
            weights = _verdict(own)
            rivals = mentions.get(self._declared[name].doubtful_beside, ())
            if weights.get("yes") and any(each.state == "yes" for each in rivals):
                weights = _DOUBTFUL
            values[name] = state = max(weights, key=weights.__getitem__)
            if weights[state] < 1:
                soft[name] = weights
            said = (_quote(text, each) for each in own if each.state == state)
            quotes[name] = tuple(dict.fromkeys(said))[:_MOST_QUOTES]
        for name, stated in (("age", stated_age(parsed)), ("sex", stated_sex(parsed))):
            if stated:
                values[name], quotes[name] = stated.value, (text[stated.start : stated.end],)
        if any(self._is_finding(name, value) for name, value in values.items()):
            for each in (values, soft, quotes):
                each.pop(LESION, None)  # it follows, and "the CT was normal" must not deny it
        described = {
            part: min(count / _FULL_ACCOUNT[part], 1) ** 0.5 for part, count in words.items()
        }
        return Features(values, soft, quotes, described), asserted

    def _is_finding(self, name: str, value: FeatureValue) -> bool:
        return value == "yes" and self._declared[name].is_lesion and name != LESION

    def _mentions(self, sentence: Sentence, part: str) -> Iterator[Mention]:
        found = list(self._finder.find(sentence))
        for pair, places in signals(sentence):
            if feature := self._by_signal.get(pair):
                found.append(((feature.name, "yes"), places))
        # A feature's `unless` and `no` phrases hide its `yes`, and those of its parts.
        hidden: dict[str, set[int]] = defaultdict(set)
        called_absent: dict[str, set[int]] = defaultdict(set)
        for (name, state), places in found:
            if state in (_UNLESS, "no") or is_unassessed(sentence, places[0], places[-1]):
                hidden[name].update(places)
            if state == "no" and name != LESION:
                called_absent[name].update(range(places[0], places[-1] + 1))
        for (name, state), places in found:
            if state == _UNLESS or hidden[""].intersection(places):
                continue
            feature = self._declared[name]
            if not may_speak_of(sentence, part, feature) or are_of_another(
                sentence, places, feature
            ):
                continue
            denied = called_absent[feature.within].intersection(places)
            if state == "no" or not (denied or hidden[name].intersection(places)):
                yield Mention(feature, state, sentence, places)


def _plain_words(sentence: Sentence) -> Iterator[Word]:
    for at, word in enumerate(sentence):
        said = not (_follows_not(sentence, at) or is_unassessed(sentence, at, at))
        if word.number is None and len(word.text) > 2 and said:
            yield word


def _follows_not(sentence: Sentence, at: int) -> bool:
    """The report reader passes over "not immunocompromised", which is no finding of its own."""
    before = [word.text for word in sentence[max(at - 2, 0) : at]]
    return before[-1:] == ["not"] and before != ["or", "not"] and not sentence[at].after_pause


def _with_beliefs(mentions: list[Mention], beliefs: list[float | None]) -> Iterator[Mention]:
    """A phrase is denied, or in doubt, if its first word or its last is: `beliefs` has both."""
    for mention, first, last in zip(mentions, beliefs[::2], beliefs[1::2], strict=True):
        # "No flow in the sinus" holds its own denial, and so asserts a thrombus.
        own_denial = any(mention.sentence[at] in slot("$denial") for at in mention.places)
        if mention.state == "no" or own_denial:
            yield mention
        elif any(word in slot("no|not|without") for word in mention.words):
            yield replace(mention, belief=0.0)  # "the perfusion was not raised"
        elif _follows_not(mention.sentence, mention.places[0]):
            yield replace(mention, belief=0.0)
        elif first is None or last is None:
            yield replace(mention, belief=None)
        else:
            yield replace(mention, belief=min(first, last))


def _verdict(mentions: list[Mention]) -> dict[str, float]:
    """The weight of each state. What is seen once is there, whatever else is denied."""
    feature = mentions[0].feature
    if feature.states == YES_NO:
        belief = max((each.belief or 0.0 for each in mentions if each.state == "yes"), default=0.0)
        return {"yes": belief, "no": 1 - belief}
    if feature.name == "sex":  # later words may speak of a relative
        return {mentions[0].state: 1.0}
    states = Counter(each.state for each in mentions)
    return {state: count / len(mentions) for state, count in states.items()}


def _quote(text: str, mention: Mention) -> str:
    """The words of a mention. A denial is shown with a few on either side."""
    sentence, first, last = mention.sentence, mention.places[0], mention.places[-1]
    if mention.state == "no" or mention.belief != 1:
        first, last = max(first - 4, 0), min(last + 3, len(sentence) - 1)
    return " ".join(text[sentence[first].start : sentence[last].end].split())
