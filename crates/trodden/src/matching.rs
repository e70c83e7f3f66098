//! What memory expects of a task. It is worked out once a run, and again when memory changes.

use std::num::NonZeroUsize;
use std::sync::Arc;

use trodden_advice::suggest::Expectation;
use trodden_advice::task::{Index, Plan, Shortlist, nearest_apps};
use trodden_page::run::limits;
use trodden_store::{AppRevision, Reader};

use crate::cache::Recent;
use crate::{Memory, Result};

/// As many tasks as may be under way at once without one pushing out another.
const MAX_EXPECTATIONS: NonZeroUsize = NonZeroUsize::new(128).unwrap();

/// How many apps a task is looked for in, by [`Reach`].
const NEAR_APPS: usize = 8;
const FAR_APPS: usize = 32;

/// Which apps a task is matched against.
#[derive(Clone, Copy)]
pub(crate) enum Scope<'a> {
    App(&'a str),
    AllBut(&'a str),
    All,
}

/// How far a task is looked for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Reach {
    /// To find its workflows: in few apps, and by meaning only if its words don't find it.
    Near,
    /// To weigh steps, for which distant tasks count too.
    Far,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    reach: Reach,
    tenant: String,
    task: String,
    is_foreign: bool,
    apps: Vec<AppRevision>,
}

pub(crate) struct Expectations(Recent<Key, Arc<Expectation>>);

impl Default for Expectations {
    fn default() -> Self {
        Self(Recent::new(MAX_EXPECTATIONS))
    }
}

pub(crate) fn near_apps(reader: &Reader, task: &str, except: Option<&str>, reach: Reach) -> Result<Vec<AppRevision>> {
    let mut apps = reader.app_words()?;
    apps.retain(|(known, _)| except != Some(&known.app));
    Ok(nearest_apps(apps, task, if reach == Reach::Near { NEAR_APPS } else { FAR_APPS }))
}

impl Memory {
    pub(crate) fn expectation(&self, scope: Scope, task: &str) -> Result<Arc<Expectation>> {
        self.expectation_within(Reach::Far, scope, task)
    }

    pub(crate) fn expectation_within(&self, reach: Reach, scope: Scope, task: &str) -> Result<Arc<Expectation>> {
        limits::check_task(task)?;
        let reader = self.reader()?;
        let apps = match scope {
            Scope::App(app) => reader
                .revision(app)?
                .map(|revision| AppRevision { app: app.to_owned(), revision })
                .into_iter()
                .collect(),
            Scope::AllBut(app) => near_apps(&reader, task, Some(app), reach)?,
            Scope::All => near_apps(&reader, task, None, reach)?,
        };
        let key = Key {
            reach,
            tenant: self.tenant.clone(),
            task: task.to_owned(),
            is_foreign: matches!(scope, Scope::AllBut(_)),
            apps,
        };
        if let Some(expectation) = self.expectations.0.lock().get(&key) {
            return Ok(Arc::clone(expectation));
        }
        let task = self.secrets.mask(task);
        let search = |apps: &[AppRevision]| -> Result<(Shortlist, Vec<Arc<Index>>)> {
            let indexes = apps.iter().map(|known| self.index(&reader, &known.app)).collect::<Result<Vec<_>>>()?;
            Ok((Shortlist::new(&indexes, &task), indexes))
        };
        // Among many apps, the others are not worth loading once the nearest has the task word for word.
        let is_among_many = reach == Reach::Near && key.apps.len() == NEAR_APPS;
        let nearest = is_among_many.then(|| search(&key.apps[..1])).transpose()?;
        let (shortlist, indexes) =
            nearest.filter(|(shortlist, _)| shortlist.is_exact()).map_or_else(|| search(&key.apps), Ok)?;
        drop(reader);
        // Embedding takes ten times as long as a suggestion, and improves one only where words find no route.
        let needs_meaning =
            if reach == Reach::Near { !shortlist.is_settled() } else { shortlist.is_lost() && !key.is_foreign };
        let vectors = if needs_meaning { self.vectors(shortlist.texts())? } else { Vec::new() };
        let expectation =
            Arc::new(Expectation::new(&task, shortlist.matches(&vectors), Plan::of(&indexes, &task), key.is_foreign));

        let mut cached = self.expectations.0.lock();
        // An expectation holds its apps' indexes, so one of an older revision would keep a whole old memory alive.
        let is_outdated = |old: &Key| {
            old.tenant == key.tenant
                && old
                    .apps
                    .iter()
                    .any(|old| key.apps.iter().any(|new| old.app == new.app && old.revision != new.revision))
        };
        cached.retain(|old, _| !is_outdated(old));
        cached.put(key, Arc::clone(&expectation));
        Ok(expectation)
    }

    pub(crate) fn drop_expectations(&self, app: &str) {
        let is_of_app = |key: &Key| key.tenant == self.tenant && key.apps.iter().any(|own| own.app == app);
        self.expectations.0.lock().retain(|key, _| !is_of_app(key));
    }

    pub(crate) fn vectors(&self, texts: &[String]) -> Result<Vec<Arc<[f32]>>> {
        self.embeddings.as_ref().map_or(Ok(Vec::new()), |embeddings| embeddings.vectors(&self.tenant, texts))
    }
}
