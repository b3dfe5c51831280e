"""A phrase that was found, and what its neighbours make of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from wetread.core.features import YES_NO, Feature
from wetread.diagnoses.words.phrases import slot
from wetread.diagnoses.words.sentences import Sentence, Word

_OF_A_FINDING = ("place", "nucleus", "spread")
"""These kinds only say where, or how large, something else is."""
_OF_ANY_DISEASE = ("lesion", "t2_bright", "ct_lucent", "atrophy", "called_infarct")
_LONGEST_LIST, _NEAR = 16, 4


@dataclass(frozen=True)
class Mention:
    feature: Feature
    state: str
    sentence: Sentence
    places: list[int]
    """Of its words in the sentence."""
    belief: float | None = 1.0
    """1 if asserted, 0 if denied, between if in doubt; None if it is only supposed."""

    @property
    def words(self) -> list[Word]:
        """With those in its gaps."""
        return self.sentence[self.places[0] : self.places[-1] + 1]

    @property
    def is_finding(self) -> bool:
        seen = self.state == "yes" and bool(self.belief)
        return seen and self.feature.is_lesion and self.feature.kind in ("look", "sign")


def settled(mentions: list[Mention]) -> Iterator[Mention]:
    """The mentions that count, each with the state that its sentence gives it."""
    by_sentence: dict[int, list[Mention]] = defaultdict(list)
    for mention in mentions:
        by_sentence[mention.sentence[0].start].append(mention)
    text_has_finding = any(each.is_finding for each in mentions)
    background = [start for start, own in by_sentence.items() if _is_background(own)]
    if any(each.is_finding and each.sentence[0].start not in background for each in mentions):
        for start in background:
            by_sentence[start] = [
                each for each in by_sentence[start] if each.feature.second_disease
            ]
    for own in by_sentence.values():
        in_list = {at for each in own if each.feature.kind in _OF_A_FINDING for at in each.places}
        # "Also the left thalamus" goes on about a lesion; "the thalami look normal" does not.
        reassures = any(word in slot("$spares_last|$denial") for word in own[0].sentence)
        has_finding = any(each.is_finding for each in own) or (text_has_finding and not reassures)
        for mention in own:
            if mention.state == "no":
                yield mention
            elif mention.feature.kind in _OF_A_FINDING:
                yield from _as_place(mention, in_list, has_finding)
            else:
                yield from _as_finding(mention)


def _is_background(own: list[Mention]) -> bool:
    """A sentence on a second disease alone, whose places are not those of the main one."""
    findings = [each.feature for each in own if each.is_finding]
    return any(each.second_disease for each in findings) and all(
        each.second_disease or each.name in _OF_ANY_DISEASE for each in findings
    )


def _as_finding(mention: Mention) -> Iterable[Mention]:
    feature = mention.feature
    if feature.name == "sex":
        return [replace(mention, belief=1.0)]
    if mention.belief is None:
        # "MRI was requested for headache" supposes the MRI, and not the headache.
        earlier = mention.sentence[: mention.places[0]]
        doubted = any(word in slot("$doubts_history") for word in earlier)
        return [replace(mention, belief=1.0)] if feature.part == "history" and not doubted else []
    if feature.states != YES_NO:
        return [mention] if mention.belief else []
    earlier = mention.sentence[max(mention.places[0] - _NEAR, 0) : mention.places[-1]]
    likened = any(word in slot("$likens") for word in earlier)
    plain = not any(word in slot("$denial|$normal_result") for word in mention.sentence)
    if likened and plain and feature.kind in ("sign", "test"):
        return [replace(mention, belief=1.0)]
    before, after = _neighbours(mention, set(), "$result")
    # In "HIV negative, fever" the result is that of the test before it.
    parted = mention.words[0].after_pause and before is not mention.sentence[0]
    called_normal = (_is(before, "normal|negative") and not parted) or _is(after, "$normal_result")
    if not mention.belief or called_normal:
        return [replace(mention, state="no", belief=1.0)]
    return [mention if feature.part == "imaging" else replace(mention, belief=1.0)]


def _as_place(mention: Mention, in_list: set[int], has_finding: bool) -> Iterable[Mention]:
    before, after = _neighbours(mention, in_list, "$filler")
    denied = mention.belief == 0
    spared = _is(before, "$spares_next") or _is(after, "$spares_last")
    if spared or (denied and _is(before, "$involves")):
        is_spread = mention.feature.kind == "spread"
        return [] if is_spread else [replace(mention, state="no", belief=1.0)]
    beside = _is(before, "$beside_next") or _is(after, "$beside_last")
    if beside or mention.belief is None or not has_finding:
        return []
    # "No blood in the pons" says nothing of the pons; "a mass without blood in the pons" does.
    if denied and not _follows_an_aside(mention):
        return []
    return [replace(mention, belief=1.0)]


def _follows_an_aside(mention: Mention) -> bool:
    earlier = mention.sentence[: mention.places[0]]
    denials = [at for at, word in enumerate(earlier) if word in slot("$denial")]
    if not denials or mention.feature.kind == "spread":
        return False
    at = denials[-1]
    if any(word in slot("change|abnormal*|lesion|alteration|$involves") for word in earlier[at:]):
        return False
    return earlier[at] in slot("without|non") or (at > 0 and earlier[at - 1].text == "with")


def _is(word: Word | None, words: str) -> bool:
    return word is not None and word in slot(words)


def _neighbours(
    mention: Mention, in_list: set[int], filler: str
) -> tuple[Word | None, Word | None]:
    """The word before, and the word after, the list in which the mention stands."""
    sentence, first, last = mention.sentence, mention.places[0], mention.places[-1]

    def first_other(places: range, passed: str) -> int | None:
        others = (at for at in places if at not in in_list and sentence[at] not in slot(passed))
        return next(others, None)

    before = first_other(range(first - 1, max(first - _LONGEST_LIST, -1), -1), filler)
    ahead = range(last + 1, min(last + _LONGEST_LIST, len(sentence)))
    after = first_other(ahead, f"{filler}|$linking")
    if after is not None and _looks_ahead(sentence, after):
        after = None
    return None if before is None else sentence[before], None if after is None else sentence[after]


def _looks_ahead(sentence: Sentence, at: int) -> bool:
    """As in "..., sparing the cortex" or "... and normal glucose"."""
    if sentence[at - 1] in slot("$linking"):
        return False
    has_object = at + 1 < len(sentence) and sentence[at + 1] in slot("of|the")
    return has_object or sentence[at].after_pause or sentence[at - 1].text == "and"
