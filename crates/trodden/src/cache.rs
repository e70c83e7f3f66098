//! The apps that this process has loaded. An entry serves only while the store has the same revision.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lru::LruCache;
use trodden_advice::memory::MAX_LESSONS;
use trodden_advice::task::Index;
use trodden_advice::{AppMemory, ItemId};
use trodden_store::Reader;

use crate::{Memory, Result};

const MAX_APPS: NonZeroUsize = NonZeroUsize::new(256).unwrap();
const MAX_COPIES: NonZeroUsize = NonZeroUsize::new(8).unwrap();

/// The values that were used last, shared between threads.
pub(crate) struct Recent<K, V>(Mutex<LruCache<K, V>>);

impl<K: Hash + Eq, V> Recent<K, V> {
    pub fn new(capacity: NonZeroUsize) -> Self {
        Self(Mutex::new(LruCache::sparse(capacity)))
    }

    pub fn lock(&self) -> MutexGuard<'_, LruCache<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// By tenant and app, with the revision.
pub(crate) struct Cache {
    apps: Recent<(String, String), (i64, Content)>,
    /// Readers go on using an index while its app is edited, so an edit needs a copy. The latest are kept for the next edit.
    copies: Recent<(String, String), (i64, AppMemory)>,
}

/// An app is indexed when it is first read, so that a stream of runs alone doesn't pay for that.
enum Content {
    Edited(AppMemory),
    Indexed(Arc<Index>),
}

impl Default for Cache {
    fn default() -> Self {
        Self { apps: Recent::new(MAX_APPS), copies: Recent::new(MAX_COPIES) }
    }
}

impl Cache {
    fn take(&self, tenant: &str, app: &str, revision: i64) -> Option<Content> {
        let (mut entries, key) = (self.apps.lock(), (tenant.to_owned(), app.to_owned()));
        match entries.get(&key).filter(|(own, _)| *own == revision)? {
            // Readers share an index, so it stays for the next one.
            (_, Content::Indexed(index)) => Some(Content::Indexed(Arc::clone(index))),
            (_, Content::Edited(_)) => entries.pop(&key).map(|(_, edited)| edited),
        }
    }

    fn put(&self, tenant: &str, app: &str, revision: i64, content: Content) {
        self.apps.lock().put((tenant.to_owned(), app.to_owned()), (revision, content));
    }
}

impl Memory {
    /// An app's memory to read. That of an unknown app is empty.
    pub(crate) fn index(&self, reader: &Reader, app: &str) -> Result<Arc<Index>> {
        let Some(revision) = reader.revision(app)? else { return Ok(Arc::new(Index::new(AppMemory::new(app, [])))) };
        let memory = match self.cache.take(&self.tenant, app, revision) {
            Some(Content::Indexed(index)) => return Ok(index),
            Some(Content::Edited(memory)) => memory,
            None => load(reader, app)?,
        };
        let index = Arc::new(Index::new(memory));
        self.cache.put(&self.tenant, app, revision, Content::Indexed(Arc::clone(&index)));
        Ok(index)
    }

    /// An app's memory to change. It comes back through [`Memory::keep`] only if the change is committed.
    pub(crate) fn take(&self, reader: &Reader, app: &str) -> Result<AppMemory> {
        let revision = reader.revision(app)?;
        let copy = self.cache.copies.lock().pop(&(self.tenant.clone(), app.to_owned()));
        if let Some((_, memory)) = copy.filter(|(own, _)| Some(*own) == revision) {
            return Ok(memory);
        }
        match revision.and_then(|revision| self.cache.take(&self.tenant, app, revision)) {
            Some(Content::Edited(memory)) => Ok(memory),
            Some(Content::Indexed(index)) => Ok(index.memory.clone()),
            None => load(reader, app),
        }
    }

    /// Takes back a memory whose `changed` items have brought the store from one revision to the next.
    pub(crate) fn keep(&self, memory: AppMemory, changed: &BTreeSet<ItemId>, earlier: Option<i64>, revision: i64) {
        // An index that is held elsewhere must be copied before it is changed.
        self.drop_expectations(&memory.app);
        let (mut apps, key) = (self.cache.apps.lock(), (self.tenant.clone(), memory.app.clone()));
        if let Some((own, Content::Indexed(index))) = apps.get_mut(&key).filter(|(own, _)| Some(*own) == earlier) {
            Arc::make_mut(index).follow(&memory, changed);
            *own = revision;
            self.cache.copies.lock().put(key, (revision, memory));
        } else {
            apps.put(key, (revision, Content::Edited(memory)));
        }
    }
}

fn load(reader: &Reader, app: &str) -> Result<AppMemory> {
    Ok(AppMemory::new(app, reader.items(app, MAX_LESSONS)?))
}
