//! Brings a file to the current format, after a backup, or refuses it.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, TransactionBehavior};

use crate::{Result, StoreError};

/// "Trod", which marks a SQLite file as ours.
const APPLICATION_ID: i32 = 0x5472_6f64;

/// The script at index n leads from format n to format n + 1. A released script is never edited.
pub const MIGRATIONS: &[&str] = &[include_str!("1.sql")];

/// The file's format, which is 0 for an empty one. It only reads.
pub fn format(connection: &Connection, known: usize) -> Result<usize> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
    let (owner, found, tables): (i32, u32, u32) = connection.query_row(query, [], |row| row.try_into())?;
    match owner {
        0 if tables == 0 => Ok(0),
        APPLICATION_ID if found as usize > known => Err(StoreError::Newer { found, known: known as u32 }),
        APPLICATION_ID => Ok(found as usize),
        _ => Err(StoreError::Foreign),
    }
}

pub fn migrate(connection: &mut Connection, path: &Path, migrations: &[&str]) -> Result<()> {
    if format(connection, migrations.len())? == migrations.len() {
        return Ok(());
    }
    // The write lock comes first, so that of two processes one migrates and the backup misses nothing.
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let found = format(&transaction, migrations.len())?;
    if found > 0 && found < migrations.len() {
        back_up(path, found)?;
    }
    for script in &migrations[found..] {
        transaction.execute_batch(script)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", migrations.len() as u32)?;
    Ok(transaction.commit()?)
}

fn back_up(path: &Path, format: usize) -> Result<()> {
    let beside = |ending: String| {
        let mut name = path.as_os_str().to_owned();
        name.push(ending);
        PathBuf::from(name)
    };
    let (partial, backup) = (beside(".partial-backup".to_owned()), beside(format!(".format-{format}.backup")));
    let write = || -> std::result::Result<(), Box<dyn std::error::Error>> {
        super::create_private(&partial)?.set_len(0)?;
        Connection::open(path)?.execute("VACUUM INTO ?", [partial.to_string_lossy()])?;
        std::fs::File::open(&partial)?.sync_all()?;
        Ok(std::fs::rename(&partial, &backup)?)
    };
    write().map_err(|cause| StoreError::Backup { path: backup.clone(), cause: cause.to_string() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store_with_a_row(folder: &Path) -> (Connection, PathBuf) {
        let path = folder.join("memory.db");
        drop(crate::SqliteStore::open(&path).unwrap());
        let connection = Connection::open(&path).unwrap();
        connection.execute("INSERT INTO apps VALUES ('t', 'desk', 1)", []).unwrap();
        (connection, path)
    }

    fn apps(connection: &Connection) -> String {
        connection.query_row("SELECT group_concat(app) FROM apps", [], |row| row.get(0)).unwrap()
    }

    #[test]
    fn a_migration_leaves_a_backup_in_the_old_format() {
        let folder = tempfile::tempdir().unwrap();
        let (mut connection, path) = store_with_a_row(folder.path());
        let next = [MIGRATIONS, &["UPDATE apps SET app = upper(app)"]].concat();
        migrate(&mut connection, &path, &next).unwrap();

        assert_eq!((format(&connection, next.len()).unwrap(), apps(&connection)), (next.len(), "DESK".to_owned()));
        let backup =
            Connection::open(folder.path().join(format!("memory.db.format-{}.backup", MIGRATIONS.len()))).unwrap();
        assert_eq!((format(&backup, next.len()).unwrap(), apps(&backup)), (MIGRATIONS.len(), "desk".to_owned()));
    }

    #[test]
    fn a_migration_that_fails_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (mut connection, path) = store_with_a_row(folder.path());
        let next = [MIGRATIONS, &["DELETE FROM apps; NOT SQL"]].concat();

        assert!(migrate(&mut connection, &path, &next).is_err());
        assert_eq!(
            (format(&connection, next.len()).unwrap(), apps(&connection)),
            (MIGRATIONS.len(), "desk".to_owned())
        );
    }
}
