"""The rows of the labels as a data frame: polars, or pandas for those who brought pandas."""

import sys
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import polars as pl

from wetread.formats.tables.writing import Cell
from wetread.workflows.reports.label_table import LabelTable

_ROWS_AT_ONCE = 10_000


def polars_frame(layout: LabelTable, rows: Iterable[Sequence[Cell]]) -> pl.DataFrame:
    """Its columns have the same types whatever they hold, and an empty cell is null."""
    schema, rows = layout.types, iter(rows)
    parts = [pl.DataFrame(schema=schema)]
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        parts.append(pl.DataFrame(some, schema=schema, orient="row"))
    frame = pl.concat(parts).with_columns(pl.col(pl.String).replace("", None))
    if "exam_date" in layout.joins:
        return frame.with_columns(pl.col("exam_date").str.to_date("%Y-%m-%d"))
    return frame


def pandas_frame(frame: pl.DataFrame, index: Any) -> Any:
    """By way of NumPy, since polars' own `to_pandas` needs pyarrow."""
    columns = {column.name: column.to_numpy(writable=True) for column in frame}
    return sys.modules["pandas"].DataFrame(columns, index=index)
