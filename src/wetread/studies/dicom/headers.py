"""The headers of one DICOM file, classic or enhanced, in one shape."""

import re
import struct
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydicom import Dataset

from wetread.core.text.ages import OLDEST, age_or_none
from wetread.core.text.dates import age_between
from wetread.core.text.numbers import positive
from wetread.formats.dicom.frames import flat_frames, orientation_of, pixel_spacing_of, position_of
from wetread.formats.dicom.parsing import number, pixel_count, read_header, text, value, values
from wetread.studies.dicom.identifiers import without_identifiers
from wetread.studies.series import Headers, Patient, names_an_agent

_PRIVATE_B_VALUE = {
    "SIEMENS": 0x0019100C,
    "GE": 0x00431039,
    "PHILIPS": 0x20011003,
    "UIH": 0x00651009,
}
_GE_COMPONENT, _GE_COMPONENTS = 0x0043102F, {1: "PHASE", 2: "REAL", 3: "IMAGINARY"}
_UIH_TILES = 0x00651050
_PULSES = {
    ("EchoPulseSequence", "SPIN"): "SE",
    ("EchoPulseSequence", "GRADIENT"): "GR",
    ("EchoPlanarPulseSequence", "YES"): "EP",
}


@dataclass(frozen=True)
class Frame:
    """One picture. Its `headers` hold its own image type, echo time and b-value."""

    headers: Headers
    position: tuple[float, ...]
    orientation: tuple[float, ...]
    pixel_spacing: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Instance:
    path: Path
    uid: str
    number: int
    series_uid: str
    series_number: int
    study: tuple[str, ...]
    patient: Patient
    acquired: str
    size: tuple[int, int]
    frames: tuple[Frame, ...]
    is_mosaic: bool
    unsuitable: str
    pixels: float
    fault: str


def _patient(data: Dataset) -> Patient:
    """Anonymisers leave an age of 0, or a birth on the day of the study: both mean unknown."""
    stated = text(data, "PatientAge").replace(" ", "")
    age = age_or_none(stated.zfill(4 if stated[-1:].isalpha() else 3))
    age = age or age_between(text(data, "PatientBirthDate"), text(data, "StudyDate"))
    sex = {"F": "female", "M": "male"}.get(text(data, "PatientSex").upper()[:1])
    return Patient(round(float(age), 1) if age and 0 < age <= OLDEST else None, sex)


def _b_value(data: Dataset, maker: str, headers: Headers) -> tuple[float, ...]:
    if maker.startswith("GE") and "EP" not in headers.scanning_sequence:
        maker = ""  # GE's field holds other things in other sequences
    private = [tag for name, tag in _PRIVATE_B_VALUE.items() if maker.startswith(name)]
    keys: list[str | int] = ["DiffusionBValue", *private]
    for key in keys:
        for b in values(data, key)[:1]:
            with suppress(TypeError, ValueError, struct.error):
                if isinstance(b, bytes):
                    is_float = key == _PRIVATE_B_VALUE["PHILIPS"]
                    b = struct.unpack("<f", b)[0] if is_float else b.split(b"\\")[0]
                if 0 <= float(b) < 2e9:
                    return (float(b) % 1e6,)  # GE adds a billion
    named = re.search(r"(?:ep|re)_b(\d+)(?![\d_])", headers.sequence_name)
    return (float(named[1]),) if named else ()


def _has_contrast(data: Dataset) -> bool:
    """The agent's name may be left empty, and the rest of its module still be filled in."""
    if agent := text(data, "ContrastBolusAgent") or text(data, "ContrastBolusIngredient"):
        return names_an_agent(agent)
    return bool(value(data, "ContrastBolusAgentSequence") or number(data, "ContrastBolusVolume"))


def _series_headers(data: Dataset) -> Headers:
    description, protocol = without_identifiers(data, "SeriesDescription", "ProtocolName")
    return Headers(
        description=description,
        protocol=protocol,
        image_type=tuple(str(part).upper() for part in values(data, "ImageType")),
        scanning_sequence=(
            *map(str, values(data, "ScanningSequence")),
            *(code for (key, said), code in _PULSES.items() if value(data, key) == said),
        ),
        sequence_name=text(data, "SequenceName") or text(data, "PulseSequenceName"),
        contrast_agent=_has_contrast(data),
        body_part=text(data, "BodyPartExamined"),
    )


def _frame(data: Dataset, headers: Headers, maker: str) -> Frame:
    """`data` is a classic image, or an enhanced frame's functional groups laid flat."""
    types = [*map(str, values(data, "FrameType"))] or [*headers.image_type]
    types += [*values(data, "ComplexImageComponent"), *values(data, "AcquisitionContrast")]
    if maker.startswith("GE") and "EP" not in headers.scanning_sequence:
        types += [_GE_COMPONENTS.get(code, "M") for code in values(data, _GE_COMPONENT)[:1]]
    withheld = value(data, "ContrastBolusAgentAdministered") == "NO"
    return Frame(
        replace(
            headers,
            image_type=tuple(types),
            repetition_time=number(data, "RepetitionTime"),
            echo_time=number(data, "EffectiveEchoTime", "EchoTime"),
            inversion_time=number(data, "InversionTimes", "InversionTime"),
            flip_angle=number(data, "FlipAngle"),
            b_values=_b_value(data, maker, headers),
            contrast_agent=headers.contrast_agent and not withheld,
        ),
        position_of(data),
        orientation_of(data),
        pixel_spacing_of(data),
    )


def _frames(data: Dataset) -> tuple[Frame, ...]:
    headers, maker = _series_headers(data), text(data, "Manufacturer").upper()
    return tuple(_frame(frame, headers, maker) for frame in flat_frames(data))


def _unsuitable(data: Dataset) -> str:
    modality, sop_class = text(data, "Modality"), text(data, "SOPClassUID")
    if modality != "MR":
        return f"its modality is {modality[:16] or 'not stated'}, not MR"
    if sop_class.startswith(("1.2.840.10008.5.1.4.1.1.66", "1.3.", "1.2.840.10008.5.1.4.1.1.4.2")):
        return "not an image"
    return "a colour picture" if (number(data, "SamplesPerPixel") or 1) > 1 else ""


def _study(data: Dataset) -> tuple[str, ...]:
    """A name's case and its empty last parts mean nothing, and workstations change them."""
    name = re.sub(r"[\^ ]+(?==|$)", "", text(data, "PatientName")).rstrip("=").casefold()
    return (*(text(data, key) for key in ("StudyDate", "StudyInstanceUID", "PatientID")), name)


def read_instance(path: Path) -> Instance | None:
    """None for a DICOMDIR. Raises ValueError where not even the series can be told."""
    try:
        with path.open("rb") as file:
            data, fault = read_header(file)
        if "DirectoryRecordSequence" in data:
            return None
        frames = _frames(data)
    except Exception as error:
        raise ValueError("not readable as DICOM") from error
    if not text(data, "SeriesInstanceUID"):
        raise ValueError("no series is named")
    date = text(data, "AcquisitionDate") or text(data, "StudyDate")
    time = text(data, "AcquisitionTime")
    return Instance(
        path=path,
        uid=text(data, "SOPInstanceUID"),
        number=int(number(data, "InstanceNumber") or 0),
        series_uid=text(data, "SeriesInstanceUID"),
        series_number=int(number(data, "SeriesNumber") or 0),
        study=_study(data),
        patient=_patient(data),
        acquired=(text(data, "AcquisitionDateTime") or (time and date + time))[:14],
        size=(int(number(data, "Rows") or 0), int(number(data, "Columns") or 0)),
        frames=frames,
        is_mosaic=bool({"MOSAIC", "VFRAME"} & {*frames[0].headers.image_type})
        or (positive(value(data, _UIH_TILES)) or 0) > 1,
        unsuitable=_unsuitable(data),
        pixels=pixel_count(data),
        fault=fault,
    )
