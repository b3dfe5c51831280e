"""Commands that read a brain MRI."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import wetread
from wetread.cli.app import app
from wetread.cli.console import run, warn
from wetread.cli.differential import show_differential
from wetread.cli.options import (
    DetectorOption,
    FolderOption,
    MethodOption,
    ModelOption,
    OverwriteOption,
    PriorOption,
    SeriesOption,
    TableOption,
    ThresholdsOption,
    parse_pairs,
    parse_series,
)
from wetread.core.host.process import import_nibabel_alone, reuse_freed_memory

if TYPE_CHECKING:
    from wetread.workflows.mri.result import DiagnosisResult

ScanOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Use this NIfTI file.")]
OwnSeriesOption = Annotated[
    list[str] | None,
    typer.Option(metavar="SEQUENCE=NUMBER", help="As --series of `diagnose`, for this study."),
]


def _show_diagnosis(result: "DiagnosisResult") -> None:
    for alert in result.alerts:
        typer.echo(textwrap.fill(alert, 100, subsequent_indent="  "))
    for signal, regions in result.flagged.items():
        if regions:
            typer.echo(f"Found {signal.label}: {', '.join(region.label for region in regions)}")
    show_differential(result.assessment)
    warn(*result.warnings)


@app.command()
def diagnose(
    output: FolderOption,
    study: Annotated[
        Path | None, typer.Argument(help="A folder of NIfTI files, BIDS subject, or DICOM export.")
    ] = None,
    age: Annotated[str | None, typer.Option(metavar="YEARS")] = None,
    sex: Annotated[str | None, typer.Option(metavar="female|male")] = None,
    acuity: Annotated[str | None, typer.Option(metavar="acute|subacute|chronic")] = None,
    immunocompromised: Annotated[str | None, typer.Option(metavar="yes|no")] = None,
    history: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The history, in your own words.")
    ] = None,
    t1: ScanOption = None,
    t1c: ScanOption = None,
    flair: ScanOption = None,
    t2: ScanOption = None,
    gre: Annotated[
        Path | None, typer.Option("--gre", "--swi", metavar="FILE", help="Use this NIfTI file.")
    ] = None,
    dwi: ScanOption = None,
    adc: ScanOption = None,
    series: SeriesOption = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--override",
            metavar="FEATURE=VALUE",
            help="Replace an extracted feature with your own.",
        ),
    ] = None,
    table: TableOption = None,
    prior: PriorOption = None,
    method: MethodOption = "patterns",
    thresholds: ThresholdsOption = None,
    model: ModelOption = None,
    detector: DetectorOption = "network",
    overwrite: OverwriteOption = False,
) -> None:
    """Rank the diagnoses for a brain MRI, and show why."""
    reuse_freed_memory()
    import_nibabel_alone()
    result = run(
        wetread.diagnose,
        locals(),
        series=parse_series(series),
        overrides=parse_pairs(overrides, "--override"),
    )
    _show_diagnosis(result)
    typer.echo(f"Page: {output / 'index.html'}")


@app.command()
def changes(
    earlier: Annotated[Path, typer.Argument(help="The earlier study, as `diagnose` takes it.")],
    later: Annotated[Path, typer.Argument(help="The same patient's later study.")],
    output: FolderOption,
    earlier_series: OwnSeriesOption = None,
    later_series: OwnSeriesOption = None,
    ignore_dates: Annotated[
        bool, typer.Option("--ignore-dates", help="Keep this order, whatever the headers say.")
    ] = False,
    model: ModelOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Say what has changed since an earlier brain MRI."""
    reuse_freed_memory()
    import_nibabel_alone()
    result = run(
        wetread.changes,
        locals(),
        earlier_series=parse_series(earlier_series),
        later_series=parse_series(later_series),
    )
    typer.echo(", ".join(f"{count} {change}" for change, count in result.counts.items()))
    typer.echo(textwrap.fill(result.comparison, 100))
    warn(*result.warnings)
    typer.echo(f"Page: {output / 'index.html'}")


@app.command()
def anatomy(
    image: Annotated[Path, typer.Argument(help="One scan of any sequence, or a whole study.")],
    output: FolderOption,
    upsample: Annotated[
        bool, typer.Option("--upsample", help="Thin thick slices first, as the paper does.")
    ] = False,
    guides: Annotated[
        list[Path] | None,
        typer.Option("--guide", metavar="FILE", help="Another sequence that steers --upsample."),
    ] = None,
    series: SeriesOption = None,
    model: ModelOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Label the brain's tissues and the eight deep gray nuclei."""
    result = run(wetread.anatomy, locals(), series=parse_series(series))
    warn(*result.warnings)
    for row in result.volumes:
        if row.left_ml is not None:
            typer.echo(
                f"{row.structure:9} left {row.left_ml:5.2f} mL   right {row.right_ml:5.2f} mL"
            )
    typer.echo(f"Page: {output / 'index.html'}")


@app.command()
def thresholds(
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE")] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Show or export the thresholds that set the features."""
    output = None if output == Path("-") else output
    text = wetread.thresholds(output, overwrite=overwrite)
    typer.echo(f"Wrote {output}. Edit it, then load it with --thresholds." if output else text)


@app.command()
def demo(output: FolderOption = Path("wetread-demo"), overwrite: OverwriteOption = False) -> None:
    """Run both jobs on simulated inputs."""
    reuse_freed_memory()
    result = run(wetread.demo, locals())
    typer.echo("SIMULATED study: an average brain with a made-up lesion. It is no patient's.")
    _show_diagnosis(result.diagnosis)
    typer.echo(f"Page: {result.study_page}")
    typer.echo("\nSIMULATED study: the same brain, with a made-up lesion outside the nuclei.")
    _show_diagnosis(result.tumor_diagnosis)
    typer.echo(f"Page: {result.tumor_page}")
    typer.echo("\nSIMULATED reports, written by a model.")
    typer.echo(f"Page: {result.reports_page}\nTable: {result.labels}")
