"""The probability table, to and from a spreadsheet."""

from pathlib import Path

from wetread.core.errors import InputError
from wetread.diagnoses.shipped import shipped_table
from wetread.diagnoses.table import ProbabilityTable
from wetread.diagnoses.table_rows import from_rows, to_rows
from wetread.formats.tables.reading import read_table
from wetread.formats.tables.writing import check_output, write_table

TableSource = ProbabilityTable | str | Path | None
"""A loaded table, a file that holds one, "deep_gray", or None for the whole brain."""


def load_table(source: TableSource = None) -> ProbabilityTable:
    """Load a probability table once, to rank many cases with it.

    Parameters
    ----------
    source : path, "deep_gray" or ProbabilityTable, optional
        A spreadsheet laid out as `table` writes it, or "deep_gray" for the paper's scope. The
        default is wetread's table of the whole brain.

    Returns
    -------
    ProbabilityTable
        What the `table` parameter of other functions takes.

    Raises
    ------
    InputError
        If the file is no valid table. The message names the row and column.

    Examples
    --------
    >>> "wernicke" in load_table().keys
    True
    """
    if isinstance(source, ProbabilityTable):
        return source
    if source is None or str(source) == "brain":
        return shipped_table("brain")
    if str(source) == "deep_gray":
        return shipped_table("deep_gray")
    sheet = read_table(source, expected=["diagnosis", "prevalence", "share", "t1=normal"])
    if not sheet.rows:
        raise InputError(f"{sheet.path}: has no rows. Start from `wetread table -o table.xlsx`.")
    # Unnamed, empty columns are what spreadsheets leave to the right of a table.
    header = [c for c in sheet.columns if "=" in c or any(row[c] for row in sheet.rows)]
    return from_rows(sheet.path.name, header, ((row.number, row.cells) for row in sheet.rows))


def table(
    output: str | Path | None = None, *, table: TableSource = None, overwrite: bool = False
) -> ProbabilityTable:
    """Check a probability table, and write it out for editing.

    Parameters
    ----------
    output : path, optional
        Where to write it, as .csv or .xlsx.
    table : path or ProbabilityTable, optional
        As for `load_table`.
    overwrite : bool
        Also replace an output that you made or edited.

    Returns
    -------
    ProbabilityTable
        The checked table.

    Raises
    ------
    InputError
        If the table is not valid, or `output` cannot be written.

    Examples
    --------
    >>> table("mine.xlsx")  # doctest: +SKIP
    """
    if output is not None:
        check_output(output, [table], overwrite=overwrite)
    loaded = load_table(table)
    if output is not None:
        save_table(loaded, output, overwrite=overwrite)
    return loaded


def save_table(loaded: ProbabilityTable, output: str | Path, *, overwrite: bool = False) -> None:
    rows = to_rows(loaded)
    write_table(output, list(rows[0]), (list(row.values()) for row in rows), overwrite=overwrite)
