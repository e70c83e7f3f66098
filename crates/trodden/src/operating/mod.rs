//! What whoever runs a store does to it: across tenants, and never through the API.

mod audit;
mod backups;
mod remasking;
mod retention;
mod sharing;
mod tokens;

use std::path::Path;

pub use audit::Leak;
pub use sharing::Offer;
pub use tokens::{Right, Token};

use crate::{Error, ErrorKind, Memory, Result};

#[doc(hidden)]
impl Memory {
    /// Every tenant of the store, by name.
    pub fn tenants(&self) -> Result<Vec<String>> {
        Ok(self.store.tenants()?)
    }

    /// Copies one tenant or all into another store, as they are at one moment, and gives the number of runs.
    pub fn copy_to(&self, target: &Path, tenant: Option<&str>) -> Result<usize> {
        Ok(self.store.copy_to(&Self::open(target)?.store, tenant)?)
    }

    /// The same into a new SQLite file, which appears only once it is whole.
    pub fn back_up(&self, file: &Path, tenant: Option<&str>) -> Result<usize> {
        let unusable = |kind, cause: String| {
            Error::new(kind, cause, "name a new file, in a folder that you may write to")
                .about(Self::place_in_words(file))
        };
        if file.exists() || Self::place_in_words(file).contains("://") {
            return Err(unusable(
                ErrorKind::Conflict,
                if file.exists() { "it exists already" } else { "a backup is a file; use `copy` for a database" }
                    .to_owned(),
            ));
        }
        let failed = |error: std::io::Error| unusable(ErrorKind::Store, error.to_string());
        let file = std::path::absolute(file).map_err(failed)?;
        let beside = tempfile::tempdir_in(file.parent().unwrap_or(&file)).map_err(failed)?;
        let (partial, target) = (beside.path().join("partial"), Self::open(beside.path().join("partial"))?);
        let runs = self.store.copy_to(&target.store, tenant)?;
        // Only now is all of it in the one file.
        target.store.erase_remains()?;
        drop(target);
        std::fs::rename(partial, &file).map_err(failed).map(|()| runs)
    }

    /// Fails if the store doesn't answer.
    pub fn check_store(&self) -> Result<()> {
        Ok(self.reader()?.revision("").map(drop)?)
    }
}
