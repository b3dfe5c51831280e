"""The inputs that are timed. Each is made on first use, once, and never inside a timing."""

import csv
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property, wraps
from itertools import cycle, islice
from pathlib import Path
from shutil import make_archive
from uuid import uuid4

import numpy as np

import wetread
from benchmarks.mri_data import read_image
from benchmarks.speed import reports as speed_reports
from benchmarks.speed.calls import read_rows
from benchmarks.speed.timing import WETREAD, whole_process
from tests.support.dicom_simulated import write_series
from tests.support.follow_ups import rescanned
from wetread.core.features import IMAGING_STATES, STATES
from wetread.core.images import Volume
from wetread.core.reports import FINDINGS
from wetread.formats.nifti import write_volume
from wetread.formats.tables.writing import write_table
from wetread.mri.geometry import resample
from wetread.studies.opening import open_study

SIX, ENLARGED = "glioma_ucsf", "glioma_ucsf, ten times the voxels"
STRIPPED, VENDOR = "labelled/1000/t1.nii.gz", "dicom/dcm_qa_xa30/In"
COHORT = (SIX, "ms_raw_01", "ms_raw_19", "stroke_0009")


def once(make):
    """`make(inputs, path, *arguments)` is given a free path, and is run once for its arguments."""

    @wraps(make)
    def made(inputs, *arguments):
        if (key := (make, *arguments)) not in inputs.made:
            path = inputs.folder / f"{make.__name__}-{uuid4().hex[:8]}"
            inputs.made[key] = make(inputs, path, *arguments)
        return inputs.made[key]

    return made


def _table(path, columns, rows):
    with path.with_suffix(".csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(rows)
    return path.with_suffix(".csv")


def _links(folder, targets, count, suffix=""):
    folder.mkdir(parents=True)
    for number, target in enumerate(islice(cycle(targets), count)):
        (folder / f"case{number}{suffix}").symlink_to(target)
    return folder


def accession(number):
    return f"CT{number:07}"


class Inputs:
    def __init__(self, data, folder, seed, antspyx=None, earlier=None, repeats=3):
        self.data, self.folder, self.antspyx = data, folder, antspyx
        self.earlier, self.repeats = earlier, repeats
        self.dice, self.made, self.servers = random.Random(seed), {}, ExitStack()

    @cached_property
    def texts(self):
        """Endless reports, other than those of seed 0, on which the labeler is profiled."""
        return speed_reports.reports(sys.maxsize, self.dice.randrange(1, 10**6))

    @once
    def reports(self, path, count):
        rows = ([accession(number), next(self.texts)] for number in range(count))
        return _table(path, ["accession", "text"], rows)

    @once
    def export(self, path, kind, count):
        """Reports with their patients and dates, as a folder of texts or a file of this kind."""
        texts = list(enumerate(islice(self.texts, count)))
        file = path.with_suffix(f".{kind}")
        if kind == "folder":
            file.mkdir()
            for number, text in texts:
                (file / f"{accession(number)}.txt").write_text(text, "utf-8")
        elif kind in ("hl7", "ndjson"):
            entry = speed_reports.hl7_message if kind == "hl7" else speed_reports.fhir_line
            file.write_bytes("".join(entry(*each) for each in texts).encode())
        else:
            rows = ([accession(n), f"P{n // 3}", f"2024-03-{1 + n % 28:02}", t] for n, t in texts)
            write_table(file, ["accession", "mrn", "exam date", "text"], rows)
        return file

    @once
    def labeler(self, path):
        model = path.with_suffix(".npz")
        whole_process(*WETREAD, "train", "labeler", self.labelled_reports(200), "-o", model)
        return model

    @once
    def labels(self, path, count):
        whole_process(*WETREAD, "label", self.reports(count), "-o", path.with_suffix(".csv"))
        return path.with_suffix(".csv")

    @once
    def labelled_reports(self, path, count):
        """wetread's own labels with one in thirty turned round, as a reader would differ."""

        def row(report, labels):
            seen = ((labels[key] == "present") != (self.dice.random() < 1 / 30) for key in FINDINGS)
            return [*report.values(), *("present" if is_seen else "absent" for is_seen in seen)]

        rows = map(row, read_rows(self.reports(count)), read_rows(self.labels(count)))
        return _table(path, ["accession", "text", *FINDINGS], rows)

    @once
    def probabilities(self, path, count):
        rows = ([n, *(round(self.dice.random() ** 8, 4) for _ in FINDINGS)] for n in range(count))
        return _table(path, ["id", *FINDINGS], rows)

    def _random_table(self, path, count, choices):
        rows = ([f"case{n}", *map(self.dice.choice, choices.values())] for n in range(count))
        return _table(path, ["id", *choices], rows)

    @once
    def cases(self, path, count):
        features = {name: [*states, ""] for name, states in STATES.items()}
        known = {"age": range(2, 95), "diagnosis": wetread.load_table().keys}
        return self._random_table(path, count, known | features)

    @cached_property
    def case_texts(self):
        """Endless model-written cases. A number in each keeps any two from being the same."""
        lines = (Path(__file__).parents[1] / "accuracy/written_cases.tsv").read_text("utf-8")
        texts = [line.rpartition("\t")[2] for line in lines.splitlines()]
        return (f"Case {number}. {self.dice.choice(texts)}" for number in range(sys.maxsize))

    @once
    def told_cases(self, path, count):
        return _table(path, ["id", "text"], enumerate(islice(self.case_texts, count)))

    @once
    def read_features(self, path, count):
        return self._random_table(path, count, IMAGING_STATES)

    @once
    def readers(self, path, count):
        """Eight readers in two groups, who each read every case."""
        keys = wetread.load_table().keys
        rows = (
            [f"case{n}", f"R{reader}", f"group {reader % 2}", *self.dice.sample(keys, 3)]
            for n in range(count)
            for reader in range(8)
        )
        choices = [f"diagnosis_{rank}" for rank in (1, 2, 3)]
        return _table(path, ["id", "reader", "group", *choices], rows)

    @once
    def study(self, path, name):
        if name != ENLARGED:
            return self.data / (name if "/" in name else f"studies/{name}")

        def enlarge(file):
            image = read_image(file)
            grid = image.grid.binned(10 ** (-1 / 3))
            voxels = resample(image, grid).data * (4000 / image.data.max())
            write_volume(Volume(voxels.astype(np.int16), grid), path / file.name)

        path.mkdir()
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(enlarge, self.study(SIX).glob("*.nii.gz")))
        return path

    @once
    def follow_up(self, path, name):
        """The study scanned again, with the head in another position."""
        with open_study(self.study(name)) as opened:
            again, _ = rescanned(opened.study, "moved", np.random.default_rng(0))
        path.mkdir()
        for sequence, image in again.images.items():
            voxels = image.data * (4000 / image.data.max())
            write_volume(Volume(voxels.astype(np.int16), image.grid), path / f"{sequence}.nii.gz")
        return path

    @once
    def dicom(self, path, name):
        if name == VENDOR:
            return self.study(name)
        with open_study(self.study(name)) as opened:
            for sequence, image in opened.study.images.items():
                write_series(image, sequence, path / sequence, study=name)
        return path

    @once
    def zipped(self, path, name):
        path.mkdir()
        return Path(make_archive(path / "study", "zip", self.dicom(name)))

    @once
    def diagnosed(self, path, study):
        """The result's folder, and what it took."""
        return path, whole_process(*WETREAD, "diagnose", study, "-o", path)

    @once
    def exported(self, path, name):
        study = self.dicom(name)
        result = self.diagnosed(study)[0]
        return path, whole_process(*WETREAD, "export", "dicom", study, result, "-o", path)

    @once
    def cohort(self, path, count):
        return _links(path, map(self.study, COHORT), count)

    @once
    def results(self, path, count):
        return _links(path, (self.diagnosed(self.study(name))[0] for name in COHORT), count)

    @once
    def outlined(self, path):
        whole_process(*WETREAD, "anatomy", self.study(STRIPPED), "-o", path)
        return path

    @once
    def mask_pairs(self, path, count):
        drawn = self.study(STRIPPED).with_name("deepgray.nii.gz")
        found = _links(path / "found", [self.outlined()], count)
        return found, _links(path / "drawn", [drawn], count, ".nii.gz")

    @once
    def masked_studies(self, path, count):
        (study := path / "study").mkdir(parents=True)
        (study / "mask.nii.gz").symlink_to(self.data / "truth" / f"{SIX}.nii.gz")
        for name in ("t1.nii.gz", "flair.nii.gz"):
            (study / name).symlink_to(self.study(SIX) / name)
        return _links(path / "studies", [study], count)

    @once
    def labelmaps(self, path, count):
        return _links(path, sorted(self.data.glob("labelmaps/*.nii.gz")), count, ".nii.gz")


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())
