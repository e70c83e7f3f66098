-- One script for both engines; `postgres.rs` respells the types. Flags are 0 or 1, and times are seconds since 1970.

-- `revision` is random, so it never repeats, even after a restore. `words` are those of the app's kinds of task.
CREATE TABLE apps (
    tenant TEXT NOT NULL,
    app TEXT NOT NULL,
    revision INTEGER NOT NULL,
    words TEXT NOT NULL,
    PRIMARY KEY (tenant, app)
) STRICT, WITHOUT ROWID;

-- The origins that a user has given an app. Each leads to one app.
CREATE TABLE origins (
    tenant TEXT NOT NULL,
    origin TEXT NOT NULL,
    app TEXT NOT NULL,
    PRIMARY KEY (tenant, origin)
) STRICT, WITHOUT ROWID;

-- What runs are listed and counted by. `success` is -1 where nobody knows, and `unaided` counts the steps by memory.
CREATE TABLE runs (
    number INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    id TEXT NOT NULL,
    app TEXT NOT NULL,
    digest TEXT NOT NULL,
    task TEXT NOT NULL,
    at INTEGER NOT NULL,
    success INTEGER NOT NULL,
    steps INTEGER NOT NULL,
    unaided INTEGER NOT NULL,
    has_pages INTEGER NOT NULL,
    UNIQUE (tenant, id)
) STRICT;
CREATE INDEX runs_by_digest ON runs (tenant, digest);
CREATE INDEX runs_by_app ON runs (tenant, app, number);

CREATE TABLE contents (
    run INTEGER NOT NULL PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    route BLOB NOT NULL,
    body BLOB NOT NULL,
    screenshot BLOB NOT NULL
) STRICT;

CREATE TABLE items (
    number INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    app TEXT NOT NULL,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    listed INTEGER NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (tenant, app, kind, id)
) STRICT;
CREATE INDEX items_by_age ON items (tenant, app, kind, number);
CREATE INDEX listed_items ON items (tenant, id, app) WHERE listed = 1;

CREATE TABLE links (
    tenant TEXT NOT NULL,
    app TEXT NOT NULL,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    PRIMARY KEY (tenant, app, kind, id, run)
) STRICT, WITHOUT ROWID;
CREATE INDEX links_by_run ON links (run);

-- The journal. `unresolved` marks an attempt with a write whose result is not known.
CREATE TABLE attempts (
    number INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    key TEXT NOT NULL,
    app TEXT NOT NULL,
    unresolved INTEGER NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (tenant, key)
) STRICT;
CREATE INDEX unresolved_attempts ON attempts (tenant) WHERE unresolved = 1;

-- A token that is revoked stays without rights, so that a store which has had tokens keeps asking for one.
CREATE TABLE tokens (
    id TEXT NOT NULL PRIMARY KEY,
    tenant TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    rights TEXT NOT NULL,
    at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
