"""What a reader must be told that the fifteen features cannot say."""

from collections.abc import Iterable

from wetread.core.anatomy import Region
from wetread.core.differential import ImageDetail, Sighting
from wetread.core.sequences import Sequence
from wetread.core.signal import WITHOUT_ADC, Signal
from wetread.mri.analysis import Analysis
from wetread.mri.features.extract import STATE_OF, ThresholdedSignal


def sightings(reading: ThresholdedSignal) -> tuple[Sighting, ...]:
    return tuple(
        Sighting(*STATE_OF[signal], regions)
        for signal in reading.measurements.percent
        if signal in STATE_OF and (regions := reading.regions_with(signal))
    )


def _listed(regions: Iterable[Region]) -> str:
    *most, last = [region.label for region in regions]
    return f"{', '.join(most)} and {last}" if most else last


def _dark_pallida(reading: ThresholdedSignal) -> list[Region]:
    if Signal.SUSCEPTIBILITY not in reading.measurements.percent:
        return []
    return [r for r in Region.pair("pallidum") if reading.ratio(Signal.SUSCEPTIBILITY, r) > 1]


def remarks(reading: ThresholdedSignal) -> tuple[str, ...]:
    """Most important first."""
    measured = reading.measurements.percent
    found = []
    if Signal.BRIGHT_DWI in measured and (bright := reading.regions_with(Signal.BRIGHT_DWI)):
        found.append(f"DWI is bright in the {_listed(bright)}. {WITHOUT_ADC}")
    if dark := _dark_pallida(reading):
        if len(dark) == 2:
            found.append("Both pallida are markedly dark on GRE/SWI: consider iron or calcium.")
        else:
            found.append(
                f"The {dark[0].label} alone is markedly dark on GRE/SWI: consider a bleed."
            )
    return tuple(found)


def image_detail(analysis: Analysis, reading: ThresholdedSignal) -> ImageDetail:
    searched = {signal.sequence for signal in analysis.signal.maps}
    if Signal.RESTRICTED_DIFFUSION in analysis.signal.maps:
        searched.add(Sequence.ADC)
    extension = None
    if analysis.extension is not None:
        bright = reading.regions_with(Signal.FLAIR_INCREASED)
        extension = max((analysis.extension[region] for region in bright), default=0.0)
    return ImageDetail(
        usable=tuple(sequence for sequence in Sequence if sequence in searched),
        sightings=sightings(reading),
        remarks=remarks(reading),
        extension_ml=extension,
        dark_pallida=len(_dark_pallida(reading)) == 2,
        lesions=analysis.lesions,
    )
