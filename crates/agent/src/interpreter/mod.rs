//! Runs a tool's program in a browser. It knows no human language, and decides nothing: `trodden_tool` does.
//!
//! A call is one [`Visit`]: open the app and sign in, read, take the steps behind the gate, read back, and answer. A
//! rehearsal is the same visit with a gate that keeps the first write.

mod calls;
mod controls;
mod ending;
mod form;
mod gatekeeper;
mod read_back;
mod reads;
mod sign_in;
mod steps;
mod visit;

use trodden_browser::BrowserError;
use trodden_tool::{Stop, StopKind};

pub use calls::{preview, rehearse, run};

type Outcome<T = ()> = Result<T, Stop>;

fn stop_for(error: BrowserError) -> Stop {
    use BrowserError::{CalledOff, Closed, Crashed, Dialog, TimedOut, Unreachable};
    let kind = match error {
        CalledOff | Closed | Crashed | TimedOut | Unreachable(_) => StopKind::Outage,
        Dialog => StopKind::Dialog,
        _ => StopKind::Element,
    };
    Stop::new(kind, error.to_string())
}

/// Gives a browser's failure its kind of stop.
trait OrStop<T> {
    fn or_stop(self) -> Outcome<T>;
}

impl<T> OrStop<T> for Result<T, BrowserError> {
    fn or_stop(self) -> Outcome<T> {
        self.map_err(stop_for)
    }
}
