"""`wetread batch-label`: label reports in shards, in many processes, and resume a stopped run."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from wetread.core.errors import InputError
from wetread.core.host.paths import Paths
from wetread.core.progress import Progress, silent
from wetread.core.reports import FAILED, Report
from wetread.formats.files import write_bytes
from wetread.formats.tables.writing import write_table
from wetread.workflows.batch.state import locked
from wetread.workflows.fingerprints import contents, fingerprint, software
from wetread.workflows.reports.inputs import batches
from wetread.workflows.reports.label_table import LabelTable
from wetread.workflows.reports.labeler import LabelJob, ReportTexts
from wetread.workflows.reports.request import LabelRequest, LabelRun, LabelSummary
from wetread.workflows.workers.failures import Failure
from wetread.workflows.workers.tasks import run_tasks


@dataclass(frozen=True)
class _Shard:
    file: Path
    reports: list[Report]


def _rows(job: LabelJob, layout: LabelTable, shard: _Shard) -> bytes:
    """Runs in a worker."""
    batch = job.label(ReportTexts.of(shard.reports))
    return json.dumps(layout.rows(shard.reports, batch)).encode()


def batch_label(
    inputs: Paths,
    output: str | Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> LabelSummary:
    """Write the table that `label` writes, in shards. Run it again to resume.

    Parameters
    ----------
    inputs : path or list of paths
        Tables, HL7, FHIR or DICOM SR files, text files, or folders of them.
    output : path
        A .csv, .tsv, .parquet, .jsonl or .xlsx file. Finished shards are kept in OUTPUT.shards.
    workers : int, optional
        Processes on this machine. The default is one per core, as far as the memory goes.
    scheduler : str, optional
        The address of a Dask scheduler to run on instead.
    overwrite : bool
        Also replace an output that you made or edited.
    progress : callable, optional
        Called with the step's name, the units done, and their total or None.
    **options
        As for `label`: `model`, `text_column`, `id_column`, `evidence`, `keep`, `priority_rules`,
        `where`, `first_per_patient`, `patients`, `patient_column`, `date_column`, `date_order`,
        `pseudonymize` and `keep_plain`. Another `where` needs no new labelling, and
        `pseudonymize` disguises the shards too.

    Returns
    -------
    LabelSummary
        As for `label`. The reports of a shard that failed have the status "failed".

    Raises
    ------
    InputError
        If a file cannot be read, another batch is writing the output, or the output is an input or
        your own work.

    Examples
    --------
    >>> summary = batch_label("archive.parquet", "labels.parquet", workers=4)
    >>> failed = summary.statuses["failed"]
    """
    if str(output) == "-":
        raise InputError("A batch needs a file to write to. Name one, or use `wetread label`.")
    run = LabelRun(LabelRequest(**options), inputs, output, overwrite)
    job, layout = run.job, run.layout
    settings = software(), contents(filter(None, [job.model, job.priority_rules])), layout
    folder = Path(os.path.realpath(f"{output}.shards"))
    files: list[Path] = []
    failed: dict[Path, bytes] = {}
    done = 0

    def count(some: list[Report]) -> None:
        nonlocal done
        done += len(some)
        progress("Labelling reports", done, None)

    def missing_shards() -> Iterator[_Shard]:
        for some in batches(run.reports):
            # A report's repr leaves out what is private.
            key = fingerprint(
                settings, [(r, r.text, r.extra, r.patient, r.exam_date) for r in some]
            )
            files.append(folder / f"{key}.shard")
            if files[-1].is_file():
                count(some)
            else:
                yield _Shard(files[-1], some)

    def stored(file: Path) -> Any:
        try:
            return json.loads(failed.get(file) or file.read_bytes())
        except ValueError:
            file.unlink()
            raise InputError(f"{file}: was damaged. Run the same command again.") from None

    running = run_tasks(partial(_rows, job, layout), missing_shards(), workers, scheduler)
    # The shards outlast the run, and hold the rows that a cohort leaves out, so they are private.
    with locked(folder, 0o700), running as finished:
        for shard, result in finished:
            if isinstance(result, Failure):
                unread = [replace(report, status=FAILED) for report in shard.reports]
                failed[shard.file] = _rows(job, layout, _Shard(shard.file, unread))
            else:
                write_bytes(shard.file, result)
            count(shard.reports)
        write_table(output, layout.columns, run.select(map(stored, files)), overwrite=overwrite)
        for outdated in {*folder.glob("*.shard")} - {*files}:
            outdated.unlink()
    return run.summary()
