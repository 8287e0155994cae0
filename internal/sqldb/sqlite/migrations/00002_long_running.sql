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

-- The history of a deleted sale is blanked in steps, from the newest note down. up_to is the next to look at.
CREATE TABLE dibs_notes_to_blank (
    sale    INTEGER PRIMARY KEY,
    sale_id TEXT NOT NULL,
    up_to   INTEGER NOT NULL
) STRICT;

-- Writing an index of random keys with each order was most of an order's cost. This table is written later, in
-- sorted bulk. It has a lane's orders up to the serial in "indexed"; a node adds the rest when it starts.
DROP INDEX dibs_orders_by_buyer;
CREATE TABLE dibs_buyer_index (
    sale       INTEGER NOT NULL,
    buyer_hash INTEGER NOT NULL,
    lane       INTEGER NOT NULL,
    serial     INTEGER NOT NULL,
    PRIMARY KEY (sale, buyer_hash, lane, serial)
) STRICT, WITHOUT ROWID;
ALTER TABLE dibs_lanes ADD COLUMN indexed INTEGER NOT NULL DEFAULT 0;

-- The erasures that have begun and not ended, and when each is next taken up.
CREATE TABLE dibs_erasures (
    sale   INTEGER PRIMARY KEY,
    due_at INTEGER NOT NULL
) STRICT;

-- A member is also found by the hash of their id as people may type it. A job fills it in for older rows.
ALTER TABLE dibs_roster ADD COLUMN loose_hash INTEGER;
CREATE INDEX dibs_roster_by_loose_hash ON dibs_roster (loose_hash, sale);

-- The page's look.
ALTER TABLE dibs_sales ADD COLUMN logo TEXT NOT NULL DEFAULT '';
ALTER TABLE dibs_sales ADD COLUMN accent TEXT NOT NULL DEFAULT '';
ALTER TABLE dibs_sales ADD COLUMN terms_url TEXT NOT NULL DEFAULT '';
ALTER TABLE dibs_items ADD COLUMN image TEXT NOT NULL DEFAULT '';
ALTER TABLE dibs_items ADD COLUMN description TEXT NOT NULL DEFAULT '';
