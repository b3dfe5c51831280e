"""The files of a study folder, and its NIfTI series with their dcm2niix or BIDS side files."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from wetread.core.errors import InputError
from wetread.core.text.dates import exam_date
from wetread.core.text.numbers import positive
from wetread.formats.folders import MAX_FILES, walk
from wetread.formats.nifti import open_nifti, stem
from wetread.studies import bids
from wetread.studies.names import sequence_of, words
from wetread.studies.series import Headers, Scan, Series, names_an_agent

NOT_SCANS = ("derivatives", "sourcedata")
_TELLING = {"acq", "ce", "dir", "echo", "gad", "gd", "part", "rec", "run"}
_PARTS_OF_A_STUDY = {"anat", "fmap", "func", "perf"}


def list_files(folder: Path) -> list[Path]:
    """Everything below, through links, but for hidden files and BIDS derivatives."""
    files: list[Path] = []
    for file in walk(folder, NOT_SCANS):
        files.append(file)
        if len(files) > MAX_FILES:
            raise InputError(f"{folder}: holds over {MAX_FILES:,} files. Give one study's folder.")
    return files


def beside(path: Path, suffix: str) -> Path:
    return path.with_name(stem(path) + suffix)


def side_files(path: Path, extension: str) -> list[Path]:
    """Its own, then those that BIDS hands down."""
    return [beside(path, extension), *bids.inherited(path, extension)]


def _sidecar(path: Path) -> Mapping[str, Any]:
    fields: dict[str, Any] = {}
    for file in reversed(side_files(path, ".json")):
        with suppress(OSError, ValueError, TypeError, RecursionError):
            fields = {**fields, **json.loads(file.read_bytes())}
    return fields


def read_headers(path: Path) -> Headers:
    """From a NIfTI file's JSON side files, where it has any."""
    return _headers(_sidecar(path))


def _headers(fields: Mapping[str, Any]) -> Headers:
    return Headers(
        description=str(fields.get("SeriesDescription", "")),
        protocol=str(fields.get("ProtocolName", "")),
        image_type=tuple(re.findall(r"\w[\w ]*", str(fields.get("ImageType", "")).upper())),
        scanning_sequence=tuple(re.findall(r"[A-Z]+", str(fields.get("ScanningSequence", "")))),
        sequence_name=str(fields.get("SequenceName", "")),
        repetition_time=positive(fields.get("RepetitionTime"), 1000),
        echo_time=positive(fields.get("EchoTime"), 1000),
        inversion_time=positive(fields.get("InversionTime"), 1000),
        flip_angle=positive(fields.get("FlipAngle")),
        contrast_agent=names_an_agent(str(fields.get("ContrastBolusIngredient") or "")),
    )


def _b_values(path: Path, frames: int) -> tuple[float, ...]:
    """From `NAME.bval`; for a 4D diffusion file also FSL's `bvals`, or what BIDS hands down."""
    files = [beside(path, ".bval"), beside(path, ".bvals")]
    if frames > 1 and sequence_of(words(stem(path))) in (None, "dwi"):
        files += [path.with_name("bvals"), *bids.inherited(path, ".bval")]
    for own, file in enumerate(files):
        if not file.is_file():
            continue
        try:
            values = tuple(map(float, file.read_text("utf-8-sig").replace(",", " ").split()))
        except (OSError, ValueError):
            values = ()
        if len(values) == frames and all(0 <= b < math.inf for b in values):
            return values
        if own < 2 and frames > 1:
            raise InputError(
                f"{file}: does not hold one b-value for each of the {frames} volumes. "
                "Convert the series again."
            )
    return ()


def open_file(path: Path) -> Scan:
    file = open_nifti(path)
    return Scan(file, _b_values(path, file.frames), file.warnings)


def nifti_series(path: Path) -> Series:
    """Never raises: a fault matters only if the file turns out to be one of our sequences."""
    fields = _sidecar(path)
    headers = replace(_headers(fields), file_name=words(bids.without_subject(stem(path))))
    run = re.search(r"run[-_]?(\d{1,4})", path.name)
    time = re.match(r"\d\d:\d\d", str(fields.get("AcquisitionTime")))
    series = Series(
        path.name,
        headers,
        (path,),
        partial(open_file, path),
        order=int(run[1]) if run else positive(fields.get("SeriesNumber")) or 0,
        acquired=time[0] if time else "",
        date=exam_date(str(fields.get("AcquisitionDateTime") or "")),
        unsuitable=bids.other_kind(path),
    )
    try:
        scan = open_file(path)
    except InputError as error:
        return replace(series, fault=str(error))
    grid = scan.file.grid
    return replace(
        series,
        headers=replace(headers, b_values=scan.b_values),
        spacing=tuple(grid.spacing),
        extent=tuple(grid.spacing * grid.shape),
    )


def _without_common_start(names: list[str]) -> list[str]:
    """`post 02 t1` beside `post 02 flair` is no post-contrast T1."""
    scans = [name.split() for name in names if sequence_of(name)]
    shared = takewhile(lambda column: len({*column}) == 1 < len(column), zip(*scans, strict=False))
    common = (column[0] for column in shared)
    start = " ".join(takewhile(lambda word: not sequence_of(word) and word not in _TELLING, common))
    shorter = [name.removeprefix(f"{start} ") for name in names]
    # The start may be half of a sequence's name, as in `mp rage`.
    return [
        new if sequence_of(new) == sequence_of(old) else old
        for old, new in zip(names, shorter, strict=True)
    ]


def folder_series(folder: Path, files: list[Path]) -> list[Series]:
    """Subfolders are separate studies, unless they are named for a sequence or as in BIDS."""
    found = [nifti_series(file) for file in files]
    names = _without_common_start([series.headers.file_name for series in found])
    # Side files seldom give a date, so an examination that may span midnight has no known order.
    times = sorted(series.acquired for series in found if series.acquired)
    is_ordered = not (times and times[0] < "03" and times[-1] > "21")
    placed = []
    for file, series, name in zip(files, found, names, strict=True):
        relative = file.relative_to(folder)
        *above, own = ("", *relative.parent.parts)
        own_words = words(bids.without_subject(own.removesuffix(".zip")))
        if sequence_of(own_words) and not sequence_of(name):
            name = f"{own_words} {name}"
        if not sequence_of(own_words) and own not in _PARTS_OF_A_STUDY:
            above.append(own)
        placed.append(
            replace(
                series,
                id=relative.as_posix(),
                acquired=series.acquired if is_ordered else "",
                headers=replace(series.headers, file_name=name),
                study=tuple(filter(None, [*above, *bids.subject_and_session(file.name)])),
            )
        )
    return placed
