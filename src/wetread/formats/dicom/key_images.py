"""Pictures as DICOM Secondary Captures, and the Key Object Selection that flags them."""

from collections.abc import Sequence

import highdicom as hd
from pydicom import Dataset
from pydicom.sr.codedict import codes

from wetread.core.images import Uint8s
from wetread.formats.dicom.marks import NOTICE, Marks, as_separate_items


def key_images(
    pictures: Sequence[Uint8s], source: Dataset, marks: Marks, number: int
) -> list[Dataset]:
    """`pictures` are axial and RGB. They take series `number`, and the selection the next."""
    captures = [
        hd.sc.SCImage.from_ref_dataset(
            source,
            picture,
            photometric_interpretation="RGB",
            bits_allocated=8,
            coordinate_system="PATIENT",
            patient_orientation=("L", "P"),
            **marks.of_series(number, "key images", instance),
        )
        for instance, picture in enumerate(pictures, 1)
    ]
    for capture in captures:
        capture.ImageComments, capture.BodyPartExamined = NOTICE, "BRAIN"
        capture.ConversionType = "WSD"  # made on a workstation
        capture.BurnedInAnnotation = "NO"  # its text does not identify the patient
    selection = hd.ko.KeyObjectSelection(codes.DCM.ForResearch, captures, description=NOTICE)
    document = hd.ko.KeyObjectSelectionDocument(
        captures, selection, **marks.of_series(number + 1, "key objects")
    )
    as_separate_items(document)
    for data in (*captures, document):  # without the issuer, a PACS may file another patient
        data.copy_patient_and_study_information(source)
    return [*captures, document]
