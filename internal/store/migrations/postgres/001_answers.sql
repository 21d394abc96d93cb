-- +goose Up
CREATE TABLE answers (
    student TEXT COLLATE "C" NOT NULL,
    serial  BIGINT GENERATED ALWAYS AS IDENTITY, -- drawn under the student's lock, so in the order of their commits
    id      TEXT COLLATE "C",
    item    TEXT NOT NULL,
    correct BOOLEAN NOT NULL,
    time    BIGINT NOT NULL,  -- microseconds since 1970
    stamped BOOLEAN NOT NULL, -- the time is that of arrival, since none was given
    details TEXT,             -- JSON
    PRIMARY KEY (student, serial),
    UNIQUE (student, id)
);

CREATE TABLE items (
    id          TEXT COLLATE "C" PRIMARY KEY,
    revision    BIGINT NOT NULL,
    description TEXT NOT NULL -- JSON
);
CREATE INDEX items_by_revision ON items (revision);

CREATE TABLE revisions (id INTEGER PRIMARY KEY, items BIGINT NOT NULL, erasures BIGINT NOT NULL);
INSERT INTO revisions VALUES (1, 0, 0);
