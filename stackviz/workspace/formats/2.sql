-- Format 2, as a change to format 1. A new workspace goes through both.

-- 'builtin', 'upload', 'refused' (an upload that could not be used so far) or 'predictions' (no table to train on)
ALTER TABLE sources ADD COLUMN kind TEXT NOT NULL DEFAULT 'upload';
UPDATE sources SET kind = 'builtin' WHERE file IS NULL;

CREATE TABLE preferences (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL  -- JSON
);

-- What the dashboard's controls say for each dataset.
CREATE TABLE setups (
    source TEXT PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    setup TEXT NOT NULL,  -- JSON
    used REAL NOT NULL
);

-- Further files of a dataset.
CREATE TABLE attachments (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    purpose TEXT NOT NULL,  -- 'test' or 'new_rows'
    file TEXT NOT NULL REFERENCES files,
    PRIMARY KEY (source, purpose)
) WITHOUT ROWID;

-- Sweeps, studies and searches.
CREATE TABLE explorations (
    id TEXT PRIMARY KEY,
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    request TEXT NOT NULL,  -- JSON: what was asked
    results TEXT NOT NULL,  -- JSON: a list of records like experiments.result
    finished INTEGER NOT NULL,
    seconds REAL NOT NULL,  -- spent on it so far
    created REAL NOT NULL,
    used REAL NOT NULL,
    deleted REAL
);

CREATE TABLE exploration_uses (
    exploration TEXT NOT NULL REFERENCES explorations ON DELETE CASCADE,
    file TEXT NOT NULL REFERENCES files,
    PRIMARY KEY (exploration, file)
) WITHOUT ROWID;

CREATE INDEX exploration_uses_by_file ON exploration_uses (file);

ALTER TABLE experiments ADD COLUMN test TEXT;  -- JSON: the attachment that holds its test rows

-- Format 1 numbered the listed experiments by age. They keep those numbers, and the deleted ones follow.
ALTER TABLE experiments ADD COLUMN number INTEGER NOT NULL DEFAULT 0;
WITH ranked AS MATERIALIZED (
    SELECT id, row_number() OVER (ORDER BY deleted IS NOT NULL, created, rowid) AS place FROM experiments
)
UPDATE experiments SET number = ranked.place FROM ranked WHERE ranked.id = experiments.id;
INSERT INTO preferences SELECT 'last number', count(*) FROM experiments;

-- A blank name stands for the stack's description, so every spec spells out its stack.
UPDATE experiments SET
    name = CASE name WHEN 'None' THEN '' ELSE name END,
    spec = json_set(spec, '$.stack', json(json_extract(result, '$.stack')))
WHERE json_type(spec, '$.stack') = 'null';

-- In format 1, no group or time column meant none. Now it means a guess, and false means none.
UPDATE experiments SET spec = json_set(spec, '$.options.group', json('false'))
WHERE json_type(spec, '$.options.group') = 'null';
UPDATE experiments SET spec = json_set(spec, '$.options.time', json('false'))
WHERE json_type(spec, '$.options.time') = 'null';
