from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wetread import InputError, differential, load_table
from wetread.diagnoses.words.phrases import slot, split_phrases
from wetread.diagnoses.words.sentences import shared_words
from wetread.workflows.differential.words import (
    LONGEST_TEXT,
    UnreadableTextError,
    as_seen,
    read_case,
)

TABLE = load_table()
READINGS = [
    ("No fever, headache or vomiting.", "fever=no headache=no vomiting=no"),
    ("She was afebrile. HIV serology was negative.", "sex=female fever=no hiv=no"),
    ("He required resuscitation. Imaging to exclude cancer.", "arrest=yes cancer="),
    ("Haemorrhage and oedema in the grey-white junction.", "blood=yes gray_white_junction=yes"),
    ("Hypointense on T1, hyperintense on T2.", "t1_dark=yes t2_bright=yes t1_bright= t2_dark="),
    ("A T1 hyperintense T2-hypointense focus.", "t1_bright=yes t2_dark=yes t1_dark= t2_bright="),
    ("T1-weighted images show high signal. ADC is low.", "t1_bright=yes"),
    ("High signal on T1 after gadolinium.", "enhances=yes t1_bright="),
    ("A non-enhancing mass. Non-enhanced CT.", "mass=yes enhances=no"),
    ("Contrast-enhanced MRI was done. Nonenhanced CT too.", "enhances="),
    ("Ring enhancement with no central enhancement.", "ring_enhancement=yes enhances=yes"),
    ("Diffusion was not restricted. Perfusion was not raised.", "restriction=no high_perfusion=no"),
    ("Edema of the putamen, sparing the thalami.", "putamen=yes thalamus=no"),
    ("A pontine lesion. The cortex and cerebellum are normal.", "pons=yes cortex=no cerebellum=no"),
    ("A cerebellar mass compressing the pons.", "cerebellum=yes pons="),
    ("A lesion without mass effect in the pallidum.", "pallidum=yes mass_effect=no"),
    ("A frontal mass. No hemorrhage in the pons.", "blood=no pons="),
    ("No flow in the superior sagittal sinus.", "vein_thrombosed=yes"),
    ("He presented with frontal headache and bilateral weakness.", "frontal_lobe= both_sides="),
    ("Chest CT shows a calcified lung mass.", "cancer=yes calcification= mass="),
    (
        "Glucose was 480 mg/dl, sodium 140 and BP 210/110.",
        "high_glucose=yes severe_hypertension=yes sodium=",
    ),
    ("A three-week history of falls. A 5 x 4 cm mass.", "acuity=subacute large_lesion=yes"),
    ("The CT was normal. MRI shows a pontine lesion.", "lesion= pons=yes"),
    ("An enhancing lesion of the left thalamus.", "enhancement=yes thalamus=yes"),
    ("An enhancing lesion of the left frontal lobe.", "enhances=yes enhancement="),
    (
        "A pontine mass. Small vessel change in the deep white matter.",
        "small_vessel_change=yes white_matter= small_lesions=",
    ),
    ("Small vessel change in the deep white matter.", "white_matter=yes"),
    ("It resembles popcorn. Antibodies against MOG.", "popcorn=yes aquaporin=yes"),
    ("A dural [...] tail (Fig. 2, pons).", "dural_tail=yes pons="),
    ("HA and N/V x 6 wks.", "headache=yes vomiting=yes acuity=subacute"),
    ("No sz. A mass in the Lt. frontal lobe.", "seizures=no one_side=yes"),
    ("Sodium 140 mmol/L, pontine lesion.", "one_side="),
    ("An African American man.", "endemic="),
    ("Blood dissecting into the ventricles.", "ventricular_blood=yes artery_occluded="),
    ("She is not immunocompromised.", "immunocompromised=no"),
    ("HIV negative, fever and headache.", "hiv=no fever=yes"),
    ("HIV-. A mass, enhancement -, edema +", "hiv=no enhances=no edema=yes"),
    ("A mass. Restricted diffusion could not be evaluated.", "mass=yes restriction="),
    ("Enhancement cannot be assessed without contrast.", "enhances="),
    ("Hemorrhage: N/A. Calcification: unknown. HIV test pending.", "blood= calcification= hiv="),
    ("The left frontal mass cannot be assessed without contrast.", "mass=yes"),
    ("Hemorrhage, not evaluated on the last CT. Seizures, pending EEG.", "blood=yes seizures=yes"),
    ("TECHNIQUE: T1 with gadolinium enhancement. FINDINGS: A mass.", "enhances= mass=yes"),
    ("Technique: MRI Findings: An enhancing mass.", "enhances=yes"),
    ("Father with dementia, presents with chorea.", "cognitive_decline= chorea=yes"),
    ("His wife has breast cancer and he has headaches.", "cancer= headache=yes"),
    ("No family history of seizures.", "family_history=no seizures="),
    ("Family history of stroke, history of seizures.", "family_history=yes seizures=yes"),
    ("Brought by her mother with fever. Her husband noticed a seizure.", "fever=yes seizures=yes"),
    ("Hemorrhage: None\nScalp: Right parietal hematoma\nSinuses: Retention cyst", "blood=no cyst="),
    ("A scalp hematoma over a frontal lobe hemorrhage.", "blood=yes"),
    ("A 2-week-old hematoma in the putamen.", "young_child= blood=yes"),
    ("A .5 cm lesion, with an ADC of 0.5 x 10⁻³mm²/s. Another of ½ cm.", "large_lesion="),
    ("Glucose 1,100 mg/dl.", "high_glucose=yes low_glucose="),
    ("<p>A mass.</p>No&nbsp;haemor\u00adrhage.<br>Edema", "mass=yes blood=no edema=yes"),
    ("Café-au-lait spots.", "cafe_au_lait=yes"),
    ("Von Hippel-Lindau, de novo seizures", "seizures=yes"),
    ("LA myxoma, MI, LE weakness", "weakness=yes"),
    ("Her father has tuberculosis.", "tb_exposure=yes"),
    ("Her grandfather has a chronic cough.", "tb_exposure=yes"),
    ("67M with headache.", "sex=male"),
    ("Age: 45 Sex: F", "sex=female"),
    ("5 m history of headache. M1 occlusion.", "sex="),
]
NORMAL_REPORT = """MRI BRAIN WITH AND WITHOUT CONTRAST
HISTORY: Dizziness, rule out stroke.
FINDINGS: No restricted diffusion, hemorrhage or mass. The corpus callosum is well formed. The
hippocampi are symmetric. Flow voids are maintained. Mild mucosal thickening of the maxillary sinus.
IMPRESSION: No acute intracranial abnormality."""


@pytest.mark.parametrize(("text", "expected"), READINGS)
def test_what_is_read(text, expected):
    wanted = dict(pair.split("=") for pair in expected.split())
    values = read_case(text, TABLE).values
    assert {name: values.get(name) or "" for name in wanted} == wanted


@pytest.mark.parametrize(
    ("text", "age"),
    [
        ("A thirty-five-year-old with a 2-year history.", 35),
        ("67 y/o man.", 67),
        ("54M, headache.", 54),
        ("An 18-month-old girl.", 1.5),
        ("Seizures for 12 years, since the age of 3.", None),
        ("Pt is a 67F.", 67),
        ("Age/Sex: 67/M", 67),
        ("M/67, headache.", 67),
        ("67y.o. man", 67),
        ("Age: 6 months.", 0.5),
        ("18 m/o with regression.", 1.5),
        ("A 2 year 6 month old boy.", 2.5),
        ("A woman, 34, with headache.", 34),
        ("A man in his late 60s.", 68),
        ("Her 5-year-old son found her. She is 38.", 38),
        ("A mother brings her 5-year-old son.", 5),
        ("A 10-year-old left MCA infarct in a man of 70.", 70),
        ("Epilepsy since age 5. Now a 40-year-old man.", 40),
        ("5 m history of headache. T 102 F.", None),
        ("Child-Pugh C cirrhosis, in a woman of child-bearing age.", None),
    ],
)
def test_age(text, age):
    assert read_case(text, TABLE).values["age"] == age


def test_doubt_counts_for_less_and_words_are_quoted():
    sure, doubted = (read_case(f"{word} haemorrhage.", TABLE) for word in ("Some", "Possible"))
    assert sure.quotes["blood"] == ("haemorrhage",) and "blood" not in sure.soft
    assert 0.5 < doubted.soft["blood"]["yes"] < 1


def test_a_normal_report_ranks_normal_first():
    assert differential(text=NORMAL_REPORT).ranking[0].diagnosis == "normal"


def test_a_column_wins_over_the_text_and_an_empty_one_does_not():
    text = "A 60-year-old. A ring-enhancing mass in the left thalamus."
    plain, read = (differential(text=text, enhancement=cell) for cell in ("no", ""))
    assert [plain.features.values[name] for name in ("enhances", "ring_enhancement")] == [
        "no",
        None,
    ]
    assert read.features.values["enhances"] == "yes"
    rows = differential([{"text": text, "enhancement": cell} for cell in ("no", "")]).rows()
    chances = [each.ranking[0].probability for each in (plain, read)]
    assert [row[6] for row in rows] == pytest.approx(chances, abs=1e-5)


def test_the_papers_scope_reads_words_too():
    text = "Symmetric T1 hyperintensity of both globi pallidi."
    assert differential(text=text, table="deep_gray").ranking[0].diagnosis == "manganese_deposition"


def test_a_text_that_says_nothing_is_not_ranked_in_earnest():
    assert differential(text="Bonjour à tous.").fit == "too_little_known"
    with pytest.raises(InputError, match="row 1, column text: the text is longer"):
        differential([{"text": "a" * (LONGEST_TEXT + 1)}])


def test_markup_that_cannot_be_decoded_is_refused():
    with pytest.raises(InputError, match="Give plain text"):
        differential(text=r"{\rtf1\ansi No hemorrhage \par A mass")


def test_another_language_is_refused_and_in_a_table_left_out():
    text = "Lesión con realce en el lóbulo frontal y edema. Sin hemorragia ni calcificaciones."
    with pytest.raises(InputError, match="not in English"):
        differential(text=text)
    ranked = differential([NORMAL_REPORT, text])
    assert ranked.statuses == ("ok", "too little is known to rank")
    assert "first in row 2: the text is not in English" in ranked.warnings[0]


def test_bytes_that_the_terminal_could_not_decode_reach_no_output(tmp_path):
    differential(text="No \udcff hemorrhage. A mass.", output=tmp_path / "case.html")
    assert "hemorrhage" in (tmp_path / "case.html").read_text("utf-8")


def test_every_phrase_is_well_formed_and_every_reference_declared():
    for feature in TABLE.declared.values():
        assert {feature.within, feature.doubtful_beside} <= {"", *TABLE.declared}
        assert set(feature.said) <= {*feature.states, "unless"}
        for phrase in split_phrases(",".join(feature.said.values())):
            rules = phrase.split()
            assert "~" not in rules[0] + rules[-1] and not rules[0].endswith("?"), phrase
            assert all(slot(rule) for rule in rules)


WORDS = " ".join(shared_words()["lists"].values()).replace("*", "").split()


@given(st.lists(st.sampled_from([*WORDS, ".", ",", "\n", "3", "?"]) | st.text(max_size=4)))
def test_any_text_is_read_and_quoted_from_itself(words):
    text = " ".join(words)
    with suppress(UnreadableTextError):
        for quotes in read_case(text, TABLE).quotes.values():
            assert all(word in as_seen(text) for quote in quotes for word in quote.split())
