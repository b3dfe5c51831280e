"""What `train anatomy` and `train lesions` share: their input folders and their checkpoints."""

from importlib.util import find_spec
from pathlib import Path

from wetread.core.errors import InputError
from wetread.core.host.paths import Paths, as_paths
from wetread.core.progress import Progress
from wetread.formats.files import write_bytes
from wetread.formats.nifti import SUFFIXES, is_nifti, open_nifti
from wetread.mri.networks.plan import Plan, Samples
from wetread.mri.simulate.heads import Head, head_from_labels


def require_torch() -> None:
    if not all(map(find_spec, ("torch", "onnx", "nilearn"))):
        raise InputError("Training needs torch. In wetread's folder, run: pip install '.[train]'")


def nifti_files(paths: Paths) -> list[Path]:
    """Each file, and the NIfTI files in each folder."""
    files = []
    for path in as_paths(paths):
        found = sorted(filter(is_nifti, path.glob("[!.]*"))) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: holds no .nii or .nii.gz file. Check the path.")
        files += found
    return files


def study_folders(paths: Paths) -> list[Path]:
    """Each study, and the studies in each folder of studies."""
    studies = []
    for path in as_paths(paths):
        found = [path] if any(map(is_nifti, path.glob("*"))) else sorted(path.glob("[!.]*/"))
        if not found:
            raise InputError(f"{path}: holds no study. Give a folder with a folder for each study.")
        studies += found
    return studies


def named_nifti(folder: Path, name: str) -> Path | None:
    return next(filter(Path.is_file, (folder / f"{name}{end}" for end in SUFFIXES)), None)


def read_heads(labelmaps: Paths, progress: Progress) -> list[Head]:
    files, heads = nifti_files(labelmaps), []
    for done, path in enumerate(files):
        progress("Reading label maps", done, len(files))
        labels = open_nifti(path).labels()
        try:
            heads.append(head_from_labels(labels))
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return heads


def train_to_file(
    target: Path,
    plan: Plan,
    samples: Samples,
    start: bytes | None,
    device: str,
    progress: Progress,
    *,
    overwrite: bool = False,
) -> None:
    """Train, keeping a checkpoint beside the target until the target is written."""
    from wetread.mri.networks.training import Checkpoints, train_network

    checkpoint = target.with_suffix(".checkpoint")
    checkpoints = Checkpoints(
        checkpoint.read_bytes() if checkpoint.is_file() else None,
        lambda content: write_bytes(checkpoint, content, overwrite=True),
    )
    content = train_network(plan, samples, checkpoints, progress, start=start, device=device)
    write_bytes(target, content, overwrite=overwrite)
    checkpoint.unlink(missing_ok=True)
