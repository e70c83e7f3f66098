//! Does a remembered task in a browser, looking at the page before every step.
//!
//! [`run`] takes a [`Request`], has memory check the whole task, carries it out, and gives a [`Report`]. A session holds
//! the browser, its gate and the journal. One loop asks a source what comes next: a replay, another app's workflows, a
//! model or the caller. A walk takes the steps of one clause, and a widget those of one control. What may be done is
//! decided in `trodden_core`; this crate holds the order of things and the waiting.
//! A [`Supervisor`] is told of each step, and may refuse a write or check the result. [`verify`] walks an app's
//! workflows without writing, [`host`] lets a [`Guide`] choose the steps, and [`record`] watches someone else do a task.
//!
//! [`Call`], with the [`Report`] and the [`Error`] that it gives, is for programs. The rest is internal to Trodden, and
//! may change in any version.

mod attempt;
mod call;
mod conclusion;
mod free;
mod guard;
mod halt;
mod hindrance;
mod interpreter;
mod ledger;
mod lesson;
mod lists;
mod mend;
mod outage;
mod place;
mod pool;
mod reading;
mod record;
mod report;
mod request;
mod secrets;
mod session;
mod sign_in;
mod sources;
mod unbegun;
mod verify;
mod walk;
mod widgets;

pub use attempt::{host, rehearse, run};
pub use call::Call;
pub use halt::Error;
pub use lesson::Lesson;
pub use pool::Pool;
pub use reading::preview;
pub use record::{Recording, record};
pub use report::{Handover, HeldRequest, Planned, Preview, Record, Report, Route, Status, Stopped, Taken, Written};
pub use request::{Allowance, Connect, Downloads, Goal, Request, Supervisor, Transfer};
pub use sources::caller::{Guide, Order, View};
pub use trodden_browser::{Browser, BrowserError, Endpoint, Launch, Uploads, find as find_browser};
pub use trodden_tool::StopKind;
pub use trodden_tool::proof::{Change, Ground};
pub use verify::{Finding, Stop, Verification, Verified, VerifiedTool, verify};
