"""`wetread train lesions`: train or fine-tune a detector on scans and their masks."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from wetread.core.errors import InputError
from wetread.core.host.paths import Paths
from wetread.core.images import Grid, Image, LabelMap, bounding_window
from wetread.core.progress import Progress, silent
from wetread.core.sequences import Sequence
from wetread.core.study import Study
from wetread.formats.files import check_folder
from wetread.formats.nifti import open_nifti
from wetread.formats.template import read_template
from wetread.mri.anatomy.alignment import align_study
from wetread.mri.anatomy.model import AnatomyModel
from wetread.mri.anatomy.pose import TEMPLATE_ORIGIN
from wetread.mri.geometry import resample, translation
from wetread.mri.networks.runtime import shipped
from wetread.mri.signal.inputs import COMPANIONS, reads_companion
from wetread.mri.signal.learning.examples import (
    Example,
    dwi_from_flair,
    gre_from_t2,
    painted_example,
    post_contrast_from_t1,
    real_example,
)
from wetread.mri.signal.learning.lessons import LESSONS
from wetread.mri.signal.learning.recipes import PAPER_RECIPE, Recipe, slim_recipe
from wetread.mri.signal.learning.samples import LesionSamples
from wetread.studies.opening import open_study
from wetread.workflows.mri.anatomy import refusing
from wetread.workflows.mri.models import read_network
from wetread.workflows.mri.training_data import (
    named_nifti,
    nifti_files,
    read_heads,
    require_torch,
    study_folders,
    train_to_file,
)

_PAINTINGS_PER_HEAD = 2
_NO_LESION = LabelMap(np.zeros((1, 1, 1), np.uint8), Grid((1, 1, 1), np.eye(4)))
# Scans that the slim recipe makes into a likeness of a sequence that a study lacks.
_STAND_INS: dict[Sequence, tuple[Sequence, ...]] = {
    Sequence.GRE: (Sequence.T2,),
    Sequence.DWI: (Sequence.FLAIR, Sequence.T2),
    Sequence.T1C: (Sequence.T1,),
}


def _mask_file(study: Path, sequence: Sequence, masks: Path | None) -> Path:
    own = named_nifti(study, f"{sequence}_mask") or named_nifti(study, "mask")
    if found := own or (masks and named_nifti(masks, study.name)):
        return found
    raise InputError(
        f"{study}: has no mask. Put mask.nii.gz or {sequence}_mask.nii.gz in it, give a folder of "
        "masks named as the studies with --masks, or list it under --healthy."
    )


@dataclass(frozen=True)
class _Teacher:
    """Turns studies into examples for one sequence's network."""

    sequence: Sequence
    recipe: Recipe

    def _sources(self, study: Study) -> tuple[Sequence, ...]:
        """The scans to learn from: the sequence and its companion, or stand-ins, or none."""
        sequence, present = self.sequence, study.images.keys()
        choices: list[tuple[Sequence, ...]] = []
        if sequence in COMPANIONS:
            choices.append((sequence, COMPANIONS[sequence]))
        if sequence is not Sequence.T1C:
            choices.append((sequence,))
        if self.recipe.simulate and sequence in _STAND_INS:
            choices.append(_STAND_INS[sequence])
        return next((choice for choice in choices if set(choice) <= present), ())

    def example(self, study: Study, mask: LabelMap | None) -> Example | None:
        """None if the study lacks the sequence. With no mask, its lesions were not drawn."""
        if not (sources := self._sources(study)):
            return None
        # A mask moves with the scan that it was drawn on.
        scans = (*sources, *study.images)
        drawn_on = next(
            (s for s in scans if mask and study.images[s].grid.matches(mask.grid)), sources[0]
        )
        needed = {next(iter(study.images)), *sources, drawn_on}
        aligned = align_study(Study({s: study.images[s] for s in needed}), AnatomyModel.shipped())
        for source in sources:
            aligned.transform(source)  # refuses a scan that could not be aligned
        lesions = mask and mask.moved(aligned.transform(drawn_on))
        spacing = self.recipe.spacing

        def of(sequence: Sequence) -> Example:
            return real_example(aligned, lesions, sequence, spacing)

        if sources[0] is self.sequence:
            return of(self.sequence)
        if self.sequence is Sequence.DWI:
            return dwi_from_flair(of(Sequence.FLAIR), of(Sequence.T2))
        if self.sequence is Sequence.T1C:
            return post_contrast_from_t1(of(Sequence.T1))
        return gre_from_t2(
            np.random.default_rng(aligned.images[Sequence.T2].grid.shape), of(Sequence.T2)
        )

    def from_folder(self, folder: Path, mask: LabelMap | None) -> Example | None:
        with open_study(folder) as opened, refusing(folder):
            return self.example(opened.study, mask)


def _read_mask(path: Path, values: Collection[int]) -> LabelMap:
    mask = open_nifti(path).labels()
    return LabelMap(np.isin(mask.data, list(values)).view(np.uint8), mask.grid) if values else mask


def _real_examples(
    teacher: _Teacher,
    masks: dict[Path, Path | LabelMap | None],
    values: Collection[int],
    progress: Progress,
) -> list[Example]:
    examples = []
    for done, (folder, source) in enumerate(masks.items()):
        progress("Preparing the scans", done, len(masks))
        mask = _read_mask(source, values) if isinstance(source, Path) else source
        if (example := teacher.from_folder(folder, mask)) is None:
            continue
        if mask and mask.data.any() and example.real and not example.marks.any():
            raise InputError(f"{source}: lies outside the brain. Save it with its scan's geometry.")
        examples.append(example)
    if not any(example.real for example in examples):
        needs = " with its plain T1" if teacher.sequence is Sequence.T1C else ""
        raise InputError(
            f"None of the studies has {teacher.sequence.label}{needs}. Check --sequence."
        )
    return examples


def _infarct_shapes(paths: Paths) -> tuple[Image, ...]:
    shapes = []
    for path in nifti_files(paths):
        mask = open_nifti(path).images()[0].moved(translation(-TEMPLATE_ORIGIN))
        if mask.data.any():
            mask = mask.cropped(bounding_window(mask.data > 0, margin=3))
            shapes.append(resample(mask, mask.grid.binned(2)))
    return tuple(shapes)


def _recipe_and_start(
    name: str, start: str | Path | None, sequence: Sequence
) -> tuple[Recipe, bytes | None]:
    """How to train, and the network to start from, if any."""
    recipe = slim_recipe(sequence) if name == "slim" else PAPER_RECIPE
    if start == "scratch" or (start is None and not recipe.simulate):
        return recipe, None
    network = shipped(str(sequence)) if start is None else read_network(Path(start))
    by_paper = network.plan.architecture == PAPER_RECIPE.architecture
    if network.plan.task not in LESSONS or by_paper != (recipe is PAPER_RECIPE):
        raise InputError(f"{start}: was not trained by this recipe. Give another, or `scratch`.")
    if sequence in COMPANIONS and not by_paper and not reads_companion(network.plan.architecture):
        raise InputError(f"{start}: reads one scan, and {sequence.label} needs two. Give another.")
    return recipe.continuing(network.plan), network.content


def train_lesions(
    studies: Paths,
    output: str | Path,
    *,
    sequence: str = "flair",
    masks: str | Path | None = None,
    mask_values: Collection[int] = (),
    healthy: Paths = (),
    unmasked: Paths = (),
    recipe: Literal["slim", "paper"] = "slim",
    start: str | Path | None = None,
    labelmaps: Paths = (),
    infarcts: Paths = (),
    steps: int = 1000,
    batch: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> Path:
    """Train or fine-tune the lesion network of one sequence. A stopped run resumes where it was.

    Parameters
    ----------
    studies : path or list of paths
        Studies, or folders of studies. Each holds its scans, and `mask.nii.gz` or
        `SEQUENCE_mask.nii.gz` unless `masks` is given.
    output : path
        The folder for the network and its checkpoint.
    sequence : {"flair", "t1", "t1c", "t2", "gre", "dwi"}
        The scan that the network reads. Post-contrast T1 is read beside T1, and DWI beside
        ADC where there is one.
    masks : path, optional
        A folder with `STUDY.nii.gz` for each study.
    mask_values : collection of int, optional
        The values of the masks that mean lesion. By default, all but 0.
    healthy : path or list of paths, optional
        Studies with no lesion and no mask.
    unmasked : path or list of paths, optional
        Studies whose lesions nobody drew. On FLAIR, T2 and DWI, what stands out in them is left
        out of training, and the rest is taken as normal.
    recipe : {"slim", "paper"}
        `paper` is Appendix E4 of Rudie et al.
    start : path or "scratch", optional
        The network to start from. By default the slim recipe adapts the shipped one.
    labelmaps, infarcts : path or list of paths, optional
        More heads for the slim recipe's simulator, and real infarct masks in ICBM152 space.
    steps : int
        How many batches to train on.
    batch : int, optional
        The patches in a batch: 4 by default, and 6 for the paper's recipe. A GPU does well with 32.
    device : {"auto", "cpu", "cuda"}
        `auto` prefers CUDA.
    overwrite : bool
        Replace a network of this sequence that `output` already holds.
    progress : callable, optional
        Called with a stage's name, the steps done and the steps in all.

    Returns
    -------
    Path
        `output/SEQUENCE.onnx`, which `diagnose` takes as `model`.

    Raises
    ------
    InputError
        If torch is not installed, a study has no mask, a mask misses its brain, no study has
        the sequence, or `output` holds a checkpoint with other settings.

    Examples
    --------
    >>> network = wetread.train_lesions("studies", "mine", sequence="flair")  # doctest: +SKIP
    >>> result = wetread.diagnose("another_study", model=network)  # doctest: +SKIP
    """
    require_torch()
    if sequence not in LESSONS or recipe not in ("slim", "paper") or min(steps, batch or 1) < 1:
        raise InputError(
            f"Give a sequence of {', '.join(LESSONS)}, recipe slim or paper, and 1 step or more."
        )
    task = Sequence(sequence)
    check_folder(output, [f"{task}.onnx"], [start], overwrite=overwrite)
    chosen, weights = _recipe_and_start(recipe, start, task)
    teacher = _Teacher(task, chosen)
    drawn: dict[Path, Path | LabelMap | None] = dict.fromkeys(study_folders(unmasked))
    drawn |= dict.fromkeys(study_folders(healthy), _NO_LESION)
    for folder in study_folders(studies):
        if folder not in drawn:
            drawn[folder] = _mask_file(folder, task, Path(masks) if masks else None)
    examples = _real_examples(teacher, drawn, mask_values, progress)
    if chosen.simulate:
        rng = np.random.default_rng(0)
        for head in read_heads(labelmaps, progress) * _PAINTINGS_PER_HEAD:
            examples.append(painted_example(rng, head, task, chosen.spacing))
        template = teacher.example(Study({Sequence.T1: read_template()}), _NO_LESION)
        examples += [template] if template else []
    samples = LesionSamples(
        tuple(examples),
        task,
        chosen.architecture,
        chosen.patch,
        chosen.simulate,
        _infarct_shapes(infarcts),
    )
    target = Path(output) / f"{task}.onnx"
    plan = chosen.plan(task, steps, batch, fine_tuning=weights is not None)
    train_to_file(target, plan, samples, weights, device, progress, overwrite=overwrite)
    return target
