"""The public studies that the MRI benchmarks read."""

import argparse
from pathlib import Path

from wetread.formats.nifti import open_nifti

# Never trained on, by any shipped network: every fourth glioma by name, patients with multiple
# sclerosis from each of four sources, one acute infarct and both old ones.
HELD_OUT = (
    "glioma_2013_20_1",
    "glioma_CBICA_ALU_1",
    "glioma_CBICA_APZ_1",
    "glioma_CBICA_AQT_1",
    "glioma_CBICA_ASV_1",
    "glioma_CBICA_ATD_1",
    "glioma_TCIA02_370_1",
    "glioma_TCIA13_623_1",
    "infarct_chronic_2017",
    "infarct_chronic_2208",
    "ms_isbi_01",
    "ms_isbi_02",
    "ms_lesseg_18",
    "ms_raw_01",
    "ms_raw_01_later",
    "ms_raw_03",
    "ms_raw_03_earlier",
    "ms_tabriz_5074",
    "stroke_0009",
)


def parser(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, nargs="+", help="folders with studies/ and truth/")
    arguments.add_argument("--model", type=Path, action="append", default=[])
    return arguments


def matching(folders, pattern):
    return sorted(
        (path for folder in folders for path in folder.glob(pattern)), key=lambda p: p.name
    )


def labelled_heads(folders):
    return [path.parent for path in matching(folders, "labelled/*/t1.nii.gz")]


def healthy_people(folders):
    """The labelled heads, and the two volunteers who have a DWI."""
    with_dwi = matching(folders, "dicom/dcm_qa_canon") + matching(folders, "dicom/dcm_qa_xa30")
    return with_dwi + labelled_heads(folders)


def truth_of(study):
    path = study.parents[1] / "truth" / f"{study.name}.nii.gz"
    return open_nifti(path).labels() if path.is_file() else None


def read_image(path):
    return open_nifti(path).images()[0]
