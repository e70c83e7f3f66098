//! What can be asked of one tenant's memory. In every statement `?1` is the tenant.

use std::ops::Range;

use serde::de::DeserializeOwned;
use trodden_advice::memory::Rulings;
use trodden_advice::{Item, ItemId, ItemKind, Route};
use trodden_page::Run;
use trodden_page::journal::Attempt;
use trodden_page::run::Standing;

use crate::engine::Given::{self, Number, Text};
use crate::engine::Row;
use crate::packing::unpack;
use crate::pool::Transaction;
use crate::{Result, StoreError};

pub const MAX_TENANT_BYTES: usize = 200;
/// How many runs are read at a time for a list.
const BATCH: usize = 500;
/// The number of the run whose id is `?2`.
pub const RUN: &str = "(SELECT number FROM runs WHERE tenant = ?1 AND id = ?2)";

/// One transaction of one tenant.
pub struct Reader<'a> {
    tenant: &'a str,
    pub(crate) transaction: Transaction,
}

/// An app, and the number that changes whenever its memory does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AppRevision {
    pub app: String,
    pub revision: i64,
}

pub struct AppCounts {
    pub app: String,
    pub runs: usize,
    pub intents: usize,
    /// Those that are listed.
    pub workflows: usize,
}

/// What tells a stored run from another with its id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunHead {
    pub app: String,
    pub digest: String,
}

/// A stored run without its content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunRow {
    pub id: String,
    pub app: String,
    pub task: String,
    /// Seconds since 1970.
    pub at: i64,
    pub standing: Standing,
    pub steps: usize,
    /// The steps that memory chose.
    pub unaided: usize,
    /// The rest is known of the runs that Trodden made.
    pub tools: Vec<String>,
    pub millis: usize,
    pub model_calls: usize,
}

pub fn kind(item: &ItemId) -> Given<'static> {
    Text(match item.kind {
        ItemKind::Workflow => "workflow",
        ItemKind::Intent => "intent",
        ItemKind::Lesson => "lesson",
    })
}

fn app_revision(row: &mut Row) -> Result<AppRevision> {
    Ok(AppRevision { app: row.text()?, revision: row.number()? })
}

impl<'a> Reader<'a> {
    pub(crate) fn new(tenant: &'a str, begin: impl FnOnce() -> Result<Transaction>) -> Result<Self> {
        if tenant.is_empty() || tenant.len() > MAX_TENANT_BYTES {
            return Err(StoreError::Tenant);
        }
        Ok(Self { tenant, transaction: begin()? })
    }

    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        values: &[Given],
        read: impl FnMut(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.transaction.rows(sql, &[&[Text(self.tenant)], values].concat(), read)
    }

    fn unpacked<T: DeserializeOwned>(&self, sql: &str, values: &[Given]) -> Result<Vec<T>> {
        self.rows(sql, values, |row| unpack(&row.bytes()?))
    }

    /// In the order of their names.
    pub fn apps(&self) -> Result<Vec<AppRevision>> {
        self.rows("SELECT app, revision FROM apps WHERE tenant = ?1 ORDER BY app", &[], app_revision)
    }

    /// The same, each with the words of its kinds of task.
    pub fn app_words(&self) -> Result<Vec<(AppRevision, String)>> {
        self.rows("SELECT app, revision, words FROM apps WHERE tenant = ?1 ORDER BY app", &[], |row| {
            Ok((app_revision(row)?, row.text()?))
        })
    }

    pub fn words(&self, app: &str) -> Result<String> {
        Ok(self.rows("SELECT words FROM apps WHERE tenant = ?1 AND app = ?2", &[Text(app)], Row::text)?.concat())
    }

    pub fn app_counts(&self) -> Result<Vec<AppCounts>> {
        let sql = "SELECT app, (SELECT count(*) FROM runs WHERE tenant = ?1 AND app = apps.app),
            (SELECT count(*) FROM items WHERE tenant = ?1 AND app = apps.app AND kind = 'intent'),
            (SELECT count(*) FROM items WHERE tenant = ?1 AND app = apps.app AND kind = 'workflow' AND listed <> 0)
            FROM apps WHERE tenant = ?1 ORDER BY app";
        self.rows(sql, &[], |row| {
            Ok(AppCounts { app: row.text()?, runs: row.count()?, intents: row.count()?, workflows: row.count()? })
        })
    }

    pub fn revision(&self, app: &str) -> Result<Option<i64>> {
        Ok(self.rows("SELECT revision FROM apps WHERE tenant = ?1 AND app = ?2", &[Text(app)], Row::number)?.pop())
    }

    /// The origins that an app has been given, in order.
    pub fn origins(&self, app: &str) -> Result<Vec<String>> {
        self.rows("SELECT origin FROM origins WHERE tenant = ?1 AND app = ?2 ORDER BY origin", &[Text(app)], Row::text)
    }

    /// The app that has been given an origin.
    pub fn app_at(&self, origin: &str) -> Result<Option<String>> {
        Ok(self.rows("SELECT app FROM origins WHERE tenant = ?1 AND origin = ?2", &[Text(origin)], Row::text)?.pop())
    }

    /// Every workflow and intent of an app, and its newest lessons, oldest first.
    pub fn items(&self, app: &str, lessons: usize) -> Result<Vec<Item>> {
        let sql = "SELECT body FROM items WHERE tenant = ?1 AND app = ?2 AND kind IN ('workflow', 'intent')";
        let mut items = self.unpacked(sql, &[Text(app)])?;
        let sql =
            "SELECT body FROM items WHERE tenant = ?1 AND app = ?2 AND kind = 'lesson' ORDER BY number DESC LIMIT ?3";
        items.extend(self.unpacked(sql, &[Text(app), Number(lessons as i64)])?.into_iter().rev());
        Ok(items)
    }

    pub fn listed_workflows(&self) -> Result<usize> {
        Ok(self.rows("SELECT count(*) FROM items WHERE tenant = ?1 AND listed = 1", &[], Row::count)?.into_iter().sum())
    }

    /// The app and the id of each listed workflow whose id begins so.
    pub fn workflows_beginning(&self, start: &str) -> Result<Vec<(String, String)>> {
        let sql = "SELECT app, id FROM items WHERE tenant = ?1 AND listed = 1 AND id >= ?2 AND id < ?3";
        self.rows(sql, &[Text(start), Text(&format!("{start}~"))], |row| Ok((row.text()?, row.text()?)))
    }

    /// The app of the workflow with this whole id, listed or not.
    pub fn app_of_workflow(&self, id: &str) -> Result<Option<String>> {
        let sql = "SELECT app FROM items WHERE tenant = ?1 AND kind = 'workflow' AND id = ?2";
        Ok(self.rows(sql, &[Text(id)], Row::text)?.pop())
    }

    pub fn head(&self, run: &str) -> Result<Option<RunHead>> {
        let sql = "SELECT app, digest FROM runs WHERE tenant = ?1 AND id = ?2";
        Ok(self.rows(sql, &[Text(run)], |row| Ok(RunHead { app: row.text()?, digest: row.text()? }))?.pop())
    }

    pub fn has_digest(&self, digest: &str) -> Result<bool> {
        Ok(!self
            .rows("SELECT number FROM runs WHERE tenant = ?1 AND digest = ?2 LIMIT 1", &[Text(digest)], Row::number)?
            .is_empty())
    }

    pub fn run(&self, run: &str) -> Result<Option<Run>> {
        Ok(self.unpacked(&format!("SELECT body FROM contents WHERE run = {RUN}"), &[Text(run)])?.pop())
    }

    pub fn route(&self, run: &str) -> Result<Option<Route>> {
        Ok(self.unpacked(&format!("SELECT route FROM contents WHERE run = {RUN}"), &[Text(run)])?.pop())
    }

    /// As a PNG.
    pub fn screenshot(&self, run: &str) -> Result<Option<Vec<u8>>> {
        let stored =
            self.rows(&format!("SELECT screenshot FROM contents WHERE run = {RUN}"), &[Text(run)], Row::bytes)?;
        Ok(stored.into_iter().find(|picture| !picture.is_empty()))
    }

    /// The ids of the runs of one app or of all, oldest first.
    pub fn run_ids(&self, app: Option<&str>) -> Result<Vec<String>> {
        match app {
            Some(app) => {
                self.rows("SELECT id FROM runs WHERE tenant = ?1 AND app = ?2 ORDER BY number", &[Text(app)], Row::text)
            }
            None => self.rows("SELECT id FROM runs WHERE tenant = ?1 ORDER BY number", &[], Row::text),
        }
    }

    /// Some of the wanted runs of one app or of all, the last learned first. The test is made here and not in SQL, where
    /// the engines don't agree on letter case.
    pub fn newest_runs(
        &self,
        app: Option<&str>,
        is_wanted: impl Fn(&RunRow) -> bool,
        range: Range<usize>,
    ) -> Result<Vec<RunRow>> {
        let sql = format!(
            "SELECT number, id, app, task, at, standing, steps, unaided, tools, millis, model_calls FROM runs
            WHERE tenant = ?1 {} AND number < ?3 ORDER BY number DESC LIMIT {BATCH}",
            app.map_or("", |_| "AND app = ?2")
        );
        let (mut found, mut before) = (Vec::new(), Some(i64::MAX));
        while let Some(number) = before.filter(|_| found.len() < range.end) {
            let values = [Text(app.unwrap_or_default()), Number(number)];
            let rows = self.rows(&sql, &values, |row| Ok((row.number()?, run_row(row)?)))?;
            before = rows.get(BATCH - 1).map(|(number, _)| *number);
            found.extend(rows.into_iter().map(|(_, run)| run).filter(&is_wanted));
        }
        Ok(found.into_iter().take(range.end).skip(range.start).collect())
    }

    /// The ids of the runs from before a time that still have their pages.
    pub fn runs_with_pages(&self, before: i64) -> Result<Vec<String>> {
        self.rows(
            "SELECT id FROM runs WHERE tenant = ?1 AND at < ?2 AND has_pages = 1 ORDER BY number",
            &[Number(before)],
            Row::text,
        )
    }

    /// The ids of the runs behind an item, oldest first.
    pub fn runs_behind(&self, app: &str, item: &ItemId) -> Result<Vec<String>> {
        let sql = "SELECT runs.id FROM links JOIN runs ON runs.number = links.run
            WHERE links.tenant = ?1 AND links.app = ?2 AND kind = ?3 AND links.id = ?4 ORDER BY links.run";
        self.rows(sql, &[Text(app), kind(item), Text(&item.id)], Row::text)
    }

    pub fn attempt(&self, key: &str) -> Result<Option<Attempt>> {
        Ok(self.unpacked("SELECT body FROM attempts WHERE tenant = ?1 AND key = ?2", &[Text(key)])?.pop())
    }

    pub fn has_attempts(&self, app: &str) -> Result<bool> {
        Ok(!self
            .rows("SELECT key FROM attempts WHERE tenant = ?1 AND app = ?2 LIMIT 1", &[Text(app)], Row::text)?
            .is_empty())
    }

    pub fn attempt_keys(&self) -> Result<Vec<String>> {
        self.rows("SELECT key FROM attempts WHERE tenant = ?1 ORDER BY number", &[], Row::text)
    }

    pub fn attempts_of(&self, app: &str) -> Result<Vec<Attempt>> {
        self.unpacked("SELECT body FROM attempts WHERE tenant = ?1 AND app = ?2", &[Text(app)])
    }

    /// What a person has said of an item that no run stands behind at present.
    pub fn rulings(&self, app: &str, item: &str) -> Result<Option<Rulings>> {
        let sql = "SELECT body FROM items WHERE tenant = ?1 AND app = ?2 AND kind = 'rulings' AND id = ?3";
        Ok(self.unpacked(sql, &[Text(app), Text(item)])?.pop())
    }

    pub fn masks_personal_data(&self) -> Result<bool> {
        Ok(!self.rows("SELECT since FROM private_tenants WHERE tenant = ?1", &[], Row::number)?.is_empty())
    }

    /// The attempts with a write whose result is not known, oldest first.
    pub fn unresolved(&self) -> Result<Vec<Attempt>> {
        self.unpacked("SELECT body FROM attempts WHERE tenant = ?1 AND unresolved = 1 ORDER BY number", &[])
    }
}

fn run_row(row: &mut Row) -> Result<RunRow> {
    let standing = |number: i64| Standing::ALL.into_iter().find(|own| *own as i64 == number);
    Ok(RunRow {
        id: row.text()?,
        app: row.text()?,
        task: row.text()?,
        at: row.number()?,
        standing: standing(row.number()?).unwrap_or(Standing::Unjudged),
        steps: row.count()?,
        unaided: row.count()?,
        tools: row.text()?.split_whitespace().map(str::to_owned).collect(),
        millis: row.count()?,
        model_calls: row.count()?,
    })
}
