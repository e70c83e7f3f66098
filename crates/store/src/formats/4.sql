-- Small things with a life of their own: kept sessions, approvals, jobs, processes under way, and the trail of calls.
-- `run` is the run that an entry goes with, if any, and `is_open` marks one that waits for somebody.
CREATE TABLE entries (
    number INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    app TEXT NOT NULL,
    run TEXT NOT NULL,
    at INTEGER NOT NULL,
    is_open INTEGER NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (tenant, kind, id)
) STRICT;
CREATE INDEX entries_by_age ON entries (tenant, kind, number);
CREATE INDEX entries_by_run ON entries (tenant, run);
CREATE INDEX open_entries ON entries (kind, tenant, number) WHERE is_open = 1;

-- The only tools that a token may call, a line each.
ALTER TABLE tokens ADD COLUMN tools TEXT NOT NULL DEFAULT '';
