//! The changes to one tenant's memory. In every statement `?1` is the tenant.

use std::hash::{BuildHasher, RandomState};
use std::sync::MutexGuard;

use trodden_advice::memory::Rulings;
use trodden_advice::{Item, ItemId, Route};
use trodden_page::Redacted;
use trodden_page::journal::Masked;
use trodden_page::run::Chooser;
use trodden_page::text::shorten;

use crate::engine::Given::{self, Bytes, Number, Text};
use crate::packing::pack;
use crate::reader::{RUN, kind};
use crate::{Reader, Result};

/// How much of its task a list of runs has.
const TASK_CHARACTERS: usize = 300;

pub struct Writer<'a> {
    reader: Reader<'a>,
    _turn: MutexGuard<'a, ()>,
}

impl<'a> std::ops::Deref for Writer<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        &self.reader
    }
}

impl<'a> Writer<'a> {
    pub(crate) fn new(reader: Reader<'a>, turn: MutexGuard<'a, ()>) -> Self {
        Self { reader, _turn: turn }
    }

    pub(crate) fn execute(&self, sql: &str, values: &[Given]) -> Result<()> {
        self.rows(sql, values, |_| Ok(())).map(drop)
    }

    pub fn set_attempt(&mut self, attempt: &Masked) -> Result<()> {
        let attempt = attempt.attempt();
        let sql = "INSERT INTO attempts (tenant, key, app, unresolved, body) VALUES (?1, ?2, ?3, ?4, ?5)
            ON CONFLICT (tenant, key) DO UPDATE SET app = ?3, unresolved = ?4, body = ?5";
        self.execute(
            sql,
            &[Text(&attempt.key), Text(&attempt.app), Number(attempt.is_unresolved().into()), Bytes(&pack(attempt)?)],
        )
    }

    pub fn delete_attempt(&mut self, key: &str) -> Result<()> {
        self.execute("DELETE FROM attempts WHERE tenant = ?1 AND key = ?2", &[Text(key)])
    }

    /// `digest` is that of the run as it was first learned.
    pub fn add_run(&mut self, run: &Redacted, digest: &str, route: &Route) -> Result<()> {
        let (steps, task) = (&run.run().steps, shorten(&run.run().task, TASK_CHARACTERS));
        let report = run.run().report.as_ref();
        let tools = report.map(|report| report.tools.join(" ")).unwrap_or_default();
        let numbers = [
            route.phrasing.at,
            route.standing() as i64,
            steps.len() as i64,
            steps.iter().filter(|step| step.by == Some(Chooser::Memory)).count() as i64,
            route.bare.is_none().into(),
            report.map_or(0, |report| report.millis.into()),
            report.map_or(0, |report| report.model_calls.into()),
        ];
        let sql = "INSERT INTO runs (tenant, id, app, digest, task, tools, at, standing, steps, unaided, has_pages, millis, model_calls)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)";
        self.execute(
            sql,
            &[&[run.id(), run.app(), digest, &task, &tools].map(Text)[..], &numbers.map(Number)].concat(),
        )?;
        self.execute(
            &format!("INSERT INTO contents VALUES ({RUN}, ?3, ?4, ?5)"),
            &[Text(run.id()), Bytes(&pack(route)?), Bytes(&pack(run.run())?), Bytes(&[])],
        )
    }

    pub fn replace_route(&mut self, route: &Route) -> Result<()> {
        self.execute(
            "UPDATE runs SET standing = ?3 WHERE tenant = ?1 AND id = ?2",
            &[Text(route.run()), Number(route.standing() as i64)],
        )?;
        self.execute(
            &format!("UPDATE contents SET route = ?3 WHERE run = {RUN}"),
            &[Text(route.run()), Bytes(&pack(route)?)],
        )
    }

    /// Replaces a run by itself without its pages, and drops its screenshot.
    pub fn drop_pages(&mut self, bare: &Redacted, route: &Route) -> Result<()> {
        self.execute("UPDATE runs SET has_pages = 0 WHERE tenant = ?1 AND id = ?2", &[Text(bare.id())])?;
        let sql = format!("UPDATE contents SET route = ?3, body = ?4, screenshot = ?5 WHERE run = {RUN}");
        self.execute(&sql, &[Text(bare.id()), Bytes(&pack(route)?), Bytes(&pack(bare.run())?), Bytes(&[])])
    }

    /// Replaces a run by itself with more of it masked, and drops its screenshot.
    pub fn replace_run(&mut self, run: &Redacted, digest: &str) -> Result<()> {
        let (id, task) = (Text(run.id()), shorten(&run.run().task, TASK_CHARACTERS));
        self.execute(
            "UPDATE runs SET task = ?3, digest = ?4 WHERE tenant = ?1 AND id = ?2",
            &[id, Text(&task), Text(digest)],
        )?;
        let sql = format!("UPDATE contents SET body = ?3, screenshot = ?4 WHERE run = {RUN}");
        self.execute(&sql, &[id, Bytes(&pack(run.run())?), Bytes(&[])])
    }

    pub fn set_screenshot(&mut self, run: &str, picture: &[u8]) -> Result<()> {
        self.execute(&format!("UPDATE contents SET screenshot = ?3 WHERE run = {RUN}"), &[Text(run), Bytes(picture)])
    }

    /// Deletes a run with its route, its links and its entries.
    pub fn delete_run(&mut self, run: &str) -> Result<()> {
        self.execute("DELETE FROM entries WHERE tenant = ?1 AND run = ?2", &[Text(run)])?;
        self.execute("DELETE FROM runs WHERE tenant = ?1 AND id = ?2", &[Text(run)])
    }

    /// Stores an item, or deletes it with its links.
    pub fn set_item(&mut self, app: &str, id: &ItemId, item: Option<&Item>) -> Result<()> {
        let key = [Text(app), kind(id), Text(&id.id)];
        let Some(item) = item else {
            self.execute("DELETE FROM links WHERE tenant = ?1 AND app = ?2 AND kind = ?3 AND id = ?4", &key)?;
            return self.execute("DELETE FROM items WHERE tenant = ?1 AND app = ?2 AND kind = ?3 AND id = ?4", &key);
        };
        // A lesson that has happened again counts as new.
        if matches!(item, Item::Lesson(_)) {
            self.execute("DELETE FROM items WHERE tenant = ?1 AND app = ?2 AND kind = ?3 AND id = ?4", &key)?;
        }
        let is_listed = matches!(item, Item::Workflow(workflow) if workflow.is_listed());
        let sql = "INSERT INTO items (tenant, app, kind, id, listed, body) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
            ON CONFLICT (tenant, app, kind, id) DO UPDATE SET listed = ?5, body = ?6";
        self.execute(sql, &[key[0], key[1], key[2], Number(is_listed.into()), Bytes(&pack(item)?)])
    }

    /// Keeps what a person has said of an item while no run stands behind it, or drops that.
    pub fn set_rulings(&mut self, app: &str, item: &str, rulings: Option<&Rulings>) -> Result<()> {
        let key = [Text(app), Text(item)];
        self.execute("DELETE FROM items WHERE tenant = ?1 AND app = ?2 AND kind = 'rulings' AND id = ?3", &key)?;
        let sql = "INSERT INTO items (tenant, app, kind, id, listed, body) VALUES (?1, ?2, 'rulings', ?3, 0, ?4)";
        rulings.into_iter().try_for_each(|rulings| self.execute(sql, &[key[0], key[1], Bytes(&pack(rulings)?)]))
    }

    /// `since` is when masking began, or nothing to end it.
    pub fn mask_personal_data(&mut self, since: Option<i64>) -> Result<()> {
        match since {
            Some(since) => {
                self.execute("INSERT INTO private_tenants VALUES (?1, ?2) ON CONFLICT DO NOTHING", &[Number(since)])
            }
            None => self.execute("DELETE FROM private_tenants WHERE tenant = ?1", &[]),
        }
    }

    pub fn set_link(&mut self, app: &str, item: &ItemId, run: &str, is_linked: bool) -> Result<()> {
        let sql = if is_linked {
            "INSERT INTO links SELECT ?1, ?3, ?4, ?5, number FROM runs WHERE tenant = ?1 AND id = ?2 ON CONFLICT DO NOTHING"
        } else {
            &format!("DELETE FROM links WHERE tenant = ?1 AND app = ?3 AND kind = ?4 AND id = ?5 AND run = {RUN}")
        };
        self.execute(sql, &[Text(run), Text(app), kind(item), Text(&item.id)])
    }

    /// Replaces an app's origins. None may be another app's.
    pub fn set_origins(&mut self, app: &str, origins: &[String]) -> Result<()> {
        self.execute("DELETE FROM origins WHERE tenant = ?1 AND app = ?2", &[Text(app)])?;
        origins
            .iter()
            .try_for_each(|origin| self.execute("INSERT INTO origins VALUES (?1, ?2, ?3)", &[Text(origin), Text(app)]))
    }

    pub fn delete_app(&mut self, app: &str) -> Result<()> {
        self.execute(
            "DELETE FROM entries WHERE tenant = ?1 AND app = ?2 AND kind <> ?3",
            &[Text(app), Text(crate::TRAIL)],
        )?;
        TABLES.iter().try_for_each(|table| {
            self.execute(&format!("DELETE FROM {table} WHERE tenant = ?1 AND app = ?2"), &[Text(app)])
        })
    }

    /// Its tokens are revoked, and keep nothing that names it.
    pub fn delete_tenant(&mut self) -> Result<()> {
        for table in TABLES.iter().chain(&["turns", "private_tenants", "entries"]) {
            self.execute(&format!("DELETE FROM {table} WHERE tenant = ?1"), &[])?;
        }
        self.execute("UPDATE tokens SET tenant = '', name = '', rights = '', tools = '' WHERE tenant = ?1", &[])
    }

    /// Gives an app a revision that it has never had, and returns it.
    pub fn revise(&mut self, app: &str, words: &str) -> Result<i64> {
        let revision = RandomState::new().hash_one(app).cast_signed();
        let sql = "INSERT INTO apps VALUES (?1, ?2, ?3, ?4) ON CONFLICT (tenant, app) DO UPDATE SET revision = ?3, words = ?4";
        self.execute(sql, &[Text(app), Number(revision), Text(words)]).map(|()| revision)
    }

    pub fn commit(self) -> Result<()> {
        self.reader.transaction.commit()
    }
}

/// The tables with a tenant and an app. Contents and links go with their runs.
const TABLES: [&str; 5] = ["runs", "items", "attempts", "origins", "apps"];
