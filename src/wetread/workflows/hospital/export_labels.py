"""`wetread export labels`: report labels as FHIR Observations or HL7 ORU messages."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import TextIO

from wetread.core.errors import InputError
from wetread.core.features import as_key
from wetread.core.reports import FINDINGS, OK, SUPERSEDED, Finding, Labels, Priority, Report, State
from wetread.formats.fhir import labels as labels_fhir
from wetread.formats.files import atomic_file
from wetread.formats.hl7 import labels as labels_hl7
from wetread.formats.tables.reading import Row, Table, stream_table
from wetread.formats.tables.writing import check_output

SUFFIXES = (".hl7", ".ndjson", ".json")


def _write(file: TextIO, suffix: str, labelled: Iterable[tuple[Report, Labels]]) -> None:
    now = datetime.now().astimezone().replace(microsecond=0)
    if suffix == ".hl7":
        file.writelines(labels_hl7.message(*pair, f"{now:%Y%m%d%H%M%S%z}") for pair in labelled)
        return
    write = labels_fhir.write_bundle if suffix == ".json" else labels_fhir.write_ndjson
    each = (labels_fhir.observations(*pair, now.isoformat()) for pair in labelled)
    write(file, chain.from_iterable(each))


def _labels(table: Table, row: Row, keys: list[str], columns: dict[str, str | None]) -> Labels:
    status = row[columns["status"]] or OK
    if (key := as_key(status)) != OK:
        return Labels(SUPERSEDED if key == SUPERSEDED else status)
    try:
        findings = {}
        for key in keys:
            probability = table.number(row, columns[f"{key}_probability"])
            if probability is None or not 0 <= probability <= 1:
                raise ValueError
            if state := as_key(row[columns[key]]):  # `label --min-confidence` withholds some
                findings[key] = Finding(State(state), probability)
        priority = Priority(as_key(row[columns["priority"]]))
    except ValueError:
        raise InputError(
            f"{table.where(row)}: a state, probability or priority is missing or unknown. "
            "Give the table as `wetread label` wrote it."
        ) from None
    return Labels(OK, findings, priority, row[columns["priority_reason"]])


def export_labels(labels: str | Path, output: str | Path, *, overwrite: bool = False) -> int:
    """Write report labels as HL7 messages or FHIR Observations.

    Parameters
    ----------
    labels : path
        A table that `label` wrote.
    output : path
        An .hl7, .ndjson (FHIR) or .json (a FHIR Bundle) file.
    overwrite : bool
        Also replace an output that you made or edited.

    Returns
    -------
    int
        The number of reports written. Superseded ones are left out.

    Raises
    ------
    InputError
        If the table lacks a column or value that `label` writes, or the output is an input or your
        own work.

    Examples
    --------
    >>> count = export_labels("labels.csv", "labels.hl7")
    """
    if str(output) == "-":
        raise InputError(f"Name a {', '.join(SUFFIXES)} file as the output.")
    check_output(output, [labels], SUFFIXES, overwrite=overwrite)
    table = stream_table(labels, ["id", "priority", *FINDINGS])
    # An earlier release knew fewer findings, and `train labeler --finding` adds others.
    known = [key for key in FINDINGS if table.column(key, f"{key}_probability")] or [FINDINGS[0]]
    needed = ["id", "priority", *known, *(f"{key}_probability" for key in known)]
    remedy = "Give the table that `wetread label` wrote."
    columns: dict[str, str | None] = {name: table.require(name, remedy=remedy) for name in needed}
    others = [column for column in table.columns if column not in columns.values()]
    own = [key for key in others if f"{key}_probability" in others]
    optional = ["status", "priority_reason", *own, *(f"{key}_probability" for key in own)]
    columns |= {name: table.column(name) for name in optional}
    keys, accession = [*known, *own], table.column("accession", "accession number")
    count = 0

    def current() -> Iterator[tuple[Report, Labels]]:
        nonlocal count
        for row in table.sound_rows():
            if (found := _labels(table, row, keys, columns)).status != SUPERSEDED:
                count += 1
                yield Report(row[columns["id"]], "", accession=row[accession]), found

    with (
        atomic_file(Path(output), overwrite=overwrite) as path,
        path.open("w", encoding="utf-8", newline="") as file,
    ):
        _write(file, path.suffix.lower(), current())
    return count
