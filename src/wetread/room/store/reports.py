"""Reports: every version as it arrived, and the labels of the text that counts."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from sqlite3 import Connection

from wetread.core.reports import Finding, Fragment, Labels, Priority, Report, State
from wetread.core.text.markup import plain_text
from wetread.room.store.database import now

DEMO = "demo"
_compact_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


@dataclass(frozen=True, kw_only=True)
class _Message:
    source: str
    stage: str
    issued: str
    status: str
    text: str
    exam: str = ""

    @property
    def report(self) -> Report:
        text = plain_text(self.text)  # earlier releases stored markup as it came
        return Report("", text, self.status, issued=self.issued, stage=self.stage, exam=self.exam)


@dataclass(frozen=True, kw_only=True)
class Arrival(_Message):
    """All that is kept of an incoming report. The keys stand in for its identifiers."""

    name: str
    study_key: str
    patient_key: str
    accession: str = ""
    order_key: str = ""
    fragment: Fragment | None = None


@dataclass(frozen=True, kw_only=True)
class Version(_Message):
    received: int


def _loaded(stored: str) -> Arrival:
    fields = json.loads(stored)
    if fields.get("fragment"):
        fields["fragment"] = Fragment(**fields["fragment"])
    return Arrival(**fields)


def find(db: Connection, study_key: str) -> int | None:
    row = db.execute("SELECT id FROM reports WHERE study_key = ?", [study_key]).fetchone()
    return row and int(row[0])


def claim_order(db: Connection, id: int, order_key: str) -> bool:
    """Whether the report is of this order. One that named none so far becomes so."""
    query = "UPDATE reports SET order_key = ?2 WHERE id = ?1 AND order_key IN ('', ?2)"
    return bool(db.execute(query, [id, order_key]).rowcount)


def add(db: Connection, arrivals: Mapping[int, Arrival]) -> None:
    """New reports, by their items' ids."""
    db.executemany(
        "INSERT INTO reports (id, study_key, patient_key, order_key, simulated) "
        "VALUES (?, ?, ?, ?, ?)",
        (
            (id, each.study_key, each.patient_key, each.order_key, each.source == DEMO)
            for id, each in arrivals.items()
        ),
    )
    add_versions(db, arrivals)


def add_versions(db: Connection, arrivals: Mapping[int, Arrival]) -> None:
    received = now(db)
    db.executemany(
        "INSERT INTO versions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (id, received, each.source, each.stage, each.issued, each.status, each.text, each.exam)
            for id, each in arrivals.items()
        ),
    )


def add_fragment(db: Connection, id: int, arrival: Arrival, message_key: str) -> int:
    """It must be the last version that was added to the report. Gives the fragment's own id."""
    query = (
        "INSERT INTO fragments SELECT NULL, ?1, ?2, max(id), ?3 FROM versions WHERE report = ?1 "
        "RETURNING id"
    )
    return int(db.execute(query, [id, message_key, json.dumps(asdict(arrival))]).fetchone()[0])


def find_fragment(db: Connection, message_key: str) -> int | None:
    """The report that it went into, if it has come before."""
    row = db.execute("SELECT report FROM fragments WHERE message_key = ?", [message_key]).fetchone()
    return row and int(row[0])


def waiting_fragments(db: Connection, most: int) -> dict[int, Arrival]:
    query = "SELECT id, arrival FROM fragments WHERE arrival IS NOT NULL ORDER BY id DESC LIMIT ?"
    return {id: _loaded(arrival) for id, arrival in db.execute(query, [most])}


def take_fragment(db: Connection, fragment: int) -> int:
    """Remove the version that showed it, as the whole text takes its place. Gives its report."""
    id, version = db.execute(
        "UPDATE fragments SET arrival = NULL WHERE id = ? RETURNING report, version", [fragment]
    ).fetchone()
    db.execute("DELETE FROM versions WHERE id = ?", [version])
    return int(id)


def move_fragments(db: Connection, id: int, to: int) -> None:
    db.execute("UPDATE fragments SET report = ? WHERE report = ?", [to, id])


def add_to_inbox(db: Connection, arrival: Arrival) -> None:
    db.execute("INSERT INTO inbox VALUES (NULL, ?)", [json.dumps(asdict(arrival))])


def inbox(db: Connection, most: int) -> dict[int, Arrival]:
    """The oldest first."""
    rows = db.execute("SELECT * FROM inbox ORDER BY id LIMIT ?", [most])
    return {id: _loaded(arrival) for id, arrival in rows}


def take_from_inbox(db: Connection, id: int) -> bool:
    return bool(db.execute("DELETE FROM inbox WHERE id = ?", [id]).rowcount)


def versions(db: Connection, id: int) -> list[Version]:
    """In the order of their arrival."""
    rows = db.execute(
        "SELECT source, stage, issued, status, text, exam, received FROM versions "
        "WHERE report = ? ORDER BY id",
        [id],
    )
    return [Version(**row) for row in rows]


def _as_stored(labels: Labels) -> str:
    findings = {
        key: [finding.state, round(finding.probability, 4), finding.evidence]
        for key, finding in labels.findings.items()
    }
    stored: list[object] = [labels.status, findings, labels.priority, labels.priority_reason]
    if labels.priority_evidence:
        stored.append(labels.priority_evidence)
    return _compact_json(stored)


def set_labels(
    db: Connection, labeler: str, labelled: Sequence[tuple[int, Labels, float | None]]
) -> None:
    """For each report: its id, its labels, and how far they are in doubt."""
    db.executemany(
        "UPDATE reports SET labels = ?, labeler = ?, doubt = ? WHERE id = ?",
        ((_as_stored(labels), labeler, doubt, id) for id, labels, doubt in labelled),
    )
    db.executemany("DELETE FROM details WHERE report = ?", ([id] for id, _, _ in labelled))
    db.executemany(
        "INSERT INTO details VALUES (?, ?, ?)",
        ((id, *detail) for id, labels, _ in labelled for detail in labels.details.items()),
    )


def labels(db: Connection, id: int) -> Labels:
    [stored] = db.execute("SELECT labels FROM reports WHERE id = ?", [id]).fetchone()
    status, findings, priority, reason, *behind = json.loads(stored)
    found = {
        key: Finding(State(state), probability, span and tuple(span))
        for key, (state, probability, span) in findings.items()
    }
    return Labels(
        status,
        found,
        priority and Priority(priority),
        reason,
        priority_evidence=tuple(behind[0]) if behind else None,
        details=dict(
            db.execute("SELECT detail, value FROM details WHERE report = ?", [id]).fetchall()
        ),
    )


def labelled_otherwise(db: Connection, labeler: str) -> list[int]:
    return [id for (id,) in db.execute("SELECT id FROM reports WHERE labeler != ?", [labeler])]


def labeler_of(db: Connection, id: int) -> str:
    return str(db.execute("SELECT labeler FROM reports WHERE id = ?", [id]).fetchone()[0])


def every(db: Connection) -> list[int]:
    return [id for (id,) in db.execute("SELECT id FROM reports")]


def most_doubtful(db: Connection, skip: int) -> int | None:
    row = db.execute(
        "SELECT id FROM reports WHERE doubt IS NOT NULL ORDER BY doubt DESC, id LIMIT 1 OFFSET ?",
        [skip],
    ).fetchone()
    return row and int(row[0])


def unreviewed_count(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM reports WHERE doubt IS NOT NULL").fetchone()[0])
