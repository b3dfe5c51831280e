"""`wetread evaluate masks`: Dice and surface distance against reference masks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from wetread.core.anatomy import Region
from wetread.core.errors import InputError
from wetread.core.progress import Progress, silent
from wetread.formats.nifti import open_nifti, stem
from wetread.formats.tables.writing import check_output, write_table
from wetread.metrics.masks import dice, surface_distances
from wetread.mri.geometry import resample_labels
from wetread.workflows.mri.training_data import named_nifti, nifti_files

Compare = Literal["auto", "nuclei", "each", "any"]


class MaskScore(NamedTuple):
    """Dice is None where both masks are empty, and the distances where either is."""

    id: str
    structure: str
    dice: float | None
    mean_surface_mm: float | None
    hausdorff95_mm: float | None
    predicted_ml: float
    reference_ml: float


def _pairs(predicted: Path, reference: Path, name: str) -> list[tuple[Path, Path]]:
    pairs = []
    for truth in nifti_files(reference):
        guess: Path | None = predicted
        if predicted.is_dir():
            inside = predicted / stem(truth) / name if reference.is_dir() else predicted / name
            guess = named_nifti(predicted, stem(truth)) or (inside if inside.is_file() else None)
        elif reference.is_dir():
            guess = None
        if guess is None:
            raise InputError(
                f"{predicted}: has no mask for {truth.name}. Give two files, or a folder that "
                f"holds {truth.name} or {stem(truth)}/{name}."
            )
        pairs.append((guess, truth))
    return pairs


def _scores(guess_file: Path, truth_file: Path, compare: Compare) -> Iterator[MaskScore]:
    reference = open_nifti(truth_file).labels()
    guess, truth = (
        resample_labels(open_nifti(guess_file).labels(), reference.grid).data,
        reference.data,
    )
    if compare == "auto":
        compare = "nuclei" if np.isin(list(Region), np.unique(truth)).any() else "any"
    if compare == "any":
        structures, guess, truth = {"any": 1}, np.sign(guess), np.sign(truth)
    elif compare == "nuclei":
        structures = {region.key: region for region in Region}
    else:
        structures = {str(value): value for value in np.union1d(guess, truth) if value}
    for structure, value in structures.items():
        masks = guess == value, truth == value
        scores = dice(*masks), *surface_distances(*masks, reference.grid.spacing)
        overlap, mean, far = (None if np.isnan(score) else round(score, 4) for score in scores)
        found, true = (round(float(m.sum()) * reference.grid.voxel_volume / 1000, 3) for m in masks)
        yield MaskScore(stem(truth_file), structure, overlap, mean, far, found, true)


def evaluate_masks(
    predicted: str | Path,
    reference: str | Path,
    output: str | Path | None = None,
    *,
    compare: Compare = "auto",
    name: str = "regions.nii.gz",
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[MaskScore]:
    """Score masks against reference masks, on the reference's grid.

    Parameters
    ----------
    predicted, reference : path
        Two files, or two folders. Each ID.nii.gz of the reference folder is then compared with
        ID.nii.gz or ID/`name` of the other.
    output : path, optional
        A table to write the scores to.
    compare : str
        "nuclei" scores the eight nuclei, "each" every label, and "any" all labels as one.
        "auto" takes the nuclei where the reference has them, and else "any".
    name : str
        The mask's path inside each result folder, such as "flair/abnormal.nii.gz".
    overwrite : bool
        Replace an output that you made or edited.
    progress : callable
        Called with each step's name, the steps done and their total.

    Returns
    -------
    list of MaskScore
        Dice, surface distances and volumes, for each mask and structure.

    Raises
    ------
    InputError
        If a reference mask has no counterpart, or a file is no label map.

    Examples
    --------
    >>> evaluate_masks("result/t1/regions.nii.gz", "drawn.nii.gz")[0].structure
    'left_caudate'
    """
    if output is not None:
        check_output(output, [predicted, reference], overwrite=overwrite)
    pairs, scores = _pairs(Path(predicted), Path(reference), name), []
    for done, pair in enumerate(pairs):
        progress("Scoring masks", done, len(pairs))
        scores += list(_scores(*pair, compare))
    if output is not None:
        write_table(output, MaskScore._fields, scores, overwrite=overwrite)
    return scores
