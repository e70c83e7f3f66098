//! What may be sent, and what counts as done.
//!
//! The [`Gate`] is the one place that says whether a request may leave. After a write, [`Answer`] is what its reply
//! said and [`Clause::proof`](crate::task::Clause::proof) what the page shows. [`conduct`] has the rules for a step
//! that no run has shown, such as one that a model chose, and [`claim`] those for its word that a task is done.

pub mod claim;
pub mod conduct;
mod gate;
mod proof;
mod reply;
mod trail;
mod warnings;

pub use gate::{Entered, Expected, Gate, Guess, Permit, Ruling};
pub use proof::Aftermath;
pub use reply::Answer;
pub use warnings::{Complaint, asks_first, barrier, belongs_to_task, complaint};
