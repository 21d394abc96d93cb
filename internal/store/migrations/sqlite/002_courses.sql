-- +goose Up
CREATE TABLE courses (
    name      TEXT PRIMARY KEY, -- empty for the course that has no name
    catalogue INTEGER NOT NULL DEFAULT 0, -- these four are Revisions
    changes   INTEGER NOT NULL DEFAULT 0,
    erasures  INTEGER NOT NULL DEFAULT 0,
    imports   INTEGER NOT NULL DEFAULT 0,
    own_clock BOOLEAN NOT NULL DEFAULT false -- some times count from the start of the course
);
INSERT INTO courses (name, catalogue, erasures, own_clock)
SELECT '', items, erasures, EXISTS (SELECT 1 FROM answers WHERE time < 315532800000000) FROM revisions;
DROP TABLE revisions;

ALTER TABLE answers RENAME TO answers_1;
CREATE TABLE answers (
    course  TEXT NOT NULL DEFAULT '',
    student TEXT NOT NULL,
    serial  INTEGER NOT NULL, -- rises with each answer of a student, and is not used again
    id      TEXT,
    item    TEXT NOT NULL,
    correct BOOLEAN NOT NULL,
    time    INTEGER NOT NULL, -- microseconds since 1970
    stamped BOOLEAN NOT NULL, -- the time is that of arrival, since none was given
    details TEXT,             -- JSON
    PRIMARY KEY (course, student, serial),
    UNIQUE (course, student, id)
) WITHOUT ROWID;
INSERT INTO answers SELECT '', student, serial, id, item, correct, time, stamped, details FROM answers_1;
DROP TABLE answers_1;

ALTER TABLE items RENAME TO items_1;
CREATE TABLE items (
    course      TEXT NOT NULL,
    id          TEXT NOT NULL,
    revision    INTEGER NOT NULL,
    put         BOOLEAN NOT NULL, -- it came by a request, and not from a file
    description TEXT NOT NULL,    -- JSON
    PRIMARY KEY (course, id)
);
INSERT INTO items SELECT '', id, revision, true, description FROM items_1;
DROP TABLE items_1;
CREATE INDEX items_by_revision ON items (course, revision);

CREATE TABLE settings (course TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (course, name));

CREATE TABLE removals (
    student TEXT NOT NULL,    -- a keyed hash
    time    INTEGER NOT NULL,
    answer  TEXT NOT NULL,    -- a keyed hash, or empty for the erasure of the student
    course  TEXT NOT NULL,    -- * for every course
    PRIMARY KEY (student, time, answer, course)
) WITHOUT ROWID;

CREATE TABLE evidence (
    course  TEXT NOT NULL,
    student TEXT NOT NULL,
    serial  INTEGER NOT NULL, -- of the student's newest answer when the sums were worked out
    model   TEXT NOT NULL,
    sums    BLOB NOT NULL,
    PRIMARY KEY (course, student)
);
