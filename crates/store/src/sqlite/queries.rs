//! The SQL. In every statement `?1` is the tenant.

use rusqlite::types::FromSql;
use rusqlite::{Row, ToSql, params_from_iter};
use serde::de::DeserializeOwned;
use trodden_core::journal::{Attempt, Masked};
use trodden_core::{Item, ItemId, ItemKind, Redacted, Route, Run};

use super::Transaction;
use crate::packing::{pack, unpack};
use crate::{AppRevision, Reader, Result, RunHead, Writer};

fn kind(item: &ItemId) -> &'static str {
    match item.kind {
        ItemKind::Workflow => "workflow",
        ItemKind::Intent => "intent",
        ItemKind::Lesson => "lesson",
    }
}

impl Transaction<'_> {
    fn rows<T>(
        &self,
        sql: &str,
        values: &[&dyn ToSql],
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let values = params_from_iter([&self.tenant as &dyn ToSql].into_iter().chain(values.iter().copied()));
        Ok(self.connection().prepare_cached(sql)?.query_map(values, read)?.collect::<rusqlite::Result<_>>()?)
    }

    fn column<T: FromSql>(&self, sql: &str, values: &[&dyn ToSql]) -> Result<Vec<T>> {
        self.rows(sql, values, |row| row.get(0))
    }

    fn unpacked<T: DeserializeOwned>(&self, sql: &str, values: &[&dyn ToSql]) -> Result<Vec<T>> {
        self.column::<Vec<u8>>(sql, values)?.iter().map(|packed| unpack(packed)).collect()
    }

    fn execute(&self, sql: &str, values: &[&dyn ToSql]) -> Result<()> {
        self.rows(sql, values, |_| Ok(())).map(drop)
    }
}

impl Reader for Transaction<'_> {
    fn apps(&self) -> Result<Vec<AppRevision>> {
        let sql = "SELECT app, revision FROM apps WHERE tenant = ?1 ORDER BY app";
        self.rows(sql, &[], |row| Ok(AppRevision { app: row.get(0)?, revision: row.get(1)? }))
    }

    fn revision(&self, app: &str) -> Result<Option<i64>> {
        Ok(self.column("SELECT revision FROM apps WHERE tenant = ?1 AND app = ?2", &[&app])?.pop())
    }

    fn origins(&self, app: &str) -> Result<Vec<String>> {
        self.column("SELECT origin FROM origins WHERE tenant = ?1 AND app = ?2 ORDER BY origin", &[&app])
    }

    fn app_at(&self, origin: &str) -> Result<Option<String>> {
        Ok(self.column("SELECT app FROM origins WHERE tenant = ?1 AND origin = ?2", &[&origin])?.pop())
    }

    fn items(&self, app: &str, lessons: usize) -> Result<Vec<Item>> {
        let sql = "SELECT body FROM items WHERE tenant = ?1 AND app = ?2 AND kind IN ('workflow', 'intent')";
        let mut items = self.unpacked(sql, &[&app])?;
        let sql =
            "SELECT body FROM items WHERE tenant = ?1 AND app = ?2 AND kind = 'lesson' ORDER BY number DESC LIMIT ?3";
        items.extend(self.unpacked(sql, &[&app, &(lessons as i64)])?.into_iter().rev());
        Ok(items)
    }

    fn listed_workflows(&self) -> Result<usize> {
        let count: Option<u32> = self.column("SELECT count(*) FROM items WHERE tenant = ?1 AND listed", &[])?.pop();
        Ok(count.unwrap_or(0) as usize)
    }

    fn head(&self, run: &str) -> Result<Option<RunHead>> {
        let sql = "SELECT app, digest FROM runs WHERE tenant = ?1 AND id = ?2";
        Ok(self.rows(sql, &[&run], |row| Ok(RunHead { app: row.get(0)?, digest: row.get(1)? }))?.pop())
    }

    fn has_digest(&self, digest: &str) -> Result<bool> {
        Ok(!self.column::<i64>("SELECT 1 FROM runs WHERE tenant = ?1 AND digest = ?2 LIMIT 1", &[&digest])?.is_empty())
    }

    fn run(&self, run: &str) -> Result<Option<Run>> {
        Ok(self.unpacked("SELECT body FROM runs WHERE tenant = ?1 AND id = ?2", &[&run])?.pop())
    }

    fn route(&self, run: &str) -> Result<Option<Route>> {
        Ok(self.unpacked("SELECT route FROM runs WHERE tenant = ?1 AND id = ?2", &[&run])?.pop())
    }

    fn run_ids(&self, app: Option<&str>) -> Result<Vec<String>> {
        match app {
            Some(app) => self.column("SELECT id FROM runs WHERE tenant = ?1 AND app = ?2 ORDER BY number", &[&app]),
            None => self.column("SELECT id FROM runs WHERE tenant = ?1 ORDER BY number", &[]),
        }
    }

    fn runs_behind(&self, app: &str, item: &ItemId) -> Result<Vec<String>> {
        let sql = "SELECT runs.id FROM links JOIN runs ON runs.number = links.run
            WHERE links.tenant = ?1 AND links.app = ?2 AND kind = ?3 AND links.id = ?4 ORDER BY links.run";
        self.column(sql, &[&app, &kind(item), &item.id])
    }

    fn attempt(&self, key: &str) -> Result<Option<Attempt>> {
        Ok(self.unpacked("SELECT body FROM attempts WHERE tenant = ?1 AND key = ?2", &[&key])?.pop())
    }

    fn unresolved(&self) -> Result<Vec<Attempt>> {
        self.unpacked("SELECT body FROM attempts WHERE tenant = ?1 AND unresolved ORDER BY rowid", &[])
    }
}

impl Writer for Transaction<'_> {
    fn set_attempt(&mut self, attempt: &Masked) -> Result<()> {
        let attempt = attempt.attempt();
        let sql =
            "INSERT INTO attempts VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET unresolved = ?4, body = ?5";
        self.execute(sql, &[&attempt.key, &attempt.app, &attempt.is_unresolved(), &pack(attempt)?])
    }

    fn delete_attempt(&mut self, key: &str) -> Result<()> {
        self.execute("DELETE FROM attempts WHERE tenant = ?1 AND key = ?2", &[&key])
    }

    fn add_run(&mut self, run: &Redacted, route: &Route) -> Result<()> {
        let sql = "INSERT INTO runs (tenant, id, app, digest, route, body) VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
        self.execute(sql, &[&run.id(), &run.app(), &run.digest(), &pack(route)?, &pack(run.run())?])
    }

    fn replace_route(&mut self, route: &Route) -> Result<()> {
        self.execute("UPDATE runs SET route = ?3 WHERE tenant = ?1 AND id = ?2", &[&route.run(), &pack(route)?])
    }

    fn delete_run(&mut self, run: &str) -> Result<()> {
        self.execute("DELETE FROM runs WHERE tenant = ?1 AND id = ?2", &[&run])
    }

    fn set_item(&mut self, app: &str, id: &ItemId, item: Option<&Item>) -> Result<()> {
        let key: [&dyn ToSql; 3] = [&app, &kind(id), &id.id];
        let Some(item) = item else {
            self.execute("DELETE FROM links WHERE tenant = ?1 AND app = ?2 AND kind = ?3 AND id = ?4", &key)?;
            return self.execute("DELETE FROM items WHERE tenant = ?1 AND app = ?2 AND kind = ?3 AND id = ?4", &key);
        };
        let is_listed = matches!(item, Item::Workflow(workflow) if workflow.is_listed());
        let sql = "INSERT INTO items (tenant, app, kind, id, listed, body) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
            ON CONFLICT DO UPDATE SET listed = ?5, body = ?6";
        self.execute(sql, &[key[0], key[1], key[2], &is_listed, &pack(item)?])
    }

    fn set_link(&mut self, app: &str, item: &ItemId, run: &str, is_linked: bool) -> Result<()> {
        let sql = if is_linked {
            "INSERT OR IGNORE INTO links SELECT ?1, ?2, ?3, ?4, number FROM runs WHERE tenant = ?1 AND id = ?5"
        } else {
            "DELETE FROM links WHERE tenant = ?1 AND app = ?2 AND kind = ?3 AND id = ?4
                AND run = (SELECT number FROM runs WHERE tenant = ?1 AND id = ?5)"
        };
        self.execute(sql, &[&app, &kind(item), &item.id, &run])
    }

    fn set_origins(&mut self, app: &str, origins: &[String]) -> Result<()> {
        self.execute("DELETE FROM origins WHERE tenant = ?1 AND app = ?2", &[&app])?;
        origins.iter().try_for_each(|origin| self.execute("INSERT INTO origins VALUES (?1, ?2, ?3)", &[origin, &app]))
    }

    fn delete_app(&mut self, app: &str) -> Result<()> {
        let delete =
            |table: &str| self.execute(&format!("DELETE FROM {table} WHERE tenant = ?1 AND app = ?2"), &[&app]);
        ["runs", "items", "attempts", "origins", "apps"].into_iter().try_for_each(delete)
    }

    fn revise(&mut self, app: &str) -> Result<i64> {
        let sql = "UPDATE clock SET revision = revision + 1 RETURNING revision";
        let revision: i64 = self.connection().prepare_cached(sql)?.query_row([], |row| row.get(0))?;
        self.execute(
            "INSERT INTO apps VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET revision = ?3",
            &[&app, &revision],
        )?;
        Ok(revision)
    }

    fn commit(self: Box<Self>) -> Result<()> {
        Ok(self.connection().execute_batch("COMMIT")?)
    }
}
