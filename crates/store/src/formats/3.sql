-- Who is writing to which record. `record` is a hash, and the holder raises `beat` for as long as it lives.
CREATE TABLE turns (
    tenant TEXT NOT NULL,
    record TEXT NOT NULL,
    holder TEXT NOT NULL,
    beat INTEGER NOT NULL,
    PRIMARY KEY (tenant, record)
) STRICT, WITHOUT ROWID;

-- The tenants in whose pages personal data is masked, and since when.
CREATE TABLE private_tenants (
    tenant TEXT NOT NULL PRIMARY KEY,
    since INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- `standing` is the number of a `Standing`, which adds two to those that `success` had. The other columns are from the
-- report of a run that Trodden made, with a space between two tools.
ALTER TABLE runs RENAME COLUMN success TO standing;
ALTER TABLE runs ADD COLUMN tools TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN millis INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN model_calls INTEGER NOT NULL DEFAULT 0;
