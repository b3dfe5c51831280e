"""`wetread label`: reports to findings and priorities."""

import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from wetread.core.errors import InputError
from wetread.core.host.paths import File
from wetread.core.progress import Progress, silent
from wetread.core.reports import Labels, Report
from wetread.formats.files import write_bytes
from wetread.formats.reports.frames import is_from, paths_or_source
from wetread.formats.tables.writing import TABLE_SUFFIXES, Cell, write_table
from wetread.reports.labeler import Batch
from wetread.workflows.reports.inputs import Cohort, unread_warning
from wetread.workflows.reports.labeler import labelled_in_order
from wetread.workflows.reports.request import DateOrder, LabelRequest, LabelRun

PAGE_REPORTS = 10_000
_PARALLEL_BYTES = 20_000_000
_Labelled = Generator[tuple[list[Report], Batch], None, None]


def label(
    inputs: Any,
    output: File = None,
    *,
    model: File = None,
    text_column: str | None = None,
    id_column: str | None = None,
    evidence: bool = False,
    explain: bool = False,
    keep: Sequence[str] = (),
    min_confidence: float | None = None,
    priority_rules: File = None,
    min_age: float | None = None,
    max_age: float | None = None,
    exclude_words: Sequence[str] = (),
    require_accession: bool = False,
    where: str | None = None,
    first_per_patient: bool = False,
    patients: bool = False,
    patient_column: str | None = None,
    date_column: str | None = None,
    date_order: DateOrder | None = None,
    pseudonymize: File = None,
    keep_plain: Sequence[str] = (),
    workers: int | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Any:
    """Label reports with findings and a priority: one row for each, in input order.

    Parameters
    ----------
    inputs : paths, texts, or a pandas or polars column or data frame
        Paths name tables, HL7, FHIR or DICOM SR files, text files, or folders of them. A string,
        alone or in a list, is a path if there is an `output`, and a report's text if not.
    output : path, optional
        A .csv, .tsv, .parquet, .jsonl or .xlsx table, or an .html page. "-" prints CSV.
        Without it, the table is returned.
    model : path, optional
        A model from `train_labeler`. The default is the shipped one.
    text_column, id_column : str, optional
        The columns of the report and of its id, where they are not found by name.
    evidence : bool
        Also write the deciding sentences.
    explain : bool
        Also write the rules that settled each mention. This is slow, and needs a table as output.
    keep : list of str
        Input columns to copy to the output.
    min_confidence : float, optional
        From 0.5 to 1. A label that is less sure is left empty.
    priority_rules : path, optional
        Your own priority rules.
    min_age, max_age : float, optional
        Leave out patients outside these ages, and those of unknown age.
    exclude_words : list of str
        Leave out reports with any of these words.
    require_accession : bool
        Leave out reports without an accession number.
    where : str, optional
        Write only the `ok` reports that meet this condition in SQL, such as
        "subdural = 'present' AND subdural_mm > 10".
    first_per_patient : bool
        Of those, write only each patient's earliest.
    patients : bool
        Also write `patient` and `exam_date`. The options beside this one imply it.
    patient_column, date_column : str, optional
        Their columns in a table, where they are not found by name.
    date_order : {"day-first", "month-first"}, optional
        How to read 01/02/2024, where the column's other dates do not show it.
    pseudonymize : path, optional
        The file of a secret, by which ids and kept columns are hashed and dates are shifted.
        If it ends in .key and is missing, it is made.
    keep_plain : list of str
        Input columns to copy as they are, even under `pseudonymize`.
    workers : int, optional
        Processes. By default, large inputs use one per core, up to four.
    overwrite : bool
        Also replace an output that you made or edited.
    progress : callable, optional
        Called with the step's name, the units done, and their total or None.

    Returns
    -------
    LabelSummary
        With an `output`: the number of `reports`, counts of their `statuses` and `priorities`,
        the number `selected`, and `warnings`.
    polars.DataFrame or pandas.DataFrame
        Without one. pandas gives pandas, with its index unless you `pseudonymize`. What the
        command would warn of comes as a UserWarning.

    Raises
    ------
    InputError
        If a file cannot be read, or the output is an input or your own work. A report that cannot
        be labelled keeps its row, with the cause as its status.

    Examples
    --------
    >>> summary = label("reports.csv", "labels.csv", evidence=True)
    >>> critical = summary.priorities["critical"]
    >>> label(["Acute left subdural hematoma.", None])["status"].to_list()
    ['ok', 'empty']
    """
    is_page = str(output).lower().endswith(".html")
    request = LabelRequest(
        model=model,
        text_column=text_column,
        id_column=id_column,
        evidence=evidence or is_page,
        explain=explain,
        keep=keep,
        min_confidence=min_confidence,
        priority_rules=priority_rules,
        cohort=Cohort(min_age, max_age, exclude_words, require_accession),
        where=where,
        first_per_patient=first_per_patient,
        patients=patients,
        patient_column=patient_column,
        date_column=date_column,
        date_order=date_order,
        pseudonymize=pseudonymize,
        keep_plain=keep_plain,
    )
    if is_page and (explain or where is not None or request.columns.patients):
        raise InputError(f"{output}: --explain, cohorts and patients need a table, such as .csv.")
    source = paths_or_source(inputs, request.columns, strings_are_paths=output is not None)
    run = LabelRun(request, source, output, overwrite, (*TABLE_SUFFIXES, ".html"))
    with closing(_labelled(run, workers, progress)) as labelled:  # closing it stops the workers
        rows = run.select(run.layout.rows(some, batch) for some, batch in labelled)
        if output is None:
            return _frame(run, rows, inputs, keeps_index=pseudonymize is None)
        if is_page:
            write_bytes(Path(output), _page(run, labelled, Path(output)), overwrite=overwrite)
        else:
            write_table(output, run.layout.columns, rows, overwrite=overwrite)
    return run.summary()


def _labelled(run: LabelRun, workers: int | None, progress: Progress) -> _Labelled:
    """The reports in their order, some at a time, with their labels."""
    size = sum(file.stat().st_size for file in run.reports.files if file.is_file())
    if workers is None and size < _PARALLEL_BYTES:
        workers = 1
    done = 0
    for some, batch in labelled_in_order(run.job.label, run.reports, workers):
        done += len(some)
        progress("Labelling reports", done, None)
        yield some, batch


def _frame(run: LabelRun, rows: Iterator[list[Cell]], inputs: Any, keeps_index: bool) -> Any:
    """A data frame of the inputs' kind. A pandas index may hold ids, so it is not always kept."""
    from wetread.workflows.reports.label_frame import pandas_frame, polars_frame  # it loads polars

    frame, selection = polars_frame(run.layout, rows), run.selection
    summary = run.summary()
    # Without a selection, the rows that were not labelled are in the frame, with their status.
    unread = unread_warning(summary.statuses) if selection.selects else []
    for note in [*summary.warnings, *unread]:
        warnings.warn(note, stacklevel=3)
    if not is_from("pandas", inputs, "DataFrame", "Series"):
        return frame
    index = inputs.index[selection.chosen] if selection.selects else inputs.index
    return pandas_frame(frame, index if keeps_index else None)


def _page(run: LabelRun, labelled: _Labelled, output: Path) -> bytes:
    from wetread.pages.labels import labels_page

    shown: list[tuple[Report, Labels]] = []
    for reports, batch in labelled:
        run.count(run.layout.rows(reports, batch))
        shown += [(report, batch.labels(at)) for at, report in enumerate(reports)]
        if len(shown) > PAGE_REPORTS:
            raise InputError(
                f"{output}: a page holds {PAGE_REPORTS:,} reports at most. "
                "Write .csv or .xlsx with --evidence."
            )
    return labels_page(shown).encode(errors="replace")
