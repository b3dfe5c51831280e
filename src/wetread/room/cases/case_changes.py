"""What readers add to a case: corrections, its name, the truth and blinded readings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from wetread.core.errors import InputError
from wetread.core.features import FeatureValue
from wetread.diagnoses.overrides import implied_by
from wetread.room.cases.case_files import parse_features
from wetread.room.cases.cases import CLINICAL, assess_case, is_clinical, is_hidden, save
from wetread.room.room import Room
from wetread.room.store import cases, worklist
from wetread.room.store.cases import Case, Reading
from wetread.room.store.database import ConflictError

_NOT_YOU = "If that was not you, take other initials."


def _without_needless(room: Room, case: Case, name: str) -> Case:
    """Going back to what was measured is no correction, and brings back the measurement's doubt."""
    value, others = case.corrections[name], {k: v for k, v in case.corrections.items() if k != name}
    without = replace(case, corrections=others)
    found = (assess_case(room, without, corrected).features.values for corrected in (False, True))
    return without if all(values.get(name) == value for values in found) else case


def _clashes(room: Room, values: Mapping[str, FeatureValue]) -> list[tuple[str, str]]:
    """Pairs that contradict each other, such as symmetric but not bilateral."""
    declared = room.table.declared
    return [
        (part, whole)
        for part, value in values.items()
        if value == "yes" and part in declared
        for whole in implied_by(part, declared)
        if values.get(whole) == "no"
    ]


def correct(room: Room, id: int, reader: str, typed: Mapping[str, object] | None) -> None:
    """Change features; None as a value means unknown. With no mapping, undo imaging changes."""
    changes = parse_features(room, typed or {})
    if clashes := _clashes(room, changes):
        part, whole = (room.table.declared[name].label for name in clashes[0])
        raise InputError(f"'{part}' cannot be yes while '{whole}' is no. Change one of the two.")
    with room.database.writing() as db:
        if is_hidden(db, case := cases.get(db, id), reader):
            raise ConflictError("This case is blinded. Give your top three first.")
        if case.blinded and any(is_clinical(room, name) for name in changes):
            raise ConflictError(
                "All readers get the same clinical facts. End the blinding to change them."
            )
        kept = {
            k: v for k, v in case.corrections.items() if typed is not None or is_clinical(room, k)
        }
        for pair in _clashes(room, kept | changes):  # the later click wins
            if not changes.keys().isdisjoint(pair):
                kept = {name: value for name, value in kept.items() if name not in pair}
        case = replace(case, corrections=kept | changes)
        for name in changes.keys() - CLINICAL if case.result else ():
            case = _without_needless(room, case, name)
        save(room, db, case)


def _diagnosis_key(room: Room, typed: str) -> str:
    try:
        return room.table.keys[room.table.position(typed)]
    except InputError:
        raise InputError("The table has no such diagnosis. Pick one from the list.") from None


def describe(
    room: Room,
    id: int,
    reader: str,
    name: str | None = None,
    blinded: bool | None = None,
    final_diagnosis: str | None = None,
) -> None:
    """None leaves a thing as it is. An empty final diagnosis withdraws it.

    Whoever may not see the final diagnosis may record the first, but not change it.
    """
    with room.database.writing() as db:
        case = cases.get(db, id)
        if final_diagnosis is not None:
            if case.final_diagnosis and is_hidden(db, case, reader):
                raise ConflictError("It has a final diagnosis. End the blinding to change that.")
            key = final_diagnosis.strip() and _diagnosis_key(room, final_diagnosis)
            case = replace(case, final_diagnosis=key)
        if name:
            worklist.save(db, replace(worklist.get(db, id), name=name))
        save(room, db, case if blinded is None else replace(case, blinded=blinded))


def add_reading(
    room: Room, id: int, reader: str, group: str, typed: Sequence[str], keep_group: bool = False
) -> None:
    """A reader's differential, best first. It cannot be changed, since ours is shown next.

    An empty group keeps the one that the reader gave before. With `keep_group`, another one is
    refused, as it may be the sign of a second person with the same initials.
    """
    keys = tuple(_diagnosis_key(room, each) for each in typed if each.strip())
    if not reader:
        raise InputError("Give the reader's name or initials.")
    if not keys or len(set(keys)) < len(keys):
        raise InputError("Give one to three different diagnoses.")
    with room.database.writing() as db:
        case = cases.get(db, id)
        if not (case.blinded and case.result):
            raise ConflictError("Only a diagnosed case that is blinded takes readings.")
        if cases.has_read(db, id, reader):
            raise ConflictError(f"{reader} has read this case, and that reading stands. {_NOT_YOU}")
        if keep_group and group and (earlier := cases.group_of(db, reader)) not in ("", group):
            raise ConflictError(
                f"{reader} has read other cases, with the training '{earlier}'. {_NOT_YOU}"
            )
        cases.add_reading(db, Reading(id, reader, group, keys))
