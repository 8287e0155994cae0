-- +goose NO TRANSACTION
-- +goose Up

CREATE TABLE IF NOT EXISTS dibs_feed (
    only_row     BIGINT PRIMARY KEY CHECK (only_row = 1),
    pruned_up_to BIGINT NOT NULL
) ENGINE = InnoDB;
INSERT IGNORE INTO dibs_feed VALUES (1, 0);

CREATE TABLE IF NOT EXISTS dibs_disabled_webhooks (
    webhook     VARBINARY(26) PRIMARY KEY,
    disabled_at BIGINT NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_unused_pictures (
    id           VARBINARY(128) PRIMARY KEY,
    unused_since BIGINT NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS dibs_notes_to_blank (
    sale    BIGINT PRIMARY KEY,
    sale_id VARBINARY(512) NOT NULL,
    up_to   BIGINT NOT NULL
) ENGINE = InnoDB;
