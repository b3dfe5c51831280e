"""The draft as a whole. It says only what is known, and names what is not."""

from wetread.core.differential import Assessment, ImageDetail
from wetread.core.lesions import DEEP_GRAY, Lesions, Site
from wetread.core.signal import WITHOUT_ADC
from wetread.diagnoses.draft import findings, impression
from wetread.diagnoses.draft.corrections import corrected
from wetread.diagnoses.draft.groups import groups_of
from wetread.diagnoses.draft.lesion_sentences import describe_group
from wetread.diagnoses.draft.paragraph import listed
from wetread.diagnoses.draft.words import sentence


def _coverage(detail: ImageDetail) -> str:
    shares = [f"{sequence.label} {share:.0%}" for sequence, share in detail.coverage.items()]
    return f" Share of the brain covered: {', '.join(shares)}." if shares else ""


def draft_report(assessment: Assessment, detail: ImageDetail, lesions: Lesions) -> str:
    """Plain text in three parts: Technique, Findings and Impression."""
    features = assessment.features
    changes = [
        each
        for each in assessment.overrides
        if each.value != each.extracted and assessment.declared[each.feature].part != "history"
    ]
    lesions = corrected(lesions, changes)
    sequences = listed([each.label for each in detail.usable] or ["no usable sequence"])

    paragraphs = [
        describe_group(group, lesions.searched, first=not position)
        for position, group in enumerate(groups_of(lesions))
    ]
    if findings.is_symmetric(lesions):
        paragraphs.append("The changes are bilateral and largely symmetric.")
    bright_dwi = [
        remark.removesuffix(WITHOUT_ADC).strip()
        for remark in detail.remarks
        if remark.endswith(WITHOUT_ADC)
    ]
    paragraphs += [
        " ".join([*findings.nuclei(features, detail.sightings, lesions), *bright_dwi]),
        " ".join(findings.whole_brain(lesions)),
        " ".join(findings.negatives(lesions, features)),
    ]
    if typed := [each for each in changes if not each.implied]:
        values = [f"{assessment.labels[each.feature]}: {each.value or 'unknown'}" for each in typed]
        paragraphs.append(f"Corrected by the reader, over the measurements. {'; '.join(values)}.")

    items = impression.summaries(lesions)
    in_nuclei = findings.sighted(features, detail.sightings)
    involved = [Site(nucleus) for nucleus in features.involved_nuclei]
    # Beside other lesions, a nucleus that they only graze needs no line of its own.
    plain = any(findings.is_sure(features, nucleus) for nucleus in involved)
    if in_nuclei and not items:
        items.append(sentence("; ".join(in_nuclei)))
    elif in_nuclei and plain and not lesions.at(*involved):
        items.append(f"There is also {'; '.join(in_nuclei)}.")
    abnormal = bool(lesions.notable or in_nuclei or features.abnormal_signals)
    if not lesions.searched:
        items.append("No sequence could be searched for lesions, so none is excluded.")
    elif not abnormal and lesions.each:
        items.append(f"No definite lesion on {sequences}. Check the slight findings above.")
    elif not abnormal:
        part = (
            " in the scanned part of the brain"
            if min(detail.coverage.values(), default=1) < 1
            else ""
        )
        items.append(f"No lesion is detected{part} on {sequences}.")
    slight = bool(lesions.each) and not (abnormal or changes)
    items += [remark for remark in detail.remarks if not remark.endswith(WITHOUT_ADC)]
    if not lesions.at(*DEEP_GRAY) or not lesions.notable:
        items += bright_dwi
    items += impression.differential(assessment, abnormal, slight)

    return "\n".join(
        [
            "Technique",
            f"Automatic analysis of {sequences}.{_coverage(detail)} "
            "Sizes are AP x transverse x craniocaudal.",
            "",
            "Findings",
            *filter(None, paragraphs),
            "",
            "Impression",
            *(f"{number}. {item}" for number, item in enumerate(items, 1)),
        ]
    )
