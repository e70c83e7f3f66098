//! What can go wrong in a store.

use std::path::PathBuf;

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
    #[error("the disk is full, or can't be read or written")]
    Unwritable,
    #[error("the database server can't be reached: {0}")]
    Unreachable(String),
    #[error("the database server doesn't answer")]
    Silent,
    #[error("the store's address is unusable: {0}")]
    Address(String),
    #[error("a tenant's name has 1 to {} bytes", crate::reader::MAX_TENANT_BYTES)]
    Tenant,
    #[error("the target already has the tenant {0:?}")]
    Occupied(String),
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
            Self::Full | Self::Unwritable | Self::Backup { .. } => {
                "free some space beside the store and try again; what was stored before is intact"
            }
            Self::Unreachable(_) | Self::Silent => {
                "check that the server is up, and the URL's user, password and certificate; then try again"
            }
            Self::Address(_) => {
                "give a file's path, postgres://USER:PASSWORD@HOST/DATABASE, or keywords such as host=HOST dbname=DATABASE"
            }
            Self::Tenant => "give another name",
            Self::Occupied(_) => "copy into a new store, or erase that tenant there first; nothing was copied",
            Self::Busy => "try again when the other process has finished",
            Self::Inaccessible(_) => "give the path of a file, in a folder that you may write to",
            Self::Database(_) => "try again, and check the disk that holds the store",
        }
    }
}
