"""An axial picture of the nuclei, or of a lesion elsewhere, for a PACS."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Picture
from PIL import ImageDraw, ImageFont
from scipy import ndimage

from wetread.core.anatomy import Region
from wetread.core.images import Floats, Image, LabelMap, Mask, Uint8s, bounding_window
from wetread.core.signal import Direction

NUCLEUS_COLOURS = {
    "caudate": (127, 214, 164),
    "putamen": (245, 215, 110),
    "pallidum": (210, 168, 255),
    "thalamus": (108, 182, 255),
}
SIGNAL_COLOURS = {Direction.INCREASED: (255, 92, 87), Direction.DECREASED: (47, 240, 230)}
_SIZE, _PIXEL = 640, 0.2  # pixels, and mm
_AROUND = 20  # mm; nothing farther from the subject is drawn, which keeps the face out
# A lesion elsewhere is the subject if it is this large, and less than this share is in the nuclei.
_LESION_ML, _IN_NUCLEI = 0.5, 0.1


def _edge(inside: Mask) -> Mask:
    """Its outer two pixels."""
    core = np.pad(inside, 2)
    for _ in range(2):
        core = (
            core[1:-1, 1:-1] & core[2:, 1:-1] & core[:-2, 1:-1] & core[1:-1, 2:] & core[1:-1, :-2]
        )
    return inside & ~core


def _largest_piece(plane: Mask) -> Mask:
    pieces, _ = ndimage.label(plane)
    largest: Mask = pieces == np.bincount(pieces[plane]).argmax()
    return largest


def _by_level(mask: Mask) -> NDArray[np.intp]:
    """How many voxels it has at each level."""
    return np.bincount(np.flatnonzero(mask) % mask.shape[2], minlength=mask.shape[2])


def _interpolation(places: Floats, size: int) -> Floats:
    """The matrix that interpolates a line of `size` voxels at `places`."""
    weights: Floats = np.maximum(1 - np.abs(places[:, None] - np.arange(size)), 0)
    return weights.astype(np.float32)


def key_image(
    image: Image, regions: LabelMap, abnormal: LabelMap, title: str, notice: str
) -> Uint8s:
    """RGB, at the level with most abnormal signal: in the nuclei, or else in a lesion elsewhere.

    With neither, it is the level with most of the nuclei.
    """
    subject, found = regions.data > 0, abnormal.data > 0
    in_all, in_nuclei = _by_level(found), _by_level(subject & found)
    elsewhere_ml = (in_all.sum() - in_nuclei.sum()) * image.grid.voxel_volume / 1000
    if elsewhere_ml >= _LESION_ML and in_nuclei.sum() < _IN_NUCLEI * in_all.sum():
        level = int(in_all.argmax())
        subject = np.zeros_like(found)
        subject[..., level] = _largest_piece(found[..., level])
    else:
        level = int(np.argmax(in_nuclei if in_nuclei.any() else _by_level(subject)))
    # As in radiology, the front is up and the patient's right is on the left.
    steps = -(np.arange(_SIZE) - (_SIZE - 1) / 2) * _PIXEL
    window, spacing = bounding_window(subject), image.grid.spacing
    columns, rows = (
        _interpolation((part.start + part.stop - 1) / 2 + steps / step, size)
        for part, step, size in zip(window[:2], spacing[:2], image.grid.shape[:2], strict=True)
    )

    def enlarged(plane: Floats | Mask) -> Floats:
        large: Floats = rows @ plane.T.astype(np.float32) @ columns.T
        return large

    voxels, outside = enlarged(image.data[..., level]), enlarged(subject[..., level]) < 0.5
    shown = ndimage.distance_transform_edt(outside) * _PIXEL < _AROUND
    middle, top = np.percentile(voxels[shown], [60, 99.7])
    gray = np.clip(voxels * 255 / max(top, 1.5 * middle, 1e-12), 0, 255)
    pixels = np.repeat(gray[..., None], 3, axis=2).astype(np.uint8)
    for nucleus, colour in NUCLEUS_COLOURS.items():
        pair = np.isin(regions.data[..., level], Region.pair(nucleus))
        pixels[_edge(enlarged(pair) > 0.5)] = colour
    for direction, colour in SIGNAL_COLOURS.items():
        pixels[_edge(enlarged(abnormal.data[..., level] == direction) > 0.5)] = colour
    picture = Picture.fromarray(pixels * shown[..., None])
    draw, small, large = ImageDraw.Draw(picture), *map(ImageFont.load_default, (15, 22))
    draw.text((10, 8), title, "white", large)
    draw.text((10, _SIZE / 2), "R", "white", large, "lm")
    draw.text((_SIZE - 10, _SIZE / 2), "L", "white", large, "rm")
    legend = {**NUCLEUS_COLOURS, **{way.name.lower(): c for way, c in SIGNAL_COLOURS.items()}}
    for place, (name, colour) in enumerate(legend.items()):
        draw.text((10 + 100 * place, _SIZE - 46), name, colour, small)
    draw.text((10, _SIZE - 24), notice, "orange", small)
    return np.asarray(picture)
