-- Format 1. Times are seconds since 1970.

CREATE TABLE IF NOT EXISTS files (
    name TEXT PRIMARY KEY,
    bytes INTEGER NOT NULL,
    crc32 INTEGER NOT NULL
);

CREATE TABLE IF NOT EXISTS sources (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    file TEXT REFERENCES files,  -- NULL for a built-in dataset
    added REAL NOT NULL
);

CREATE TABLE IF NOT EXISTS experiments (
    id TEXT PRIMARY KEY,
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    name TEXT NOT NULL,
    note TEXT NOT NULL DEFAULT '',
    starred INTEGER NOT NULL DEFAULT 0,
    created REAL NOT NULL,
    used REAL NOT NULL,
    deleted REAL,
    data_name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    plan_key TEXT NOT NULL,
    metric TEXT NOT NULL,
    score REAL,
    spec TEXT NOT NULL,  -- JSON
    result TEXT NOT NULL  -- JSON: the names of its files, and the few values that are in none
);

CREATE TABLE IF NOT EXISTS uses (
    experiment TEXT NOT NULL REFERENCES experiments ON DELETE CASCADE,
    file TEXT NOT NULL REFERENCES files,
    PRIMARY KEY (experiment, file)
) WITHOUT ROWID;

CREATE INDEX IF NOT EXISTS experiments_by_source ON experiments (source, deleted);
CREATE INDEX IF NOT EXISTS experiments_by_use ON experiments (used);
CREATE INDEX IF NOT EXISTS uses_by_file ON uses (file);
