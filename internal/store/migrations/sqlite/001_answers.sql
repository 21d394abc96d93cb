-- +goose Up
CREATE TABLE answers (
    student TEXT NOT NULL,
    serial  INTEGER NOT NULL, -- rises with each answer of a student, and is not used again after an erasure
    id      TEXT,
    item    TEXT NOT NULL,
    correct BOOLEAN NOT NULL,
    time    INTEGER NOT NULL, -- microseconds since 1970
    stamped BOOLEAN NOT NULL, -- the time is that of arrival, since none was given
    details TEXT,             -- JSON
    PRIMARY KEY (student, serial),
    UNIQUE (student, id)
) WITHOUT ROWID;

CREATE TABLE items (
    id          TEXT PRIMARY KEY,
    revision    INTEGER NOT NULL,
    description TEXT NOT NULL -- JSON
);
CREATE INDEX items_by_revision ON items (revision);

CREATE TABLE revisions (id INTEGER PRIMARY KEY, items INTEGER NOT NULL, erasures INTEGER NOT NULL);
INSERT INTO revisions VALUES (1, 0, 0);
