import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wetread.core.errors import InputError
from wetread.core.features import FEATURES, STATES, Features, parse_value


@pytest.mark.parametrize(
    ("feature", "typed", "value"),
    [
        ("sex", "F", "female"),
        ("sex", " Male ", "male"),
        ("sex", "O", None),
        ("enhancement", "Yes", "yes"),
        ("enhancement", False, "no"),
        ("enhancement", 1.0, "yes"),
        ("enhancement", "N/A", None),
        ("enhancement", "not done", None),
        ("enhancement", float("nan"), None),
        ("susceptibility", "None", "none"),
        ("susceptibility", "high", "high"),
        ("susceptibility", None, None),
        ("flair", "Hyperintense", "increased"),
        ("acuity", "Sub-acute", "subacute"),
        ("age", "67 y", 67),
        ("age", "067Y", 67),
        ("age", "67-year-old", 67),
        ("age", "67,5", 67.5),
        ("age", "018M", 1.5),
        ("age", "18 months", 1.5),
        ("age", "90+", 90),
        ("age", "\uff16\uff17", 67),
        ("age", 0, 0),
        ("age", "-", None),
    ],
)
def test_values_as_people_type_them(feature, typed, value):
    assert parse_value(feature, typed) == value


@pytest.mark.parametrize(
    ("feature", "typed"),
    [
        ("age", "67M"),
        ("age", "-5"),
        ("age", "670"),
        ("age", "60-70"),
        ("age", "inf"),
        ("sex", "1"),
        ("enhancement", "-"),
        ("enhancement", "-1"),
        ("flair", "yes"),
        ("acuity", "TEST^PATIENT"),
    ],
)
def test_ambiguous_values_are_refused_without_being_repeated(feature, typed):
    with pytest.raises(InputError, match=f"^{feature} must be") as refusal:
        parse_value(feature, typed)
    assert "PATIENT" not in str(refusal.value)


@given(st.sampled_from(FEATURES), st.text() | st.floats() | st.integers())
def test_any_input_is_a_valid_value_or_a_refusal(feature, typed):
    try:
        value = parse_value(feature, typed)
    except InputError:
        return
    assert value is None or (0 <= value <= 120 if feature == "age" else value in STATES[feature])


def test_features_are_complete_immutable_and_can_go_to_a_worker():
    features = Features.parse({"Globus pallidus": "Y", "Gender": "f"})
    assert tuple(features.values) == FEATURES
    assert (features.values["pallidum"], features.values["t1"]) == ("yes", None)
    assert pickle.loads(pickle.dumps(features)) == features
    with pytest.raises(TypeError):
        features.values["t1"] = "normal"


@pytest.mark.parametrize(
    ("values", "soft"),
    [
        ({"flair": "bright"}, {}),
        ({"age": float("nan")}, {}),
        ({}, {"flair": {"normal": 1}}),
        ({"flair": "normal"}, {"flair": {"normal": 0.5}}),
        ({"flair": "normal"}, {"flair": {"yes": 1}}),
    ],
)
def test_invalid_features_cannot_be_built(values, soft):
    with pytest.raises(InputError):
        Features(values, soft)
