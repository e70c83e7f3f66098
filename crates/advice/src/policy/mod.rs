//! What a task's words and its pages say against a step, or for a result.
//!
//! [`conduct`] has the objections to a step that a model or a caller chose, and [`claim`] those to its word that a task
//! is done. [`Clause::proof`](crate::task::Clause::proof) compares the page after a write with the example's. Whether a
//! request may leave is for `trodden_tool` to say.

pub mod claim;
pub mod conduct;
mod proof;
mod trail;
mod warnings;

pub use proof::AfterWrite;
pub use warnings::{Complaint, asks_first, barrier, belongs_to_task, complaint};
