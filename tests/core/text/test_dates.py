import pytest
from hypothesis import given
from hypothesis import strategies as st

from wetread.core.text.dates import age_between, exam_date, is_day_first, parse_date


@pytest.mark.parametrize(
    "text",
    [
        *("20240301143000", "202403010930-0500", "20240301 1430", "2024-03-01T20:00:00+05:30"),
        *("3/1/24 2:30 PM", "Fri, March 1st, 2024 14:30", "01-MAR-24 14.30.00"),
        *("01MAR2024:14:30:00", "2024-Mar-01 14:30", "45352.6041667", "3/1/24 2:30 p.m."),
    ],
)
def test_one_time_in_many_spellings(text):
    assert f"{parse_date(text):%Y-%m-%d %H:%M}" == "2024-03-01 14:30"


@given(st.text("0129-/:+. TZpmar\u0663", max_size=30), st.booleans())
def test_any_text_is_a_time_or_none(text, day_first):
    assert parse_date(text, day_first) is None or any(map(str.isdecimal, text))


def test_ages():
    assert age_between("1960-03-02", "2024-03-01T23:00:00-05:00") == 63
    assert age_between("20230901", "20240301") == pytest.approx(0.5, abs=0.01)
    assert age_between("1960", "20240301") is age_between("", "20240301") is None


def test_an_examination_keeps_its_local_day():
    assert exam_date("2024-03-01T23:30:00-05:00") == "2024-03-01T23:30:00"
    assert exam_date("1/3/98", day_first=True, time="2:30 PM") == "1998-03-01T14:30:00"
    assert exam_date("2024-03-01 00:00:00", time="1899-12-31 09:05:00") == "2024-03-01T09:05:00"
    assert {exam_date(text) for text in ("2024", "2024-03", "1900-01-01", "9999-12-31")} == {""}


def test_a_column_settles_its_order():
    assert is_day_first(["01/02/2024", "", "25/02/2024"])
    assert not is_day_first(["01/02/2024", "02/25/2024"])
    assert not is_day_first(["2024-01-02", "1 Feb 2024", "03/03/2024"])
    with pytest.raises(ValueError, match="day or the month"):
        is_day_first(["01/02/2024", "2024-02-25"])


@given(*[st.text("0129-/:+. TZpmar\u0663", max_size=30)] * 2)
def test_any_text_is_an_examinations_date_or_empty(text, time):
    assert len(exam_date(text, time=time)) in (0, 19)
