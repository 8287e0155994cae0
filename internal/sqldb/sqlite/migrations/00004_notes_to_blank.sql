-- +goose Up
-- The history of a deleted sale is blanked in steps, from the newest note down. up_to is the next to look at.
CREATE TABLE dibs_notes_to_blank (
    sale    INTEGER PRIMARY KEY,
    sale_id TEXT NOT NULL,
    up_to   INTEGER NOT NULL
) STRICT;
