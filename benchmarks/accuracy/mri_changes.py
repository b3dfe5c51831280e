"""How well `changes` tells change from chance, beside a baseline that compares two outlines.

The baseline has the same alignment and detectors. It calls a lesion new or resolved if only one
outline has it, and larger or smaller if their volumes differ by a quarter.

The limits were chosen on ms_07, ms_19, ms_raw_19, ms_lesseg_14, ms_tabriz_4252 and 5755, and two
gliomas. The simulated parts use none of these.
"""

from collections import Counter
from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy import ndimage

from benchmarks.mri_data import matching, parser, read_image, truth_of
from tests.support import follow_ups
from wetread.core.changes import VoxelState
from wetread.core.errors import InputError
from wetread.core.images import Image, transform_points
from wetread.core.sequences import Sequence
from wetread.core.study import Study
from wetread.mri.analysis import search_study
from wetread.mri.changes.compare import compare_studies
from wetread.mri.changes.pairing import for_comparison
from wetread.mri.changes.voxels import parts_of, union
from wetread.mri.geometry import resample_labels
from wetread.mri.signal.detectors import LEARNED
from wetread.studies.opening import open_study
from wetread.workflows.mri.models import Models

WITH_FLAIR = (
    "ms_raw_01",
    "ms_raw_03",
    "ms_lesseg_18",
    "ms_isbi_01",
    "ms_tabriz_5074",
    "glioma_CBICA_ALU_1",
)
WHOLE = ("ms_raw_03", "ms_lesseg_18", "glioma_CBICA_APZ_1", "stroke_0009")
GLIOMAS = ("glioma_2013_20_1", "glioma_CBICA_AQT_1", "glioma_TCIA02_370_1")
WITH_MASKS = tuple(f"ms_lesseg_14_{date}" for date in ("first", "second", "third"))
WITHOUT_MASKS = (
    ("ms_raw_01", "ms_raw_01_later"),
    ("ms_raw_03_earlier", "ms_raw_03"),
    ("ms_raw_19_earlier", "ms_raw_19"),
)
PLAQUES, LEAST_DRAWN = 12, 30  # a drawn lesion under 30 voxels is not scored


class Bench:
    def __init__(self, data, models):
        self.data, self.models = data, models
        self.searched = lru_cache(8)(lambda *which: self.search(self.study(*which)))

    def folder(self, name):
        return matching(self.data, f"studies/{name}")[0]

    def study(self, name, *sequences):
        with open_study(self.folder(name)) as opened:
            images = opened.study.images
        study = Study({s: image for s, image in images.items() if s in (sequences or images)})
        return for_comparison(study, study)[1]

    def search(self, study):
        networks = self.models.detectors(s for s in LEARNED if s in study.images)
        return search_study(study, self.models.anatomy, networks)

    def compare(self, earlier, later):
        return compare_studies(earlier, later, self.models.anatomy.head)


def by_images(compared):
    """Each change, and its centre."""
    changed = [one for one in compared.changes.each if one.change != "stable"]
    return [(str(one.change), np.array(one.lesion.centre_mm)) for one in changed]


def outlines(compared):
    masks = [own for each in compared.subtractions.values() for own in each.signals.values()]
    return union(m.earlier & m.compared for m in masks), union(m.later & m.compared for m in masks)


def by_outlines(compared):
    (earlier, later), found = outlines(compared), []
    for window, part in parts_of(earlier | later, at_least=10):
        before, now = (np.count_nonzero(mask[window] & part) for mask in (earlier, later))
        centre = transform_points(
            compared.states.grid.cropped(window).affine, ndimage.center_of_mass(part)
        )
        if not (before and now):
            found.append(("new" if now else "resolved", centre))
        elif max(before, now) > 1.25 * min(before, now):
            found.append(("larger" if now > before else "smaller", centre))
    return found


METHODS = {"images": by_images, "outlines": by_outlines}


def painted_plaques(bench):
    """5 mm balls, 25% to 60% brighter than the white matter that they lie in."""
    for kind in follow_ups.RESCANS:
        counts = {method: Counter() for method in METHODS}
        for number, name in enumerate(WITH_FLAIR):
            earlier, rng = bench.searched(name, "flair"), np.random.default_rng([number, len(kind)])
            sites = follow_ups.plaque_sites(earlier, PLAQUES, rng)
            factors = np.linspace(1.25, 1.6, len(sites))
            painted = follow_ups.with_balls(earlier.aligned.images["flair"], sites, 5, factors)
            later, motion = follow_ups.rescanned(Study({Sequence.FLAIR: painted}), kind, rng)
            compared = bench.compare(earlier, bench.search(later))
            sites, grid = transform_points(motion, sites), later.images["flair"].grid
            covered = grid.indices_of(sites)[:, 2] < grid.shape[2] - 0.5 - 5 / grid.spacing[2]
            for method, count in counts.items():
                changes = METHODS[method](compared)
                near = [np.linalg.norm(sites - centre, axis=1) < 5 for _, centre in changes]
                new = [
                    own for own, (change, _) in zip(near, changes, strict=True) if change == "new"
                ]
                found, false = (
                    int((np.any(new, axis=0) & covered).sum()),
                    sum(not own.any() for own in near),
                )
                count.update(painted=int(covered.sum()), found=found, false=false)
                count["most false in a pair"] = max(count["most false in a pair"], false)
                if method == "images" and (false or found < covered.sum()):
                    print(f"  {name}: {found} of {covered.sum()}, and {false} false", flush=True)
        for method, count in counts.items():
            print(f"simulated, 5 mm plaques, {kind}, by {method}: {dict(count)}", flush=True)


def no_change(bench):
    """Every sequence of a study, scanned again."""
    for number, name in enumerate(WHOLE):
        for kind in follow_ups.RESCANS[number % 2 :: 2]:
            later, _ = follow_ups.rescanned(bench.study(name), kind, np.random.default_rng(number))
            compared = bench.compare(bench.searched(name), bench.search(later))
            false = {method: len(find(compared)) for method, find in METHODS.items()}
            print(f"simulated, no change, {name}, {kind}: false changes by {false}", flush=True)


def painted_tumors(bench):
    """A glioma swells or shrinks, and moves the brain around it. Or its core is cut out."""
    for name in GLIOMAS:
        study, truth = bench.study(name), truth_of(bench.folder(name))
        earlier, rng = bench.searched(name), np.random.default_rng(0)
        for scale in (1.15, 0.85):
            later, ratio = follow_ups.with_tumor_resized(study, truth, scale)
            later, _ = follow_ups.rescanned(later, "moved", rng)
            compared = bench.compare(earlier, bench.search(later))
            tumor = max(compared.changes.each, key=lambda one: one.lesion.volume_ml)
            drawn = [np.count_nonzero(mask) for mask in outlines(compared)]
            counts = {method: len(find(compared)) for method, find in METHODS.items()}
            print(
                f"simulated, {name} times {ratio:.2f}: {tumor.change}, times "
                f"{tumor.volumes.later / (tumor.volumes.earlier or np.nan):.2f} (by outlines "
                f"{drawn[1] / drawn[0]:.2f}); changes in all, of which one is true: {counts}",
                flush=True,
            )
        core = np.isin(resample_labels(truth, study.images["flair"].grid).data, (1, 4))
        left = 1 - 0.85 * ndimage.gaussian_filter(
            ndimage.binary_dilation(core, iterations=3).astype("f"), 1
        )
        cut = Study({s: Image(image.data * left, image.grid) for s, image in study.images.items()})
        later, _ = follow_ups.rescanned(cut, "another scanner", rng)
        changes = bench.compare(earlier, bench.search(later)).changes
        trends = Counter(str(one.change) for one in changes.each)
        print(
            f"simulated, {name} resected: {dict(trends)}; enhancing {changes.enhancing}", flush=True
        )


def painted_enhancement(bench):
    """5 mm balls that enhance by 40% to 80%, and show on no other sequence."""
    for name in GLIOMAS[:2]:
        earlier, rng = bench.searched(name), np.random.default_rng(1)
        sites, images = follow_ups.plaque_sites(earlier, 6, rng), dict(earlier.aligned.images)
        images[Sequence.T1C] = follow_ups.with_balls(
            images["t1c"], sites, 5, np.linspace(1.4, 1.8, 6)
        )
        later, motion = follow_ups.rescanned(Study(images), "moved", rng)
        each = bench.compare(earlier, bench.search(later)).changes.each
        told = np.reshape([one.change_mm for one in each if one.new_enhancement], (-1, 1, 3))
        near = np.linalg.norm(told - transform_points(motion, sites), axis=-1) < 5
        found, false = near.any(axis=0).sum(), (~near.any(axis=1)).sum()
        print(f"simulated, new enhancement, {name}: {found} of 6, and {false} false", flush=True)


def _against_masks(gained, before, now):
    """Of the lesions that only one mask has, those found; of the gains, those in a drawn lesion."""
    new = [
        (w, part) for w, part in parts_of(now, at_least=LEAST_DRAWN) if not before[w][part].any()
    ]
    found = sum(gained[window][part].any() for window, part in new)
    spots = [(now & ~before)[w][part].any() for w, part in parts_of(gained, at_least=LEAST_DRAWN)]
    dice = 2 * (gained & now & ~before).sum() / (gained.sum() + (now & ~before).sum())
    drawn = f"{sum(spots)} of {len(spots)} spots drawn"
    return f"{found} of {len(new)} whole lesions, {drawn}, Dice {dice:.2f}"


def real_pairs(bench):
    for names in (*combinations(WITH_MASKS, 2), *WITHOUT_MASKS):
        studies = for_comparison(*map(bench.study, names))
        compared = bench.compare(*map(bench.search, studies))
        print(f"real, {' to '.join(names)}: load {compared.changes.load}")
        for method, find in METHODS.items():
            print(f"  by {method}: {dict(Counter(change for change, _ in find(compared)))}")
        if names[0] in WITH_MASKS:
            first, second = (truth_of(bench.folder(name)) for name in names)
            first, states = first.moved(compared.pair.transform), compared.states
            before, now = (resample_labels(mask, states.grid).data > 0 for mask in (first, second))
            earlier, later = outlines(compared)
            print(f"  drawn load {before.sum() / 1000:.1f} to {now.sum() / 1000:.1f} mL")
            for method, gained, lost in (
                ("images", states.data == VoxelState.GAINED, states.data == VoxelState.LOST),
                ("outlines", later & ~earlier, earlier & ~later),
            ):
                print(f"  gained by {method}: {_against_masks(gained, before, now)}")
                print(f"  lost by {method}: {_against_masks(lost, now, before)}", flush=True)


def labelled_head(bench, number):
    [scan] = matching(bench.data, f"labelled/{number}/t1.nii.gz")
    return bench.search(Study({Sequence.T1: read_image(scan)}))


def rescanned_head(bench):
    compared = bench.compare(labelled_head(bench, 1003), labelled_head(bench, 1023))
    false = {method: len(find(compared)) for method, find in METHODS.items()}
    print(f"real, the rescanned head: false changes by {false}", flush=True)


def strangers(bench):
    with_flair = [bench.searched(name, "flair") for name in WITH_FLAIR]
    with_t1 = [labelled_head(bench, number) for number in (1000, 1001, 1002, 1006)]
    pairs, refused = [*combinations(with_flair, 2), *combinations(with_t1, 2)], 0
    for pair in pairs:
        try:
            bench.compare(*pair)
        except InputError as error:
            refused += "different patients" in str(error)
    print(f"real, two patients: {refused} of {len(pairs)} refused as such", flush=True)


PARTS = (
    painted_plaques,
    strangers,
    no_change,
    painted_tumors,
    painted_enhancement,
    real_pairs,
    rescanned_head,
)

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--part", action="append", choices=[part.__name__ for part in PARTS])
    arguments = options.parse_args()
    shared = Bench(arguments.data, Models.load(arguments.model))
    for each_part in PARTS:
        if each_part.__name__ in (arguments.part or [each_part.__name__]):
            each_part(shared)
