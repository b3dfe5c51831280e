"""Self-training: real scans become training heads, labelled by the networks so far."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import ndimage

from wetread.core.anatomy import Region, Tissue
from wetread.core.images import Fractions, Image, LabelMap, Uint8s
from wetread.core.sequences import Sequence
from wetread.core.study import Study
from wetread.mri.anatomy.alignment import align_study
from wetread.mri.anatomy.classes import FIRST_NUCLEUS, Structure
from wetread.mri.anatomy.labels import label_regions, label_tissues
from wetread.mri.anatomy.model import Anatomy, AnatomyModel
from wetread.mri.anatomy.segment import box_grid, segment_box
from wetread.mri.geometry import resample, resample_labels
from wetread.mri.simulate.heads import HEAD_GRID, Head, build_head

_VOTES = {Sequence.T1: 3.0, Sequence.T1C: 1.0, Sequence.FLAIR: 1.0, Sequence.T2: 1.0}
_STRUCTURE_OF_TISSUE = np.array(
    [Structure.OUTSIDE]
    + [Structure.__members__.get(tissue.name, Structure.WHITE_MATTER) for tissue in Tissue],
    np.uint8,
)


def _with_votes(anatomy: Anatomy, images: Mapping[Sequence, Image], model: AnatomyModel) -> Anatomy:
    """Each contrast shows other edges, so together they label better than any alone."""
    votes = {sequence: _VOTES.get(sequence, 0.3) for sequence in images}
    shares = [
        [opinion.data for opinion in segment_box(image, anatomy.pose, model.nuclei)]
        for image in images.values()
    ]
    mean = np.average(np.mean(shares, axis=1), axis=0, weights=list(votes.values()))
    return replace(anatomy, box=Fractions(mean.astype(np.float32), anatomy.box.grid))


def _structures(anatomy: Anatomy, reference: Image, given: LabelMap | None) -> Uint8s:
    grid = HEAD_GRID.moved(anatomy.pose)
    regions = label_regions(anatomy, grid) if given is None else resample_labels(given, grid)
    nothing = LabelMap(np.zeros(grid.shape, np.uint8), grid)
    structures: Uint8s = _STRUCTURE_OF_TISSUE[
        label_tissues(anatomy, resample(reference, grid), nothing).data
    ]
    ventricle = resample(anatomy.brain.of(Structure.VENTRICLE), grid).data > 0.3
    structures[ventricle & (structures == Structure.CSF)] = Structure.VENTRICLE
    window = grid.window_over(box_grid(anatomy.pose))
    around = [resample(anatomy.box.of(s), grid.cropped(window)).data for s in range(FIRST_NUCLEUS)]
    around[Structure.WHITE_MATTER] += 0.01  # what a nucleus gives up is white matter
    structures[window] = np.argmax(around, axis=0)
    for region in Region:
        # Atlases leave out the thin white laminae that run through a nucleus.
        whole = ndimage.binary_closing(regions.data[window] == region, iterations=2)
        structures[window][whole] = Structure[region.name]
    return structures


def head_from_scans(study: Study, model: AnatomyModel, given: LabelMap | None = None) -> Head:
    """`given` holds nuclei in the world of the study's first scan, and overrules the networks."""
    aligned = align_study(study, model)
    anatomy, images = aligned.anatomy, aligned.images
    if given is not None:
        given = given.moved(aligned.transform(next(iter(study.images))))
    structures = _structures(_with_votes(anatomy, images, model), images[aligned.reference], given)
    return build_head(LabelMap(structures, HEAD_GRID.moved(anatomy.pose)), anatomy.pose, images)
