-- One counter for all apps, so that an app that is forgotten and learned again never repeats a revision.
CREATE TABLE clock (revision INTEGER NOT NULL) STRICT;
INSERT INTO clock VALUES (0);

CREATE TABLE apps (
    tenant TEXT NOT NULL,
    app TEXT NOT NULL,
    revision INTEGER NOT NULL,
    PRIMARY KEY (tenant, app)
) STRICT, WITHOUT ROWID;

-- The origins that a user has given an app. Each leads to one app.
CREATE TABLE origins (
    tenant TEXT NOT NULL,
    origin TEXT NOT NULL,
    app TEXT NOT NULL,
    PRIMARY KEY (tenant, origin)
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
    number INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    id TEXT NOT NULL,
    app TEXT NOT NULL,
    digest TEXT NOT NULL,
    route BLOB NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (tenant, id)
) STRICT;
CREATE INDEX runs_by_digest ON runs (tenant, digest);
CREATE INDEX runs_by_app ON runs (tenant, app);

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
CREATE INDEX listed_items ON items (tenant) WHERE listed;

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
    tenant TEXT NOT NULL,
    key TEXT NOT NULL,
    app TEXT NOT NULL,
    unresolved INTEGER NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (tenant, key)
) STRICT;
CREATE INDEX unresolved_attempts ON attempts (tenant) WHERE unresolved;
