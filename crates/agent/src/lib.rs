//! Does a remembered task in a browser, looking at the page before every step.
//!
//! [`run`] takes a [`Request`], has memory check the whole task, walks it, and gives a [`Report`]. What may be done
//! on a page is decided in `trodden_core::acting`; this crate holds the order of things, the waiting and the journal.
//! A [`Supervisor`] is told of each step, and may refuse a write or check the result. [`verify`] walks an app's
//! workflows without writing, [`host`] lets a [`Guide`] choose the steps, and [`record`] watches someone else do a task.
//!
//! This crate is internal to Trodden, and its interface may change in any version.

mod agent;
mod attempt;
mod conclusion;
mod find;
mod guided;
mod halt;
mod ledger;
mod mend;
mod pilot;
mod record;
mod report;
mod request;
mod scout;
mod search;
mod step;
mod venture;
mod verify;
mod walk;
mod write;

pub use attempt::{host, preview, run};
pub use guided::{Guide, Order, View};
pub use halt::Error;
pub use record::{Recording, record};
pub use report::{Handover, Planned, Preview, Report, Status, Taken, Written};
pub use request::{Allowance, Connect, Goal, Request, Supervisor, Transfer};
pub use trodden_browser::{Browser, BrowserError, Launch, Uploads, find as find_browser};
pub use verify::{Finding, Stop, Verification, Verified, verify};
