//! Where memory is kept.
//!
//! A [`Store`] opens a [`Reader`] or a [`Writer`] for one tenant; each is a transaction, and sees no other
//! tenant's rows. It holds redacted runs, the route of each, the items learned from them, and the links that
//! say which runs stand behind which item, and the journal of writes. It knows nothing of ranking.
//!
//! This crate is internal to Trodden, and its interface may change in any version. Programs use `trodden`.

mod error;
mod packing;
mod sqlite;

pub use error::StoreError;
pub use sqlite::SqliteStore;
use trodden_core::journal::{Attempt, Masked};
use trodden_core::{Item, ItemId, Redacted, Route, Run};

pub type Result<T> = std::result::Result<T, StoreError>;

pub trait Store: Send + Sync {
    fn read<'a>(&'a self, tenant: &'a str) -> Result<Box<dyn Reader + 'a>>;
    /// Waits for other writers. Nothing is kept unless [`Writer::commit`] is called.
    fn write<'a>(&'a self, tenant: &'a str) -> Result<Box<dyn Writer + 'a>>;
    /// Removes deleted content from the store's files too.
    fn erase_remains(&self) -> Result<()>;
}

/// An app, and the number that changes whenever its memory does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AppRevision {
    pub app: String,
    pub revision: i64,
}

/// A stored run without its content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunHead {
    pub app: String,
    pub digest: String,
}

pub trait Reader {
    /// In the order of their names.
    fn apps(&self) -> Result<Vec<AppRevision>>;
    fn revision(&self, app: &str) -> Result<Option<i64>>;
    /// The origins that an app has been given, in order.
    fn origins(&self, app: &str) -> Result<Vec<String>>;
    /// The app that has been given an origin.
    fn app_at(&self, origin: &str) -> Result<Option<String>>;
    /// Every workflow and intent of an app, and its newest lessons, oldest first.
    fn items(&self, app: &str, lessons: usize) -> Result<Vec<Item>>;
    fn listed_workflows(&self) -> Result<usize>;
    fn head(&self, run: &str) -> Result<Option<RunHead>>;
    fn has_digest(&self, digest: &str) -> Result<bool>;
    fn run(&self, run: &str) -> Result<Option<Run>>;
    fn route(&self, run: &str) -> Result<Option<Route>>;
    /// The ids of the runs of one app or of all, oldest first.
    fn run_ids(&self, app: Option<&str>) -> Result<Vec<String>>;
    /// The ids of the runs behind an item, oldest first.
    fn runs_behind(&self, app: &str, item: &ItemId) -> Result<Vec<String>>;
    fn attempt(&self, key: &str) -> Result<Option<Attempt>>;
    /// The attempts with a write whose result is not known, oldest first.
    fn unresolved(&self) -> Result<Vec<Attempt>>;
}

pub trait Writer: Reader {
    fn set_attempt(&mut self, attempt: &Masked) -> Result<()>;
    fn delete_attempt(&mut self, key: &str) -> Result<()>;
    fn add_run(&mut self, run: &Redacted, route: &Route) -> Result<()>;
    fn replace_route(&mut self, route: &Route) -> Result<()>;
    /// Deletes a run with its route and its links.
    fn delete_run(&mut self, run: &str) -> Result<()>;
    /// Stores an item, or deletes it with its links.
    fn set_item(&mut self, app: &str, id: &ItemId, item: Option<&Item>) -> Result<()>;
    fn set_link(&mut self, app: &str, item: &ItemId, run: &str, is_linked: bool) -> Result<()>;
    /// Replaces an app's origins. None may be another app's.
    fn set_origins(&mut self, app: &str, origins: &[String]) -> Result<()>;
    fn delete_app(&mut self, app: &str) -> Result<()>;
    /// Gives an app a revision that it has never had, and returns it.
    fn revise(&mut self, app: &str) -> Result<i64>;
    fn commit(self: Box<Self>) -> Result<()>;
}
