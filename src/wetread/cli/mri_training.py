"""Commands that train and score the image models and their thresholds."""

from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal

import typer

import wetread
from wetread.cli.app import evaluate, train
from wetread.cli.console import run
from wetread.cli.options import FolderOption, OverwriteOption, ThresholdsOption

DeviceOption = Annotated[Literal["auto", "cpu", "cuda"], typer.Option(help="auto prefers CUDA.")]
OptionalTableOutput = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Also write a table.")
]
Results = Annotated[Path, typer.Argument(help="A folder with ID/result.json for each study.")]
Reference = Annotated[Path, typer.Argument(help="A table with id and a reader's features.")]
Folders = list[Path] | None


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


@train.command("anatomy")
def train_anatomy(
    labelmaps: Annotated[list[Path], typer.Argument(help="Whole heads, with FreeSurfer ids.")],
    output: FolderOption,
    atlases: Annotated[
        Folders, typer.Option("--atlas", help="Nuclei drawn on the ICBM152 template.")
    ] = None,
    scans: Annotated[Folders, typer.Option(help="A study, or a folder of studies.")] = None,
    steps: Annotated[int, typer.Option(help="Of the first round; the others scale.")] = 3500,
    device: DeviceOption = "auto",
    overwrite: OverwriteOption = False,
) -> None:
    """Remake the anatomy networks. Run it again to resume."""
    run(wetread.train_anatomy, locals())
    typer.echo(f"Done. Use the networks with --model {output}")


@train.command("lesions")
def train_lesions(
    studies: Annotated[list[Path], typer.Argument(help="Studies, or folders of studies.")],
    output: FolderOption,
    sequence: Annotated[
        Literal["flair", "t1", "t1c", "t2", "gre", "dwi"], typer.Option()
    ] = "flair",
    masks: Annotated[Path | None, typer.Option(help="A folder with STUDY.nii.gz for each.")] = None,
    mask_values: Annotated[
        list[int] | None,
        typer.Option("--mask-value", help="A value that means lesion. By default, all but 0."),
    ] = None,
    healthy: Annotated[Folders, typer.Option(help="Studies with no lesion and no mask.")] = None,
    unmasked: Annotated[Folders, typer.Option(help="Studies whose lesions nobody drew.")] = None,
    recipe: Annotated[
        Literal["slim", "paper"], typer.Option(help="paper is Appendix E4.")
    ] = "slim",
    start: Annotated[
        str | None,
        typer.Option(metavar="MODEL|scratch", help="By default, slim adapts the shipped network."),
    ] = None,
    labelmaps: Annotated[Folders, typer.Option(help="More heads for the simulator.")] = None,
    infarcts: Annotated[Folders, typer.Option(help="Infarct masks in ICBM152 space.")] = None,
    steps: int = 1000,
    batch: Annotated[int | None, typer.Option(help="Patches in a step. Try 32 on a GPU.")] = None,
    device: DeviceOption = "auto",
    overwrite: OverwriteOption = False,
) -> None:
    """Train or fine-tune a detector on your scans and masks. Run it again to resume."""
    model = run(wetread.train_lesions, locals())
    typer.echo(f"Done. Use it with: wetread diagnose --model {model}")


@train.command("thresholds")
def train_thresholds(
    results: Results,
    reference: Reference,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.toml")],
    thresholds: ThresholdsOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Fit the per-nucleus thresholds to a reader's features."""
    _, before, after = run(wetread.train_thresholds, locals())
    typer.echo(
        f"Accuracy on these same cases: {_figure(before.accuracy)} before, "
        f"{_figure(after.accuracy)} after. Check it on others with `wetread evaluate features`.\n"
        f"Use them with --thresholds {output}"
    )


@evaluate.command("features")
def evaluate_features(
    results: Results,
    reference: Reference,
    output: OptionalTableOutput = None,
    thresholds: ThresholdsOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Score each imaging feature against a reader's."""
    scores = run(wetread.evaluate_features, locals())
    if output != Path("-"):
        typer.echo(f"{'':21} cases abnormal unknown    accuracy sensitivity specificity")
        for feature, cases, abnormal, unknown, *rates in scores:
            figures = "".join(f"{_figure(rate):>12}" for rate in rates)
            typer.echo(f"{feature:21} {cases:5} {abnormal:8} {unknown:7}{figures}")


@evaluate.command("masks")
def evaluate_masks(
    predicted: Annotated[Path, typer.Argument(help="A label image, or a folder of results.")],
    reference: Annotated[Path, typer.Argument(help="A label image, or a folder of ID.nii.gz.")],
    output: OptionalTableOutput = None,
    compare: Annotated[
        Literal["auto", "nuclei", "each", "any"],
        typer.Option(help="The eight nuclei, each label, or any label against none."),
    ] = "auto",
    name: Annotated[str, typer.Option(help="The mask in each result's folder.")] = "regions.nii.gz",
    overwrite: OverwriteOption = False,
) -> None:
    """Dice and surface distance against reference masks."""
    scores = run(wetread.evaluate_masks, locals())
    if output != Path("-"):
        typer.echo(f"{'':15}        Dice  surface mm     HD95 mm")
        for structure in [*dict.fromkeys(score.structure for score in scores), "mean"]:
            rows = [score[2:5] for score in scores if structure in (score.structure, "mean")]
            known = (
                [v for v in column if isinstance(v, float)] for column in zip(*rows, strict=True)
            )
            figures = "".join(
                f"{_figure(fmean(values) if values else None):>12}" for values in known
            )
            typer.echo(f"{structure:15}{figures}")
