//! Where memory is kept.
//!
//! A [`Store`] opens a [`Reader`] or a [`Writer`] for one tenant; each is a transaction, and sees no other
//! tenant's rows. It holds redacted runs, the route of each, the items learned from them, the links that say which
//! runs stand behind which item, the journal of writes, and tokens. It knows nothing of ranking.
//!
//! SQLite and PostgreSQL sit behind one small trait, `Engine`, and take the same statements.
//!
//! This crate is internal to Trodden, and its interface may change in any version. Programs use `trodden`.

mod address;
mod backups;
mod batches;
mod copy;
mod engine;
mod entries;
mod error;
mod migrate;
mod notes;
mod packing;
mod pool;
mod postgres;
mod programs;
mod reader;
mod sqlite;
mod tls;
mod tokens;
mod turns;
mod writer;

use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

pub use address::Address;
pub use backups::Backup;
pub use batches::Batch;
pub use entries::{Entry, EntryHead, TRAIL};
pub use error::StoreError;
pub use notes::Note;
pub use programs::{StoredProgram, Version, masked_program};
pub use reader::{AppCounts, AppRevision, Reader, RunHead, RunRow};
pub use tokens::Token;
pub use turns::Hold;
pub use writer::Writer;

use crate::engine::{Engine, Mode};
use crate::pool::Pool;

pub type Result<T> = std::result::Result<T, StoreError>;

pub struct Store {
    pool: Pool,
    /// Writers wait their turn here, so that they hold no connection while they do.
    turns: (RandomState, Vec<Mutex<()>>),
}

impl Store {
    /// Opens a SQLite file, or a PostgreSQL database by its URL or its keywords. A new store is made, and an old one is
    /// migrated.
    pub fn open(place: &Path) -> Result<Self> {
        let engine: Box<dyn Engine> = match Address::of(place) {
            Some(address) => Box::new(postgres::Postgres::new(&address?)?),
            None => Box::new(sqlite::Sqlite::new(place)?),
        };
        let turns = (RandomState::new(), (0..engine.writers()).map(|_| Mutex::default()).collect());
        let pool = Pool::new(engine);
        migrate::migrate(&pool, migrate::FORMATS)?;
        Ok(Self { pool, turns })
    }

    pub fn read<'a>(&'a self, tenant: &'a str) -> Result<Reader<'a>> {
        Reader::new(tenant, || self.pool.begin(Mode::Read))
    }

    /// Waits for the tenant's other writers. Nothing is kept unless [`Writer::commit`] is called.
    pub fn write<'a>(&'a self, tenant: &'a str) -> Result<Writer<'a>> {
        let (hasher, turns) = &self.turns;
        let turn = turns[hasher.hash_one(tenant) as usize % turns.len()].lock().unwrap_or_else(PoisonError::into_inner);
        Ok(Writer::new(Reader::new(tenant, || self.pool.begin(Mode::Write(tenant)))?, turn))
    }

    /// Every tenant that has an app, an attempt or a token, by name.
    pub fn tenants(&self) -> Result<Vec<String>> {
        self.pool.begin(Mode::Read)?.tenants()
    }

    /// Removes deleted content from the store's files too, as far as the engine can.
    pub fn erase_remains(&self) -> Result<()> {
        self.pool.engine.erase_remains()
    }
}
