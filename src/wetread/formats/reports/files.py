"""Reports from any file or folder that users bring."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path

from wetread.core.errors import InputError
from wetread.core.reports import Report
from wetread.core.text.markup import is_rtf, plain_text
from wetread.formats.dicom.files import is_dicom
from wetread.formats.dicom.text_sr import read_text_sr
from wetread.formats.fhir.reports import ONE_PAGE, is_fhir, read_fhir
from wetread.formats.folders import walk
from wetread.formats.hl7.continued import whole_reports
from wetread.formats.hl7.reports import read_hl7
from wetread.formats.hl7.segments import is_hl7
from wetread.formats.json_files import LINE_SUFFIXES
from wetread.formats.reports.columns import ID_KEYS, TEXT_KEYS, Columns
from wetread.formats.reports.tables import puts_day_first, report_sheets, table_reports
from wetread.formats.tables.broken_rows import MENDED
from wetread.formats.tables.reading import name_key
from wetread.formats.tables.sources import WORKBOOK_SUFFIXES
from wetread.formats.tables.writing import TABLE_SUFFIXES
from wetread.formats.text import LONGEST_LINE, encodable, read_text

_TABLES = (*TABLE_SUFFIXES, *WORKBOOK_SUFFIXES, *LINE_SUFFIXES, ".json")
_MOST_WARNINGS = 20


@dataclass(frozen=True)
class Source:
    path: Path
    read: Callable[[Counter[str]], Iterable[Report]]
    joins: tuple[str, ...] = ()
    """Which of `accession` and `study_uid` its reports may carry."""
    is_numbered: bool = False
    """Whether its ids are only the numbers of its rows."""
    passed_over: Counter[str] = field(default_factory=Counter)
    """What was left out, by kind, when it was last read to its end."""

    def reports(self) -> Iterator[Report]:
        """Reads the file anew."""
        passed_over = Counter[str]()
        yield from self.read(passed_over)
        self.passed_over.clear()
        self.passed_over.update(passed_over)


def read_sources(found: Iterable[Source]) -> Iterator[Report]:
    """The reports of them all. An HL7 message may be continued in another file."""
    return whole_reports(chain.from_iterable(source.reports() for source in found))


def warnings_of(found: Iterable[Source]) -> list[str]:
    """What was passed over or mended when they were last read."""
    warnings = []
    for source in found:
        counts, name = +source.passed_over, encodable(source.path.name)
        if counts.pop(ONE_PAGE, 0):
            warnings.append(f"{name}: is one page of a search with more results. Add the others.")
        if mended := counts.pop(MENDED, 0):
            warnings.append(f"{name}: rows joined to the stray lines below them: {mended:,}.")
        if counts:
            listed = ", ".join(f"{kind} ({count:,})" for kind, count in counts.items())
            warnings.append(f"{name}: passed over: {listed}.")
    if len(warnings) > _MOST_WARNINGS:
        warnings[_MOST_WARNINGS:] = [f"And {len(warnings) - _MOST_WARNINGS:,} more such warnings."]
    return warnings


def sources(inputs: Sequence[Path], columns: Columns) -> list[Source]:
    """A file that was named must be readable. In a folder, one that is not becomes a row."""
    found = []
    for path in inputs:
        if not path.is_dir():
            if not path.is_file():
                raise InputError(f"{path}: does not exist, or is not a file. Check the name.")
            found.append(_source(path, encodable(path.stem), columns, numbered=len(inputs) == 1))
        elif files := list(walk(path)):
            found += [_source_in_folder(file, path, columns) for file in files]
        else:
            raise InputError(f"{path}: holds no files. Give a folder of reports, or a table.")
    return found


def _source_in_folder(path: Path, folder: Path, columns: Columns) -> Source:
    name = path.relative_to(folder).with_suffix("").as_posix()
    if not path.suffix[1:].isalpha() and path.suffix != ".hl7":
        name += path.suffix  # it is part of the name, as in a UID
    name = encodable(name)

    def failed(error: Exception) -> Report:
        cause = str(error).removeprefix(f"{path}: ").replace(str(path), "the file")
        return Report(name, "", cause.split(". ")[0])

    try:
        if not path.is_file():
            raise InputError("is not a readable file")
        source = _source(path, name, columns, numbered=False, in_folder=True)
    except InputError as error:
        report = failed(error)
        return Source(path, lambda _: [report])

    def guarded(passed_over: Counter[str]) -> Iterator[Report]:
        try:
            yield from source.read(passed_over)
        except InputError as error:
            yield failed(error)

    return replace(source, read=guarded)


def _source(
    path: Path, name: str, columns: Columns, numbered: bool, in_folder: bool = False
) -> Source:
    start = read_text(path, 4096)
    both = ("accession", "study_uid")
    if is_hl7(start):
        return Source(path, partial(read_hl7, path), both)
    if is_fhir(start):
        return Source(path, partial(read_fhir, path), both)
    if is_dicom(path) or path.suffix.lower() == ".dcm":
        return Source(path, lambda _: [read_text_sr(path, name)], both)
    if path.suffix.lower() in _TABLES or _has_header(start, columns, in_folder):
        prefix = "" if numbered else f"{encodable(path.name)}:"
        tables = report_sheets(path, columns, Counter())
        day_first = [puts_day_first(table, sheet, columns) for table, sheet in tables]
        sheets = [sheet for _, sheet in tables]
        return Source(
            path,
            partial(table_reports, path, columns, prefix, day_first),
            tuple(join for join in both if any(getattr(sheet, join) for sheet in sheets)),
            is_numbered=not all(sheet.id for sheet in sheets),
        )
    if "\0" in start or start.startswith(("%PDF", "PK\x03\x04")):
        raise InputError(f"{path}: is not plain text. Save it as text, or export a table.")
    return Source(path, lambda _: [_text_report(path, name)])


def _has_header(start: str, columns: Columns, in_folder: bool) -> bool:
    """Whether a .txt file is a table, as spreadsheets save them. In a folder, most are reports."""
    if is_rtf(start) or start.lstrip().startswith("<"):
        return False
    for line in start.splitlines()[:5]:
        if len(row := re.split("[\t,;|]", line)) > 1:
            names, named = set(map(name_key, row)), name_key(columns.text or "text")
            if not in_folder and names & {named, "text", "reporttext"}:
                return True
            is_filled_in = any(re.search(r"\d{3}", name) for name in names)  # as a report's head is
            if names & ID_KEYS and names & {named, *TEXT_KEYS} and not is_filled_in:
                return True
    return False


def _text_report(path: Path, name: str) -> Report:
    text = read_text(path, LONGEST_LINE + 1)  # RTF with a picture is far longer than its text
    if len(text) > LONGEST_LINE:
        return Report(name, "", "too long")
    return Report(name, plain_text(text))
