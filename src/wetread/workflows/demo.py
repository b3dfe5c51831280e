"""`wetread demo`: both jobs, on simulated inputs that it makes itself."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import numpy as np

from wetread.core.host.cores import serial_blas
from wetread.core.images import Volume
from wetread.core.progress import Progress, silent
from wetread.core.sequences import Sequence
from wetread.core.study import Study
from wetread.formats.files import atomic_folder, check_folder, write_bytes
from wetread.formats.nifti import write_volume
from wetread.formats.reports.columns import Columns
from wetread.formats.reports.files import read_sources, sources
from wetread.mri.simulate.demo_head import demo_head
from wetread.mri.simulate.lesions import textbook_glioma, textbook_prion
from wetread.mri.simulate.study import PROTOCOL, Scanner
from wetread.pages.labels import labels_page
from wetread.workflows.mri.diagnose import diagnose
from wetread.workflows.mri.result import RESULT_FILES, DiagnosisResult
from wetread.workflows.reports.label import label
from wetread.workflows.reports.labeler import load_labeler

CLINICAL = {"age": "67", "sex": "female", "acuity": "subacute", "immunocompromised": "no"}
TUMOR_CLINICAL = {"age": "58", "sex": "male", "acuity": "subacute", "immunocompromised": "no"}
_TUMOR_PROTOCOL = {name: PROTOCOL[name] for name in (Sequence.T1, Sequence.T1C, Sequence.FLAIR)}
_FILES = (
    "simulated_reports.csv", "labels.csv", "labels.html",
    *(f"simulated_study/{sequence}.nii.gz" for sequence in Sequence),
    *(f"simulated_tumor/{sequence}.nii.gz" for sequence in _TUMOR_PROTOCOL),
    *(f"{folder}/{name}" for folder in ("diagnosis", "tumor_diagnosis") for name in RESULT_FILES),
)  # fmt: skip


@dataclass(frozen=True)
class DemoResult:
    diagnosis: DiagnosisResult
    study_page: Path
    reports_page: Path
    labels: Path
    tumor_diagnosis: DiagnosisResult
    tumor_page: Path


def _write_study(study: Study, folder: Path) -> None:
    folder.mkdir()
    for sequence, image in study.images.items():
        whole_numbers = Volume(image.data.round().astype(np.int16), image.grid)
        write_volume(whole_numbers, folder / f"{sequence}.nii.gz")


def write_demo_inputs(folder: Path, *, overwrite: bool = False) -> tuple[Path, Path]:
    """Write a simulated study and a table of model-written reports, and return their paths."""
    scanner = Scanner(np.random.default_rng(3), demo_head())
    study = scanner.scan(textbook_prion(scanner.shapes))
    with atomic_folder(folder, overwrite=overwrite) as staging:
        _write_study(study, staging / "simulated_study")
        reports = resources.files("wetread.reports") / "demo_reports.csv"
        (staging / "simulated_reports.csv").write_bytes(reports.read_bytes())
    return folder / "simulated_study", folder / "simulated_reports.csv"


def _tumor_study() -> Study:
    scanner = Scanner(np.random.default_rng(3), demo_head())
    return scanner.scan(textbook_glioma(scanner.shapes), _TUMOR_PROTOCOL)


def write_demo_tumor(folder: Path, study: Study | None = None, *, overwrite: bool = False) -> Path:
    """Write a second simulated study, whose disease spares the nuclei, and return its path."""
    with atomic_folder(folder, overwrite=overwrite) as staging:
        _write_study(study or _tumor_study(), staging / "simulated_tumor")
    return folder / "simulated_tumor"


def _reports_page(table: Path) -> str:
    reports = list(read_sources(sources([table], Columns())))
    labels = load_labeler().label([report.text for report in reports])
    return labels_page(list(zip(reports, labels, strict=True)), simulated=True)


def demo(
    output: str | Path = "wetread-demo", *, overwrite: bool = False, progress: Progress = silent
) -> DemoResult:
    """Simulate two brain MRI studies and some reports, then diagnose and label them.

    Parameters
    ----------
    output
        The folder for the simulated inputs and their results.
    overwrite : bool
        Also replace an output that you made or edited.
    progress
        Called with each step's name, the steps done and their total.

    Returns
    -------
    DemoResult
        The diagnoses of both studies, and the paths of the pages and of the labels.

    Raises
    ------
    InputError
        If `output` cannot be written.

    Examples
    --------
    >>> wetread.demo("tour").study_page
    PosixPath('tour/diagnosis/index.html')
    """
    folder = Path(output)
    check_folder(output, _FILES, overwrite=overwrite)
    progress("Simulating two studies", 0, 4)
    with serial_blas(), ThreadPoolExecutor(1) as background:
        simulating = background.submit(_tumor_study)
        study, reports = write_demo_inputs(folder, overwrite=overwrite)
    tumor = write_demo_tumor(folder, simulating.result(), overwrite=overwrite)
    diagnosis, tumor_diagnosis = (
        diagnose(
            scans,
            folder / results,
            age=clinical["age"],
            sex=clinical["sex"],
            acuity=clinical["acuity"],
            immunocompromised=clinical["immunocompromised"],
            simulated=True,
            overwrite=overwrite,
            progress=progress,
        )
        for scans, results, clinical in (
            (study, "diagnosis", CLINICAL),
            (tumor, "tumor_diagnosis", TUMOR_CLINICAL),
        )
    )
    label(reports, folder / "labels.csv", overwrite=overwrite)
    write_bytes(folder / "labels.html", _reports_page(reports).encode(), overwrite=overwrite)
    return DemoResult(
        diagnosis,
        folder / "diagnosis" / "index.html",
        folder / "labels.html",
        folder / "labels.csv",
        tumor_diagnosis,
        folder / "tumor_diagnosis" / "index.html",
    )
