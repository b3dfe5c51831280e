"""Words that name a feature, and yet do not say that this patient's brain has it."""

from wetread.core.features import Feature
from wetread.diagnoses.words.age import ages_of_things
from wetread.diagnoses.words.phrases import slot
from wetread.diagnoses.words.sentences import Sentence

_RELATIVES = (
    "mother|father|brother|sister|sibling|uncle|aunt|grandfather|grandmother|cousin|parent"
    "|wife|husband"
)
_TOLD_OF_RELATIVES = ("family_history", "tb_exposure", "sex")
_SUFFERS = "has|had|have|died|suffer*|diagnosed"
_OF_THE_PATIENT = (
    "he|she|patient|present*|now|but|noticed|noted|found|brought|seen|reported|social|pmh"
)
_OUTSIDE = "scalp|subgaleal|maxillary|paranasal|mastoid|ethmoid*|retention"
_INSIDE = (
    "brain|cerebr*|cerebell*|intracranial|lobe|dura*|subdural|epidural|extradural|subarachnoid"
    "|parenchyma*|contusion|cortex|cortical|matter|fossa|extend*|extension|invad*|and|with"
)
_LOOKED_FOR = "assess*|evaluat*|performed|obtained|done|available|tested|checked|known|determined"
_UNTOLD = "unknown|pending|awaited|unavailable|unassessable"
_POINTS = "the|this|a|an|known|left|right"
_LINKS = "$result|$linking|can|cannot|could|be|been|has|have|adequately|reliably|result|still"


def are_of_another(sentence: Sentence, places: list[int], feature: Feature) -> bool:
    """Whether these words speak of a relative, of the scalp or a sinus, or of a lesion's age."""
    if feature.name == "young_child":
        return not set(ages_of_things(sentence)).isdisjoint(places)
    if feature.part == "history":
        return feature.name not in _TOLD_OF_RELATIVES and _is_a_relatives(sentence, places[0])
    return feature.kind in ("look", "spread") and _is_outside(sentence)


def _is_a_relatives(sentence: Sentence, start: int) -> bool:
    """It follows "family history" or "her father had", and the patient has not come up since."""
    theirs = False
    for at, word in enumerate(sentence[: start + 1]):
        after = sentence[min(at + 1, start)]
        if word in slot(_OF_THE_PATIENT):
            theirs = False
        elif word.text == "history":
            theirs &= not word.after_pause and sentence[at - 1].text not in ("personal", "medical")
        elif word.text in ("fhx", "fh") or (word.text, after.text) == ("family", "history"):
            theirs = True
        elif word in slot(_RELATIVES):
            # "Brought by her mother with fever" is the patient's fever.
            opens = at < 2 or word.after_pause
            theirs |= after in slot(_SUFFERS) or (opens and after.text == "with")
    return theirs


def _is_outside(sentence: Sentence) -> bool:
    outside, inside = slot(_OUTSIDE), slot(_INSIDE)
    return any(word in outside for word in sentence) and not any(w in inside for w in sentence)


def is_unassessed(sentence: Sentence, first: int, last: int) -> bool:
    """Whether such as "could not be assessed" or "status unknown" follows these words."""
    denied = False
    for at in range(last + 1, min(last + 8, len(sentence))):
        word = sentence[at]
        if word in slot(_UNTOLD) or (denied and word in slot(_LOOKED_FOR)):
            # "The left frontal mass cannot be assessed" is there all the same.
            is_there = any(w in slot(_POINTS) for w in sentence[max(first - 4, 0) : first])
            return not is_there and _ends_its_clause(sentence, at)
        denied |= word.text in ("not", "cannot")
        if word not in slot(f"not|{_LINKS}"):
            break
    return False


def _ends_its_clause(sentence: Sentence, at: int) -> bool:
    """Unlike "pending biopsy", "unknown cause" or "not assessed on the earlier scan"."""
    rest = sentence[at + 1 : at + 3]
    if not rest or rest[0].after_pause or rest[0] in slot("and|but|without|due|because|given"):
        return True
    return rest[-1].text == "this"
