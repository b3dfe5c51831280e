"""NIfTI files. Images are turned upright on reading, and labels turned back on writing."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from gzip import BadGzipFile
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np
from isal import igzip
from isal.igzip_lib import IsalError
from nibabel import Nifti1Header, Nifti1Image, Nifti2Header, orientations
from nibabel.spatialimages import HeaderDataError
from numpy.typing import NDArray

from wetread.core.errors import InputError
from wetread.core.host.memory import check_memory
from wetread.core.images import Floats, Grid, Image, LabelMap, Uint8s, Volume, bounding_window

SUFFIXES = (".nii", ".nii.gz")
MAX_VOXELS = 1024 * 1024 * 400
MAX_EXTENT = 1000
MAX_FRAMES = 10_000
_MILLIMETRES = {1: 1000.0, 3: 0.001}  # by unit code: metres, microns
_BEST_COMPRESSION = 1032  # of gzip
_WORKING_BYTES = 4  # for each voxel, beside its float: the stored value and the masks made of it
_SLAB = 8  # planes
_UPRIGHT = orientations.axcodes2ornt("RAS")
_DAMAGE: Any = (OSError, EOFError, ValueError, OverflowError, IsalError, HeaderDataError)
_VERSIONS: tuple[type[Nifti1Header], ...] = (Nifti1Header, Nifti2Header)
_GEOMETRY = (
    "qform_code", "quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z",
    "sform_code", "srow_x", "srow_y", "srow_z",
)  # fmt: skip


def is_nifti(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def stem(path: Path) -> str:
    """The name without `.nii` or `.nii.gz`."""
    return path.name[: path.name.lower().rfind(".nii")] if is_nifti(path) else path.stem


def _is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _write(header: Nifti1Header, voxels: NDArray[Any], path: Path) -> None:
    header.set_data_dtype(voxels.dtype)
    content = Nifti1Image(voxels, None, header).to_bytes()
    path.write_bytes(igzip.compress(content, 1, mtime=0) if _is_packed(path) else content)


def _reordered(labels: NDArray[Any], order: Literal["C", "F"]) -> Uint8s:
    """A file's order is not that of memory. Reordering is slow, so the zeros are left out."""
    window = bounding_window(labels != 0)
    copy = np.zeros(labels.shape, np.uint8, order)
    copy[window] = labels[window]
    return copy


def _open(path: Path) -> IO[bytes]:
    """ISA-L takes less time than the zlib that nibabel would use."""
    opener: Callable[[Path, str], IO[bytes]] = igzip.open if _is_packed(path) else open
    return opener(path, "rb")


@dataclass(frozen=True, eq=False)
class NiftiFile:
    """An opened file. Its voxels are read on request, with axes nearest to right, front, top."""

    path: Path
    grid: Grid
    frames: int
    warnings: tuple[str, ...]
    _header: Nifti1Header
    _turn: Floats

    @property
    def has_default_affine(self) -> bool:
        """Whether the affine is one that a library makes up for a bare array.

        Those hold at most a voxel size: nibabel's identity, and ITK's, which reverses x and y.
        """
        affine = self._header.get_best_affine()[:3]
        signs = np.sign(np.round(affine, 6))
        return any(
            np.array_equal(signs, np.diag([*axes, 0])[:3]) for axes in ((1, 1, 1), (-1, -1, 1))
        )

    def _stored_frames(self) -> Iterator[NDArray[Any]]:
        shape, kind = self._header.get_data_shape()[:3], self._header.get_data_dtype()
        size = math.prod(shape) * kind.itemsize
        try:
            room = self.path.stat().st_size * (_BEST_COMPRESSION if _is_packed(self.path) else 1)
            if size * self.frames > room:
                raise EOFError
            check_memory(math.prod(shape) * (4 * self.frames + _WORKING_BYTES))
            with _open(self.path) as file:
                # The standard reads an offset of 0 as the end of the header.
                file.seek(max(self._header.get_data_offset(), self._header.single_vox_offset))
                for _ in range(self.frames):
                    stored = np.frombuffer(file.read(size), kind).reshape(shape, order="F")
                    yield orientations.apply_orientation(stored, self._turn)
                file.read(1)  # gzip compares its checksum only at the end
        except _DAMAGE as error:
            raise _damaged(self.path) from error

    def _values(self, stored: NDArray[Any]) -> NDArray[Any]:
        slope, intercept = (
            np.float64(value if math.isfinite(value) else 0)
            for value in (self._header["scl_slope"], self._header["scl_inter"])
        )
        if slope and (slope != 1 or intercept):
            stored = stored * slope
            stored += intercept
        return np.abs(stored) if stored.dtype.kind == "c" else stored

    @np.errstate(all="ignore")
    def images(self) -> list[Image]:
        """One image for each frame. Values that are not finite become zero."""
        images = []
        for stored in self._stored_frames():
            data = np.empty(stored.shape, np.float32)
            # In slabs, so that scaling and reordering stay in the processor's cache.
            source, target = (np.moveaxis(v, int(self._turn[1, 0]), 0) for v in (stored, data))
            for first in range(0, len(source), _SLAB):
                target[first : first + _SLAB] = self._values(source[first : first + _SLAB])
            if not np.isfinite([data.min(), data.max()]).all():
                data[~np.isfinite(data)] = 0
            images.append(Image(data, self.grid))
        return images

    @np.errstate(all="ignore")
    def labels(self) -> LabelMap:
        if self.frames == 1:
            [stored] = self._stored_frames()
            if (voxels := self._values(stored)).dtype == np.uint8:
                return LabelMap(_reordered(voxels, "C"), self.grid)
            voxels = np.nan_to_num(voxels)
            whole = np.ascontiguousarray(
                np.rint(voxels) if voxels.dtype.kind == "f" else voxels, np.int32
            )
            if whole.min() >= 0 and np.abs(voxels - whole).max() <= 0.01:
                return LabelMap(whole, self.grid)
        raise InputError(f"{self.path}: is not a label map. Give one volume of whole numbers.")

    def write_like(self, labels: LabelMap, path: Path) -> None:
        """Write labels that lie on `grid` in this file's own axis order and geometry.

        Both forms are copied, so that a viewer lays them on the scan whichever it goes by.
        """
        back = orientations.ornt_transform(_UPRIGHT, self._turn)
        voxels = _reordered(orientations.apply_orientation(labels.data, back), "F")
        header = Nifti1Header()
        for field in _GEOMETRY:
            header[field] = self._header[field]
        header["pixdim"][:4] = self._header["pixdim"][:4]
        header["xyzt_units"] = _unit_code(self._header)
        _write(header, voxels, path)


def _unit_code(header: Nifti1Header) -> int:
    """Of space alone. nibabel fails on the whole field if a writer left junk in its time bits."""
    return int(header["xyzt_units"]) & 0b111


def _damaged(path: Path) -> InputError:
    return InputError(f"{path}: is truncated or damaged. Copy or export it again.")


def _read_header(path: Path) -> tuple[Nifti1Header, Floats]:
    """With its affine, and without its extensions, which may be of any size."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path.")
    if path.stat().st_size == 0:
        raise InputError(f"{path}: is empty. Copy or export it again.")
    try:
        with _open(path) as file:
            start = file.read(Nifti2Header.sizeof_hdr)
        for version in _VERSIONS:
            if is_nifti(path) and version.may_contain_header(start):
                header = version(start[: version.sizeof_hdr])
                header.get_data_shape()  # raises if it is malformed
                return header, header.get_best_affine()
    except PermissionError as error:
        raise InputError(f"{path}: may not be read. Check its permissions.") from error
    except (BadGzipFile, EOFError):
        pass
    except _DAMAGE as error:
        raise _damaged(path) from error
    raise InputError(
        f"{path}: is not a NIfTI image, or is cut short. Give a whole .nii or .nii.gz file."
    )


def _check_contents(path: Path, header: Nifti1Header) -> None:
    shape = header.get_data_shape()
    if len(shape) < 3 or min(shape[:3]) < 2 or min(shape) < 1:
        raise InputError(f"{path}: is not a volume (shape {shape}). Give the whole series.")
    if math.prod(shape) > MAX_VOXELS:
        raise InputError(
            f"{path}: has {math.prod(shape):,} voxels; the limit is {MAX_VOXELS:,}. "
            "Resample it, or leave out volumes."
        )
    if math.prod(shape[3:]) > MAX_FRAMES:
        raise InputError(f"{path}: has over {MAX_FRAMES:,} volumes, the limit. Leave some out.")
    if header.get_data_dtype().fields:
        raise InputError(f"{path}: is a colour picture. Give the scan that it was made from.")
    if not (header["sform_code"] or header["qform_code"]):
        raise InputError(
            f"{path}: has no orientation (neither sform nor qform), so left cannot be told from "
            "right. Convert it from DICOM again, with dcm2niix for example."
        )


def _geometry_warnings(header: Nifti1Header) -> tuple[str, ...]:
    if not (header["sform_code"] and header["qform_code"]):
        return ()
    sform, about = header.get_sform(), ""
    with suppress(ValueError, HeaderDataError):
        qform = header.get_qform()
        if np.allclose(qform, sform, atol=0.05):
            return ()
        if np.linalg.det(qform) * np.linalg.det(sform) < 0:
            about = " on which side is left"
    return (f"its qform and sform disagree{about}; the sform was used",)


@np.errstate(all="ignore")  # a damaged header is refused below, with no warning first
def open_nifti(path: Path) -> NiftiFile:
    """Read and check the header."""
    header, affine = _read_header(path)
    _check_contents(path, header)
    stored = header.get_data_shape()
    affine[:3] *= _MILLIMETRES.get(_unit_code(header), 1.0)
    try:
        extent = Grid(stored[:3], affine).spacing * stored[:3]
    except ValueError as error:
        raise InputError(f"{path}: {error}. Convert it from DICOM again.") from error
    if extent.max() > MAX_EXTENT:
        raise InputError(
            f"{path}: spans {extent.max():.0f} mm; the limit is {MAX_EXTENT}. Check its voxel size."
        )
    turn = orientations.io_orientation(affine)
    shape = tuple(int(stored[axis]) for axis in np.argsort(turn[:, 0]))
    grid = Grid(shape, affine @ orientations.inv_ornt_aff(turn, stored[:3]))
    return NiftiFile(path, grid, math.prod(stored[3:]), _geometry_warnings(header), header, turn)


def write_volume(volume: Volume, path: Path) -> None:
    header = Nifti1Header()
    header.set_sform(volume.grid.affine, "aligned")
    header.set_qform(volume.grid.affine, "aligned")
    header.set_xyzt_units("mm")
    _write(header, volume.data, path)
