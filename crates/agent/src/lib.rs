//! Does a task in a browser.
//!
//! [`run`] takes a [`Request`] and gives a [`Report`]. A tool that has a program is run by the `interpreter`. Any other
//! task is done by `untaught` steps, which are compiled once they succeed. Both work in a `TaskBrowser`, behind a
//! `Gatekeeper` that puts each write into the `Ledger` before it leaves. What may be sent and what proves it is decided in
//! `trodden_tool`; this crate holds the order of things and the waiting.
//!
//! A [`Supervisor`] is told of each step, and may refuse a write or check the result. [`verify`] tries an app's tools
//! without writing, [`host`] lets a [`Guide`] choose the steps, and [`record`] watches someone else do a task.
//! [`mend`] gives a tool that has stopped its next version, and [`adapt`] carries one to another app. [`login`]
//! keeps a session that a person has opened. A `process` calls other tools.
//!
//! [`Call`], with the [`Report`] and the [`Error`] that it gives, is for programs. The rest is internal to Trodden, and
//! may change in any version.

mod approval;
mod attempt;
mod audited;
mod calendar;
mod call;
mod entry;
mod error;
mod gatekeeper;
mod handover;
mod interpreter;
mod kept_session;
mod keys;
mod last_stop;
mod ledger;
mod lesson;
mod login;
mod mend;
mod pace;
mod pattern;
mod place;
mod pool;
mod process;
mod reading;
mod record;
mod report;
mod request;
mod scripted;
mod secrets;
mod task_browser;
mod untaught;
mod verify;

pub use call::Call;
pub use entry::{host, preview, rehearse, run};
pub use error::Error;
pub use keys::{GENERATED, check_key, result_under};
pub use last_stop::{LastStop, ToMend};
pub use lesson::Lesson;
pub use login::{login, storage_state};
pub use mend::{Answer, Keeping, Mended, Outcome, Person, Way, adapt, mend};
pub use pool::Pool;
pub use process::beginning;
pub use record::{Watched, record};
pub use report::{
    CallResult, CallStatus, Handover, HeldRequest, Planned, Preview, Record, Report, Status, Stopped, Taken, Written,
};
pub use request::{Allowance, Asker, Connect, Downloads, Goal, OtherApp, Request, Supervisor, Transfer, USUAL_PACE};
pub use scripted::record_scripted;
pub use trodden_browser::{
    Browser, BrowserError, Endpoint, Launch, Network, StorageState, Uploads, find as find_browser,
};
pub use trodden_tool::StopKind;
pub use trodden_tool::proof::{Change, Ground};
pub use trodden_tool::route::Route;
pub use untaught::{Guide, Order, View};
pub use verify::{Finding, Stop, Verification, Verified, VerifiedTool, verify};
