"""DICOM files sorted into series whose slices are known to form whole volumes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from pydicom import dcmread

from wetread.core.images import Floats
from wetread.core.text.dates import exam_date
from wetread.formats.nifti import MAX_VOXELS
from wetread.studies.dicom.convert import Stack, convert
from wetread.studies.dicom.headers import Frame, Instance, read_instance
from wetread.studies.kinds import other_type
from wetread.studies.series import Headers, Series

_Picture = tuple[Instance, Frame]
_NOWHERE, _SINGLE = "its headers do not say where its slices lie", "it has a single slice"
_SAME_PLACE = 0.05  # mm


def _part(instance: Instance, headers: Headers, has_b_values: bool) -> tuple[object, ...]:
    """One series may hold magnitude and phase, several echoes, or DWI and its ADC."""
    types = {*headers.image_type}
    # dcm2niix never stacks a derived file, such as a trace, on an original one.
    is_derived = has_b_values and len(instance.frames) == 1 and "DERIVED" in types
    return (
        other_type(headers),
        is_derived if has_b_values else round(headers.echo_time or 0, 1),
        frozenset(types & {"ADC", "SWI", "REAL", "R", "IMAGINARY", "I"}),
    )


def _main_plane(pictures: list[_Picture]) -> list[_Picture]:
    """Without the odd picture in another plane or size, which shows where the slices lie."""
    shapes = [(instance.size, frame.orientation) for instance, frame in pictures]
    size, orientation = Counter(shapes).most_common(1)[0][0]
    alike = {
        shape
        for shape in set(shapes)
        if shape[0] == size
        and len(shape[1]) == len(orientation)
        and np.allclose(shape[1], orientation, atol=2e-3)
    }
    return [picture for picture, shape in zip(pictures, shapes, strict=True) if shape in alike]


def _slices(pictures: list[_Picture]) -> tuple[Floats, list[list[_Picture]]]:
    """The height of each slice along the normal, and the pictures that lie there."""
    orientation = pictures[0][1].orientation
    normal = np.cross(orientation[:3], orientation[3:])
    heights = np.array([frame.position for _, frame in pictures]) @ normal
    order = np.argsort(heights, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(heights[order]) > _SAME_PLACE) + 1)
    return heights[[g[0] for g in groups]], [[pictures[n] for n in group] for group in groups]


def _pixels(instance: Instance) -> object:
    with suppress(Exception):  # pydicom fails in many ways
        return bytes(dcmread(instance.path, force=True).PixelData)
    return instance


def _without_copies(pictures: list[_Picture]) -> list[_Picture]:
    """A slice that was sent twice, and given a new UID on the way."""
    if any(len(instance.frames) > 1 for instance, _ in pictures):
        return pictures
    by_pixels = {(f.headers.b_values, _pixels(i)): (i, f) for i, f in reversed(pictures)}
    return list(by_pixels.values())


def _stack(pictures: list[_Picture]) -> tuple[list[_Picture], Stack | None, str]:
    """The pictures to convert, where they lie, and what keeps them from forming volumes."""
    first, frame = pictures[0]
    if sum(instance.pixels for instance in {instance for instance, _ in pictures}) > MAX_VOXELS:
        return pictures, None, f"it has over {MAX_VOXELS:,} voxels, which is the limit"
    if fault := next((instance.fault for instance, _ in pictures if instance.fault), ""):
        return pictures, None, fault
    if not all(f.position and f.orientation and f.pixel_spacing for _, f in pictures):
        return pictures, None, _NOWHERE
    if first.is_mosaic:
        return pictures, None, ""
    heights, slices = _slices(pictures)
    fewest = min(map(len, slices))
    slices = [_without_copies(there) if len(there) > fewest else there for there in slices]
    pictures = [picture for there in slices for picture in there]
    steps = np.diff(heights)
    if len(slices) < 2:
        return pictures, None, _SINGLE
    if len({len(there) for there in slices}) > 1:
        return pictures, None, "a slice is missing or doubled"
    if np.ptp(steps) > 0.1 * steps.min() + 0.01:
        return pictures, None, "a slice is missing, or the slices are unevenly spaced"
    corners = (slices[0][0][1].position, slices[-1][0][1].position)
    spacing = (*frame.pixel_spacing, float(steps.mean()))
    return pictures, Stack((*first.size, len(slices)), spacing, corners, len(slices[0])), ""


def _series(pictures: list[_Picture], has_b_values: bool, scratch: Path) -> Series:
    damaged = [picture for picture in pictures if picture[0].fault]
    whole = [picture for picture in pictures if not picture[0].fault]
    in_plane = _main_plane(whole) if whole else []
    unsuitable = (in_plane or damaged)[0][0].unsuitable
    if 0 < 2 * len(in_plane) <= len(whole):
        unsuitable = unsuitable or "its slices lie in several planes, as a localiser's do"
    pictures, stack, fault = _stack([*in_plane, *damaged])
    first, frame = pictures[0]
    one_place = pictures[: stack.volumes] if stack else pictures
    b_values = [f.headers.b_values for _, f in one_place]
    # Some scanners leave the b-value out where it is 0.
    known = tuple(b[0] if b else 0.0 for b in b_values) if has_b_values or any(b_values) else ()
    headers = replace(frame.headers, b_values=known)
    files = tuple(dict.fromkeys(instance.path for instance, _ in pictures))
    no_volume = (0.0,) if fault in (_NOWHERE, _SINGLE) else ()
    acquired = min(instance.acquired for instance, _ in pictures)
    return Series(
        id=str(first.series_number),
        headers=headers,
        files=files,
        open=partial(convert, files, headers, stack, scratch),
        study=first.study,
        patient=first.patient,
        uid=first.series_uid,
        order=first.series_number,
        acquired=acquired,
        date=exam_date(acquired or first.study[0]),
        spacing=stack.spacing if stack else (),
        extent=tuple(np.multiply(stack.shape, stack.spacing)) if stack else no_volume,
        unsuitable=unsuitable,
        fault=fault,
    )


def _numbered(found: list[Series]) -> list[Series]:
    """Series that share a number become 7.1, 7.2 and so on."""
    total, seen = Counter((s.study, s.id) for s in found), Counter[object]()
    numbered = []
    for series in sorted(found, key=lambda s: (s.study, s.order, s.uid, s.headers.echo_time or 0)):
        seen[key := (series.study, series.id)] += 1
        suffix = f".{seen[key]}" if total[key] > 1 else ""
        numbered.append(replace(series, id=series.id + suffix))
    return numbered


def dicom_series(files: Iterable[Path], scratch: Path) -> tuple[list[Series], int]:
    """The series, and how many files were too damaged to say which they belong to."""
    instances: dict[object, Instance] = {}
    damaged = 0
    for path in files:
        try:
            found = read_instance(path)
        except ValueError:
            damaged += 1
            continue
        if found:
            same = (found.study, found.series_uid, found.uid, found.number, found.frames[0])
            if same not in instances or instances[same].fault:
                instances[same] = found
    # Parts are numbered in this order, which file names must not change.
    ordered = sorted(instances.values(), key=lambda i: (i.number, i.frames[0].headers.image_type))
    weighted = {i.series_uid for i in ordered if any(any(f.headers.b_values) for f in i.frames)}
    parts: dict[object, list[_Picture]] = defaultdict(list)
    for instance in ordered:
        for frame in instance.frames:
            part = _part(instance, frame.headers, instance.series_uid in weighted)
            series = (instance.study, instance.series_uid, instance.series_number)
            parts[series, part].append((instance, frame))
    all_series = [_series(own, own[0][0].series_uid in weighted, scratch) for own in parts.values()]
    return _numbered(all_series), damaged
