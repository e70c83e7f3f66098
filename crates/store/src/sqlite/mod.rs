//! A store in one SQLite file.

mod migrate;
mod queries;

use std::fs::{File, OpenOptions};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rusqlite::{Connection, OpenFlags};

use crate::{Reader, Result, Store, StoreError, Writer};

const BUSY_LIMIT: Duration = Duration::from_secs(60);

pub struct SqliteStore {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
}

/// One transaction of one tenant. Dropping it rolls it back.
struct Transaction<'a> {
    store: &'a SqliteStore,
    tenant: &'a str,
    connection: Option<Connection>,
}

impl SqliteStore {
    /// Opens the file, creating it and its folder if need be, and migrating it if it is old.
    pub fn open(path: &Path) -> Result<Self> {
        let inaccessible = |error: std::io::Error| StoreError::Inaccessible(error.to_string());
        let path = std::path::absolute(path).map_err(inaccessible)?;
        if !path.is_file() {
            path.parent().map(std::fs::create_dir_all).transpose().map_err(inaccessible)?;
            create_private(&path).map_err(inaccessible)?;
        }
        let mut connection = connect(&path)?;
        // A file that isn't ours, or is newer, is refused before anything is written to it.
        migrate::format(&connection, migrate::MIGRATIONS.len())?;
        use_write_ahead_log(&connection)?;
        migrate::migrate(&mut connection, &path, migrate::MIGRATIONS)?;
        Ok(Self { path, idle: Mutex::new(vec![connection]) })
    }

    fn begin<'a>(&'a self, tenant: &'a str, statement: &str) -> Result<Transaction<'a>> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let connection = idle.map_or_else(|| connect(&self.path), Ok)?;
        connection.prepare_cached(statement)?.execute([])?;
        Ok(Transaction { store: self, tenant, connection: Some(connection) })
    }
}

/// Memory holds the pages of customers' systems, so only its owner may read the file.
fn create_private(path: &Path) -> std::io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}

fn connect(path: &Path) -> Result<Connection> {
    let connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(BUSY_LIMIT)?;
    connection.set_prepared_statement_cache_capacity(64);
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")?;
    Ok(connection)
}

/// SQLite doesn't wait for a lock while it changes the journal mode, which two first users may do at once.
fn use_write_ahead_log(connection: &Connection) -> Result<()> {
    let deadline = Instant::now() + BUSY_LIMIT;
    loop {
        match connection.pragma_update(None, "journal_mode", "WAL").map_err(StoreError::from) {
            Err(StoreError::Busy) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(5)),
            result => return result,
        }
    }
}

impl Store for SqliteStore {
    fn read<'a>(&'a self, tenant: &'a str) -> Result<Box<dyn Reader + 'a>> {
        Ok(Box::new(self.begin(tenant, "BEGIN")?))
    }

    fn write<'a>(&'a self, tenant: &'a str) -> Result<Box<dyn Writer + 'a>> {
        Ok(Box::new(self.begin(tenant, "BEGIN IMMEDIATE")?))
    }

    fn erase_remains(&self) -> Result<()> {
        Ok(connect(&self.path)?.pragma_update(None, "wal_checkpoint", "TRUNCATE")?)
    }
}

impl Transaction<'_> {
    fn connection(&self) -> &Connection {
        self.connection.as_ref().expect("the connection is only taken on drop")
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        let is_clean =
            |connection: &Connection| connection.is_autocommit() || connection.execute_batch("ROLLBACK").is_ok();
        self.store.idle.lock().unwrap_or_else(PoisonError::into_inner).extend(self.connection.take().filter(is_clean));
    }
}
