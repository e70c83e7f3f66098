//! Trodden's types and methods. Nothing here reads a file, a clock or the network.
//!
//! A [`Run`] passes [`redact()`] and becomes [`Redacted`], the only form that a store accepts. [`Route::of`] takes
//! from it what is worth keeping, and an [`AppMemory`] folds routes into [`Intent`]s, [`Workflow`]s and
//! [`Lesson`]s. Pages of every format are read through one model, the [`Snapshot`].
//!
//! This crate is internal to Trodden, and its interface may change in any version. Programs use `trodden`.

pub mod acting;
pub mod actor;
pub mod address;
pub mod coach;
pub mod decide;
mod form;
pub mod journal;
mod learn;
pub mod limits;
pub mod memory;
pub mod outline;
pub mod planner;
pub mod recall;
pub mod redact;
pub mod role;
pub mod run;
pub mod share;
mod snapshot;
mod task;
pub mod template;
pub mod text;
pub mod trial;
mod trouble;
mod vocabulary;

pub use learn::{Proposal, Route, proposal};
pub use memory::{AppMemory, Intent, Item, ItemId, ItemKind, Lesson, Status, Workflow};
pub use redact::{Redacted, Secrets, redact};
pub use run::{Action, Evidence, Outcome, Page, Run, RunStep};
pub use snapshot::{Node, Snapshot};
pub use template::Template;
pub use vocabulary::{concepts, is_question};
