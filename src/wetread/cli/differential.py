"""Commands that rank diagnoses from features, and that export, tune and score the table."""

import inspect
import textwrap
from collections.abc import Callable
from inspect import Parameter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import wetread
from wetread.cli.app import app, evaluate, train
from wetread.cli.console import run, warn
from wetread.cli.options import MethodOption, OverwriteOption, PriorOption, TableOption, parse_pairs
from wetread.core.errors import InputError
from wetread.core.features import PAPERS

if TYPE_CHECKING:
    from wetread.core.differential import Assessment


def show_differential(assessment: "Assessment", explain: bool = False) -> None:
    """Print the cautions, the leading diagnoses and what to learn next."""
    for caution in assessment.cautions:
        _paragraph(caution)
    width = max(len(candidate.name) for candidate in assessment.leaders)
    for rank, candidate in enumerate(assessment.leaders, start=1):
        typer.echo(f"{rank}. {candidate.name:{width}}  {_percent(candidate.probability):>4}")
        for title, evidence in (("for", candidate.supporting), ("against", candidate.opposing)):
            if explain and evidence and rank <= 3:
                _paragraph(f"{title}: {'; '.join(each.finding for each in evidence[:4])}", "     ")
    if assessment.also:
        _paragraph(f"Beside it: {'; '.join(candidate.name for candidate in assessment.also)}.")
    if assessment.time_critical:
        typer.echo("Plausible and time-critical:")
        for candidate in assessment.time_critical:
            chance = _percent(candidate.probability)
            _paragraph(f"{candidate.name} ({chance}). {candidate.time_critical}", "  ")
    for question in assessment.questions[:1]:
        needs = f" (needs {question.sequence})" if question.sequence else ""
        typer.echo(f"Most useful to learn next: {question.label}{needs}")
    if assessment.features.quotes:
        typer.echo("Read from the words (correct one with --feature NAME=VALUE):")
        for name, words in assessment.features.quotes.items():
            value = assessment.features.values[name]
            setting = f"{name}={value}" if isinstance(value, str) else f"{name}={value:.3g}"
            typer.echo(f"  {setting:30}  {_plain(words[0])}")
    elif explain:
        _paragraph(f"Draft findings: {assessment.findings}")


def _plain(words: str) -> str:
    """A user's words must not drive the terminal."""
    return "".join(filter(str.isprintable, words))


def _percent(chance: float) -> str:
    return "<1%" if chance < 0.005 else ">99%" if chance >= 0.995 else f"{chance:.0%}"


def _paragraph(text: str, indent: str = "") -> None:
    typer.echo(textwrap.fill(text, 100, initial_indent=indent, subsequent_indent=indent))


def _with_feature_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command, in place of its `**typed`, an option for each of the paper's features."""
    signature = inspect.signature(command)
    options = []
    for name, feature in PAPERS.items():
        metavar = "YEARS" if name == "age" else "|".join(feature.states)
        option = typer.Option(f"--{name.replace('_', '-')}", metavar=metavar, help=feature.help)
        annotation = command.__annotations__[name] = Annotated[str | None, option]
        options.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    vars(command)["__signature__"] = signature.replace(parameters=[*own, *options])
    return command


@app.command()
@_with_feature_options
def differential(
    cases: Annotated[
        Path | None,
        typer.Argument(help="A table with an id, and text or a column for each feature."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A table; for one case, also .html or .json."),
    ] = None,
    text: Annotated[
        str | None, typer.Option(help="A history, findings or a whole report, in English.")
    ] = None,
    feature: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Any feature of `wetread table --features`."),
    ] = None,
    table: TableOption = None,
    prior: PriorOption = None,
    method: MethodOption = "patterns",
    overwrite: OverwriteOption = False,
    **typed: str | None,
) -> None:
    """Rank diagnoses from words or features, with no images.

    Give one case as --text or options, or a table of cases. What is left out is unknown.
    """
    from wetread.workflows.differential import rank as workflow

    given = {name: value for name, value in {**typed, "text": text}.items() if value is not None}
    given |= parse_pairs(feature, "--feature")
    if bool(given) == (cases is not None):
        raise InputError(
            "Give either a table of cases, or one case as --text or as options such as "
            "--flair increased --thalamus yes --bilateral yes."
        )
    if cases is not None:
        output = output or Path("-")
    result = workflow.differential(
        cases or given, output, table=table, prior=prior, method=method, overwrite=overwrite
    )
    if isinstance(result, workflow.RankedCases):
        warn(*result.warnings)
    elif output != Path("-"):
        show_differential(result, explain=True)
    if output not in (None, Path("-")):
        typer.echo(f"Wrote {output}", err=True)


@app.command("table")
def export_table(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write it here, as .csv or .xlsx.")
    ] = None,
    table: TableOption = None,
    features: Annotated[bool, typer.Option("--features", help="List the features.")] = False,
    overwrite: OverwriteOption = False,
) -> None:
    """List, check or export the probability table."""
    loaded = wetread.table(output, table=table, overwrite=overwrite)
    if output is None and features:
        for name, feature in loaded.features.items():
            states = "YEARS" if name == "age" else "|".join(feature.states)
            typer.echo(f"{name}={states}  {feature.label}. {feature.help}")
    elif output is None:
        width = max(map(len, loaded.keys))
        for each in loaded.diagnoses:
            typer.echo(f"{each.key:{width}}  {each.prevalence:15}  {each.name}")
    elif output != Path("-"):
        typer.echo(f"Wrote {output}. Edit it, then load it with --table.", err=True)


CasesArgument = Annotated[
    Path, typer.Argument(help="A table with id, the known diagnosis, and the features.")
]


@train.command("differential")
def train_differential(
    cases: CasesArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The tuned table, .csv or .xlsx.")],
    weight: Annotated[
        float | None,
        typer.Option(help="Your cases' share of the average. Default: n/(n+10) for n of a kind."),
    ] = None,
    table: TableOption = None,
    method: MethodOption = "patterns",
    overwrite: OverwriteOption = False,
) -> None:
    """Tune the probability table to your own cases."""
    tuning = run(wetread.train_differential, locals())
    warn(*tuning.warnings)
    typer.echo(
        f"Tuned {tuning.diagnoses} diagnoses on {tuning.cases} cases.\n"
        f"True diagnosis in the top three: {tuning.top_three_before:.0%} before, "
        f"{tuning.top_three_after:.0%} after (cross-validated).\n"
        f"Wrote {output}. Load it with --table.",
        err=output == Path("-"),
    )


@evaluate.command("differential")
def evaluate_differential(
    cases: CasesArgument,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", file_okay=False, help="A folder for the page and tables."),
    ] = None,
    readers: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A table of id, reader, group, diagnosis_1 to _3."),
    ] = None,
    table: TableOption = None,
    prior: PriorOption = None,
    method: MethodOption = "patterns",
    resamples: Annotated[int, typer.Option(help="For the bootstrap intervals.")] = 2000,
    overwrite: OverwriteOption = False,
) -> None:
    """Score the differential and readers on known diagnoses."""
    evaluation = run(wetread.evaluate_differential, locals())
    warn(*evaluation.warnings)
    lines = [[f"{evaluation.cases} cases", "top 1", "top 2", "top 3", "area under ROC"]]
    for group in evaluation.groups:
        top = [
            f"{each.value:.0%} ({100 * each.low:.0f}-{100 * each.high:.0f})" for each in group.top
        ]
        auc = f"{group.auc.value:.3f} ({group.auc.low:.3f}-{group.auc.high:.3f})"
        lines.append([group.name, *top, auc])
    width = max(len(line[0]) for line in lines)
    for name, *cells in lines:
        typer.echo(f"{name:{width}}  {''.join(f'{cell:16}' for cell in cells)}".rstrip())
    for test in evaluation.comparisons:
        difference = f"area {test.difference:+.3f}, DeLong p = {test.p:.2g}"
        typer.echo(f"{test.first} against {test.second}: {difference}")
    if output is not None:
        typer.echo(f"Wrote {output / 'index.html'}", err=True)
