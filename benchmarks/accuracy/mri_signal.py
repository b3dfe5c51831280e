"""Abnormal signal in the nuclei, and the differential, on real studies."""

import numpy as np
from scipy import ndimage

from benchmarks.accuracy.mri_detectors import drawn_mask
from benchmarks.mri_data import HELD_OUT, healthy_people, matching, parser, truth_of
from wetread.core.anatomy import NUCLEI, Region
from wetread.core.errors import UnusableScanError
from wetread.core.images import bounding_window
from wetread.core.sequences import Sequence
from wetread.core.signal import Signal
from wetread.mri.analysis import analyse
from wetread.mri.features.extract import ThresholdedSignal
from wetread.mri.features.remarks import image_detail
from wetread.mri.features.thresholds import parse_thresholds
from wetread.mri.signal.detectors import LEARNED
from wetread.studies.opening import open_study
from wetread.workflows.differential.rank import assess
from wetread.workflows.mri.models import Models

FAR_MM, SPARED_PERCENT, INVADED_PERCENT, ENHANCING_LABEL = 5, 2, 10, 4


def most_of_a_nucleus(mask, regions):
    return max(100 * mask[regions == region].mean() for region in Region)


def distance_to_nuclei(mask, regions):
    window = bounding_window(regions.data > 0, margin=12)
    distance = ndimage.distance_transform_edt(regions.data[window] == 0, regions.grid.spacing)
    return distance[mask[window]].min(initial=np.inf)


def drawn_share(folder, study, analysis):
    """The most of any nucleus that drawn plaques or infarcts fill; None without a mask."""
    sequence = Sequence.DWI if Sequence.DWI in analysis.regions else Sequence.FLAIR
    if sequence not in analysis.regions:
        return None
    drawn = drawn_mask(folder, study, analysis.aligned, sequence)
    return None if drawn is None else most_of_a_nucleus(drawn, analysis.regions[sequence].data)


def run(folder, models):
    with open_study(folder) as opened:
        analysis = analyse(opened.study, models.anatomy, models.detectors(LEARNED))
    reading = ThresholdedSignal(analysis.measurements, parse_thresholds())
    features = reading.features()
    assessment = assess(features, detail=image_detail(analysis, reading))
    volunteer = folder.parent.name in ("labelled", "dicom")
    row = {
        "name": folder.name,
        "flagged": any(features.values[nucleus] == "yes" for nucleus in NUCLEI),
        "top": [candidate.diagnosis for candidate in assessment.ranking[:3]],
        "healthy": folder.name.startswith("ms_raw") or volunteer,
        "unseen": folder.name in HELD_OUT or volunteer,
    }
    if folder.name.startswith("glioma") and (mask := truth_of(folder)):
        truth, regions = mask.data, analysis.regions[Sequence.FLAIR]
        row |= {
            "healthy": distance_to_nuclei(truth > 0, regions) > FAR_MM,
            "invaded": most_of_a_nucleus(truth > 0, regions.data),
            "enhancing": most_of_a_nucleus(truth == ENHANCING_LABEL, regions.data),
            "enhancement": features.values["enhancement"] == "yes",
            "flair": features.values["flair"] == "increased",
        }
    elif (drawn := drawn_share(folder, opened.study, analysis)) is not None:
        row["healthy"] = drawn < SPARED_PERCENT
    percent = analysis.measurements.percent
    signals = [
        f"{signal}: " + ", ".join(f"{r.key} {percent[signal][r]:.0f}%" for r in found)
        for signal in Signal
        if signal in analysis.signal.maps and (found := reading.regions_with(signal))
    ]
    figures = [f"{key} {value:.2f}" for key, value in row.items() if isinstance(value, float)]
    elsewhere = [
        f"{e['signal']} {e['volume_ml']} mL elsewhere" for e in analysis.lesions.elsewhere()
    ]
    print(
        folder.name,
        *figures,
        "spared" if row["healthy"] else "",
        row["top"],
        *signals,
        *elsewhere,
        analysis.dropped,
        sep=" | ",
        flush=True,
    )
    return row


def count(title, rows, hit):
    print(f"  {title}: {sum(map(bool, map(hit, rows)))} of {len(rows)}")


def summarise(rows):
    gliomas = [row for row in rows if "invaded" in row]
    invaded = [row for row in gliomas if row["invaded"] >= INVADED_PERCENT]
    count(
        "no deep gray disease, nothing flagged",
        [r for r in rows if r["healthy"]],
        lambda r: not r["flagged"],
    )
    count("invaded, increased FLAIR", invaded, lambda row: row["flair"])
    count(
        "invaded, a glioma in the top three", invaded, lambda row: "glioma" in " ".join(row["top"])
    )
    count(
        "enhancing in a nucleus, found",
        [r for r in gliomas if r["enhancing"] >= 5],
        lambda r: r["enhancement"],
    )
    count(
        "not enhancing there, not found",
        [r for r in gliomas if not r["enhancing"]],
        lambda r: not r["enhancement"],
    )


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", default=[""], help="starts of study names")
    arguments = options.parse_args()
    loaded, results = Models.load(arguments.model), []
    for study in matching(arguments.data, "studies/*") + healthy_people(arguments.data):
        if study.name.startswith(tuple(arguments.only)):
            try:
                results.append(run(study, loaded))
            except UnusableScanError as error:
                print(study.name, "refused:", error)
    for heading, unseen in (("Never trained on", True), ("Trained on", False)):
        print(heading)
        summarise([row for row in results if row["unseen"] == unseen])
