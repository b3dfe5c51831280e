"""How well `changes` tells change from chance, beside a baseline that compares two outlines.

The baseline has the same alignment and detectors. It calls a lesion new or resolved if only one
outline has it, and larger or smaller if their volumes differ by a quarter.
"""

from collections import Counter, defaultdict
from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy import ndimage

from benchmarks.mri_data import matching, parser, read_image, truth_of
from tests.support import follow_ups
from wetread.core.changes import VoxelState
from wetread.core.errors import InputError
from wetread.core.images import transform_points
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
GLIOMAS = ("glioma_2013_20_1", "glioma_CBICA_AQT_1")
WITH_MASKS = tuple(f"ms_lesseg_14_{date}" for date in ("first", "second", "third"))
WITHOUT_MASKS = (
    ("ms_raw_01", "ms_raw_01_later"),
    ("ms_raw_03_earlier", "ms_raw_03"),
    ("ms_raw_19_earlier", "ms_raw_19"),
)
COURSES = {"larger": (6, 9), "smaller": (9, 6), "resolved": (6, 0), "stable": (7, 7)}  # mm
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


def told_at(changes, sites):
    """The changes within 5 mm of each site, and the number that lie near none."""
    near = np.reshape(
        [np.linalg.norm(sites - at, axis=1) < 5 for _, at in changes], (-1, len(sites))
    )
    told = [
        {change for (change, _), own in zip(changes, column, strict=True) if own}
        for column in near.T
    ]
    return told, int((~near.any(axis=1)).sum())


def painted_plaques(bench):
    """5 mm balls, 25% to 60% brighter than the white matter that they lie in."""
    counts = defaultdict(Counter)
    for number, name in enumerate(WITH_FLAIR):
        earlier = bench.searched(name, "flair")
        flair = earlier.aligned.images["flair"]
        for kind in follow_ups.RESCANS:
            rng = np.random.default_rng([number, len(kind)])
            sites = follow_ups.plaque_sites(earlier, PLAQUES, rng)
            painted = follow_ups.with_balls(flair, sites, 5, np.linspace(1.25, 1.6, len(sites)))
            later, motion = follow_ups.rescanned(Study({Sequence.FLAIR: painted}), kind, rng)
            compared = bench.compare(earlier, bench.search(later))
            sites, grid = transform_points(motion, sites), later.images["flair"].grid
            covered = grid.indices_of(sites)[:, 2] < grid.shape[2] - 0.5 - 5 / grid.spacing[2]
            row = kind if flair.grid.spacing.max() <= 5 else "slices thicker than the plaque"
            for method, find in METHODS.items():
                told, false = told_at(find(compared), sites)
                found = int((covered & ["new" in own for own in told]).sum())
                count = counts[row, method]
                count.update(pairs=1, painted=int(covered.sum()), found=found, false=false)
                count["most false in a pair"] = max(count["most false in a pair"], false)
                if method == "images":
                    print(
                        f"  {name}, {kind}: {found} of {covered.sum()}, {false} false", flush=True
                    )
    for (row, method), count in counts.items():
        print(f"simulated, 5 mm plaques, {row}, by {method}: {dict(count)}", flush=True)


def painted_courses(bench):
    """Balls that are 50% brighter grow, shrink, vanish or stay, three of each."""
    counts = defaultdict(Counter)
    for number, (name, kind) in enumerate(zip(WITH_FLAIR, follow_ups.RESCANS[:3], strict=False)):
        plain, rng = bench.searched(name, "flair"), np.random.default_rng(number)
        sites, courses = follow_ups.plaque_sites(plain, PLAQUES, rng), 3 * list(COURSES)
        scans = 2 * [plain.aligned.images["flair"]]
        for site, course in zip(sites, courses, strict=True):
            scans = [
                follow_ups.with_balls(scan, [site], diameter, [1.5]) if diameter else scan
                for scan, diameter in zip(scans, COURSES[course], strict=True)
            ]
        earlier, later = (Study({Sequence.FLAIR: scan}) for scan in scans)
        later, motion = follow_ups.rescanned(later, kind, rng)
        compared = bench.compare(bench.search(earlier), bench.search(later))
        for method, find in METHODS.items():
            told, _ = told_at(find(compared), transform_points(motion, sites))
            for course, own in zip(courses, told, strict=True):
                counts[course, method][" and ".join(sorted(own)) or "no change"] += 1
    for (course, method), count in counts.items():
        print(f"simulated, {course} plaques, by {method}: {dict(count)}", flush=True)


def no_change(bench):
    """Every sequence of a study, scanned again."""
    for number, name in enumerate(WHOLE):
        for kind in follow_ups.RESCANS[number % 2 :: 2]:
            later, _ = follow_ups.rescanned(bench.study(name), kind, np.random.default_rng(number))
            compared = bench.compare(bench.searched(name), bench.search(later))
            false = {method: len(find(compared)) for method, find in METHODS.items()}
            print(f"simulated, no change, {name}, {kind}: false changes by {false}", flush=True)


def painted_tumors(bench):
    """A glioma swells or shrinks, and moves the brain around it. Or it is cut out, or is new."""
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
        labels = resample_labels(truth, study.images["flair"].grid).data
        cut = follow_ups.with_tumor_replaced(study, np.isin(labels, (1, 4)), follow_ups.fluid)
        healthy = follow_ups.with_tumor_replaced(study, labels > 0, follow_ups.white_matter)
        cut, healthy = (
            bench.search(follow_ups.rescanned(own, "moved", rng)[0]) for own in (cut, healthy)
        )
        for course, pair in (("resected", (earlier, cut)), ("appears", (healthy, earlier))):
            changes = bench.compare(*pair).changes
            tumor = max(changes.each, key=lambda one: one.lesion.volume_ml)
            print(
                f"simulated, {name} {course}: {tumor.change}, {tumor.volumes}; enhancing "
                f"{changes.enhancing}; in all {dict(Counter(str(o.change) for o in changes.each))}",
                flush=True,
            )


def painted_enhancement(bench):
    """5 mm balls that enhance by 40% to 80%, and show on no other sequence."""
    for name in GLIOMAS:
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


def real_pairs_on_t2(bench):
    for names in (WITH_MASKS[1:], *WITHOUT_MASKS[:2]):
        compared = bench.compare(*(bench.searched(name, "t2") for name in names))
        counts = {m: dict(Counter(c for c, _ in find(compared))) for m, find in METHODS.items()}
        print(f"real, T2 alone, {' to '.join(names)}: {counts}", flush=True)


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
    painted_courses,
    strangers,
    no_change,
    painted_tumors,
    painted_enhancement,
    real_pairs,
    real_pairs_on_t2,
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
