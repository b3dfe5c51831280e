"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from wetread.core.errors import InputError

FolderOption = Annotated[
    Path,
    typer.Option("--output", "-o", metavar="DIR", file_okay=False, help="The folder to write to."),
]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Also replace output files that you made or edited.")
]
ModelOption = Annotated[
    list[Path] | None,
    typer.Option(metavar="PATH", help="A model from `wetread train`, or a folder of them."),
]
ThresholdsOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Your own copy of `wetread thresholds`.")
]
DetectorOption = Annotated[
    Literal["network", "rule"], typer.Option(help="rule is the plain intensity baseline.")
]
TableOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Your own probability table, CSV or XLSX; deep_gray is the paper's."
    ),
]
PriorOption = Annotated[
    Literal["equal", "prevalence"] | None,
    typer.Option(help="How likely each diagnosis is beforehand. Default: by the table."),
]
MethodOption = Annotated[
    Literal["patterns", "naive"],
    typer.Option(help="patterns lets features depend on each other; naive is the paper's."),
]
WorkersOption = Annotated[
    int | None, typer.Option(metavar="N", help="Local processes; by default one for each core.")
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler instead.")
]
SeriesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--series",
        metavar="SEQUENCE=NUMBER",
        help="Use this DICOM series, as in flair=7; gre=none leaves a sequence out. Repeatable.",
    ),
]


def parse_pairs(pairs: list[str] | None, option: str) -> dict[str, str]:
    """The values of a repeated NAME=VALUE option."""
    if any("=" not in pair for pair in pairs or ()):
        raise InputError(f"{option} takes NAME=VALUE, such as {option} enhancement=yes.")
    return dict(pair.split("=", 1) for pair in pairs or ())


def parse_series(typed: list[str] | None) -> dict[str, str]:
    pairs = [pair.partition("=") for option in typed or () for pair in option.split(",")]
    if not all(sequence.strip() and number.strip() for sequence, _, number in pairs):
        raise InputError("--series takes SEQUENCE=NUMBER, as in --series flair=7.")
    return {sequence.strip(): number.strip() for sequence, _, number in pairs}
