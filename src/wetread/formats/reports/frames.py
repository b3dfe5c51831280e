"""Reports that are in memory: a list, or a pandas or polars column or data frame.

pandas is imported by whoever brings its objects, and never here.
"""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from wetread.core.errors import InputError
from wetread.core.host.paths import Paths
from wetread.formats.reports.columns import Columns, ExportColumns
from wetread.formats.reports.files import Source
from wetread.formats.reports.tables import puts_day_first, report_for_each_row
from wetread.formats.tables.reading import Row, Table, column_names
from wetread.formats.tables.sources import cell_text, is_prose

_NAME = Path("The data")
"""Messages name it as they would a file."""
_FILE_NAME = re.compile(
    r"[^\n]{1,255}\.(?:[ct]sv|txt|xls[xm]?|ods|parquet|(?:nd)?jsonl?|hl7|dcm|rtf|html?)", re.I
)


def is_from(library: str, data: object, *kinds: str) -> bool:
    """Whether it is of one of these classes of a library, without importing that."""
    module = sys.modules.get(library)
    return module is not None and isinstance(data, tuple(getattr(module, kind) for kind in kinds))


def paths_or_source(inputs: Any, named: Columns, strings_are_paths: bool) -> Paths | Source:
    """The caller says what a string is, so that no report's text ever opens a file."""
    if is_from("pandas", inputs, "DataFrame", "Series"):
        return _memory_source(inputs, named)
    if is_from("polars", inputs, "DataFrame", "LazyFrame", "Series"):
        return _memory_source(inputs, named)
    is_one = isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable)
    items: list[Any] = [inputs] if is_one else list(inputs)
    if items and all(isinstance(item, os.PathLike) for item in items):
        return items
    if not strings_are_paths:
        return _memory_source(items, named)
    if any(map(_is_no_path, items)):  # the usual message would quote it
        raise InputError(
            "With an output, a string must name a file. To label texts, leave the output out, "
            "or give them as a pandas or polars column."
        )
    return items


def _memory_source(data: Any, named: Columns) -> Source:
    """One report for each row or item, in their order, missing values and all."""
    names, cells = memory_columns(data)
    if len(names) == 1 and not named.text:
        names = ["text"]
    unique = tuple(column_names(names))
    rows = [
        Row(number, dict(zip(unique, map(cell_text, row), strict=True)))
        for number, row in enumerate(zip(*cells, strict=True), 1)
    ]
    table = Table(_NAME, unique, rows)
    columns = ExportColumns(table, named)
    for name in named.keep:
        table.require(name, remedy="Check the name that you gave.")
    reports = report_for_each_row(table, columns, puts_day_first(table, columns, named))
    if reports and all(_is_file_name(report.text) for report in reports):
        raise InputError(
            "These are names of files, not reports. "
            "Give a pathlib.Path for each, or a list of names and an output file."
        )
    joins = tuple(join for join in ("accession", "study_uid") if getattr(columns, join))
    return Source(_NAME, lambda _: reports, joins)


def memory_columns(data: Any) -> tuple[list[str], list[Any]]:
    """The names of the columns, and their values."""
    if is_from("polars", data, "LazyFrame"):
        data = data.collect()
    if is_from("polars", data, "DataFrame"):
        return data.columns, [column.to_list() for column in data]
    if is_from("pandas", data, "DataFrame"):
        if len(data.columns) > 1:  # a lone column holds the texts, whatever its name
            named = [name for name in data.index.names if name and name not in data.columns]
            data = data.reset_index(named) if named else data
        return list(map(str, data.columns)), [column.tolist() for _, column in data.items()]
    if is_from("polars", data, "Series"):
        return [data.name], [data.to_list()]
    if is_from("pandas", data, "Series"):
        return [str(data.name)], [data.tolist()]
    if any(isinstance(text, Mapping | os.PathLike) for text in data):
        raise InputError("Give only texts, only paths, or a pandas or polars data frame.")
    return ["text"], [data]


def _is_no_path(item: object) -> bool:
    return is_prose(item) if isinstance(item, str) else not isinstance(item, os.PathLike)


def _is_file_name(text: str) -> bool:
    if _FILE_NAME.fullmatch(text):
        return ". " not in text
    return text.strip("./") != "" and os.path.exists(text[:4096])
