"""The jobs that read images. Only the worker imports this, and with it the MRI libraries."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from wetread.core.errors import InputError
from wetread.core.features import parse_values
from wetread.core.host.cores import serial_blas
from wetread.core.progress import Progress
from wetread.core.text.dates import parse_date
from wetread.pages.wording import counted
from wetread.room.cases import case_files
from wetread.room.cases.cases import DETAIL, VIEW_NAME, save
from wetread.room.jobs.imports import import_file
from wetread.room.room import Room, keep, without_folder
from wetread.room.store import cases, jobs
from wetread.room.store.cases import Case
from wetread.room.store.reports import DEMO
from wetread.studies.choice import Choice
from wetread.studies.survey import survey
from wetread.studies.vocabulary import known_words
from wetread.workflows.demo import CLINICAL, TUMOR_CLINICAL, write_demo_inputs, write_demo_tumor
from wetread.workflows.mri.diagnose import diagnose
from wetread.workflows.mri.views import StudyView

_Rows = Sequence[Mapping[str, Any]]


def keep_view(room: Room, view: StudyView, folder: Path) -> None:
    with room.scratch() as scratch:
        (scratch / VIEW_NAME).write_text(json.dumps(asdict(view), default=int))
        keep(scratch / VIEW_NAME, folder / VIEW_NAME)


def _diagnose(room: Room, case: Case, progress: Progress) -> tuple[dict[str, Any], _Rows]:
    """The result to store, and the study's series."""
    folder, options = room.case_folder(case.id), room.options
    result = diagnose(
        folder / "input",
        folder / "result",
        age=case.corrections.get("age"),
        history=case.history,
        series=case.series,
        table=room.table,
        prior=options.prior,
        thresholds=options.thresholds,
        model=options.models,
        simulated=case.simulated,
        overwrite=True,
        progress=progress,
    )
    assert result.view is not None
    keep_view(room, result.view, folder)
    # What it takes to rank the case again, with corrections.
    inputs = {
        **result.extracted.to_json(),
        "detail": DETAIL.dump_python(result.detail, mode="json"),
    }
    return {**result.to_json(), "inputs": inputs}, result.offered


def _summary(study: Sequence[Choice]) -> str:
    """What tells one study of an upload from another: its day, its patient and its sequences."""
    first = study[0].series
    day = parse_date(first.acquired[:8]) if first.uid else None
    age = None if first.patient.age is None else f"aged {first.patient.age:.0f}"
    kinds = dict.fromkeys(choice.sequence.label for choice in study if choice.sequence)
    facts = [day.date().isoformat() if day else None, first.patient.sex, age]
    return ", ".join(filter(None, [*facts, counted(len(study), "series", "series"), *kinds]))


def _offered(room: Room, case: Case) -> _Rows:
    """Every series of a refused study, so that the choice can be put right on the page."""
    try:
        with survey(room.case_folder(case.id) / "input", case.series) as found:
            summaries = list(map(_summary, found.studies))
            return [{**row, "study_summary": summaries[row["study"] - 1]} for row in found.rows()]
    except InputError:
        return case.offered


def _to_store(offered: _Rows, earlier: _Rows) -> _Rows:
    """Descriptions in known words only, and with what was found before of each study."""
    known = {(row["study"], row["series"]): row.get("study_summary", "") for row in earlier}
    return [
        {
            "study_summary": known.get((row["study"], row["series"]), ""),
            **row,
            "description": known_words(row["description"]),
        }
        for row in offered
    ]


def run_diagnosis(room: Room, job: jobs.Job, progress: Progress) -> str:
    """If it fails, an earlier result stays, with the series that it was made from."""
    with room.database.reading() as db:
        case = cases.get(db, job.item or 0)
    if job.subject:
        case = replace(case, series=json.loads(job.subject))
    try:
        result, offered = _diagnose(room, case, progress)
    except InputError as error:
        if case.result is None:
            offered = _to_store(_offered(room, case), case.offered)
            with room.database.writing() as db:
                cases.save(db, replace(cases.get(db, case.id), series=case.series, offered=offered))
        refusal = error.without_options("Choose the series yourself, and diagnose again.")
        folder = room.case_folder(case.id) / "input"
        raise InputError(without_folder(refusal, folder, "The study")) from None
    offered = _to_store(offered, case.offered)
    with room.database.writing() as db:
        case = replace(cases.get(db, case.id), result=result, series=case.series, offered=offered)
        save(room, db, case, news=True)
    return "Diagnosed."


def run_demo(room: Room, job: jobs.Job, progress: Progress) -> str:
    progress("Simulating two studies", 0, 2)
    with room.scratch() as scratch, serial_blas():
        study, reports = write_demo_inputs(scratch)
        import_file(room, reports, DEMO, progress)
        _add_simulated(room, DEMO, "Simulated study", study, CLINICAL)
        tumor = write_demo_tumor(scratch)
        _add_simulated(room, f"{DEMO}-tumor", "Second simulated study", tumor, TUMOR_CLINICAL)
    return "The demo's studies and reports were added."


def _add_simulated(
    room: Room, key: str, name: str, study: Path, clinical: Mapping[str, str]
) -> None:
    case = Case(0, key, simulated=True, corrections=parse_values(clinical))
    with room.database.writing() as db:
        id = cases.find(db, key) or case_files.add_case(db, name, case)
    for file in sorted(study.iterdir()):
        case_files.add_file(room, id, file, file.relative_to(study))
    case_files.diagnose(room, id)
