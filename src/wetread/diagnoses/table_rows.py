"""The table as the rows of a spreadsheet, a row for each presentation, and back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from types import MappingProxyType

from wetread.core.errors import InputError
from wetread.core.features import PAPERS, YES_NO, Feature, as_key, feature_name
from wetread.core.text.numbers import parse_number
from wetread.diagnoses.declarations import declarations
from wetread.diagnoses.shipped import other_names
from wetread.diagnoses.table import (
    FORMAT,
    PREVALENCE_WEIGHTS,
    SMALLEST,
    Diagnosis,
    Presentation,
    ProbabilityTable,
    sides_agree,
)

MOST_FEATURES, MOST_ROWS = 600, 2000
_ROUNDING = 0.011  # lets three states be typed as 0.33 each
_PROSE = ("time_critical", "distinguishing", "confirmation", "origin")
_PLAIN_COLUMNS = (
    "diagnosis",
    "name",
    "prevalence",
    "presentation",
    "share",
    *_PROSE,
    "sources",
    "notes",
    "scope",
    "format",
)
_SOURCE_SEPARATOR = " | "

Cells = Mapping[str, object]


@dataclass(frozen=True)
class _Row:
    file: str
    number: int
    cells: Cells

    def text(self, column: str) -> str:
        cell = self.cells.get(column)
        return "" if cell is None else str(cell).strip()

    def refusal(self, column: str, reason: str) -> InputError:
        return InputError(f"{self.file}, row {self.number}, column {column}: {reason}")

    def fraction(self, column: str, largest: float = 1 - SMALLEST) -> float:
        value = parse_number(self.text(column))
        if value is None or not SMALLEST <= value <= largest:
            reason = f"needs a probability from {SMALLEST:g} to {largest:g}, such as 0.85 or 85%."
            if largest < 1:
                reason += " For never, write 0.01; for always, 0.99."
            raise self.refusal(column, reason)
        return value


def from_rows(
    file: str, header: Sequence[str], rows: Iterable[tuple[int, Cells]]
) -> ProbabilityTable:
    """Check and build a table from numbered rows. `file` is its name in messages."""
    rows = list(rows)
    columns = {typed: _column_name(typed) for typed in header if not _is_remark(typed, rows)}
    states = _states(file, list(columns.values()))
    grouped: dict[str, list[_Row]] = {}
    for count, (number, cells) in enumerate(rows):
        if count == MOST_ROWS:
            raise InputError(f"{file}: more than {MOST_ROWS} rows. Merge or remove some.")
        row = _Row(file, number, {name: cells.get(typed) for typed, name in columns.items()})
        if row.text("format") and parse_number(row.text("format")) not in range(1, FORMAT + 1):
            raise row.refusal(
                "format", f"must be 1 to {FORMAT}. A later one needs a newer wetread."
            )
        if as_key(row.text("scope")) not in ("", "brain", "deep_gray"):
            raise row.refusal("scope", "must be brain or deep_gray.")
        if not (key := as_key(row.text("diagnosis"))):
            raise row.refusal("diagnosis", "is empty. Give every row its diagnosis.")
        grouped.setdefault(key, []).append(row)
    if len(grouped) < 2:
        raise InputError(f"{file}: a differential needs at least two diagnoses. Add rows.")
    diagnoses = tuple(_diagnosis(key, own, states) for key, own in grouped.items())
    features = {name: _feature(name, own) for name, own in states.items()}
    every = [row for own in grouped.values() for row in own]
    version = max(int(parse_number(row.text("format")) or 1) for row in every)
    if any(as_key(row.text("scope")) == "brain" for row in every):
        return ProbabilityTable(file, features, diagnoses, "brain", max(version, 2))
    return ProbabilityTable(file, features, diagnoses, "deep_gray", version)


def _feature(name: str, states: tuple[str, ...]) -> Feature:
    """Our declaration where there is one with these states, and else a plain one."""
    declared = declarations().get(name)
    if declared and declared.states == states:
        return declared
    return Feature(name, name.replace("_", " ").capitalize(), states=states)


def to_rows(table: ProbabilityTable) -> list[dict[str, str | float]]:
    """Words about a diagnosis stand on its first row only."""
    rows: list[dict[str, str | float]] = []
    for diagnosis in table.diagnoses:
        for presentation in diagnosis.presentations:
            words = {
                column: getattr(diagnosis, column) for column in ("name", "prevalence", *_PROSE)
            }
            words["sources"] = _SOURCE_SEPARATOR.join(diagnosis.sources)
            if presentation is not diagnosis.presentations[0]:
                words = dict.fromkeys(words, "")
            numbers = {
                f"{name}={state}": round(frequency, 6)
                for name, frequencies in presentation.frequencies.items()
                for state, frequency in zip(table.states[name], frequencies, strict=True)
                if (table.states[name], state) != (YES_NO, "no")
            }
            rows.append(
                {
                    "diagnosis": diagnosis.key,
                    "presentation": presentation.name,
                    "share": round(presentation.share, 6),
                    **numbers,
                    **words,
                    "scope": table.scope,
                    "format": table.format,
                }
            )
    return rows


def _is_remark(typed: str, rows: list[tuple[int, Cells]]) -> bool:
    """A column of the user's own words: neither probabilities nor a misspelling of one of ours."""
    if "=" in typed or get_close_matches(as_key(typed), _PLAIN_COLUMNS, cutoff=0.75):
        return False
    return all(parse_number(str(cells.get(typed))) is None for _, cells in rows)


def _column_name(typed: str) -> str:
    feature, equals, state = typed.partition("=")
    return f"{feature_name(feature)}={as_key(state)}" if equals else as_key(typed)


def _states(file: str, columns: list[str]) -> dict[str, tuple[str, ...]]:
    def refusal(column: str, reason: str) -> InputError:
        return InputError(f"{file}, header row, column {column}: {reason}")

    if "diagnosis" not in columns:
        raise refusal("diagnosis", "is missing. Start from `wetread table -o table.xlsx`.")
    found: dict[str, list[str]] = {}
    for column in columns:
        feature, equals, state = column.partition("=")
        if columns.count(column) > 1:
            raise refusal(column, "appears twice. Remove one.")
        if not equals and column in _PLAIN_COLUMNS:
            continue
        if not (feature and state) or feature in ("id", "diagnosis"):
            raise refusal(column, "is not understood. Name it like `fever=yes`, or `notes`.")
        if feature in PAPERS and state not in PAPERS[feature].states:
            raise refusal(column, f"the states are {', '.join(PAPERS[feature].states)}.")
        found.setdefault(feature, []).append(state)
    if not found:
        raise InputError(f"{file}: no column is a feature. Name them like `fever=yes`.")
    states = {name: feature.states for name, feature in PAPERS.items() if name in found}
    for feature, own in found.items():
        states.setdefault(feature, YES_NO if set(own) <= set(YES_NO) else tuple(own))
    for feature, own_states in states.items():
        if len(own_states) < 2:
            raise refusal(f"{feature}={own_states[0]}", "needs a column for each other state.")
        for state in ("yes",) if own_states == YES_NO else own_states:
            if state not in found.get(feature, ()):
                raise refusal(f"{feature}={state}", "is missing. Add it.")
    if len(states) > MOST_FEATURES:
        raise InputError(f"{file}: more than {MOST_FEATURES} features. Remove some.")
    return states


def _diagnosis(key: str, rows: list[_Row], states: Mapping[str, tuple[str, ...]]) -> Diagnosis:
    def said(column: str) -> str:
        filled = [row for row in rows if row.text(column)]
        for row in filled[1:]:
            if row.text(column) != filled[0].text(column):
                raise row.refusal(column, f"differs from row {filled[0].number}. Empty one.")
        return filled[0].text(column) if filled else ""

    prevalence = as_key(said("prevalence"))
    if prevalence not in PREVALENCE_WEIGHTS:
        row = next((row for row in rows if row.text("prevalence")), rows[0])
        raise row.refusal("prevalence", f"must be {' or '.join(PREVALENCE_WEIGHTS)}.")
    alone = len(rows) == 1 and not rows[0].text("share")
    shares = [1.0] if alone else [row.fraction("share", largest=1) for row in rows]
    if abs(sum(shares) - 1) > _ROUNDING:
        numbers = ", ".join(str(row.number) for row in rows)
        raise rows[-1].refusal(
            "share", f"the shares of {key} (rows {numbers}) sum to {sum(shares):g}. Make it 1."
        )
    return Diagnosis(
        key=key,
        name=said("name") or key.replace("_", " ").capitalize(),
        prevalence=prevalence,
        sources=tuple(filter(None, said("sources").split(_SOURCE_SEPARATOR))),
        presentations=tuple(
            Presentation(row.text("presentation"), share / sum(shares), _frequencies(row, states))
            for row, share in zip(rows, shares, strict=True)
        ),
        other_names=other_names(key),
        **{column: said(column) for column in _PROSE},
    )


def _frequencies(
    row: _Row, states: Mapping[str, tuple[str, ...]]
) -> Mapping[str, tuple[float, ...]]:
    frequencies = {}
    for feature, own in states.items():
        columns = [f"{feature}={state}" for state in own]
        if own == YES_NO and not row.text(columns[1]):
            yes = row.fraction(columns[0])
            numbers = [yes, 1 - yes]
        else:
            numbers = [row.fraction(column) for column in columns]
        total = sum(numbers)
        if abs(total - 1) > _ROUNDING:
            raise row.refusal(" + ".join(columns), f"the sum is {total:g}. Make it 1.")
        frequencies[feature] = tuple(number / total for number in numbers)
    if not sides_agree(frequencies):
        raise row.refusal(
            "symmetric=yes", "exceeds bilateral=yes, which counts symmetric cases too. Lower it."
        )
    return MappingProxyType(frequencies)
