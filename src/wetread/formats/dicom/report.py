"""Measurements, lesions, the draft and the differential as a DICOM Structured Report (TID 1500)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from highdicom import seg, sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from wetread.core.anatomy import Region
from wetread.core.features import PAPERS, STATES, FeatureValue
from wetread.core.signal import Measurements, Signal
from wetread.formats.dicom.lesions import MILLILITRE, brain_groups, lesion_group
from wetread.formats.dicom.marks import MAKER, NOTICE, Marks, as_separate_items, own_code
from wetread.formats.dicom.segmentation import NUCLEUS_CODES, SIDE_CODES, segment_reference

_PERCENT = Code("%", "UCUM", "percent")
_Group = sr.MeasurementsAndQualitativeEvaluations


@dataclass(frozen=True)
class Conclusions:
    measurements: Measurements
    features: Mapping[str, FeatureValue]
    differential: tuple[tuple[str, str, float], ...]
    """Key, name and probability, best first."""
    cautions: tuple[str, ...]
    """What must be read before the differential."""
    draft: str
    lesions: Sequence[Mapping[str, Any]]
    brain: Mapping[str, Any] | None
    """Like `lesions`, as result.json has it. Results of 0.2.0 have neither."""


def _tracking(marks: Marks, label: str) -> sr.TrackingIdentifier:
    return sr.TrackingIdentifier(marks.uid("tracking", label), label)


def _nucleus(
    region: Region, measured: Measurements, nuclei: seg.Segmentation, marks: Marks
) -> sr.VolumetricROIMeasurementsAndQualitativeEvaluations:
    def share(signal: Signal) -> sr.Measurement:
        name = own_code(signal.value, f"Part with {signal.label}")
        return sr.Measurement(name, measured.percent[signal][region], _PERCENT)

    volume = sr.Measurement(codes.SCT.Volume, measured.volumes[region], MILLILITRE)
    return sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        _tracking(marks, region.label),
        referenced_segment=segment_reference(nuclei, region.label),
        finding_category=codes.SCT.AnatomicalStructure,
        finding_type=NUCLEUS_CODES[region.nucleus],
        finding_sites=[sr.FindingSite(NUCLEUS_CODES[region.nucleus], SIDE_CODES[region.side])],
        measurements=[volume, *map(share, measured.percent)],
    )


def _comments(label: str, texts: Sequence[str], marks: Marks) -> _Group:
    group = _Group(_tracking(marks, label))
    group[0].ContentSequence.extend(
        sr.TextContentItem(codes.DCM.Comment, text, "CONTAINS") for text in texts
    )
    return group


def _features(features: Mapping[str, FeatureValue], marks: Marks) -> _Group:
    states = {name: str(features[name] or "unknown") for name in STATES}
    return _Group(
        _tracking(marks, "features"),
        qualitative_evaluations=[
            sr.QualitativeEvaluation(own_code(name, PAPERS[name].label), own_code(state, state))
            for name, state in states.items()
        ],
    )


def _diagnosis(rank: int, key: str, name: str, probability: float, marks: Marks) -> _Group:
    return _Group(
        _tracking(marks, f"differential {rank}"),
        measurements=[sr.Measurement(codes.DCM.Probability, round(100 * probability, 1), _PERCENT)],
        qualitative_evaluations=[
            sr.QualitativeEvaluation(codes.DCM.DifferentialDiagnosisImpression, own_code(key, name))
        ],
    )


def structured_report(
    conclusions: Conclusions,
    nuclei: seg.Segmentation,
    lesions: seg.Segmentation | None,
    sources: Sequence[Dataset],
    marks: Marks,
    number: int,
) -> sr.ComprehensiveSR:
    """Preliminary and unverified, with wetread as the observer."""
    device = sr.DeviceObserverIdentifyingAttributes(marks.uid("device"), MAKER)
    groups: list[Any] = [
        _comments("read first", (NOTICE, *conclusions.cautions), marks),
        _comments("draft", [line for line in conclusions.draft.splitlines() if line], marks),
        *(_diagnosis(rank, *one, marks) for rank, one in enumerate(conclusions.differential, 1)),
        _features(conclusions.features, marks),
        *(_nucleus(region, conclusions.measurements, nuclei, marks) for region in Region),
        *(lesion_group(n, one, lesions, marks) for n, one in enumerate(conclusions.lesions, 1)),
    ]
    if conclusions.brain:
        groups += brain_groups(conclusions.brain, marks)
    content = sr.MeasurementReport(
        sr.ObservationContext(observer_device_context=sr.ObserverContext(codes.DCM.Device, device)),
        procedure_reported=codes.LN.MRIHeadReport,
        imaging_measurements=groups,
        title=codes.DCM.ImagingMeasurementReport,
    )
    as_separate_items(content[0])
    evidence = [*sources, nuclei] if lesions is None else [*sources, nuclei, lesions]
    return sr.ComprehensiveSR(
        evidence, content[0], is_complete=True, **marks.of_series(number, "report")
    )
