//! Runs a tool's program in a browser. It knows no human language, and decides nothing: `trodden_tool` does.
//!
//! A call is one [`Visit`]: open the app and sign in, read, take the steps behind the gate, read back, and answer. A
//! rehearsal is the same visit with a gate that keeps the first write. A call that needs no steps goes `by_request`.

mod by_request;
mod calls;
mod controls;
mod form;
mod observed;
mod question;
mod read_back;
mod reads;
mod reporter;
mod rules;
mod showing;
mod sign_in;
mod steps;
mod stopped;
mod visit;

pub use calls::{call_within, preview, rehearse, run, show, sign_in, try_out};
pub use observed::Observed;
pub use showing::Shown;
