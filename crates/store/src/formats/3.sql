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
