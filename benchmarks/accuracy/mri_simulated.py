"""Detection of SIMULATED lesions, in real heads that no network was trained on.

T1 and FLAIR are real where the head has them. GRE, DWI and ADC are always painted.
"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.mri_data import labelled_heads, matching, parser, read_image
from wetread.core.anatomy import NUCLEI, Region
from wetread.core.features import CLEAR_SIGNAL
from wetread.core.sequences import Sequence
from wetread.core.signal import Measurements, Signal
from wetread.core.study import Study
from wetread.mri.analysis import analyse
from wetread.mri.anatomy.guides import Guide
from wetread.mri.anatomy.learning.teaching import head_from_scans
from wetread.mri.features.extract import STATE_OF, ThresholdedSignal
from wetread.mri.features.thresholds import parse_thresholds
from wetread.mri.signal.detectors import LEARNED
from wetread.mri.simulate.lesions import KINDS, Change, SimulatedLesion, draw_lesion
from wetread.mri.simulate.study import PROTOCOL, Scanner
from wetread.workflows.mri.models import Models
from wetread.workflows.mri.reference_features import score_features

# Unseen heads with both T1 and FLAIR, and nothing in or near the nuclei.
HEALTHY = ("ms_raw_01", "glioma_CBICA_ATD_1", "glioma_CBICA_ALU_1")
# The true features leave out a change between half of this and this: a reader could go either way.
PLAIN_CHANGE = {"t1": 0.15, "flair": 0.2, "gre": 0.35, "t1c": 0.35, "dwi": 0.4}
THRESHOLDS = parse_thresholds()


def true_measurements(scanner, lesion, strictness):
    """What a perfect detector would measure, from the clean scans with and without the lesion."""
    change = {}
    for sequence in PROTOCOL:
        before = scanner.healthy(sequence)
        change[sequence] = lesion.applied(before, sequence) / np.maximum(before, 0.2) - 1
        change[sequence][lesion.share < 0.5] = 0
    change[Sequence.T1C] -= np.maximum(change[Sequence.T1], 0)
    change[Sequence.DWI] *= change[Sequence.ADC] < -0.2 * strictness
    shapes = scanner.shapes
    masks = {
        region: (shapes.guides.data[Guide[region.nucleus.upper()]] > 0.5)
        & ((shapes.x < 0) == (region.side == "left"))
        for region in Region
    }
    percent = {}
    for signal in STATE_OF:
        signed = change[signal.sequence] * (1 if signal.direction == 1 else -1)
        plain = signed > strictness * PLAIN_CHANGE[signal.sequence]
        scale = 100 / (2 if strictness == 1 else 0.5)
        percent[signal] = {region: scale * plain[mask].mean() for region, mask in masks.items()}
    return Measurements({region: mask.sum() / 1000 for region, mask in masks.items()}, percent)


def true_features(scanner, lesion):
    """Those that hold both on a strict reading (twice the threshold) and a lenient one (half)."""
    strict, lenient = (
        ThresholdedSignal(true_measurements(scanner, lesion, strictness), THRESHOLDS)
        .features()
        .values
        for strictness in (1, 0.5)
    )
    return {name: value for name, value in strict.items() if value == lenient[name]}


def measured(study, models, sequences=LEARNED):
    return analyse(study, models.anatomy, models.detectors({*LEARNED} & {*sequences})).measurements


def features(scanners, models, rounds):
    cases, kinds = [], [*KINDS, None] * rounds
    for number, kind in enumerate(kinds):
        scanner = scanners[number % len(scanners)]
        lesion = draw_lesion(kind, scanner.shapes) if kind else None
        clear = CLEAR_SIGNAL | dict.fromkeys([*NUCLEI, "bilateral", "symmetric"], "no")
        truth = true_features(scanner, lesion) if lesion else clear
        measurements = measured(scanner.scan(lesion), models)
        found = ThresholdedSignal(measurements, THRESHOLDS).features().values
        wrong = {
            name: (value, found[name]) for name, value in truth.items() if value != found[name]
        }
        print(kind, "(true, found):", wrong, flush=True)
        cases.append(((measurements, truth), THRESHOLDS))
    print(*score_features(cases), sep="\n")


def fires(scanner, models, share, signal, contrast, regions):
    """A flat change with hard edges, unlike any of the simulator's."""
    gains = {signal.sequence: 1 + (contrast if signal.direction == 1 else -contrast)}
    if signal is Signal.RESTRICTED_DIFFUSION:
        gains[Sequence.ADC] = 1 - contrast
    protocol = {name: PROTOCOL[name] for name in (Sequence.T1, *gains)}
    study = scanner.scan(SimulatedLesion((Change(share.astype(np.float32), gains),)), protocol)
    return set(regions) <= set(
        ThresholdedSignal(measured(study, models, gains), THRESHOLDS).regions_with(signal)
    )


def size_and_contrast(scanners, models, picture):
    signals = (Signal.T1_INCREASED, Signal.FLAIR_INCREASED, Signal.SUSCEPTIBILITY)
    diameters, contrasts = (5, 8, 12, 18), (0.15, 0.35, 0.6)
    figure = Figure((10, 3.2), layout="constrained")
    for axes, signal in zip(figure.subplots(1, 3, sharey=True), signals, strict=True):
        for contrast in contrasts:
            rates = []
            for diameter in diameters:
                hits = []
                for scanner in scanners:
                    at = scanner.shapes
                    ball = (at.x + 12) ** 2 + (at.y + 14) ** 2 + at.z**2 < (diameter / 2) ** 2
                    hits.append(
                        fires(scanner, models, ball, signal, contrast, [Region.LEFT_THALAMUS])
                    )
                rates.append(round(100 * np.mean(hits)))
            print(signal, contrast, rates, flush=True)
            axes.plot(diameters, rates, "o-", label=f"{contrast:.0%} contrast", alpha=0.8)
        axes.set(title=signal.label, xlabel="Diameter, mm", xticks=diameters)
    figure.axes[0].set_ylabel("Detected, %")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right")
    figure.suptitle(f"Simulated spheres in the left thalamus of {len(scanners)} unseen heads")
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", default=["features", "plot"])
    options.add_argument("--rounds", type=int, default=3, help="studies of each kind")
    options.add_argument("--picture", type=Path, default="detection.png")
    arguments = options.parse_args()
    loaded, rng, heads = Models.load(arguments.model), np.random.default_rng(0), []
    folders = [path for path in matching(arguments.data, "studies/*") if path.name in HEALTHY]
    for folder in folders + labelled_heads(arguments.data)[:2]:
        scans = {
            s: read_image(p)
            for s in (Sequence.T1, Sequence.FLAIR)
            if (p := folder / f"{s}.nii.gz").exists()
        }
        heads.append(Scanner(rng, head_from_scans(Study(scans), loaded.anatomy)))
    if "features" in arguments.only:
        features(heads, loaded, arguments.rounds)
    if "plot" in arguments.only:
        size_and_contrast(heads[:3], loaded, arguments.picture)
