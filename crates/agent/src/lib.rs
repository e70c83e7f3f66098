//! Does a remembered task in a browser, looking at the page before every step.
//!
//! [`run`] takes a [`Request`], has memory check the whole task, walks it, and gives a [`Report`]. What may be done
//! on a page is decided in `trodden_core::acting`; this crate holds the order of things, the waiting and the journal.
//! A [`Supervisor`] is told of each step, and may refuse a write or check the result.
//!
//! This crate is internal to Trodden, and its interface may change in any version.

mod attempt;
mod conclusion;
mod find;
mod halt;
mod ledger;
mod pilot;
mod report;
mod request;
mod step;
mod walk;
mod write;

pub use attempt::{preview, run};
pub use halt::Error;
pub use report::{Handover, Planned, Preview, Report, Status, Taken, Written};
pub use request::{Connect, Goal, Request, Supervisor};
pub use trodden_browser::{Browser, BrowserError, Launch, find as find_browser};
