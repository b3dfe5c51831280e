"""`wetread batch`: diagnose every study of a cohort, and resume where a run stopped."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from wetread.core.differential import Method, Prior
from wetread.core.errors import InputError
from wetread.core.host.paths import File, Paths, absolute, as_paths
from wetread.core.progress import Progress, silent
from wetread.formats.files import check_folder
from wetread.formats.nifti import is_nifti, stem
from wetread.formats.scratch import sweep
from wetread.formats.tables.writing import check_output, write_table
from wetread.studies import bids
from wetread.studies import names as series_names
from wetread.studies.folder import list_files, side_files
from wetread.workflows.batch import state
from wetread.workflows.batch.cohort import PAGE, SUMMARY, Member, passed_over, read_cohort
from wetread.workflows.batch.summary import UNFINISHED, BatchSummary, summarise
from wetread.workflows.fingerprints import contents, fingerprint, software
from wetread.workflows.mri.result import RESULT_FILES
from wetread.workflows.workers.failures import Failure
from wetread.workflows.workers.tasks import run_tasks

_ROOM_FOR_A_STUDY = 16 << 20


@dataclass(frozen=True)
class _Task:
    member: Member
    folder: Path
    options: Mapping[str, Any]
    inputs: str


def _without_paths(message: str, member: Member) -> str:
    """Cut the study's paths out, as they often name patients. A name like t1.nii.gz stays."""
    for path in filter(None, [*member.files.values(), member.path]):
        if message.startswith(str(path)):
            inner, _, cause = message.removeprefix(str(path)).partition(": ")
            file = Path(inner or path)
            subject = "a file" if inner else "the study"
            if is_nifti(file) and not series_names.unexplained(series_names.words(stem(file))):
                subject = file.name
            message = f"{subject}: {cause}"
            break
    for path in filter(None, [*member.files.values(), member.path]):
        message = message.replace(str(path), "the study")
    return re.sub(r" \(.*\.nii(?:\.gz)?\)", "", message)


def _diagnose(task: _Task) -> Failure | None:
    """Runs in a worker."""
    from wetread.workflows.mri.diagnose import diagnose

    member = task.member
    if not task.folder.parent.is_dir():
        return Failure("its worker does not see the output folder. Use a shared file system.")
    if shutil.disk_usage(task.folder.parent).free < _ROOM_FOR_A_STUDY:
        return Failure(
            "the output's disk is full. Free some space, and run the same command again."
        )
    given: dict[str, Any] = {**member.clinical, **{s.value: f for s, f in member.files.items()}}
    try:
        given |= {"series": member.series, "cohort_page": f"../{PAGE}"}
        diagnose(member.path, task.folder, **given, **task.options)
        state.write_receipt(task.folder, task.inputs, RESULT_FILES)
    except InputError as error:
        return Failure(_without_paths(str(error).removeprefix(f"{task.folder}{os.sep}"), member))
    return None


def _fingerprint(member: Member, settings: object) -> str:
    """Changes when anything does that the study's result depends on."""
    if member.fault:
        raise InputError(member.fault)
    files = list(member.files.values())
    if member.path:
        files += list_files(member.path) if member.path.is_dir() else [member.path]
    scans = list(filter(is_nifti, files))
    files += [
        side for scan in scans for end in (".json", ".bval") for side in side_files(scan, end)
    ]
    asked = member.clinical, member.series, [(s, f.name) for s, f in member.files.items()]
    patient = [bids.patient_of(scan) for scan in scans[:1]]
    return fingerprint(settings, asked, state.versions(files), patient)


def _check(table: Path | None, thresholds: Path | None, model: list[Path]) -> None:
    """Load the user's files, so that a bad one fails the command at once, not each study."""
    if table:
        from wetread.workflows.differential.probability_table import load_table

        load_table(table)
    if thresholds or model:
        from wetread.workflows.mri.models import Models, load_thresholds

        load_thresholds(thresholds)
        Models.load(model)


def batch(
    cohort: str | Path,
    output: str | Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    table: File = None,
    prior: Prior | None = None,
    method: Method = "patterns",
    thresholds: File = None,
    model: Paths = (),
    detector: Literal["network", "rule"] = "network",
    keep_names: bool = False,
    ids: File = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> BatchSummary:
    """Diagnose every study of a cohort. Run it again to resume.

    A study that fails costs no other, and keeps any earlier result. One that is up to date is not
    run again.

    Parameters
    ----------
    cohort : path
        A folder of studies, a BIDS data set, or a table with `id`, `path` and clinical columns.
    output : path
        A folder for summary.csv, index.html, and ID/ as `diagnose` writes it.
    workers : int, optional
        Processes on this machine. The default is one per core, as far as the memory goes.
    scheduler : str, optional
        The address of a Dask scheduler to run on instead.
    table, prior, method, thresholds, model, detector : optional
        As for `diagnose`.
    keep_names : bool
        Use folders' names as ids even where they name patients.
    ids : path, optional
        Also write a table of each study's id and path. Paths may name patients, so it is never
        among the results.
    overwrite : bool
        Also replace files that you made or edited, such as a corrected mask.
    progress : callable, optional
        Called with the step's name, the units done, and their total or None.

    Returns
    -------
    BatchSummary
        The number of `studies`, how many were `reused`, the cause of `failures` by id, the
        paths of `table` and `page`, and `warnings`.

    Raises
    ------
    InputError
        If the cohort or an option cannot be used, another batch is using the folder, or the summary
        there is your own work.

    Examples
    --------
    >>> summary = batch("cohort.csv", "results", workers=2)
    >>> failed_ids = list(summary.failures)
    """
    asked_output, output = output, Path(os.path.realpath(output))
    members = read_cohort(Path(cohort), output, keep_names)
    own_table, own_thresholds = absolute(table), absolute(thresholds)
    models = [path.absolute() for path in as_paths(model)]
    _check(own_table, own_thresholds, models)
    check_folder(asked_output, [SUMMARY, PAGE], [cohort, table, thresholds], overwrite=overwrite)
    if ids:
        check_output(ids, [cohort, table], overwrite=overwrite)
        if Path(os.path.realpath(ids)).is_relative_to(output):
            raise InputError(f"{ids}: would be shared with the results. Choose another folder.")
        rows = ([member.id, str(member.path or "")] for member in members)
        write_table(ids, ["id", "path"], rows, overwrite=overwrite)
    choices = {"prior": prior, "method": method, "detector": detector}
    options = {**choices, "table": own_table, "thresholds": own_thresholds, "model": models}
    settings = (
        software(),
        choices,
        contents(filter(None, [own_table, own_thresholds, *models])),
    )
    outcomes: dict[str, Failure | None] = {}
    reused: list[str] = []

    def settle(member: Member, outcome: Failure | None) -> None:
        outcomes[member.id] = outcome
        progress("Diagnosing studies", len(outcomes), len(members))

    def tasks() -> Iterator[_Task]:
        for member in members:
            folder = output / member.id
            sweep(folder)
            try:
                inputs = _fingerprint(member, settings)
            except InputError as error:
                settle(member, Failure(_without_paths(str(error), member)))
                continue
            if state.is_current(folder, inputs, overwrite):
                reused.append(member.id)
                settle(member, None)
            else:
                yield _Task(member, folder, {**options, "overwrite": overwrite}, inputs)

    def write_summary() -> BatchSummary:
        so_far = {member.id: outcomes.get(member.id, UNFINISHED) for member in members}
        return summarise(output, so_far, len(reused), overwrite)

    running = run_tasks(_diagnose, tasks(), workers, scheduler)
    with state.locked(output):
        progress("Diagnosing studies", 0, len(members))
        has_old_summary = (output / SUMMARY).exists()
        try:
            with running as finished:
                for task, outcome in finished:
                    settle(task.member, outcome)
                    # An earlier summary stops being true with the first new result.
                    if has_old_summary and outcome is None:
                        write_summary()
                        has_old_summary = False
        finally:
            for member in members:  # what workers that were stopped had half written
                sweep(output / member.id)
        return replace(write_summary(), warnings=passed_over(Path(cohort)))
