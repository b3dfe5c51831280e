import zipfile
from contextlib import suppress

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from wetread.core.errors import InputError
from wetread.core.text.numbers import parse_number
from wetread.formats.tables.reading import read_table, stream_table
from wetread.formats.tables.writing import TABLE_SUFFIXES, check_output, write_table
from wetread.formats.text import decode, read_text

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
CLEAN = [["007", "Œdème, léger;\nno bleed"], ["008", "Normal"]]


def cells(table):
    return [[row[column] for column in table.columns] for row in table.rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("mark", ",;\t|")
@pytest.mark.parametrize("expected", [(), ("id", "report_text")])
def test_any_separator_and_encoding_under_a_title(tmp_path, encoding, mark, expected):
    lines = ["Export of head CT", "", f"ID{mark}Report Text", f'007{mark}"{CLEAN[0][1]}"', mark]
    text = "\r\n".join([*lines, f"008{mark}Normal"])
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    table = read_table(tmp_path / "a.csv", expected)
    assert cells(table) == CLEAN
    assert table.column("text", "report_text") == "Report Text"
    assert [row.number for row in table.rows] == [4, 7]


def test_the_encoding_may_show_only_late_in_the_file(tmp_path):
    text = "id,text\n" + "1,plain\n" * 50_000 + "2,léger œdème à gauche\n"
    (tmp_path / "a.csv").write_bytes(text.encode("cp1252"))
    assert cells(read_table(tmp_path / "a.csv"))[-1] == ["2", "léger œdème à gauche"]


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_round_trip(tmp_path, suffix):
    path = tmp_path / f"a[1]{suffix}"
    write_table(path, ["id", "text", "p"], [[*CLEAN[0], 0.25], [*CLEAN[1], None]])
    assert cells(read_table(path)) == [[*CLEAN[0], "0.25"], [*CLEAN[1], ""]]
    assert list(tmp_path.iterdir()) == [path]


@given(st.lists(st.text('ab ,;"\n\r\té', max_size=12), min_size=1, max_size=6))
def test_any_text_survives_csv(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    write_table(path, ["id", "text"], [[str(at), text] for at, text in enumerate(texts)])
    assert [row["text"] for row in read_table(path, ["id"]).rows] == [t.strip() for t in texts]


def test_a_damaged_row_costs_only_itself(tmp_path):
    (tmp_path / "a.csv").write_text('id,text\n1,"open\n2,"whole"\n3,a,b\n4,fine\n5,"cut of')
    rows = list(stream_table(tmp_path / "a.csv", ["id"]).rows)
    assert [row["id"] for row in rows] == list("12345")
    assert [row["id"] for row in rows if row.fault] == list("135")
    with pytest.raises(InputError, match="row 2"):
        read_table(tmp_path / "a.csv", ["id"])


def test_no_live_formula(tmp_path):
    rows = [["=1+1"], ["{=A1}"], [" @SUM(A1)"], ["-3"]]
    write_table(tmp_path / "a.csv", ["id"], rows)
    assert (tmp_path / "a.csv").read_text() == "id\n'=1+1\n{=A1}\n' @SUM(A1)\n-3\n"
    write_table(tmp_path / "a.xlsx", ["id"], rows)
    assert b"<f" not in zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b""),
        ("a.xlsx", b"PK\3\4cut"),
        ("a.parquet", b"PAR1"),
        ("a.csv", bytes(range(5)) * 99),
    ],
)
def test_unreadable_files_are_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        read_table(tmp_path / name)


def test_an_input_is_never_the_output(tmp_path):
    (tmp_path / "a.csv").write_text("id\n")
    with pytest.raises(InputError, match="also an input"):
        check_output(tmp_path / "a.csv", [tmp_path / "." / "a.csv"])


def test_numbers():
    assert list(map(parse_number, ["0,5", " 2.5", "40 %", "nan", "x"])) == [
        0.5,
        2.5,
        0.4,
        None,
        None,
    ]


def test_a_table_pasted_from_markdown_or_saved_as_a_json_list(tmp_path):
    (tmp_path / "a.csv").write_text("```csv\nid,p\n01,NA\n02,\uff10.5\n```\n", "utf-8")
    (tmp_path / "a.json").write_text('[\n {"id": "01", "p": null},\n {"id": "02", "p": 0.5}\n]')
    for name in ("a.csv", "a.json"):
        table = read_table(tmp_path / name, ["id"])
        assert {row["id"]: table.number(row, "p") for row in table.rows} == {"01": None, "02": 0.5}


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
@given(at=st.integers(0, 10_000), junk=st.binary(min_size=1, max_size=3))
def test_any_damage_gives_a_table_or_a_refusal(tmp_path_factory, suffix, at, junk):
    path = tmp_path_factory.mktemp("table") / f"a{suffix}"
    write_table(path, ["id", "text"], CLEAN)
    content = bytearray(path.read_bytes())
    at %= len(content)
    content[at : at + len(junk)] = junk
    path.write_bytes(content)
    with suppress(InputError):
        assert all(isinstance(cell, str) for row in cells(read_table(path)) for cell in row)


def test_a_field_that_first_appears_late_is_not_dropped_in_silence(tmp_path):
    lines = ['{"text": "a"}'] * 1000 + ['{"text": "a", "addendum": "b"}', '{"text": "a", "x": "b"}']
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    rows = stream_table(tmp_path / "a.jsonl", ["text", "addendum"]).rows
    assert [row.number for row in rows if row.fault] == [1001]


@pytest.mark.parametrize("units", [",(years),", "-,-,-"])
def test_units_and_totals_are_no_rows(tmp_path, units):
    (tmp_path / "a.csv").write_text(f"id,age,text\n{units}\n1,5,a\nTotal,7,b\nTotal:,12,\n")
    assert cells(read_table(tmp_path / "a.csv", ["id"])) == [["1", "5", "a"], ["Total", "7", "b"]]


def test_a_unit_that_changes_the_meaning_is_not_passed_over(tmp_path):
    (tmp_path / "a.csv").write_text("id,age\n,months\n1,5\n")
    assert cells(read_table(tmp_path / "a.csv", ["id"]))[0] == ["", "months"]


def test_no_sheet_of_reports_is_left_out_in_silence(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for year in ("2023", "2024"):
            book.add_worksheet(year).write_column("A1", ["text", f"Normal in {year}."])
    with pytest.raises(InputError, match="2 sheets have the same header"):
        read_table(tmp_path / "a.xlsx", ["text"])


def test_broken_json_is_refused_with_its_line(tmp_path):
    (tmp_path / "a.json").write_text('[\n{"id": 1},\n{"id": 2,}\n]')
    with pytest.raises(InputError, match="not valid JSON at line 3"):
        read_table(tmp_path / "a.json")


@given(st.text("ab \xa0\n°µé\u2013", max_size=9), st.sampled_from([*UNICODE, "cp1252"]))
def test_no_encoding_is_taken_for_another(text, encoding):
    text = f"id,text\n1,No acute{text}bleed.\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("pad", ["", "x", "xx"])
def test_a_long_file_whose_sample_ends_within_a_character(tmp_path, encoding, pad):
    text = f"text\n{pad}" + "a \u2013\u2013\u2013\u2013\u2013\n" * 9000
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.csv") == text


def test_a_sheet_that_only_repeats_rows_is_passed_over(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("All").write_column("A1", ["text", "Normal.", "SDH."])
        book.add_worksheet("Positive").write_column("A1", ["text", "SDH."])
    assert cells(read_table(tmp_path / "a.xlsx", ["text"])) == [["Normal."], ["SDH."]]
