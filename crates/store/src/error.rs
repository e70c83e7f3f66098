//! What can go wrong in a store.

use std::path::PathBuf;

use rusqlite::ErrorCode;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the store has format {found}, and this version of Trodden knows formats up to {known}")]
    Newer { found: u32, known: u32 },
    #[error("the file is not a Trodden store")]
    Foreign,
    #[error("the store is damaged: {0}")]
    Damaged(String),
    #[error("the disk is full")]
    Full,
    #[error("another process has kept the store locked for too long")]
    Busy,
    #[error("the store can't be opened or written: {0}")]
    Inaccessible(String),
    #[error("the store needs a migration, but its backup {} could not be written: {cause}", path.display())]
    Backup { path: PathBuf, cause: String },
    #[error("the database failed: {0}")]
    Database(String),
}

impl StoreError {
    /// What the user can do about it.
    pub fn hint(&self) -> &'static str {
        match self {
            Self::Newer { .. } => "upgrade Trodden; the store was not changed",
            Self::Foreign => "give the path of a Trodden store, or a new path to start one; the file was not changed",
            Self::Damaged(_) => "restore a backup, or learn the runs again into a new store",
            Self::Full | Self::Backup { .. } => {
                "free some space beside the store and try again; what was stored before is intact"
            }
            Self::Busy => "try again when the other process has finished",
            Self::Inaccessible(_) => "give the path of a file, in a folder that you may write to",
            Self::Database(_) => "try again, and check the disk that holds the store",
        }
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => Self::Foreign,
            Some(ErrorCode::DatabaseCorrupt) => Self::Damaged(error.to_string()),
            Some(ErrorCode::DiskFull) => Self::Full,
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Busy,
            Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => {
                Self::Inaccessible(error.to_string())
            }
            _ => Self::Database(error.to_string()),
        }
    }
}
