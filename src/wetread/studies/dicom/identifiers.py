"""Finding the patient's name and numbers where people have typed them."""

import hmac
import io
import re
import unicodedata

from pydicom import Dataset

from wetread.formats.dicom.parsing import inflated, read_start, text
from wetread.studies.names import contrast_of, other_kind, sequence_of, words

_IDENTIFIERS = ("PatientName", "PatientID", "PatientBirthDate", "AccessionNumber")


def _is_telling(word: str) -> bool:
    """Research subjects and phantoms are given names such as `DTI^POST`."""
    said = words(word)
    return bool(sequence_of(said) or other_kind(said) or contrast_of(said) is not None)


def without_identifiers(data: Dataset, *keys: str) -> list[str]:
    """Now and then, somebody types the patient's name into a description."""
    texts = [text(data, key) for key in keys]
    for part in re.split(r"[\^=, ]+", " ".join(text(data, key) for key in _IDENTIFIERS)):
        if len(part) > 2 and part.casefold() in " ".join(texts).casefold():
            typed = rf"(?i)(?<![a-z]){re.escape(part)}(?![a-z])"
            texts = texts if _is_telling(part) else [re.sub(typed, "…", own) for own in texts]
    return texts


def _plain_words(name: str) -> list[str]:
    """Exports drop accents, and macOS stores them apart from their letters."""
    letters = unicodedata.normalize("NFKD", name)
    return words("".join(c for c in letters if not unicodedata.combining(c))).split()


def _is_named_in(data: Dataset, name: str) -> bool:
    """Whether the name holds the birth date, or the name or a number of a real patient.

    A pseudonym, such as `sub-01` or `STUDY_004`, is no real patient's name.
    """
    person, record, born, accession = (text(data, key) for key in _IDENTIFIERS)
    typed = _plain_words(name)
    clues = [born]
    for spelling in person.casefold().split("="):  # in letters, in ideographs, and by sound
        parts = _plain_words(spelling)
        if len(parts) > 1 and all(map(str.isalpha, parts)):
            if len(parts[0]) > 2 and parts[0] in (*typed, *_plain_words(name.casefold())):
                return True
            clues += [parts[0] + parts[1], parts[1] + parts[0]]
            clues += ["".join(_plain_words(own)) for own in (record, accession) if len(own) > 4]
    return any(clue in "".join(typed) for clue in clues if clue)


def disguise(name: str, start: bytes) -> str | None:
    """Ten digits that stand for a name, if it identifies the patient of a DICOM file's `start`.

    An accession number can be found from its plain hash by trying them all. So the hash is keyed
    with the study's UID and all of its identifiers, which only those who hold the images know.
    There is then no key to lose or to share by mistake, and any machine gives the same digits.
    """
    try:
        data = read_start(inflated(io.BytesIO(start)))
    except Exception:  # pydicom fails in many ways
        return None
    if not _is_named_in(data, name):
        return None
    secret = "\0".join(text(data, key) for key in ("StudyInstanceUID", *_IDENTIFIERS))
    return hmac.digest(secret.encode(), name.encode(errors="replace"), "sha256").hex()[:10]
