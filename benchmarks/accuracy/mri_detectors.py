"""Every lesion detector on every kind of real lesion, beside its rule and a plain threshold."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy import ndimage

from benchmarks.mri_data import HELD_OUT, healthy_people, matching, parser, truth_of
from wetread.core.images import Image
from wetread.core.sequences import Sequence
from wetread.metrics.masks import dice
from wetread.mri.anatomy.alignment import align_study
from wetread.mri.anatomy.guides import Guide, guides_of
from wetread.mri.anatomy.intensity import robust_spread
from wetread.mri.geometry import resample
from wetread.mri.signal.detect import detect_signal
from wetread.mri.signal.detectors import LEARNED
from wetread.mri.signal.inputs import detection_grid, flattened
from wetread.studies.opening import open_study
from wetread.workflows.mri.models import Models

ENHANCING_LABEL, LEAST_LESION_ML, PLAIN_Z = 4, 0.1, 2.5
DARK = (Sequence.T1, Sequence.GRE)


def plain_threshold(aligned, sequence):
    """Brain tissue that lies 2.5 robust deviations from its median, on the usual side."""
    image, grid = aligned.images[sequence], detection_grid(aligned.anatomy, 1.5, 1)
    flat = flattened(image, aligned.shading(sequence), grid)
    tissue = (guides_of(aligned.anatomy, grid).data[Guide.TISSUE] > 0.5) & (flat != 0)
    scores = (flat - np.median(flat[tissue])) / robust_spread(flat[tissue]) * tissue
    scores = -scores if sequence in DARK else scores
    return resample(Image(scores.astype(np.float32), grid), image.grid).data > PLAIN_Z


def drawn_mask(folder, study, aligned, sequence):
    """The publishers' mask on the sequence's grid. After contrast, only what enhances."""
    truth = truth_of(folder)
    if truth is None or (sequence is Sequence.T1C and not folder.name.startswith("glioma")):
        return None
    mask = truth.data == ENHANCING_LABEL if sequence is Sequence.T1C else truth.data > 0
    on = next((s for s in aligned.images if study.images[s].grid.matches(truth.grid)), sequence)
    drawn = Image(mask.astype(np.float32), truth.grid).moved(aligned.transform(on))
    return resample(drawn, aligned.images[sequence].grid).data > 0.5


def score(found, drawn, voxel_ml):
    row = {"outlined mL": found.sum() * voxel_ml}
    if drawn is not None and drawn.any():
        pieces, _ = ndimage.label(drawn, np.ones((3, 3, 3)))
        lesions = np.flatnonzero(np.bincount(pieces[drawn]) * voxel_ml > LEAST_LESION_ML)
        touched = np.isin(lesions, pieces[found]).sum()
        row |= {"Dice": dice(found, drawn), "touched": touched, "lesions": len(lesions)}
    return row


def rows_of(folder, models):
    with open_study(folder) as opened:
        study, aligned = opened.study, align_study(opened.study, models.anatomy)
    # T2 is searched only where there is no FLAIR, so it is scored in a study without one.
    others = {name: image for name, image in aligned.images.items() if name is not Sequence.T2}
    parts = [others] + [{name: aligned.images[name]} for name in aligned.images.keys() - others]
    for images in parts:
        part = replace(aligned, images=images)
        signals = {
            "network": detect_signal(part, models.detectors(LEARNED)),
            "rule": detect_signal(part, {}),
        }
        for sequence in dict.fromkeys(signal.sequence for signal in signals["network"].maps):
            grid = images[sequence].grid
            found = {name: each.labels(sequence, grid).data > 0 for name, each in signals.items()}
            found["threshold"] = plain_threshold(aligned, sequence)
            drawn = drawn_mask(folder, study, aligned, sequence)
            for detector, mask in found.items():
                yield sequence, detector, score(mask, drawn, grid.voxel_volume / 1000)


def summary(rows):
    volumes = [row["outlined mL"] for row in rows]
    text = f"n {len(rows)}, outlined mL: median {np.median(volumes):.2f}, most {max(volumes):.2f}"
    if scored := [row for row in rows if "Dice" in row]:
        scores = [row["Dice"] for row in scored]
        touched, lesions = (sum(row[key] for row in scored) for key in ("touched", "lesions"))
        text += f"; Dice of {len(scores)}: mean {np.mean(scores):.3f}, median "
        text += f"{np.median(scores):.3f}; touched {touched} of {lesions} lesions over 0.1 mL"
    return text


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--all", action="store_true", help="also the studies trained on")
    arguments = options.parse_args()
    loaded, groups = Models.load(arguments.model), defaultdict(list)
    volunteers = healthy_people(arguments.data)
    for path in matching(arguments.data, "studies/*") + volunteers:
        healthy = path in volunteers
        unseen = healthy or path.name in HELD_OUT
        kind = "healthy" if healthy else path.name.split("_")[0]
        for sequence, detector, row in rows_of(path, loaded) if unseen or arguments.all else ():
            print(path.name, sequence, detector, {k: round(float(v), 2) for k, v in row.items()})
            groups["never trained on" if unseen else "trained on", kind, sequence, detector] += [
                row
            ]
    for group in sorted(groups):
        print(*group, summary(groups[group]), sep=" | ")
