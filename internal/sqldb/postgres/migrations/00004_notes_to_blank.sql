-- +goose Up
CREATE TABLE dibs_notes_to_blank (
    sale    BIGINT PRIMARY KEY,
    sale_id TEXT NOT NULL,
    up_to   BIGINT NOT NULL
);
