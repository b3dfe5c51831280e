-- The worklist's order was one number, which was the search index's row id too. It becomes two
-- columns, as `Position` in worklist.py, and the index goes by the items' ids.
DROP TRIGGER item_added;
DROP TRIGGER item_deleted;
DROP TRIGGER item_changed;
DROP TABLE search;

ALTER TABLE items RENAME COLUMN position TO turn;
ALTER TABLE items ADD COLUMN band INTEGER NOT NULL DEFAULT 0;
UPDATE items SET band = turn >> 56, turn = ifnull(-acknowledged, since);
CREATE INDEX items_in_order ON items (band, turn, kind, priority);

ALTER TABLE model_changes RENAME COLUMN position TO turn;
ALTER TABLE model_changes ADD COLUMN band INTEGER NOT NULL DEFAULT 0;
UPDATE model_changes SET band = turn >> 56, turn = turn % (1 << 56);
UPDATE model_changes SET turn = turn - (1 << 56) WHERE effect = 'reopens';  -- it is acknowledged

CREATE VIRTUAL TABLE search USING fts5(
    name, accession, text, findings,
    content = items, content_rowid = id, columnsize = 0,
    tokenize = 'unicode61 remove_diacritics 2'
);
INSERT INTO search (search) VALUES ('rebuild');
CREATE TRIGGER item_added AFTER INSERT ON items BEGIN
    INSERT INTO search (rowid, name, accession, text, findings)
    VALUES (new.id, new.name, new.accession, new.text, new.findings);
END;
CREATE TRIGGER item_deleted AFTER DELETE ON items BEGIN
    INSERT INTO search (search, rowid, name, accession, text, findings)
    VALUES ('delete', old.id, old.name, old.accession, old.text, old.findings);
END;
CREATE TRIGGER item_changed AFTER UPDATE ON items
WHEN (old.name, old.accession, old.text, old.findings) != (new.name, new.accession, new.text, new.findings)
BEGIN
    INSERT INTO search (search, rowid, name, accession, text, findings)
    VALUES ('delete', old.id, old.name, old.accession, old.text, old.findings);
    INSERT INTO search (rowid, name, accession, text, findings)
    VALUES (new.id, new.name, new.accession, new.text, new.findings);
END;
