"""The reports that a command works on, with versions settled and a cohort's filters applied."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from wetread.core.errors import InputError
from wetread.core.host.paths import Paths, as_paths
from wetread.core.reports import LATER_UNREAD, READABLE, Report, names_one
from wetread.formats.reports.columns import Columns
from wetread.formats.reports.files import Source, read_sources, sources, warnings_of
from wetread.formats.tables.reading import NO_VALUE
from wetread.reports.versions.settling import resolve
from wetread.workflows.reports.pseudonyms import Pseudonyms

_BATCH_REPORTS = 2000
_BATCH_CHARACTERS = 2_000_000
NOBODY = (*NO_VALUE, "none", "unknown", "unk", "anonymous", "anon", "anonymized", "redacted")
"""What exports write for a patient whom they do not name, in lower case."""


@dataclass(frozen=True)
class Cohort:
    """The filters of Iorga et al., who kept ages 18 to 89 and left out the word "pregnant"."""

    min_age: float | None = None
    max_age: float | None = None
    exclude_words: Sequence[str] = ()
    require_accession: bool = False

    def __post_init__(self) -> None:
        if self.min_age is not None and self.max_age is not None and self.min_age > self.max_age:
            raise InputError("--min-age is above --max-age, so no report would be left. Swap them.")

    @cached_property
    def _words(self) -> re.Pattern[str]:
        given = [self.exclude_words] if isinstance(self.exclude_words, str) else self.exclude_words
        words = [r"\s+".join(map(re.escape, word.split())) for word in given if word.strip()]
        return re.compile(rf"(?<!\w)(?:{'|'.join(words) or '(?!)'})(?!\w)", re.IGNORECASE)

    def objection(self, report: Report) -> str:
        if report.stage == "cancelled":
            return "cancelled"
        if self.require_accession and not report.accession:
            return "excluded: no accession"
        if self.min_age is not None or self.max_age is not None:
            if report.age is None:
                return "excluded: age unknown"
            too_old = self.max_age is not None and int(report.age) > self.max_age
            if too_old or report.age < (self.min_age or 0):
                return "excluded: age"
        return "excluded: word" if self.exclude_words and self._words.search(report.text) else ""


class ReportInputs:
    """Files, or reports in memory, which come as a ready Source."""

    def __init__(
        self,
        inputs: Paths | Source,
        columns: Columns,
        cohort: Cohort | None = None,
        pseudonyms: Pseudonyms | None = None,
    ) -> None:
        if isinstance(inputs, Source):
            self.paths, self._sources = [], [inputs]
        elif paths := as_paths(inputs):
            self.paths, self._sources = paths, sources(paths, columns)
        else:
            raise InputError("No input was given. Name a file or a folder of reports.")
        self._cohort, self._pseudonyms = cohort or Cohort(), pseudonyms
        self.files = [source.path for source in self._sources if self.paths]
        self._has_versions = any(source.joins for source in self._sources)
        self._has_patients, self._unknown = columns.patients is not None, Counter[str]()
        self.joins = sorted({join for source in self._sources for join in source.joins})
        """The fields of a report that go to the output."""
        if self._has_patients:
            self.joins += ["patient", "exam_date"]
        self.name = ", ".join(map(str, self.paths[:3])) + (", ..." if self.paths[3:] else "")

    def __iter__(self) -> Iterator[Report]:
        read = partial(read_sources, self._sources)
        report = None
        self._unknown.clear()
        for report in resolve(read) if self._has_versions else read():
            has_text = report.status in READABLE or report.status == LATER_UNREAD
            if has_text and (objection := self._cohort.objection(report)):
                report = replace(report, status=objection)
            if self._has_patients:
                report = replace(report, patient=_patient_of(report))
                self._unknown.update(f for f in ("patient", "exam_date") if not getattr(report, f))
            yield self._pseudonyms.applied_to(report) if self._pseudonyms else report
        if report is None and self.paths:
            raise InputError(f"{self.name}: holds no reports. Check that the export has rows.")

    @property
    def warnings(self) -> list[str]:
        """What the files held beside reports. It is complete once they have been read."""
        warnings = warnings_of(self._sources)
        if count := self._unknown["patient"]:
            warnings.append(f"Rows that name no patient (see --patient-column): {count:,}.")
        if count := self._unknown["exam_date"]:
            warnings.append(f"Rows without a whole date (see --date-column): {count:,}.")
        if self._pseudonyms and self._pseudonyms.is_new:
            warnings.append(f"Made a new secret, {self._pseudonyms.file}. Keep it; never share it.")
        return warnings


def batches(reports: Iterable[Report]) -> Iterator[list[Report]]:
    """As many at a time as the labeler takes best, and fewer where they are long."""
    batch: list[Report] = []
    size = 0
    for report in reports:
        batch.append(report)
        size += len(report.text)
        if len(batch) == _BATCH_REPORTS or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _patient_of(report: Report) -> str:
    """Empty for a placeholder or a rounded number, which would make many patients one."""
    patient = report.record_number
    is_word = not any(map(str.isdecimal, patient)) and any(map(str.isalpha, patient))
    return patient if names_one(patient) or (is_word and patient.lower() not in NOBODY) else ""


def unread_warning(statuses: Counter[str], *read: str) -> list[str]:
    """A sentence on the rows that were not labelled, if any. `read` are statuses that are fine."""
    causes = Counter[str]()
    for status, count in statuses.items():
        if status not in (*READABLE, *read):
            cause = "damaged row" if status.startswith("row ") else status.removeprefix("is ")
            causes[cause] += count
    if not causes:
        return []
    listed = ", ".join(f"{count:,} {cause}" for cause, count in causes.most_common(6))
    return [f"{causes.total():,} of {statuses.total():,} rows were passed over ({listed})."]


def with_copied(columns: Sequence[str], joins: Sequence[str], keep: Sequence[str]) -> list[str]:
    """An output's columns, and after them those that come from the input."""
    every = [*columns, *joins, *keep]
    if repeated := [name for name, count in Counter(every).items() if count > 1]:
        raise InputError(f"--keep {repeated[0]}: the output has such a column. Leave it out.")
    return every


def copied_cells(report: Report, joins: Sequence[str], keep: Sequence[str]) -> list[str | None]:
    return [getattr(report, join) for join in joins] + [report.extra.get(name) for name in keep]
