//! The copies that upgrades have left beside a SQLite store. Each is in an earlier format, so it is only known to be
//! tables whose cells hold texts or packed JSON.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::types::Value as Cell;
use serde_json::Value;

use crate::Result;
use crate::migrate::FORMATS;
use crate::packing::{pack, unpack};

pub(crate) fn path_of(store: &Path, format: usize) -> PathBuf {
    store.with_added_extension(format!("format-{format}.backup"))
}

pub struct Backup {
    pub path: PathBuf,
}

impl Backup {
    pub fn all_of(store: &Path) -> Vec<Self> {
        (1..FORMATS.len())
            .map(|format| path_of(store, format))
            .filter(|path| path.is_file())
            .map(|path| Self { path })
            .collect()
    }

    /// Shows each packed value, and stores the one that is given in its place.
    pub fn visit(&self, visit: &mut dyn FnMut(&Value) -> Option<Value>) -> Result<()> {
        let mut connection = Connection::open(&self.path)?;
        connection.pragma_update(None, "secure_delete", true)?;
        let transaction = connection.transaction()?;
        let columns = "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.type = 'BLOB'";
        let columns: Vec<(String, String)> =
            transaction.prepare(columns)?.query_map([], |row| row.try_into())?.collect::<rusqlite::Result<_>>()?;
        for (table, column) in columns {
            let mut changed = Vec::new();
            let mut statement = transaction.prepare(&format!(r#"SELECT "{column}" FROM "{table}""#))?;
            for cell in statement.query_map([], |row| row.get::<_, Cell>(0))? {
                let Cell::Blob(packed) = cell? else { continue };
                if let Some(new) = unpack(&packed).ok().and_then(|value| visit(&value)) {
                    changed.push([pack(&new)?, packed]);
                }
            }
            for values in changed {
                transaction.execute(&format!(r#"UPDATE "{table}" SET "{column}" = ? WHERE "{column}" = ?"#), values)?;
            }
        }
        Ok(transaction.commit()?)
    }
}
