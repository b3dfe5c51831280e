"""Label maps as DICOM Segmentations on the frames of their source series."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import highdicom as hd
import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from wetread import __version__
from wetread.core.anatomy import Region
from wetread.core.images import Floats, LabelMap, bounding_window, transform_points
from wetread.formats.dicom.frames import LPS_TO_RAS, first_frame, orientation_of, position_of
from wetread.formats.dicom.marks import MAKER, Marks, own_code

NUCLEUS_CODES = {
    "caudate": Code("11000004", "SCT", "Caudate nucleus"),
    "putamen": Code("89278009", "SCT", "Putamen"),
    "pallidum": Code("14738005", "SCT", "Globus pallidus"),
    "thalamus": Code("42695009", "SCT", "Thalamus"),
}
LESION_CODE = codes.SCT.Lesion
SIDE_CODES = {"left": codes.SCT.Left, "right": codes.SCT.Right}
Colour = tuple[int, int, int]


@dataclass(frozen=True)
class MaskSegment:
    value: int
    """In the label map."""
    label: str
    colour: Colour
    region: Region | None = None
    """None for abnormal signal and for a lesion."""
    is_lesion: bool = False


def _kind(segment: MaskSegment) -> Code:
    if segment.region:
        return NUCLEUS_CODES[segment.region.nucleus]
    way = segment.label.split()[0]
    return LESION_CODE if segment.is_lesion else own_code(f"{way}_signal", f"{way} signal")


def _description(number: int, segment: MaskSegment, marks: Marks) -> hd.seg.SegmentDescription:
    region = segment.region
    described = hd.seg.SegmentDescription(
        segment_number=number,
        segment_label=segment.label,
        segmented_property_category=codes.SCT.AnatomicalStructure
        if region
        else codes.SCT.MorphologicallyAbnormalStructure,
        segmented_property_type=_kind(segment),
        algorithm_type="AUTOMATIC",
        algorithm_identification=hd.AlgorithmIdentificationSequence(
            MAKER, codes.DCM.ArtificialIntelligence, __version__
        ),
        tracking_id=segment.label,
        tracking_uid=marks.uid("tracking", segment.label),
        display_color=hd.color.CIELabColor.from_rgb(*segment.colour),
    )
    if region:
        side = hd.sr.CodedConcept.from_code(SIDE_CODES[region.side])
        described.SegmentedPropertyTypeCodeSequence[0].SegmentedPropertyTypeModifierCodeSequence = [
            side
        ]
    return described


def _as_frames(
    labels: LabelMap, orientation: tuple[float, ...]
) -> tuple[NDArray[Any], Floats, Floats]:
    """Frames whose rows and columns run as the source's do, their positions, and the spacing.

    The labels are turned, never resampled.
    """
    along_rows, down_columns = np.reshape(orientation, (2, 3))
    wanted = np.array([np.cross(along_rows, down_columns), down_columns, along_rows]) * LPS_TO_RAS
    cosines = wanted @ (labels.grid.affine[:3, :3] / labels.grid.spacing)
    axes = np.abs(cosines).argmax(axis=1)
    backwards = tuple(n for n, axis in enumerate(axes) if cosines[n, axis] < 0)
    frames = np.flip(labels.data.transpose(axes), backwards)
    corners = np.zeros((len(frames), 3))
    for n, axis in enumerate(axes):
        along = np.arange(frames.shape[n])[:: -1 if n in backwards else 1]
        corners[:, axis] = along if n == 0 else along[0]
    positions = transform_points(labels.grid.affine, corners) * LPS_TO_RAS
    return frames, positions, labels.grid.spacing[axes]


def _sources_beside(
    sources: Sequence[Dataset], positions: Floats, orientation: tuple[float, ...], step: float
) -> list[Dataset]:
    """Those that lie among the frames, after the first, which names the patient and the study."""
    normal = np.cross(orientation[:3], orientation[3:])
    heights = positions @ normal
    low, high = heights.min() - step / 2, heights.max() + step / 2
    first, *others = sources
    return [first, *(s for s in others if low < position_of(first_frame(s)) @ normal < high)]


def segmentation(
    labels: LabelMap,
    segments: Sequence[MaskSegment],
    sources: Sequence[Dataset],
    marks: Marks,
    number: int,
    title: str,
) -> hd.seg.Segmentation:
    """`labels` lie on the grid of `sources`. Segments are numbered in the order given."""
    lookup = np.zeros(max(int(labels.data.max()), *(s.value for s in segments)) + 1, np.uint8)
    lookup[[segment.value for segment in segments]] = range(1, len(segments) + 1)
    orientation = orientation_of(first_frame(sources[0]))
    frames, positions, (step, *in_plane) = _as_frames(labels, orientation)
    # Empty frames are not stored, yet highdicom would spend as long on each as on a full one.
    if frames.any():
        filled = bounding_window(frames > 0)[0]
        frames, positions = frames[filled], positions[filled]
    return hd.seg.Segmentation(
        source_images=_sources_beside(sources, positions, orientation, step),
        pixel_array=lookup[np.ascontiguousarray(frames)],
        plane_orientation=hd.PlaneOrientationSequence("PATIENT", orientation),
        plane_positions=[
            hd.PlanePositionSequence("PATIENT", place) for place in positions.tolist()
        ],
        pixel_measures=hd.PixelMeasuresSequence(in_plane, step, step),
        segmentation_type="BINARY",
        segment_descriptions=[_description(n, s, marks) for n, s in enumerate(segments, 1)],
        content_label="RESEARCH",
        content_description=f"Research output of {MAKER}. Not for diagnosis.",
        **marks.of_series(number, title),
    )


def segment_reference(made: hd.seg.Segmentation, label: str) -> hd.sr.ReferencedSegment:
    """How a Structured Report points to one segment."""
    [number] = made.get_segment_numbers(segment_label=label)
    series = hd.sr.SourceSeriesForSegmentation(made.ReferencedSeriesSequence[0].SeriesInstanceUID)
    return hd.sr.ReferencedSegment(
        made.SOPClassUID, made.SOPInstanceUID, number, source_series=series
    )
