"""`wetread train anatomy`: remake the two anatomy networks from label maps."""

import shutil
from pathlib import Path

from wetread.core.errors import InputError
from wetread.core.host.paths import Paths
from wetread.core.progress import Progress, silent
from wetread.core.sequences import Sequence
from wetread.core.study import Study
from wetread.formats.files import check_folder, write_bytes
from wetread.formats.nifti import open_nifti
from wetread.formats.template import read_template
from wetread.mri.anatomy.classes import Structure
from wetread.mri.anatomy.learning.samples import AnatomySamples
from wetread.mri.anatomy.learning.teaching import head_from_scans
from wetread.mri.anatomy.model import AnatomyModel
from wetread.mri.networks.plan import Architecture, Plan, Schedule
from wetread.mri.networks.runtime import Network
from wetread.mri.simulate.heads import Head
from wetread.studies.opening import open_study
from wetread.workflows.mri.anatomy import refusing
from wetread.workflows.mri.training_data import (
    named_nifti,
    nifti_files,
    read_heads,
    require_torch,
    study_folders,
    train_to_file,
)

# Each round's steps, as a share of `steps`: painted heads; labelled scans too; all scans.
_ROUNDS = ({"head": 1.0, "nuclei": 1.0}, {"nuclei": 3 / 7}, {"head": 3 / 7, "nuclei": 8 / 7})
_LABELLED_WEIGHT = 4
_ARCHITECTURE = Architecture(channels=1, classes=len(Structure), stride=2)


def _real_heads(
    atlases: list[Path], studies: list[Path], model: AnatomyModel, progress: Progress
) -> list[Head]:
    """Those with labels of their own count several times."""
    heads = []
    for atlas in atlases:
        template = Study({Sequence.T1: read_template()})
        with refusing(atlas):
            heads += [
                head_from_scans(template, model, open_nifti(atlas).labels())
            ] * _LABELLED_WEIGHT
    for done, folder in enumerate(studies):
        progress("Labelling real scans", done, len(studies))
        labels = named_nifti(folder, "labels")
        with open_study(folder) as opened, refusing(folder):
            head = head_from_scans(
                opened.study, model, open_nifti(labels).labels() if labels else None
            )
        heads += [head] * (_LABELLED_WEIGHT if labels else 1)
    return heads


def train_anatomy(
    labelmaps: Paths,
    output: str | Path,
    *,
    atlases: Paths = (),
    scans: Paths = (),
    steps: int = 3500,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Train the two anatomy networks. A stopped run resumes where it was.

    Parameters
    ----------
    labelmaps : path or list of paths
        Label maps of whole heads with FreeSurfer ids, or folders of them.
    output : path
        The folder for head.onnx and nuclei.onnx.
    atlases : path or list of paths
        Nuclei drawn on the ICBM152 template.
    scans : path or list of paths
        Studies to learn real texture from. One with a labels.nii.gz teaches edges too.
    steps : int
        The training steps of each network in the first round. Later rounds take a share of it.
    device : str
        "cpu", "cuda", or "auto" for a GPU where there is one.
    overwrite : bool
        Replace an output that you made or edited.
    progress : callable
        Called with each step's name, the steps done and their total.

    Returns
    -------
    list of Path
        The two networks, which `diagnose` and `anatomy` take as `model`.

    Raises
    ------
    InputError
        If the `train` extra is not installed, or a label map or scan cannot be used.

    Examples
    --------
    >>> [path.name for path in train_anatomy("labelmaps", "networks", scans="studies")]
    ['head.onnx', 'nuclei.onnx']
    """
    require_torch()
    if steps < 1:
        raise InputError("steps must be 1 or more.")
    check_folder(output, ["head.onnx", "nuclei.onnx"], overwrite=overwrite)
    atlas_files, studies = nifti_files(atlases), study_folders(scans)
    painted = read_heads(labelmaps, progress)
    labelled = [folder for folder in studies if named_nifti(folder, "labels")]
    rounds_folder = Path(output) / "wetread-rounds"
    networks: dict[str, Network] = {}
    for number, (shares, folders) in enumerate(zip(_ROUNDS, ([], labelled, studies), strict=True)):
        if number and not (folders or (atlas_files and number == 1)):
            continue
        heads = None
        for task, share in shares.items():
            schedule = Schedule(
                max(round(steps * share), 1), learning_rate=3e-3 if number else 4e-3, seed=number
            )
            target = rounds_folder / f"{task}-{number + 1}-of-{steps}.onnx"
            if not target.is_file():
                if heads is None:
                    heads = list(painted)
                    if number:
                        heads += _real_heads(
                            atlas_files, folders, AnatomyModel(**networks), progress
                        )
                samples = AnatomySamples(tuple(heads), whole_head=task == "head")
                start = networks[task].content if number else None
                train_to_file(
                    target, Plan(task, _ARCHITECTURE, schedule), samples, start, device, progress
                )
            networks[task] = Network(target.read_bytes())
    for task, network in networks.items():
        write_bytes(Path(output) / f"{task}.onnx", network.content, overwrite=overwrite)
    shutil.rmtree(rounds_folder)
    return [Path(output) / f"{task}.onnx" for task in networks]
