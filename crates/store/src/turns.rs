//! Who holds the turn to write to a record. In every statement `?1` is the tenant.

use crate::engine::Given::Text;
use crate::{Reader, Result, Writer};

/// The holder of a turn, and how often it has shown that it lives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hold {
    pub holder: String,
    pub beat: i64,
}

impl Reader<'_> {
    pub fn hold_on(&self, record: &str) -> Result<Option<Hold>> {
        let sql = "SELECT holder, beat FROM turns WHERE tenant = ?1 AND record = ?2";
        Ok(self.rows(sql, &[Text(record)], |row| Ok(Hold { holder: row.text()?, beat: row.number()? }))?.pop())
    }
}

impl Writer<'_> {
    /// Gives the turn to a holder, whoever had it.
    pub fn give_turn(&mut self, record: &str, holder: &str) -> Result<()> {
        let sql = "INSERT INTO turns VALUES (?1, ?2, ?3, 0) ON CONFLICT (tenant, record) DO UPDATE SET holder = ?3";
        self.execute(sql, &[Text(record), Text(holder)])
    }

    /// Shows that a holder lives, and gives the number of its turns.
    pub fn beat(&mut self, holder: &str) -> Result<usize> {
        let sql = "UPDATE turns SET beat = beat + 1 WHERE tenant = ?1 AND holder = ?2 RETURNING beat";
        Ok(self.rows(sql, &[Text(holder)], |_| Ok(()))?.len())
    }

    pub fn end_turns(&mut self, holder: &str) -> Result<()> {
        self.execute("DELETE FROM turns WHERE tenant = ?1 AND holder = ?2", &[Text(holder)])
    }
}
