"""What readers have added, as the tables that `train` and `evaluate` read."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from wetread.core.features import FEATURES
from wetread.core.reports import FINDINGS
from wetread.formats.tables.writing import write_table
from wetread.room.cases.cases import assess_case
from wetread.room.room import Room
from wetread.room.store import cases, reviews
from wetread.room.store.cases import Case
from wetread.room.store.reviews import Review
from wetread.workflows.differential.case_tables import DOUBTS, doubts_cell

HELD_OUT_ONE_IN = 4
_Row = TypeVar("_Row", Case, Review)


def _without_demo(rows: Iterable[_Row]) -> list[_Row]:
    """The demo's data counts only for as long as there is no other."""
    rows = list(rows)
    return [row for row in rows if not row.simulated] or rows


def _concluded(room: Room) -> list[Case]:
    with room.database.reading() as db:
        return _without_demo(case for case in cases.concluded(db) if case.result)


def write_cases(room: Room, output: Path, corrected: bool = True) -> None:
    """The cases with a final diagnosis. Their names stay behind: users type anything there."""
    features = list(dict.fromkeys([*FEATURES, *room.table.features]))

    def row(case: Case) -> list[str | float | None]:
        known = assess_case(room, case, corrected).features
        cells = map(known.values.get, features)
        return [str(case.id), case.patient_key, *cells, case.final_diagnosis, doubts_cell(known)]

    columns = ["id", "patient", *features, "diagnosis", DOUBTS]
    write_table(output, columns, map(row, _concluded(room)))


def write_readings(room: Room, output: Path) -> None:
    concluded = _concluded(room)
    with room.database.reading() as db:
        readings = [reading for case in concluded for reading in cases.readings(db, case.id)]
    columns = ["id", "reader", "group", "diagnosis_1", "diagnosis_2", "diagnosis_3"]
    rows = ([str(r.case), r.reader, r.group, *r.diagnoses, "", ""][:6] for r in readings)
    write_table(output, columns, rows)


def reviewed(room: Room) -> list[Review]:
    with room.database.reading() as db:
        return _without_demo(reviews.every(db))


def _words(review: Review) -> str:
    return " ".join(review.text.casefold().split())


def split(reviewed: Sequence[Review]) -> tuple[list[Review], list[Review]]:
    """For training, and held out. A report never changes sides, so no model has seen the second.

    A patient's reports stay together, and a text that is trained on is never also held out.
    """
    training: list[Review] = []
    held: list[Review] = []
    for review in reviewed:
        digest = hashlib.sha256((review.patient_key or _words(review)).encode()).digest()
        (training if digest[0] % HELD_OUT_ONE_IN else held).append(review)
    seen = set(map(_words, training))
    return training, [review for review in held if _words(review) not in seen]


def write_reviews(reviewed: Sequence[Review], output: Path) -> None:
    findings = list(dict.fromkeys([*FINDINGS, *(key for r in reviewed for key in r.states)]))
    rows = (
        [r.name, r.patient_key, r.text, *map(r.states.get, findings), r.reader] for r in reviewed
    )
    write_table(output, ["id", "patient", "text", *findings, "reviewer"], rows)
