"""Slices for pages: tall pictures of them, with outlines as SVG paths over it."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from contourpy import contour_generator
from numpy.typing import NDArray
from PIL import Image as Picture
from scipy import ndimage

from wetread.core.images import Floats, Mask, Uint8s, bounding_window
from wetread.pages.render import data_uri

Plane = Literal["axial", "coronal", "sagittal"]
# What is marked at the left and right edges. As in radiology, the patient's right is on the left.
_EDGES = {"axial": ("R", "L"), "coronal": ("R", "L"), "sagittal": ("A", "P")}
_AXES = {"axial": (2, 1, 0), "coronal": (1, 2, 0), "sagittal": (0, 2, 1)}
_TALLEST = 16_000  # pixels; Chromium enlarges a taller picture without smoothing it
TISSUE_COLOURS = ("#000000", "#27478a", "#8d8d8d", "#f2f2f2", "#f0b64f", "#6fcf97", "#b3785a")


@dataclass(frozen=True)
class Sheet:
    """Slice n is the rectangle from n * height downwards.

    Sizes are in the units of the outlines. The pictures may have finer pixels.
    """

    key: str
    label: str
    width: int
    height: int
    count: int
    edges: tuple[str, str]
    strips: tuple[tuple[int, int, str], ...]
    """The pictures, one under another: each one's first slice, number of slices and address."""
    outlines: Mapping[str, str]
    """An SVG path for each CSS class."""
    group: str = ""
    """Of sheets in several groups, the viewer shows one group at a time."""


def _as_slices(volume: NDArray[Any], plane: Plane) -> NDArray[Any]:
    """From axes right, front, top to slices, rows and columns."""
    return volume.transpose(_AXES[plane])[:, ::-1, ::-1]


def outline(mask: Mask, plane: Plane = "axial") -> str:
    slices, path = _as_slices(mask, plane), []
    stack, rows, columns = bounding_window(slices)
    for number in range(stack.start, stack.stop):
        if (part := slices[number, rows, columns]).any():
            smooth = ndimage.gaussian_filter(np.pad(part, 2).astype(np.float32), 0.6)
            corner = (columns.start - 1.5, number * slices.shape[1] + rows.start - 1.5)
            for line in contour_generator(z=smooth, line_type="Separate").lines(0.43):
                points = np.asarray(line)[::2] + corner
                steps = np.diff(points.round(1), axis=0).ravel()
                moves = " ".join(f"{step:.1f}" for step in steps)
                path.append(f"M{points[0, 0]:.1f} {points[0, 1]:.1f}l{moves or '0 0'}z")
    return "".join(path)


def _picture(pixels: Uint8s, palette: bytes) -> str:
    picture, buffer = Picture.fromarray(pixels), io.BytesIO()
    if palette:
        picture.putpalette(palette)
    picture.save(buffer, "png" if palette else "jpeg", quality=88)
    return data_uri(buffer.getvalue(), "image/png" if palette else "image/jpeg")


def _sheet(
    key: str,
    label: str,
    pixels: Uint8s,
    plane: Plane,
    outlines: Mapping[str, str],
    palette: bytes,
) -> Sheet:
    slices = _as_slices(pixels, plane)
    count, height, width = slices.shape
    per_strip = _TALLEST // height
    strips = []
    for first in range(0, count, per_strip):
        part = slices[first : first + per_strip]
        strips.append((first, len(part), _picture(part.reshape(-1, width), palette)))
    return Sheet(key, label, width, height, count, _EDGES[plane], tuple(strips), outlines)


def scan_sheet(
    key: str,
    label: str,
    voxels: Floats,
    shown: Mask,
    outlines: Mapping[str, str],
    plane: Plane = "axial",
    white: float | None = None,
) -> Sheet:
    """Only the `shown` voxels are drawn, which keeps the face out.

    `shown` has the outlines' shape. `voxels` may cover the same slices in finer pixels.
    Without `white`, the value that is drawn white is chosen from the voxels.
    """
    _, height, width = _as_slices(shown, plane).shape
    for axis, (coarse, fine) in enumerate(zip(shown.shape, voxels.shape, strict=True)):
        if fine != coarse:
            shown = shown.take((2 * np.arange(fine) + 1) * coarse // (2 * fine), axis)
    if white is None:
        sample = voxels[::3, ::3, ::2][shown[::3, ::3, ::2]]
        middle, top = np.percentile(sample, [60, 99.7]) if sample.size else (1.0, 1.0)
        white = max(float(top), 1.5 * float(middle), 1e-12)
    pixels = (np.clip(voxels * (255 / white), 0, 255) * shown).astype(np.uint8)
    return replace(_sheet(key, label, pixels, plane, outlines, b""), width=width, height=height)


def tissue_sheet(key: str, tissues: Uint8s, plane: Plane) -> Sheet:
    palette = bytes.fromhex("".join(colour[1:] for colour in TISSUE_COLOURS))
    return _sheet(key, "Tissues", tissues, plane, {}, palette)
