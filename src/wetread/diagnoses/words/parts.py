"""Which sentences of a case tell the history, and which describe the images."""

from collections.abc import Iterator

from wetread.core.features import Feature
from wetread.diagnoses.words.phrases import slot
from wetread.diagnoses.words.sentences import Sentence


def parts(sentences: list[Sentence]) -> Iterator[str]:
    """`history` or `imaging`, for each. A sentence that shows neither goes on as the last did."""
    part = "imaging"
    for sentence in sentences:
        if _has(sentence, "$body") and not _has(sentence, "$head"):
            yield "history"  # a scan of the chest, which may stand among those of the head
            continue
        if _has(sentence, "$imaging") or sentence[0].text in ("findings", "impression"):
            part = "imaging"
        elif _has(sentence, "$clinical"):
            part = "history"
        elif _has(sentence, "$head"):
            part = "imaging"
        yield part


def may_speak_of(sentence: Sentence, part: str, feature: Feature) -> bool:
    if feature.name == "acuity" and part == "imaging":
        # The course is that of the complaint, and not of the scans that followed.
        return _has(sentence, "$clinical|$complaint")
    return feature.part == "history" or part == "imaging"


def _has(sentence: Sentence, words: str) -> bool:
    wanted = slot(words)
    return any(word in wanted for word in sentence)
