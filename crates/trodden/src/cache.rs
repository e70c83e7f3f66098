//! The apps that this process has loaded. An entry serves only while the store has the same revision.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use trodden_core::AppMemory;
use trodden_core::memory::MAX_LESSONS;
use trodden_core::task::Index;
use trodden_store::Reader;

use crate::{Memory, Result};

const MAX_APPS: usize = 256;

/// Least recently used first.
#[derive(Default)]
pub(crate) struct Cache(Mutex<Vec<Entry>>);

struct Entry {
    tenant: String,
    app: String,
    revision: i64,
    content: Content,
}

/// Learning leaves an app unindexed, so that a stream of runs doesn't pay for an index after each.
enum Content {
    Edited(AppMemory),
    Indexed(Arc<Index>),
}

impl Cache {
    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self, tenant: &str, app: &str, revision: i64) -> Option<Content> {
        let mut entries = self.entries();
        let position = entries
            .iter()
            .rposition(|entry| entry.app == app && entry.tenant == tenant && entry.revision == revision)?;
        let entry = entries.remove(position);
        match entry.content {
            // Readers share an index, so it stays for the next one.
            Content::Indexed(ref index) => {
                let shared = Content::Indexed(Arc::clone(index));
                entries.push(entry);
                Some(shared)
            }
            edited => Some(edited),
        }
    }

    fn put(&self, tenant: &str, app: &str, revision: i64, content: Content) {
        let mut entries = self.entries();
        entries.retain(|entry| entry.app != app || entry.tenant != tenant);
        entries.push(Entry { tenant: tenant.to_owned(), app: app.to_owned(), revision, content });
        let excess = entries.len().saturating_sub(MAX_APPS);
        entries.drain(..excess);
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
        match reader.revision(app)?.and_then(|revision| self.cache.take(&self.tenant, app, revision)) {
            Some(Content::Edited(memory)) => Ok(memory),
            Some(Content::Indexed(index)) => Ok(index.memory.clone()),
            None => load(reader, app),
        }
    }

    pub(crate) fn keep(&self, memory: AppMemory, revision: i64) {
        self.cache.put(&self.tenant, &memory.app.clone(), revision, Content::Edited(memory));
    }
}

fn load(reader: &Reader, app: &str) -> Result<AppMemory> {
    Ok(AppMemory::new(app, reader.items(app, MAX_LESSONS)?))
}
