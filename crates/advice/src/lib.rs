//! What runs teach, and what that suggests for a task. Nothing here acts, or reads a file, a clock or the network.
//!
//! [`Route::of`] takes from a run what is worth keeping, and an [`AppMemory`] folds routes into [`Intent`]s,
//! [`Workflow`]s and [`Lesson`]s. [`task`] reads a task's words, [`ground`] finds a step's element on a page, and
//! [`suggest`] gives the next step, the workflows for a prompt and the coach's warnings. All language is in [`lexicon`].
//!
//! This crate is internal to Trodden, and its interface may change in any version. Programs use `trodden`.

pub mod ground;
mod learn;
pub mod lexicon;
pub mod memory;
pub mod policy;
pub mod suggest;
pub mod task;

pub use learn::{Proposal, Route, effects, proposal, stated_values, wording_of};
pub use memory::{AppMemory, Intent, Item, ItemId, ItemKind, Lesson, Status, Workflow};
