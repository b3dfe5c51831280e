import math
from unicodedata import normalize

import pytest

import wetread
from wetread.diagnoses.table_rows import from_rows, to_rows

# No phrase of the table gives a feature for the drug or the treatment.
DRUG = "A woman of 30 with seizures. A lesion in the left thalamus. She was given albendazole."
PLAIN = "A woman of 30 with seizures. A lesion in the left thalamus."


def chance(text, diagnosis="neurocysticercosis", **options):
    ranking = wetread.differential(text=text, **options).ranking
    return next(each.probability for each in ranking if each.diagnosis == diagnosis)


def test_a_word_counts_unless_it_is_denied_or_the_words_are_left_out():
    assert chance(DRUG) > 1.3 * chance(PLAIN)
    assert "albendazole" not in wetread.differential(text="No albendazole.").features.wording
    assert wetread.differential(text=DRUG, wording="no").features.wording == []


def test_the_name_of_a_diagnosis_is_not_echoed():
    named = wetread.differential(text=f"{PLAIN} Impression: glioblastoma or germinoma.")
    assert {"glioblastoma", "germinoma"}.isdisjoint(named.features.wording)


def test_a_correction_withdraws_its_own_words_and_no_others():
    read = wetread.differential(text=DRUG).features
    assert {"seizures", "thalamus"} <= set(read.wording)
    corrected = wetread.assess(read, {"seizures": "no", "wording": "yes"}).features
    assert set(read.wording) - set(corrected.wording) == {"seizures"}


def test_the_factors_with_the_words_multiply_to_the_change_in_odds():
    read = wetread.differential(text=DRUG, prior="equal")
    one, other = [each for each in read.ranking if not each.stages][:2]
    weights = wetread.compare(read.features, one.diagnosis, other.diagnosis)
    assert any(each.finding.startswith("words such as") for each in weights)
    odds = math.prod(each.likelihood_ratio for each in weights)
    assert odds == pytest.approx(one.probability / other.probability)


def test_a_table_of_cases_ranks_as_single_cases_do():
    many = wetread.differential([{"text": DRUG}, {"text": None, "thalamus": "yes"}])
    column = list(many.diagnoses).index("neurocysticercosis")
    assert many.probabilities[0][column] == pytest.approx(chance(DRUG))


def test_a_table_saved_before_words_had_weights_ignores_them():
    rows = [row | {"format": 2} for row in to_rows(wetread.load_table())]
    earlier = from_rows("old.csv", list(rows[0]), enumerate(rows, 2))
    assert wetread.differential(text=DRUG, table=earlier).features.wording == []
    assert {row["format"] for row in to_rows(earlier)} == {2}


def test_a_disease_outside_the_table_is_named_as_such():
    case = wetread.differential(
        text="A man with tinnitus. An enhancing mass widens the left internal auditory canal."
    )
    assert case.fit == "poor" and "a schwannoma" in case.cautions[1]


def test_a_table_of_cases_says_where_nothing_fits():
    odd = dict.fromkeys(("dural_tail", "hot_cross_bun", "scolex", "panda", "starfield"), "yes")
    outside = {"text": "A sellar and suprasellar mass lifts the chiasm, and enhances. Acromegaly."}
    usual = {"text": "An enhancing extra-axial mass with a dural tail."}
    statuses = wetread.differential([odd, outside, usual]).statuses
    assert statuses == ("nothing fits well", "nothing fits well", "ok")


def test_decomposed_accents_read_as_composed_ones():
    text = "Behçet disease, Sjögren and café au lait spots. A lesion in the pons."
    composed, decomposed = (wetread.differential(text=t) for t in (text, normalize("NFD", text)))
    assert composed.features == decomposed.features
