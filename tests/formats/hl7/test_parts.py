"""Reports that come in markup, in pieces, or several to a message."""

import textwrap
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from split_reports import HTML, LINES, RTF, WORDS, continued, cut, encoded, obr, obx, oru

from wetread.core.text.markup import has_markup
from wetread.formats.hl7.continued import END_MISSING, START_MISSING, whole_reports
from wetread.formats.hl7.reports import parse_message, read_hl7
from wetread.formats.reports.columns import Columns
from wetread.formats.reports.files import read_sources, sources, warnings_of

ESCAPED = RTF.replace("\\", "\\E\\")


def read(*messages):
    return list(whole_reports(parse_message("".join(messages))))


def words(*segments):
    (report,) = read(oru(obr(), *segments))
    assert report.status == "ok"
    return report.text.split()


@pytest.mark.parametrize("text", [RTF, ESCAPED, HTML], ids=["rtf", "escaped", "html"])
def test_markup_cut_at_any_width(text):
    for width in range(12, len(text) + 1):
        assert words(*map(obx, cut(text, width))) == WORDS, width


@pytest.mark.parametrize("text", [RTF, HTML], ids=["rtf", "html"])
def test_markup_wrapped_at_its_spaces(text):
    for width in range(30, 56):
        lines = textwrap.wrap(text, width, break_long_words=False)
        assert words(*map(obx, lines)) == WORDS, width


@given(st.sampled_from([RTF, HTML, "\n".join(LINES)]), st.integers(10, 200), st.booleans())
def test_an_attachment_cut_at_any_width(text, width, described_once):
    first, *others = cut(encoded(text), width)
    lead = "^TEXT^^Base64^"
    pieces = [lead + first, *(piece if described_once else lead + piece for piece in others)]
    assert words(*(obx(piece, kind="ED") for piece in pieces)) == WORDS


def test_an_attachment_for_each_line():
    results = [obx(f"^TEXT^plain^Base64^{encoded(line)}", kind="ED") for line in LINES]
    assert words(*results) == WORDS


def test_each_line_its_own_document():
    assert words(*(obx(f"{{\\rtf1 {line}}}") for line in LINES)) == WORDS
    assert words(obx(LINES[0]), obx(f"<p>{LINES[1]}</p>"), *map(obx, LINES[2:])) == WORDS


def test_plain_text_cut_within_a_key_word():
    assert words(obx("Acute subdural hema"), obx("toma")) == ["Acute", "subdural", "hematoma"]


def test_half_a_document_is_not_read():
    (report,) = read(oru(obr(), obx("No fracture."), obx(RTF[:-40])))
    assert has_markup(report.text)
    (report,) = read(oru(obr(), obx("No fracture."), obx("^TEXT^RTF^Base64^e1xyd", kind="ED")))
    assert report.status == "attachment is damaged"


@pytest.mark.parametrize("repeat_order", [True, False])
@pytest.mark.parametrize(
    ("pieces", "kind"),
    [
        ([LINES[0], "~".join(LINES[1:3]), LINES[3]], "TX"),
        (cut(ESCAPED, 70), "FT"),
        ([f"^AP^RTF^Base64^{piece}" for piece in cut(encoded(RTF), 90)], "ED"),
    ],
)
def test_continued_messages_in_any_order(pieces, kind, repeat_order):
    for messages in permutations(continued(pieces, repeat_order, kind)):
        (report,) = read(*messages, messages[-1])
        assert (report.id, report.status, report.text.split()) == ("A1", "ok", WORDS)


def test_a_message_continued_within_a_segment():
    first = oru(obr(), "OBX|1|TX|||Acute subdural he", "ADD", "DSC|W")
    (report,) = read(first, oru("ADD|matoma.||||||F", follows="W", patient=""))
    assert report.text == "Acute subdural hematoma."


def test_a_piece_alone_is_not_labelled_and_keeps_its_place():
    first, _, last = continued(LINES[1:])
    statuses = [report.status for report in read(first, oru(obr("A2"), obx("Normal.")), last)]
    assert statuses == [END_MISSING, "ok", START_MISSING]


def test_one_pointer_for_two_patients():
    heads = [oru(obr(name), obx(name), "DSC|1", patient=name) for name in "AB"]
    tails = [oru(obx(name.lower()), follows="1", patient=name) for name in "AB"]
    assert [report.text for report in read(*heads, *tails)] == ["A\na", "B\nb"]


def test_a_message_continued_in_another_file(tmp_path):
    for name, message in zip("ba", continued(LINES[1:3]), strict=True):
        (tmp_path / f"{name}.hl7").write_text(f"Received\n{message}")
    found = sources([tmp_path], Columns())
    assert [report.text for report in read_sources(found)] == ["\n".join(LINES[1:3])]
    assert warnings_of(found)[0] == "a.hl7: passed over: line outside any message (1)."


def test_examinations_of_one_message_are_parts():
    (report,) = read(oru(obr(), obx("Acute SDH."), obr(exam="CT NECK"), obx("No fracture.")))
    assert report.text == "Acute SDH.\n\nFINDINGS: No fracture."
    assert report.exam == "CT HEAD; CT NECK"
    _, both = read(oru(obr(), obr("A2", "CT NECK"), obx("Acute SDH. The neck is normal.")))
    assert both.exam == "CT NECK; CT HEAD"


@pytest.mark.parametrize(
    ("field", "accession", "order"),
    [("CT2", "F9", ""), ("ED SCANNER", "F9", ""), ("CT240007", "CT240007", "F9")],
)
def test_obr_18_holds_the_accession_or_the_scanner(field, accession, order):
    (report,) = read(oru(obr("F9", f18=field), obx("Normal.")))
    assert (report.accession, report.order) == (accession, order)


def test_notes_on_the_order():
    assert words("NTE|1||Acute", "NTE|2||SDH") == ["Acute", "SDH"]
    assert words("NTE|1||Rule out a bleed", obx("Normal.")) == ["Normal."]
    assert words("NTE|1||Addendum: SDH.", obx("Normal.")) == ["Normal.", "Addendum:", "SDH."]


def test_each_message_has_its_own_character_set(tmp_path):
    sent = [
        ("8859/1", "cp1252", "Tilt 10°"),
        ("UNICODE UTF-8", "utf-8", "No\xa0bleed \u2013 5 µm"),
        ("8859/2", "iso8859-2", "Dr Łukasz"),
        ("", "utf-8", "Léger œdème"),
        ("ASCII", "cp1252", "Léger œdème à gauche"),
    ]
    messages = [oru(obx(text), charset=name).encode(codec) for name, codec, text in sent]
    (tmp_path / "a.hl7").write_bytes(b"".join(messages))
    for reports in (read_hl7(tmp_path / "a.hl7"), parse_message(b"".join(messages))):
        assert [report.text for report in reports] == [text for _, _, text in sent]


def test_one_character_escaped_byte_by_byte():
    assert words(obx("isn\\XE2\\\\X80\\\\X99\\t")) == ["isn\u2019t"]


def test_a_line_that_points_to_a_pdf_is_no_report():
    results = obx("^AP^PDF^Base64^JVBERg==", kind="ED"), obx("Normal protocol. See attachment.")
    assert read(oru(obr(), *results))[0].status == "attachment is not text"
