"""Reading the corpus. README.md describes its two formats."""

import json
import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from wetread.core.reports import COMPARTMENTS
from wetread.reports.statements import QUALITIES, TOPICS

FOLDER = Path(__file__).parent
Topics = dict[str, set[str]]
"""The topics that are raised, each with its qualities and sizes."""

# The topics that a label raises, where that is not just its own name.
_RAISES = {
    **{name: (name, "hemorrhage") for name in COMPARTMENTS},
    "diffuse_edema": ("diffuse_edema", "edema"),
    "skull_fracture": ("calvarial_fracture", "fracture"),
    "facial_fracture": ("fracture",),
    "herniation": ("herniation", "mass_effect"),
    "subfalcine": ("herniation", "midline_shift", "mass_effect"),
    "shift": ("midline_shift", "mass_effect"),
}
_SIDES = {
    "left": ["left_blood"],
    "right": ["right_blood"],
    "bilateral": ["left_blood", "right_blood"],
}
_SIZE = re.compile(r"\d+(?:\.\d+)?mm")
_SOOTHING = {"uncertain", "old", "stable", "smaller"}
_BLOCK, _HELD_OUT = 8, 6


@dataclass
class Text:
    source: str
    exam: str = "head"
    lines: list[str] = field(default_factory=list)
    labels: list[Topics] = field(default_factory=list)
    by_sentence: bool = True
    """If not, its one line is a whole report, and only the twelve findings are labelled."""
    held_out: bool = False

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def merged(labels: list[Topics]) -> Topics:
    """Several labels as one. A topic is uncertain, old or stable only if all of them say so."""
    together: Topics = {}
    for each in labels:
        for topic, said in each.items():
            known = together.get(topic, said)
            together[topic] = (known | said) - _SOOTHING | (known & said)
    return together


def topics_of(label: str) -> Topics:
    """Of one label, such as `subdural? acute left 9mm`. Raises ValueError on an unknown word."""
    name, *words = label.replace("?", " uncertain").split()
    topics = _RAISES.get(name, (name,))
    unknown = {word for word in words if not _SIZE.fullmatch(word)}
    unknown -= {*QUALITIES, *_SIDES, "resolved"}
    if unknown or topics[0] not in TOPICS:
        raise ValueError(f"not a label: {label}")
    blood = "hemorrhage" in topics
    if "resolved" in words:
        return {"resolved_blood": set()} if blood else {}
    sides = [side for word in words for side in _SIDES.get(word, ()) if blood]
    return {topic: set(words) - {*_SIDES} for topic in topics} | {side: set() for side in sides}


def by_sentence(file: Path) -> list[Text]:
    texts: list[Text] = []
    for line in filter(str.strip, file.read_text("utf-8").splitlines()):
        if line.startswith("== "):
            # Neighbours may differ in one word, so they are held out in blocks.
            block = zlib.crc32(f"{file.stem} {len(texts) // _BLOCK}".encode())
            held_out = block % _HELD_OUT == 0
            texts.append(Text(file.stem, line[3:].strip(), held_out=held_out))
            continue
        sentence, _, labels = line.partition("||")
        texts[-1].lines.append(sentence.strip())
        texts[-1].labels.append(merged([*map(topics_of, filter(str.strip, labels.split(";")))]))
    return texts


def by_report(file: Path) -> list[Text]:
    texts = []
    for row in map(json.loads, file.read_text("utf-8").splitlines()):
        labels = {key: {"uncertain"} for key in row["uncertain"]}
        labels |= {key: set() for key in row["present"]}
        texts.append(Text(file.stem, "head", [row["text"]], [labels], by_sentence=False))
    return texts


def all_texts() -> list[Text]:
    sentences = map(by_sentence, sorted(FOLDER.glob("sentences/*.txt")))
    reports = map(by_report, sorted(FOLDER.glob("*.jsonl")))
    return [text for file in (*sentences, *reports) for text in file]
