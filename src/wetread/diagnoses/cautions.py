"""What must be read before a ranking is trusted."""

from wetread.core.anatomy import NUCLEI
from wetread.core.differential import NORMAL, Candidate, Fit, ImageDetail
from wetread.core.features import CLEAR_SIGNAL, LESION, SEQUENCE_NEEDED, Features
from wetread.diagnoses.draft.paragraph import listed
from wetread.diagnoses.table import ProbabilityTable

_OF_FIT = {
    "too_little_known": "Too little is known to rank: add imaging features before you rely on it.",
    "poor": "Nothing in the table fits well. Check the features, and consider a disease that "
    "the table lacks, or two diseases at once.",
}


def cautions(
    table: ProbabilityTable,
    features: Features,
    detail: ImageDetail,
    fit: Fit,
    first: Candidate,
    outside: str,
) -> tuple[str, ...]:
    """`outside` is a kind of disease that the table lacks, if the case's words speak of one."""
    found = [_OF_FIT[fit]] if fit in _OF_FIT else []
    if outside:
        found.append(f"The words are most like those of {outside}, which the table lacks.")
    found += [f"The features disagree: {how}." for how in _disagreements(features)]
    if table.scope == "deep_gray" and detail.lesions and detail.lesions.elsewhere():
        found.append(
            "This table covers only the deep gray nuclei, so its ranking does not apply to the "
            "lesions outside them."
        )
    if first.diagnosis == NORMAL:
        found.append(_basis_of_normal(table, features, detail, first))
    return tuple(found)


def _disagreements(features: Features) -> list[str]:
    values, found = features.values, []
    if (values["bilateral"], values["symmetric"]) == ("no", "yes"):
        found.append("symmetric, but not bilateral")
    if features.abnormal_signals and all(values[nucleus] == "no" for nucleus in NUCLEI):
        found.append("abnormal signal, but in none of the four nuclei")
    if features.involved_nuclei and all(values[n] == clear for n, clear in CLEAR_SIGNAL.items()):
        found.append("a nucleus is involved, but every signal is normal")
    return found


def _basis_of_normal(
    table: ProbabilityTable, features: Features, detail: ImageDetail, normal: Candidate
) -> str:
    seen = [label for name, label in SEQUENCE_NEEDED.items() if features.values[name] is not None]
    unseen = [label for label in SEQUENCE_NEEDED.values() if label not in seen]
    if not seen and detail.usable:
        seen = [sequence.label for sequence in detail.usable]
    basis = f"“{normal.name}” rests on {listed(seen) if seen else 'no named sequence'}"
    if unseen:
        basis += f"; disease that shows only on {listed(unseen, 'or')} is not excluded"
    if table.scope == "brain" and features.values.get(LESION) == "no":
        return f"{basis}."
    return f"{basis}. It says nothing of the brain outside the deep gray nuclei."
