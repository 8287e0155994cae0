-- +goose Up
-- A long write is recorded in steps, which count only once it has a row in dibs_long_writes.
CREATE TABLE dibs_steps (
    step      INTEGER PRIMARY KEY,
    sale      INTEGER NOT NULL,
    recording TEXT NOT NULL
) STRICT;
CREATE INDEX dibs_steps_by_sale ON dibs_steps (sale, step);

CREATE TABLE dibs_long_writes (
    sale INTEGER PRIMARY KEY,
    list TEXT NOT NULL
) STRICT;
