//! Brings a store to the current format, after a backup, or refuses it.

use crate::engine::Mode;
use crate::pool::{Pool, Transaction};
use crate::{Result, StoreError};

/// The script at index n leads from format n to format n + 1. A released script is never edited.
pub const FORMATS: &[&str] = &[
    include_str!("formats/1.sql"),
    include_str!("formats/2.sql"),
    include_str!("formats/3.sql"),
    include_str!("formats/4.sql"),
];

fn format(transaction: &Transaction, known: usize) -> Result<usize> {
    let found = transaction.with(|connection| connection.format())?;
    if found > known { Err(StoreError::Newer { found: found as u32, known: known as u32 }) } else { Ok(found) }
}

pub fn migrate(pool: &Pool, scripts: &[&str]) -> Result<()> {
    if format(&pool.begin(Mode::Read)?, scripts.len())? == scripts.len() {
        return Ok(());
    }
    // The lock comes first, so that of two processes one migrates and the backup misses nothing.
    let transaction = pool.begin(Mode::WriteAll)?;
    let found = format(&transaction, scripts.len())?;
    if found > 0 && found < scripts.len() {
        pool.engine.back_up(found)?;
    }
    for (script, format) in scripts.iter().zip(1..).skip(found) {
        transaction.with(|connection| connection.advance(script, format))?;
    }
    transaction.commit()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Store;

    fn store_with_an_app(folder: &tempfile::TempDir) -> Store {
        let store = Store::open(&folder.path().join("memory.db")).unwrap();
        let mut writer = store.write("t").unwrap();
        writer.revise("desk", "").unwrap();
        writer.commit().unwrap();
        store
    }

    fn state(store: &Store) -> (usize, String) {
        (
            format(&store.pool.begin(Mode::Read).unwrap(), 99).unwrap(),
            store.read("t").unwrap().apps().unwrap().remove(0).app,
        )
    }

    #[test]
    fn a_migration_leaves_a_backup_in_the_old_format() {
        let folder = tempfile::tempdir().unwrap();
        let store = store_with_an_app(&folder);
        migrate(&store.pool, &[FORMATS, &["UPDATE apps SET app = upper(app)"]].concat()).unwrap();
        assert_eq!(state(&store), (FORMATS.len() + 1, "DESK".to_owned()));
        let backup = Store::open(&folder.path().join(format!("memory.db.format-{}.backup", FORMATS.len()))).unwrap();
        assert_eq!(state(&backup), (FORMATS.len(), "desk".to_owned()));
    }

    #[test]
    fn a_migration_that_fails_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let store = store_with_an_app(&folder);
        assert!(migrate(&store.pool, &[FORMATS, &["DELETE FROM apps; NOT SQL"]].concat()).is_err());
        assert_eq!(state(&store), (FORMATS.len(), "desk".to_owned()));
    }
}
