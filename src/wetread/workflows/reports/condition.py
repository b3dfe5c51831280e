"""A researcher's `--where`: a condition in SQL on the columns of the labels, which polars runs."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from wetread.core.errors import InputError
from wetread.formats.tables.writing import Cell

_TEXTS = r"(?:'[^']*'[\s,]*)+"
_COMPARED = re.compile(rf"\b(\w+)\"?\s*(?:==?|<>|!=|(?:not\s+)?in\s*\()\s*({_TEXTS})", re.I)
_DATES = re.compile(
    r"\bexam_date\"?\s*(?:[<>=!]+|(?:not\s+)?(?:between|in\s*\())"
    r"((?:\s*'[^']*'\s*(?:,|and)?)+)",
    re.I,
)
_ORDERED = re.compile(r"\b(\w+)\"?\s*(?:[<>]=?|(?:not\s+)?between)\s*'", re.I)
_DECIMAL = re.compile(r"\b\d+(?:\.\d*)?e[-+]?\d+|\b\d+\.\d*|\.\d+", re.I)
_LIST = re.compile(r"\b(?:not\s+)?in\s*\((?:'[^']*'|[^()'])*\)", re.IGNORECASE)
_DATE_FORM = "write each date for exam_date as '2024-02-01'"
_SLIPS = {
    r"\bexam_date\"?\s*(?:[<>=!]+|between)\s*(?:\d|date\b)": _DATE_FORM,
    r"\b\d+(?:\.\d+)?\s*[cm]m\b": "write each size in millimetres, with no unit",
    r"[<>]=?\s*[\w.\"']+\s*[<>]": "write a range as subdural_mm BETWEEN 5 AND 10",
    r"(?:=|<>)\s*null\b": "ask for an empty cell with IS NULL",
    r"(?:=|<>)\s*(?:true|false)\b": "labels are words, as in follow_up = 'yes'",
}
"""polars takes these for something else: `5 < x < 10` always holds, and `cm` is a name."""
_EXAMPLE = "as in: subdural = 'present' AND subdural_mm > 10"


class Condition:
    """It is checked when it is made, so that a slip costs no run and gives no empty cohort."""

    def __init__(
        self, sql: str, types: Mapping[str, type], values: Mapping[str, Sequence[str]]
    ) -> None:
        """`types` has each column in its order, and `values` the words that some can hold."""
        for slip, remedy in _SLIPS.items():
            if re.search(slip, re.sub("'[^']*'", "''", sql), re.IGNORECASE):
                raise InputError(f"--where: {remedy}.")
        try:
            self._expression = pl.sql_expr(sql)
            pl.sql_expr(f"({sql}\n)")  # without brackets, a stray last word passes for a name
            # Without a table, polars cannot tell this of `x IN (...)` or `x > 0.9`.
            plain = _DECIMAL.sub("1", _LIST.sub(" IS NULL", sql))
            is_of_one_row = pl.sql_expr(plain).meta.is_row_separable()
        except pl.exceptions.PolarsError as error:
            raise _refusal(error) from None
        if not is_of_one_row:
            raise InputError("--where judges each report alone. Leave out averages and windows.")
        self.columns = list(dict.fromkeys(self._expression.meta.root_names()))
        if unknown := [name for name in self.columns if name not in types]:
            names = [name for name in types if not name.endswith(("_probability", "_evidence"))]
            raise InputError(
                f"--where: there is no column {unknown[0]}. Put a value in single quotes, "
                f"{_EXAMPLE}. The columns are {', '.join(names)}, and those that you --keep."
            )
        if not self.columns:
            raise InputError(f"--where names no column. Write it {_EXAMPLE}.")
        _check_values(sql, values)
        self._schema = {name: types[name] for name in self.columns}
        self._places = [list(types).index(name) for name in self.columns]
        self.holds([[None] * len(types)])

    def holds(self, rows: Sequence[Sequence[Cell]]) -> list[bool | None]:
        """For each row; None where it turns on an empty cell."""
        cells = [[None if row[at] == "" else row[at] for row in rows] for at in self._places]
        frame = pl.DataFrame(cells, schema=self._schema, orient="col")
        try:
            answers = frame.select(self._expression).to_series()
        except pl.exceptions.PolarsError as error:
            raise _refusal(error) from None
        if answers.dtype != pl.Boolean:
            raise InputError(f"--where must be true or false for a report, {_EXAMPLE}.")
        return answers.to_list()


def _check_values(sql: str, values: Mapping[str, Sequence[str]]) -> None:
    """`subdural = 'yes'` is sound SQL, and would select nobody."""
    for column, texts in _COMPARED.findall(sql):
        for text in re.findall("'([^']*)'", texts):
            if column in values and text not in values[column]:
                raise InputError(
                    f"--where: {column} is never '{text}'. Choose from {', '.join(values[column])}."
                )
    for column in _ORDERED.findall(sql):
        if column in values:
            raise InputError(
                f"--where: {column} would be compared by the alphabet. "
                f"List what you want, as in {column} IN ('{values[column][0]}', ...)."
            )
    # Dates are compared as text, which is right only for this form.
    for texts in _DATES.findall(sql):
        if not all(re.fullmatch(r"\d{4}-\d\d-\d\d", day) for day in re.findall("'([^']*)'", texts)):
            raise InputError(f"--where: {_DATE_FORM}.")


def _refusal(error: Exception) -> InputError:
    """A failed conversion goes on to quote the cells, which may be a patient's."""
    cause = re.split(r"\n| for \d+ out of", str(error))[0]
    return InputError(
        f"--where: {cause}. Write a condition in SQL, {_EXAMPLE}. "
        "A kept column is text; TRY_CAST(age AS FLOAT) makes a number of it."
    )
