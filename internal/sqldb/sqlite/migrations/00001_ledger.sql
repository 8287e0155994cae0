-- +goose Up
-- Times are microseconds since 1970. "sale" is a sale's internal key.

CREATE TABLE dibs_ledger (
    only_row   INTEGER PRIMARY KEY CHECK (only_row = 1),
    identity   TEXT NOT NULL,
    probes     INTEGER NOT NULL,
    last_sale  INTEGER NOT NULL,
    last_event INTEGER NOT NULL
) STRICT;
INSERT INTO dibs_ledger VALUES (1, lower(hex(randomblob(16))), 0, 0, 0);

CREATE TABLE dibs_sales (
    sale         INTEGER PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    rehearsal    INTEGER NOT NULL,
    lanes        INTEGER NOT NULL CHECK (lanes BETWEEN 1 AND 64),
    revision     INTEGER NOT NULL,
    members      INTEGER NOT NULL,
    audience     TEXT NOT NULL,
    opens_at     INTEGER NOT NULL,
    closes_at    INTEGER,
    time_zone    TEXT NOT NULL,
    buyer_limit  INTEGER NOT NULL CHECK (buyer_limit > 0),
    paused       INTEGER NOT NULL,
    hold_seconds INTEGER NOT NULL,
    currency     TEXT NOT NULL,
    checkout_url TEXT NOT NULL,
    sign_in_url  TEXT NOT NULL,
    serial       INTEGER NOT NULL UNIQUE,
    commitment   TEXT NOT NULL,
    entry_opens_at INTEGER,
    milli_pace   INTEGER NOT NULL,
    waitlist     INTEGER NOT NULL,
    erased       INTEGER NOT NULL,
    title        TEXT NOT NULL,
    image        TEXT NOT NULL,
    notice       TEXT NOT NULL,
    description  TEXT NOT NULL
) STRICT;
CREATE INDEX dibs_sales_by_opening ON dibs_sales (opens_at);

CREATE TABLE dibs_deleted_sales (
    sale INTEGER PRIMARY KEY
) STRICT;

CREATE TABLE dibs_items (
    sale  INTEGER NOT NULL,
    item  INTEGER NOT NULL CHECK (item >= 0),
    id    TEXT NOT NULL,
    title TEXT NOT NULL,
    price INTEGER NOT NULL CHECK (price >= 0),
    total INTEGER NOT NULL CHECK (total >= 0),
    kind  TEXT NOT NULL,
    pick  TEXT NOT NULL,
    headings TEXT NOT NULL,
    PRIMARY KEY (sale, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE dibs_lanes (
    sale     INTEGER NOT NULL,
    lane     INTEGER NOT NULL CHECK (lane >= 0),
    version  INTEGER NOT NULL,
    serial   INTEGER NOT NULL,
    resumed_at INTEGER,
    due_at   INTEGER,
    line     TEXT NOT NULL,
    revision INTEGER NOT NULL,
    PRIMARY KEY (sale, lane)
) STRICT, WITHOUT ROWID;

CREATE TABLE dibs_stock (
    sale      INTEGER NOT NULL,
    lane      INTEGER NOT NULL,
    item      INTEGER NOT NULL CHECK (item >= 0),
    available INTEGER NOT NULL CHECK (available >= 0),
    held      INTEGER NOT NULL CHECK (held >= 0),
    confirmed INTEGER NOT NULL CHECK (confirmed >= 0),
    retired   INTEGER NOT NULL CHECK (retired >= 0),
    turn      INTEGER NOT NULL,
    PRIMARY KEY (sale, lane, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE dibs_restocks (
    sale        INTEGER NOT NULL,
    restock_key TEXT NOT NULL,
    item        TEXT NOT NULL,
    added       INTEGER NOT NULL,
    PRIMARY KEY (sale, restock_key)
) STRICT, WITHOUT ROWID;

CREATE TABLE dibs_orders (
    sale        INTEGER NOT NULL,
    id          TEXT NOT NULL,
    lane        INTEGER NOT NULL,
    serial      INTEGER NOT NULL,
    item        TEXT NOT NULL,
    buyer       TEXT NOT NULL,
    claim_key   TEXT,
    quantity    INTEGER NOT NULL CHECK (quantity > 0),
    amount      INTEGER NOT NULL,
    currency    TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    status      TEXT NOT NULL,
    buyer_limit INTEGER NOT NULL,
    retired     INTEGER NOT NULL,
    assigned    INTEGER NOT NULL,
    ended_at    INTEGER,
    expires_at  INTEGER,
    paid_at     INTEGER,
    units       TEXT NOT NULL,
    payment_ref TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX dibs_orders_by_id ON dibs_orders (id);
-- The lane comes first, so that no planner takes this index to look for a buyer.
CREATE UNIQUE INDEX dibs_orders_by_serial ON dibs_orders (lane, sale, serial);
-- The only index with random keys, and so most of an order's cost. It both
-- finds a buyer's orders and allows one order for each key.
CREATE UNIQUE INDEX dibs_orders_by_buyer ON dibs_orders (sale, buyer, claim_key);
CREATE INDEX dibs_orders_by_expiry ON dibs_orders (expires_at) WHERE status = 'held';
CREATE INDEX dibs_orders_to_refund ON dibs_orders (lane, sale, serial) WHERE status = 'refund_due';

-- A unit is free while it has a turn. Its one row can name only one owner.
CREATE TABLE dibs_units (
    id       INTEGER PRIMARY KEY,
    sale     INTEGER NOT NULL,
    item     INTEGER NOT NULL CHECK (item >= 0),
    position INTEGER NOT NULL,
    lane     INTEGER NOT NULL CHECK (lane >= 0),
    turn     INTEGER,
    spent    INTEGER NOT NULL,
    owner    TEXT NOT NULL,
    label    TEXT NOT NULL,
    details  TEXT NOT NULL,
    CHECK (turn IS NULL OR (owner = '' AND NOT spent))
) STRICT;
CREATE UNIQUE INDEX dibs_units_by_label ON dibs_units (sale, item, label);
CREATE INDEX dibs_units_by_turn ON dibs_units (lane, sale, item, turn) WHERE turn IS NOT NULL;

-- The seed is kept apart, so that nothing which reads a sale can show it.
CREATE TABLE dibs_seeds (
    sale INTEGER PRIMARY KEY,
    seed TEXT NOT NULL
) STRICT;

CREATE TABLE dibs_entries (
    lane       INTEGER NOT NULL,
    sale       INTEGER NOT NULL,
    number     INTEGER NOT NULL,
    buyer      TEXT NOT NULL,
    place      INTEGER,
    position   INTEGER NOT NULL,
    id         TEXT NOT NULL,
    claim_key  TEXT NOT NULL,
    item       INTEGER NOT NULL CHECK (item >= 0),
    quantity   INTEGER NOT NULL CHECK (quantity > 0),
    status     TEXT NOT NULL,
    reason     TEXT NOT NULL,
    joined     INTEGER NOT NULL,
    left_at    INTEGER NOT NULL,
    created_at INTEGER,
    ended_at   INTEGER,
    PRIMARY KEY (lane, sale, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX dibs_entries_by_buyer ON dibs_entries (sale, buyer);
CREATE INDEX dibs_entries_waiting ON dibs_entries (item, quantity, sale, place) WHERE status = 'waiting' AND place IS NOT NULL;
CREATE INDEX dibs_lanes_due ON dibs_lanes (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE dibs_roster (
    sale  INTEGER NOT NULL,
    buyer TEXT NOT NULL,
    name  TEXT NOT NULL,
    code  TEXT NOT NULL,
    stamp INTEGER NOT NULL,
    renewed INTEGER NOT NULL,
    PRIMARY KEY (sale, buyer)
) STRICT, WITHOUT ROWID;

-- A row has the events of one transaction. They are numbered up to last_number once it has committed.
CREATE TABLE dibs_events (
    id          INTEGER PRIMARY KEY,
    last_number INTEGER UNIQUE,
    happened_at INTEGER NOT NULL,
    size        INTEGER NOT NULL CHECK (size > 0),
    changes     TEXT NOT NULL
) STRICT;

CREATE TABLE dibs_webhooks (
    id          TEXT PRIMARY KEY,
    url         TEXT NOT NULL,
    secret      TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    tried_up_to INTEGER NOT NULL,
    holder      TEXT NOT NULL DEFAULT '',
    held_until  INTEGER
) STRICT;

CREATE TABLE dibs_webhook_failures (
    webhook       TEXT NOT NULL,
    event         INTEGER NOT NULL,
    attempts      INTEGER NOT NULL,
    failing_since INTEGER NOT NULL,
    retry_at      INTEGER,
    reason        TEXT NOT NULL,
    PRIMARY KEY (webhook, event)
) STRICT, WITHOUT ROWID;
CREATE INDEX dibs_webhook_failures_by_retry ON dibs_webhook_failures (webhook, retry_at);

CREATE TABLE dibs_users (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    hash TEXT NOT NULL
) STRICT;

CREATE TABLE dibs_tickets (
    hash       TEXT PRIMARY KEY,
    purpose    TEXT NOT NULL,
    name       TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE dibs_notes (
    id       INTEGER PRIMARY KEY,
    noted_at INTEGER NOT NULL,
    actor    TEXT NOT NULL,
    action   TEXT NOT NULL,
    sale_id  TEXT NOT NULL,
    subject  TEXT NOT NULL
) STRICT;

CREATE TABLE dibs_pictures (
    id   TEXT PRIMARY KEY,
    data TEXT NOT NULL
) STRICT;
