//! The files of rows that an app's tools have been called with. They hold only hashes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::engine::Given::{Bytes, Text};
use crate::packing::{pack, unpack};
use crate::{Reader, Result, Writer};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Batch {
    /// What the keys of its rows are made with.
    pub name: String,
    pub file: String,
    /// Who signs in, if that was said.
    pub user: Option<String>,
    /// How often it has each row.
    pub rows: BTreeMap<String, usize>,
    pub is_finished: bool,
    pub tool: String,
    /// When it was last begun, in seconds since 1970, and the line of each of its rows then.
    pub at: i64,
    pub lines: Vec<(usize, String)>,
}

impl Reader<'_> {
    /// Oldest first.
    pub fn batches(&self, app: &str) -> Result<Vec<Batch>> {
        let sql = "SELECT body FROM items WHERE tenant = ?1 AND app = ?2 AND kind = 'batches'";
        Ok(self.rows(sql, &[Text(app)], |row| unpack(&row.bytes()?))?.pop().unwrap_or_default())
    }
}

impl Writer<'_> {
    pub fn set_batches(&mut self, app: &str, batches: &[Batch]) -> Result<()> {
        self.execute("DELETE FROM items WHERE tenant = ?1 AND app = ?2 AND kind = 'batches'", &[Text(app)])?;
        let sql =
            "INSERT INTO items (tenant, app, kind, id, listed, body) VALUES (?1, ?2, 'batches', 'batches', 0, ?3)";
        self.execute(sql, &[Text(app), Bytes(&pack(&batches)?)])
    }
}
