//! Small things with a life of their own, of any kind. In every statement but the last `?1` is the tenant.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::engine::Given::{Bytes, Number, Text};
use crate::engine::{Mode, Row};
use crate::packing::{pack, unpack};
use crate::{Reader, Result, Store, Writer};

/// The kind of the trail of calls, which stays when an app is forgotten.
pub const TRAIL: &str = "call";

/// Whoever makes one masks its secrets, or seals them.
pub trait Entry: Serialize + DeserializeOwned {
    const KIND: &str;

    fn head(&self) -> EntryHead<'_>;
}

/// What an entry is found by.
#[derive(Default)]
pub struct EntryHead<'a> {
    pub id: &'a str,
    pub app: &'a str,
    /// It is forgotten with this run.
    pub run: &'a str,
    /// Seconds since 1970.
    pub at: i64,
    /// Whether it waits for a person or a server.
    pub is_open: bool,
}

impl Reader<'_> {
    pub fn entry<T: Entry>(&self, id: &str) -> Result<Option<T>> {
        let sql = "SELECT body FROM entries WHERE tenant = ?1 AND kind = ?2 AND id = ?3";
        Ok(self.rows(sql, &[Text(T::KIND), Text(id)], |row| unpack(&row.bytes()?))?.pop())
    }

    /// Oldest first.
    pub fn open_entries<T: Entry>(&self, count: usize) -> Result<Vec<T>> {
        let sql = "SELECT body FROM entries WHERE tenant = ?1 AND kind = ?2 AND is_open = 1 ORDER BY number LIMIT ?3";
        self.rows(sql, &[Text(T::KIND), limit(count)], |row| unpack(&row.bytes()?))
    }

    pub fn count_open<T: Entry>(&self) -> Result<usize> {
        let sql = "SELECT count(*) FROM entries WHERE tenant = ?1 AND kind = ?2 AND is_open = 1";
        Ok(self.rows(sql, &[Text(T::KIND)], Row::count)?.into_iter().sum())
    }

    /// Of one app or of all, newest first.
    pub fn entries<T: Entry>(&self, app: Option<&str>, count: usize) -> Result<Vec<T>> {
        let sql = "SELECT body FROM entries WHERE tenant = ?1 AND kind = ?2 AND (?3 = '' OR app = ?3)
            ORDER BY number DESC LIMIT ?4";
        self.rows(sql, &[Text(T::KIND), Text(app.unwrap_or_default()), limit(count)], |row| unpack(&row.bytes()?))
    }

    /// The start of a stored run's task.
    pub fn task_of(&self, run: &str) -> Result<Option<String>> {
        Ok(self.rows("SELECT task FROM runs WHERE tenant = ?1 AND id = ?2", &[Text(run)], Row::text)?.pop())
    }
}

fn limit(count: usize) -> crate::engine::Given<'static> {
    Number(count.try_into().unwrap_or(i64::MAX))
}

impl Writer<'_> {
    /// One that is there already keeps its place in the order.
    pub fn set_entry<T: Entry>(&mut self, entry: &T) -> Result<()> {
        let EntryHead { id, app, run, at, is_open } = entry.head();
        let sql = "INSERT INTO entries (tenant, kind, id, app, run, at, is_open, body) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
            ON CONFLICT (tenant, kind, id) DO UPDATE SET app = ?4, run = ?5, at = ?6, is_open = ?7, body = ?8";
        let body = pack(entry)?;
        self.execute(
            sql,
            &[Text(T::KIND), Text(id), Text(app), Text(run), Number(at), Number(is_open.into()), Bytes(&body)],
        )
    }

    pub fn delete_entry<T: Entry>(&mut self, id: &str) -> Result<()> {
        self.execute("DELETE FROM entries WHERE tenant = ?1 AND kind = ?2 AND id = ?3", &[Text(T::KIND), Text(id)])
    }

    /// Deletes those from before a time, in seconds since 1970, unless they are open.
    pub fn delete_old_entries<T: Entry>(&mut self, before: i64) -> Result<()> {
        let sql = "DELETE FROM entries WHERE tenant = ?1 AND kind = ?2 AND at < ?3 AND is_open = 0";
        self.execute(sql, &[Text(T::KIND), Number(before)])
    }
}

impl Store {
    pub fn tenants_with_open<T: Entry>(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT tenant FROM entries WHERE kind = ?1 AND is_open = 1 ORDER BY 1";
        self.pool.begin(Mode::Read)?.rows(sql, &[Text(T::KIND)], Row::text)
    }
}
