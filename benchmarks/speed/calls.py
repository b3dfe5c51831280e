"""The calls that are timed in a fresh process: calls.py FUNCTION JSON_ARGUMENTS.

Each imports only what it needs, and returns the seconds and processor seconds of its timed part.
"""

import csv
import json
import os
import sys
import time
from pathlib import Path

import wetread


def clocked(work):
    start, cpu = time.perf_counter(), time.process_time() + sum(os.times()[2:4])
    work()
    return time.perf_counter() - start, time.process_time() + sum(os.times()[2:4]) - cpu


def api(name, arguments, options):
    function = getattr(wetread, name)
    return clocked(lambda: function(*arguments, **options))


def read_rows(table):
    with open(table, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _features(table):
    typed = (
        {name: row[name] for name in row.keys() - {"id", "diagnosis"}} for row in read_rows(table)
    )
    return list(map(wetread.Features.parse, typed))


def rank_in_memory(table):
    rows, differential = read_rows(table), wetread.differential
    return clocked(lambda: differential(rows))


def label_frame(table):
    import polars as pl

    frame, label = pl.read_csv(table), wetread.label
    return clocked(lambda: label(frame))


def naive_bayes(table):
    cases, loaded, differential = (
        _features(table),
        wetread.load_table("deep_gray"),
        wetread.differential,
    )
    return clocked(lambda: differential(cases, table=loaded, method="naive"))


def pgmpy(table):
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

    from wetread.diagnoses.evidence import Cases

    cases, table = _features(table), wetread.load_table("deep_gray")
    size = len(table.keys)
    network = DiscreteBayesianNetwork([("diagnosis", name) for name in table.features])
    network.add_cpds(TabularCPD("diagnosis", size, table.priors("equal")[:, None]))
    for name, feature in table.features.items():
        network.add_cpds(
            TabularCPD(name, len(feature.states), table.overall(name).T, ["diagnosis"], [size])
        )
    engine = VariableElimination(network)

    def rank():
        weights = Cases.of(table, cases).weights(table)
        for at in range(len(cases)):
            seen = {name: int(w[at].argmax()) for name, w in weights.items() if w[at].sum() == 1}
            engine.query(["diagnosis"], seen, show_progress=False)

    return clocked(rank)


def scikit_learn(table):
    from benchmarks.speed.reports import peer

    return peer(Path(table))


def _aligned(study):
    from wetread.mri.anatomy.alignment import align_study
    from wetread.mri.anatomy.model import AnatomyModel
    from wetread.studies.opening import open_study

    with open_study(Path(study)) as opened:
        return align_study(opened.study, AnatomyModel.shipped())


def detectors(study):
    from wetread.mri.signal.detect import detect_signal
    from wetread.mri.signal.detectors import LEARNED
    from wetread.workflows.mri.models import Models

    aligned, loaded = _aligned(study), Models({}).detectors(LEARNED)
    return clocked(lambda: detect_signal(aligned, loaded))


def papers_networks(study):
    """Untrained, which takes the same time."""
    from wetread.core.sequences import Sequence
    from wetread.mri.networks.export import to_onnx
    from wetread.mri.networks.runtime import Network
    from wetread.mri.networks.unet import UNet
    from wetread.mri.signal.detectors import by_network
    from wetread.mri.signal.inputs import detection_grid, flattened, posed_guides
    from wetread.mri.signal.learning.recipes import PAPER_RECIPE

    aligned, plan = _aligned(study), PAPER_RECIPE.plan(Sequence.FLAIR, 1, None, fine_tuning=False)
    network = Network(to_onnx(UNet(plan.architecture), plan))
    grid = detection_grid(aligned.anatomy, 1.0, plan.architecture.multiple)
    guides, names = posed_guides(aligned.anatomy, grid), (Sequence.T1, Sequence.FLAIR, Sequence.GRE)
    scans = [flattened(aligned.images[name], aligned.shading(name), grid) for name in names]
    return clocked(lambda: [by_network(network, scan, None, guides) for scan in scans])


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
