"""A case's words to features: the table's phrases, with the report reader's sense of denial."""

import re
from collections.abc import Mapping
from functools import lru_cache
from unicodedata import normalize

from wetread.core.anatomy import NUCLEI
from wetread.core.errors import InputError
from wetread.core.features import PAPERS, WORDING, Features, FeatureValue
from wetread.core.text.markup import has_markup, plain_text
from wetread.diagnoses.brain.wording import shipped_weights
from wetread.diagnoses.overrides import apply_overrides
from wetread.diagnoses.table import ProbabilityTable
from wetread.diagnoses.words.reader import CaseReader, CharacterRanges
from wetread.formats.text import encodable
from wetread.reports.reading.assertion import Assertion
from wetread.reports.reading.reader import shipped_reader
from wetread.reports.reading.spans import assertions_at

LONGEST_TEXT = 20_000
_UNSEEN = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"))
_ENGLISH = re.compile(r"\b(?:the|with|without|and|left|right|year)\b", re.IGNORECASE)
_FOREIGN_DENIAL = re.compile(
    r"\b(?:sin|sans|pas|aucune?|kein\w*|ohne|nicht|senza|nessuna?|sem|n[aã]o|geen|zonder|bez)\b",
    re.IGNORECASE,
)
_SHORT_TEXT = 200
_BELIEFS = {
    Assertion.ASSERTED: 1.0,
    Assertion.PAST: 1.0,
    Assertion.HEDGED: 0.85,
    Assertion.DENIED: 0.0,
    Assertion.SUPPOSED: None,
}


class UnreadableTextError(InputError):
    """In a table or beside images, the text is then left out with a warning."""


def _beliefs(text: str, spans: CharacterRanges) -> list[float | None]:
    return [_BELIEFS[assertion] for assertion in assertions_at(text, spans)]


@lru_cache(maxsize=4)
def _reader(table: ProbabilityTable) -> CaseReader:
    return CaseReader(table.declared, _beliefs)


def as_seen(text: str) -> str:
    """Without markup, and without the unseen characters that word processors put into words."""
    return normalize("NFC", plain_text(encodable(text)).translate(_UNSEEN))


def _is_foreign(text: str) -> bool:
    """Many terms are alike in other languages, but no denial is: "sin calcificaciones".

    A short English note may look foreign too ("von Hippel-Lindau, de novo seizures"), so a short
    text counts only if it has a foreign denial.
    """
    if _ENGLISH.search(text) or (len(text) < _SHORT_TEXT and not _FOREIGN_DENIAL.search(text)):
        return False
    return shipped_reader().read([text]).statuses == ["not English"]


def read_words(text: str, table: ProbabilityTable) -> tuple[Features, list[str]]:
    """The features that a text's phrases give, and the words that it asserts."""
    text = as_seen(text)
    if len(text) > LONGEST_TEXT:
        raise InputError(
            f"the text is longer than {LONGEST_TEXT:,} characters. Give one case's history "
            "and findings."
        )
    if has_markup(text):
        raise UnreadableTextError("the text's markup cannot be decoded. Give plain text.")
    if _is_foreign(text):
        raise UnreadableTextError("the text is not in English. Translate it.")
    return _reader(table).read(text)


@lru_cache(maxsize=1)  # each click on a feature asks for the same text again
def _uncorrected(text: str, table: ProbabilityTable) -> Features:
    features, asserted = read_words(text, table)
    features = _with_the_papers(features, table)
    words = shipped_weights().telling(asserted) if table.weighs_wording else []
    if not words:
        return features
    return features.filled_from(Features({WORDING: "yes"}, quotes={WORDING: (" ".join(words),)}))


def read_case(
    text: str, table: ProbabilityTable, given: Mapping[str, FeatureValue] | None = None
) -> Features:
    """The features of a history, findings or a report. Those `given` win over the text."""
    known = {name: value for name, value in (given or {}).items() if value is not None}
    return apply_overrides(_uncorrected(text, table), known, table.declared)[0]


def read_history(text: str, table: ProbabilityTable) -> Features:
    """For a study with images. Of the imaging, it keeps only what the text is sure was seen."""
    read, _ = read_words(text, table)
    kept = {
        name: value
        for name, value in read.values.items()
        if table.declared[name].part == "history"
        or (value == "yes" and name not in (*PAPERS, *read.soft, "lesion"))
    }
    return Features(
        kept,
        {name: weights for name, weights in read.soft.items() if name in kept},
        {name: words for name, words in read.quotes.items() if name in kept},
        {"history": min(sum(read.described.values()), 1)},
    )


def _with_the_papers(features: Features, table: ProbabilityTable) -> Features:
    """Where the lesion lies in the nuclei, what is said of it gives the paper's features too."""
    in_nuclei = any(features.values.get(name) == "yes" for name in ("basal_ganglia", *NUCLEI))
    if not in_nuclei and table.scope == "brain":
        return features
    for name, value in features.values.items():
        papers, _, state = table.declared[name].stand_in.partition("=")
        if papers and value == "yes":
            state = state or next(s for s in PAPERS[papers].states if s != PAPERS[papers].clear)
        elif papers and value == "no" and not state:
            state = PAPERS[papers].clear
        else:
            continue
        features = features.filled_from(
            Features({papers: state}, {}, {papers: features.quotes[name]})
        )
    return features
