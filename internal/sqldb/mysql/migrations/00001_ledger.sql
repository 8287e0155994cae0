-- +goose NO TRANSACTION
-- +goose Up
-- The tables are those of the SQLite ledger, whose migrations explain them.
-- All text is stored as bytes, because every collation takes some different keys for the same.
-- Each statement commits by itself, so each can be run again.

CREATE TABLE IF NOT EXISTS dibs_ledger (
    only_row   INT PRIMARY KEY CHECK (only_row = 1),
    identity   VARBINARY(36) NOT NULL,
    probes     BIGINT NOT NULL,
    last_sale  BIGINT NOT NULL,
    last_event BIGINT NOT NULL
) ENGINE = InnoDB;
INSERT IGNORE INTO dibs_ledger VALUES (1, UUID(), 0, 0, 0);

CREATE TABLE IF NOT EXISTS dibs_sales (
    sale         BIGINT PRIMARY KEY,
    id           VARBINARY(64) NOT NULL,
    rehearsal    BOOLEAN NOT NULL,
    lanes        INT NOT NULL CHECK (lanes BETWEEN 1 AND 64),
    revision     BIGINT NOT NULL,
    members      BIGINT NOT NULL,
    audience     VARBINARY(16) NOT NULL,
    opens_at     BIGINT NOT NULL,
    closes_at    BIGINT,
    time_zone    BLOB NOT NULL,
    buyer_limit  BIGINT NOT NULL CHECK (buyer_limit > 0),
    paused       BOOLEAN NOT NULL,
    hold_seconds BIGINT NOT NULL,
    currency     VARBINARY(3) NOT NULL,
    checkout_url BLOB NOT NULL,
    sign_in_url  BLOB NOT NULL,
    serial       BIGINT NOT NULL UNIQUE,
    commitment   VARBINARY(64) NOT NULL,
    entry_opens_at BIGINT,
    milli_pace   BIGINT NOT NULL,
    waitlist     BOOLEAN NOT NULL,
    erased       BOOLEAN NOT NULL,
    title        BLOB NOT NULL,
    image        BLOB NOT NULL,
    notice       BLOB NOT NULL,
    description  MEDIUMBLOB NOT NULL,
    UNIQUE INDEX dibs_sales_by_id (id),
    INDEX dibs_sales_by_opening (opens_at)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_deleted_sales (
    sale BIGINT PRIMARY KEY
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_items (
    sale  BIGINT NOT NULL,
    item  INT NOT NULL CHECK (item >= 0),
    id    VARBINARY(64) NOT NULL,
    title VARBINARY(800) NOT NULL,
    price BIGINT NOT NULL CHECK (price >= 0),
    total BIGINT NOT NULL CHECK (total >= 0),
    kind  VARBINARY(16) NOT NULL,
    pick  VARBINARY(16) NOT NULL,
    headings BLOB NOT NULL,
    PRIMARY KEY (sale, item)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_lanes (
    sale     BIGINT NOT NULL,
    lane     INT NOT NULL CHECK (lane >= 0),
    version  BIGINT NOT NULL,
    serial   BIGINT NOT NULL,
    resumed_at BIGINT,
    due_at   BIGINT,
    line     MEDIUMBLOB NOT NULL,
    revision BIGINT NOT NULL,
    PRIMARY KEY (sale, lane),
    INDEX dibs_lanes_due (due_at)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_stock (
    sale      BIGINT NOT NULL,
    lane      INT NOT NULL,
    item      INT NOT NULL CHECK (item >= 0),
    available BIGINT NOT NULL CHECK (available >= 0),
    held      BIGINT NOT NULL CHECK (held >= 0),
    confirmed BIGINT NOT NULL CHECK (confirmed >= 0),
    retired   BIGINT NOT NULL CHECK (retired >= 0),
    turn      BIGINT NOT NULL,
    PRIMARY KEY (sale, lane, item)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_restocks (
    sale        BIGINT NOT NULL,
    restock_key VARBINARY(512) NOT NULL,
    item        VARBINARY(64) NOT NULL,
    added       BIGINT NOT NULL,
    PRIMARY KEY (sale, restock_key)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_orders (
    sale        BIGINT NOT NULL,
    id          VARBINARY(26) PRIMARY KEY,
    lane        TINYINT NOT NULL,
    serial      BIGINT NOT NULL,
    item        VARBINARY(64) NOT NULL,
    buyer       VARBINARY(128) NOT NULL,
    claim_key   VARBINARY(512),
    quantity    BIGINT NOT NULL CHECK (quantity > 0),
    amount      BIGINT NOT NULL,
    currency    VARBINARY(3) NOT NULL,
    created_at  BIGINT NOT NULL,
    status      VARBINARY(16) NOT NULL,
    buyer_limit BIGINT NOT NULL,
    retired     BOOLEAN NOT NULL,
    assigned    BOOLEAN NOT NULL,
    ended_at    BIGINT,
    expires_at  BIGINT,
    paid_at     BIGINT,
    units       VARBINARY(13000) NOT NULL,
    payment_ref VARBINARY(1020) NOT NULL,
    UNIQUE INDEX dibs_orders_by_serial (lane, sale, serial),
    UNIQUE INDEX dibs_orders_by_buyer (sale, buyer, claim_key),
    INDEX dibs_orders_by_expiry (status, expires_at)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_units (
    id       BIGINT AUTO_INCREMENT PRIMARY KEY,
    sale     BIGINT NOT NULL,
    item     INT NOT NULL CHECK (item >= 0),
    position BIGINT NOT NULL,
    lane     TINYINT NOT NULL CHECK (lane >= 0),
    turn     BIGINT,
    spent    BOOLEAN NOT NULL,
    owner    VARBINARY(26) NOT NULL,
    label    VARBINARY(128) NOT NULL,
    details  MEDIUMBLOB NOT NULL,
    CHECK (turn IS NULL OR (owner = '' AND spent = 0)),
    UNIQUE INDEX dibs_units_by_label (sale, item, label),
    INDEX dibs_units_by_turn (lane, sale, item, turn)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_seeds (
    sale BIGINT PRIMARY KEY,
    seed VARBINARY(64) NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_entries (
    lane       BIGINT NOT NULL,
    sale       BIGINT NOT NULL,
    number     BIGINT NOT NULL,
    buyer      VARBINARY(128) NOT NULL,
    place      BIGINT,
    position   BIGINT NOT NULL,
    id         VARBINARY(64) NOT NULL,
    claim_key  VARBINARY(512) NOT NULL,
    item       BIGINT NOT NULL CHECK (item >= 0),
    quantity   BIGINT NOT NULL CHECK (quantity > 0),
    status     VARBINARY(64) NOT NULL,
    reason     VARBINARY(64) NOT NULL,
    joined     BIGINT NOT NULL,
    left_at    BIGINT NOT NULL,
    created_at BIGINT,
    ended_at   BIGINT,
    PRIMARY KEY (lane, sale, number),
    INDEX dibs_entries_by_buyer (sale, buyer),
    INDEX dibs_entries_waiting (status, item, quantity, sale, place)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_roster (
    sale  BIGINT NOT NULL,
    buyer VARBINARY(128) NOT NULL,
    name  VARBINARY(4096) NOT NULL,
    code  VARBINARY(128) NOT NULL,
    stamp BIGINT NOT NULL,
    renewed BOOLEAN NOT NULL,
    PRIMARY KEY (sale, buyer)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_events (
    id          BIGINT AUTO_INCREMENT PRIMARY KEY,
    last_number BIGINT,
    happened_at BIGINT NOT NULL,
    size        INT NOT NULL CHECK (size > 0),
    changes     MEDIUMBLOB NOT NULL,
    UNIQUE INDEX dibs_events_by_number (last_number)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_webhooks (
    id          VARBINARY(26) PRIMARY KEY,
    url         BLOB NOT NULL,
    secret      VARBINARY(128) NOT NULL,
    created_at  BIGINT NOT NULL,
    tried_up_to BIGINT NOT NULL,
    holder      VARBINARY(64) NOT NULL DEFAULT '',
    held_until  BIGINT
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_webhook_failures (
    webhook       VARBINARY(26) NOT NULL,
    event         BIGINT NOT NULL,
    attempts      BIGINT NOT NULL,
    failing_since BIGINT NOT NULL,
    retry_at      BIGINT,
    reason        BLOB NOT NULL,
    PRIMARY KEY (webhook, event),
    INDEX dibs_webhook_failures_by_retry (webhook, retry_at)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_users (
    name VARBINARY(128) PRIMARY KEY,
    role VARBINARY(512) NOT NULL,
    hash VARBINARY(512) NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_tickets (
    hash       VARBINARY(128) PRIMARY KEY,
    purpose    VARBINARY(512) NOT NULL,
    name       VARBINARY(128) NOT NULL,
    expires_at BIGINT NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_notes (
    id       BIGINT AUTO_INCREMENT PRIMARY KEY,
    noted_at BIGINT NOT NULL,
    actor    VARBINARY(512) NOT NULL,
    action   VARBINARY(512) NOT NULL,
    sale_id  VARBINARY(512) NOT NULL,
    subject  VARBINARY(512) NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_pictures (
    id   VARBINARY(128) PRIMARY KEY,
    data MEDIUMBLOB NOT NULL
) ENGINE = InnoDB;
