"""SIMULATED changes, painted into real scans: small balls, pairs of nuclei, and subdural blood.

They are flat and hard-edged, unlike those that the networks were trained on. No network was trained
on these scans, but for the one real SWI.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy import ndimage

from benchmarks.mri_data import matching, parser
from wetread.core.anatomy import NUCLEI, Region
from wetread.core.images import Grid, Image, transform_points
from wetread.core.sequences import Sequence
from wetread.core.signal import Signal
from wetread.core.study import Study
from wetread.mri.anatomy.alignment import align_study
from wetread.mri.anatomy.classes import NUCLEUS_CHANNELS, Structure
from wetread.mri.anatomy.labels import label_regions
from wetread.mri.anatomy.model import AnatomyModel
from wetread.mri.geometry import resample, scanned_part, translation
from wetread.mri.signal.detect import detect_signal
from wetread.mri.signal.detectors import LEARNED
from wetread.mri.signal.inputs import COMPANIONS, detection_grid
from wetread.studies.opening import open_study
from wetread.workflows.mri.models import Models

GLIOMAS = ("glioma_CBICA_ATD_1", "glioma_CBICA_ALU_1")
SCANS = {
    Sequence.FLAIR: (*GLIOMAS, "ms_lesseg_18", "ms_raw_01"),
    Sequence.T1: (*GLIOMAS, "ms_lesseg_18", "ms_raw_01"),
    Sequence.T1C: GLIOMAS,
    Sequence.DWI: ("stroke_0009", "dcm_qa_canon", "dcm_qa_xa30"),
    Sequence.GRE: ("glioma_ucsf",),
}
BALL_GAINS = {Sequence.FLAIR: 1.5, Sequence.T1C: 1.6, Sequence.DWI: 1.8, Sequence.GRE: 0.3}
BALLS_OF_EACH, APART_MM = 5, 16
STRUCTURES = {
    "cortex": (Structure.CORTEX,),
    "nuclei": NUCLEUS_CHANNELS,
    "brainstem": (Structure.BRAINSTEM,),
    "cerebellum": (Structure.CEREBELLUM,),
}
IN_WHITE_MATTER = {"white matter": (3, 4, 5, 7) * BALLS_OF_EACH}
ELSEWHERE = dict.fromkeys(STRUCTURES, (7,) * BALLS_OF_EACH)
CHANGE, FOUND_SHARE = 0.35, 0.2
WITH_SKULL = ("ms_raw_01", "ms_raw_03", "ms_isbi_02", "ms_tabriz_5074")
SUBDURAL_MM, SUBDURAL_LEVEL = (3, 5, 8), 1.8


def changed(aligned, sequence, share, gain):
    """The sequence alone, or with its companion, and brighter or darker by `gain` in `share`."""
    image = aligned.images[sequence]
    images = {sequence: Image(image.data * (1 + (gain - 1) * share), image.grid)}
    if (name := COMPANIONS.get(sequence)) in aligned.images:
        images[name] = other = aligned.images[name]
        if name is Sequence.ADC:
            falls = CHANGE * resample(Image(share, image.grid), other.grid).data
            images[name] = Image(other.data * (1 - falls), other.grid)
    return replace(aligned, images=images)


def outlines(aligned, sequence, networks):
    return detect_signal(aligned, networks).labels(sequence, aligned.images[sequence].grid).data


def clear_places(aligned, sequence, networks, wanted):
    """For each name and diameter, a place in that structure, apart from the others and clear of
    what is outlined in the scan as it is. A structure may hold fewer than are wanted."""
    brain, scan = aligned.anatomy.brain, aligned.images[sequence]
    as_it_is = outlines(changed(aligned, sequence, np.zeros_like(scan.data), 1), sequence, networks)
    ill = resample(Image((as_it_is > 0).astype(np.float32), scan.grid), brain.grid).data > 0
    scanned = ndimage.binary_erosion(scanned_part(scan, brain.grid))
    clear = scanned & ~ndimage.binary_dilation(ill, None, 3)
    rng, places = np.random.default_rng(0), []
    for name, diameters in wanted.items():
        inside = brain.of(*STRUCTURES.get(name, [Structure.WHITE_MATTER])).data > 0.85
        left = list(diameters)
        for place in rng.permutation(
            transform_points(brain.grid.affine, np.argwhere(inside & clear))
        ):
            if left and all(np.linalg.norm(place - p) > APART_MM for p in places):
                places.append(place + rng.uniform(-1, 1, 3))
                yield name, left.pop(0), places[-1]


def ball(grid, centre, diameter):
    """A window of `grid`, and the share of each of its voxels that the ball fills."""
    fine = Grid.centred((48, 48, 48), 0.5, translation(centre))
    inside = np.linalg.norm(np.indices(fine.shape) - 23.5, axis=0) * 0.5 < diameter / 2
    window = grid.window_over(fine)
    parts = grid.cropped(window).binned(1 / np.ceil(2 * grid.spacing))
    drawn = resample(Image(inside.astype(np.float32), fine), parts)
    return window, resample(drawn, grid.cropped(window)).data


def balls_found(aligned, sequence, networks, wanted):
    grid = aligned.images[sequence].grid
    balls = [
        (f"{sequence} balls of {diameter} mm in the {name}", *ball(grid, place, diameter))
        for name, diameter, place in clear_places(aligned, sequence, networks, wanted)
    ]
    share = np.zeros(grid.shape, np.float32)
    for _, window, inside in balls:
        share[window] += inside
    found = outlines(changed(aligned, sequence, share, BALL_GAINS[sequence]), sequence, networks)
    for what, window, inside in balls:
        yield what, found[window][inside > inside.max() / 2].any()


def nuclei_found(aligned, sequence, networks):
    regions = label_regions(aligned.anatomy, aligned.images[sequence].grid).data
    for signal in Signal:
        if signal.sequence is sequence and signal is not Signal.BRIGHT_DWI:
            for nucleus in NUCLEI:
                pair = np.isin(regions, Region.pair(nucleus))
                gain = 1 + CHANGE if signal.direction == 1 else 1 - CHANGE
                study = changed(aligned, sequence, pair.astype(np.float32), gain)
                share = (outlines(study, sequence, networks)[pair] == signal.direction).mean()
                yield f"{signal} in the {nucleus}", share > FOUND_SHARE


def with_subdural(aligned, thickness):
    """The FLAIR alone, with a bright crescent over the right convexity, and its voxels."""
    scan, anatomy = aligned.images[Sequence.FLAIR], aligned.anatomy
    grid = detection_grid(anatomy, 1.0, 1)
    inside = resample(anatomy.brain.of(Structure.OUTSIDE), grid).data < 0.5
    inside &= resample(Image(np.ones(anatomy.brain.grid.shape), anatomy.brain.grid), grid).data > 0
    depth = ndimage.distance_transform_edt(np.pad(inside, 1))[1:-1, 1:-1, 1:-1]
    centre = grid.indices_of(transform_points(anatomy.pose, np.array([55.0, -10, 35])))
    away = np.linalg.norm(np.indices(grid.shape) - centre.reshape(3, 1, 1, 1), axis=0)
    crescent = inside & (depth <= thickness * (1 - (away / 60) ** 4))
    share = resample(Image(crescent.astype(np.float32), grid), scan.grid).data
    ones = Image(np.ones_like(scan.data), scan.grid)
    blood = SUBDURAL_LEVEL / aligned.shading(Sequence.FLAIR).removed_from(ones).data
    voxels = np.where(share > 0, scan.data + share * (blood - scan.data), scan.data)
    return Image(voxels, scan.grid), share > 0.5


def subdurals_found(aligned, networks):
    """The anatomy is found anew, since the blood can mislead it."""
    for thickness in SUBDURAL_MM:
        scan, crescent = with_subdural(aligned, thickness)
        anew = align_study(Study({Sequence.FLAIR: scan}), AnatomyModel.shipped())
        share = (outlines(anew, Sequence.FLAIR, networks)[crescent] > 0).mean()
        yield f"flair subdural of {thickness} mm", share > FOUND_SHARE


def report(aligned_study, networks):
    hits = defaultdict(list)
    trials = [subdurals_found(aligned_study(name), networks) for name in WITH_SKULL]
    for sequence, names in SCANS.items():
        trials += [nuclei_found(aligned_study(name), sequence, networks) for name in names]
        for wanted in (IN_WHITE_MATTER, ELSEWHERE) if sequence in BALL_GAINS else ():
            trials += [balls_found(aligned_study(n), sequence, networks, wanted) for n in names]
    for what, found in chain(*trials):
        hits[what].append(found)
    for what, found in hits.items():
        print(f"{what}: {sum(found)} of {len(found)}", flush=True)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--rule", action="store_true", help="the plain rules, as a baseline")
    arguments = options.parse_args()
    models, studies = Models.load(arguments.model), {}
    for folder in matching(arguments.data, "studies/*") + matching(arguments.data, "dicom/*"):
        if any(folder.name in names for names in (WITH_SKULL, *SCANS.values())):
            with open_study(folder) as opened:
                studies[folder.name] = align_study(opened.study, models.anatomy)
    report(studies.get, {} if arguments.rule else models.detectors(LEARNED))
