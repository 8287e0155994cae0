-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS dibs_notes_to_blank (
    sale    BIGINT PRIMARY KEY,
    sale_id VARBINARY(512) NOT NULL,
    up_to   BIGINT NOT NULL
) ENGINE = InnoDB;
