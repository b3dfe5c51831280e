"""The commands for report text."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import wetread
from wetread.cli.app import app
from wetread.cli.console import SOME_FAILED, run, warn
from wetread.cli.options import OverwriteOption, SchedulerOption, WorkersOption
from wetread.core.reports import FAILED, FOUND, NOT_FOUND, Priority
from wetread.pages.wording import counted

Inputs = Annotated[
    list[Path],
    Argument(help="Tables, HL7, FHIR or DICOM SR files, text files, or folders of them."),
]
TextColumn = Annotated[str | None, Option(help="The column that holds the reports.")]
IdColumn = Annotated[str | None, Option(help="The column that names each report.")]
Keep = Annotated[list[str] | None, Option(help="Copy this input column too. May be repeated.")]
MinAge = Annotated[float | None, Option(help="Leave out younger patients.")]
MaxAge = Annotated[float | None, Option(help="Leave out older patients.")]
ExcludeWord = Annotated[
    list[str] | None,
    Option("--exclude-word", help="Leave out reports with this word. May be repeated."),
]
RequireAccession = Annotated[
    bool, Option("--require-accession", help="Leave out reports without an accession number.")
]
WithEvidence = Annotated[bool, Option("--evidence", help="Add the deciding sentences.")]
TableOutput = Annotated[
    str, Option("--output", "-o", help=".csv, .parquet, .jsonl or .xlsx; - prints CSV.")
]
OwnLabeler = Annotated[Path | None, Option(help="A model from `wetread train labeler`.")]
Rules = Annotated[Path | None, Option(help="Your own priority rules.")]
Where = Annotated[
    str | None,
    Option(
        metavar="SQL",
        help="Write only such reports, as in \"subdural = 'present' AND subdural_mm > 10\".",
    ),
]
FirstPerPatient = Annotated[
    bool, Option("--first-per-patient", help="Write only each patient's earliest match.")
]
Patients = Annotated[bool, Option("--patients", help="Add the patient and the examination's date.")]
OutputPatientColumn = Annotated[str | None, Option(help="The column that names the patient.")]
DateColumn = Annotated[str | None, Option(help="The column of the examination's date.")]
DateOrderOption = Annotated[
    Literal["day-first", "month-first"] | None,
    Option(help="How to read 01/02/2024, if no other date shows it."),
]
Pseudonymize = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Hash ids and shift dates by the secret in this file. A missing .key file is made.",
    ),
]
KeepPlain = Annotated[
    list[str] | None, Option(help="As --keep, but never hashed by --pseudonymize.")
]


def warn_of_unread(statuses: Counter[str], *read: str, warnings: Sequence[str] = ()) -> None:
    from wetread.workflows.reports.inputs import unread_warning

    warn(*warnings, *unread_warning(statuses, *read))


def _show_priorities(counts: Counter[str]) -> None:
    typer.echo(", ".join(f"{counts[priority]:,} {priority}" for priority in Priority), err=True)


@app.command()
def label(
    inputs: Inputs,
    output: Annotated[
        str, Option("--output", "-o", help=".csv, .parquet, .jsonl, .xlsx or .html; - prints CSV.")
    ],
    model: OwnLabeler = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    evidence: WithEvidence = False,
    explain: Annotated[
        bool, Option("--explain", help="Add the rules that settled each mention. Slow.")
    ] = False,
    keep: Keep = None,
    min_confidence: Annotated[
        float | None, Option(help="Leave a label empty unless it is at least this sure.")
    ] = None,
    priority_rules: Rules = None,
    min_age: MinAge = None,
    max_age: MaxAge = None,
    exclude_words: ExcludeWord = None,
    require_accession: RequireAccession = False,
    where: Where = None,
    first_per_patient: FirstPerPatient = False,
    patients: Patients = False,
    patient_column: OutputPatientColumn = None,
    date_column: DateColumn = None,
    date_order: DateOrderOption = None,
    pseudonymize: Pseudonymize = None,
    keep_plain: KeepPlain = None,
    workers: Annotated[
        int | None, Option(min=1, help="Processes. Large inputs use one per core, up to four.")
    ] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Label head CT reports with twelve findings and a priority."""
    summary = run(wetread.label, locals())
    warn_of_unread(summary.statuses, warnings=summary.warnings)
    if summary.selected is not None:
        labelled = summary.priorities.total()
        typer.echo(f"Selected {summary.selected:,} of {labelled:,} labelled reports.", err=True)
    elif summary.priorities.total():
        _show_priorities(summary.priorities)
    else:
        warn("Nothing was labelled. `label` takes report text; for an MRI, use `wetread diagnose`.")


@app.command()
def batch_label(
    inputs: Inputs,
    output: Annotated[
        Path, typer.Option("--output", "-o", help=".csv, .parquet, .jsonl or .xlsx.")
    ],
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    model: OwnLabeler = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    evidence: WithEvidence = False,
    keep: Keep = None,
    priority_rules: Rules = None,
    where: Where = None,
    first_per_patient: FirstPerPatient = False,
    patients: Patients = False,
    patient_column: OutputPatientColumn = None,
    date_column: DateColumn = None,
    date_order: DateOrderOption = None,
    pseudonymize: Pseudonymize = None,
    keep_plain: KeepPlain = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Label very many reports in shards. Run it again to resume."""
    summary = run(wetread.batch_label, locals())
    warn(*summary.warnings)
    statuses = ", ".join(f"{n:,} {status}" for status, n in summary.statuses.most_common(6))
    if summary.selected is None:
        typer.echo(f"Wrote {counted(summary.reports, 'row')} to {output}: {statuses}")
    else:
        typer.echo(
            f"Wrote {counted(summary.selected, 'row')} to {output}, selected from: {statuses}"
        )
    if summary.statuses[FAILED]:
        warn("Some shards failed: a worker died, or has another release or no model. Run it again.")
        raise typer.Exit(SOME_FAILED)


@app.command()
def find(
    inputs: Inputs,
    output: TableOutput,
    diagnoses: Annotated[
        list[str] | None,
        Option("--diagnosis", help="Only this diagnosis, such as lymphoma. May be repeated."),
    ] = None,
    nuclei_only: Annotated[
        bool, Option("--nuclei-only", help="Only reports with a lesion in a deep gray nucleus.")
    ] = False,
    uncertain: Annotated[bool, Option("--uncertain", help="Count what is only raised.")] = False,
    all_rows: Annotated[bool, Option("--all", help="Write every report, with a status.")] = False,
    evidence: WithEvidence = False,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    keep: Keep = None,
    min_age: MinAge = None,
    max_age: MaxAge = None,
    exclude_words: ExcludeWord = None,
    require_accession: RequireAccession = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Find reports that assert a diagnosis or a deep gray lesion."""
    summary = run(wetread.find, locals())
    warn_of_unread(summary.statuses, FOUND, NOT_FOUND, warnings=summary.warnings)
    typer.echo(f"Found {summary.statuses[FOUND]:,} of {summary.statuses.total():,}.", err=True)


def _show_rules(asked: bool) -> None:
    if asked:
        from wetread.reports.priority import shipped_rules_text

        typer.echo(shipped_rules_text(), nl=False)
        raise typer.Exit


@app.command()
def prioritize(
    probabilities: Annotated[Path, Argument(help="A table of id and a probability per finding.")],
    output: TableOutput,
    priority_rules: Rules = None,
    show_rules: Annotated[
        bool,
        Option(
            "--show-rules", callback=_show_rules, is_eager=True, help="Print the shipped rules."
        ),
    ] = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Turn an image model's finding probabilities into priorities."""
    _show_priorities(run(wetread.prioritize, locals(), show_rules=None))
