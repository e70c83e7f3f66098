//! Why a task can't begin, and what a failure of the browser or the store means once it has.

use trodden_browser::BrowserError;
use trodden_tool::{Stop, StopKind};

/// A failure before anything was done. Whatever goes wrong later is a stop, so that it is handed over.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Memory(#[from] trodden::Error),
    #[error(transparent)]
    Browser(#[from] BrowserError),
    #[error("{cause}")]
    Request { cause: String, hint: &'static str },
    #[error("{0} is not among the origins that are allowed for this app")]
    Forbidden(String),
}

impl Error {
    pub fn hint(&self) -> Option<&str> {
        match self {
            Self::Memory(error) => error.hint(),
            Self::Browser(error) => Some(error.hint()),
            Self::Request { hint, .. } => Some(hint),
            Self::Forbidden(_) => {
                Some("whoever runs the server can allow it, with --allow-origin or in its configuration")
            }
        }
    }
}

pub type Outcome<T = ()> = Result<T, Stop>;

pub fn stop_for(error: BrowserError) -> Stop {
    use BrowserError::{CalledOff, Closed, Crashed, Dialog, Network, TimedOut, Unreachable};
    let kind = match error {
        CalledOff | Closed | Crashed | TimedOut | Unreachable(_) => StopKind::Outage,
        Dialog => StopKind::Dialog,
        Network(_) => StopKind::Network,
        _ => StopKind::Element,
    };
    Stop::new(kind, error.to_string())
}

/// Gives a failure its kind of stop.
pub trait OrStop<T> {
    fn or_stop(self) -> Outcome<T>;
}

impl<T> OrStop<T> for Result<T, BrowserError> {
    fn or_stop(self) -> Outcome<T> {
        self.map_err(stop_for)
    }
}

impl<T> OrStop<T> for trodden::Result<T> {
    fn or_stop(self) -> Outcome<T> {
        self.map_err(|error| Stop::new(StopKind::Outage, format!("the journal can't be kept: {error}")))
    }
}
