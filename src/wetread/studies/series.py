"""A series that a study offers, be it DICOM files or a NIfTI file, before its voxels are read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from wetread.formats.nifti import NiftiFile

_NO_AGENT = re.compile(r"(?i)\W*(?:|no|none|n|n/?a|0|off|native?|without.*|ohne.*|no contrast)\W*")


def names_an_agent(said: str) -> bool:
    return not _NO_AGENT.fullmatch(said)


@dataclass(frozen=True)
class Headers:
    """What tells one kind of series from another. Times are in ms; codes are DICOM's."""

    description: str = ""
    protocol: str = ""
    image_type: tuple[str, ...] = ()
    scanning_sequence: tuple[str, ...] = ()
    sequence_name: str = ""
    repetition_time: float | None = None
    echo_time: float | None = None
    inversion_time: float | None = None
    flip_angle: float | None = None
    b_values: tuple[float, ...] = ()
    """One for each volume, in any order."""
    contrast_agent: bool = False
    body_part: str = ""
    file_name: str = ""
    """NIfTI only: the telling words of the name, which may still hold the patient's."""


@dataclass(frozen=True, eq=False)
class Scan:
    """A series as a NIfTI file, with the b-value of each frame where they are known."""

    file: NiftiFile
    b_values: tuple[float, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Patient:
    age: float | None = None
    sex: str | None = None


@dataclass(frozen=True, eq=False)
class Series:
    id: str
    """What a user types to choose it: the DICOM series number, or the file's relative path."""
    headers: Headers
    files: tuple[Path, ...]
    open: Callable[[], Scan]
    study: tuple[str, ...] = ()
    """Equal for the series of one examination, and never shown."""
    patient: Patient = Patient()
    uid: str = ""
    """DICOM only."""
    order: float = 0
    """The series or run number."""
    acquired: str = ""
    """Date and time, as text that sorts."""
    date: str = ""
    """Of its examination, as `exam_date` writes it; empty where the headers do not tell."""
    spacing: tuple[float, ...] = ()
    extent: tuple[float, ...] = ()
    """In mm along each axis; empty where the headers do not tell."""
    unsuitable: str = ""
    """Why it is no MR volume, whatever it is called."""
    fault: str = ""
    """Why it cannot be read whole."""
