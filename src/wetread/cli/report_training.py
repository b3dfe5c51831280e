"""Commands that train and score the report labeler."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import wetread
from wetread.cli.app import evaluate, train
from wetread.cli.console import run, warn
from wetread.cli.options import FolderOption, OverwriteOption
from wetread.cli.reports import (
    ExcludeWord,
    MaxAge,
    MinAge,
    OwnLabeler,
    RequireAccession,
    TextColumn,
    warn_of_unread,
)

Labelled = Annotated[list[Path], Argument(help="Tables of report text with a column per finding.")]
OwnFinding = Annotated[
    list[str] | None,
    Option(
        "--finding", help="A finding of your own: COLUMN, or COLUMN=phrase,phrase. May be repeated."
    ),
]
PatientColumn = Annotated[str | None, Option(help="Keeps each patient's reports in one fold.")]


@train.command("labeler")
def train_labeler(
    inputs: Labelled,
    output: Annotated[Path, Option("--output", "-o", help="The model file, such as model.npz.")],
    method: Annotated[
        str, Option(help="adapted, or the paper's logistic, svm, forest, mlp or ensemble.")
    ] = "adapted",
    findings: OwnFinding = None,
    text_column: TextColumn = None,
    patient_column: PatientColumn = None,
    min_age: MinAge = None,
    max_age: MaxAge = None,
    exclude_words: ExcludeWord = None,
    require_accession: RequireAccession = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Teach the report labeler with your own labels."""
    summary = run(wetread.train_labeler, locals())
    warn_of_unread(summary.statuses, warnings=summary.warnings)
    for key, (labels, present) in summary.trained.items():
        typer.echo(f"{key:<16}{labels:>7,} labels, {present:,} present")
    if summary.untrained:
        warn(f"Too few labels for {', '.join(summary.untrained)}; the shipped model labels those.")
    typer.echo(f"Use it with: wetread label --model {output}")


@evaluate.command("labels")
def evaluate_labels(
    inputs: Labelled,
    output: FolderOption,
    methods: Annotated[
        list[str] | None,
        Option(
            "--method",
            help="shipped, adapted, logistic, svm, forest, mlp, ensemble or all. May be repeated. "
            "Without it or --model: all but mlp, which is slow.",
        ),
    ] = None,
    model: OwnLabeler = None,
    findings: OwnFinding = None,
    text_column: TextColumn = None,
    patient_column: PatientColumn = None,
    min_age: MinAge = None,
    max_age: MaxAge = None,
    exclude_words: ExcludeWord = None,
    require_accession: RequireAccession = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Cross-validate report labelers on your own labels."""
    evaluation = run(wetread.evaluate_labels, locals())
    warn_of_unread(evaluation.statuses, warnings=evaluation.warnings)
    columns = {"f1": "macro-F1", "micro_f1": "micro-F1", "auroc": "AUROC", "auprc": "AUPRC"}
    typer.echo(" " * 10 + "".join(f"{title:>10}" for title in columns.values()))
    for name in evaluation.scores:
        means = evaluation.summary(name)
        typer.echo(f"{name:<10}" + "".join(f"{means[column]:>10.3f}" for column in columns))
    typer.echo(f"Page: {output / 'index.html'}")
