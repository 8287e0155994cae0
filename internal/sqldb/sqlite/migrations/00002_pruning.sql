-- +goose Up

-- The events with numbers up to pruned_up_to have been deleted.
CREATE TABLE dibs_feed (
    only_row     INTEGER PRIMARY KEY CHECK (only_row = 1),
    pruned_up_to INTEGER NOT NULL
) STRICT;
INSERT INTO dibs_feed VALUES (1, 0);

-- The webhooks whose receivers answered 410.
CREATE TABLE dibs_disabled_webhooks (
    webhook     TEXT PRIMARY KEY,
    disabled_at INTEGER NOT NULL
) STRICT;

-- The pictures that no sale has, and when that was first seen.
CREATE TABLE dibs_unused_pictures (
    id           TEXT PRIMARY KEY,
    unused_since INTEGER NOT NULL
) STRICT;
