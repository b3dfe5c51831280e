"""From a chosen series, which may hold many volumes, to the one image of its sequence."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wetread.core.errors import InputError
from wetread.core.images import Image
from wetread.core.sequences import Sequence
from wetread.formats.nifti import NiftiFile
from wetread.studies import diffusion
from wetread.studies.choice import Choice
from wetread.studies.kinds import UNWEIGHTED, b_values_of
from wetread.studies.series import Scan


@dataclass(frozen=True, eq=False)
class SequenceImage:
    """The one image that stands for a sequence, and the series that it was read from."""

    sequence: Sequence
    choice: Choice
    file: NiftiFile
    image: Image
    warnings: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    adc: Image | None = None
    """For diffusion, the map that its own b-values give."""


def series_error(path: Path | None, choice: Choice, cause: str) -> InputError:
    return InputError(
        f"{path}: series {choice.series.id} cannot be used: {cause}.",
        f"Export it again, pick another with --series {choice.sequence}=NUMBER, "
        f"or do without: --series {choice.sequence}=none.",
    )


def _open(path: Path | None, choice: Choice) -> Scan:
    try:
        return choice.series.open()
    except InputError as error:
        if choice.series.uid:
            raise series_error(path, choice, str(error)) from None
        raise


def _diffusion(
    read: SequenceImage, frames: list[Image], b_values: tuple[float, ...]
) -> SequenceImage:
    if len(b_values) == len(frames):
        return replace(
            read,
            image=diffusion.trace(frames, b_values),
            details={"b_value": max(b_values)},
            adc=diffusion.adc(frames, b_values) if diffusion.allows_adc(b_values) else None,
        )
    if len(frames) == 1:
        return read
    darkest = diffusion.darkest(frames)
    note = (
        f"there are no b-values, so the darkest {len(darkest)} of {len(frames)} volumes were used"
    )
    image = diffusion.trace(darkest, [0] * len(darkest))
    return replace(read, image=image, warnings=(*read.warnings, note))


def _longest_echo(frames: list[Image]) -> int:
    """The darkest magnitude. Phase is told by its negative values, or its bright background."""
    samples = [frame.data[::4, ::4, ::2] for frame in frames]
    magnitudes = [n for n, data in enumerate(samples) if (data < 0).mean() < 0.05 and data.any()]
    return min(magnitudes, key=lambda n: float(samples[n].mean()), default=0)


def read_series(path: Path | None, choice: Choice) -> SequenceImage:
    scan = _open(path, choice)
    frames, sequence = scan.file.images(), choice.sequence or Sequence.T1
    if scan.file.has_default_affine and not choice.series.uid:
        raise InputError(
            f"{scan.file.path}: its header says nothing of orientation (the affine is a library's "
            "default, such as the identity), so left cannot be told from right. Save it with the "
            "original scan's affine, or convert it from DICOM again."
        )
    read = SequenceImage(sequence, choice, scan.file, frames[0], scan.warnings)
    if sequence is Sequence.DWI:
        return _diffusion(read, frames, scan.b_values or b_values_of(choice.series.headers))
    if len(frames) == 1:
        return read
    which, number = {
        Sequence.GRE: ("longest echo", _longest_echo(frames)),
        Sequence.T1C: ("last", len(frames) - 1),
    }.get(sequence, ("first", 0))
    note = f"it holds {len(frames)} volumes; the {which} (number {number + 1}) was used"
    return replace(read, image=frames[number], warnings=(*scan.warnings, note))


def _adc_from_pair(
    path: Path | None, dwi: SequenceImage, offered: tuple[Choice, ...]
) -> Image | None:
    """From a b0 that is stored apart, if the result shows that the two share one scale."""
    for choice in offered:
        if choice.lacks != UNWEIGHTED or choice.series.fault:
            continue
        with suppress(InputError, KeyError):
            b_values = (min(b_values_of(choice.series.headers)), dwi.details["b_value"])
            file = _open(path, choice).file
            if file.grid.matches(dwi.image.grid) and diffusion.allows_adc(b_values):
                adc = diffusion.adc([file.images()[0], dwi.image], b_values)
                if diffusion.is_in_range(adc):
                    return adc
    return None


def complete_diffusion(
    path: Path | None, images: dict[Sequence, SequenceImage], offered: tuple[Choice, ...]
) -> tuple[dict[Sequence, SequenceImage], list[str]]:
    """Drop a DWI that is too weak, and compute an ADC that is missing or false.

    Also gives warnings. Where no ADC can be computed, the checks of contrast judge the map.
    """
    images, dwi = dict(images), images.get(Sequence.DWI)
    if dwi is None:
        return images, []
    if dwi.details.get("b_value", diffusion.WEIGHTED) < diffusion.WEIGHTED:
        del images[Sequence.DWI]
        return images, ["DWI: its b-values are too low to show restriction, so it was left out."]
    given, computed = images.get(Sequence.ADC), dwi.adc or _adc_from_pair(path, dwi, offered)
    if computed is None or (given and not diffusion.contradicts(given.image, computed)):
        return images, []
    choice = replace(dwi.choice, reason="computed from the diffusion series")
    images[Sequence.ADC] = SequenceImage(
        Sequence.ADC, choice, dwi.file, computed, details={"computed": True}
    )
    note = "ADC: the map contradicts the diffusion series, so one was computed in its place."
    return images, [note] if given else []
