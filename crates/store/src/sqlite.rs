//! A store in one SQLite file.

use std::fs::{File, OpenOptions};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::types::ValueRef;
use rusqlite::{ErrorCode, OpenFlags};

use crate::engine::{Cell, Connection, Engine, Given, Mode, Row};
use crate::migrate::FORMATS;
use crate::pool::WAIT_LIMIT;
use crate::{Result, StoreError};

/// "Trod", which marks a SQLite file as ours.
const APPLICATION_ID: i32 = 0x5472_6f64;

pub struct Sqlite(PathBuf);

/// Memory holds the pages of customers' systems, so only its owner may read the file.
fn create_private(path: &Path) -> std::io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}

impl Sqlite {
    /// Creates the file and its folder if need be.
    pub fn new(path: &Path) -> Result<Self> {
        let inaccessible = |error: std::io::Error| {
            if error.kind() == std::io::ErrorKind::StorageFull {
                StoreError::Full
            } else {
                StoreError::Inaccessible(error.to_string())
            }
        };
        let path = std::path::absolute(path).map_err(inaccessible)?;
        if !path.is_file() {
            path.parent().map(std::fs::create_dir_all).transpose().map_err(inaccessible)?;
            create_private(&path).map_err(inaccessible)?;
        }
        Ok(Self(path))
    }

    fn open(&self) -> Result<rusqlite::Connection> {
        let connection = rusqlite::Connection::open_with_flags(
            &self.0,
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )?;
        connection.busy_timeout(WAIT_LIMIT)?;
        connection.set_prepared_statement_cache_capacity(64);
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")?;
        Ok(connection)
    }
}

impl Engine for Sqlite {
    fn connect(&self) -> Result<Box<dyn Connection>> {
        let (mut connection, deadline) = (self.open()?, Instant::now() + WAIT_LIMIT);
        // A file that isn't ours, or is newer, must be refused as it is.
        if connection.format()? > FORMATS.len() {
            return Ok(Box::new(connection));
        }
        // SQLite doesn't wait for a lock while it changes the journal mode, which two first users may do at once.
        loop {
            match connection.pragma_update(None, "journal_mode", "WAL").map_err(StoreError::from) {
                Err(StoreError::Busy) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(5)),
                changed => return changed.map(|()| Box::new(connection) as _),
            }
        }
    }

    fn connections(&self) -> u32 {
        32
    }

    fn writers(&self) -> usize {
        1
    }

    fn back_up(&self, format: usize) -> Result<()> {
        let (partial, backup) =
            (self.0.with_added_extension("partial-backup"), crate::backups::path_of(&self.0, format));
        let write = || -> std::result::Result<(), Box<dyn std::error::Error>> {
            create_private(&partial)?.set_len(0)?;
            self.open()?.execute("VACUUM INTO ?", [partial.to_string_lossy()])?;
            File::open(&partial)?.sync_all()?;
            Ok(std::fs::rename(&partial, &backup)?)
        };
        write().map_err(|cause| StoreError::Backup { path: backup.clone(), cause: cause.to_string() })
    }

    fn erase_remains(&self) -> Result<()> {
        Ok(self.open()?.pragma_update(None, "wal_checkpoint", "TRUNCATE")?)
    }
}

impl Connection for rusqlite::Connection {
    fn begin(&mut self, mode: Mode) -> Result<()> {
        self.query(if matches!(mode, Mode::Read) { "BEGIN" } else { "BEGIN IMMEDIATE" }, &[]).map(drop)
    }

    fn query(&mut self, sql: &str, values: &[Given]) -> Result<Vec<Row>> {
        let mut statement = self.prepare_cached(sql)?;
        let given = values.iter().take(statement.parameter_count()).map(|value| match *value {
            Given::Text(text) => ValueRef::Text(text.as_bytes()),
            Given::Number(number) => ValueRef::Integer(number),
            Given::Bytes(bytes) => ValueRef::Blob(bytes),
        });
        let cell = |row: &rusqlite::Row, column: usize| match row.get_ref(column)? {
            ValueRef::Integer(number) => Ok(Cell::Number(number)),
            ValueRef::Blob(bytes) => Ok(Cell::Bytes(bytes.to_vec())),
            _ => row.get(column).map(Cell::Text),
        };
        let columns = statement.column_count();
        let read = |row: &rusqlite::Row| {
            Ok(Row((0..columns).map(|column| cell(row, column)).collect::<rusqlite::Result<Vec<_>>>()?.into_iter()))
        };
        Ok(statement.query_map(rusqlite::params_from_iter(given), read)?.collect::<rusqlite::Result<_>>()?)
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.execute_batch(sql)?)
    }

    fn format(&mut self) -> Result<usize> {
        let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
        match self.query_row(query, [], |row| <(i32, u32, u32)>::try_from(row))? {
            (0, _, 0) => Ok(0),
            (APPLICATION_ID, format, _) => Ok(format as usize),
            _ => Err(StoreError::Foreign),
        }
    }

    fn advance(&mut self, script: &str, format: usize) -> Result<()> {
        self.script(&format!("{script}; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {format}"))
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => Self::Foreign,
            Some(ErrorCode::DatabaseCorrupt) => Self::Damaged(error.to_string()),
            Some(ErrorCode::DiskFull) => Self::Full,
            Some(ErrorCode::SystemIoFailure) => Self::Unwritable,
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Busy,
            Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => {
                Self::Inaccessible(error.to_string())
            }
            _ => Self::Database(error.to_string()),
        }
    }
}
