//! Trodden's types and methods. Nothing here reads a file, a clock or the network.
//!
//! A [`Run`] passes [`redact()`] and becomes [`Redacted`], the only form that a store accepts. [`Route::of`] takes
//! from it what is worth keeping, and an [`AppMemory`] folds routes into [`Intent`]s, [`Workflow`]s and
//! [`Lesson`]s. Pages of every format are read through one model, the [`Snapshot`].
//!
//! This crate is internal to Trodden, and its interface may change in any version. Programs use `trodden`.

pub mod ground;
mod learn;
pub mod lexicon;
pub mod memory;
pub mod page;
pub mod policy;
pub mod redact;
pub mod run;
pub mod suggest;
pub mod task;
pub mod text;

pub use learn::{Proposal, Route, effects, proposal, wording_of};
pub use memory::{AppMemory, Intent, Item, ItemId, ItemKind, Lesson, Status, Workflow};
pub use page::{Node, Page, Snapshot};
pub use redact::{Redacted, Secrets, redact};
pub use run::{Action, Evidence, Outcome, Run, RunStep};
pub use text::Template;
