"""The lesions of a result.json as DICOM segments, and as groups of a Structured Report."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from highdicom import seg, sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from wetread.core.images import LabelMap
from wetread.core.lesions import Side, Site
from wetread.formats.dicom.marks import Marks, own_code
from wetread.formats.dicom.segmentation import (
    LESION_CODE,
    NUCLEUS_CODES,
    SIDE_CODES,
    MaskSegment,
    segment_reference,
    segmentation,
)

MILLILITRE = Code("ml", "UCUM", "milliliter")
_MILLIMETRE, _DIFFUSIVITY = Code("mm", "UCUM", "millimeter"), Code("um2/s", "UCUM", "um2/s")
_OWN_SEGMENTS = 30  # each segment costs a pass over the volume, so smaller lesions share one
_COLOUR = (255, 159, 67)
_SIDES = {**SIDE_CODES, Side.BILATERAL: codes.SCT.Bilateral}
_SITES = {
    **NUCLEUS_CODES,
    Site.FRONTAL: codes.SCT.FrontalLobe,
    Site.PARIETAL: codes.SCT.ParietalLobe,
    Site.TEMPORAL: codes.SCT.TemporalLobe,
    Site.OCCIPITAL: codes.SCT.OccipitalLobe,
    Site.INSULA: codes.SCT.Insula,
    Site.CORPUS_CALLOSUM: codes.SCT.CorpusCallosum,
    Site.INTERNAL_CAPSULE: codes.SCT.InternalCapsule,
    Site.MIDBRAIN: codes.SCT.Midbrain,
    Site.CEREBELLUM: codes.SCT.Cerebellum,
}
_OF_BRAIN = {
    "lesion_count": ("Number of lesions", codes.UCUM.NoUnits),
    "lesion_ml": ("Volume of all lesions", MILLILITRE),
    "midline_shift_mm": ("Midline shift to the right", _MILLIMETRE),
    "ventricles_ml": ("Volume of the ventricles", MILLILITRE),
}
_Row = Mapping[str, Any]


def lesion_segmentation(
    numbers: LabelMap, sources: Sequence[Dataset], marks: Marks, series: int
) -> seg.Segmentation | None:
    """`numbers` holds each lesion under its number. None if it is empty."""
    capped = np.minimum(numbers.data, _OWN_SEGMENTS + 1)
    segments = [
        MaskSegment(
            n, f"lesion {n}" if n <= _OWN_SEGMENTS else "smaller lesions", _COLOUR, is_lesion=True
        )
        for n in np.unique(capped[capped > 0]).tolist()
    ]
    if not segments:
        return None
    return segmentation(LabelMap(capped, numbers.grid), segments, sources, marks, series, "lesions")


def _stated(name: str, value: str) -> sr.QualitativeEvaluation:
    name_code, value_code = (own_code(key, key.replace("_", " ")) for key in (name, value))
    return sr.QualitativeEvaluation(name_code, value_code)


def _site(site: Site, side: Code | None = None) -> list[sr.FindingSite]:
    return [sr.FindingSite(_SITES.get(site) or own_code(site, site.label), side)]


def lesion_group(number: int, lesion: _Row, outlines: seg.Segmentation | None, marks: Marks) -> Any:
    """Its measurements, which point to its segment where it has one of its own."""
    label, site = f"lesion {number}", Site(lesion["site"])
    measurements = [
        sr.Measurement(codes.SCT.Volume, lesion["volume_ml"], MILLILITRE),
        sr.Measurement(codes.SCT.LongAxis, lesion["diameter_mm"], _MILLIMETRE),
    ]
    if lesion["least_adc"] is not None:
        least = own_code("least_adc", "Least apparent diffusion coefficient")
        measurements.append(sr.Measurement(least, lesion["least_adc"], _DIFFUSIVITY))
    stated = [
        *(("signal", signal) for signal in lesion["signals"]),
        *(("depth", depth) for depth in lesion["depths"]),
        *((key, lesion[key]) for key in ("enhancement_pattern", "territory") if lesion[key]),
    ]
    content: dict[str, Any] = {
        "tracking_identifier": sr.TrackingIdentifier(marks.uid("tracking", label), label),
        "finding_category": codes.SCT.MorphologicallyAbnormalStructure,
        "finding_type": LESION_CODE,
        "finding_sites": _site(site, _SIDES.get(lesion["side"])),
        "measurements": measurements,
        "qualitative_evaluations": [_stated(*pair) for pair in stated],
    }
    if outlines is None or not outlines.get_segment_numbers(segment_label=label):
        return sr.MeasurementsAndQualitativeEvaluations(**content)
    segment = segment_reference(outlines, label)
    return sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        referenced_segment=segment, **content
    )


def _measured(label: str, values: _Row, marks: Marks, **more: Any) -> Any:
    return sr.MeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(marks.uid("tracking", label), label),
        measurements=[
            sr.Measurement(own_code(key, meaning), values[key], unit)
            for key, (meaning, unit) in _OF_BRAIN.items()
            if values.get(key) is not None
        ],
        **more,
    )


def brain_groups(brain: _Row, marks: Marks) -> list[Any]:
    """The lesions' count and load, in all and by site; midline shift; the ventricles' volume."""
    groups = [_measured("brain", brain, marks)]
    for name, load in brain["by_site"].items():
        site, values = Site(name), {"lesion_count": load["count"], "lesion_ml": load["volume_ml"]}
        groups.append(_measured(f"load in {site.label}", values, marks, finding_sites=_site(site)))
    return groups
