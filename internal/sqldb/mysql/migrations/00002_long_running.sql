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

-- The erasures that have begun and not ended, and when each is next taken up.
CREATE TABLE IF NOT EXISTS dibs_erasures (
    sale   BIGINT PRIMARY KEY,
    due_at BIGINT NOT NULL
) ENGINE = InnoDB;

-- A member is also found by the hash of their id as people may type it. A job fills it in for older rows.
-- MySQL has no IF NOT EXISTS for a column, and this file must be safe to run again.
-- +goose StatementBegin
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
        WHERE table_schema = DATABASE() AND table_name = 'dibs_roster' AND column_name = 'loose_hash'),
    'DO 0',
    'ALTER TABLE dibs_roster ADD COLUMN loose_hash BIGINT, ADD INDEX dibs_roster_by_loose_hash (loose_hash, sale)');
PREPARE dibs_change FROM @change;
EXECUTE dibs_change;
DEALLOCATE PREPARE dibs_change;
-- +goose StatementEnd

-- The page's look.
-- +goose StatementBegin
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
        WHERE table_schema = DATABASE() AND table_name = 'dibs_sales' AND column_name = 'logo'),
    'DO 0',
    'ALTER TABLE dibs_sales
        ADD COLUMN logo VARBINARY(8000) NOT NULL DEFAULT '''',
        ADD COLUMN accent VARBINARY(7) NOT NULL DEFAULT '''',
        ADD COLUMN terms_url VARBINARY(8000) NOT NULL DEFAULT ''''');
PREPARE dibs_change FROM @change;
EXECUTE dibs_change;
DEALLOCATE PREPARE dibs_change;
-- +goose StatementEnd

-- +goose StatementBegin
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
        WHERE table_schema = DATABASE() AND table_name = 'dibs_items' AND column_name = 'image'),
    'DO 0',
    'ALTER TABLE dibs_items
        ADD COLUMN image VARBINARY(8000) NOT NULL DEFAULT '''',
        ADD COLUMN description VARBINARY(4000) NOT NULL DEFAULT ''''');
PREPARE dibs_change FROM @change;
EXECUTE dibs_change;
DEALLOCATE PREPARE dibs_change;
-- +goose StatementEnd
