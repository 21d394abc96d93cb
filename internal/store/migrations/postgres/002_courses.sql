-- +goose Up
CREATE TABLE courses (
    name      TEXT COLLATE "C" PRIMARY KEY, -- empty for the course that has no name
    catalogue BIGINT NOT NULL DEFAULT 0,    -- these four are Revisions
    changes   BIGINT NOT NULL DEFAULT 0,
    erasures  BIGINT NOT NULL DEFAULT 0,
    imports   BIGINT NOT NULL DEFAULT 0,
    own_clock BOOLEAN NOT NULL DEFAULT false -- some times count from the start of the course
);
INSERT INTO courses (name, catalogue, erasures, own_clock)
SELECT '', items, erasures, EXISTS (SELECT 1 FROM answers WHERE time < 315532800000000) FROM revisions;
DROP TABLE revisions;

ALTER TABLE answers
    ADD course TEXT COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT answers_pkey,
    DROP CONSTRAINT answers_student_id_key,
    ADD PRIMARY KEY (course, student, serial),
    ADD CONSTRAINT answers_student_id_key UNIQUE (course, student, id);
-- Replicas follow each other's answers by this. Its condition keeps the planner from using it for anything else.
CREATE INDEX answers_by_serial ON answers (serial) WHERE time >= 0;

ALTER TABLE items
    ADD course TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD put BOOLEAN NOT NULL DEFAULT true, -- it came by a request, and not from a file
    DROP CONSTRAINT items_pkey,
    ADD PRIMARY KEY (course, id);
DROP INDEX items_by_revision;
CREATE INDEX items_by_revision ON items (course, revision);

CREATE TABLE settings (
    course TEXT COLLATE "C" NOT NULL,
    name   TEXT COLLATE "C" NOT NULL,
    value  TEXT NOT NULL, -- JSON
    PRIMARY KEY (course, name)
);

CREATE TABLE removals (
    student TEXT COLLATE "C" NOT NULL, -- a keyed hash
    time    BIGINT NOT NULL,
    answer  TEXT COLLATE "C" NOT NULL, -- a keyed hash, or empty for the erasure of the student
    course  TEXT COLLATE "C" NOT NULL, -- * for every course
    PRIMARY KEY (student, time, answer, course)
);

CREATE TABLE evidence (
    course  TEXT COLLATE "C" NOT NULL,
    student TEXT COLLATE "C" NOT NULL,
    serial  BIGINT NOT NULL, -- of the student's newest answer when the sums were worked out
    model   TEXT NOT NULL,
    sums    BYTEA NOT NULL,
    PRIMARY KEY (course, student),
    FOREIGN KEY (course, student, serial) REFERENCES answers (course, student, serial) ON DELETE CASCADE
);
