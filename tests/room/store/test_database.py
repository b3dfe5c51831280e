import sqlite3
from contextlib import closing

import pytest

from wetread.core.errors import InputError
from wetread.room.store import cases, database, model_changes, worklist
from wetread.room.store.database import Database, now, set_setting, setting


def version(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def test_a_later_migration_runs_once_and_keeps_the_data(tmp_path, monkeypatch):
    path, released = tmp_path / "db", database.migrations()
    with Database(path).writing() as db:
        set_setting(db, "kept", 1)
    step = "UPDATE settings SET value = value + 1 WHERE name = 'kept'"
    monkeypatch.setattr(database, "migrations", lambda: [*released, step])
    Database(path)
    with Database(path).reading() as db:
        assert setting(db, "kept") == 2
    assert version(path) == len(released) + 1

    monkeypatch.undo()
    with pytest.raises(InputError, match="later release"):
        Database(path)


def test_an_upgrade_keeps_the_worklists_order_and_what_a_user_agreed_to(tmp_path, monkeypatch):
    released = database.migrations()[:3]
    monkeypatch.setattr(database, "migrations", lambda: released)
    with Database(tmp_path / "db").writing() as db:
        for id, priority, acknowledged, position, effect in [
            (1, "routine", 70, (7 << 56) - 70, "reopens"),
            (2, "routine", None, (3 << 56) + 20, "raises"),
            (3, "critical", None, 30, "lowers"),
        ]:
            db.execute(
                "INSERT INTO items VALUES (?, 'report', '', ?, '', '', ?, 1, ?, '', ?, 'SDH', '')",
                [id, priority, 10 * id, acknowledged, position],
            )
            db.execute("INSERT INTO reports VALUES (?1, ?1, '', 0, '', 0, '', '')", [id])
            change = [id, effect, priority, position]
            db.execute("INSERT INTO model_changes VALUES (?, ?, ?, 'urgent', '', ?, 1)", change)
    monkeypatch.undo()
    with Database(tmp_path / "db").writing() as db:
        items = worklist.page(db, worklist.Filter(search="sdh", show="all"))
        assert [item.id for item in items] == [3, 2, 1]
        assert [worklist.open_counts(db)[name] for name in ("critical", "routine")] == [1, 1]
        assert all(model_changes.take_agreed(db, item, "urgent") for item in items)


def test_a_migration_that_fails_changes_nothing(tmp_path, monkeypatch):
    path, released = tmp_path / "db", database.migrations()
    Database(path)
    monkeypatch.setattr(database, "migrations", lambda: [*released, "DELETE FROM settings; NO"])
    with pytest.raises(InputError, match="cannot be opened"):
        Database(path)
    monkeypatch.undo()
    with Database(path).reading() as db:
        assert len(setting(db, "secret")) == 32
    assert version(path) == len(released)


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "text").write_text("no database " * 100)
    with closing(sqlite3.connect(tmp_path / "other")) as db:
        db.execute("CREATE TABLE theirs (x)")
    for name, cause in (("text", "cannot be opened"), ("other", "another program")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match=cause):
            Database(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_an_error_rolls_the_transaction_back(tmp_path):
    store = Database(tmp_path / "db")
    with pytest.raises(ZeroDivisionError), store.writing() as db:
        set_setting(db, "half", 1)
        raise ZeroDivisionError
    with store.reading() as db:
        assert setting(db, "half") is None


def test_times_rise_even_if_the_clock_goes_back(tmp_path, monkeypatch):
    with Database(tmp_path / "db").writing() as db:
        first = now(db)
        monkeypatch.setattr(database.time, "time_ns", lambda: 0)
        assert [now(db), now(db)] == [first + 1, first + 2]


def test_a_reading_without_a_group_leaves_the_readers_group_alone(tmp_path):
    with Database(tmp_path / "db").writing() as db:
        items = worklist.add(db, [worklist.Item(0, "case", "x")] * 2)
        for item, group in zip(items, ("resident", ""), strict=True):
            cases.save(db, cases.Case(item.id))
            cases.add_reading(db, cases.Reading(item.id, "AB", group, ("normal",)))
        assert [cases.readings(db, item.id)[0].group for item in items] == ["resident"] * 2


def test_an_old_sqlite_is_named_as_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(InputError, match=r"needs SQLite 3\.37"):
        Database(tmp_path / "room.sqlite")
