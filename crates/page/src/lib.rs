//! What a browser showed and what was done there. Nothing here reads a file, a clock or the network.
//!
//! Pages of every format are read through one model, the [`Snapshot`]. A [`Run`] is the steps of one attempt at a task,
//! with their pages and requests. It passes [`redact()`] and becomes [`Redacted`], the only form that a store accepts.
//!
//! This crate is internal to Trodden, and its interface may change in any version. Programs use `trodden`.

pub mod journal;
mod page;
pub mod redact;
pub mod run;
pub mod text;

pub use page::*;
pub use redact::{Redacted, Secrets, redact};
pub use run::{Action, Evidence, Outcome, Run, RunStep};
pub use text::Template;
