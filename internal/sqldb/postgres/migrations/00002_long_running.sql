-- +goose Up

CREATE TABLE dibs_feed (
    only_row     BIGINT PRIMARY KEY CHECK (only_row = 1),
    pruned_up_to BIGINT NOT NULL
);
INSERT INTO dibs_feed VALUES (1, 0);

CREATE TABLE dibs_disabled_webhooks (
    webhook     TEXT COLLATE "C" PRIMARY KEY,
    disabled_at BIGINT NOT NULL
);

CREATE TABLE dibs_unused_pictures (
    id           TEXT COLLATE "C" PRIMARY KEY,
    unused_since BIGINT NOT NULL
);

CREATE TABLE dibs_notes_to_blank (
    sale    BIGINT PRIMARY KEY,
    sale_id TEXT NOT NULL,
    up_to   BIGINT NOT NULL
);

-- The erasures that have begun and not ended, and when each is next taken up.
CREATE TABLE dibs_erasures (
    sale   BIGINT PRIMARY KEY,
    due_at BIGINT NOT NULL
);

-- A member is also found by the hash of their id as people may type it. A job fills it in for older rows.
ALTER TABLE dibs_roster ADD COLUMN loose_hash BIGINT;
CREATE INDEX dibs_roster_by_loose_hash ON dibs_roster (loose_hash, sale);

-- The page's look.
ALTER TABLE dibs_sales ADD COLUMN logo TEXT NOT NULL DEFAULT '';
ALTER TABLE dibs_sales ADD COLUMN accent TEXT NOT NULL DEFAULT '';
ALTER TABLE dibs_sales ADD COLUMN terms_url TEXT NOT NULL DEFAULT '';
ALTER TABLE dibs_items ADD COLUMN image TEXT NOT NULL DEFAULT '';
ALTER TABLE dibs_items ADD COLUMN description TEXT NOT NULL DEFAULT '';
