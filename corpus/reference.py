"""What a text's sentence labels say of it as a whole, in the columns of `wetread label`."""

from corpus.texts import Text, Topics, merged
from wetread.core.reports import COMPARTMENTS, FINDINGS

_FRESH = {"acute", "subacute", "new"}
_HARMLESS = {"white_matter", "volume_loss", "postsurgical", "other", "follow_up", "resolved_blood"}


def reference(text: Text) -> dict[str, str]:
    topics = merged(text.labels)
    keys = (*FINDINGS, *COMPARTMENTS, "midline_shift", "calvarial_fracture")
    row = {key: state(topics, key) for key in keys}
    bleeds = [line for line in text.labels if "old" not in line.get("hemorrhage", {"old"})]
    infarcts = [line for line in text.labels if _FRESH & line.get("infarct", set())]
    row["acute_hemorrhage"] = state(merged(bleeds), "hemorrhage")
    row["acute_infarct"] = state(merged(infarcts), "infarct")
    sides = [side for side in ("left", "right") if f"{side}_blood" in topics]
    row["hemorrhage_side"] = "bilateral" if len(sides) == 2 else "".join(sides) or "none"
    row["midline_shift_mm"] = _size(topics, "midline_shift")
    row["subdural_mm"] = _size(topics, "subdural")
    row["follow_up"] = "yes" if "follow_up" in topics else "no"
    row["priority"] = _priority(topics, row)
    return row


def state(topics: Topics, key: str) -> str:
    if key not in topics:
        return "absent"
    return "uncertain" if "uncertain" in topics[key] else "present"


def _size(topics: Topics, key: str) -> str:
    sizes = [float(word[:-2]) for word in topics.get(key, ()) if word.endswith("mm")]
    return f"{max(sizes):g}" if sizes else "none"


def _priority(topics: Topics, row: dict[str, str]) -> str:
    """Only where the labels leave no doubt. Normal texts are among the routine ones."""
    fresh_blood = row["hemorrhage"] == "present" and {"new", "larger"} & topics["hemorrhage"]
    if fresh_blood or "present" in (row["herniation"], row["acute_infarct"]):
        return "critical"
    old = {key for key, said in topics.items() if "old" in said and not said & _FRESH}
    return "routine" if set(topics) <= _HARMLESS | old & {"infarct", "fracture"} else ""
