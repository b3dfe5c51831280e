"""Commands for DICOM, PACS and cohorts."""

import json
from pathlib import Path
from typing import Annotated

import typer

import wetread
from wetread.cli.app import app
from wetread.cli.console import SOME_FAILED, run, warn
from wetread.cli.options import (
    DetectorOption,
    FolderOption,
    MethodOption,
    ModelOption,
    OverwriteOption,
    PriorOption,
    SchedulerOption,
    SeriesOption,
    TableOption,
    ThresholdsOption,
    WorkersOption,
    parse_series,
)
from wetread.core.host.process import reuse_freed_memory

export = typer.Typer(help="Write results as DICOM, FHIR or HL7.", no_args_is_help=True)
app.add_typer(export, name="export")

_Url = Annotated[str, typer.Argument(help="The DICOMweb root, as in https://HOST/dicom-web.")]
_Timeout = Annotated[float, typer.Option(help="Seconds to wait for each reply.")]
_AllowHttp = Annotated[
    bool, typer.Option("--allow-http", help="Allow unencrypted HTTP to another machine.")
]


@app.command()
def series(
    study: Annotated[Path, typer.Argument(help="A DICOM folder or zip, or a NIfTI study.")],
    series: SeriesOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """Show which series of a study would be used, and why."""
    from wetread.formats.text import encodable

    rows = wetread.series(study, parse_series(series))
    if as_json:
        typer.echo(json.dumps(rows, indent=2))
        return
    several = rows[-1]["study"] > 1
    lines = [
        (
            "*" if row["chosen"] else "",
            f"study {row['study']}: {row['series']}" if several else row["series"],
            row["sequence"] or "-",
            row["description"][:40],
        )
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line, row in zip(lines, rows, strict=True):
        shown = "  ".join([*map(str.ljust, line, widths), row["reason"]])
        typer.echo(encodable(shown))
    typer.echo("* is used. Choose otherwise with --series SEQUENCE=NUMBER.", err=True)


@export.command("dicom")
def export_dicom(
    study: Annotated[Path, typer.Argument(help="The DICOM folder or zip that was diagnosed.")],
    result: Annotated[Path, typer.Argument(help="The folder that `wetread diagnose` wrote.")],
    output: FolderOption,
    overwrite: OverwriteOption = False,
) -> None:
    """Write a diagnosis as segmentations, a report and key images."""
    reuse_freed_memory()
    files = run(wetread.export_dicom, locals())
    typer.echo(f"Wrote {len(files)} DICOM objects to {output}")


@export.command("labels")
def export_labels(
    labels: Annotated[Path, typer.Argument(help="A table written by `wetread label`.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help=".hl7, .ndjson (FHIR) or .json (a FHIR Bundle).")
    ],
    overwrite: OverwriteOption = False,
) -> None:
    """Write report labels as HL7 ORU messages or FHIR Observations."""
    count = run(wetread.export_labels, locals())
    typer.echo(f"Wrote the labels of {count} reports to {output}")


@app.command()
def pull(
    url: _Url,
    output: FolderOption,
    accession: Annotated[str | None, typer.Option(help="The study's accession number.")] = None,
    uid: Annotated[str | None, typer.Option(help="Or its Study Instance UID.")] = None,
    timeout: _Timeout = 60,
    allow_http: _AllowHttp = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Fetch a study's MR series from a PACS, over DICOMweb.

    Credentials come from WETREAD_PACS_USER and WETREAD_PACS_PASSWORD, WETREAD_PACS_TOKEN, or
    ~/.netrc.
    """
    count = run(wetread.pull, locals())
    typer.echo(f"Fetched {count} files to {output}")


@app.command()
def push(
    url: _Url,
    exported: Annotated[Path, typer.Argument(help="A folder written by `wetread export dicom`.")],
    timeout: _Timeout = 60,
    allow_http: _AllowHttp = False,
) -> None:
    """Store exported results in a PACS, over DICOMweb. Credentials are as for `pull`."""
    count = run(wetread.push, locals())
    typer.echo(f"Stored {count} objects")


@app.command()
def batch(
    cohort: Annotated[
        Path,
        typer.Argument(help="A folder of studies, a BIDS data set, or a table of id and path."),
    ],
    output: FolderOption,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    table: TableOption = None,
    prior: PriorOption = None,
    method: MethodOption = "patterns",
    thresholds: ThresholdsOption = None,
    model: ModelOption = None,
    detector: DetectorOption = "network",
    keep_names: Annotated[
        bool,
        typer.Option("--keep-names", help="Use folder names as ids even if they name patients."),
    ] = False,
    ids: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a table of each id's path.")
    ] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Diagnose every study of a cohort. Run it again to resume."""
    summary = run(wetread.batch, locals())
    warn(*summary.warnings)
    for name, cause in summary.failures.items():
        warn(f"{name}: {cause}", kind="failed")
    failed = len(summary.failures)
    typer.echo(
        f"Studies: {summary.studies - failed} done ({summary.reused} earlier), {failed} failed"
    )
    typer.echo(f"Page: {summary.page}\nTable: {summary.table}")
    if failed:
        raise typer.Exit(SOME_FAILED)
