"""Put the MRI networks into the 8-bit form in which they are shipped.

    python scripts/quantise_networks.py DATA -o src/wetread/mri/networks/weights [--model FOLDER]

Each layer's scale is set by the values that reach it in a few studies, real and simulated.
None of them is held out. With --model, your own networks take the place of the shipped ones.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from wetread.core.images import Floats
from wetread.core.sequences import Sequence
from wetread.core.study import Study
from wetread.mri.analysis import search_study
from wetread.mri.networks.quantise import to_8_bits
from wetread.mri.networks.runtime import Network
from wetread.mri.signal.detectors import LEARNED
from wetread.mri.simulate.demo_head import demo_head
from wetread.mri.simulate.hemispheric import HEMISPHERIC_KINDS
from wetread.mri.simulate.lesions import KINDS, SimulatedLesion
from wetread.mri.simulate.study import PROTOCOL, Scanner
from wetread.studies.opening import open_study
from wetread.workflows.mri.models import Models

REAL = (
    "glioma_ucsf",
    "glioma_CBICA_AME_1",
    "ms_19",
    "ms_raw_19",
    "ms_tabriz_4252",
    "stroke_0001",
    "stroke_0002",
)
# The real studies lack these, and all but one lack GRE.
SIMULATED = (("manganese", "microbleeds", "emboli"), ("bleed", "metastases"), ("territorial",))


class Recorder(Network):
    """A network that keeps all that it is shown."""

    def __init__(self, content: bytes, shown: list[Floats]) -> None:
        super().__init__(content)
        self._shown = shown

    def __call__(self, channels: Floats) -> Floats:
        self._shown.append(channels)
        return super().__call__(channels)


def studies(data: Path) -> Iterator[Study]:
    for name in REAL:
        with open_study(data / "studies" / name) as opened:
            yield opened.study
            if t2 := opened.study.images.get(Sequence.T2):  # its network runs only without FLAIR
                yield Study({Sequence.T2: t2})
    every_kind = {**KINDS, **HEMISPHERIC_KINDS}
    for seed, kinds in enumerate(SIMULATED):
        scanner = Scanner(np.random.default_rng(seed), demo_head())
        changes = [change for kind in kinds for change in every_kind[kind](scanner.shapes)]
        yield scanner.scan(SimulatedLesion(tuple(changes)), PROTOCOL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--model", type=Path, action="append", default=[])
    arguments = parser.parse_args()
    models, shown = Models.load(arguments.model), defaultdict[str, list[Floats]](list)
    tasks = ("head", "nuclei", *LEARNED)
    recorders = Models({task: Recorder(models[task].content, shown[task]) for task in tasks})
    for study in studies(arguments.data):
        search_study(study, recorders.anatomy, recorders.detectors(LEARNED))
    for task in tasks:
        content = to_8_bits(models[task].content, shown[task])
        (arguments.output / f"{task}.onnx").write_bytes(content)


if __name__ == "__main__":
    main()
