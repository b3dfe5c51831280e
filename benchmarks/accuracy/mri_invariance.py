"""Whether real studies keep their features when rescaled, reordered, mirrored or run again."""

import tempfile
from collections import Counter
from pathlib import Path

import nibabel
import numpy as np

import wetread
from benchmarks.mri_data import HELD_OUT, matching, parser

OTHER_SIDE = {"left": "right", "right": "left"}


def rescaled(image, rng):
    factor = np.float32(10 ** rng.uniform(-4, 4))
    return nibabel.Nifti1Image(image.get_fdata(dtype=np.float32) * factor, image.affine)


def reordered(image, rng):
    return image.as_reoriented(np.column_stack([rng.permutation(3), rng.choice([-1, 1], 3)]))


def mirrored(image, rng):
    affine = np.diag([-1, 1, 1, 1]) @ image.affine
    return nibabel.Nifti1Image(image.get_fdata(dtype=np.float32), affine)


def repeated(image, rng):
    return image


def outcome(study, model, sides):
    result = wetread.diagnose(study, model=model)
    flagged = {
        (signal, region.nucleus, sides.get(region.side, region.side))
        for signal, regions in result.flagged.items()
        for region in regions
    }
    known = {(name, value) for name, value in result.features.items() if value is not None}
    return {
        "features": known,
        "flagged nuclei and sides": flagged,
        "first diagnosis": {result.differential[0].diagnosis},
    }


def changed_outcome(study, change, model, rng):
    with tempfile.TemporaryDirectory() as folder:
        for path in sorted(study.glob("*.nii.gz")):
            change(nibabel.load(path), rng).to_filename(Path(folder) / path.stem)
        return outcome(folder, model, OTHER_SIDE if change is mirrored else {})


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", default=[""], help="starts of study names")
    arguments = options.parse_args()
    studies = [
        study
        for study in matching(arguments.data, "studies/*")
        if study.name in (*HELD_OUT, "glioma_ucsf") or study.name.startswith("stroke")
        if study.name.startswith(tuple(arguments.only))
    ]
    same, random = Counter(), np.random.default_rng(0)
    for study in studies:
        expected = outcome(study, arguments.model, {})
        for change in (rescaled, reordered, mirrored, repeated):
            for part, found in changed_outcome(study, change, arguments.model, random).items():
                same[change.__name__, part] += found == expected[part]
                if differences := found ^ expected[part]:
                    print(study.name, change.__name__, differences, flush=True)
    for (name, part), count in same.items():
        print(f"{name}, the same {part}: {count} of {len(studies)}")
